"""What `segment` writes, and how it stops, with a stand-in for the model."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stand_ins
from irismask.errors import UsageError
from irismask.inference import models
from irismask.outputs.batch import segment_files
from segmenting import draw, files, rows, segment

EVERYTHING = ("--maps", "--overlays", "--unrolled", "--quality", "--export", "osiris", "--export", "usit")
CIRCLES = ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r")


@pytest.fixture(autouse=True)
def in_a_folder_with_the_stand_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "load", stand_ins.Shade)


def start(*arguments):
    command = [sys.executable, stand_ins.__file__, "segment", *arguments, "-o", "out"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_the_default_is_masks_and_circles():
    draw("in/a.png")
    segment("in")
    assert set(files()) == {"masks/a.png", "results.csv"}
    assert list(rows()[0]) == [
        "file",
        "status",
        "mask",
        "iris_pixels",
        "note",
        *CIRCLES,
        *("eye", "confidence", "openness", "pupil_major", "pupil_minor", "pupil_angle"),
        *("iris_major", "iris_minor", "iris_angle", "frame", "time"),
        "source_path",
        "source_sha256",
    ]
    assert [float(rows()[0][column]) for column in CIRCLES] == pytest.approx([50, 40, 12, 50, 40, 30], abs=0.3)


def test_options_add_what_each_image_allows():
    draw("in/a.png"), draw("in/blank.png", pupil=0, limbus=0), draw("in/solid.png", pupil=0)
    assert "1 of 3: no pupil was found" in segment("in", *EVERYTHING).output
    assert set(files()) == {
        *(f"{kind}/{name}.png" for kind in ("masks", "probability", "overlays") for name in ("a", "blank", "solid")),
        *(f"usit/a.{part}.txt" for part in ("inner", "outer", "upper", "lower")),
        *("unrolled/a.png", "unrolled_masks/a.png", "osiris/a_mask.bmp", "osiris/a_para.txt", "results.csv"),
    }
    assert Image.open("out/unrolled/a.png").size == (512, 64)
    eye, blank, solid = rows()
    assert (float(eye["pupil_dilation"]), eye["export"]) == (pytest.approx(40, abs=1), "a")
    assert [cell for cell in blank.values() if cell][:-2] == ["blank.png", "no_iris", "masks/blank.png", "0"]
    assert solid["iris_r"] and not solid["pupil_r"]

    segment("in")
    assert set(files()) == {"masks/a.png", "masks/blank.png", "masks/solid.png", "results.csv"}


def test_exports_never_share_a_stem_in_one_call_or_over_several():
    for number, name in enumerate(["l/a.png", "r/A.png", "l_a.png", "l/b.png"]):
        draw(f"in/{name}", x=40 + number)
    segment("in", "--export", "osiris")
    draw("later/b.png", x=60)
    segment("later", "--export", "osiris")
    stems = {row["file"]: row["export"] for row in rows()}
    assert stems == {"l/a.png": "l_a", "l/b.png": "b", "l_a.png": "l_a_2", "r/A.png": "r_A", "b.png": "b_2"}
    segment("in", "--export", "osiris")
    assert {row["file"]: row["export"] for row in rows()} == stems
    for row in rows():
        np.testing.assert_array_equal(
            Image.open(f"out/osiris/{row['export']}_mask.bmp"), Image.open(f"out/{row['mask']}")
        )


def test_a_table_without_circles_is_added_to_and_negative_numbers_stay_numbers():
    draw("out/masks/=old.png"), draw("cut.png", x=-3), draw("new.png")
    Path("out/.irismask").write_text(stand_ins.Shade().identity)
    Path("out/results.csv").write_text("file,status,mask,iris_pixels,note\n'=old.png,ok,masks/=old.png,9,\n")
    segment("cut.png", "--quality")
    segment("new.png")
    old, cut, new = rows()
    assert (old["file"], old["iris_pixels"], old["iris_x"]) == ("'=old.png", "9", "")
    assert (float(cut["iris_x"]), cut["margin"], new["margin"]) == (pytest.approx(-3, abs=1), "0.0", "")


@pytest.mark.parametrize(
    ("folder", "option"),
    [("overlays", "--overlays"), ("unrolled_masks", "--unrolled"), ("osiris", "--export=osiris")],
)
def test_a_user_s_folder_with_an_output_s_name_is_left_alone(folder, option):
    draw("a.png"), draw(f"out/{folder}/a.png")
    before = files(f"out/{folder}")
    for _ in range(2):
        with pytest.raises(UsageError, match="would be overwritten"):
            segment("a.png", option)
        segment("a.png")
    assert files(f"out/{folder}") == before


def test_no_output_of_another_model_is_left_behind():
    draw("a.png"), draw("b.png")
    segment("a.png", "b.png", *EVERYTHING)
    for picture in Path("out").glob("*/b.png"):
        picture.unlink()
    with pytest.raises(UsageError, match=r"another model.*b_mask\.bmp"):
        segment("a.png", "--seed", "1")
    segment("a.png", "b.png", "--seed", "1")
    assert set(files()) == {"masks/a.png", "masks/b.png", "results.csv"}


def test_outputs_are_not_taken_for_inputs():
    draw("a.png")
    for _ in range(2):
        segment(".", *EVERYTHING, out=".")
    assert [row["file"] for row in rows(".")] == ["a.png"]


def test_workers_write_the_same_bytes():
    for number in range(20):
        draw(f"in/{number}.png", x=35 + number)
    Path("in/7.png").write_text("damaged")
    for count in ("1", "2"):
        assert segment("in", *EVERYTHING, "--workers", count, out=count).exit_code == 1
    assert files("1") == files("2")


def test_a_dead_worker_is_reported_after_the_finished_rows():
    draw("in/1.png"), draw("in/2.png"), draw("in/3.png", corner=stand_ins.FATAL), draw("in/4.png")
    process = start("in", "--workers", "2")
    message = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "worker process died" in message and "3.png" in message and "Traceback" not in message
    assert [row["file"] for row in rows()] == ["1.png", "2.png"]


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_a_stopped_run_keeps_its_rows_and_leaves_no_process(send, number):
    draw("in/1.png"), draw("in/2.png"), draw("in/3.png", corner=stand_ins.ENDLESS)
    process = start("in", "--workers", "2")
    while process.poll() is None:
        with suppress(FileNotFoundError):
            if len(rows()) == 2:
                break
        time.sleep(0.02)
    send(process.pid, number)
    # The workers share the pipe, so it ends only when they have.
    assert "Traceback" not in process.communicate(timeout=20)[1]
    assert [row["file"] for row in rows()] == ["1.png", "2.png"]
    assert set(files()) == {"masks/1.png", "masks/2.png", "results.csv"}


def test_segmenting_imports_nothing_slow_that_it_does_not_use():
    draw("a.png")
    command = [sys.executable, "-X", "importtime", stand_ins.__file__, "segment", "a.png", "-o", "out"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    assert {line.split("|")[-1].strip() for line in lines}.isdisjoint({"scipy", "rich", "matplotlib", "torch"})


def test_workers_serve_any_model_when_they_are_asked_for(monkeypatch):
    class Large(stand_ins.Shade):
        suits_workers = False

        def mismatch(self, image):
            return str(os.getpid())

    monkeypatch.setattr(models, "load", Large)
    draw("a.png"), draw("b.png")
    assert len({file.note for file in segment_files(".", "out", workers=2)} - {str(os.getpid())}) == 2
