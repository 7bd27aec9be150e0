"""Time the engines, the models and the commands: make bench"""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import commands, earlier, engines, models
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.cores import describe_processor
from irismask.data.frames import Size
from irismask.engines import installed_engines, load_engine
from irismask.errors import UsageError
from irismask.nets.recipes import RECIPES, find_recipe
from irismask.reproduction.markdown import markdown_table


class Part(StrEnum):
    TRAINING = "training"
    PREDICTING = "predicting"
    FOLDERS = "folders"
    EARLIER = "earlier"
    LITE = "lite"
    METHODS = "methods"
    COMMANDS = "commands"


def main(
    part: Annotated[list[Part] | None, typer.Option(help="Time only this table. Can be repeated.")] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The nets' input.", show_default="each net's")] = None,
    net: Annotated[list[str] | None, typer.Option(help="Time only this net's engines. Can be repeated.")] = None,
    against: Annotated[Path | None, typer.Option(help="Another checkout, for the table `earlier`.")] = None,
    images: Annotated[
        Path | None, typer.Option(help="The folder that both checkouts segment.", show_default="rendered frames")
    ] = None,
) -> None:
    """Print Markdown tables of median times. Run it on an idle machine."""
    if not against and (images or Part.EARLIER in (part or ())):
        raise UsageError("Name the checkout to compare with, as in --against ../irismask-0.2.0.")
    with TemporaryDirectory() as scratch:
        nets = list(map(find_recipe, net or RECIPES)), Size.parse(size) if size else None, Path(scratch)
        of_nets = {
            Part.TRAINING: (engines.TRAINING_HEADER, engines.training_rows(*nets)),
            Part.PREDICTING: (engines.HEADER, engines.predicting_rows(*nets)),
            Part.FOLDERS: (engines.FOLDER_HEADER, engines.folder_rows(*nets)),
        }
        tables = {
            **of_nets,
            **({Part.EARLIER: (earlier.HEADER, earlier.rows(against, images))} if against else {}),
            Part.LITE: (models.LITE_HEADER, models.lite_rows()),
            Part.METHODS: (models.METHODS_HEADER, models.method_rows()),
            Part.COMMANDS: (commands.HEADER, commands.rows()),
        }
        print(describe_processor(), *(load_engine(name).describe() for name in installed_engines()), sep="; ")
        for each in part or (of_nets if net or size else tables):
            header, rows = tables[each]
            if timed := list(_announced(rows)):
                print(f"\n{markdown_table(header, timed)}", flush=True)


def _announced(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    for row in rows:
        say(f"Timed {row[0]}: {row[1]}.")
        yield row


if __name__ == "__main__":
    run_script(main)
