"""Tiny grids on rendered eyes."""

import json
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from typer.testing import CliRunner

from irismask.cli.main import app
from irismask.errors import UsageError
from irismask.parallel import Workers
from irismask.reproduction import report
from irismask.reproduction.grid import reproducing
from irismask.training import solving

TINY = ["--engine", "torch", "--size", "32x32", "--narrow", "16", "--batch-size", "1"]
BASIC = [*TINY, "--method", "basic,caht", "--protocol", "holdout", "--no-estimate"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reproducing, "local_workers", lambda *_: Workers(1))  # Saves a process's import of PyTorch.

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(app, ["reproduce", "--out", "out", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture
def reported(monkeypatch):
    """The names of the folders that each report was given."""
    calls = []
    monkeypatch.setattr(report, "write_report", lambda folders, *_, **__: calls.append({each.name for each in folders}))
    return calls


def written(folder):
    return {path: path.stat().st_mtime_ns for kind in ("runs", "results") for path in folder.glob(f"{kind}/*/*")}


def test_a_tiny_grid_runs_to_its_report(run, render, tmp_path):
    sets = f"{render('grey')},{render('tinted', seed=1, colour=True)}"
    options = [*TINY, "--iterations", 2, "--dataset", sets, "--method", "basic,gan,haindl"]
    assert "Estimated time" in (plan := run(*options, "--dry-run")) and "leaves out" not in plan
    assert not (tmp_path / "out" / "runs").exists()
    run(*options)
    summaries = [json.loads(path.read_bytes()) for path in tmp_path.glob("out/results/*/summary.json")]
    protocols = {"holdout": 2, "5fold": 10, "per_dataset": 3, "suitability": 2, "robustness": 2, "cross": 4}
    assert Counter(each["protocol"] for each in summaries) == protocols
    assert not any(each["subjects_seen_in_training"] for each in summaries if each["protocol"] in ("holdout", "5fold"))
    assert all(each["detector"] == (each["net"] == "gan") for each in summaries)
    assert "tinted" in (tmp_path / "out" / "report" / "index.html").read_text(encoding="utf-8")
    assert not [*tmp_path.glob("out/runs/*/train.lmdb"), *tmp_path.glob("out/runs/*/snapshots")]


def test_only_what_changed_is_done_again_and_nothing_is_replaced(run, render, reported, tmp_path):
    folder = render("notredame")
    run(*BASIC, "--iterations", 2)
    first = written(tmp_path / "out")
    assert "Finished" not in run(*BASIC, "--iterations", 2)
    run(*BASIC, "--iterations", 3)
    shutil.copy(folder / "masks/s005_01.png", folder / "masks/s005_02.png")
    run(*BASIC, "--iterations", 2)
    same, longer, other_data = (len(reported[0] & later) for later in reported[1:])
    assert (same, longer, other_data) == (2, 1, 0)
    assert first.items() <= written(tmp_path / "out").items()


def test_other_weights_upstream_get_a_result_of_their_own(run, render, reported, tmp_path):
    render("notredame")
    for iterations in (2, 3):
        run(*BASIC, "--iterations", iterations)
    one, other = tmp_path.glob("out/runs/*/weights.caffemodel")
    shutil.copy(one, other)
    for iterations in (2, 3):
        run(*BASIC, "--iterations", iterations)
    assert len(set().union(*reported)) == 4


def test_a_failed_job_is_named_and_the_rest_goes_on(run, render, reported, tmp_path):
    render("notredame")
    (render("ubiris") / "images/s001_01.png").write_bytes(b"cut")
    message = run(*BASIC, "--iterations", 2, status=1)
    (log,) = tmp_path.glob("out/logs/*")
    assert "check-ubiris failed" in message and str(log) in message and "3 jobs" in message
    assert "s001_01.png" in log.read_text()
    assert ["notredame" in name for name in reported[0]] == [True, True]


def test_a_failed_detector_skips_the_nets_behind_it(run, render, reported, monkeypatch, tmp_path):
    render("biosec")
    monkeypatch.setattr(solving, "train", lambda *_, **__: 1 / 0)
    message = run(*TINY, "--protocol", "per_dataset", "--method", "fcn,gan,irisseg", status=1)
    assert "yolo-biosec-bezerra failed" in message and "4 jobs" in message and "estimate leaves out fcn" in message
    assert "ZeroDivisionError" in next(tmp_path.glob("out/logs/yolo-*")).read_text()
    assert len(reported[0]) == 1


def test_results_are_kept_out_of_a_dataset(run, render):
    folder = render("notredame")
    (folder / "manifest.csv").unlink()
    with pytest.raises(UsageError, match=r"inside the dataset .*notredame"):
        run(*BASIC, "--out", folder / "grid")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method caht,fcn --protocol holdout", "fcn takes no part"),
        ("--method caht --protocol holdout,5fold", "5fold takes no part"),
        ("--protocol holdout --dataset notredame,biosec", "No chosen protocol uses biosec"),
        ("--method caht --batch-size 2", "--batch-size is for training"),
        ("--method caht --seed 1", "--seed is for training"),
        ("--method basic --weights none", "trains no FCN"),
        ("--workers 50000", "--workers is 50000"),
        ("--workers 1 --scheduler tcp://127.0.0.1:1", "not both"),
    ],
)
def test_an_option_that_could_have_no_effect_is_refused(run, render, tmp_path, options, message):
    render("notredame")
    with pytest.raises(UsageError, match=message):
        run(*options.split())
    assert not (tmp_path / "out").exists()


def test_a_killed_grid_resumes_from_its_snapshot(run, render, reported, wait_until, tmp_path):
    render("notredame")
    options = [*BASIC, "--iterations", "150"]
    with subprocess.Popen(
        [sys.executable, "-m", "irismask", "reproduce", "-o", "out", "--workers=1", *options]
    ) as grid:
        wait_until(lambda: grid.poll() is not None or any(tmp_path.glob("out/runs/*/snapshots/*_50.caffemodel")))
        grid.kill()
    assert "Finished check" not in run(*options)
    (record,) = tmp_path.glob("out/runs/*/run.json")
    _, second = json.loads(record.read_bytes())["periods"]
    assert 25 <= second["start"] < second["end"] == 150
    assert len(reported[0]) == 2
