"""What an engine does: run a solver file, and run a deploy net."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.weights import Weights

Shape = tuple[int, ...]
Floats = NDArray[np.float32]
Feed = Callable[[int], NDArray[np.uint8]]
"""From the number of a forward pass to its batch of records."""

Precision = Literal["float32", "mixed"]

LOSS_LINE = re.compile(r"Iteration (\d+)[^\n]*, loss = (-?(?:nan|inf|[\d.]+(?:e[+-]\d+)?))")
"""How every engine logs a step."""


@dataclass(frozen=True)
class Device:
    """Where an engine computes, and how."""

    is_gpu: bool = False
    name: str = "CPU"
    threads: int | None = None
    """None on a GPU, and where the engine leaves them to its BLAS."""
    precision: Precision = "float32"

    def __str__(self) -> str:
        threads = f", {self.threads} thread{'s' * (self.threads > 1)}" if self.threads else ""
        return f"{self.name}{threads}, {self.precision}"


@dataclass(frozen=True)
class TrainingJob:
    """One `caffe train`. `solver`, `resume_from` and the paths inside Caffe's files are relative to `folder`."""

    folder: Path
    solver: Path
    log: Path
    resume_from: Path | None
    on_step: Callable[[int, float], None]
    """Told the iteration (from 0, as Caffe counts) and its loss, at each of the solver's `display` steps."""
    should_stop: Callable[[], bool]
    """Asked between steps. Once it is true, the engine writes a snapshot and returns."""
    first_weights: Path | None = None
    """A caffemodel that sets the layers that it names, when there is nothing to resume from."""
    feed: Feed | None = None
    """Takes the place of the net's Data layer."""
    adversary: Path | None = None
    """A second solver, which steps before each step of the first. It needs a `feed`.

    Its inputs are the first net's blobs of the same names. Layers of the same name share its weights.
    """


class Net(Protocol):
    passes_may_overlap: bool = False
    """Whether threads may run passes at once, if each gives every input."""
    batch_size: int = 1
    """How many passes `forward_each` should be given to be fastest."""

    def forward(self, inputs: Mapping[str, Floats]) -> Floats:
        """Return the last layer's output. An input that is left out keeps its value from the call before."""

    def forward_each(self, passes: Sequence[Mapping[str, Floats]]) -> list[Floats]:
        """Passes that have nothing to do with each other. Each gives every input."""
        return [self.forward(inputs) for inputs in passes]

    def weights(self) -> Weights:
        """The blobs as they are now, with the statistics that batch-norm layers have gathered."""

    def close(self) -> None: ...


class Engine(Protocol):
    name: str

    @property
    def device(self) -> Device: ...

    def describe(self) -> str:
        """The version and the device, for people. Code reads `name` and `device`."""

    def train(self, job: TrainingJob) -> None:
        """Run to `max_iter` or until told to stop, and leave a snapshot (caffemodel and solverstate) either way."""

    def open(self, deploy: Path, weights: Weights) -> Net:
        """Load a deploy prototxt. Weights that are missing or have the wrong shape are an error."""
