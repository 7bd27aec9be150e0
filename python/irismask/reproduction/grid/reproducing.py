"""The whole of `irismask reproduce`: from the user's choices to the report."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from irismask.data.catalogue import family
from irismask.data.datasets import dataset_name
from irismask.errors import IrisMaskError, UsageError
from irismask.inference.defaults import NONE
from irismask.parallel import check_workers
from irismask.parallel.cluster import Cluster
from irismask.reproduction.grid.budget import Budget
from irismask.reproduction.grid.estimate import TimeEstimate, estimate_time
from irismask.reproduction.grid.jobs import Job, Store
from irismask.reproduction.grid.machine import local_workers
from irismask.reproduction.grid.plan import Plan, make_plan
from irismask.reproduction.grid.running import GridOutcome, JobFailure, run_plan


class GridListener(Protocol):
    def planned(self, plan: Plan, store: Store) -> None: ...
    def waiting(self, reason: str) -> None: ...
    def estimated(self, estimate: TimeEstimate) -> None: ...
    def ended(self, job: Job, failure: JobFailure | None) -> None: ...


def reproduce(
    data: Path,
    out: Path,
    budget: Budget,
    listener: GridListener,
    *,
    engine: str,
    methods: Sequence[str] = (),
    datasets: Sequence[str] = (),
    protocols: Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    estimate: bool = True,
    dry_run: bool = False,
    with_images: bool = False,
) -> GridOutcome:
    """Run the jobs that `out` does not hold finished, carry on past those that fail, and report on the results."""
    check_workers(workers, scheduler)
    if budget.weights not in (None, NONE):
        if not (weights := Path(budget.weights or "").expanduser().absolute()).is_file():
            raise UsageError(f"{weights} is not a file. Give --weights a VGG-16 caffemodel, or `none`.")
        budget = replace(budget, weights=str(weights))
    plan = make_plan(data, budget, engine.lower(), methods=methods, datasets=datasets, protocols=protocols)
    for dataset in plan.library.found.values():
        dataset.require_outside(out)
    listener.planned(plan, store := Store(out.absolute()))
    if not plan.scorings:
        raise (IrisMaskError if plan.library.unusable else UsageError)(
            f"There is nothing to run with these choices and the sets in {data}. Name the folder that holds the sets "
            "with --data (DATA= in make), or your own set with --dataset."
        )
    _require_effect(plan, datasets)
    outcome = GridOutcome()
    if left := [job for job in plan.jobs if not store.is_finished(job)]:
        pool = local_workers(plan, workers) if scheduler is None else Cluster(scheduler, listener.waiting)
        with closing(pool):
            if estimate:
                place = scheduler or f"{pool.slots()} workers"
                listener.estimated(estimate_time(left, store, pool, place, listener.waiting))
            if not dry_run:
                outcome = run_plan(plan, store, pool, listener.ended)
    outcome.unusable_sets = list(plan.library.unusable)
    outcome.results = [store.place_of(job) for job in plan.scorings if store.is_finished(job)]
    if outcome.results and not dry_run:
        from irismask.reproduction.report import write_report  # Matplotlib would slow a dry run.

        outcome.report = write_report(outcome.results, store.out / "report", with_images=with_images)
    return outcome


def _require_effect(plan: Plan, datasets: Sequence[str]) -> None:
    """Refuse a choice that the others cancel. What only the sets at hand rule out is listed with the plan."""
    library = plan.library
    used = set(map(family, (*library.found, *library.lacking, *library.unusable)))
    if idle := [text for text in datasets if family(dataset_name(text)) not in used]:
        raise UsageError(f"No chosen protocol uses {idle[0]}. Leave it out, or widen --method and --protocol.")
    given = [name for name, value in vars(plan.budget).items() if value != getattr(Budget(), name)]
    if given and not plan.trainings:
        raise UsageError(f"--{given[0].replace('_', '-')} is for training, and this plan trains no net. Leave it out.")
    if plan.budget.weights and not any(job.arguments["weights"] for job in plan.trainings):
        raise UsageError("--weights is the FCN's start, and this plan trains no FCN. Leave it out.")
