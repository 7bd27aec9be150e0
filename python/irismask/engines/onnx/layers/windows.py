"""Layers that slide a window: Convolution, Deconvolution and Pooling."""

from typing import Any

import numpy as np

from irismask.engines.checks import one_each, require
from irismask.engines.onnx.graph import FLOAT, Tensor
from irismask.engines.onnx.layers.step import Step


def convolution(step: Step) -> list[Tensor]:
    settings, transposed = step.layer.convolution_param, step.layer.type == "Deconvolution"
    inputs, outputs, groups = step.image.shape[1], settings.num_output, settings.group
    kernel = one_each(settings.kernel_size, 2, "kernel_size", 0)
    strides = one_each(settings.stride, 2, "stride", 1)
    dilations = one_each(settings.dilation, 2, "dilation", 1)
    require(
        min(outputs, groups, *kernel, *strides, *dilations) > 0,
        "`num_output`, `kernel_size`, `stride`, `dilation` and `group` must be positive.",
    )
    require(inputs % groups == outputs % groups == 0, f"`group` must divide both {inputs} and {outputs} channels.")
    channels = (inputs, outputs // groups) if transposed else (outputs, inputs // groups)
    blobs = step.blobs((*channels, *kernel), *[(outputs,)] * settings.bias_term)
    return step.infer(
        "ConvTranspose" if transposed else "Conv",
        step.x,
        *map(step.graph.floats, blobs),
        kernel_shape=kernel,
        strides=strides,
        dilations=dilations,
        pads=one_each(settings.pad, 2, "pad", 0) * 2,
        group=groups,
    )


def pooling(step: Step) -> list[Tensor]:
    settings, x, tops = step.layer.pooling_param, step.image, len(step.layer.top)
    kernel, stride, pad = settings.kernel_size, settings.stride, settings.pad
    require(settings.pool != settings.STOCHASTIC, "the onnx engine lacks the `pool` STOCHASTIC. Use the caffe engine.")
    require(stride and pad < kernel, "`stride` must be positive, and `kernel_size` larger than `pad`.")
    require(
        pad or all((kernel - side) % stride < kernel for side in x.shape[2:]),
        "its `stride` puts the last window outside the bottom, where Caffe pools nothing.",
    )
    # Caffe rounds up, but starts no window in the padding. Runtimes disagree on `ceil_mode`, so this pads the end.
    end = min(pad + stride - 1, kernel - 1)
    window: dict[str, Any] = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": [pad, pad, end, end]}
    if settings.pool == settings.MAX:
        values, *indices = step.infer("MaxPool", x, outputs=tops, **window)
        return [values, *(_within_plane(step, each) for each in indices)]
    require(tops == 1, "only MAX pooling has a second top.")
    (means,) = step.infer("AveragePool", x, count_include_pad=1, **window)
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
