"""A deploy net in pycaffe, which lives in an interpreter of its own."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from irismask.caffeio.weights import Weights, check_weights
from irismask.engines.base import Blob
from irismask.engines.caffe import worker
from irismask.engines.caffe.failures import explain_failure
from irismask.errors import IrisMaskError


class PycaffeNet:
    def __init__(self, python: Path, deploy: Path, weights: Weights, *, gpu: bool) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            self._process = subprocess.Popen(
                [python, worker.__file__, deploy, "gpu" if gpu else "cpu"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env={**os.environ, "GLOG_minloglevel": "2"},
                start_new_session=True,
            )
        except OSError as error:
            raise IrisMaskError(
                f"Caffe's Python, {python}, does not start. Set IRISMASK_CAFFE_PYTHON to one that can import caffe."
            ) from error
        try:
            shapes = {name: [array.shape for array in arrays] for name, arrays in self.weights().items()}
            check_weights(weights, shapes)
            self._ask("load", [(name, array) for name in shapes for array in weights[name]])
        except BaseException:
            self.close()
            raise

    def forward(self, inputs: Mapping[str, Blob]) -> Blob:
        return self._ask("forward", inputs.items())[0][1]

    def weights(self) -> Weights:
        weights: Weights = {}
        for name, array in self._ask("weights", []):
            weights.setdefault(name, []).append(array)
        return weights

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._log, self._process:
            pass

    def _ask(self, command: str, arrays: Iterable[tuple[str, Blob]]) -> list[tuple[str, Blob]]:
        assert self._process.stdin and self._process.stdout
        try:
            worker.send(self._process.stdin, command, arrays)
            return worker.receive(self._process.stdout)[1]
        except (EOFError, BrokenPipeError):
            status = self._process.wait()
            self._log.seek(0)
            raise IrisMaskError(explain_failure(self._log.read().decode(errors="replace"), status)) from None
