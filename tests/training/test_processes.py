"""Full disks, dying processes, and commands that get in each other's way."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.request import evaluate
from irismask.outputs.batch import segment_files
from irismask.outputs.folder import OutputFolder
from irismask.outputs.naming import name_outputs
from irismask.outputs.table import ResultsTable

BINARY_AND_WORKER = pytest.mark.parametrize("net", ["basic", "fcn"])


def processes_in(folder):
    def working_folder(link):
        try:
            return link.readlink()
        except OSError:
            return None

    return [int(link.parent.name) for link in Path("/proc").glob("[0-9]*/cwd") if working_folder(link) == folder]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def segment(run, images, out, on_file=lambda *_: None):
    return segment_files(images, out, run.folder, workers=1, on_file=on_file)


@pytest.fixture
def finished(trials):
    run = trials.prepare(iterations=1)
    trials.train(run)
    return run


@pytest.mark.parametrize(("net", "engine"), [("basic", "caffe"), ("fcn", "caffe"), ("gan", "torch")])
def test_a_disk_that_fills_at_a_snapshot_loses_no_earlier_one(trials, full_disk, net, engine):
    run = trials.prepare(net, every=2, narrow=4 if net == "basic" else 32)
    trials.train(run, stop_at=2)
    with full_disk(run.snapshot_paths()[0].stat().st_size // 2), pytest.raises(IrisMaskError, match="disk space"):
        trials.train(run, engine)
    assert (run.checkpoint().iteration, processes_in(run.folder), list(run.folder.rglob(".[0-9]*"))) == (2, [], [])
    assert trials.train(run) == 6


def test_a_disk_that_fills_while_packing_leaves_no_lmdb(trials, full_disk):
    with full_disk(10_000), pytest.raises(IrisMaskError, match="disk space"):
        trials.prepare()
    assert list(trials.folder.glob("*lmdb*")) == []
    trials.prepare()


def test_a_full_disk_leaves_earlier_masks_as_they_were(trials, finished, full_disk, tmp_path):
    first = segment(finished, trials.eyes / "images", tmp_path / "out")[0]
    before, (image,) = first.mask.read_bytes(), name_outputs([first.source], [])
    with full_disk(10), pytest.raises(IrisMaskError, match=rf"{first.mask.name} could not be written"):
        OutputFolder(tmp_path / "out", []).store(image, {f"masks/{first.mask.name}": bytes(100)})
    assert first.mask.read_bytes() == before


def test_a_full_disk_leaves_no_part_of_a_row(full_disk, tmp_path):
    table = tmp_path / "results.csv"
    with ResultsTable(table).adding([]) as add:
        add("masks/a.png", {"file": "a.png", "mask": "masks/a.png", "source_path": "a.png"})
        before = table.read_bytes()
        with full_disk(len(before) + 10), pytest.raises(IrisMaskError, match="disk space"):
            add("masks/b.png", {"file": "b.png", "mask": "masks/b.png", "source_path": "b.png"})
        assert table.read_bytes() == before


@BINARY_AND_WORKER
def test_caffe_dying_is_a_message_and_the_run_resumes(trials, net):
    run = trials.prepare(net, every=3, iterations=10**6)

    def kill_caffe(done):
        for process in processes_in(run.folder) if done == 5 else ():
            os.kill(process, signal.SIGKILL)

    with pytest.raises(IrisMaskError, match="Caffe was killed"):
        trials.train(run, "caffe", on_step=kill_caffe)
    assert trials.train(run, stop_at=1) > 3


@BINARY_AND_WORKER
def test_caffe_ends_with_irismask_even_when_it_is_silent(trials, net):
    run = trials.prepare(net, iterations=10**6)
    program = (
        "import sys, pathlib, irismask.engines as engines; from irismask.training.solving import train; "
        "from irismask import TrainingListener as Told; from irismask.runs.folder import Run; Told.stepped = print; "
        "train(Run.open(pathlib.Path(sys.argv[1])), engines.load_engine('caffe'), Told(), lambda: False)"
    )
    with subprocess.Popen([sys.executable, "-uc", program, run.folder], stdout=subprocess.PIPE) as irismask:
        try:
            irismask.stdout.readline()
            (caffe,) = processes_in(run.folder)
            os.kill(caffe, signal.SIGSTOP)  # It now notices no closed pipe, as in a long step.
        finally:
            irismask.kill()
    wait_for(lambda: not processes_in(run.folder))


def test_a_run_that_was_prepared_again_meanwhile_is_not_trained(trials):
    run = trials.prepare()
    trials.prepare(seed=1)
    with pytest.raises(IrisMaskError, match="Another irismask command changed"):
        trials.train(run)


def test_a_run_is_evaluated_while_it_trains_but_not_twice_at_once(trials):
    run, summaries = trials.prepare(every=2), []
    score = partial(evaluate, run.folder)

    def score_again(done, total):
        with pytest.raises(IrisMaskError, match="Another irismask command"):
            score()

    trials.train(run, on_step=lambda done: done == 3 and summaries.append(score(on_image=score_again)))
    assert (summaries[0].summary.iterations, run.finished) == (2, True)


def test_two_commands_do_not_segment_into_one_folder(trials, finished, tmp_path):
    one_image = next((trials.eyes / "images").iterdir())

    def segment_again(*_):
        with pytest.raises(IrisMaskError, match="Another irismask command"):
            segment(finished, one_image, tmp_path / "out")

    segment(finished, one_image, tmp_path / "out", segment_again)
    assert len({row["mask"] for row in ResultsTable(tmp_path / "out/results.csv").rows()}) == 1


def test_no_command_writes_among_a_dataset_s_files(trials, finished, tmp_path):
    data = shutil.copytree(trials.eyes, tmp_path / "own", ignore=shutil.ignore_patterns("*.csv"))
    before = sorted(data.rglob("*"))
    for command in (
        partial(trials.prepare, dataset=str(data), out=data),
        partial(trials.prepare, dataset=str(data), out=data / "runs/first"),
        partial(evaluate, finished.folder, out=data),
        partial(segment, finished, data, data),
    ):
        with pytest.raises(UsageError, match=r"--out|-o"):
            command()
    assert sorted(data.rglob("*")) == before
