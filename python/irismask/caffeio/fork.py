"""The files of SegNet's forks of Caffe."""

import codecs
import re
from collections.abc import Collection
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import DecodeError

from irismask.caffeio.fork_pb2 import Net, SavedLayer, SavedNet
from irismask.errors import IrisMaskError, UsageError

_OWN_TYPES = ("BN", "Upsample")


def read_fork_net(path: Path, supported_types: Collection[str]) -> Net:
    """Parse a prototxt, refusing by name any other type of layer and any field that the schema lacks."""
    text = _decode(path)
    try:
        # An unknown field is most often the settings of an unknown layer, and then the layer is the cause to report.
        _check_types(path, text_format.Parse(text, Net(), allow_unknown_field=True), supported_types)
        return text_format.Parse(text, Net())
    except text_format.ParseError as error:
        if unknown := re.search(r'has no field named "(\w+)"', str(error)):
            raise IrisMaskError(
                f"{path}, line {error.GetLine()}: the field `{unknown[1]}` cannot be imported. "
                "Check its spelling, or remove it if it does not change what the net predicts."
            ) from error
        raise IrisMaskError(f"{path} is cut short or is not a valid prototxt, at line {error!s:.200}") from error
    except RecursionError as error:
        raise IrisMaskError(f"{path} is not a valid prototxt: its blocks are nested too deeply.") from error


def read_saved_layers(path: Path) -> list[SavedLayer]:
    """The layers of the net that saved a caffemodel. `read_weights` gives their blobs."""
    try:
        return list(SavedNet.FromString(path.read_bytes()).layer)
    except DecodeError as error:
        raise IrisMaskError(f"{path} is cut short, or is not a caffemodel of SegNet's Caffe.") from error


def _decode(path: Path) -> str:
    content = path.read_bytes()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Caffe takes comments and paths in any encoding.
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    if "\0" in text:
        raise UsageError(f"{path} is not text. Give the prototxt first, and then the caffemodel.")
    return re.sub(r"\r\n?", "\n", text)


def _check_types(path: Path, net: Net, supported_types: Collection[str]) -> None:
    if not net.layer:
        raise IrisMaskError(f"{path} has no `layer` blocks. Give the net's training or inference file, not its solver.")
    if not any(layer.type in _OWN_TYPES for layer in net.layer):
        raise IrisMaskError(
            f"{path} has no BN or Upsample layer, so it is a net of stock Caffe and not of SegNet's fork. "
            "If irismask wrote it, give its run's folder to --model instead."
        )
    for layer in net.layer:
        if layer.type not in supported_types:
            raise IrisMaskError(
                f"{path}: layer {layer.name!r} has the type {layer.type!r}, which cannot be imported. "
                f"These can: {', '.join(supported_types)}."
            )
