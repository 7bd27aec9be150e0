import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.frames import Size
from irismask.data.rendered import render_eye, write_rendered_dataset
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
