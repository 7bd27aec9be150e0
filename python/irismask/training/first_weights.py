"""The weights that a training starts from."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.caffe_pb2 import ConvolutionParameter, NetParameter
from irismask.caffeio.weights import Weights, read_weights
from irismask.errors import UsageError
from irismask.inference.models import find_run
from irismask.nets.recipes import IMAGENET
from irismask.runs.seen import Exposure
from irismask.training.imagenet import download_vgg16


def first_weights(source: str | None, net: NetParameter) -> Weights:
    """The layers of `net` that do not start from their fillers. `source` is a bundled model, a run or a caffemodel."""
    # Caffe's bilinear filler fills every pair of channels, which would make the classes' scores equal.
    weights = {
        layer.name: [_bilinear_diagonal(layer.convolution_param)]
        for layer in net.layer
        if layer.convolution_param.weight_filler.type == "bilinear"
    }
    if source is None:
        return weights
    found = _read(source)
    shared = [layer for layer in net.layer if layer.name in found]
    if not shared:
        raise UsageError(f"{source} has none of the layers of {net.name}. Give --weights a model of the same net.")
    # Stock BatchNorm has three blobs, and the fork's BN layer of the same name two.
    if any(layer.type == "BatchNorm" and len(found[layer.name]) == 2 for layer in shared):
        raise UsageError(
            f"{source} is from SegNet's fork of Caffe. Run `irismask import`, and give --weights that run."
        )
    for layer in shared:
        weights[layer.name] = found[layer.name]
        if layer.type == "Convolution":
            weights[layer.name] = _as_convolution(found[layer.name], layer.convolution_param, f"{source}: {layer.name}")
    return weights


def inherited_subjects(source: str | None) -> list[str]:
    """The subjects that the source was trained on. A caffemodel outside a run does not tell."""
    try:
        return sorted(Exposure(find_run(source)[0]).subjects()) if source and source != IMAGENET else []
    except UsageError:
        return []


def _read(source: str) -> Weights:
    if source == IMAGENET:
        return download_vgg16()
    path = Path(source).expanduser()
    return read_weights(path) if path.is_file() else find_run(source)[0].checkpoint().weights


def _as_convolution(
    blobs: list[NDArray[np.float32]], settings: ConvolutionParameter, name: str
) -> list[NDArray[np.float32]]:
    """VGG-16's own caffemodel holds fc6 and fc7 as matrices, and its biases with four axes."""
    (side,), outputs = settings.kernel_size, settings.num_output
    kernel, *biases = blobs
    if outputs not in kernel.shape or kernel.size % (outputs * side**2) or any(bias.size != outputs for bias in biases):
        raise UsageError(f"{name} has the shape {kernel.shape}, which does not fit {outputs} kernels of {side}×{side}.")
    return [kernel.reshape(outputs, -1, side, side), *(bias.ravel() for bias in biases)]


def _bilinear_diagonal(settings: ConvolutionParameter) -> NDArray[np.float32]:
    (side,) = settings.kernel_size
    ramp = 1 - np.abs(np.arange(side) - (side - 1) / 2) / (side / 2)
    return np.asarray(np.eye(settings.num_output)[:, :, None, None] * np.outer(ramp, ramp), np.float32)
