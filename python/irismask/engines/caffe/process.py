"""pycaffe, which lives in an interpreter of its own."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from irismask.engines.base import Blob
from irismask.engines.caffe import worker
from irismask.engines.caffe.failures import explain_failure
from irismask.errors import IrisMaskError
from irismask.nets import python_layers


def environment(**settings: str) -> dict[str, str]:
    """For a process that runs Caffe. Its PYTHONPATH leads to irismask's Python layer."""
    paths = [str(python_layers.FOLDER), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths), **settings}


class WorkerProcess:
    def __init__(
        self, python: Path, arguments: Sequence[str | Path], *, gpu: bool, folder: Path | None = None, **settings: str
    ) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            self._process = subprocess.Popen(
                [python, worker.__file__, "gpu" if gpu else "cpu", *arguments],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment(GLOG_minloglevel="2", **settings),
                start_new_session=True,
            )
        except OSError as error:
            raise IrisMaskError(
                f"Caffe's Python, {python}, does not start. Set IRISMASK_CAFFE_PYTHON to one that can import caffe."
            ) from error

    def ask(self, command: str, arrays: Iterable[tuple[str, NDArray[Any]]] = ()) -> list[tuple[str, Blob]]:
        assert self._process.stdin and self._process.stdout
        try:
            worker.send(self._process.stdin, command, arrays)
            return worker.receive(self._process.stdout)[1]
        except (EOFError, BrokenPipeError):
            status = self._process.wait()
            self._log.seek(0)
            raise IrisMaskError(explain_failure(self._log.read().decode(errors="replace"), status)) from None

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError), self._log, self._process:
            pass
