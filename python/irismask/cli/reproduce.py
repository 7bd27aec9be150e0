"""The command that runs both papers' experiments."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irismask.cli import options
from irismask.cli.console import EXIT_INTERRUPTED, output, say, warn

if TYPE_CHECKING:
    from irismask.reproduction.grid.estimate import TimeEstimate
    from irismask.reproduction.grid.jobs import Job, Store
    from irismask.reproduction.grid.plan import Plan
    from irismask.reproduction.grid.running import JobFailure

_SEVERAL = "May be repeated, or comma-separated."


def reproduce(
    data: options.Data = Path("data"),
    out: Annotated[
        Path, typer.Option("--out", "-o", help="For runs, results and the report.", callback=options.home_expanded)
    ] = Path("runs/reproduce"),
    method: Annotated[list[str] | None, typer.Option(help=f"Only this net or conventional method. {_SEVERAL}")] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(help=f"Only this known set, or your own folder or manifest. {_SEVERAL}")
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(help=f"Only holdout, 5fold, contest, per_dataset, suitability, robustness or cross. {_SEVERAL}"),
    ] = None,
    engine: Annotated[str, typer.Option(envvar="IRISMASK_ENGINE", help="caffe or torch.")] = "caffe",
    share: Annotated[float | None, typer.Option(help="Train for this share of each recipe's iterations.")] = None,
    iterations: Annotated[int | None, typer.Option(min=1, max=2**31 - 1, help="Train every net this long.")] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="Every net's input, as nearly as it allows.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="At most this many images a step.")] = None,
    narrow: Annotated[int, typer.Option(min=1, max=64, help="Divide the layers' channels by this, for a trial.")] = 1,
    weights: Annotated[str | None, typer.Option(help="The FCN's start: a VGG-16 caffemodel, or `none`.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds every training.")] = 0,
    workers: Annotated[
        int | None, typer.Option(help="Jobs at a time.", show_default="one for each GPU, or else each core")
    ] = None,
    scheduler: options.Scheduler = None,
    estimate: Annotated[bool, typer.Option(help="Try each method briefly, to estimate the time.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Stop after the plan and the estimate.")] = False,
    with_images: Annotated[bool, typer.Option("--images", help="Put eye images into the report.")] = False,
) -> None:
    """Run the papers' experiments on the sets at hand, and write a report. Exits with 1 if a job failed."""
    from irismask.reproduction.grid import reproducing
    from irismask.reproduction.grid.budget import Budget

    budget = Budget(
        share=share, iterations=iterations, size=size, batch_size=batch_size, narrow=narrow, weights=weights, seed=seed
    )
    try:
        outcome = reproducing.reproduce(
            data,
            out,
            budget,
            _GridPrinter(),
            engine=engine,
            methods=_split(method),
            datasets=_split(dataset),
            protocols=_split(protocol),
            workers=workers,
            scheduler=scheduler,
            estimate=estimate,
            dry_run=dry_run,
            with_images=with_images,
        )
    except KeyboardInterrupt:
        warn("Stopped. The same command resumes, each training from its newest snapshot.")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    for failure in outcome.failures:
        warn(f"{failure.job.name} failed: {failure.reason} See {failure.log}")
    if outcome.failures:
        warn(f"{len(outcome.skipped)} jobs that needed them were skipped. The same command tries them all again.")
    if outcome.report:
        say(f"{len(outcome.results)} results are in {outcome.report}")
    elif not dry_run:
        warn("No result was finished, so no report was written.")
    raise typer.Exit(int(bool(outcome.failures or outcome.unusable_sets)))


class _GridPrinter:
    def planned(self, plan: Plan, store: Store) -> None:
        self._ended, self._total = 0, sum(not store.is_finished(job) for job in plan.jobs)
        _show_plan(plan, store)

    def waiting(self, reason: str) -> None:
        say(reason)

    def estimated(self, estimate: TimeEstimate) -> None:
        shares = ", ".join(f"{method} {_duration(seconds)}" for method, seconds in estimate.by_method.items())
        output.print(f"Estimated time: {_duration(estimate.seconds)} with {estimate.slots} at a time. Work: {shares}.")
        output.print("That is from a few steps and images of each method, and can be off by a factor of two.")
        for method, reason in estimate.unmeasured.items():
            warn(f"The estimate leaves out {method}, whose trial failed: {reason}")

    def ended(self, job: Job, failure: JobFailure | None) -> None:
        self._ended += 1
        (warn if failure else say)(f"[{self._ended}/{self._total}] {'FAILED' if failure else 'Finished'} {job.name}")


def _split(values: list[str] | None) -> list[str]:
    terms = (term for value in values or () for term in ([value] if Path(value).exists() else value.split(",")))
    return [term.strip() for term in terms if term.strip()]


def _show_plan(plan: Plan, store: Store) -> None:
    from irismask.nets.recipes import IMAGENET, RECIPES

    library = plan.library
    for protocol in dict.fromkeys(job.protocol for job in plan.scorings):
        jobs = [job for job in plan.scorings if job.protocol == protocol]
        methods, sets = (
            ", ".join(dict.fromkeys(names))
            for names in ([job.method for job in jobs], [job.split.dataset.name for job in jobs])
        )
        output.print(f"{protocol.name:<12}{len(jobs):>4} results: {methods} on {sets}")
    if found := library.found.values():
        counts = (f"{each.name} ({len(each.samples):,}{', partial' * each.partial})" for each in found)
        output.print(f"Found: {', '.join(counts)}.")
    if library.lacking:
        output.print(f"Lacking in {library.data}: {', '.join(library.lacking)}.")
    for reason in plan.left_out:
        output.print(f"Lacking {reason}")
    for name, reason in library.unusable.items():
        warn(f"{name} is left out, as it cannot be used. {reason}")
    trained, scored = (sum(map(store.is_finished, jobs)) for jobs in (plan.trainings, plan.scorings))
    output.print(
        f"{len(plan.trainings)} trainings on {plan.engine} ({trained} finished) "
        f"and {len(plan.scorings)} results ({scored} finished), in {store.out}"
    )
    starts = {RECIPES[job.method].first_weights for job in plan.trainings if not store.is_finished(job)}
    if IMAGENET in starts and plan.budget.narrow == 1 and not plan.budget.weights:
        output.print("The FCN fetches VGG-16 from Hugging Face, unless it is cached or --weights names another start.")


def _duration(seconds: float) -> str:
    units = ("days", 86400), ("h", 3600), ("min", 60)
    return next(
        (f"{seconds / length:.1f} {unit}" for unit, length in units if seconds >= 2 * length), f"{seconds:.0f} s"
    )
