"""Serves pycaffe over standard input and output: python worker.py cpu|gpu net DEPLOY, or ... solvers SOLVER...

This file runs in Caffe's own interpreter, which may be Python 2.7, so it imports nothing from irismask.
A message is a line of JSON, [command, [[name, shape], ...]], followed by each array as raw float32.
"""

import json
import os
import sys
import tempfile

import numpy as np

MYPY = False
if MYPY:
    from typing import IO, Any, Iterable

    Arrays = list[tuple[str, Any]]


def send(stream, command, arrays):
    # type: (IO[bytes], str, Iterable[tuple[str, Any]]) -> None
    arrays = [(name, np.ascontiguousarray(array, np.float32)) for name, array in arrays]
    stream.write((json.dumps([command, [[name, array.shape] for name, array in arrays]]) + "\n").encode("ascii"))
    for _, array in arrays:
        stream.write(array.tobytes())
    stream.flush()


def receive(stream):
    # type: (IO[bytes]) -> tuple[str, list[tuple[str, Any]]]
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    command, shapes = json.loads(line.decode("ascii"))
    arrays = []
    for name, shape in shapes:
        size = 4 * int(np.prod(shape))
        content = stream.read(size)
        if len(content) < size:
            raise EOFError
        arrays.append((name, np.frombuffer(content, np.float32).reshape(shape)))
    return command, arrays


class Deployed(object):
    def __init__(self, caffe, deploy):
        # type: (Any, str) -> None
        if any(layer.type == "Python" for layer in parse(deploy, caffe.proto.caffe_pb2.NetParameter()).layer):
            raise ValueError("the deploy net has a Python layer, and loading a model must run no code")
        self.net = caffe.Net(deploy, caffe.TEST)
        self.blobs = [(name, blob) for name in self.net.params for blob in self.net.params[name]]

    def weights(self, _):
        # type: (Arrays) -> Arrays
        return [(name, blob.data) for name, blob in self.blobs]

    def load(self, arrays):
        # type: (Arrays) -> None
        for index, (_, blob) in enumerate(self.blobs):
            blob.data[...] = arrays[index][1]

    def forward(self, arrays):
        # type: (Arrays) -> Arrays
        for name, array in arrays:
            self.net.blobs[name].data[...] = array
        self.net.forward()
        output = self.net.top_names[list(self.net.top_names)[-1]][0]
        return [(output, self.net.blobs[output].data)]


class Solving(object):
    """A solver whose Data layer is replaced by an Input, and perhaps its adversary. Paths arrive as arrays' names."""

    def __init__(self, caffe, *paths):
        # type: (Any, str) -> None
        self.solvers = [self._open(caffe, path) for path in paths]
        self.net, self.batches = self.solvers[0].net, []  # type: Any, Arrays
        self.net.before_forward(self._feed)
        for adversary in self.solvers[1:]:
            self.net.share_with(adversary.net)

    def _open(self, caffe, path):
        # type: (Any, str) -> Any
        settings = parse(path, caffe.proto.caffe_pb2.SolverParameter())
        parse(settings.net, settings.net_param)
        for name in ("net", "display", "snapshot"):
            settings.ClearField(name)
        for layer in settings.net_param.layer:
            if layer.type == "Data":
                self.records = str(layer.top[0])
                layer.type = "Input"
                layer.input_param.shape.add().dim.extend(json.loads(os.environ["IRISMASK_RECORDS_SHAPE"]))
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(str(settings))
            file.flush()
            return caffe.get_solver(file.name)

    def _feed(self, layer):
        # type: (int) -> None
        if layer == 0:
            batch = self.batches[0][1]
            self.batches = self.batches[1:] + self.batches[:1]
            self.net.blobs[self.records].reshape(*batch.shape)
            self.net.blobs[self.records].data[...] = batch

    def start(self, paths):
        # type: (Arrays) -> None
        self.net.copy_from(native(paths[0][0]))

    def restore(self, paths):
        # type: (Arrays) -> None
        for index, solver in enumerate(self.solvers):
            solver.restore(native(paths[index][0]))

    def step(self, batches):
        # type: (Arrays) -> Arrays
        self.batches = batches
        for adversary in self.solvers[1:]:
            inputs = adversary.net.inputs
            self.net.forward(end=[name for name, tops in self.net.top_names.items() if set(tops) & set(inputs)][-1])
            for name in inputs:
                adversary.net.blobs[name].data[...] = self.net.blobs[name].data
            adversary.step(1)
        self.solvers[0].step(1)
        losses = self.net.blob_loss_weights.items()
        return [("loss", sum(weight * self.net.blobs[name].data.sum() for name, weight in losses if weight))]

    def snapshot(self, _):
        # type: (Arrays) -> None
        for solver in self.solvers[::-1]:
            solver.snapshot()


def native(text):
    # type: (Any) -> Any
    return text if isinstance(text, str) else text.encode("utf-8")


def parse(path, message):
    # type: (str, Any) -> Any
    from google.protobuf import text_format

    with open(path, "rb") as file:
        text_format.Merge(file.read(), message)
    return message


def serve(mode, kind, *paths):
    # type: (str, str, str) -> None
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever Caffe prints must not land among the replies
    if not getattr(sys.flags, "safe_path", False):  # under PYTHONSAFEPATH, the first entry is PYTHONPATH's
        del sys.path[0]  # this folder's modules must not shadow Caffe's imports

    import caffe

    if mode == "gpu":
        caffe.set_mode_gpu()
    served = (Deployed if kind == "net" else Solving)(caffe, *paths)
    while True:
        try:
            command, arrays = receive(requests)
        except EOFError:
            return
        send(replies, command, getattr(served, command)(arrays) or [])


if __name__ == "__main__":
    serve(*sys.argv[1:])
