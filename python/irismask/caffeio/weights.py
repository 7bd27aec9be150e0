"""Caffemodels and solver states."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError, Message
from numpy.typing import NDArray

from irismask.caffeio.caffe_pb2 import BlobProto, BlobShape, LayerParameter, NetParameter, SolverState, V1LayerParameter
from irismask.errors import IrisMaskError
from irismask.files import write_bytes

Weights = dict[str, list[NDArray[np.float32]]]
"""The blobs of each layer that has any, by the layer's name."""

_TYPES_WITH_BLOBS = ("Convolution", "Deconvolution", "InnerProduct", "BatchNorm", "Scale", "Bias", "PReLU")


def to_array(blob: BlobProto) -> NDArray[np.float32]:
    shape = blob.shape.dim if blob.HasField("shape") else (blob.num, blob.channels, blob.height, blob.width)
    return np.frombuffer(blob.data, "<f4").reshape(tuple(shape)).astype(np.float32)


def to_blob_proto(array: NDArray[np.float32]) -> BlobProto:
    return BlobProto(shape=BlobShape(dim=array.shape), data=np.asarray(array, "<f4").tobytes())


def read_weights(path: Path) -> Weights:
    net = _parse(path, NetParameter())
    layers: list[LayerParameter | V1LayerParameter] = [*net.layer, *net.layers]
    try:
        weights = {layer.name: [to_array(blob) for blob in layer.blobs] for layer in layers if layer.blobs}
    except ValueError as error:
        raise _damaged(path) from error
    if not weights:
        raise _damaged(path)
    return weights


def read_blob(path: Path) -> NDArray[np.float32]:
    """A binaryproto, such as a mean image."""
    try:
        return to_array(_parse(path, BlobProto()))
    except (ValueError, IrisMaskError) as error:
        raise IrisMaskError(f"{path} is cut short, or is not a binaryproto.") from error


def write_weights(path: Path, weights: Weights) -> None:
    net = NetParameter()
    for name, arrays in weights.items():
        net.layer.add(name=name, blobs=map(to_blob_proto, arrays))
    write_bytes(path, net.SerializeToString())


def check_weights(weights: Weights, expected: Mapping[str, Sequence[Iterable[int]]]) -> None:
    """Refuse weights that do not match a net's blob shapes. Caffe passes over layers that either side lacks."""
    for layer, shapes in expected.items():
        wanted = [tuple(shape) for shape in shapes]
        found = [array.shape for array in weights.get(layer, [])]
        if found != wanted:
            raise IrisMaskError(
                f"The weights do not fit the net: layer {layer} needs blobs of shape {wanted}, but they hold "
                f"{found or 'none'}. Use the prototxt that they were trained with"
                f"{'' if found else ', or restore the caffemodel if it was cut short'}."
            )
    if left_out := [layer for layer in weights if layer not in expected]:
        raise IrisMaskError(
            f"The net lacks the trained layer {', '.join(left_out)}. Use the prototxt that it was trained with."
        )


def ends_early(layers: Collection[str], net: NetParameter) -> bool:
    """Whether these are the net's first layers and no more. A caffemodel cut between two layers still parses."""
    is_held = [
        layer.name in layers
        for layer in net.layer
        if layer.type in _TYPES_WITH_BLOBS
        and len(layer.bottom) == 1
        and layer.convolution_param.weight_filler.type != "bilinear"
    ]
    has_others = not {layer.name for layer in net.layer}.issuperset(layers)
    return not (has_others or all(is_held)) and is_held == sorted(is_held, reverse=True)


def all_finite(weights: Weights) -> bool:
    return all(np.isfinite(array).all() for arrays in weights.values() for array in arrays)


def read_solver_state(path: Path) -> SolverState:
    state = _parse(path, SolverState())
    if not state.history:
        raise _damaged(path)
    return state


def write_solver_state(path: Path, state: SolverState) -> None:
    write_bytes(path, state.SerializeToString())


def _parse[M: Message](path: Path, message: M) -> M:
    try:
        message.ParseFromString(path.read_bytes())
    except DecodeError as error:
        raise _damaged(path) from error
    return message


def _damaged(path: Path) -> IrisMaskError:
    return IrisMaskError(
        f"{path} is cut short, or is not a Caffe {path.suffix[1:]}. Restore it or use another snapshot."
    )
