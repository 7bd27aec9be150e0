"""Keeping an evaluation in a folder, where it replaces only itself."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.formats import SCORES, SUMMARY, as_json, read_summary, write_scores
from irismask.evaluation.summary import Conditions, Evaluation, ImageScore, Summary
from irismask.files import write_bytes, write_json
from irismask.outputs.pictures import MASKS, OVERLAYS, PROBABILITY, UNCERTAINTY
from irismask.runs import RESULTS_LOCK
from irismask.runs.folder import locked

PICTURES = (MASKS, OVERLAYS, PROBABILITY, UNCERTAINTY)
STAGING = ".scoring"
"""Pictures wait here, so that an evaluation that fails leaves the earlier one whole."""
_MARK = ".irismask-scores"


def numbered(folder: Path, prefix: Path | None = None) -> Iterator[Path]:
    """A default folder, and then those that stand in for it."""
    yield folder
    yield from (Path(f"{prefix or folder}-{number}") for number in count(2))


@contextmanager
def claimed(folders: Iterable[Path], conditions: Conditions) -> Iterator[Path]:
    """The first folder that is free for this evaluation."""
    for folder in folders:
        if _is_free(folder, conditions):
            with locked(folder, RESULTS_LOCK):
                if _is_free(folder, conditions):
                    shutil.rmtree(folder / STAGING, ignore_errors=True)
                    try:
                        yield folder
                    finally:
                        shutil.rmtree(folder / STAGING, ignore_errors=True)
                    return
    held = "the scores of another model, test set or setting" if (folder / SUMMARY).exists() else "other files"
    raise UsageError(f"{folder} holds {held}, which could be overwritten. Name a new folder with --out.")


def keep(summary: Summary, per_image: Sequence[ImageScore], folder: Path) -> Evaluation:
    for kind in () if (folder / SUMMARY).exists() else PICTURES:  # What a killed evaluation left.
        shutil.rmtree(folder / kind, ignore_errors=True)
    write_bytes(folder / _MARK, b"")
    (folder / SUMMARY).unlink(missing_ok=True)  # Until the end, the folder holds a mixture.
    for path in filter(Path.is_file, list((folder / STAGING).rglob("*"))):
        target = folder / path.relative_to(folder / STAGING)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
    write_scores(folder / SCORES, per_image)
    write_json(folder / SUMMARY, as_json(summary, folder))
    return Evaluation(summary, per_image, folder)


def _is_free(folder: Path, new: Conditions) -> bool:
    is_runs_own = folder.resolve() == new.run
    if not (folder / SUMMARY).exists():
        others = (folder / name for name in (*PICTURES, SCORES)) if is_runs_own else folder.glob("[!.]*")
        return (folder / _MARK).exists() or not any(map(Path.exists, others))
    try:
        old = read_summary(folder / SUMMARY)
    except IrisMaskError:
        return False
    same_run = not new.bundled and _agree(old, new, "run", "snapshot", "net", "size", "seed", "trained_on")
    steps = (new.iterations or 0) - (old.iterations or 0)
    if old.model_digest is None:
        # Without digests, only its place in the run tells what was scored.
        is_own_test = is_runs_own and same_run and not old.detector
        return is_own_test and steps >= 0 and _agree(old, new, "dataset", "samples", "detector", "frame")
    is_same_model = old.model_digest == new.model_digest or (same_run and steps > 0)
    return is_same_model and _agree(old, new, "data_digest", "settings_digest")


def _agree(one: Conditions, other: Conditions, *facts: str) -> bool:
    return all(getattr(one, fact) == getattr(other, fact) for fact in facts)
