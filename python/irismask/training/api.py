"""`irismask.train` and `irismask.finetune`."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irismask.data.datasets import Sample
from irismask.engines import first_installed, load_trainer
from irismask.errors import TrainingInterrupted
from irismask.inference.defaults import DEFAULT_MODEL
from irismask.inference.models import BUNDLED, load
from irismask.metrics import Confusion, summarise
from irismask.options import passes_on
from irismask.parallel import ordered_map
from irismask.runs.folder import Run
from irismask.runs.record import SnapshotScore
from irismask.runs.seen import Seen, seen_in_training
from irismask.training import solving
from irismask.training.listener import TrainingListener
from irismask.training.prepare import check, prepare
from irismask.training.request import Request


@dataclass(frozen=True)
class TrainingResult:
    """A finished run. It serves as its folder's path, as in `irismask.load(result)`."""

    folder: Path
    iterations: int
    scores: tuple[SnapshotScore, ...]
    """On a few training images, or with `validate` on the validation images."""
    departures: tuple[str, ...]
    """How the run differs from its paper's recipe."""

    def __fspath__(self) -> str:
        return os.fspath(self.folder.absolute())


@dataclass(frozen=True)
class FineTuningResult(TrainingResult):
    before: dict[str, float]
    after: dict[str, float]
    """The bundled model's and the run's scores on the held-out images: `images`, `f1`, `precision` and so on."""
    seen: Seen
    """How much of those either was trained on."""


@passes_on(Request)
def train(
    net: str,
    dataset: str | os.PathLike[str],
    *,
    engine: str | None = None,
    mixed_precision: bool = False,
    monitored: bool = True,
    listener: TrainingListener | None = None,
    **options: Any,
) -> TrainingResult:
    """Train a net to its end, or resume it. A run that is finished already is left as it is.

    The options are those of `irismask train`, with underscores: `train("basic", "casia4i", iterations=3000)`.
    `engine` is "caffe" or "torch"; by default IRISMASK_ENGINE, else "caffe". Unless it is `monitored`, no snapshot is
    scored and no plot is drawn. Ctrl-C or SIGTERM saves a snapshot and raises `TrainingInterrupted`.
    """
    request = Request(net=net, dataset=os.fspath(dataset), **options)
    # The engine comes first, so that an unusable GPU stops the call before any packing.
    trainer = load_trainer(engine or os.environ.get("IRISMASK_ENGINE") or "caffe", mixed_precision=mixed_precision)
    listener, split = listener or TrainingListener(), check(request)
    for each in filter(None, (request.own_detector, request)):
        listener.prepared(run := prepare(each, split))
        if not run.finished:
            listener.started(trainer)
            with _catching_interrupts() as interrupted:
                reached = solving.train(run, trainer, listener, interrupted, monitored=monitored or request.validate)
            if not run.finished:
                raise TrainingInterrupted(
                    f"Stopped with iteration {reached:,} saved. The same command resumes from there."
                )
            listener.finished(run)
    record = run.record
    return TrainingResult(run.folder, record.finished_at or 0, tuple(record.scores), tuple(record.departures))


def finetune(dataset: str | os.PathLike[str], *, engine: str | None = None, **options: Any) -> FineTuningResult:
    """Adapt the bundled `lite` to your own images and masks, on torch if it is installed. The options are `train`'s."""
    engine = engine or os.environ.get("IRISMASK_ENGINE") or first_installed("torch", "caffe") or "torch"
    result = train(DEFAULT_MODEL, dataset, engine=engine, weights=BUNDLED / DEFAULT_MODEL, **options)
    run = Run.open(result.folder)
    split = run.split()
    before, after = (_scores(model, split.test) for model in (None, result.folder))
    return FineTuningResult(**vars(result), before=before, after=after, seen=seen_in_training(run.record.data, split))


def _scores(model: Path | None, samples: Sequence[Sample]) -> dict[str, float]:
    with load(model) as segmenter:
        pairs = ordered_map(Sample.read, samples)
        return summarise([Confusion.between(segmenter.segment(image).mask, truth) for image, truth in pairs])


@contextmanager
def _catching_interrupts() -> Iterator[Callable[[], bool]]:
    """Turn the first Ctrl-C, kill or hang-up into a request to save and stop. A second Ctrl-C stops at once."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        if number == signal.SIGINT and number in caught:
            raise KeyboardInterrupt
        caught.append(number)

    with ExitStack() as stack:
        for number in signal.Signals if threading.current_thread() is threading.main_thread() else ():
            # What nohup has set to be ignored stays ignored.
            if number.name in ("SIGINT", "SIGTERM") or (number.name == "SIGHUP" and not signal.getsignal(number)):
                stack.callback(signal.signal, number, signal.signal(number, catch))
        yield lambda: bool(caught)
