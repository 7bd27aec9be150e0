"""The table of error rates in docs/results.md: python tools/measure_recognition.py DATA"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import irismask
from irismask.classical import METHODS
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.selection import Selection
from irismask.reproduction.markdown import markdown_table

_LAMP_SUBJECTS = range(21, 41)
"""The code's settings were chosen on the first twenty."""
_WITH_LASHES, _TRUTH = "lite's mask alone, with lashes", "The true masks"


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds casia4i/ and casia_lamp/.")],
    model: Annotated[list[str] | None, typer.Option(help="Also this model. May be repeated.")] = None,
) -> None:
    """Print EER and d′ on CASIA-Interval's test subjects and on CASIA-Lamp."""
    split = Selection(dataset="casiai3", data=data).load()
    sets = [[sample.image for sample in split.test], [data / "casia_lamp" / f"{each:03}" for each in _LAMP_SUBJECTS]]
    methods = [name for name, method in METHODS.items() if not method.needs_colour]
    rows = []
    for name in ("lite", _WITH_LASHES, _TRUTH, *(model or ()), *methods):
        cells = [name]
        for inputs in sets[: 1 if name == _TRUTH else 2]:
            with TemporaryDirectory() as scratch:
                if name == _WITH_LASHES:
                    irismask.segment_files(inputs, scratch)
                masks = {_WITH_LASHES: Path(scratch), _TRUTH: split.test[0].mask.parent}.get(name)
                found = irismask.match(inputs, model=None if masks else name, masks=masks)
            assert found.rates and found.low and found.high
            interval = f"({found.low.eer:.2%} to {found.high.eer:.2%})"
            cells += [f"{found.rates.eer:.2%} {interval}", f"{found.rates.d_prime:.2f}", str(found.failures)]
        rows.append([*cells, "", "", ""][:7])
        say(f"Matched {name}.")
    print(markdown_table(["Masks", "CASIA: EER", "d′", "No code", "Lamp: EER", "d′", "No code"], rows))


if __name__ == "__main__":
    run_script(main)
