"""Fill the generated regions of docs/results.md from the score summaries in results/."""

from pathlib import Path
from typing import Annotated

import typer

from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.errors import UsageError
from irismask.files import write_bytes
from repository.results_page import filled_page, keep_summary

REPOSITORY = Path(__file__).parents[1]
RESULTS, PAGE = REPOSITORY / "results", REPOSITORY / "docs" / "results.md"


def main(
    add: Annotated[Path | None, typer.Option(help="First keep the summary of the result in this folder.")] = None,
    name: Annotated[str | None, typer.Option(help="As results/NAME.json.", show_default="the folder's")] = None,
) -> None:
    """Generate docs/results.md again."""
    if add:
        keep_summary(add, path := RESULTS / f"{name or add.resolve().name}.json")
        say(f"Wrote {path.relative_to(REPOSITORY)}")
    elif name:
        raise UsageError("--name goes with --add.")
    write_bytes(PAGE, filled_page(PAGE.read_text(encoding="utf-8"), RESULTS).encode())


if __name__ == "__main__":
    run_script(main)
