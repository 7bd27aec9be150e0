import os
import shutil
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from irismask.caffeio.caffe_pb2 import NetParameter
from irismask.errors import IrisMaskError
from irismask.inference.models import load
from irismask.runs.folder import iteration_of
from irismask.training.finalise import finalise


class Killed(BaseException):
    pass


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def cut_between_layers(path):
    net = NetParameter.FromString(path.read_bytes())
    del net.layer[len(net.layer) // 2 :]
    path.write_bytes(net.SerializeToString())


def contents(folder):
    """The LMDB's padding differs from one packing to the next, so its marker stands for it."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".mdb")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize(
    ("net", "engine", "name", "cut"),
    [
        ("basic", "caffe", "basic_iter_6.caffemodel", cut_between_layers),
        ("basic", "torch", "basic_iter_6.solverstate", cut_in_half),
        ("gan", "caffe", "discriminator/gan_iter_6.caffemodel", cut_between_layers),
        ("gan", "torch", "discriminator/gan_iter_6.solverstate", cut_in_half),
    ],
)
def test_a_training_goes_back_to_the_last_whole_snapshot(trials, net, engine, name, cut):
    run = trials.prepare(net, every=2, iterations=8)
    trials.train(run, stop_at=6)
    cut(run.folder / "snapshots" / name)
    leftover = run.folder / "snapshots" / ".4321.basic_iter_8.caffemodel"
    leftover.touch()
    trials.train(run, engine)
    assert (run.record.periods[-1].start, run.record.finished_at, leftover.exists()) == (4, 8, False)


def test_pruning_keeps_the_snapshot_that_a_training_went_back_to(trials):
    run = trials.prepare("fcn", every=2, iterations=20)
    trials.train(run, stop_at=2)
    for iteration in (10, 12):
        (run.folder / f"snapshots/fcn_iter_{iteration}.caffemodel").write_bytes(b"cut")
    assert trials.train(run, stop_at=7) == 7
    assert [iteration_of(each.path) for each in run.snapshots()] == [7, 6, 4]


@pytest.mark.parametrize("cut", [cut_in_half, cut_between_layers])
def test_cut_weights_neither_predict_nor_start_a_training(trials, tmp_path, cut):
    run = trials.prepare(iterations=1)
    trials.train(run)
    cut(run.folder / "weights.caffemodel")
    with pytest.raises(IrisMaskError, match="cut short"):
        load(run.folder)
    for source in (run.folder, run.folder / "weights.caffemodel"):
        with pytest.raises(IrisMaskError, match="cut short"):
            trials.prepare(weights=str(source), out=tmp_path / "next")


def test_finalising_packs_a_cut_lmdb_again(trials):
    run = trials.prepare(iterations=1)
    trials.train(run)
    cut_in_half(run.folder / "train.lmdb/data.mdb")
    assert finalise(run.folder, "torch", lambda done, total: None).finished


def test_preparing_again_mends_a_kill_at_any_write(trials, tmp_path, monkeypatch):
    detector = trials.prepare("yolo", iterations=1, out=tmp_path / "yolo")
    trials.train(detector)
    wanted = partial(trials.prepare, "fcn", size="64x32", detector=str(detector.folder))
    expected, before = contents(wanted(out=tmp_path / "a/run").folder), trials.prepare("fcn", out=tmp_path / "b/run")
    replace, writes_left = Path.replace, [0]

    def replace_or_die(self, target):
        writes_left[0] -= 1
        if writes_left[0] == 0:
            raise Killed
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", replace_or_die)
    for writes in count(1):
        shutil.rmtree(trials.folder, ignore_errors=True)
        shutil.copytree(before.folder, trials.folder)
        writes_left[0] = writes
        with suppress(Killed):
            wanted()
            break
        assert contents(wanted().folder) == expected
    assert writes > 8
