"""Reading records and drawing noise, ahead of a GPU that would otherwise wait for them."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import count

import torch

from irismask.engines.base import Feed
from irismask.engines.checks import require
from irismask.engines.torch.graph import Graph
from irismask.engines.torch.solvers import Batch


def feed_data_layer(graph: Graph, feed: Feed) -> None:
    sources = [node.inputs[0] for node in graph.nodes if node.layer.type == "Data"]
    require(len(sources) == 1, "A net that is fed augmented images must have one Data layer.")
    graph.streams[sources[0]] = lambda start: (torch.from_numpy(feed(number)) for number in count(start))


def step_batches(graph: Graph, start: int, passes: int) -> Generator[list[Batch]]:
    """For each step from `start` on, what its passes are fed. The tensors are on the CPU."""
    with ExitStack() as stack:
        streams = {
            value: stack.enter_context(closing(stream(start * passes))) for value, stream in graph.streams.items()
        }
        while True:
            yield [{value: next(stream) for value, stream in streams.items()} for _ in range(passes)]


def prefetched[T](items: Iterator[T]) -> Generator[T]:
    """The items of an endless iterator, each made in another thread while the one before is in use."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        coming = thread.submit(next, items)
        while True:
            item, coming = coming.result(), thread.submit(next, items)
            yield item
