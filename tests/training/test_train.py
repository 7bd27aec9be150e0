import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from PIL import Image

from irismask.engines.base import LOSS_LINE
from irismask.runs.folder import Run, iteration_of

TINY = ("--size", "24x18", "--out", "run")
ENGINES = pytest.mark.parametrize("engine", ["caffe", "torch"])


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def processes_in(folder):
    def working_folder(link):
        try:
            return link.readlink()
        except OSError:
            return None

    return [link.parent.name for link in Path("/proc").glob("[0-9]*/cwd") if working_folder(link) == folder]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_finished_run_describes_itself(learned):
    names = {"solver.prototxt", "train.prototxt", "deploy.prototxt", "weights.caffemodel", "split.csv", "train.log"}
    assert names | {"loss.png"} <= {path.name for path in learned.iterdir()}
    record = json.loads((learned / "run.json").read_text())
    assert (record["format_version"], record["finished_at"], record["data"]["by_subject"]) == (3, 400, True)
    assert "Trained for 400 iterations, not 10,000." in record["departures"]
    assert "The net's input is 49x37, not 480x360." in record["departures"]


@ENGINES
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_resumes_after_a_stop(irismask, eyes, tmp_path, stop, engine):
    command, folder = ("train", "basic", eyes, *TINY, "--engine", engine, "--iterations", 120), tmp_path / "run"
    process = irismask.start(*command)
    wait_for((folder / "snapshots" / "basic_iter_25.solverstate").exists)
    wait_for(lambda: "Iteration 26" in (folder / "train.log").read_text())
    process.send_signal(stop)
    process.communicate()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    wait_for(lambda: not processes_in(folder))
    assert not (folder / "weights.caffemodel").exists()
    saved = Run.open(folder).checkpoint().iteration
    assert saved >= (25 if stop == signal.SIGKILL else 26)

    irismask(*command)
    run = Run.open(folder)
    assert (run.record.finished_at, run.record.periods[-1].start) == (120, saved)
    assert not any("Resumed" in departure for departure in run.record.departures)


def test_plain_caffe_trains_a_prepared_run_and_irismask_takes_over(irismask, eyes, tmp_path):
    line = irismask("prepare", "basic", eyes, *TINY, "--iterations", 60).stdout
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    irismask("evaluate", "run/snapshots/basic_iter_25.caffemodel")
    assert json.loads((tmp_path / "run/snapshots/basic_iter_25/summary.json").read_text())["iterations"] == 25

    newest = tmp_path / "run/snapshots/basic_iter_60.caffemodel"
    newest.write_bytes(newest.read_bytes()[:100_000])
    assert "50 iterations (unfinished)" in irismask("evaluate", "run").stdout
    irismask("train", "basic", eyes, *TINY, "--iterations", 70, "--engine", "torch")
    assert [(period.start, period.end) for period in Run.open(tmp_path / "run").record.periods] == [(50, 70)]


def test_a_finished_run_is_never_overwritten(irismask, eyes, tmp_path):
    data = shutil.copytree(eyes, tmp_path / "eyes")
    command = ("train", "basic", data, *TINY, "--iterations")
    irismask(*command, 2)
    stamps = {path: path.stat().st_mtime_ns for path in (tmp_path / "run").rglob("[!.]*")}
    assert "finished already" in irismask(*command, 2).stderr
    assert "iterations 2, not 3" in irismask(*command, 3, status=2).stderr
    shutil.copy(data / "images/s002_01.png", data / "images/s001_01.png")
    assert "other images" in irismask(*command, 2, status=2).stderr
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}


def test_data_is_packed_once(irismask, eyes, tmp_path):
    for net in ("basic", "basic", "bayesian_basic"):
        irismask("prepare", net, eyes, "--size", "24x18")
    assert (tmp_path / "runs/basic-eyes/train.lmdb/data.mdb").stat().st_nlink == 2


@ENGINES
def test_an_edit_takes_effect_and_is_recorded(irismask, eyes, tmp_path, engine):
    irismask("prepare", "basic", eyes, *TINY, "--iterations", 2)
    edit(tmp_path / "run/train.prototxt", "num_output: 64", "num_output: 5")
    packed = (tmp_path / "run/train.lmdb/pack.json").read_text()
    assert "an edited run with" in irismask("prepare", "basic", eyes, *TINY, "--fold", 1, status=2).stderr
    assert (tmp_path / "run/train.lmdb/pack.json").read_text() == packed
    irismask("train", "basic", eyes, *TINY, "--iterations", 2, "--engine", engine)
    run = Run.open(tmp_path / "run")
    assert run.checkpoint().weights["conv2"][0].shape == (5, 5, 7, 7)
    assert "Edited after they were generated: train.prototxt." in run.record.departures
    assert "layer conv1 needs" in irismask("evaluate", "run", status=1).stderr


@ENGINES
def test_a_loss_that_is_not_finite_is_a_failure(irismask, eyes, tmp_path, engine):
    irismask("prepare", "basic", eyes, *TINY)
    edit(tmp_path / "run/solver.prototxt", "base_lr: 0.1", "base_lr: 1e30")
    assert "not finite" in irismask("train", "basic", eyes, *TINY, "--engine", engine, status=1).stderr
    assert not Run.open(tmp_path / "run").finished


