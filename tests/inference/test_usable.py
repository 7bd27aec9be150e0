from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

import irismask
from irismask.data.rendered import render_eye
from irismask.engines import load_engine
from irismask.errors import UsageError
from irismask.geometry.boundaries import find_boundaries
from irismask.geometry.shapes import Ellipse
from irismask.inference.models import bundled_models
from irismask.inference.usable import BUNDLED_LASHES, LashNet, usable_mask
from irismask.runs.folder import Run

SEEDS = range(3_000_000, 3_000_004)


@pytest.fixture(scope="module", params=SEEDS)
def marked(request):
    """An eye with a tuft of lashes and a glint that the training's code did not draw, and its untouched lower half."""
    eye = render_eye(request.param)
    x, y, r = eye.limbus
    lashes, glint = np.zeros((2, *eye.mask.shape), np.uint8)
    for root in np.linspace(-0.7, 0.7, 11):
        cv2.line(lashes, (round(x + root * r), round(y - r)), (round(x + 1.1 * root * r), round(y - 0.2 * r)), 255, 2)
    cv2.circle(glint, (round(x + 0.75 * r), round(y)), round(0.06 * r), 255, cv2.FILLED)
    image = np.maximum(eye.image * (1 - 0.7 / 255 * cv2.blur(lashes, (2, 2))), cv2.blur(glint, (2, 2))).astype(np.uint8)
    clean = (np.arange(len(image))[:, None] > y + 0.3 * r) & (eye.image < 200)
    return replace(eye, image=image), [part & eye.mask for part in (lashes > 0, glint > 0, clean)]


VIEWS = {
    "as it is": lambda plane: plane,
    "sideways": np.rot90,
    "upside down": np.flipud,
    "large": lambda plane: plane.repeat(4, axis=0).repeat(4, axis=1),
    "cut": lambda plane: plane[:, 150:],
    "colour": lambda plane: plane if plane.dtype == bool else (plane[..., None] * (0.9, 0.7, 0.55)).astype(np.uint8),
    "dark": lambda plane: plane if plane.dtype == bool else plane // 3,
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_lashes_and_glints_go_and_the_iris_stays(marked, view):
    eye, parts = marked
    mask = view(eye.mask)
    # Only a lid that reaches the iris tells which way an eye lies, and the net misses lashes from the side.
    is_wide_open = np.ptp(np.nonzero(eye.mask)[0]) > 1.88 * eye.limbus.r
    usable = usable_mask(view(eye.image), mask, find_boundaries(mask).limbus, is_sideways=view is np.rot90)
    lashes, glint, clean = (usable[view(part)].mean() for part in parts)
    assert lashes < (0.7 if view is np.rot90 and is_wide_open else 0.25)
    assert glint < 0.25
    assert clean > 0.96
    assert not (usable & ~mask).any()


@pytest.mark.parametrize(
    "limbus", [(5, 5, 0, 0), (5, 5, 1e5, 1e5), (-50, 3, 10, 10), (-10, -10, 10, 10), (900, 4, 1e3, 5)], ids=str
)
def test_any_limbus_gives_a_part_of_the_mask(limbus):
    image = np.random.default_rng(0).integers(256, size=(9, 12), dtype=np.uint8)
    mask = image > 60
    assert not (usable_mask(image, mask, Ellipse(*limbus, 0)) & ~mask).any()
    assert (mask == (image > 60)).all()


def test_threads_get_their_own_answers():
    eyes = [(eye.image, eye.mask, Ellipse.of(eye.limbus)) for eye in map(render_eye, SEEDS)] * 3
    with ThreadPoolExecutor(4) as threads:
        for found, eye in zip(threads.map(lambda eye: usable_mask(*eye), eyes), eyes, strict=True):
            np.testing.assert_array_equal(found, usable_mask(*eye))


@pytest.mark.parametrize("engine", ["caffe", "torch"])
def test_the_engines_agree(engine):
    eye = render_eye(SEEDS[0])
    arguments = eye.image, eye.mask, Ellipse.of(eye.limbus)
    with closing(LashNet(Run.open(BUNDLED_LASHES), load_engine(engine))) as net:
        assert np.count_nonzero(net.usable_mask(*arguments) != usable_mask(*arguments)) <= 2


def test_the_lash_net_is_no_segmenter():
    assert "lashes" not in bundled_models()
    with pytest.raises(UsageError, match="There is no model lashes"):
        irismask.load("lashes")
    with pytest.raises(UsageError, match="finds no iris"):
        irismask.load(BUNDLED_LASHES)


def test_the_bundled_run_is_unedited_and_names_no_path():
    run = Run.open(BUNDLED_LASHES)
    assert (run.finished, run.record.data.root, run.edited_files()) == (True, None, [])
