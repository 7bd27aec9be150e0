from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.frames import Size
from irismask.data.rendered import render_closed, render_clutter, render_eye, render_varied, write_rendered_dataset
from irismask.data.rendered.anatomy import Lighting, draw_person, draw_pose
from irismask.data.rendered.glasses import paint_glasses
from irismask.data.rendered.painting import paint_eye
from irismask.data.splits import default_split


def inside(circle, size, margin=0.0):
    y, x = np.ogrid[: size.height, : size.width]
    return np.hypot(x - circle.x, y - circle.y) < circle.r + margin


@given(st.integers(0, 2**32), st.sampled_from([Size(64, 48), Size(161, 121), Size(90, 120)]))
def test_the_mask_is_the_visible_part_of_the_ring_that_the_picture_shows(seed, size):
    eye = render_eye(seed, size)
    assert Size.of(eye.image) == Size.of(eye.mask) == size
    assert (eye.image.dtype, eye.mask.dtype) == (np.uint8, bool)
    pupil = inside(eye.pupil, size, -0.01)
    ring = inside(eye.limbus, size, 0.01) & ~pupil
    assert not (eye.mask & ~ring).any()
    assert eye.mask.sum() > 0.4 * ring.sum()
    assert eye.image[pupil].min() < np.median(eye.image[eye.mask]) < np.median(eye.image[~ring & ~pupil])


@pytest.mark.parametrize("subject", [None, 3])
def test_eyes_are_repeatable_and_vary_with_the_seed(subject):
    first, again, other = (render_eye(seed, subject=subject) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first.image, again.image)
    assert first.limbus != other.limbus


def test_a_rendered_dataset_is_split_by_subject(tmp_path):
    write_rendered_dataset(tmp_path / "eyes", subjects=5, images_per_subject=2, size=Size(64, 48))
    dataset = load_dataset("eyes", tmp_path)
    check_dataset(dataset)
    split = default_split(dataset)
    assert (len(split.train), len(split.test), split.by_subject) == (8, 2, True)


@pytest.fixture(scope="module")
def varied():
    return [render_varied(seed) for seed in range(40)]


@pytest.mark.parametrize(
    "render", [lambda seed: render_varied(seed)[0], render_closed, lambda seed: render_clutter(seed, Size(96, 80))]
)
def test_training_pictures_are_repeatable_and_come_in_grey_and_colour(render):
    images = [render(seed) for seed in range(10)]
    np.testing.assert_array_equal(images[3], render(3))
    assert len({image.tobytes() for image in images}) == len(images)
    assert {(image.dtype.name, image.shape[2:]) for image in images} == {("uint8", ()), ("uint8", (3,))}


def test_varied_eyes_always_show_an_iris_of_varied_size_and_shade(varied):
    assert all(mask.dtype == bool and mask.shape == image.shape[:2] for image, mask in varied)
    areas = [mask.sum() for _, mask in varied]
    shades = [np.median(image[mask]) for image, mask in varied]
    assert 80 < min(areas) < max(areas) / 8
    assert min(shades) < 30 and max(shades) > 110


def test_varied_masks_lie_on_the_dark_part_of_the_picture(varied):
    def darker_than_beside(image, mask):
        width = np.count_nonzero(mask.any(axis=0))
        beside = np.roll(mask, width, axis=1) | np.roll(mask, -width, axis=1)
        return np.median(image[mask]) < np.median(image[beside])

    assert np.mean([darker_than_beside(image, mask) for image, mask in varied]) > 0.85


def test_a_turned_iris_is_foreshortened_alike_in_the_picture_and_the_mask():
    rng, size = np.random.default_rng(0), Size(320, 240)
    person = replace(
        draw_person(rng), skin=1, sclera=1, iris=0.3, iris_pattern=np.ones((2, 2), np.float32), lash_count=0
    )
    pose = replace(draw_pose(rng, person, size), gaze=0.8, upper_height=110, lower_depth=110)
    scene, mask = paint_eye(rng, person, pose, Lighting(lamps=False), size)
    assert mask.any(axis=0).sum() / mask.any(axis=1).sum() == pytest.approx(0.6, abs=0.02)
    painted = (np.abs(scene[0] - 0.35) < 0.2) & inside(pose.limbus, size)
    assert (painted & mask).sum() / (painted | mask).sum() > 0.93


def test_glasses_hide_only_what_does_not_show_through():
    rng, size = np.random.default_rng(0), Size(160, 120)
    pose = draw_pose(rng, draw_person(rng), Size(80, 60))
    for seed in range(20):
        (on_black, hidden), (on_white, _) = (
            paint_glasses(np.random.default_rng(seed), np.full((1, size.height, size.width), shade, np.float32), pose)
            for shade in (0, 1)
        )
        assert hidden.any()
        assert (on_white - on_black)[0, hidden].max() < 0.5


@given(st.integers(0, 2**32), st.sampled_from([Size(192, 160), Size(33, 47), Size(8, 8)]))
def test_clutter_has_the_size_asked_for(seed, size):
    assert Size.of(render_clutter(seed, size)) == size
