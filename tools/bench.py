"""Time every net on real Caffe and on the torch engine: make bench"""

from typing import Annotated

import typer

from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.frames import Size
from irismask.engines import ENGINES, load_engine
from irismask.experiments.benchmark import CONTENDERS, benchmark
from irismask.experiments.tables import markdown_table
from irismask.experiments.training import describe_processor
from irismask.nets.recipes import RECIPES, find_recipe

HEADER = ["Net", "Task", "Caffe", "Rewrites off", "torch", "× Caffe", "× rewrites off", "Peak GB: Caffe, off, torch"]


def main(
    size: Annotated[str, typer.Option(metavar="WxH", help="The nets' input.")] = "480x360",
    net: Annotated[list[str] | None, typer.Option(help="Time only this net. Can be repeated.")] = None,
) -> None:
    """Print a Markdown table of median times and peak memory. Run it on an idle machine."""
    nets = [find_recipe(name).name for name in net or RECIPES]
    setting = f"{size}; {describe_processor()}; {'; '.join(load_engine(name).describe() for name in ENGINES)}"
    rows = []
    for name, task, measured in benchmark(nets, Size.parse(size)):
        caffe, plain, tuned = seconds = [measured[contender].seconds for contender in CONTENDERS]
        memory = ", ".join(f"{measured[contender].peak_bytes / 1e9:.2f}" for contender in CONTENDERS)
        times = [f"{each * 1000:,.0f} ms" for each in seconds]
        rows.append([name, task, *times, f"{caffe / tuned:.1f}", f"{plain / tuned:.1f}", memory])
        say(f"Timed {name}, {task}.")
    print(setting, markdown_table(HEADER, rows), sep="\n\n")


if __name__ == "__main__":
    run_script(main)
