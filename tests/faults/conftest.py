"""Tiny trainings on real engines, mostly in this process, since starting a command costs more than they do."""

import re
import resource
from contextlib import contextmanager

import pytest

from irismask.data.frames import Size
from irismask.data.rendered import write_rendered_dataset
from irismask.engines import load_engine
from irismask.experiments import training
from irismask.experiments.prepare import prepare
from irismask.experiments.request import Request

SIZES = {"basic": "24x18", "fcn": "32x32", "gan": "32x32", "yolo": "64x64"}


class Trials:
    def __init__(self, eyes, folder):
        self.eyes, self.folder = eyes, folder

    def prepare(self, net="basic", *, every=None, **options):
        """`every` is the number of iterations between snapshots."""
        tiny = {"size": SIZES[net], "narrow": 32, "iterations": 6, "weights": "none", "batch_size": 1}
        run = prepare(Request(**{"net": net, "dataset": str(self.eyes), "out": self.folder, **tiny, **options}))
        for solver in run.folder.glob("*solver.prototxt") if every else ():
            solver.write_text(re.sub(r"snapshot: \d+", f"snapshot: {every}", solver.read_text()))
        return run

    def train(self, run, engine="torch", *, stop_at=None, on_step=lambda done: None, monitored=False, **listeners):
        steps = [0]

        def step(done, total, loss):
            steps.append(done)
            on_step(done)

        def interrupted():
            return stop_at is not None and steps[-1] >= stop_at

        return training.train(run, load_engine(engine), step, interrupted, monitored=monitored, **listeners)


@pytest.fixture(scope="session")
def few_eyes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "eyes"
    write_rendered_dataset(folder, subjects=5, images_per_subject=2, size=Size(80, 60))
    return folder


@pytest.fixture
def trials(few_eyes, tmp_path):
    return Trials(few_eyes, tmp_path / "run")


@pytest.fixture
def full_disk():
    """Within the block, no file can grow beyond this many bytes, here or in a child process."""

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
