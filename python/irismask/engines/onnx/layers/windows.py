"""Layers that slide a window: Convolution, Deconvolution and Pooling."""

import math
from typing import Any

import numpy as np

from irismask.engines import shapes
from irismask.engines.onnx.graph import FLOAT, Tensor
from irismask.engines.onnx.layers import tiled
from irismask.engines.onnx.layers.step import Step


def convolution(step: Step) -> list[Tensor]:
    settings, (weight, stride, pad, dilation, top) = step.layer.convolution_param, shapes.convolved(step)
    blobs = step.blobs(weight, *[(settings.num_output,)] * settings.bias_term)
    is_plain = step.layer.type == "Convolution" and {*stride, *dilation, settings.group, top[0]} == {1}
    is_square = weight[2] == weight[3] and pad[0] == pad[1]
    if step.may_tile and is_plain and is_square and (tile := tiled.worthwhile_tile(weight, top)):
        return [tiled.convolve(step.graph, step.x, blobs, pad[0], top, tile)]
    operator = "ConvTranspose" if step.layer.type == "Deconvolution" else "Conv"
    window = {"kernel_shape": weight[2:], "strides": stride, "dilations": dilation, "pads": pad * 2}
    return step.graph.shaped([top], operator, step.x, *map(step.graph.floats, blobs), group=settings.group, **window)


def pooling(step: Step) -> list[Tensor]:
    settings, x, tops = step.layer.pooling_param, step.x, [shapes.pooled(step)] * len(step.layer.top)
    kernel, stride, pad = settings.kernel_size, settings.stride, settings.pad
    if (settings.pool, kernel, stride) == (settings.MAX, 1, 1):
        # Every pixel wins its own window, which is how a net numbers its pixels.
        numbers = step.graph.floats(np.arange(math.prod(x.shape[2:])).reshape(x.shape[2:]))
        return [x, *step.graph.shaped([x.shape], "Expand", numbers, step.graph.integers(x.shape))][: len(tops)]
    # Caffe rounds up, but starts no window in the padding. Runtimes disagree on `ceil_mode`, so this pads the end.
    end = min(pad + stride - 1, kernel - 1)
    window: dict[str, Any] = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [pad, pad, end, end]}
    if settings.pool == settings.MAX:
        values, *indices = step.graph.shaped(tops, "MaxPool", x, **window)
        return [values, *(_within_plane(step, each) for each in indices)]
    (means,) = step.graph.shaped(tops, "AveragePool", x, count_include_pad=1, **window)
    # Caffe's divisor counts the padding, but not what rounding up adds beyond it.
    rows, columns = (
        kernel / np.minimum(kernel, side + 2 * pad - stride * np.arange(windows))
        for side, windows in zip(x.shape[2:], means.shape[2:], strict=True)
    )
    return [step.graph.apply("Mul", means, step.graph.floats(np.outer(rows, columns)))]


def _within_plane(step: Step, indices: Tensor) -> Tensor:
    """ONNX numbers the whole blob, which floats cannot do exactly. So Caffe's numbers are worked out in integers."""
    batch, channels, height, width = step.x.shape
    plane_starts = np.arange(batch * channels, dtype=np.int64).reshape(batch, channels, 1, 1) * (height * width)
    return step.graph.apply("Cast", step.graph.apply("Sub", indices, step.graph.integers(plane_starts)), to=FLOAT)
