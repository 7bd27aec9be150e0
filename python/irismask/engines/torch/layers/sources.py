"""Layers without bottoms."""

from collections.abc import Generator
from contextlib import closing
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import FillerParameter
from irismask.caffeio.records import read_records
from irismask.engines.checks import require
from irismask.engines.shapes import declared
from irismask.engines.torch.fillers import find_filler
from irismask.engines.torch.layers.operation import FedTensor, Operation, Setup


def input_(setup: Setup) -> Operation:
    shapes = declared(setup, setup.layer.input_param.shape)
    return Operation(lambda *inputs: inputs, shapes, [FedTensor(shape) for shape in shapes])


def data(setup: Setup) -> Operation:
    settings, transform = setup.layer.data_param, setup.layer.transform_param
    require(settings.backend == settings.LMDB, "the torch engine lacks the `backend` LEVELDB. Use LMDB.")
    require(settings.batch_size, "it needs a `batch_size`.")
    source, size = setup.folder / settings.source, settings.batch_size
    (first,) = islice(read_records(source), 1)
    require(len(transform.mean_value) in (0, 1, len(first)), f"give one `mean_value`, or {len(first)}.")
    mean = torch.tensor(list(transform.mean_value) or [0.0], device=setup.device)[:, None, None]

    def batches(start: int) -> Generator[Tensor]:
        with closing(read_records(source, start * size, repeat=True)) as records:  # type: ignore[type-var]
            while True:
                batch = list(islice(records, size))
                require(
                    all(record.shape == first.shape for record in batch), f"The records of {source} differ in size."
                )
                yield torch.from_numpy(np.stack(batch))

    shape = (size, *first.shape)
    return Operation(lambda batch: (batch - mean) * transform.scale, [shape], [FedTensor(shape, batches)])


def dummy_data(setup: Setup) -> Operation:
    settings = setup.layer.dummy_data_param
    shapes = declared(setup, settings.shape)
    require(len(settings.data_filler) in (0, 1, len(shapes)), "give one `data_filler`, or one for each top.")
    fillers = list(settings.data_filler) or [FillerParameter()]
    constants, feeds = {}, []
    for top, shape in enumerate(shapes):
        filler = fillers[top % len(fillers)]
        if filler.type == "constant":
            constants[top] = torch.full(shape, filler.value, device=setup.device)
        else:
            feeds.append(setup.noise(shape, find_filler(filler), top))

    def run(*drawn: Tensor) -> list[Tensor]:
        noise = iter(drawn)
        return [constants[top] if top in constants else next(noise) for top in range(len(shapes))]

    return Operation(run, shapes, feeds)
