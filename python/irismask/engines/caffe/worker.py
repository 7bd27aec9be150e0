"""Serves one pycaffe net over standard input and output: python worker.py DEPLOY cpu|gpu

This file runs in Caffe's own interpreter, which may be Python 2.7, so it imports nothing from irismask.
A message is a line of JSON, [command, [[name, shape], ...]], followed by each array as raw float32.
"""

import json
import os
import sys

import numpy as np

MYPY = False
if MYPY:
    from typing import IO, Any, Iterable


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
    if not line:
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


def serve(deploy, mode):
    # type: (str, str) -> None
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever Caffe prints must not land among the replies
    del sys.path[0]  # this folder's modules must not shadow Caffe's imports

    import caffe

    if mode == "gpu":
        caffe.set_mode_gpu()
    net = caffe.Net(deploy, caffe.TEST)
    blobs = [(name, blob) for name in net.params for blob in net.params[name]]
    output = net.top_names[list(net.top_names)[-1]][0]
    while True:
        try:
            command, arrays = receive(requests)
        except EOFError:
            return
        if command == "weights":
            send(replies, command, [(name, blob.data) for name, blob in blobs])
        elif command == "load":
            for index, (_, blob) in enumerate(blobs):
                blob.data[...] = arrays[index][1]
            send(replies, command, [])
        else:
            for name, array in arrays:
                net.blobs[name].data[...] = array
            net.forward()
            send(replies, command, [(output, net.blobs[output].data)])


if __name__ == "__main__":
    serve(sys.argv[1], sys.argv[2])
