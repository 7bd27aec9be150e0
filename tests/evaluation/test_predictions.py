import pytest

from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.predictions import MaskPair, match_predictions


@pytest.fixture
def match(tmp_path, make_files):
    """Map each truth's path to its prediction's."""

    def make_and_match(predictions, truths, split=None):
        predicted, truth = make_files(tmp_path / "out", *predictions), make_files(tmp_path / "truth", *truths)
        if split:
            (tmp_path / "split.csv").write_text(split)
        return {
            item.truth.relative_to(truth).as_posix(): item.predicted
            and item.predicted.relative_to(predicted).as_posix()
            for item in match_predictions(predicted, truth, split and tmp_path / "split.csv")
        }

    return make_and_match


@pytest.mark.parametrize(
    ("prediction", "mask", "others"),
    [
        ("a.png", "a.bmp", []),
        ("a_pred.png", "masks/a.png", ["images/a.jpg"]),
        ("masks/001/R/S1001R01.png", "OperatorA_S1001R01.tiff", []),
        ("OperatorA_S1001R01.png", "masks/OperatorA_S1001R01.tiff", ["001/R/S1001R01.jpg"]),
        ("masks/IITD Database/001/01_L.png", "OperatorA_001-A_01.tiff", []),
        ("13_Left_102.png", "13_Left_102m.png", []),
        ("13_Left_102.png", "13_Left_102m.png", ["13_Left_102.png"]),
        ("13_Left_102m.png", "13_Left_102m.png", ["13_Left_102.png"]),
    ],
)
def test_predictions_may_be_named_after_images_or_masks(match, prediction, mask, others):
    assert match([prediction], [mask, *others]) == {mask: prediction}


def test_a_truth_without_a_prediction_is_kept(match):
    assert match(["s2/a.png", "z.png"], ["s1/a.png", "s2/a.png"]) == {"s1/a.png": None, "s2/a.png": "s2/a.png"}


def test_the_output_of_segmenting_a_whole_dataset_is_understood(tmp_path, match):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.csv").write_text("written,otherwise\n1,2\n")
    predictions = ["masks/images/a.png", "masks/masks/a.png", "overlays/images/a.png"]
    assert match(predictions, ["images/a.jpg", "masks/a.png"]) == {"masks/a.png": "masks/images/a.png"}


@pytest.mark.parametrize(
    "split", ["image,split\na.jpg,train\nb.jpg,test", "image,mask,split\nx.jpg,a.png,train\ny.jpg,b.png,test"]
)
def test_a_split_keeps_only_its_test_images(match, split):
    assert match(["a.png", "b.png"], ["a.png", "b.png", "c.png"], split) == {"b.png": "b.png"}


def test_a_manifest_pairs_names_that_differ(tmp_path, match):
    (tmp_path / "truth").mkdir()
    (tmp_path / "truth/manifest.csv").write_text("image,mask\na.jpg,x.png\nb.jpg,y.png")
    files = ["a.jpg", "b.jpg", "x.png", "y.png"]
    assert match(["a.png"], files) == {"x.png": "a.png", "y.png": None}
    assert match(["b.png"], files, "image,split\nb.jpg,test") == {"y.png": "b.png"}


def test_two_files_match_whatever_their_names(tmp_path, make_files):
    make_files(tmp_path, "a.png", "b.png")
    a, b = tmp_path / "a.png", tmp_path / "b.png"
    assert match_predictions(a, b) == [MaskPair("b.png", a, b)]
    with pytest.raises(UsageError, match="not there"):
        match_predictions(a, tmp_path / "c.png")


@pytest.mark.parametrize(
    ("predictions", "split", "message"),
    [
        (["z.png"], None, "No prediction"),
        (["a.png", "a.bmp"], None, "could each belong"),
        (["a.png"], "image,split\nz.png,test", "no such ground truth"),
        (["a.png"], "image,split\na.png,train", "No image has the split 'test'"),
    ],
)
def test_no_match_and_an_ambiguous_one_are_errors(match, predictions, split, message):
    with pytest.raises(IrisMaskError, match=message):
        match(predictions, ["a.png"], split)
