"""YOLOv2's loss and Bezerra et al.'s region rule, against answers worked out on paper."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from irismask.data.frames import Box, Size, cut_out
from irismask.inference.region import region_around
from irismask.nets.python_layers.irismask_region import ANCHORS, activate, assign, decode, region_loss, squared_error

LATE = 20_000


def labels(*boxes, size=(416, 416)):
    planes = np.zeros((len(boxes), 1, size[1], size[0]), np.float32)
    for plane, box in zip(planes, boxes, strict=True):
        plane[0][Box(*box).window] = 1
    return planes


@pytest.mark.parametrize("images_seen", [0, LATE])
def test_the_gradient_is_the_losss_slope(images_seen):
    output = np.random.default_rng(0).normal(0, 1, (3, 30, 3, 4))
    goals, weights = assign(
        activate(output), labels((10, 20, 50, 60), (70, 5, 30, 80), (0, 0, 0, 0), size=(128, 96)), images_seen
    )
    slopes = np.zeros_like(output)
    for index in np.ndindex(output.shape):
        step = np.zeros_like(output)
        step[index] = 1e-5
        slopes[index] = (
            squared_error(output + step, goals, weights)[0] - squared_error(output - step, goals, weights)[0]
        ) / 2e-5
    assert np.count_nonzero(slopes) > 150
    np.testing.assert_allclose(squared_error(output, goals, weights)[1], slopes, atol=1e-6)


def test_the_box_goes_to_its_cell_and_the_anchor_of_its_shape():
    # 3.5 × 4.5 cells, centred at column 4.75 and row 7.25.
    goals, weights = assign(activate(np.zeros((1, 30, 13, 13))), labels((96, 160, 112, 144)), LATE)
    assert np.argwhere(weights[0, :, 0]).tolist() == [[1, 7, 4]]
    assert goals[0, 1, :4, 7, 4] == pytest.approx([0.75, 0.25, np.log(3.5 / 3.42), np.log(4.5 / 4.41)])
    assert weights[0, 1, :, 7, 4] == pytest.approx([2 - 3.5 * 4.5 / 169] * 4 + [5])
    overlap = (3.42 / 2 + 1.5) * (4.41 / 2 + 2)
    assert goals[0, 1, 4, 7, 4] == pytest.approx(overlap / (3.42 * 4.41 + 3.5 * 4.5 - overlap))
    assert (weights[0, 1, 4, 6, 4], weights[0, 1, 4, 7, 5]) == (0, 1)  # A neighbour that overlaps well is waived.
    assert decode(goals[0])[:, 1, 7, 4] * 416 == pytest.approx([152, 232, 112, 144])


def test_an_image_without_an_iris_only_lowers_confidences():
    loss, gradient = region_loss(np.zeros((1, 30, 2, 2)), labels((0, 0, 0, 0)), LATE, 0)
    assert loss == pytest.approx(len(ANCHORS) * 4 * 0.5**2 / 2)
    assert set(np.argwhere(gradient)[:, 1] % 6) == {4}


def test_the_warm_up_shrinks_the_gradient_tenfold():
    output, label = np.ones((1, 30, 13, 13)), labels((96, 160, 112, 144))
    np.testing.assert_allclose(
        region_loss(output, label, 0, 64)[1] * 10, region_loss(output, label, 64, 64)[1], rtol=1e-5
    )


@pytest.mark.parametrize(
    ("box", "size", "region"),
    [
        ((700, 900, 200, 150), (1536, 2048), (672, 847, 256, 256)),
        ((700, 900, 214, 150), (1536, 2048), (551, 719, 512, 512)),
        ((0, 1990, 100, 58), (1536, 2048), (0, 1920, 128, 128)),
        ((60, 20, 200, 200), (320, 240), (32, -8, 256, 256)),
    ],
    ids=["padded", "next power", "shifted inside", "overhanging"],
)
def test_the_region_rule(box, size, region):
    assert region_around(Box(*box), Size(*size)) == region


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.integers(0, 40), min_size=4, max_size=4), st.lists(st.integers(1, 40), min_size=2, max_size=2))
def test_cutting_out_the_region_and_pasting_it_back_keeps_the_box(margins, sides):
    box, size = Box(*margins[:2], *sides), Size(sides[0] + margins[0] + margins[2], sides[1] + margins[1] + margins[3])
    mask = labels(box, size=size)[0, 0]
    region = region_around(box, size)
    np.testing.assert_array_equal(cut_out(cut_out(mask, region), Box(-region.left, -region.top, *size)), mask)
