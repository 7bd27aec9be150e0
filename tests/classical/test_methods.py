import csv
import math
import pickle
import subprocess
import sys
from functools import cache
from importlib import import_module

import cv2
import numpy as np
import pytest

from irismask.classical import METHODS, Radii, find_iris
from irismask.classical.frame import IRIS_CAMERA, working_frame
from irismask.data.frames import Size
from irismask.data.rendered import render_eye
from irismask.errors import UsageError
from irismask.metrics import Confusion

SMALL, LARGE = Size(320, 240), Size(640, 480)
every_method = pytest.mark.parametrize("name", METHODS)


@cache
def eyes(size):
    return [render_eye(seed, size) for seed in range(5 if size == SMALL else 3)]


def f1(predicted, truth):
    return Confusion.between(predicted, truth).scores()["f1"]


def plain_eye(size=SMALL, pupil=30, iris=80, centre=(165, 115)):
    """Two discs without lids, and the mask between them."""
    y, x = np.mgrid[: size.height, : size.width]
    distances = np.hypot(x - centre[0], y - centre[1])
    shades = np.select([distances <= pupil, distances <= iris], [20.0, 110.0], 190.0)
    image = cv2.GaussianBlur(shades, (0, 0), 1) + np.random.default_rng(0).normal(0, 2, shades.shape)
    return image.astype(np.uint8), (distances > pupil) & (distances <= iris)


@every_method
@pytest.mark.parametrize("size", [SMALL, LARGE], ids=str)
def test_rendered_eyes_are_segmented(name, size):
    scores = [f1(find_iris(name, eye.image, Radii()), eye.mask) for eye in eyes(size)]
    assert np.median(scores) > (0.88 if name == "irisseg" else 0.78)


@every_method
def test_boundaries_of_rendered_eyes_are_found(name):
    errors = []
    for eye in eyes(SMALL):
        found = import_module(f"irismask.classical.{name}").segment(working_frame(eye.image, Radii(), IRIS_CAMERA))
        misses = [math.dist(found.pupil, eye.pupil), math.dist(found.limbus, eye.limbus)] if found else [math.inf] * 2
        errors.append(np.array(misses) / eye.limbus.r)
    pupil_error, limbus_error = np.median(errors, axis=0)
    assert pupil_error < 0.15
    assert limbus_error < 0.25


@every_method
def test_an_unoccluded_iris_is_found_closely(name):
    image, truth = plain_eye()
    assert f1(find_iris(name, image, Radii()), truth) > 0.95


@every_method
def test_a_small_iris_in_a_large_frame_is_found(name):
    image, truth = plain_eye(LARGE, pupil=28, iris=90, centre=(350, 220))
    assert f1(find_iris(name, image, Radii()), truth) > 0.93


@every_method
def test_given_radii_find_an_iris_that_the_defaults_exclude(name):
    image, truth = plain_eye(LARGE, pupil=16, iris=40, centre=(330, 235))
    assert METHODS[name].needs_colour or f1(find_iris(name, image, Radii()), truth) < 0.8
    assert f1(find_iris(name, image, Radii(pupil=(12, 20), iris=(34, 46))), truth) > 0.85


@every_method
@pytest.mark.parametrize(
    "radii", [Radii(iris=(50, 60)), Radii(iris=(105, 112)), Radii(pupil=(45, 50)), Radii((45, 45), (100, 100))]
)
def test_no_boundary_lies_outside_the_given_radii(name, radii):
    frame = working_frame(plain_eye()[0], radii, IRIS_CAMERA)
    if find_iris(name, frame.image, radii).any():
        found = import_module(f"irismask.classical.{name}").segment(frame)
        for circle, given in ((found.pupil, radii.pupil), (found.limbus, radii.iris)):
            assert given is None or 0.9 * given[0] <= circle.r <= 1.1 * given[1]


