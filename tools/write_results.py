"""Fill the generated regions of docs/results.md from the score summaries in results/."""

from pathlib import Path
from typing import Annotated

import typer

from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.errors import UsageError
from irismask.files import write_bytes
from repository.results_page import add_summaries, filled_page

REPOSITORY = Path(__file__).parents[1]
RESULTS, PAGE = REPOSITORY / "results", REPOSITORY / "docs" / "results.md"


def main(
    add: Annotated[Path | None, typer.Option(help="First keep the summary of the result in this folder.")] = None,
    name: Annotated[str | None, typer.Option(help="As results/NAME.json.", show_default="the folder's")] = None,
    add_all: Annotated[Path | None, typer.Option(help="First keep that of every result below this folder.")] = None,
    into: Annotated[str, typer.Option(help="In results/INTO/. Those in a subfolder get no rows of their own.")] = "",
) -> None:
    """Generate docs/results.md again."""
    if (name and not add) or (into and not add_all):
        raise UsageError("--name goes with --add, and --into with --add-all.")
    added = add_summaries(add, RESULTS / f"{name or add.resolve().name}.json") if add else []
    added += add_summaries(add_all, RESULTS / into) if add_all else []
    for path in added:
        say(f"Wrote {path.relative_to(REPOSITORY)}")
    write_bytes(PAGE, filled_page(PAGE.read_text(encoding="utf-8"), RESULTS).encode())


if __name__ == "__main__":
    run_script(main)