def test_an_edited_solver_resumes_and_decides_where_the_run_ends(irismask, eyes, tmp_path):
    line = irismask("prepare", "basic", eyes, *TINY, "--iterations", 2).stdout
    edit(tmp_path / "run/solver.prototxt", '"SGD"', '"Adam"')
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    edit(tmp_path / "run/solver.prototxt", "max_iter: 2", "max_iter: 4")
    edit(tmp_path / "run/deploy.prototxt", "use_global_stats: false", "use_global_stats: true")
    printed = irismask("evaluate", "run").stdout
    assert ("2 iterations (unfinished)" in printed, "moving averages" in printed) == (True, True)
    irismask("train", "basic", eyes, *TINY, "--iterations", 2)
    assert [(period.start, period.end) for period in Run.open(tmp_path / "run").record.periods] == [(2, 4)]


def test_hdf5_snapshots_are_refused_before_training(irismask, eyes, tmp_path):
    irismask("prepare", "basic", eyes, *TINY)
    edit(tmp_path / "run/solver.prototxt", "display:", "snapshot_format: HDF5 display:")
    assert "no HDF5" in irismask("train", "basic", eyes, *TINY, status=1).stderr


def test_a_caffe_abort_becomes_a_message(irismask, eyes, tmp_path):
    irismask("prepare", "basic", eyes, *TINY)
    edit(tmp_path / "run/train.prototxt", '"LRN"', '"LNR"')
    message = irismask("train", "basic", eyes, *TINY, status=1).stderr
    assert "at layer norm" in message
    assert "Unknown layer type: LNR" in message


def test_training_can_stop_at_a_low_loss(irismask, eyes, tmp_path):
    irismask("train", "basic", eyes, *TINY, "--stop-loss", 0.4)
    losses = [float(loss) for _, loss in LOSS_LINE.findall((tmp_path / "run/train.log").read_text())]
    first_low = next(end for end in range(20, len(losses) + 1) if sum(losses[end - 20 : end]) / 20 < 0.4)
    run = Run.open(tmp_path / "run")
    assert first_low <= run.record.finished_at == iteration_of(run.snapshot_paths()[0]) < 1000


def test_two_commands_cannot_train_one_run(irismask, eyes, tmp_path):
    first = irismask.start("train", "basic", eyes, *TINY)
    try:
        wait_for((tmp_path / "run/train.log").exists)
        assert "Another irismask command" in irismask("train", "basic", eyes, *TINY, status=1).stderr
    finally:
        first.terminate()
        first.communicate()


def test_caffe_names_the_torch_engine_when_it_would_take_hours(irismask, eyes):
    process = irismask.start("train", "basic", eyes, *TINY, "--iterations", 10**9)
    try:
        assert "ENGINE=torch" in next(line for line in process.stderr if "hours" in line)
    finally:
        process.terminate()
        process.communicate()


def test_a_folder_of_other_files_is_not_made_a_run(irismask, eyes, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/solver.prototxt").write_text("mine")
    assert "is not a run" in irismask("train", "basic", eyes, *TINY, status=2).stderr
    assert (tmp_path / "run/solver.prototxt").read_text() == "mine"


def test_a_split_by_image_is_labelled(irismask, eyes, tmp_path):
    shutil.copytree(eyes, tmp_path / "own", ignore=shutil.ignore_patterns("*.csv"))
    assert "split is by image" in irismask("prepare", "basic", "own", *TINY).stderr
    assert any("by image" in departure for departure in Run.open(tmp_path / "run").record.departures)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["segnet", "casia4i"], ["no net named 'segnet'", "bayesian_basic"]),
        (["basic", "casia4i"], ["data/casia4i is not a folder", "DATA="]),
        (["basic", "casia4i", "--engine", "tf"], ["no engine named 'tf'", "torch"]),
        (["original", "casia4i", "--size", "40x30"], ["too small", "32x32"]),
        (["basic", "casia4i", "--size", "4000x3000"], ["too large", "800x600"]),
    ],
)
def test_wrong_usage_names_the_cause_and_the_remedy(irismask, tmp_path, arguments, words):
    message = irismask("train", *arguments, status=2).stderr
    assert [word for word in words if word not in message] == []
    assert list(tmp_path.iterdir()) == []


def test_bad_pairs_stop_a_training_before_it_starts(irismask, eyes, tmp_path):
    data = shutil.copytree(eyes, tmp_path / "own", ignore=shutil.ignore_patterns("*.csv"))
    Image.open(data / "masks/s003_01.png").resize((64, 48)).save(data / "masks/s003_01.png")
    assert "s003_01.png is 64x48, but its image" in irismask("train", "basic", "own", status=1).stderr
    (data / "masks/s003_01.png").unlink()
    assert "no mask for images/s003_01.png" in irismask("train", "basic", "own", status=1).stderr
    assert not (tmp_path / "runs").exists()