@every_method
@pytest.mark.parametrize("radii", [Radii((0.1, 0.2), (0.3, 0.4)), Radii(iris=(5000, 6000)), Radii(pupil=(1e6, 1e300))])
def test_radii_that_cannot_fit_give_no_iris(name, radii):
    assert not find_iris(name, plain_eye()[0], radii).any()


@every_method
def test_twelve_megapixels_are_segmented_with_radii_in_their_own_pixels(name):
    image, truth = plain_eye()
    mask = find_iris(name, cv2.resize(image, (4000, 3000)), Radii(pupil=(300, 450), iris=(900, 1100)))
    assert mask.shape == (3000, 4000)
    assert f1(cv2.resize(mask.view(np.uint8), SMALL) > 0, truth) > 0.9


@every_method
def test_a_thumbnail_is_segmented(name):
    image, truth = plain_eye(Size(120, 90), pupil=11, iris=30, centre=(62, 44))
    assert f1(find_iris(name, image, Radii()), truth) > 0.88


@every_method
def test_colour_is_segmented_repeatably_and_left_unchanged(name):
    grey, truth = plain_eye()
    image = (grey[..., None] * np.array([1.0, 0.8, 0.6])).astype(np.uint8)[:, ::-1]
    image.flags.writeable = False
    mask = find_iris(name, image, Radii())
    assert mask.dtype == np.bool_
    assert f1(mask, truth[:, ::-1]) > 0.9
    assert np.array_equal(mask, find_iris(name, image, Radii()))


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (5, 2000), (2000, 5), (40, 40), (280, 320), (280, 320, 3), (900, 1200)])
def test_blank_frames_and_noise_have_no_iris(name, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for image in (*(np.full(shape, shade, np.uint8) for shade in (0, 128, 255)), noise, noise // 32):
        mask = find_iris(name, image, Radii())
        assert mask.shape == shape[:2]
        assert not mask.any()


@every_method
@pytest.mark.parametrize("shape", [(240, 320), (33, 900)])
def test_patterns_that_are_no_eyes_raise_nothing(name, shape):
    y, x = np.mgrid[: shape[0], : shape[1]]
    ramp, halves, squares, dot = x / shape[1], y > shape[0] / 2, (x // 24 + y // 24) % 2, np.hypot(x - 9, y - 9) > 8
    for pattern in (ramp, halves, squares, dot):
        assert find_iris(name, (255 * pattern).astype(np.uint8), Radii()).shape == shape


@pytest.mark.parametrize(
    "given", [(0, 5), (-1, 5), (9, 5), (1, math.inf), (math.nan, 5), (5,), (1, 2, 3), 5, "25", ("a", "b"), (None, 5)]
)
@pytest.mark.parametrize("part", ["pupil", "iris"])
def test_nonsense_radii_are_refused(part, given):
    with pytest.raises(UsageError, match=f"The {part}'s radius range"):
        Radii(**{part: given})


def test_a_pupil_must_fit_in_the_iris():
    with pytest.raises(UsageError, match="does not fit"):
        Radii(pupil=(80, 140), iris=(20, 70))


def test_radii_can_be_sent_to_a_worker():
    assert pickle.loads(pickle.dumps(Radii(pupil=[20, 70]))) == Radii(pupil=(20.0, 70.0))


def test_an_unknown_method_is_refused():
    with pytest.raises(UsageError, match="osiris"):
        find_iris("frame", plain_eye()[0], Radii())


def test_methods_are_named_as_published(shared_data):
    with (shared_data.parent / "paper_results.csv").open(encoding="utf-8") as file:
        published = {row["method"] for row in csv.DictReader(file)}
    assert {method.title for method in METHODS.values()} <= published


def test_every_method_disclaims_the_original():
    assert all("not the original program's score" in method.origin for method in METHODS.values())


def test_listing_the_methods_imports_nothing_slow():
    script = "import sys, irismask.classical; sys.exit(bool({'numpy', 'cv2', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
