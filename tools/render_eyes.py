"""Render a dataset of eyes with exact masks: python tools/render_eyes.py FOLDER"""

from pathlib import Path

import typer

from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.datasets import MANIFEST_NAME
from irismask.data.rendered import write_rendered_dataset


def main(
    folder: Path, subjects: int = typer.Option(40, min=2), images_per_subject: int = typer.Option(4, min=1)
) -> None:
    """Write images/, masks/ and manifest.csv into a new folder."""
    if (folder / MANIFEST_NAME).exists():
        say(f"{folder} holds a dataset already, and was left as it is.")
    else:
        write_rendered_dataset(folder, subjects, images_per_subject)


if __name__ == "__main__":
    run_script(main)
