"""Refusing what the engine lacks, or what does not fit."""

from collections.abc import Container, Sequence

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


def one_each(values: Sequence[int], needed: int, name: str, default: int) -> tuple[int, ...]:
    """A repeated field that is given once for each axis, once for all, or not at all."""
    require(len(values) in (0, 1, needed), f"`{name}` is given {len(values)} times, for {needed} axes.")
    return tuple(values) if len(values) == needed else (values[0] if values else default,) * needed
