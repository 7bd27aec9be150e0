"""Refusing what the engine lacks, or what does not fit."""

from collections.abc import Container

from google.protobuf.message import Message

from irismask.errors import IrisMaskError


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise IrisMaskError(otherwise)


def refuse_other_fields(message: Message, known: Container[str], subject: str) -> None:
    for descriptor, _ in message.ListFields():
        require(
            descriptor.name in known,
            f"{subject} lacks the field `{descriptor.name}` here. Remove it, or use the caffe engine.",
        )
