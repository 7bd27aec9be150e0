import csv
import math

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from irismask.data.rendered import render_eye
from irismask.geometry.boundaries import find_boundaries
from irismask.geometry.lids import find_lids
from irismask.geometry.shapes import Circle, full_turn
from irismask.inference.result import Result
from irismask.outputs.exports import export

pytestmark = pytest.mark.filterwarnings("error")
Y, X = np.mgrid[:240, :400]
PUPIL, LIMBUS = Circle(152.5, 118, 28), Circle(150, 120.5, 70)


def disc(x, y, r):
    return np.hypot(X - x, Y - y) <= r


def between_lids(above, below):
    return (LIMBUS.y - above + 0.002 * (X - 150) ** 2 < Y) & (LIMBUS.y + below - 0.001 * (X - 150) ** 2 > Y)


def circles(mask):
    found = find_boundaries(mask)
    return np.array([found.pupil.circle, found.limbus.circle])


RING = disc(*LIMBUS) & ~disc(*PUPIL)
MASKS = {
    "whole": RING,
    "lids": RING & between_lids(40, 55),
    "slit": RING & between_lids(33, 30),
    "open pupil": RING & between_lids(5, 60),
    "split": RING & between_lids(22, 20),
    "strays": RING & between_lids(40, 55) | disc(300, 60, 25) | disc(150, 62, 6) | disc(150, 118, 5),
    "leak": RING | disc(222, 120, 18),
    "reflections": RING & between_lids(10, 60) & ~disc(110, 150, 9) & ~disc(170, 140, 8) & ~disc(190, 150, 10),
    "second eye": RING & between_lids(40, 55) | disc(320, 120, 50) & ~disc(320, 120, 20),
    "second eye larger than each half": RING & between_lids(24, 22) | disc(320, 120, 28) & ~disc(320, 120, 8),
}


@pytest.mark.parametrize("name", MASKS)
def test_the_circles_survive(name):
    np.testing.assert_allclose(circles(MASKS[name]), [PUPIL, LIMBUS], atol=1)


@pytest.mark.parametrize(("left", "top"), [(140, 0), (0, 100), (135, 105)])
def test_the_frame_is_not_taken_for_a_boundary(left, top):
    found = circles(RING[top:, left:]) + np.array([left, top, 0])
    np.testing.assert_allclose(found, [PUPIL, LIMBUS], atol=1.5)


@pytest.mark.parametrize("seed", range(8))
def test_rendered_eyes_give_their_circles(seed):
    eye = render_eye(seed)
    np.testing.assert_allclose(circles(eye.mask), [eye.pupil, eye.limbus], atol=0.5)


@given(st.floats(0, math.pi), st.floats(0.55, 0.85))
def test_an_off_angle_iris_is_an_ellipse(angle, ratio):
    along = (X - 150) * math.cos(angle) + (120 - Y) * math.sin(angle)
    across = (120 - Y) * math.cos(angle) - (X - 150) * math.sin(angle)
    radius = np.hypot(along, across / ratio)
    found = find_boundaries((radius <= 80) & (radius > 30))
    assert found.limbus[:4] == pytest.approx((150, 120, 80, 80 * ratio), abs=1)
    assert found.pupil[:4] == pytest.approx((150, 120, 30, 30 * ratio), abs=1)
    assert math.sin(found.limbus.angle - angle) == pytest.approx(0, abs=0.05)


def oval(x, y, r, ratio, angle):
    along = (X - x) * math.cos(angle) + (y - Y) * math.sin(angle)
    across = (y - Y) * math.cos(angle) - (X - x) * math.sin(angle)
    return np.hypot(along, across / ratio) <= r


def test_an_off_angle_iris_that_the_frame_cuts_keeps_its_limbus_around_its_pupil():
    errors = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        shape = rng.uniform(0.6, 0.9), rng.normal(math.pi / 2, 0.4)
        pupil = *rng.normal((150, 120), 1.5), rng.uniform(20, 38)
        mask = oval(150, 120, 70, *shape) & ~oval(*pupil, *shape) & between_lids(rng.uniform(40, 70), 90)
        found = find_boundaries(mask[: rng.integers(140, 175), : rng.integers(165, 190)])
        assert found.limbus.distances(found.pupil.points(full_turn(32))).max() < 0
        assert found.pupil[:2] == pytest.approx(pupil[:2], abs=3)
        errors.append(math.dist(found.limbus[:2], (150, 120)))
    assert np.median(errors) < 2.5
    assert max(errors) < 7


