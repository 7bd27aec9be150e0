"""Images that a dataset itself sets aside for testing are never trained on."""

import pytest

from irismask.data.selection import Selection
from irismask.errors import IrisMaskError


def sides(dataset, **options):
    split = Selection(dataset=str(dataset), **options).load()
    return [
        "".join(sorted(sample.image.stem for sample in side)) for side in (split.train, split.validation, split.test)
    ]


@pytest.mark.parametrize(
    ("layout", "names", "expected"),
    [
        ("{side}/{kind}", ("train", "train", "test"), ["abcd", "", "ef"]),
        ("{kind}/{side}", ("Testing", "val", "Training"), ["ef", "cd", "ab"]),
        ("{side}/{kind}", ("valid", "train", "train"), ["cdef", "", "ab"]),
        ("{side}/{kind}", ("test set", "more", "others"), ["cdef", "", "ab"]),
        ("{side}_{kind}", ("test", "train", "train"), ["cdef", "", "ab"]),
    ],
)
def test_folders_give_the_split(tmp_path, make_files, layout, names, expected):
    for side, stems in zip(names, ("ab", "cd", "ef"), strict=True):
        for kind in ("images", "masks"):
            make_files(tmp_path / layout.format(side=side, kind=kind), *(f"{stem}.png" for stem in stems))
    assert sides(tmp_path) == expected


def test_a_folder_that_holds_everything_gives_none(tmp_path, make_pairs):
    make_pairs(tmp_path / "test", *"abcde")
    assert list(map(len, sides(tmp_path))) == [4, 0, 1]


def manifest(folder, heading, *cells):
    rows = (f"images/{stem}.png,masks/{stem}.png,{cell}" for stem, cell in zip("abc", cells, strict=True))
    (folder / "manifest.csv").write_text("\n".join([f"image,mask,{heading}", *rows]))
    return folder / "manifest.csv"


@pytest.mark.parametrize("heading", ["set", "Partition", "used for"])
def test_a_column_of_sides_is_the_split_by_any_heading(tmp_path, make_pairs, heading):
    path = manifest(make_pairs(tmp_path, *"abc"), heading, "Test", "train", "test")
    assert sides(path) == sides(path, split=path) == ["b", "", "ac"]


def test_other_columns_are_no_split_and_doubtful_ones_are_refused(tmp_path, make_pairs):
    make_pairs(tmp_path, *"abc")
    assert list(map(len, sides(manifest(tmp_path, "set,note", "A,test", "B,", "A,")))) == [2, 0, 1]
    with pytest.raises(IrisMaskError, match="tset"):
        sides(manifest(tmp_path, "set", "train", "test", "tset"))
    with pytest.raises(IrisMaskError, match="dev"):
        sides(manifest(tmp_path, "partition", "dev", "test", "dev"))
    with pytest.raises(IrisMaskError, match="2 columns"):
        sides(manifest(tmp_path, "first,second", "train,test", "test,train", "train,train"))


def test_by_subject_is_refused_where_subjects_are_unknown(tmp_path, make_pairs):
    with pytest.raises(IrisMaskError, match="--by-subject cannot be kept"):
        sides(make_pairs(tmp_path, *"abc"), protocol="bezerra", by_subject=True)
