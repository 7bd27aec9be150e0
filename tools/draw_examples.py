"""Draw the README's picture, of `lite` on rendered eyes that it was not trained on: python tools/draw_examples.py"""

from pathlib import Path

import numpy as np

import irismask
from irismask.data.frames import Size, resize_image
from irismask.data.images import write_png
from irismask.data.rendered import render_closed, render_eye, render_varied

TILE = Size(240, 192)
UNSEEN_SEEDS = 1_000_000

if __name__ == "__main__":
    images = [
        render_eye(3).image,
        *(render_varied(UNSEEN_SEEDS + n)[0] for n in (4, 2, 3)),
        render_closed(UNSEEN_SEEDS),
    ]
    tiles = [resize_image(irismask.segment(image).overlay(), TILE) for image in images]
    write_png(Path(__file__).parents[1] / "docs" / "examples.png", np.hstack(tiles))
