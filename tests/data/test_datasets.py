import numpy as np
import pytest

from irismask.data.catalogue import KNOWN_SETS
from irismask.data.datasets import Sample, check_dataset, load_dataset
from irismask.data.images import write_png
from irismask.errors import IrisMaskError, UsageError

CASIA = ("CASIA-Iris-Interval/007/R/S1007R01.jpg", "masks/OperatorA_S1007R01.tiff", "007")
IITD = ("IITD Database/064/01_L.bmp", "masks/OperatorA_064-A_01.tiff", "064")
NAMED_FILES = [
    ("casia4i", *CASIA),
    ("casiai3", *CASIA),
    ("iitd", *IITD),
    ("iitd", "064/01.bmp", *IITD[1:]),
    ("iitd1", "IITD Database/064/07_R.bmp", "masks/OperatorA_064-B_07.tiff", "064"),
    ("notredame", "nd/02463d834.tiff", "OperatorA_02463d834.tiff", "02463"),
    ("ubiris", "CLASSES_400_300_Part1/C3_S1_I1.tiff", "OperatorA_C3_S1_I1.tiff", "2"),
    ("ubiris", "CLASSES_400_300_Part1/C4_S2_I15.tiff", "OperatorA_C4_S2_I15.tiff", "2"),
    ("casiat4", "CASIA-Iris-Thousand/012/L/S5012L00.jpg", "masks/S5012L00.png", "012"),
    ("biosec", "u0003s0001_ir_l_0001.bmp", "masks/u0003s0001_ir_l_0001.png", "0003"),
    ("miche", "001_IP5_IN_F_RI_01_2.jpg", "masks/001_IP5_IN_F_RI_01_2.png", "001"),
    ("casia5a", "any.bmp", "OperatorA_any.tiff", None),
    ("creye", "images/any.jpg", "masks/any.png", None),
    ("nice1", "images/any.tiff", "masks/any.bmp", None),
    ("oz", "images/r0.jpg", "masks/r0.png", None),
    ("oz_rendered", "images/100.jpg", "masks/100.png", None),
    ("openeds", "images/b_100.jpg", "masks/b_100.png", None),
]


def load(path, **options):
    return load_dataset(str(path), path.parent, **options)


def test_every_known_set_has_a_case():
    assert {case[0] for case in NAMED_FILES} == {name for name, known in KNOWN_SETS.items() if known.truth == "iris"}


@pytest.mark.parametrize(("name", "image", "mask", "subject"), NAMED_FILES)
def test_known_sets_are_paired_by_their_own_rules(tmp_path, make_files, name, image, mask, subject):
    root = make_files(tmp_path / name, image, mask)
    dataset = load_dataset(name, tmp_path)
    assert dataset.samples == (Sample(root / image, root / mask, subject, KNOWN_SETS[name].iris_value),)
    assert (dataset.name, dataset.root, dataset.known, dataset.partial) == (name, root, True, True)


@pytest.mark.parametrize(
    ("part", "whole", "files"),
    [
        ("casia4i", "casiai3", [*CASIA[:2], "007/L/S1007L01.jpg", "OperatorA_S1007L01.tiff"]),
        ("iitd", "iitd1", [*IITD[:2], "064/06_R.bmp", "OperatorA_064-B_06.tiff", "Normalized_Images/064_1.bmp"]),
    ],
)
def test_a_set_and_its_alias_read_one_folder(tmp_path, make_files, part, whole, files):
    for folder in (part, whole):
        data_dir = make_files(tmp_path / folder / folder, *files).parent
        assert [len(load_dataset(name, data_dir).samples) for name in (part, whole)] == [1, 2]


