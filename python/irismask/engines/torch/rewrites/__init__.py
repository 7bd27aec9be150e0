"""Changes to a graph that keep its function. They match structure and settings, never names."""

import torch

from irismask.engines.torch.graph import Graph
from irismask.engines.torch.kernels.allocator import keep_freed_memory
from irismask.engines.torch.rewrites.batch_norm import fuse_batch_norms
from irismask.engines.torch.rewrites.convolutions import choose_convolutions
from irismask.engines.torch.rewrites.enlarging import fuse_enlarging
from irismask.engines.torch.rewrites.folding import fold_linear_layers
from irismask.engines.torch.rewrites.unpooling import fuse_unpooling


def rewrite(graph: Graph, *, training: bool, device: torch.device, mixed: bool) -> None:
    """A deploy net's weights must be loaded first, since folding reads them."""
    # Some of the CPU's kernels branch on the data, which a CUDA graph cannot capture.
    on_cpu = device.type == "cpu"
    if on_cpu:
        keep_freed_memory()
    fuse_unpooling(graph)
    fuse_enlarging(graph)
    _drop_unused_nodes(graph)
    if not training:
        fold_linear_layers(graph)
    fuse_batch_norms(graph, with_readers=on_cpu and not mixed)
    choose_convolutions(graph, training=training, on_cpu=on_cpu, mixed=mixed)


def _drop_unused_nodes(graph: Graph) -> None:
    needed, kept = set(graph.results), []
    for node in reversed(graph.nodes):
        # A batch norm gathers statistics even if nothing reads its top.
        if node.layer.type == "BatchNorm" or not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            kept.append(node)
    graph.nodes = kept[::-1]
