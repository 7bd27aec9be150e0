import itertools
import math

import cv2
import numpy as np
import pytest

from irismask.classical import Radii
from irismask.classical.centres import gradient_centre
from irismask.classical.circles import best_anywhere, daugman, radial_mean
from irismask.classical.contours import Contour, Rays, best_path, in_sectors, keep_harmonics, outward_gabor, snap
from irismask.classical.frame import IRIS_CAMERA, Span, working_frame
from irismask.classical.haindl import _above_running_mean, _prediction_errors
from irismask.classical.ifpp import _pull_and_push
from irismask.classical.osiris import _smooth
from irismask.classical.reflections import bright_spots, fill_bright_holes, inpaint
from irismask.classical.regions import deviating, disc, keep_parts, parts_touching
from irismask.geometry.shapes import Circle, full_turn

SHAPE = 240, 320
DISC = Circle(180, 100, 40)


def dark_disc():
    return cv2.GaussianBlur(np.where(disc(SHAPE, DISC), 30, 160).astype(np.uint8), (0, 0), 1)


def test_a_reflection_is_found_and_painted_over():
    lamp = disc(SHAPE, DISC._replace(r=4))
    image = np.where(lamp, np.uint8(255), dark_disc())
    assert np.array_equal(bright_spots(image), lamp)
    assert np.abs(inpaint(image, lamp, grow=7).astype(int) - dark_disc()).max() <= 5
    assert np.array_equal(fill_bright_holes(image), dark_disc())


def test_parts_are_chosen_by_size_or_by_touch():
    small, large = disc(SHAPE, Circle(20, 20, 3)), disc(SHAPE, DISC)
    assert np.array_equal(keep_parts(small | large, lambda parts: parts.area > 100), large)
    assert np.array_equal(parts_touching(small | large, disc(SHAPE, Circle(25, 20, 3))), small)


def test_deviation_is_measured_against_the_reference():
    image = np.array([[90, 110, 124, 126, 74]], np.uint8)
    reference = np.array([[True, True, False, False, False]])
    assert deviating(image, reference, 2.5).tolist() == [[False, False, False, True, True]]
    assert not deviating(image, np.zeros_like(reference), 2.5).any()


@pytest.mark.parametrize("seed", range(3))
def test_the_open_path_is_the_best_of_all(seed):
    energy = np.random.default_rng(seed).random((4, 5))
    paths = [path for path in itertools.product(range(4), repeat=5) if np.abs(np.diff(path)).max() <= 1]
    assert tuple(best_path(energy, closed=False)) == max(paths, key=lambda path: energy[path, range(5)].sum())


def test_a_closed_path_leaves_a_spiral_to_meet_its_start():
    path = best_path(np.eye(20), closed=True)
    assert np.abs(np.diff(path, append=path[0])).max() <= 1


def test_snapping_and_smoothing_recover_a_wave():
    angles = full_turn(64)
    wave = 20 + 6 * np.cos(angles)
    energy = -np.abs(np.arange(40)[:, None] - wave - 2 * np.cos(9 * angles))
    assert keep_harmonics(snap(energy, np.full(64, 20), 10), 1) == pytest.approx(wave, abs=0.3)


@pytest.mark.parametrize("tilt", [0, math.pi / 16])
def test_the_gabor_filter_peaks_on_the_edge_of_a_disc(tilt):
    rays = Rays((175, 104), np.arange(80.0), full_turn(128))
    edge = rays.contour(outward_gabor(rays.unwrap(dark_disc()), (21, 21), 6, 0.5, tilt).argmax(axis=0))
    assert edge.circle == pytest.approx(DISC, abs=0.5)
    assert np.count_nonzero(edge.interior(SHAPE) ^ disc(SHAPE, DISC)) < 150


def test_sectors_wrap_round():
    assert in_sectors(np.radians([0, 40, 180, 340]), (-30, 30)).tolist() == [True, False, False, True]


def test_gradient_lines_meet_at_the_centre():
    assert gradient_centre(dark_disc(), cells=101) == pytest.approx(DISC[:2], abs=1.5)
    assert gradient_centre(np.zeros(SHAPE, np.uint8), cells=101) is None


def test_pulling_and_pushing_finds_the_centre():
    angles = full_turn(256)
    radii = 10 * np.cos(angles) + np.sqrt(40**2 - (10 * np.sin(angles)) ** 2)
    assert _pull_and_push(Contour((170, 100), radii, angles)) == pytest.approx((180, 100), abs=0.2)


def test_ring_filters_and_daugmans_operator_find_a_disc():
    def scores(small, radii):
        dx, dy = cv2.Sobel(small, cv2.CV_32F, 1, 0), cv2.Sobel(small, cv2.CV_32F, 0, 1)
        return (radial_mean(dx, dy, radius) for radius in radii)

    assert best_anywhere(dark_disc(), Span(10, 70), 8, scores) == pytest.approx(DISC, abs=3)
    found = daugman(dark_disc(), (172, 105), 12, Span(25, 60), full_turn(48), sigma=2, cap=100)
    assert found.circle == pytest.approx(DISC, abs=1)


@pytest.mark.parametrize("columns", [30, 31])
def test_anisotropic_smoothing_removes_noise_and_keeps_an_edge(columns):
    step = np.repeat([30.0, 200.0], 20)[:, None] + np.random.default_rng(0).normal(0, 3, (40, columns))
    smooth = _smooth(step)
    assert smooth[8:12].std() < 1.5
    assert (smooth[20] - smooth[19]).min() > 120


def test_the_texture_model_flags_a_glint_but_not_stripes():
    stripes = np.tile(np.array([[60, 40, 20], [120, 90, 50]], np.uint8), (60, 30, 1))
    glint, mask = disc((60, 60), Circle(30, 30, 2)), disc((60, 60), Circle(30, 30, 25))
    stripes[glint] = 255
    near_glint = disc((60, 60), Circle(30, 30, 6))
    flagged = _above_running_mean(_prediction_errors(stripes, mask, mask & ~near_glint), mask, times=3)
    assert flagged[glint].all()
    assert not flagged[~near_glint].any()


def test_default_radii_scale_with_the_image_and_given_ones_with_the_working_size():
    small, large = dark_disc(), cv2.resize(dark_disc(), (1280, 960))
    assert (
        working_frame(large, Radii(), IRIS_CAMERA).iris.low == 2 * working_frame(small, Radii(), IRIS_CAMERA).iris.low
    )
    assert working_frame(large, Radii(iris=(200, 300)), IRIS_CAMERA).iris == (100, 150)
