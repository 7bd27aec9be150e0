"""Paste a dataset's eyes into frames as large as a phone's: python tools/paste_eyes.py casia4i phone-eyes"""

from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.frames import Size
from irismask.data.selection import Selection
from repository.pasting import write_pasted_dataset


def main(
    dataset: str,
    out: Path,
    data: options.Data = Path("data"),
    size: Annotated[str, typer.Option(metavar="WxH", help="The frames'.")] = "1536x2048",
    step: Annotated[int, typer.Option(min=1, help="Take one image in this many.")] = 1,
) -> None:
    """Write images, masks and a manifest that keeps the dataset's subjects and split."""
    split = Selection(dataset=dataset, data=data).load()
    write_pasted_dataset(out, {"train": split.train[::step], "test": split.test[::step]}, Size.parse(size))
    say(f"{out} is ready for `irismask train`.")


if __name__ == "__main__":
    run_script(main)
