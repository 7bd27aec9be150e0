"""BatchNorm, MVN, Scale, LRN and Softmax."""

from collections.abc import Sequence

import numpy as np

from irismask.engines import ONNX_ONLY_PREDICTS, shapes
from irismask.engines.onnx.graph import Tensor
from irismask.engines.onnx.layers.step import Step
from irismask.errors import UsageError


def batch_norm(step: Step) -> list[Tensor]:
    settings, graph, x = step.layer.batch_norm_param, step.graph, step.x
    channels = x.shape[step.axis(1)]
    means, variances, (total,) = step.blobs((channels,), (channels,), (1,))
    own = not step.uses_stored_statistics
    # Forgetting nothing serves only to gather, so finalisation is stopped here, before its pass over the images.
    if own and settings.moving_average_fraction == 1:
        raise UsageError(f"its `moving_average_fraction` of 1 asks for statistics. {ONNX_ONLY_PREDICTS}")
    if own and (x.shape[0] > 1 or len(x.shape) < 3):
        centred, variance = _moments(step, [0, *range(2, len(x.shape))])
        deviation = graph.apply("Sqrt", graph.apply("Add", variance, graph.floats(settings.eps)))
        return [graph.apply("Div", centred, deviation)]
    unscaled = x, graph.floats(np.ones(channels)), graph.floats(np.zeros(channels))
    if own:
        return [graph.apply("InstanceNormalization", *unscaled, epsilon=settings.eps)]
    # Caffe stores decaying sums, and the sum of their weights.
    stored = (graph.floats(sums * (1 / total if total else 0)) for sums in (means, variances))
    return [graph.apply("BatchNormalization", *unscaled, *stored, epsilon=settings.eps)]


def mvn(step: Step) -> list[Tensor]:
    settings, graph = step.layer.mvn_param, step.graph
    centred, variance = _moments(step, range(step.axis(1 if settings.across_channels else 2), len(step.x.shape)))
    # Unlike its batch norm, Caffe's MVN adds eps after the root.
    return [graph.apply("Div", centred, graph.apply("Add", graph.apply("Sqrt", variance), graph.floats(settings.eps)))]


def _moments(step: Step, axes: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The bottom less its mean over `axes`, and its variance."""
    graph, reduced = step.graph, tuple(1 if axis in axes else side for axis, side in enumerate(step.x.shape))
    centred = graph.apply("Sub", step.x, *graph.shaped([reduced], "ReduceMean", step.x, axes=axes))
    (variance,) = graph.shaped([reduced], "ReduceMean", graph.apply("Mul", centred, centred), axes=axes)
    return centred, variance


def scale(step: Step) -> list[Tensor]:
    settings, graph, (x, *given) = step.layer.scale_param, step.graph, step.inputs
    axis, covered = shapes.scaled_axes(step)
    # ONNX lines shapes up at their last axes.
    aligned = (*covered, *[1] * (len(x.shape) - axis - len(covered)))
    operands = [graph.reshape(factor, *aligned) for factor in given]
    blobs = step.blobs(*[covered] * (1 - len(given) + settings.bias_term))
    operands += [graph.floats(blob.reshape(aligned)) for blob in blobs]
    for operator, operand in zip(("Mul", "Add"), operands, strict=False):
        x = graph.apply(operator, x, operand)
    return [x]


def lrn(step: Step) -> list[Tensor]:
    of = step.layer.lrn_param
    return step.graph.shaped([step.image()], "LRN", step.x, size=of.local_size, alpha=of.alpha, beta=of.beta, bias=of.k)


def softmax(step: Step) -> list[Tensor]:
    return [step.graph.apply("Softmax", step.x, axis=step.axis(step.layer.softmax_param.axis))]
