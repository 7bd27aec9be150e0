"""Nets and solvers as text."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from google.protobuf.message import Message

from irismask.caffeio.caffe_pb2 import NetParameter, SolverParameter
from irismask.errors import IrisMaskError


def read_net(path: Path, *, strict: bool = True) -> NetParameter:
    """Parse a net. A field that irismask's schema lacks is refused by name, or skipped if not `strict`."""
    return _read(path, NetParameter(), strict)


def read_solver(path: Path, *, strict: bool = True) -> SolverParameter:
    return _read(path, SolverParameter(), strict)


def _read[M: Message](path: Path, message: M, strict: bool) -> M:
    kind: Any = type(message)
    try:
        message.CopyFrom(_parse(path.read_text(encoding="utf-8-sig"), kind, strict))
        return message
    except text_format.ParseError as error:
        if unknown := re.search(r'"irismask\.(\w+)" has no field named "(\w+)"', str(error)):
            raise IrisMaskError(
                f"{path}, line {error.GetLine()}: the torch and onnx engines and `irismask finalise` lack the field "
                f"`{unknown[2]}` of {unknown[1]}. Check its spelling, remove it, or train and predict with Caffe."
            ) from error
        raise IrisMaskError(f"{path} is not a valid prototxt, at line {error}") from error
    except UnicodeDecodeError as error:
        raise IrisMaskError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


@lru_cache(8)
def _parse(text: str, kind: Any, strict: bool) -> Any:
    """Loading a model reads its net several times, and protobuf parses text in Python."""
    if not strict:
        with suppress(text_format.ParseError):
            return _parse(text, kind, True)
    return text_format.Parse(text, kind(), allow_unknown_field=not strict)


def to_text(message: Message) -> str:
    """Caffe's text format, with each of a layer's parameter blocks on one line."""
    text = text_format.MessageToString(message)
    return re.sub(r"^  \w+ \{\n.*?^  \}$", lambda block: re.sub(r"\n *", " ", block[0]), text, flags=re.M | re.S)


def is_in_phase(layer: Any, phase: int) -> bool:
    """By its `include` and `exclude` rules. The layer may be of SegNet's fork's schema."""
    if layer.include and layer.exclude:
        raise IrisMaskError(f"Give layer {layer.name} `include` or `exclude` rules, not both.")
    matches = any(not rule.HasField("phase") or rule.phase == phase for rule in layer.include or layer.exclude)
    return matches if layer.include else not matches
