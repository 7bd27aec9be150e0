import shutil
from pathlib import Path

import pytest

from irismask.data.merging import load_merged, merged_name
from irismask.data.splits import default_split, fold_split, image_split, read_split, split_csv
from irismask.errors import UsageError

STEMS = [f"{subject}_Left_{number}" for subject in range(1, 6) for number in range(4)]


def load(text, data_dir):
    return load_merged(text, data_dir, iris_value=None, subject_pattern=None)


@pytest.mark.parametrize("text", ["casia4i+casiai3", "mine+mine", "mine+link"])
def test_the_same_images_are_not_merged(tmp_path, make_pairs, text):
    make_pairs(tmp_path / "casia4i", "S1001R01")
    (tmp_path / "link").symlink_to(make_pairs(tmp_path / "mine", "a"))
    with pytest.raises(UsageError, match="the same images"):
        load(text, tmp_path)


@pytest.mark.parametrize("divide", [default_split, image_split, lambda dataset: fold_split(dataset, 2)])
def test_each_part_keeps_its_subjects_and_its_test_images(tmp_path, make_pairs, divide):
    for name in "ab":
        make_pairs(
            tmp_path / name,
            *(stem.replace("Left", side) for stem in STEMS for side in [{"a": "Left", "b": "Right"}[name]]),
        )
    merged = load("a + b", tmp_path)
    assert (merged.name, len({sample.subject for sample in merged.samples})) == ("a+b", 10)
    tested = [sample.image for name in "ab" for sample in divide(load(name, tmp_path)).test]
    assert [sample.image for sample in divide(merged).test] == tested


def test_a_written_split_keeps_each_parts_iris_value(tmp_path, make_pairs):
    for name, stems in (("oz", ["r1", "r300"]), ("nice1", "ab"), ("mine", STEMS)):
        make_pairs(tmp_path / name, *stems)
    merged = load("oz+nice1+mine", tmp_path)
    (tmp_path / "split.csv").write_bytes(split_csv(split := default_split(merged)))
    again = read_split(tmp_path / "split.csv", merged.root, merged.iris_value)
    assert (again.train, again.test) == (split.train, split.test)
    assert {sample.part: sample.iris_value for sample in again.test} == {"oz": 2, "nice1": 0, "mine": None}


def test_a_folder_may_have_a_plus_in_its_name(tmp_path, make_pairs):
    folder, other = make_pairs(tmp_path / "nir+vis", "b"), make_pairs(tmp_path / "mine", "a")
    for text in ("nir+vis", str(folder)):
        assert (load(text, tmp_path).parts, merged_name(text, tmp_path)) == ((), "nir+vis")
    for text in ("nir+vis+mine", f"{folder}+{other}"):
        assert [part.root for part in load(text, tmp_path).parts] == [folder, other]
    assert merged_name("CASIA4I+iitd", Path("nowhere")) == "casia4i+iitd"


def test_a_split_by_image_shares_subjects_but_not_identical_images(tmp_path, make_pairs):
    images = make_pairs(tmp_path, *STEMS) / "images"
    for one, copy in zip(STEMS[:10], STEMS[10:], strict=True):
        shutil.copy(images / f"{one}.png", images / f"{copy}.png")
    split = image_split(load(str(tmp_path), tmp_path))
    assert (len(split.train), len(split.test), split.by_subject) == (16, 4, False)
    assert {s.image.read_bytes() for s in split.train}.isdisjoint(s.image.read_bytes() for s in split.test)
