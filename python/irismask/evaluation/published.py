"""The scores that the two papers published, as they printed them."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irismask.classical import METHODS
from irismask.nets.recipes import RECIPES

TITLES = {name: each.title for name, each in RECIPES.items()} | {name: each.title for name, each in METHODS.items()}
_SPELLINGS = {"osirisv4.1": "osiris", "iitd-1": "iitd1", "nice.i": "nice1", "creye-iris": "creye", "miche-i": "miche"}


class Figure(NamedTuple):
    """The method, the dataset and the metric have irismask's names."""

    paper: str
    table: str
    protocol: str
    method: str
    dataset: str
    metric: str
    mean: float
    std: float | None


@cache
def published_figures() -> tuple[Figure, ...]:
    names = {**{title.lower(): name for name, title in TITLES.items()}, **_SPELLINGS, "e": "nice1"}

    def figure(row: dict[str, str]) -> Figure:
        method, dataset, metric = (
            names.get(row[key].lower(), row[key].lower()) for key in ("method", "dataset", "metric")
        )
        std = float(row["std"]) if row["std"] else None
        return Figure(row["paper"], row["table"], row["protocol"], method, dataset, metric, float(row["mean"]), std)

    with Path(__file__).with_suffix(".csv").open(newline="", encoding="utf-8") as file:
        return tuple(map(figure, csv.DictReader(file)))


def published_for(method: str, dataset: str, protocol: str) -> list[Figure]:
    wanted = method, dataset, protocol
    return [figure for figure in published_figures() if (figure.method, figure.dataset, figure.protocol) == wanted]
