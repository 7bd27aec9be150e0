"""A real Dask scheduler with two workers, of which one is killed at work."""

import csv
import json
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest
from typer.testing import CliRunner

import stand_ins
from irismask.cli.main import app
from irismask.data.images import read_image, write_png
from irismask.inference import models
from irismask.parallel.cluster import Cluster, ClusterFailed
from irismask.reproduction.grid.budget import Budget
from irismask.reproduction.grid.jobs import Store
from irismask.reproduction.grid.plan import make_plan
from irismask.reproduction.grid.running import run_plan


def test_segment_loses_and_repeats_no_image(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    monkeypatch.chdir(tmp_path)

    class DyingOnce(stand_ins.Shade):
        """Local, so that Dask sends it by value."""

        def segment(self, image):
            if image[0, 1] and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                signal.raise_signal(signal.SIGKILL)
            return super().segment(image)

    monkeypatch.setattr(models, "load", DyingOnce)
    for number in range(60):
        image = np.zeros((40, 80), np.uint8)
        image[20, : number + 1], image[0, 1] = stand_ins.IRIS, number == 32
        write_png(tmp_path / "eyes" / f"{number:02d}.png", image)
    result = CliRunner().invoke(app, ["segment", "eyes", "-o", "out", "--scheduler", address], catch_exceptions=False)
    assert result.exit_code == 0
    assert Counter(worker.poll() for worker in workers) == {None: 1, -9: 1}
    with (tmp_path / "out" / "results.csv").open() as file:
        rows = [(row["file"], int(row["iris_pixels"])) for row in csv.DictReader(file)]
    assert rows == [(f"{number:02d}.png", number + 1) for number in range(60)]
    assert all(np.count_nonzero(read_image(tmp_path / "out" / "masks" / name)) == pixels for name, pixels in rows)


def test_the_grid_loses_and_repeats_no_job(cluster, render, wait_until, tmp_path):
    address, workers = cluster
    render("notredame")
    budget = Budget(iterations=150, size="32x32", narrow=16)
    plan = make_plan(tmp_path / "data", budget, "torch", methods=["basic", "caht"], protocols=["holdout"])
    store, ended = Store(tmp_path / "out"), []

    def kill_the_trainer():
        wait_until(lambda: any(tmp_path.glob("out/runs/*/snapshots/*_50.caffemodel")))
        for worker in workers:
            if any(file.path.endswith("train.log") for file in psutil.Process(worker.pid).open_files()):
                worker.kill()
                return

    with closing(Cluster(address)) as executor, ThreadPoolExecutor() as threads:
        killing = threads.submit(kill_the_trainer)
        outcome = run_plan(plan, store, executor, lambda job, _: ended.append(job))
        killing.result()
    assert Counter(worker.poll() for worker in workers) == {None: 1, -9: 1}
    assert not outcome.failures and Counter(ended) == Counter(plan.jobs)
    _, second = json.loads((store.folder_of(plan.trainings[0]) / "run.json").read_bytes())["periods"]
    assert 25 <= second["start"] < second["end"] == 150
    assert [json.loads(path.read_bytes())["images"] for path in tmp_path.glob("out/results/*/summary.json")] == [2, 2]


def test_a_lost_scheduler_is_told_from_a_call_s_own_error(tmp_path):
    distributed = pytest.importorskip("distributed")
    addresses = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, scheduler_kwargs=quiet, **addresses) as local,
        closing(Cluster(local.scheduler_address)) as workers,
    ):
        assert isinstance(workers.submit((tmp_path / "absent").read_text).exception(timeout=60), FileNotFoundError)
        local.scale(0)
        local.sync(local._correct_state)
        waiting = workers.submit(int)
        local.close()
        with pytest.raises(ClusterFailed, match="is gone"):
            waiting.result(timeout=60)
