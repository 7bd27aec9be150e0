"""The mean and the scale that a model's images were given: from its two files, or from the user for a script's."""

import math
import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from irismask.caffeio.fork_pb2 import SavedLayer, Transform
from irismask.caffeio.weights import read_blob
from irismask.convert.importing.structure import Structure
from irismask.engines.base import Floats
from irismask.errors import IrisMaskError, UsageError

Mean = Sequence[float] | Path
"""One value, one for each channel in BGR order, or a binaryproto."""

_ROUNDING = 0.5


class Preprocessing(NamedTuple):
    mean: Floats
    """C×1×1, or C×H×W from a file. It is subtracted first."""
    scale: float
    origin: Mean


def find_preprocessing(
    structure: Structure, saved: Sequence[SavedLayer], files: Sequence[Path], channels: int, given: Mean | None
) -> Preprocessing:
    transform = _transform(structure, saved, files[-1])
    is_trained_net = structure.source.transform is not None or any(layer.type.endswith("Data") for layer in saved)
    if given is None and structure.passes_sizes and not is_trained_net:
        raise UsageError(
            "This is IrisSegBenchmark's form of SegNet, whose script subtracts a mean, and neither file states one. "
            "Give --mean 104.008,116.669,122.679 for that script's, or --mean 0."
        )
    stated = list(transform.mean_value)
    origin = given or (_locate(transform.mean_file, files) if transform.mean_file else stated or [0])
    mean = _read(origin, channels)
    if stated and np.abs(mean - _read(stated, channels)).max() > _ROUNDING:
        raise UsageError(
            f"The model was trained with the mean {', '.join(f'{v:g}' for v in stated)}. Leave out --mean."
        )
    return Preprocessing(mean, transform.scale, origin)


def _transform(structure: Structure, saved: Sequence[SavedLayer], caffemodel: Path) -> Transform:
    """A caffemodel keeps the data layers that trained it. The labels may have one of their own."""
    transform = structure.source.transform
    for layer in [layer for layer in saved if structure.source.top in layer.top] or saved:
        if layer.HasField("transform_param"):
            if transform is not None and _arithmetic(layer.transform_param) != _arithmetic(transform):
                raise IrisMaskError(
                    f"{caffemodel} was made with a mean or scale, in the transform_param of layer {layer.name!r}, "
                    "that is not the prototxt's. Give the prototxt that it was trained with."
                )
            transform = layer.transform_param
    return Transform() if transform is None else transform


def _arithmetic(transform: Transform) -> tuple[float, list[float], bool]:
    return transform.scale, list(transform.mean_value), bool(transform.mean_file)


def _locate(mean_file: bytes, files: Sequence[Path]) -> Path:
    named = os.fsdecode(mean_file)
    for place in (*(file.parent / PureWindowsPath(named).name for file in files), Path(named)):
        if os.path.isfile(place):  # noqa: PTH113 (Path's raises for a folder that may not be read)
            return place
    raise UsageError(f"The model's mean_file, {named}, is neither there nor beside its files. Name it with --mean.")


def _read(origin: Mean, channels: int) -> Floats:
    mean = read_blob(origin) if isinstance(origin, Path) else np.array(origin, np.float32).reshape(-1, 1, 1)
    if not (mean.ndim >= 3 and math.prod(mean.shape[:-2]) in (1, channels)):
        raise UsageError(f"The net takes {channels} channel(s). Give the mean once, or once for each, not as {origin}.")
    if not (mean.size and np.isfinite(mean).all()):
        raise UsageError(f"The mean {origin} is not made of finite numbers.")
    return np.broadcast_to(mean.reshape(-1, *mean.shape[-2:]), (channels, *mean.shape[-2:]))
