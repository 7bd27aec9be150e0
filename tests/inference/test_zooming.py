"""The looks' geometry, with a predictor that is right by construction: what is white is iris."""

import cv2
import numpy as np
import pytest

from irismask.data.frames import Size
from irismask.inference.zooming import find_iris
from irismask.metrics import Confusion

NET = Size(192, 160)


class WhiteIsIris:
    def __init__(self, certainty=1):
        self.looks, self.certainty = 0, certainty

    def __call__(self, blob):
        self.looks += 1
        assert blob.shape == (3, NET.height, NET.width)
        shares = cv2.resize(blob[0] / np.float32(255), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        shares[:, :] *= np.abs(shares - np.median(shares)) > 1e-3  # the padding
        return shares * np.float32(self.certainty)


def ring(size, x, y, radius):
    rows, columns = np.indices(size[::-1])
    distance = np.hypot(columns - x, rows - y)
    return ((distance < radius) & (distance > 0.4 * radius)) * np.uint8(255)


@pytest.mark.parametrize(
    ("size", "circle", "looks"),
    [
        ((192, 160), (100, 70, 50), 1),
        ((640, 480), (500, 100, 40), 2),
        ((1536, 2048), (300, 1700, 105), 2),
        ((2000, 200), (1500, 90, 70), 3),
        ((641, 479), (630, 10, 60), 2),
    ],
    ids=["close-up", "small", "phone", "strip", "in a corner"],
)
def test_the_mask_lands_on_the_iris(size, circle, looks):
    image, predict = ring(size, *circle), WhiteIsIris()
    mask = find_iris(predict, NET, image) > 0.5
    assert Confusion.between(mask, image > 0).scores()["f1"] > 0.97
    assert np.argwhere(mask).mean(0) == pytest.approx(np.argwhere(image).mean(0), abs=0.4)
    assert predict.looks <= looks


def test_halves_that_the_lids_cut_apart_are_one_iris_and_a_far_speck_is_not():
    iris = ring((640, 480), 200, 200, 60)
    iris[:185] = iris[215:] = 0
    mask = find_iris(WhiteIsIris(), NET, iris | ring((640, 480), 560, 400, 12)) > 0.5
    assert Confusion.between(mask, iris > 0).scores()["f1"] > 0.96
    assert not mask[300:].any()


def test_a_doubtful_iris_is_none():
    assert not find_iris(WhiteIsIris(certainty=0.55), NET, ring((320, 280), 160, 140, 40)).any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2, 3)])
def test_any_shape_is_looked_at(shape):
    assert find_iris(WhiteIsIris(), NET, np.zeros(shape, np.uint8)).shape == shape[:2]
