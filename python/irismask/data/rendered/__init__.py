"""Rendered eyes with exact masks, and pictures without an iris. They show nobody, so they may be published."""

from irismask.data.rendered.clutter import render_clutter
from irismask.data.rendered.plain import DEFAULT_SIZE, RenderedEye, render_eye, write_rendered_dataset
from irismask.data.rendered.varied import render_closed, render_labelled, render_varied

__all__ = [
    "DEFAULT_SIZE",
    "RenderedEye",
    "render_closed",
    "render_clutter",
    "render_eye",
    "render_labelled",
    "render_varied",
    "write_rendered_dataset",
]
