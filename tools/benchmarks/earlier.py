"""This checkout against another, each in processes of its own and only through what users call."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import milliseconds
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.rendered import render_eye
from irismask.errors import IrisMaskError, UsageError

HEADER = ["Task", "Input", "The other checkout", "This one", "× the other"]
_HERE = Path(__file__).resolve().parents[2]
_EYES, _COPIES = 20, 20
_ONE_IMAGE = """
import irismask, statistics, sys, timeit
with irismask.load("bayesian_basic", "onnx") as segmenter:
    print(statistics.median(timeit.repeat(lambda: segmenter(sys.argv[1]), number=1, repeat=4)[1:]))
"""


def rows(other: Path, images: Path | None) -> Iterator[list[str]]:
    if not (other / "python" / "irismask").is_dir():
        raise UsageError(f"{other} holds no python/irismask. Give --against a checkout of irismask.")
    with TemporaryDirectory() as scratch:
        frames = Path(scratch) / "frames"
        for seed in range(1 if images else _EYES):
            write_png(frames / f"{seed}.png", render_eye(seed, Size(640, 480)).image)
            for copy in range(1, _COPIES):
                os.link(frames / f"{seed}.png", frames / f"{seed}-{copy}.png")
        yield _row("bayesian_basic on onnx", "one image, 8 samples", partial(_time_image, frames / "0.png"), other, 1)
        title = images.name if images else f"{_EYES * _COPIES} frames of 640×480"
        yield _row("irismask segment", title, partial(_time_command, images or frames), other, 3)


def _row(task: str, title: str, timed: Callable[[Path], float], other: Path, repeats: int) -> list[str]:
    """The two take turns, so that a drift of the machine's speed meets both."""
    theirs, ours = map(median, zip(*((timed(other), timed(_HERE)) for _ in range(repeats)), strict=True))
    return [task, title, milliseconds(theirs), milliseconds(ours), f"{theirs / ours:.2f}"]


def _time_image(image: Path, checkout: Path) -> float:
    return float(_python(checkout, "-c", _ONE_IMAGE, image))


def _time_command(images: Path, checkout: Path) -> float:
    with TemporaryDirectory() as out:
        start = time.perf_counter()
        _python(checkout, "-m", "irismask", "segment", images, "-o", out)
        return time.perf_counter() - start


def _python(checkout: Path, *arguments: str | Path) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout / "python")}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise IrisMaskError(f"The irismask in {checkout} failed: {done.stderr}")
    return done.stdout
