"""The command that scores a segmentation by recognition."""

from pathlib import Path
from typing import Annotated

import typer

import irismask
from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.inference.defaults import DEFAULT_MODEL


def match(
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder.", callback=options.home_expanded)],
    paths: Annotated[list[Path] | None, typer.Argument(help="Folders or files of images, or one CSV manifest.")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="Match this set's test images, as `evaluate` scores them.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="The folder that holds the known sets.", callback=options.home_expanded)
    ] = None,
    model: Annotated[str | None, typer.Option(help="As for segment.", show_default=DEFAULT_MODEL)] = None,
    engine: options.Engine = None,
    masks: options.OwnMasks = None,
    pattern: Annotated[
        str | None, typer.Option(metavar="REGEX", help="Finds the subject and the eye in a path, as its two groups.")
    ] = None,
    all_pairs: Annotated[bool, typer.Option("--all-pairs", help="Write pairs.csv for over 1,000 images too.")] = False,
) -> None:
    """Compare all pairs of irises, and give the error rates where the eyes are known."""
    with meter("Encoding") as show:
        found = irismask.match(
            paths or (),
            out,
            model,
            engine,
            dataset=dataset,
            data=data,
            masks=masks,
            pattern=pattern,
            all_pairs=all_pairs,
            on_image=show,
        )
    print(f"{found.images:,} images, of which {found.failures:,} gave no code")
    if found.rates and found.low and found.high:
        print(f"{found.eyes:,} eyes: {found.genuine_pairs:,} genuine and {found.impostor_pairs:,} impostor pairs")
        titles = ("EER", ".3%"), ("FNMR at FMR 0.001", ".3%"), ("d'", ".2f")
        columns = (vars(rates).values() for rates in (found.rates, found.low, found.high))
        for (title, form), value, low, high in zip(titles, *columns, strict=True):
            interval = "" if low is None or value is None else f"  (95%: {low:{form}} to {high:{form}})"
            print(f"{title:19}{'too few pairs' if value is None else format(value, form)}{interval}")
    else:
        warn("Whose eyes these are is unknown, so there are no error rates. Give --pattern, or a manifest that says.")
    if found.duplicate_pairs:
        warn(f"{found.duplicate_pairs:,} pairs are copies of one picture, and were left out.")
    if found.unreadable:
        warn(f"{found.unreadable:,} files could not be read. They count as failures, and images.csv says why.")
    say(f"See {out}")
    raise typer.Exit(1 if found.unreadable else 0)
