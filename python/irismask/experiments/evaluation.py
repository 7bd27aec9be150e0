"""Scoring a run on its test images."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from irismask import runs
from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.splits import read_split
from irismask.engines import load_engine
from irismask.errors import IrisMaskError, UsageError
from irismask.experiments.departures import list_departures
from irismask.experiments.published import published_scores
from irismask.experiments.scoring import Summary, compare, summarise_scores, write_scores
from irismask.files import write_json
from irismask.inference.batch import name_outputs
from irismask.inference.defaults import DEFAULT_SAMPLES
from irismask.inference.deploy import statistics_of
from irismask.inference.nets import NetSegmenter
from irismask.inference.pictures import error_overlay, write_result
from irismask.metrics import ErrorRanking
from irismask.runs import Run

SUMMARY, SCORES, OVERLAYS = "summary.json", "scores.csv", "overlays"
PAPER_FRAME = Size(480, 360)


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    summary: Summary


def evaluate(
    path: Path,
    *,
    engine: str | None = None,
    data: Path | None = None,
    samples: int = DEFAULT_SAMPLES,
    on_image: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Write masks, overlays and scores into a run's folder, or beside the snapshot if `path` names one."""
    run, snapshot = runs.open_run_or_snapshot(path)
    folder = snapshot.with_suffix("") if snapshot else run.folder
    root, tests = _find_test_samples(run, data)
    published = published_scores(run.record)
    frame = PAPER_FRAME if published else None
    confusions, ranking = {}, ErrorRanking()
    with NetSegmenter(run, load_engine(engine or run.engine), snapshot=snapshot, samples=samples) as segmenter:
        for sample, task in zip(tests, name_outputs([sample.image for sample in tests], [root]), strict=True):
            image, truth = sample.read(run.record.settings.iris_value)
            result = segmenter(image)
            confusions[task.name.as_posix()] = compare(result.mask, truth, frame)
            if result.uncertainty is not None:
                ranking.add(result.uncertainty, result.mask != truth)
            write_result(folder, task.output, result, maps=result.uncertainty is not None)
            write_png(folder / OVERLAYS / task.output, error_overlay(image, result.mask, truth))
            on_image(len(confusions), len(tests))
    summary = {
        **summarise_scores(confusions, frame),
        "uncertainty_auroc": ranking.area_under_roc(),
        "published": published,
        **_describe(segmenter, tests),
    }
    write_scores(folder / SCORES, confusions)
    write_json(folder / SUMMARY, summary)
    return Evaluation(folder, summary)


def _find_test_samples(run: Run, data: Path | None) -> tuple[Path, tuple[Sample, ...]]:
    """`data` is where the dataset lies now: its own folder, or the one above it."""
    recorded, name = run.record.data.root, run.record.settings.dataset
    if recorded is None:
        raise UsageError(f"{run.folder} has no test images of its own. Use `irismask segment` and `irismask score`.")
    for root in [data / name, data / Path(recorded).name, data] if data else [Path(recorded)]:
        root = root.resolve()
        tests = read_split(run.folder / runs.SPLIT, root).test
        if any(sample.image.exists() for sample in tests):
            if missing := [path for sample in tests for path in (sample.image, sample.mask) if not path.exists()]:
                raise IrisMaskError(f"{missing[0]} is in the run's test set, but is not there. Restore it.")
            return root, tests
    raise UsageError(
        f"The test images of {name} are not in {data or recorded}. Say where they are now with --data (DATA= in make)."
    )


def _describe(segmenter: NetSegmenter, tests: tuple[Sample, ...]) -> Summary:
    record = segmenter.run.record
    return {
        "net": record.settings.net,
        "dataset": record.settings.dataset,
        "partial": record.data.partial,
        "size": record.settings.size,
        "iterations": segmenter.iteration,
        "finished": segmenter.run.is_last(segmenter.iteration),
        "split": record.data.split,
        "fold": record.settings.fold,
        "by_subject": record.data.by_subject,
        "subjects_seen_in_training": len({sample.subject for sample in tests} & set(record.data.train_subjects)),
        "engine": segmenter.engine.describe(),
        "statistics": statistics_of(segmenter.run),
        "samples": segmenter.samples,
        "departures": list_departures(segmenter.run, segmenter.iteration),
    }