def test_a_limbus_holds_the_iris_that_runs_along_the_frame():
    for angle in np.linspace(0.8, 2.3, 6):
        mask = (oval(150, 120, 70, 0.75, angle) & between_lids(50, 90))[:155, :180]
        assert (find_boundaries(mask).limbus.distances(np.argwhere(mask)[:, ::-1]) > 3).mean() < 0.03


def test_size_does_not_matter():
    np.testing.assert_allclose(circles(disc(9, 8, 5) & ~disc(9, 8, 2)), [(9, 8, 2), (9, 8, 5)], atol=0.4)
    large = np.zeros((3000, 4000), np.uint8)
    cv2.circle(large, (2100, 1400), 1200, 1, -1), cv2.circle(large, (2120, 1390), 400, 0, -1)
    large[:700] = 0
    np.testing.assert_allclose(circles(large > 0), [(2120, 1390, 400), (2100, 1400, 1200)], atol=1)


def test_neither_a_reflection_nor_a_lid_is_a_pupil():
    found = find_boundaries(disc(*LIMBUS) & between_lids(30, 55) & ~disc(185, 140, 9))
    assert found.pupil is None
    assert found.limbus.circle == pytest.approx(LIMBUS, abs=0.5)
    assert find_boundaries(np.zeros((5, 5), bool)) is None


def test_lids_are_found_only_where_they_cover_the_iris():
    upper, lower = find_lids(find_boundaries(RING & between_lids(15, 90)))
    np.testing.assert_allclose(upper.y([100, 150, 200]), [110.5, 105.5, 110.5], atol=1)
    assert lower is None
    assert find_lids(find_boundaries(RING[100:])) == (None, None)


def uneven_ring(seed):
    rng, direction = np.random.default_rng(seed), np.arctan2(Y - LIMBUS.y, X - LIMBUS.x)
    waves = sum(rng.uniform(0, 0.03) * np.cos(count * direction + rng.uniform(0, 7)) for count in (2, 3))
    return disc(LIMBUS.x, LIMBUS.y, LIMBUS.r * (1 + waves)) & ~disc(*PUPIL)


@pytest.mark.parametrize("seed", range(20))
def test_a_dent_in_the_limbus_is_no_lid_and_hides_none(seed):
    assert find_lids(find_boundaries(uneven_ring(seed))) == (None, None)
    upper, lower = find_lids(find_boundaries(uneven_ring(seed) & between_lids(50, 90)))
    assert upper.y(150) == pytest.approx(70.5, abs=1.5)
    assert lower is None


@pytest.mark.parametrize("tilt", [-0.6, 0.6])
def test_the_lid_of_a_tilted_head_is_still_a_lid(tilt):
    upper, _ = find_lids(find_boundaries(RING & (60 + tilt * (X - 150) < Y)))
    assert upper.y([130, 150]) == pytest.approx([60 - 20 * tilt, 60], abs=1.5)


@settings(max_examples=150)
@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()), st.sampled_from([1, 2, 9]))
def test_no_mask_raises_or_gives_a_number_that_is_not_finite(cells, scale):
    mask = np.kron(cells, np.ones((scale, scale), bool))
    result = Result(mask * np.uint8(90), mask, mask.astype(np.float32))
    assert (result.limbus is not None) == mask.any()
    assert np.isfinite([*(result.limbus or ()), *(result.pupil or ()), *filter(None, result.quality)]).all()
    for eye in result.eyes:
        assert (eye.unrolled is not None) == bool(export(eye, "usit")) == (eye.pupil is not None)
    assert result.overlay().shape == (*mask.shape, 3)
    assert find_boundaries(mask) in [eye.boundaries for eye in result.eyes] or not mask.any()


def test_true_masks_agree_with_other_labellers_circles(shared_data):
    with (shared_data / "casia4i_circles.csv").open() as file:
        rows = [row for row in list(csv.reader(file))[1::20] if int(row[0][2:5]) <= 180]
    masks = (cv2.imread(str(shared_data / f"casia4i/masks/OperatorA_{row[0]}.tiff"), 0) > 127 for row in rows)
    errors = np.array(list(map(circles, masks))) - np.array([row[1:] for row in rows], float).reshape(-1, 2, 3)
    assert (np.median(np.hypot(errors[..., 0], errors[..., 1]), axis=0) <= (1.5, 4.5)).all()
    assert (np.median(np.abs(errors[..., 2]), axis=0) <= (1.5, 2)).all()
