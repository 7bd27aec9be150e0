"""Finding the four layers with which stock Caffe repeats each pixel, for which ONNX has one node."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from irismask.caffeio.caffe_pb2 import LayerParameter
from irismask.engines.onnx.layers.shapes import ENLARGE

_TYPES = ["Reshape", "Tile", "Tile", "Reshape"]


def join_enlargements(layers: Sequence[LayerParameter]) -> Iterator[LayerParameter]:
    """Match by structure and settings, never by name. Where an edit breaks the pattern, the plain layers stay."""
    readers = Counter(bottom for layer in layers for bottom in layer.bottom)
    at = 0
    while at < len(layers):
        chain = layers[at : at + len(_TYPES)]
        if _is_enlargement(chain) and all(readers[layer.top[0]] == 1 for layer in chain[:-1]):
            first, tile, _, last = chain
            yield LayerParameter(
                name=last.name, type=ENLARGE, bottom=first.bottom, top=last.top, tile_param=tile.tile_param
            )
            at += len(chain)
        else:
            yield layers[at]
            at += 1


def _is_enlargement(chain: Sequence[LayerParameter]) -> bool:
    if [layer.type for layer in chain] != _TYPES or any(len(each.bottom) != 1 or len(each.top) != 1 for each in chain):
        return False
    first, columns, rows, last = chain
    return (
        all(before.top == after.bottom for before, after in pairwise(chain))
        and _reshapes_to(first, [0, 0, 0, 0, 1])
        and (columns.tile_param.axis, rows.tile_param.axis) == (4, 3)
        and columns.tile_param.tiles == rows.tile_param.tiles > 0
        and _reshapes_to(last, [0, 0, -1, 0])
    )


def _reshapes_to(layer: LayerParameter, sides: list[int]) -> bool:
    settings = layer.reshape_param
    return (list(settings.shape.dim), settings.axis, settings.num_axes) == (sides, 0, -1)
