import pytest

from irismask.data.datasets import load_dataset
from irismask.data.splits import default_split, user_split
from irismask.errors import IrisMaskError
from irismask.evaluation.predictions import match_predictions

SIDES = {"train": ["a", "é b"], "test": ["a"]}
LINE = "/SegNet/CamVid/{side}/{stem}.png /SegNet/CamVid/{side}annot/{stem}.png\n"


@pytest.fixture
def write_lists(tmp_path, make_files):
    def write(line=LINE, start="", name="{side}.txt"):
        root = tmp_path / "eyes"
        for side, stems in SIDES.items():
            make_files(root, *(f"{side}{kind}/{stem}.png" for stem in stems for kind in ("", "annot")))
            text = start + "".join(line.format(side=side, stem=stem, root=root) for stem in stems)
            (root / name.format(side=side)).write_bytes(text.encode())
        return root

    return write


def load(path):
    return load_dataset(str(path), path.parent)


def assert_split_as_listed(split, root):
    for side, stems in SIDES.items():
        pairs = [(root / f"{side}/{stem}.png", root / f"{side}annot/{stem}.png") for stem in stems]
        assert [(sample.image, sample.mask) for sample in getattr(split, side)] == pairs


@pytest.mark.parametrize(
    ("line", "start"),
    [
        (LINE, ""),
        (LINE.replace("/SegNet/CamVid", "{root}"), "# image label\n\n"),
        (LINE.replace("/SegNet/CamVid/", "").replace(" ", "\t"), "My eyes\nimage label\n"),
        (LINE.replace("/SegNet", "C:/Seg Net").replace("/", "\\").replace("\n", " \r\n"), "\ufeff"),
        ('  "./{side}/{stem}.png"   "./{side}annot/{stem}.png" # checked\n\n', ""),
    ],
)
def test_lists_read_alike_however_written(write_lists, line, start):
    root = write_lists(line, start)
    for source in (root, root / "train.txt", root / "test.txt"):
        dataset = load(source)
        assert dataset.name == "eyes"
        assert_split_as_listed(default_split(dataset), root)


def test_a_list_alone_is_split_like_any_dataset(write_lists):
    (root := write_lists()).joinpath("test.txt").unlink()
    dataset = load(root / "train.txt")
    assert (len(dataset.samples), dataset.listed_sides) == (2, {})


@pytest.mark.parametrize("line", [LINE, "/x/{side}/{stem}.png\n", "{side}/{stem}.png 0\n"])
def test_lists_give_a_split_with_or_without_labels(tmp_path, make_files, write_lists, line):
    root = write_lists(line, name="{side}_list.txt")
    assert_split_as_listed(user_split(root / "train_list.txt", load(root)), root)
    matches = match_predictions(make_files(tmp_path / "out", "test/a.png"), root, root / "test_list.txt")
    assert [item.truth for item in matches] == [root / "testannot/a.png"]


def test_scoring_against_a_list_takes_only_its_images(write_lists):
    root = write_lists()
    assert [item.truth for item in match_predictions(root / "test", root / "test.txt")] == [root / "testannot/a.png"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train/a.png\ntrainannot/a.png\n", "line 1, names no label file"),
        ("train/a.png 0\n", "line 1, names no label file"),
        ("train/a.png train/a.png\n", "line 1, names no label file"),
        ("train/a.png trainannot/a.png\ntrain/z.png trainannot/z.png", r"line 2, lists .*z\.png, which is not there"),
        ("train/a.png trainannot/a.png\nnonsense", "line 2, names no image"),
        ("train/z.pgn trainannot/z.pgn\ntrain/a.png trainannot/a.png", "line 1, names no image"),
        ("test/a.png testannot/a.png", "on a second side"),
        ("0 0.5 0.5 0.2 0.2\n", "neither a list .* box files"),
    ],
)
def test_faulty_lists_are_refused(write_lists, text, message):
    (path := write_lists() / "train.txt").write_text(text)
    with pytest.raises(IrisMaskError, match=message):
        load(path)


def test_a_list_whose_name_tells_no_side_is_no_split(write_lists):
    (path := write_lists() / "some.txt").write_text("test/a.png")
    with pytest.raises(IrisMaskError, match=r"Name the lists train\.txt and test\.txt"):
        user_split(path, load(path.parent))


def test_a_text_file_with_a_header_is_a_manifest(tmp_path, make_pairs):
    (path := make_pairs(tmp_path, "a") / "eyes.txt").write_text("mask\timage\tsubject\nmasks/a.png\timages/a.png\tann")
    assert [(sample.image, sample.subject) for sample in load(path).samples] == [(tmp_path / "images/a.png", "ann")]
