"""Crops, tiles and the fits to the maps, with a predictor that is right by construction: shades stand for classes."""

import pickle

import cv2
import numpy as np
import pytest

from irismask.data.frames import Box, Size
from irismask.inference.crops import Cropper
from irismask.inference.result import Result
from irismask.inference.search import find_eyes
from irismask.metrics import Confusion

NET = Size(192, 160)


class Oracle:
    """Red is the whole limbus, green the whole pupil and blue the opening. The padding is grey or dark, and is none."""

    def __init__(self, certainty=1, pupil_certainty=1, *, has_shapes=True):
        self.passes, self.certainty, self.pupil_certainty, self.has_shapes = 0, certainty, pupil_certainty, has_shapes

    def __call__(self, blob):
        self.passes += 1
        assert blob.shape in ((3, NET.height, NET.width), (3, NET.height // 2, NET.width // 2))
        planes = [
            cv2.resize(plane / np.float32(255), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for plane in blob
        ]
        opening, pupil, limbus = (plane * (np.abs(plane - plane[0, 0]) > 1e-3) for plane in planes)
        visible, iris = np.minimum(pupil, opening), np.minimum(limbus - np.minimum(pupil, limbus), opening)
        maps = [limbus, pupil * self.pupil_certainty, visible * self.pupil_certainty, opening, iris]
        return np.array(maps if self.has_shapes else maps[-1:], np.float32) * np.float32(self.certainty)


def eye(size, x, y, radius, *, upper=-1.1, lower=1.1):
    """The lids are level, so many radii below the centre."""
    rows, columns = np.ogrid[: size[1], : size[0]]
    across, down = ((columns - x) / radius).astype(np.float32), ((rows - y) / radius).astype(np.float32)
    distance = np.hypot(across, down)
    opening = (np.abs(across) < 2.3) & (down > upper) & (down < lower)
    return np.dstack([distance < 1, distance < 0.4, opening]) * np.uint8(255)


def iris_of(image):
    return (image[..., 0] > 0) & (image[..., 1] == 0) & (image[..., 2] > 0)


def segment(image, oracle=None):
    oracle = oracle or Oracle()
    return Result.of_drawn(image, find_eyes(Cropper(oracle, NET, image)), has_shapes=oracle.has_shapes)


def f1(mask, truth):
    return Confusion.between(mask, truth).scores()["f1"]


@pytest.mark.parametrize("has_shapes", [True, False], ids=["five maps", "one map"])
@pytest.mark.parametrize(
    ("size", "circle", "passes"),
    [((192, 160), (100, 80, 50), 1), ((640, 480), (500, 100, 40), 2), ((1536, 2048), (300, 1700, 135), 2)],
    ids=["close-up", "small", "phone"],
)
def test_the_mask_lands_on_the_iris_without_any_tile(size, circle, passes, has_shapes):
    image, oracle = eye(size, *circle), Oracle(has_shapes=has_shapes)
    result = segment(image, oracle)
    assert f1(result.mask, iris_of(image)) > 0.97
    assert np.argwhere(result.mask).mean(0) == pytest.approx(np.argwhere(iris_of(image)).mean(0), abs=0.4)
    assert result.limbus == pytest.approx(circle, abs=0.02 * circle[2])
    assert oracle.passes <= passes + (has_shapes and passes > 1)  # A small eye's opening takes a crop of its own.
    assert (result.opening is None) != has_shapes


def test_the_boundaries_go_on_behind_the_lids_and_the_opening_beyond_the_close_crop():
    image = eye((640, 480), 300, 200, 60, upper=-0.2, lower=0.7)
    result = segment(image)
    assert (*result.limbus, *result.pupil) == pytest.approx((300, 200, 60, 300, 200, 24), abs=0.7)
    assert (result.lids.upper.y(300), result.lids.lower.y(300)) == pytest.approx((188, 242), abs=1.5)
    assert f1(result.opening, image[..., 2] > 0) > 0.97
    assert result.eyes[0].openness == pytest.approx(0.53, abs=0.02)


def test_an_eye_that_is_wide_open_has_no_lids_over_its_iris():
    result = segment(eye((640, 480), 300, 200, 60))
    assert (result.lids, result.eyes[0].openness) == ((None, None), pytest.approx(1, abs=0.01))


@pytest.mark.parametrize(
    ("upper", "oracle"),
    [(0.2, Oracle()), (0.5, Oracle()), (-1.1, Oracle(pupil_certainty=0.6))],
    ids=["mostly hidden", "hidden", "doubtful"],
)
def test_a_pupil_is_not_guessed(upper, oracle):
    result = segment(eye((640, 480), 300, 200, 60, upper=upper), oracle)
    assert (result.status, result.pupil, result.unrolled) == ("ok", None, None)
    assert result.limbus == pytest.approx((300, 200, 60), abs=1)


def test_eyes_side_by_side_are_two_from_left_to_right_and_the_result_speaks_of_the_larger():
    image = eye((800, 300), 600, 150, 60) | eye((800, 300), 200, 140, 45)
    result = segment(image)
    assert np.array([each.limbus for each in result.eyes]) == pytest.approx(
        np.array([(200, 140, 45), (600, 150, 60)]), abs=1
    )
    assert result.pupil == result.eyes[1].pupil
    assert np.array_equal(result.eyes[0].mask ^ result.eyes[1].mask, result.mask)
    assert not result.eyes[0].opening[:, 400:].any()
    assert pickle.loads(pickle.dumps(result)).eyes[0].limbus == result.eyes[0].limbus


def test_tiles_find_each_small_eye_once_wherever_their_edges_fall():
    size, places = (1500, 1000), [(100 + 147 * step, 80 + 93 * step) for step in range(10)]
    image = np.zeros((1000, 1500, 3), np.uint8)
    for x, y in places:
        image[y - 30 : y + 30, x - 30 : x + 30] = eye((60, 60), 30, 30, 9)
    assert Size.of(image) == size
    assert np.array([each.limbus[:2] for each in segment(image).eyes]) == pytest.approx(np.array(places), abs=0.6)


@pytest.mark.parametrize("turns", [1, 3])
def test_a_turned_crops_maps_and_their_mirror_image_are_turned_back(turns):
    image = eye((640, 480), 300, 200, 60, upper=-0.5)
    crop = Cropper(Oracle(), NET, image).turned(turns).around(320 + 190j, 220)
    crop.add_mirror_image()
    assert f1(crop.maps.in_pixels(crop.maps.iris, Box(0, 0, 640, 480)) > 0.5, iris_of(image)) > 0.97


def test_one_map_halves_that_the_lids_cut_apart_are_one_iris():
    image = eye((640, 480), 200, 200, 60, upper=-0.25, lower=0.25)
    result = segment(image, Oracle(has_shapes=False))
    assert (f1(result.mask, iris_of(image)) > 0.95, len(result.eyes)) == (True, 1)


def test_confidence_is_the_f1_that_the_probabilities_imply_and_a_doubtful_iris_is_none():
    image = eye((320, 280), 160, 140, 70)
    assert segment(image, Oracle(certainty=0.9)).confidence == pytest.approx(2 * 0.9 / 1.9, abs=0.04)
    assert segment(image, Oracle(certainty=0.55)).eyes == ()


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 2, 3)])
def test_any_shape_is_searched(shape):
    result = segment(np.zeros(shape, np.uint8))
    assert (result.mask.shape, result.opening.shape, result.usable.shape) == (shape[:2],) * 3


