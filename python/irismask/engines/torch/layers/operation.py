"""What a layer is given when it is set up, and what it hands back. The layer's name is put before its errors."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import FillerParameter
from irismask.engines.base import Shape
from irismask.engines.checks import require
from irismask.engines.layers import PlacedLayer
from irismask.engines.torch.fillers import find_filler

Forward = Callable[..., Tensor | Sequence[Tensor]]
Stream = Callable[[int], Generator[Tensor]]
"""Yields one tensor for each forward pass, from the given pass on."""


@dataclass(frozen=True)
class FedTensor:
    """A tensor from outside the graph, which so holds no reading and no chance. Without a stream, it is an input."""

    shape: Shape
    stream: Stream | None = None


@dataclass(frozen=True)
class Operation:
    """`run` takes the bottoms and then the feeds, and returns the tops. It changes none of its arguments."""

    run: Forward
    tops: Sequence[Shape]
    feeds: Sequence[FedTensor] = ()
    last_pass_only: Sequence[Tensor] = ()
    """Blobs whose gradient Caffe overwrites in each of a step's `iter_size` passes, instead of adding to it."""


@dataclass
class Setup(PlacedLayer):
    folder: Path
    device: torch.device
    seed: tuple[int, ...]
    blobs: list[Tensor] = field(default_factory=list)

    def add_blob(self, shape: Shape, filler: FillerParameter, *, learned: bool = True) -> Tensor:
        number, specs = len(self.blobs), self.layer.param
        require(
            learned or number >= len(specs) or specs[number].lr_mult == 0,
            "its blobs are statistics, so their lr_mult must be 0.",
        )
        blob = find_filler(filler)(shape, self.random(number)).to(self.device)
        blob.requires_grad_(learned and (number >= len(specs) or specs[number].lr_mult != 0))
        self.blobs.append(blob)
        return blob

    def random(self, *key: int) -> torch.Generator:
        """A generator that depends only on the run's seed, the layer's place in the net and `key`."""
        return torch.Generator().manual_seed(int(np.random.SeedSequence([*self.seed, *key]).generate_state(1)[0]))

    def noise(self, shape: Shape, draw: Callable[[Shape, torch.Generator], Tensor], top: int = 0) -> FedTensor:
        """Seeded by the number of the pass, so that a resumed run draws what an unbroken one would."""
        return FedTensor(shape, lambda start: (draw(shape, self.random(top, number)) for number in count(start)))
