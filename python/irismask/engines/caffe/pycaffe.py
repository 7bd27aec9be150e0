"""What the `caffe` binary cannot do: predicting, and training on records that irismask draws."""

import json
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np

from irismask.caffeio.prototxt import read_solver
from irismask.caffeio.weights import Weights, check_weights, read_solver_state
from irismask.engines.base import Feed, Floats, Net, TrainingJob
from irismask.engines.caffe.process import WorkerProcess
from irismask.engines.loop import run_steps, state_path


class PycaffeNet(Net):
    def __init__(self, python: Path, deploy: Path, weights: Weights, *, gpu: bool) -> None:
        self._worker = WorkerProcess(python, ["net", deploy], gpu=gpu)
        try:
            shapes = {name: [array.shape for array in arrays] for name, arrays in self.weights().items()}
            check_weights(weights, shapes)
            self._worker.ask("load", [(name, array) for name in shapes for array in weights[name]])
        except BaseException:
            self.close()
            raise

    def forward(self, inputs: Mapping[str, Floats]) -> Floats:
        return self._worker.ask("forward", inputs.items())[0][1]

    def weights(self) -> Weights:
        weights: Weights = {}
        for name, array in self._worker.ask("weights"):
            weights.setdefault(name, []).append(array)
        return weights

    def close(self) -> None:
        self._worker.close()


def train_fed(python: Path, job: TrainingJob, feed: Feed, *, gpu: bool) -> None:
    solvers = [job.solver, *filter(None, [job.adversary])]
    settings, *adversaries = (read_solver(job.folder / path, strict=False) for path in solvers)
    shape = json.dumps(feed(0).shape)
    with closing(
        WorkerProcess(python, ["solvers", *solvers], gpu=gpu, folder=job.folder, IRISMASK_RECORDS_SHAPE=shape)
    ) as worker:

        def ask_with_paths(command: str, *paths: Path) -> None:
            worker.ask(command, [(str(path), np.zeros(1)) for path in paths])

        def step(iteration: int) -> float:
            passes = range(iteration * settings.iter_size, (iteration + 1) * settings.iter_size)
            return float(worker.ask("step", [("records", feed(number)) for number in passes])[0][1][0])

        start = read_solver_state(job.folder / job.resume_from).iter if job.resume_from else 0
        if job.resume_from:
            ask_with_paths("restore", job.resume_from, *(state_path(each, start) for each in adversaries))
        elif job.first_weights:
            ask_with_paths("start", job.first_weights)
        run_steps(job, settings, start, step, lambda _: ask_with_paths("snapshot"))
