import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irismask.data.datasets import Dataset, Sample, load_dataset
from irismask.data.splits import default_split, fold_split, read_split, split_csv, user_split
from irismask.errors import IrisMaskError, UsageError


def dataset_of(subjects, names="{number}.png", name="mine"):
    images = [Path("/eyes", names.format(number=n, subject=subject)) for n, subject in enumerate(subjects)]
    samples = tuple(Sample(image, image, subject) for image, subject in zip(images, subjects, strict=True))
    return Dataset(name, Path("/eyes"), samples, None)


def subjects_of(samples):
    return {sample.subject for sample in samples}


def stems_of(samples):
    return [sample.image.stem for sample in samples]


@pytest.fixture
def dataset(tmp_path, make_pairs):
    root = make_pairs(tmp_path / "mine", "a1", "a2", "b1", "c1")
    return load_dataset(str(root), tmp_path, subject_pattern="^.")


@given(st.lists(st.integers(0, 30).map(str), min_size=5).filter(lambda subjects: len(set(subjects)) >= 5))
def test_no_subject_is_on_both_sides_and_the_folds_test_everything_once(subjects):
    dataset = dataset_of(subjects)
    folds = [fold_split(dataset, fold) for fold in range(1, 6)]
    for split in (default_split(dataset), *folds):
        assert split.by_subject and split.train and split.test
        assert subjects_of(split.train).isdisjoint(subjects_of(split.test))
        assert sorted(stems_of(split.train + split.test)) == sorted(stems_of(dataset.samples))
    assert sorted(stem for split in folds for stem in stems_of(split.test)) == sorted(stems_of(dataset.samples))


@pytest.mark.parametrize(("last", "first_tested"), [(224, "181"), (180, "145"), (185, "149"), (10, "009")])
def test_a_partial_copy_tests_its_last_fifth(last, first_tested):
    dataset = dataset_of([f"{subject:03d}" for subject in range(1, last + 1)], "{subject}/01_L.bmp", "iitd")
    assert min(subjects_of(default_split(dataset).test)) == first_tested


def test_without_subjects_identical_images_stay_together(tmp_path, make_pairs):
    make_pairs(tmp_path, *(f"{letter}{copy}" for letter in "abcdefghij" for copy in (1, 2)))
    for image in tmp_path.glob("images/?1.png"):
        shutil.copy(image, image.with_stem(f"{image.stem[0]}2"))
    dataset = load_dataset(str(tmp_path), tmp_path)
    for split in (default_split(dataset), fold_split(dataset, 2)):
        assert not split.by_subject and split.rule.startswith("By image")
        assert len(split.test) == 4 and len({stem[0] for stem in stems_of(split.test)}) == 2


def test_impossible_splits_are_refused():
    with pytest.raises(IrisMaskError, match="at least 2 different subjects"):
        default_split(dataset_of(["a", "a"]))
    with pytest.raises(UsageError, match="--fold"):
        fold_split(dataset_of("abcde"), 6)


def test_a_written_split_holds_no_machine_paths_and_reads_back(tmp_path, dataset):
    split = default_split(dataset)
    (path := tmp_path / "split.csv").write_bytes(split_csv(split))
    assert path.read_text().splitlines()[::4] == ["image,mask,subject,split", "images/c1.png,masks/c1.png,c,test"]
    for again in (read_split(path, dataset.root), user_split(path, dataset)):
        assert (again.train, again.test, again.by_subject) == (split.train, split.test, True)
    assert read_split(path, Path("/moved")).test[0].image == Path("/moved/images/c1.png")


def test_a_hand_made_split_may_name_files_loosely_and_share_subjects(tmp_path, dataset):
    (path := tmp_path / "mine.csv").write_text("Image;Split\na1.jpg;Train\nimages\\a2.png;TEST\nb1;val\n")
    split = user_split(path, dataset)
    assert (stems_of(split.train), stems_of(split.test), split.by_subject) == (["a1"], ["a2"], False)
    assert "leaves out 2" in split.rule


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a1.png,train\na1.png,test", "line 3, puts a1.png on a second side"),
        ("a1.png,train\nimages/a1.png,test", "line 3, puts images/a1.png on a second side"),
        ("a1.png,train\nz.png,test", "z.png, which mine does not have"),
        ("a1.png,train", "No image has the split 'test'"),
    ],
)
def test_faulty_splits_are_refused(tmp_path, dataset, rows, message):
    (path := tmp_path / "split.csv").write_text(f"image,split\n{rows}")
    with pytest.raises(IrisMaskError, match=message):
        user_split(path, dataset)


def test_a_manifests_split_column_is_the_default(dataset):
    rows = "image,mask,split\nimages/a1.png,masks/a1.png,test\nimages/c1.png,masks/c1.png,train"
    (dataset.root / "manifest.csv").write_text(rows)
    split = default_split(load_dataset("mine", dataset.root.parent))
    assert (stems_of(split.train), stems_of(split.test)) == (["c1"], ["a1"])
