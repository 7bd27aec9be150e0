"""What `segment` writes for an image of several eyes, with a stand-in for the model."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stand_ins
from irismask.data.images import read_image, write_png
from irismask.data.masks import read_mask
from irismask.errors import UsageError
from irismask.inference import models
from segmenting import draw, files, rows, segment

PER_EYE = ("--unrolled", "--export", "osiris")


@pytest.fixture(autouse=True)
def a_pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "load", stand_ins.Shade)
    draw("left.png", limbus=25), draw("right.png")
    write_png(Path("in/pair.png"), np.hstack([read_image(Path(name)) for name in ("left.png", "right.png")]))


def save_table(table):
    with Path("out/results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)


def test_each_eye_has_a_row_a_texture_and_an_export_and_the_image_one_mask():
    assert "1 ok" in segment("in", *PER_EYE).output
    found = [[float(row[column]) for column in ("eye", "iris_x", "iris_major", "pupil_minor")] for row in rows()]
    assert np.array(found) == pytest.approx(np.array([[1, 50, 25, 12], [2, 150, 30, 12]]), abs=0.4)
    assert sum(int(row["iris_pixels"]) for row in rows()) == read_mask(Path("out/masks/pair.png")).sum()
    own = ("unrolled/pair.png", "unrolled_masks/pair.png", "osiris/pair_mask.bmp", "osiris/pair_para.txt")
    assert set(files()) == {"masks/pair.png", "results.csv", *own, *(f"other_eyes/2/{name}" for name in own)}
    assert not read_mask(Path("out/other_eyes/2/osiris/pair_mask.bmp"))[:, :100].any()
    segment("in")
    assert (set(files()), len(rows())) == ({"masks/pair.png", "results.csv"}, 2)


@pytest.mark.parametrize("eye_cell", [lambda row: {"eye": f"{row['eye']}.0"}, lambda _: {}], ids=["as 2.0", "deleted"])
def test_the_users_cells_stay_with_their_eye(eye_cell):
    segment("in")
    kept = [{key: cell for key, cell in row.items() if key != "eye"} | eye_cell(row) for row in rows()]
    save_table([row | {"side": side} for row, side in zip(kept, ("od", "os"), strict=True)])
    segment("in")
    assert [(row["eye"], row["side"], round(float(row["iris_x"]))) for row in rows()] == [
        ("1", "od", 50),
        ("2", "os", 150),
    ]


def test_the_picture_of_classes_holds_numbers_that_training_reads():
    segment("in", "--classes", "--usable")
    assert np.array(Image.open("out/classes/pair.png"))[40, [0, 30, 50, 150]].tolist() == [0, 2, 3, 3]
    assert np.array_equal(read_mask(Path("out/classes/pair.png"), 2), read_mask(Path("out/usable/pair.png")))


@pytest.mark.parametrize(("folder", "option"), [("other_eyes", "--unrolled"), ("usable", "--usable")])
def test_a_folder_of_the_users_is_not_written_to(folder, option):
    Path("out", folder).mkdir(parents=True)
    with pytest.raises(UsageError, match="was not made by irismask"):
        segment("in", option)


@pytest.mark.parametrize(("together", "number"), [(3, "2"), (1, "1")], ids=["a wink", "a passing find"])
def test_an_eye_of_a_recording_keeps_its_number_while_the_other_is_shut(together, number):
    pair = read_image(Path("in/pair.png"))
    wink = np.hstack([np.full((len(pair), 100), pair[0, 0]), pair[:, 100:]])
    first, *others = map(Image.fromarray, [pair] * together + [wink] * 2)
    first.save("wink.tif", save_all=True, append_images=others)
    segment("wink.tif", "--unrolled")
    assert [row["eye"] for row in rows()] == ["1", "2"] * together + [number] * 2
    folder = "other_eyes/2/" * (number == "2")
    assert f"recordings/wink.tif/{folder}unrolled/{together:06}.png" in files()


def test_an_export_for_usit_says_when_the_frame_is_too_large_for_it():
    image = read_image(Path("left.png"))
    write_png(Path("large.png"), np.pad(image, 700, constant_values=image[0, 0]))
    segment("left.png", "large.png", "--export", "usit")
    assert {row["file"]: "USIT" in row["note"] for row in rows()} == {"left.png": False, "large.png": True}
