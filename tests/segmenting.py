"""Running `segment` on drawn rings, and reading what it wrote."""

import csv
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

import stand_ins
from irismask.cli.main import app
from irismask.data.images import write_png


def segment(*arguments, out="out"):
    return CliRunner().invoke(app, ["segment", *arguments, "-o", out], catch_exceptions=False)


def draw(name, x=50, pupil=12, limbus=30, corner=200):
    rows, columns = np.mgrid[:80, :100]
    radius = np.hypot(columns - x, rows - 40)
    image = np.select([radius < pupil, radius < limbus], [10, stand_ins.IRIS], 200).astype(np.uint8)
    image[0, 0] = corner
    write_png(Path(name), image)


def rows(out="out"):
    with Path(out, "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def files(folder="out"):
    paths = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
