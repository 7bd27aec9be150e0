import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.geometry.fitting import fit_circle, fit_circle_robustly, fit_ellipse, fit_lid
from irismask.geometry.polar import rubber_sheet, sample_polar
from irismask.geometry.shapes import Circle, Ellipse, Lid, full_turn

circles = st.builds(Circle, st.floats(-500, 4000), st.floats(-500, 4000), st.floats(2, 1500))


@given(circles, st.floats(0, 7), st.floats(0.3, 6))
def test_any_arc_gives_its_circle(circle, start, length):
    assert fit_circle(circle.points(np.linspace(start, start + length, 20))) == pytest.approx(circle, abs=1e-4)


def test_a_short_noisy_arc_is_not_shrunk():
    noise = np.random.default_rng(0).normal(0, 1, (4000, 2))
    assert fit_circle(Circle(0, 0, 100).points(np.linspace(0, 1, 4000)) + noise).r == pytest.approx(100, abs=1.5)


def test_the_robust_circle_ignores_clutter_and_circles_of_other_sizes():
    small, large = Circle(50, 60, 20), Circle(55, 58, 60)
    clutter = np.random.default_rng(0).uniform(0, 120, (30, 2))
    points = np.vstack([small.points(full_turn(60)), large.points(full_turn(90)), clutter])
    assert fit_circle_robustly(points, 0.5) == pytest.approx(large, abs=0.1)
    assert fit_circle_robustly(points, 0.5, radii=(5, 30)) == pytest.approx(small, abs=0.1)


@given(st.floats(0.05, math.pi - 0.05), st.floats(0.4, 0.9))
def test_an_arc_gives_its_ellipse(angle, ratio):
    ellipse = Ellipse(300, 200, 80, 80 * ratio, angle)
    assert fit_ellipse(ellipse.points(np.linspace(0, 4, 50))) == pytest.approx(ellipse, abs=0.01)


def test_a_lid_is_found_among_lashes():
    points = Lid((0.01, -40, 40100)).points(np.arange(1950, 2050))
    lashes = points + np.outer(np.arange(100) % 4 == 0, (0, 15))
    np.testing.assert_allclose(fit_lid(lashes, tolerance=1).points(points[:, 0]), points, atol=1e-5)


@pytest.mark.parametrize("points", [[], [(1, 2)], [(3, 3)] * 9, [(4, y) for y in range(9)]])
def test_points_that_fix_no_shape_give_none(points):
    assert [fit_circle(points), fit_circle_robustly(points, 1), fit_ellipse(points), fit_lid(points)] == [None] * 4


def test_rays_go_anticlockwise_on_screen():
    y, x = np.mgrid[:50, :60].astype(np.float32)
    np.testing.assert_allclose(sample_polar(x, (30, 20), [10], full_turn(4)), [[40, 30, 20, 30]], atol=1e-3)
    np.testing.assert_allclose(sample_polar(y, (30, 20), [10], full_turn(4)), [[20, 10, 20, 30]], atol=1e-3)


def test_the_rubber_sheet_runs_from_the_inner_contour_and_knows_the_frame():
    x = np.mgrid[:50, :60][1].astype(np.float32)
    inner, outer = Circle(30, 20, 10).points([0]), Circle(34, 20, 36).points([0])
    assert list(rubber_sheet(x, inner, outer, 4)[:, 0]) == [40, 47.5, 55, 59]
    assert list(rubber_sheet(x >= 0, inner, outer, 4, outside=0)[:, 0]) == [True, True, True, False]
