"""Refusing what the engine lacks, or what does not fit."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from google.protobuf.message import Message

from irismask.caffeio.caffe_pb2 import LayerParameter
from irismask.engines.base import Floats, Shape
from irismask.errors import IrisMaskError


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise IrisMaskError(otherwise)


@contextmanager
def blaming(layer: LayerParameter) -> Iterator[None]:
    try:
        yield
    except IrisMaskError as error:
        raise type(error)(f"Layer {layer.name} ({layer.type}): {error}") from error


def check_input(name: str, array: Floats, inputs: Mapping[str, Any]) -> None:
    require(name in inputs, f"The net has no input `{name}`. Its inputs are {', '.join(inputs)}.")
    shape = inputs[name].shape
    require(array.shape == shape, f"The input `{name}` must have shape {shape}, not {array.shape}.")


def axis_of(bottom: Shape, axis: int) -> int:
    """Counted from the front."""
    require(-len(bottom) <= axis < len(bottom), f"its bottom, of shape {bottom}, has no axis {axis}.")
    return axis % len(bottom)


def refuse_other_fields(message: Message, known: Container[str], subject: str) -> None:
    for descriptor, _ in message.ListFields():
        require(
            descriptor.name in known,
            f"{subject} lacks the field `{descriptor.name}` here. Remove it, or use the caffe engine.",
        )


def one_each(values: Sequence[int], needed: int, name: str, default: int) -> tuple[int, ...]:
    """A repeated field that is given once for each axis, once for all, or not at all."""
    require(len(values) in (0, 1, needed), f"`{name}` is given {len(values)} times, for {needed} axes.")
    return tuple(values) if len(values) == needed else (values[0] if values else default,) * needed
