"""Evaluations as one HTML page, with its tables as CSV, Markdown and LaTeX."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from irismask.experiments.report.finding import find_results
from irismask.experiments.report.output import write_files

PAGE = "index.html"


def write_report(folders: Sequence[Path], out: Path, *, with_images: bool = False) -> Path:
    """Report on every result below the folders, and return the page's path."""
    results, _ = find_results(folders)
    lines = (escape(f"{each.protocol} {each.dataset} {each.label}: F1 {each.summary['f1']:.4f}") for each in results)
    write_files(out, {PAGE: ("<!doctype html><meta charset=utf-8>" + "<br>".join(lines)).encode()})
    return out / PAGE