def test_only_sets_that_were_labelled_in_part_may_have_images_without_masks(tmp_path, make_files):
    make_files(tmp_path / "ubiris", "C1_S1_I1.tiff", "C1_S1_I2.tiff", "OperatorA_C1_S1_I1.tiff")
    assert len(load_dataset("ubiris", tmp_path).samples) == 1
    make_files(tmp_path / "casia4i", *CASIA[:2], "S1008R01.jpg")
    with pytest.raises(IrisMaskError, match=r"no mask for S1008R01\.jpg\. Add"):
        load_dataset("casia4i", tmp_path)


def test_a_partial_copy_may_have_all_the_masks(tmp_path, make_files):
    make_files(tmp_path / "casia4i", *CASIA[:2], "masks/OperatorA_S1008R01.tiff")
    assert len(load_dataset("casia4i", tmp_path).samples) == 1


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "holds no images"),
        (["a.png"], "not both images and masks"),
        (["a.png", "b.png", "a_mask.png"], r"no mask for b\.png"),
        (["a.png", "a_mask.png", "b_mask.png"], r"no image for the mask b_mask\.png"),
    ],
)
def test_strays_in_a_folder_are_reported(tmp_path, make_files, files, message):
    with pytest.raises(IrisMaskError, match=message):
        load(make_files(tmp_path, *files))


@pytest.mark.parametrize(("name", "message"), [("casia4i", "casia4i is not there.*--data"), ("ubris", "mean ubiris")])
def test_a_missing_dataset_names_the_remedy(tmp_path, name, message):
    with pytest.raises(UsageError, match=message):
        load_dataset(name, tmp_path)


def test_an_own_folder_is_found_by_path_or_in_the_data_folder(tmp_path, make_pairs):
    dataset = load(make_pairs(tmp_path / "mine", "a", "b"))
    assert dataset == load_dataset("mine", tmp_path)
    assert (dataset.name, dataset.known, dataset.partial) == ("mine", False, False)


@pytest.mark.parametrize("pattern", [r"^([a-z]+)-", r"^[a-z]+", r"(images)/(?P<subject>[a-z]+)"])
def test_a_pattern_tells_the_subjects(tmp_path, make_pairs, pattern):
    dataset = load(make_pairs(tmp_path, "ann-1", "ann-2", "bo-1"), subject_pattern=pattern)
    assert [sample.subject for sample in dataset.samples] == ["ann", "ann", "bo"]


@pytest.mark.parametrize(("pattern", "message"), [("(", "not a regular expression"), (r"\d", "no subject in images/a")])
def test_a_pattern_that_fails_is_reported(tmp_path, make_pairs, pattern, message):
    with pytest.raises(UsageError, match=message):
        load(make_pairs(tmp_path, "a"), subject_pattern=pattern)


def test_the_check_names_a_wrong_sized_mask(tmp_path, make_pairs, ring):
    write_png(make_pairs(tmp_path, "a", "b") / "masks/b.png", ring[:, :60] * np.uint8(255))
    with pytest.raises(IrisMaskError, match=r"masks/b\.png is 60x48, but its image .*b\.png is 64x48\. Save"):
        check_dataset(load(tmp_path))


def test_the_check_shows_a_few_problems_and_counts_them_all(tmp_path, make_pairs):
    for path in make_pairs(tmp_path, *"abcdef").glob("images/[b-f].png"):
        path.write_text("no picture")
    with pytest.raises(IrisMaskError, match="5 of 6 pairs") as caught:
        check_dataset(load(tmp_path))
    assert len(str(caught.value).splitlines()) == 4


@pytest.mark.parametrize(("iris_value", "message"), [(2, "none of the masks"), (0, "fills the border")])
def test_the_check_notices_a_wrong_iris_value(tmp_path, make_pairs, iris_value, message):
    with pytest.raises(IrisMaskError, match=f"{message}.*--iris-value"):
        check_dataset(load(make_pairs(tmp_path, "a"), iris_value=iris_value))


def test_nice1_has_a_black_iris(tmp_path, make_files):
    make_files(tmp_path / "nice1", "a.tiff", "masks/a.bmp", invert=True)
    check_dataset(load_dataset("nice1", tmp_path))