def ring_result(mask, probability=None):
    return Result(mask * np.uint8(90), mask, mask.astype(np.float32) if probability is None else probability)


def test_a_bare_mask_has_an_eye_for_each_ring_and_keeps_its_specks_with_the_largest():
    mask = iris_of(eye((800, 300), 600, 150, 60) | eye((800, 300), 200, 140, 45, upper=-0.6))
    mask[10:16, 400:406] = True
    result = ring_result(mask)
    assert np.array([each.limbus for each in result.eyes]) == pytest.approx(
        np.array([(200, 140, 45), (600, 150, 60)]), abs=1
    )
    assert (result.eyes[1].mask[12, 402], result.confidence, result.opening) == (True, None, None)
    assert result.usable is result.mask
    assert ring_result(mask, mask * np.float32(0.8)).confidence == pytest.approx(2 * 0.8 / 1.8)


def test_a_large_patch_without_a_pupil_is_no_second_eye():
    mask = iris_of(eye((800, 300), 600, 150, 60))
    mask[100:170, 100:170] = True
    assert len(ring_result(mask).eyes) == 1


@pytest.mark.parametrize(("radius", "certainty", "status"), [(50, 0.76, "ok"), (72, 0.76, "no_iris"), (72, 1, "ok")])
def test_more_is_asked_of_an_iris_that_fills_the_frame(radius, certainty, status):
    assert segment(eye(NET, 96, 80, radius), Oracle(certainty)).status == status
