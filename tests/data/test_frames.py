import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.data.frames import Size, resize_mask, to_blob
from irismask.errors import UsageError

sizes = st.builds(Size, st.integers(1, 40), st.integers(1, 40))


@pytest.mark.parametrize("text", ["480x360", "480X360", " 480 × 360 "])
def test_sizes_are_parsed(text):
    assert Size.parse(text) == Size.of(np.empty((360, 480, 3))) == (480, 360)
    assert str(Size.parse(text)) == "480x360"


@pytest.mark.parametrize("text", ["", "480", "0x360", "-4x3", "4.5x3", "4x3x2"])
def test_other_text_is_no_size(text):
    with pytest.raises(UsageError, match="480x360"):
        Size.parse(text)


def test_blobs_are_bgr_with_grey_replicated():
    assert to_blob(np.full((4, 4, 3), (1, 2, 3), np.uint8), Size(2, 1)).tolist() == [[[3, 3]], [[2, 2]], [[1, 1]]]
    assert to_blob(np.full((4, 4), 7, np.uint8), Size(2, 1)).tolist() == [[[7, 7]]] * 3


def test_one_axis_is_averaged_while_the_other_is_interpolated():
    image = np.array([[0, 240], [0, 0], [0, 0]], np.uint8)
    assert to_blob(image, Size(4, 1))[0].tolist() == [[0, 20, 60, 80]]


def test_masks_are_sampled_at_pixel_centres():
    assert resize_mask(np.array([[0, 1, 0, 1, 0, 1]], bool), Size(2, 1)).tolist() == [[True, False]]


@given(sizes, sizes)
def test_enlarging_a_mask_and_shrinking_it_again_restores_it(size, growth):
    mask = np.random.default_rng(0).random((size.height, size.width)) < 0.5
    larger = resize_mask(mask, Size(size.width + growth.width, size.height + growth.height))
    np.testing.assert_array_equal(resize_mask(larger, size), mask, strict=True)
