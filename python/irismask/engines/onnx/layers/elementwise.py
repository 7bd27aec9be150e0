"""Layers that treat each element alone."""

from collections.abc import Callable
from functools import partial, reduce

from irismask.engines import shapes
from irismask.engines.checks import require
from irismask.engines.onnx.graph import FLOAT, OnnxGraph, Tensor
from irismask.engines.onnx.layers.step import Step


def plain(operator: str) -> Callable[[Step], list[Tensor]]:
    return lambda step: [step.graph.apply(operator, step.x)]


def eltwise(step: Step) -> list[Tensor]:
    settings, coefficients = step.layer.eltwise_param, shapes.eltwise_coefficients(step)
    terms = [_unless(1, step.graph, "Mul", *pair) for pair in zip(step.inputs, coefficients, strict=True)]
    operator = {settings.SUM: "Add", settings.PROD: "Mul", settings.MAX: "Max"}[settings.operation]
    return [reduce(partial(step.graph.apply, operator), terms)]


def power(step: Step) -> list[Tensor]:
    settings, graph = step.layer.power_param, step.graph
    base = _unless(0, graph, "Add", _unless(1, graph, "Mul", step.x, settings.scale), settings.shift)
    return [_unless(1, graph, "Pow", base, settings.power)]


def threshold(step: Step) -> list[Tensor]:
    above = step.graph.apply("Greater", step.x, step.graph.floats(step.layer.threshold_param.threshold))
    return [step.graph.apply("Cast", above, to=FLOAT)]


def relu(step: Step) -> list[Tensor]:
    slope = step.layer.relu_param.negative_slope
    return [step.graph.apply("LeakyRelu", step.x, alpha=slope) if slope else step.graph.apply("Relu", step.x)]


def dropout(step: Step) -> list[Tensor]:
    require(not step.training, "the onnx engine draws no dropout masks. Use the torch or the caffe engine.")
    return [step.x]


def _unless(neutral: float, graph: OnnxGraph, operator: str, x: Tensor, operand: float) -> Tensor:
    return x if operand == neutral else graph.apply(operator, x, graph.floats(operand))
