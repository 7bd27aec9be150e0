"""Make a finished run the bundled model of its net's name: python tools/bundle.py runs/lite"""

from pathlib import Path

from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.errors import UsageError
from irismask.inference.models import BUNDLED
from irismask.runs import WEIGHTS
from irismask.runs.folder import Run


def main(folder: Path) -> None:
    run = Run.open(folder)
    if run.record.finished_at is None:
        raise UsageError(f"{folder} is unfinished. Train it first.")
    target = BUNDLED / run.record.settings.net
    run.copy_for_predicting(target, folder / WEIGHTS, run.record.finished_at)
    say(f"Bundled as {target}.")


if __name__ == "__main__":
    run_script(main)
