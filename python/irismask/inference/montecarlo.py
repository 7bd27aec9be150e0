"""Monte Carlo dropout. The masks are drawn here, so every engine and every image sees the same ones."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from irismask.engines.base import Floats, Net
from irismask.errors import IrisMaskError
from irismask.runs.deploy import Dropouts

IRIS_CLASS = -1
"""The last channel of a net's output."""


def check_ratios(dropouts: Dropouts, run: Path) -> None:
    for name, (_, ratio) in dropouts.items():
        if not 0 <= ratio < 1:
            raise IrisMaskError(f"{run} gives {name} the dropout_ratio {ratio:g}. It must be from 0 to under 1.")


def dropout_masks(dropouts: Dropouts, seed: int, sample: int) -> dict[str, Floats]:
    """Drop elements at random, and scale up the rest as Caffe does in training."""
    generator = np.random.default_rng([seed, sample])
    return {
        name: (generator.random(shape, np.float32) >= ratio).astype(np.float32) / (1 - ratio)
        for name, (shape, ratio) in dropouts.items()
    }


def sample_iris(
    net: Net, image: Mapping[str, Floats], dropouts: Dropouts, samples: int, seed: int
) -> tuple[Floats, Floats]:
    """The mean and population variance of the iris probability, taken a sample at a time to keep memory flat."""
    total = squares = np.zeros((), np.float64)
    for sample in range(samples):
        masks = dropout_masks(dropouts, seed, sample)
        # The image is given once, so that an engine can keep all that comes before the first dropout.
        probability = net.forward(masks if sample else {**image, **masks})[0, IRIS_CLASS].astype(np.float64)
        total, squares = total + probability, squares + probability**2
    mean = total / samples
    return mean.astype(np.float32), np.maximum(squares / samples - mean**2, 0).astype(np.float32)
