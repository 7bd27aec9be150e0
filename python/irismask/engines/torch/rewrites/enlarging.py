"""Repeating each element 2×2, which a prototxt spells out in five layers, as one interpolation."""

from torch import Tensor
from torch.nn import functional

from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.rewrites.matching import MismatchError, expect, made_by


def fuse_enlarging(graph: Graph) -> None:
    for place, node in enumerate(graph.nodes):
        if node.layer.type == "Crop":
            try:
                source = before_enlarging(graph, node.outputs[0])
            except MismatchError:
                continue
            graph.nodes[place] = Node.derived(
                "Enlarging", node.layer.name, _enlarge, [source, node.inputs[1]], node.outputs
            )


def _enlarge(x: Tensor, like: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(x, scale_factor=2)
    return doubled[:, :, : like.shape[2], : like.shape[3]]


def before_enlarging(graph: Graph, value: Value) -> Value:
    """Match the layers by the shapes that they give."""
    crop = made_by(graph, value, "Crop")
    planes = made_by(graph, crop.inputs[0], "Reshape")
    rows = made_by(graph, planes.inputs[0], "Tile")
    columns = made_by(graph, rows.inputs[0], "Tile")
    axis = made_by(graph, columns.inputs[0], "Reshape")
    source = axis.inputs[0]
    expect(len(source.shape) == 4 and not any(crop.layer.crop_param.offset) and value.shape[:2] == source.shape[:2])
    batch, channels, height, width = source.shape
    expect(axis.outputs[0].shape == (batch, channels, height, width, 1))
    expect(columns.outputs[0].shape == (batch, channels, height, width, 2))
    expect(rows.outputs[0].shape == (batch, channels, height, 2 * width, 2))
    expect(planes.outputs[0].shape == (batch, channels, 2 * height, 2 * width))
    return source
