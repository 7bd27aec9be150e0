"""One open net for all the threads of a process, and another for each process that is forked from it."""

import ctypes
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.prototxt import read_net, to_text
from irismask.caffeio.weights import read_weights
from irismask.data.frames import Size
from irismask.engines.base import Engine, Floats, Net
from irismask.errors import IrisMaskError
from irismask.host import after_fork
from irismask.nets.builder import IMAGE_INPUT
from irismask.runs.folder import Checkpoint


def image_input(blob: NDArray[np.uint8]) -> dict[str, Floats]:
    return {IMAGE_INPUT: blob[None].astype(np.float32)}


class SharedNet:
    def __init__(self, engine: Engine, deploy: Path, checkpoint: Checkpoint, size: Size | None = None) -> None:
        """With a `size`, its input has that in place of the prototxt's, and it is opened on first use."""
        self._engine, self._deploy, self._weights = engine, deploy.absolute(), checkpoint.path.absolute()
        self._layers, self._stamps = list(checkpoint.weights), self._stamp_files()
        self._lock, self._is_closed = threading.RLock(), False
        self._close_net = weakref.finalize(self, lambda: None)
        self._net: Net | None = None
        self._resized = size and (_with_input_size(deploy, size), checkpoint.weights)
        if not size:
            self._keep(engine.open(deploy, checkpoint.weights))
        _LIVING.add(self)

    @contextmanager
    def held(self) -> Iterator[Net]:
        """The net, for a sequence of passes that build on each other's inputs."""
        with self._lock:
            if self._is_closed:
                raise IrisMaskError("This segmenter is closed. Use it inside its `with` block, or load it again.")
            try:
                yield self._net or self._reopen()
            except BaseException:
                # After Ctrl-C, Caffe's next answer would be the last image's.
                self._net = None
                self._close_net()
                raise

    def forward(self, inputs: Mapping[str, Floats]) -> Floats:
        """One pass, given every input."""
        with self.held() as net:
            if not net.passes_may_overlap:
                return net.forward(inputs)
        return net.forward(inputs)

    def close(self) -> None:
        with self._lock:
            self._is_closed, self._net = True, None
            self._close_net()

    def files(self) -> tuple[Path, Path]:
        """The weights and the prototxt, if they still hold what was loaded."""
        if self._stamp_files() != self._stamps:
            raise IrisMaskError(f"{self._weights} or {self._deploy} has changed since it was loaded. Load it again.")
        return self._weights, self._deploy

    def _stamp_files(self) -> list[tuple[int, int]]:
        states = [path.stat() for path in (self._weights, self._deploy) if path.exists()]
        return [(state.st_size, state.st_mtime_ns) for state in states]

    def _reopen(self) -> Net:
        if self._resized:
            with TemporaryDirectory() as scratch:
                (path := Path(scratch, self._deploy.name)).write_text(self._resized[0], encoding="utf-8")
                return self._keep(self._engine.open(path, self._resized[1]))
        weights, deploy = self.files()
        stored = read_weights(weights)
        return self._keep(self._engine.open(deploy, {name: stored[name] for name in self._layers}))

    def _keep(self, net: Net) -> Net:
        self._net, self._close_net = net, weakref.finalize(self, net.close)
        return net


def _with_input_size(deploy: Path, size: Size) -> str:
    net = read_net(deploy, strict=False)
    for layer in net.layer:
        for top, shape in zip(layer.top, layer.input_param.shape, strict=False):
            if top == IMAGE_INPUT:
                shape.dim[2:] = size.height, size.width
    return to_text(net)


def _leave_nets_to_the_parent() -> None:
    for shared in _LIVING:
        # Freeing the copy would wait for threads that a fork does not bring along, so it is never freed.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(shared._net))
        shared._close_net.detach()
        shared._lock, shared._net = threading.RLock(), None


_LIVING = weakref.WeakSet[SharedNet]()
after_fork(_leave_nets_to_the_parent)
