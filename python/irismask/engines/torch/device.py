"""Choosing the device, and the precision of its arithmetic."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.kernels.products import fastest_products
from irismask.engines.torch.layers.operation import Forward
from irismask.errors import IrisMaskError, UsageError


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, colon, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (not colon or number.isdecimal())):
        raise UsageError(f"The torch engine runs on cpu, cuda or cuda:N, not on `{name}`.")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise IrisMaskError(f"PyTorch {torch.__version__} finds no GPU `{name}`. Check the driver, or use the CPU.")
    return torch.device(kind, int(number)) if number else torch.device(kind)


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    """The fastest arithmetic that keeps every bit. cuDNN's default, TF32, would round even pooling indices."""
    if device.type == "cuda":
        with torch.cuda.device(device), torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
            yield
    else:
        with fastest_products():
            yield


def mix_precision(graph: Graph, device: torch.device) -> None:
    """Run under bfloat16 autocast every node but those that handle pooling indices."""
    indices: set[Value] = set()
    for node in graph.nodes:
        if _passes_on_indices(node, indices):
            indices.update(node.outputs)
        else:
            node.run = _in_bfloat16(node.run, device)
            if node.layer.type == "Pooling":
                indices.update(node.outputs[1:])


def _passes_on_indices(node: Node, indices: set[Value]) -> bool:
    """Indices end where they select values: in a product, or in the fused unpooling."""
    settings = node.layer.eltwise_param
    if node.layer.type == "Unpooling" or settings.operation == settings.PROD:
        return indices.issuperset(node.inputs)
    return not indices.isdisjoint(node.inputs[:1] if node.layer.type in ("Crop", "Enlarging") else node.inputs)


def _in_bfloat16(run: Forward, device: torch.device) -> Forward:
    # A CUDA graph cannot capture autocast's cache of converted weights.
    mixed: Forward = torch.autocast(device.type, torch.bfloat16, cache_enabled=False)(run)
    return mixed
