"""Refusing what the engine lacks, or what does not fit."""

from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from google.protobuf.message import Message

from irismask.caffeio.caffe_pb2 import LayerParameter
from irismask.engines.base import Floats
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


def refuse_other_fields(message: Message, known: Container[str], subject: str) -> None:
    for descriptor, _ in message.ListFields():
        require(
            descriptor.name in known,
            f"{subject} lacks the field `{descriptor.name}` here. Remove it, or use the caffe engine.",
        )
