"""The command that runs both papers' experiments."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from irismask.cli import options
from irismask.cli.console import EXIT_INTERRUPTED, output, say, warn
from irismask.errors import IrisMaskError, UsageError

if TYPE_CHECKING:
    from irismask.parallel import Workers
    from irismask.reproduction.grid.estimate import Estimate
    from irismask.reproduction.grid.jobs import Job, Store
    from irismask.reproduction.grid.plan import Plan
    from irismask.reproduction.grid.running import Failure, Outcome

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
        int | None, typer.Option(min=1, help="Jobs at a time.", show_default="one for each GPU, or else each core")
    ] = None,
    scheduler: options.Scheduler = None,
    estimate: Annotated[bool, typer.Option(help="Try each method briefly, to estimate the time.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Stop after the plan and the estimate.")] = False,
    with_images: Annotated[bool, typer.Option("--images", help="Put eye images into the report.")] = False,
) -> None:
    """Run the papers' experiments on the sets at hand, and write a report. Exits with 1 if a job failed."""
    from irismask.inference.defaults import NONE
    from irismask.reproduction.grid.budget import Budget
    from irismask.reproduction.grid.jobs import Store
    from irismask.reproduction.grid.plan import make_plan

    if workers and scheduler:
        raise UsageError("Give --workers or --scheduler, not both.")
    if weights and weights != NONE:
        weights = str(Path(weights).expanduser().absolute())
        if not Path(weights).is_file():
            raise UsageError(f"{weights} is not a file. Give --weights a VGG-16 caffemodel, or `none`.")
    budget = Budget(
        share=share, iterations=iterations, size=size, batch_size=batch_size, narrow=narrow, weights=weights, seed=seed
    )
    plan = make_plan(
        data, budget, engine.lower(), methods=_split(method), datasets=_split(dataset), protocols=_split(protocol)
    )
    plan.library.require_outside(out)
    store = Store(out.absolute())
    _show_plan(plan, store)
    if not plan.scorings:
        raise (IrisMaskError if plan.library.unusable else UsageError)(
            f"There is nothing to run with these choices and the sets in {data}. Name the folder that holds the sets "
            "with --data (DATA= in make), or your own set with --dataset."
        )
    has_failed = bool(plan.library.unusable)
    if left := [job for job in plan.jobs if not store.is_finished(job)]:
        with closing(_open_executor(plan, workers, scheduler)) as executor:
            if estimate:
                _estimate(left, store, executor, scheduler or f"{executor.slots()} workers")
            if not dry_run:
                has_failed |= bool(_run(plan, store, executor, len(left)).failures)
    if not dry_run:
        _report(plan, store, with_images)
    raise typer.Exit(int(has_failed))


def _split(values: list[str] | None) -> list[str]:
    terms = (term for value in values or () for term in ([value] if Path(value).exists() else value.split(",")))
    return [term.strip() for term in terms if term.strip()]


def _show_plan(plan: "Plan", store: "Store") -> None:
    from irismask.nets.recipes import FCN

    library = plan.library
    for protocol in plan.methods:
        if jobs := [job for job in plan.scorings if job.protocol == protocol]:
            methods, sets = (
                ", ".join(dict.fromkeys(names))
                for names in ([job.method for job in jobs], [job.division.source.name for job in jobs])
            )
            output.print(f"{protocol:<12}{len(jobs):>4} results: {methods} on {sets}")
    if found := [source.dataset for source in library.found.values()]:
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
    starts_from_imagenet = plan.budget.narrow == 1 and not plan.budget.weights
    if starts_from_imagenet and any(job.method == FCN.name and not store.is_finished(job) for job in plan.trainings):
        output.print("The FCN fetches VGG-16 from Hugging Face, unless it is cached or --weights names another start.")


def _open_executor(plan: "Plan", workers: int | None, scheduler: str | None) -> "Workers":
    from irismask.engines import installed_engines, load_trainer
    from irismask.parallel import Cluster
    from irismask.reproduction.grid.machine import local_pool

    if scheduler:
        return Cluster(scheduler, say)
    if plan.trainings and plan.engine not in installed_engines():
        load_trainer(plan.engine)  # Says how to install it, once and not for every job.
    return local_pool(plan.engine if plan.trainings else None, workers)


def _estimate(jobs: "list[Job]", store: "Store", executor: "Workers", place: str) -> None:
    from irismask.reproduction.grid.estimate import estimate

    found: Estimate = estimate(jobs, store, executor, place, lambda: say("Trying each method, to estimate the time."))
    shares = ", ".join(f"{method} {_duration(seconds)}" for method, seconds in found.by_method.items())
    output.print(f"Estimated time: {_duration(found.seconds)} with {executor.slots()} at a time. Work: {shares}.")
    output.print("That is from a few steps and images of each method, and can be off by a factor of two.")
    for method, reason in found.unmeasured.items():
        warn(f"The estimate leaves out {method}, whose trial failed: {reason}")


def _duration(seconds: float) -> str:
    units = ("days", 86400), ("h", 3600), ("min", 60)
    return next(
        (f"{seconds / length:.1f} {unit}" for unit, length in units if seconds >= 2 * length), f"{seconds:.0f} s"
    )


def _run(plan: "Plan", store: "Store", executor: "Workers", total: int) -> "Outcome":
    from irismask.reproduction.grid.running import run_plan

    ended: list[Job] = []

    def on_end(job: "Job", failure: "Failure | None") -> None:
        ended.append(job)
        (warn if failure else say)(f"[{len(ended)}/{total}] {'FAILED' if failure else 'Finished'} {job.name}")

    try:
        outcome = run_plan(plan, store, executor, on_end)
    except KeyboardInterrupt:
        warn("Stopped. The same command resumes, each training from its newest snapshot.")
        raise typer.Exit(EXIT_INTERRUPTED) from None
    for failure in outcome.failures:
        warn(f"{failure.job.name} failed: {failure.reason} See {failure.log}")
    if outcome.failures:
        warn(f"{len(outcome.skipped)} jobs that needed them were skipped. The same command tries them all again.")
    return outcome


def _report(plan: "Plan", store: "Store", with_images: bool) -> None:
    from irismask.reproduction.report import write_report

    if folders := [store.place_of(job) for job in plan.scorings if store.is_finished(job)]:
        page = write_report(folders, store.out / "report", with_images=with_images)
        say(f"{len(folders)} of {len(plan.scorings)} results are in {page}")
    else:
        warn("No result was finished, so no report was written.")
