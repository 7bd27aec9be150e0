"""Caffe's fillers, which give blobs their first values."""

import math
from collections.abc import Callable

import torch
from torch import Generator, Tensor

from irismask.caffeio.caffe_pb2 import FillerParameter
from irismask.errors import IrisMaskError

Filler = Callable[[Tensor, FillerParameter, Generator], Tensor]


def find_filler(settings: FillerParameter) -> Callable[[tuple[int, ...], Generator], Tensor]:
    if settings.type not in _FILLERS:
        raise IrisMaskError(f"the torch engine lacks the filler `{settings.type}`. It has {', '.join(_FILLERS)}.")
    return lambda shape, random: _FILLERS[settings.type](torch.empty(shape), settings, random)


def _fan(blob: Tensor, settings: FillerParameter) -> float:
    fan_in, fan_out = (blob.numel() / side for side in (*blob.shape, 1, 1)[:2])
    return {settings.FAN_IN: fan_in, settings.FAN_OUT: fan_out}.get(settings.variance_norm, (fan_in + fan_out) / 2)


def _xavier(blob: Tensor, settings: FillerParameter, random: Generator) -> Tensor:
    limit = math.sqrt(3 / _fan(blob, settings))
    return blob.uniform_(-limit, limit, generator=random)


def _msra(blob: Tensor, settings: FillerParameter, random: Generator) -> Tensor:
    return blob.normal_(0, math.sqrt(2 / _fan(blob, settings)), generator=random)


def _positive_unitball(blob: Tensor, _settings: FillerParameter, random: Generator) -> Tensor:
    rows = blob.uniform_(generator=random).view(len(blob), -1)
    return (rows / rows.sum(1, keepdim=True)).view_as(blob)


def _bilinear(blob: Tensor, _settings: FillerParameter, _random: Generator) -> Tensor:
    if blob.ndim != 4 or blob.shape[2] != blob.shape[3]:
        raise IrisMaskError("the bilinear filler fills only square kernels.")
    factor = math.ceil(blob.shape[3] / 2)
    centre = (2 * factor - 1 - factor % 2) / (2 * factor)
    ramp = 1 - (torch.arange(blob.shape[3]) / factor - centre).abs()
    return blob.copy_(torch.outer(ramp, ramp))


_FILLERS: dict[str, Filler] = {
    "constant": lambda blob, settings, _: blob.fill_(settings.value),
    "uniform": lambda blob, settings, random: blob.uniform_(settings.min, settings.max, generator=random),
    "gaussian": lambda blob, settings, random: blob.normal_(settings.mean, settings.std, generator=random),
    "xavier": _xavier,
    "msra": _msra,
    "positive_unitball": _positive_unitball,
    "bilinear": _bilinear,
}
