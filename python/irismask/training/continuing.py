"""Whether a request is for the training that a run's folder already holds."""

from dataclasses import asdict, replace

from irismask import runs
from irismask.data.frames import Size
from irismask.data.packing import fingerprint
from irismask.data.splits import Split, split_csv
from irismask.errors import UsageError
from irismask.files import digest
from irismask.runs.folder import Run
from irismask.runs.record import Settings
from irismask.training.first_weights import starts_from


def has_weights(run: Run) -> bool:
    return run.finished or bool(run.snapshot_paths())


def with_users_edits(run: Run, split: Split) -> Split:
    """The split of the run's split.csv, if that was generated as this one and then edited."""
    if runs.SPLIT not in run.edited_files() or digest(split_csv(split)) != run.record.generated[runs.SPLIT]:
        return split
    edited = replace(run.split(split.dataset.root), dataset=split.dataset)
    return split if split_csv(edited) == split_csv(split) else edited


def holds_users_work(run: Run, split: Split) -> bool:
    """Weights or edits. A run without a digest of its split.csv cannot tell an edit from another split."""
    return (
        has_weights(run)
        or bool(run.edited_files())
        or (runs.SPLIT not in run.record.generated and _has_other_sides(run, split))
    )


def require_same_training(run: Run, settings: Settings, first_weights: str | None, split: Split) -> None:
    before = run.record.settings
    # The dataset and the first weights are compared by their content.
    free = ["dataset", "first_weights", *["stop_loss"] * (not run.finished)]
    # If the rate does not depend on the length, the steps already taken are those of the longer or shorter run too.
    is_rate_fixed = run.record.recipe.solver["lr_policy"] == "fixed"
    free += ["iterations"] * (is_rate_fixed and not run.finished and settings.iterations >= run.newest_iteration())
    now = asdict(settings)
    changes = [
        f"{name} {old}, not {now[name]}"
        for name, old in asdict(before).items()
        if old != now[name] and name not in free
    ]
    if before.net == settings.net and not starts_from(run, first_weights):
        changes.append(f"other first weights ({before.first_weights or 'random ones'})")
    if not changes:
        is_packed = fingerprint(split.train, Size.parse(settings.size), settings.seed) == run.record.data.fingerprint
        may_pack_again = not has_weights(run) and runs.SPLIT in run.edited_files()
        if not (is_packed or may_pack_again) or _has_other_sides(run, split):
            changes = ["other images, masks or split"]
    if changes:
        state = "a finished" if run.finished else "an unfinished" if has_weights(run) else "an edited"
        raise UsageError(
            f"{run.folder} holds {state} run with {'; '.join(changes)}. "
            "Repeat its settings, name another folder with --out (OUT= in make), or delete it."
        )


def _has_other_sides(run: Run, split: Split) -> bool:
    if not (run.folder / runs.SPLIT).exists():  # A kill while preparing can leave none.
        return False
    stored = run.split(split.dataset.root)
    return any(
        [(each.image, each.mask) for each in getattr(stored, side)]
        != [(each.image, each.mask) for each in getattr(split, side)]
        for side in ("train", "validation", "test")
    )
