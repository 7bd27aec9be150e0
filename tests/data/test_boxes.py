import numpy as np
import pytest

from irismask.data.annotations.yolo import read_box_mask
from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.frames import Size
from irismask.errors import IrisMaskError

SIZE = Size(64, 48)
BOX = "0 0.5 0.5 0.25 0.5\n"
FILLED = np.zeros((48, 64), np.bool_)
FILLED[12:36, 24:40] = True


def write_texts(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize(
    ("image", "label", "others"),
    [
        ("{}.jpg", "{}.txt", {"classes.txt": "iris\n"}),
        ("images/{}.JPG", "labels/{}.TXT", {"classes.txt": "eye\n", "README.txt": "Exported today"}),
        ("images/train/{}.jpg", "labels/train/{}.txt", {}),
        ("train/images/{}_jpg.rf.1f.jpg", "train/labels/{}_jpg.rf.1f.txt", {}),
        ("obj/{}.png", "obj/{}.txt", {"train.txt": "data/obj/a.png\ndata/obj/b.png", "test.txt": "data/obj/b.png"}),
    ],
)
def test_exports_of_labelling_tools_are_datasets(tmp_path, make_files, image, label, others):
    make_files(tmp_path, image.format("a"), image.format("b"))
    write_texts(tmp_path, {label.format("a"): BOX, label.format("b"): "", **others})
    check_dataset(dataset := load_dataset(str(tmp_path), tmp_path))
    eye, no_eye = dataset.samples
    assert eye.has_box_only
    np.testing.assert_array_equal(eye.read()[1], FILLED)
    assert not no_eye.read()[1].any()


def test_the_class_names_tell_the_iris(tmp_path, make_files):
    write_texts(make_files(tmp_path, "a.png"), {"a.txt": "0 0.5 0.5 0.1 0.1\n1" + BOX[1:]})
    with pytest.raises(IrisMaskError, match=r"classes 0, 1, so .* --iris-value"):
        check_dataset(load_dataset(str(tmp_path), tmp_path))
    write_texts(tmp_path, {"classes.txt": "pupil\r\nIris\r\n"})
    np.testing.assert_array_equal(load_dataset(str(tmp_path), tmp_path).samples[0].read()[1], FILLED)


def test_an_image_without_a_box_file_is_reported(tmp_path, make_files):
    write_texts(make_files(tmp_path, "a.png", "b.png"), {"a.txt": BOX})
    with pytest.raises(IrisMaskError, match=r"no label file for b\.png.* empty"):
        load_dataset(str(tmp_path), tmp_path)


@pytest.mark.parametrize(
    "text", ["\ufeff15" + BOX[1:-1] + "\r\n\r\n", BOX.replace(" ", "\t"), BOX.replace(".", ","), "# iris\n" + BOX * 2]
)
def test_boxes_read_alike_however_saved(tmp_path, text):
    np.testing.assert_array_equal(read_box_mask(write_texts(tmp_path, {"a.txt": text}) / "a.txt", SIZE), FILLED)


def test_a_box_may_overshoot_by_rounding(tmp_path):
    assert read_box_mask(write_texts(tmp_path, {"a.txt": "0 0.5 0.5 1.000001 1"}) / "a.txt", SIZE).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 32 24 16 24", "line 1, is not a box"),
        ("0.5 0.5 0.25 0.5 0.9", "line 1, is not a box"),
        ("0 0.1 0.1 0.9 0.1 0.5 0.9", "line 1, is not a box"),
        (BOX + "a.png masks/a.png", "line 2, is not a box"),
        (BOX + "0 0.2 0.2 0.1 0.1", "2 boxes for the iris"),
    ],
)
def test_faulty_boxes_are_refused(tmp_path, text, message):
    with pytest.raises(IrisMaskError, match=message):
        read_box_mask(write_texts(tmp_path, {"a.txt": text}) / "a.txt", SIZE)
