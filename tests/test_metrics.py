import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.metrics import Confusion, ErrorRanking, summarise


def mask(*rows):
    return np.array([[cell == "#" for cell in row] for row in rows])


EMPTY, FULL = mask("..", ".."), mask("##", "##")


def test_scores_worked_out_on_paper():
    confusion = Confusion.between(mask("####.", "....."), mask(".####", "#...."))
    assert confusion == Confusion(tp=3, fp=1, fn=2, tn=4)
    assert confusion.scores() == pytest.approx(
        {"nice1": 0.3, "nice2": (1 / 5 + 2 / 5) / 2, "precision": 0.75, "recall": 0.6, "f1": 2 / 3, "iou": 0.5}
    )


@pytest.mark.parametrize(
    ("predicted", "truth", "nice1", "nice2", "overlap"),
    [
        (EMPTY, EMPTY, 0, 0, 1),
        (FULL, FULL, 0, 0, 1),
        (EMPTY, mask("#.", ".."), 0.25, 0.5, 0),
        (mask("#.", ".."), EMPTY, 0.25, 0.125, 0),
        (EMPTY, FULL, 1, 0.5, 0),
    ],
)
def test_empty_and_full_masks(predicted, truth, nice1, nice2, overlap):
    overlaps = dict.fromkeys(("precision", "recall", "f1", "iou"), overlap)
    assert Confusion.between(predicted, truth).scores() == {"nice1": nice1, "nice2": nice2, **overlaps}


def test_a_summary_averages_over_images_and_not_over_pixels():
    summary = summarise([Confusion(1000, 0, 0, 1000), Confusion(0, 0, 1, 9), Confusion(1, 1, 1, 1)])
    assert (summary["images"], summary["f1"], summary["f1_std"]) == (3, 0.5, 0.5)
    assert (summary["empty_predictions"], summary["empty_truths"]) == (1, 0)


def test_one_image_has_no_deviation():
    assert summarise([Confusion(1, 1, 1, 1)])["f1_std"] == 0


@given(st.lists(st.tuples(st.sampled_from([0, 1e-9, 0.01, 0.02, 0.25]), st.booleans()), min_size=1, max_size=40))
def test_area_under_roc_is_the_share_of_rightly_ordered_pairs(pixels):
    ranking = ErrorRanking()
    for uncertainty, wrong in pixels:
        ranking.add(np.float32([uncertainty]), np.array([wrong]))
    pairs = [(a > b) + (a == b) / 2 for a, wrong in pixels if wrong for b, other in pixels if not other]
    assert ranking.area_under_roc() == (pytest.approx(np.mean(pairs)) if pairs else None)
