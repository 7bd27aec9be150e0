"""Time the engines, the models and the commands: make bench"""

from collections.abc import Iterator
from enum import Enum
from typing import Annotated

import typer

from benchmarks import commands, engines, models
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.cores import describe_processor
from irismask.data.frames import Size
from irismask.engines import installed_engines, load_engine
from irismask.nets.recipes import RECIPES, find_recipe
from irismask.reproduction.markdown import markdown_table


class Part(str, Enum):
    ENGINES = "engines"
    LITE = "lite"
    METHODS = "methods"
    COMMANDS = "commands"


def main(
    part: Annotated[list[Part] | None, typer.Option(help="Time only this table. Can be repeated.")] = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The nets' input.", show_default="each net's")] = None,
    net: Annotated[list[str] | None, typer.Option(help="Time only this net's engines. Can be repeated.")] = None,
) -> None:
    """Print Markdown tables of median times. Run it on an idle machine."""
    recipes = [recipe for recipe in map(find_recipe, net or RECIPES) if recipe.finds_iris]
    tables = {
        Part.ENGINES: (engines.HEADER, engines.rows(recipes, Size.parse(size) if size else None)),
        Part.LITE: (models.LITE_HEADER, models.lite_rows()),
        Part.METHODS: (models.METHODS_HEADER, models.method_rows()),
        Part.COMMANDS: (commands.HEADER, commands.rows()),
    }
    print(describe_processor(), *(load_engine(name).describe() for name in installed_engines()), sep="; ")
    for each in part or ([Part.ENGINES] if net or size else Part):
        header, rows = tables[each]
        print(f"\n{markdown_table(header, _announced(rows))}", flush=True)


def _announced(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    for row in rows:
        say(f"Timed {row[0]}: {row[1]}.")
        yield row


if __name__ == "__main__":
    run_script(main)
