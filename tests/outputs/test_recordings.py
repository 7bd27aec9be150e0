import csv
import json
import os
import shutil
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import irismask
from irismask.cli.main import app
from irismask.data.datasets import load_dataset
from irismask.data.frames import Size
from irismask.data.images import read_image, write_png
from irismask.data.recordings import read_frames
from irismask.data.rendered import render_eye
from irismask.errors import UsageError
from irismask.metrics import Confusion
from irismask.outputs.table import ResultsTable
from irismask.outputs.trace import Trace

SIZE = Size(240, 180)
EYE, OTHER = render_eye(3, SIZE), render_eye(4, SIZE)
SHUT, DARK = np.full_like(EYE.image, EYE.image.mean()), np.zeros_like(EYE.image)


def rows_of(out):
    with (out / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_recording_gives_a_row_a_frame_and_tells_a_blink_from_a_dark_frame(tmp_path, video):
    blurred = np.array(Image.fromarray(EYE.image).reduce(4).resize(SIZE, Image.BICUBIC))
    frames = [blurred] * 9 + [SHUT, SHUT, EYE.image, DARK, SHUT, blurred]
    (found,) = irismask.segment_files(video(tmp_path / "eye.mp4", frames), out := tmp_path / "out")
    rows = rows_of(out)
    assert [row["state"] for row in rows] == ["open"] * 9 + ["blink", "blink", "open", "dark", "dark", "open"]
    assert [(int(row["frame"]), float(row["time"])) for row in rows] == [(n, round(n * 0.04, 2)) for n in range(15)]
    assert all(abs(float(row["pupil_major"]) - EYE.pupil.r) < 2 for row in rows if row["state"] == "open")
    assert (found.status, found.frames, found.blinks, found.best_frame) == ("ok", 15, 1, 11)
    assert list(out.rglob("*.png")) == [found.trace] == [out / "recordings/eye.mp4/trace.png"]
    each = [record for result in irismask.segment_each(tmp_path / "eye.mp4") for record in result.records()]
    assert [str(record["pupil_r"] or "") for record in each] == [row["pupil_r"] for row in rows]


def test_masks_and_an_overlay_video_are_written_on_request(tmp_path, video):
    path, out = video(tmp_path / "eye.avi", [EYE.image] * 3), tmp_path / "out"
    irismask.segment_files(path, out, frame_masks=True, overlays=True)
    masks = [read_image(out / row["mask"]) > 0 for row in rows_of(out)]
    assert [Confusion.between(mask, EYE.mask).scores()["f1"] > 0.9 for mask in masks] == [True] * 3
    frames = list(read_frames(out / "recordings/eye.avi/overlay.mp4"))
    assert [(round(frame.time, 2), frame.image.shape) for frame in frames] == [
        (n / 25, (180, 240, 3)) for n in range(3)
    ]
    irismask.segment_files(path, out)
    assert (len(rows_of(out)), [path.name for path in out.glob("recordings/**/*.*") if path.is_file()]) == (
        3,
        ["trace.png"],
    )


def test_recordings_and_images_share_a_folder_and_none_replaces_another(tmp_path, video):
    out = tmp_path / "out"
    for name, eye in (("a", EYE), ("b", OTHER)):
        write_png(tmp_path / name / f"{name}.png", eye.image)
        video(tmp_path / name / "eye.mkv", [eye.image] * 2)
    for name in "aba":
        irismask.segment_files(tmp_path / name, out)
    assert sorted(row["file"] for row in rows_of(out)) == ["a.png", "b.png", *["eye.mkv"] * 2, *["eye.mkv.2"] * 2]
    lines = (out / "results.csv").read_text().splitlines()
    (out / "results.csv").write_text("".join(f"{line},mine\n" for line in lines))
    for model, message in ((None, "cells of yours"), ("wahet", "another model")):
        with pytest.raises(UsageError, match=message):
            irismask.segment_files(tmp_path / "a/eye.mkv", out, model)
    assert [row["mine"] for row in rows_of(out)] == ["mine"] * 6


def test_a_stopped_recording_keeps_its_rows_and_says_where_it_ended(tmp_path, video):
    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        irismask.segment_files(video(tmp_path / "eye.mov", [EYE.image] * 6), tmp_path / "out", on_frame=stop)
    assert [(row["frame"], row["status"]) for row in rows_of(tmp_path / "out")][2:] == [("2", "ok"), ("3", "stopped")]


def test_what_looks_like_a_picture_and_is_not_read_counts_against_the_status(tmp_path, video):
    (folder := tmp_path / "in").mkdir()
    path = video(folder / "cut.avi", [EYE.image, OTHER.image] * 10)
    os.truncate(path, path.stat().st_size // 2)
    for name in ("scan.dcm", "IM0001", "empty.mp4", "notes.txt", "LICENSE"):
        (folder / name).write_bytes(bytes(128) + b"DICM" * (name == "IM0001"))
    run = CliRunner().invoke(app, ["segment", str(folder), "-o", str(tmp_path / "out")])
    rows = rows_of(tmp_path / "out")
    assert run.exit_code == 1
    assert {row["file"] for row in rows if row["status"] == "unreadable"} == {
        "scan.dcm",
        "IM0001",
        "empty.mp4",
        "cut.avi",
    }
    assert "cut.avi ends early, after frame" in run.output
    assert sum(row["status"] == "ok" for row in rows) > 4


def test_workers_give_the_same_rows(tmp_path, video):
    path = video(tmp_path / "eye.mp4", [np.roll(EYE.image, shift, 1) for shift in range(20)])
    for workers in (1, 2):
        irismask.segment_files(path, tmp_path / str(workers), workers=workers)
    one, two = ([float(row["iris_x"]) for row in rows_of(tmp_path / name)] for name in "12")
    np.testing.assert_allclose(one, two, atol=0.05)
    np.testing.assert_allclose(one, one[0] + np.arange(20), atol=1.5)


def test_the_table_holds_no_frame_s_row_in_memory(tmp_path):
    rows = "".join(f"eye.mp4,ok,,{frame},digest\n" for frame in range(5000))
    (tmp_path / "results.csv").write_text(f"file,status,mask,frame,source_sha256\n{rows}")
    tracemalloc.start()
    with ResultsTable(tmp_path / "results.csv").adding([]):
        peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (peak < 500_000, len(rows_of(tmp_path))) == (True, 5000)


@pytest.mark.parametrize("name", ["three.avi", "three.gif", "three.tif"])
def test_the_shared_cases_have_three_frames(shared_data, name):
    results = irismask.segment_each(shared_data.parent / "cases/frames" / name)
    assert [(result.frame, result.status) for result in results] == [(frame, "ok") for frame in range(3)]


@pytest.mark.parametrize("model", ["lite", "osiris"])
def test_exported_polygons_come_back_as_the_masks(tmp_path, model):
    small = np.array(Image.fromarray(EYE.image).reduce(3))
    for name, image in {"a": EYE.image, "more/a": np.hstack([EYE.image, OTHER.image]), "b": small, "c": DARK}.items():
        write_png(tmp_path / "eyes" / f"{name}.png", image)
    irismask.segment_files(tmp_path / "eyes", out := tmp_path / "out", model, export="coco")
    moved = shutil.copytree(tmp_path / "eyes", tmp_path / "tool/images").parent
    content = json.loads((out / "coco/annotations.json").read_text())
    content["images"] = [{**image, "path": ""} for image in content["images"]]
    (moved / "instances.json").write_text(json.dumps(content))
    for labels in (out / "coco", out / "coco/annotations.json", moved):
        assert len(load_dataset(str(labels), tmp_path).samples) == 4
        assert [each.confusion.scores()["f1"] >= 0.99 for each in irismask.score(out, labels).per_image] == [True] * 4


def test_corrected_polygons_are_not_overwritten(tmp_path):
    write_png(tmp_path / "a.png", EYE.image)
    write_png(tmp_path / "b.png", OTHER.image)
    for name in "ab":
        irismask.segment_files(tmp_path / f"{name}.png", tmp_path / "out", export="coco")
    path = tmp_path / "out/coco/annotations.json"
    assert len(json.loads(path.read_text())["images"]) == 2
    path.write_text(path.read_text() + " ")
    with pytest.raises(UsageError, match="was edited"):
        irismask.segment_files(tmp_path / "a.png", tmp_path / "out", export="coco")


def test_a_recording_s_files_outlast_the_loss_of_its_rows(tmp_path, video):
    out, kept = tmp_path / "out", []
    for eye in (EYE, OTHER):
        irismask.segment_files(video(tmp_path / "eye.mp4", [eye.image]), out, frame_masks=True)
        kept.append((out / "recordings/eye.mp4/masks/000000.png").read_bytes())
        (out / "results.csv").unlink()
    assert (kept[0], (out / "recordings/eye.mp4.2/masks/000000.png").exists()) == (kept[1], True)


def test_other_output_folders_within_the_input_are_not_segmented(tmp_path):
    write_png(tmp_path / "a.png", EYE.image)
    for name in ("one", "two"):
        assert len(irismask.segment_files(tmp_path, tmp_path / name, overlays=True)) == 1
    assert (
        len(list(irismask.segment_each(tmp_path))) == len(list(irismask.segment_each(tmp_path / "one/overlays"))) == 1
    )


def test_a_user_s_column_is_kept_or_refused_though_irismask_has_one_of_its_name(tmp_path):
    write_png(image := tmp_path / "a.png", EYE.image)
    irismask.segment_files(image, out := tmp_path / "out")
    header, row = (out / "results.csv").read_text().splitlines()
    (out / "results.csv").write_text(f"{header},State\n{row},drowsy\n")
    irismask.segment_files(image, out)
    assert [row["State"] for row in rows_of(out)] == ["drowsy"]
    (out / "results.csv").write_text("file,status,mask,Eye\na.png,ok,masks/a.png,left\n")
    with pytest.raises(UsageError, match="column eye of yours"):
        irismask.segment_files(image, out)


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1)])
def test_score_refuses_a_truth_that_ignores_the_exif_tag(tmp_path, orientation, turns):
    image, mask = (np.pad(each, [(0, 0), (80, 0)], "edge") for each in (EYE.image, EYE.mask * np.uint8(255)))
    (exif := Image.Exif())[274] = orientation
    Image.fromarray(np.rot90(image, turns)).save(tmp_path / "a.jpg", exif=exif)
    irismask.segment_files(tmp_path / "a.jpg", tmp_path / "out")
    write_png(tmp_path / "truth/a.png", mask)
    assert irismask.score(tmp_path / "out", tmp_path / "truth").summary.f1 > 0.9
    write_png(tmp_path / "truth/a.png", np.rot90(mask, turns))
    with pytest.raises(irismask.IrisMaskError, match="EXIF"):
        irismask.score(tmp_path / "out", tmp_path / "truth")


def test_an_eye_that_stays_narrow_is_no_endless_blink():
    trace, eye = Trace(), {"time": None, "eye": 1, "pupil_r": 9, "pupil_major": 9, "brightness": 100}
    states = [trace.add([eye | {"frame": n, "openness": 0.9 if n < 5 else 0.45}], 1)[0] for n in range(60)]
    assert (states[4], states[5], states[-1]) == ("open", "blink", "open")
