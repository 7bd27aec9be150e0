import zlib

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def ring():
    """A 64×48 iris mask."""
    y, x = np.ogrid[:48, :64]
    distance = np.hypot(x - 30, y - 25)
    return (distance > 6) & (distance < 18)


@pytest.fixture
def make_files(ring):
    """Write a picture under each name: a ring that reads as a mask, with one pixel that is the name's own."""

    def make(folder, *names, invert=False):
        for name in names:
            pixels = ring ^ invert
            pixels.flat[zlib.crc32(name.encode()) % pixels.size] ^= True
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels * np.uint8(255)).save(folder / name)
        return folder

    return make


@pytest.fixture
def make_pairs(make_files):
    def make(folder, *stems):
        return make_files(folder, *(f"{kind}/{stem}.png" for stem in stems for kind in ("images", "masks")))

    return make
