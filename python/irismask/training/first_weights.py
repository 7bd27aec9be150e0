"""The weights that a training starts from."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask import __version__, runs
from irismask.caffeio.caffe_pb2 import ConvolutionParameter, NetParameter
from irismask.caffeio.prototxt import read_net
from irismask.caffeio.weights import Weights, ends_early, read_weights
from irismask.errors import IrisMaskError, UsageError
from irismask.inference.models import BUNDLED, bundled_models, find_run
from irismask.nets.recipes import IMAGENET, Recipe
from irismask.runs.folder import Run
from irismask.runs.record import DataRecord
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


def first_weights_data(source: str | None) -> DataRecord:
    """What the source was trained on. A caffemodel outside a run does not tell."""
    if source is None or source == IMAGENET:
        return DataRecord(has_all_digests=True)
    try:
        return find_run(source)[0].record.data
    except UsageError:
        return DataRecord()


def starts_from(run: Run, source: str | None) -> bool:
    """Whether the run began with the source's weights: by their content, if both are there to compare."""
    named, kept = run.record.settings.first_weights, run.folder / runs.FIRST_WEIGHTS
    if source is None or named is None or IMAGENET in (source, named):
        return source == named
    is_bundled = source in bundled_models() or Path(source).parent == BUNDLED
    # An upgrade may have replaced a bundled model.
    is_replaced = is_bundled and run.record.versions["irismask"] != __version__
    if is_replaced or not (is_bundled or Path(source).expanduser().exists()):
        return Path(source).name == named
    found = first_weights(source, read_net(run.folder / runs.DEPLOY_NET, strict=False))
    stored = read_weights(kept) if kept.exists() else {}
    return found.keys() == stored.keys() and all(
        all(map(np.array_equal, found[name], stored[name], strict=False)) for name in found
    )


def refuse_cut_weights(recipe: Recipe, taken: Weights, net: NetParameter) -> None:
    """The layers that a cut caffemodel has lost would silently start at random."""
    source = recipe.first_weights
    if source is None or source == IMAGENET or not ends_early(taken, net):
        return
    layers = list(_read(source))
    if ends_early(layers, net) and layers[-1] not in recipe.backbone_ends:
        raise IrisMaskError(f"{source} is cut short: its weights end at the layer {layers[-1]}. Copy it again.")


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
