"""BatchNorm, MVN, Scale, LRN and Softmax."""

from collections.abc import Sequence

import numpy as np

from irismask.engines import ONNX_ONLY_PREDICTS
from irismask.engines.checks import require
from irismask.engines.onnx.graph import Tensor
from irismask.engines.onnx.layers.step import Step
from irismask.errors import UsageError


def batch_norm(step: Step) -> list[Tensor]:
    settings, graph, x = step.layer.batch_norm_param, step.graph, step.x
    channels = x.shape[step.axis(1)]
    means, variances, (total,) = step.blobs((channels,), (channels,), (1,))
    own = not settings.use_global_stats if settings.HasField("use_global_stats") else step.training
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
    centred = step.graph.apply("Sub", step.x, *step.infer("ReduceMean", step.x, axes=axes))
    (variance,) = step.infer("ReduceMean", step.graph.apply("Mul", centred, centred), axes=axes)
    return centred, variance


def scale(step: Step) -> list[Tensor]:
    settings, graph, (x, *given) = step.layer.scale_param, step.graph, step.bottoms
    axis = step.axis(settings.axis)
    axes = len(given[0].shape) if given else len(x.shape) - axis if settings.num_axes == -1 else settings.num_axes
    covered = x.shape[axis : axis + axes]
    fits = len(covered) == axes and all(factor.shape == covered for factor in given)
    require(fits, f"its scale does not fit shape {x.shape} at axis {axis}.")
    # ONNX lines shapes up at their last axes.
    aligned = (*covered, *[1] * (len(x.shape) - axis - axes))
    operands = [step.infer("Reshape", factor, graph.integers(aligned))[0] for factor in given]
    blobs = step.blobs(*[covered] * (1 - len(given) + settings.bias_term))
    operands += [graph.floats(blob.reshape(aligned)) for blob in blobs]
    for operator, operand in zip(("Mul", "Add"), operands, strict=False):
        x = graph.apply(operator, x, operand)
    return [x]


def lrn(step: Step) -> list[Tensor]:
    of = step.layer.lrn_param
    return step.infer("LRN", step.image, size=of.local_size, alpha=of.alpha, beta=of.beta, bias=of.k)


def softmax(step: Step) -> list[Tensor]:
    return [step.graph.apply("Softmax", step.x, axis=step.axis(step.layer.softmax_param.axis))]
