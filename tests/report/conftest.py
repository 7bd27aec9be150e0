"""Results with chosen scores, written as `evaluate` writes them."""

import numpy as np
import pytest

from irismask.experiments.scoring import SCORES, SUMMARY, summarise_scores, write_scores
from irismask.files import write_json
from irismask.metrics import Confusion


def write_result(folder, net="basic", dataset="casia4i", *, error=100, names=range(12), seed=0, **facts):
    errors = np.random.default_rng(seed).integers(error // 2, error * 2, (len(names), 2)).tolist()
    confusions = {
        f"{name}.jpg": Confusion(4000 - fn, fp, fn, 16000 - fp) for name, (fp, fn) in zip(names, errors, strict=True)
    }
    subjects = {name: {"subject": f"s{number // 3}"} for number, name in enumerate(confusions)}
    write_scores(folder / SCORES, confusions, subjects)
    summary = {
        **summarise_scores(confusions.values(), None),
        "net": net,
        "dataset": dataset,
        "trained_on": dataset,
        "protocol": "holdout",
        "split": "By subject: the last fifth.",
        "by_subject": True,
        "iterations": 100,
        "spectrum": "nir",
        "seconds_per_image": 0.1,
        "run": None,
    }
    write_json(folder / SUMMARY, summary | facts)
    return summary | facts


@pytest.fixture
def result(tmp_path):
    return lambda name, *arguments, **facts: write_result(tmp_path / "results" / name, *arguments, **facts)
