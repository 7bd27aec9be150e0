"""Draw the README's picture, of `lite` on rendered eyes that it was not trained on: python tools/draw_examples.py"""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import irismask
from irismask.data.frames import Size, resize_image
from irismask.data.images import write_png
from irismask.data.rendered import render_closed, render_eye, render_labelled

TILE = Size(240, 192)
UNSEEN_SEEDS = 1_000_000
_OPENING = (255, 255, 255)


def tile(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The overlay, with the opening's edge."""
    result = irismask.segment(image)
    picture = result.overlay()
    if result.opening is not None:
        outlines = cv2.findContours(result.opening.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        cv2.drawContours(picture, outlines, -1, _OPENING, 1, cv2.LINE_AA)
    return resize_image(picture, TILE)


if __name__ == "__main__":
    images = [
        render_eye(3).image,
        *(render_labelled(UNSEEN_SEEDS + n)[0] for n in (3, 15, 12)),
        render_closed(UNSEEN_SEEDS),
    ]
    write_png(Path(__file__).parents[1] / "docs" / "examples.png", np.hstack([tile(image) for image in images]))
