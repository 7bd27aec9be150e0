"""pycaffe, which lives in an interpreter of its own."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from irismask.engines.base import Floats
from irismask.engines.caffe import worker
from irismask.engines.caffe.failures import explain_failure
from irismask.errors import IrisMaskError
from irismask.nets import python_layers

_SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
_PR_SET_PDEATHSIG = 1


def environment(**settings: str) -> dict[str, str]:
    """For a process that runs Caffe. Its PYTHONPATH leads to irismask's Python layer."""
    # An empty or relative entry would find code in the run's folder, where Caffe works.
    paths = {
        name: [str(Path(entry).absolute()) for entry in os.environ[name].split(os.pathsep) if entry]
        for name in _SEARCH_PATHS
        if name in os.environ
    }
    paths["PYTHONPATH"] = [str(python_layers.FOLDER), *paths.get("PYTHONPATH", [])]
    return {**os.environ, **{name: os.pathsep.join(entries) for name, entries in paths.items()}, **settings}


def dying_with_this_thread() -> Callable[[], object] | None:
    """A `preexec_fn` for a training, which must not go on writing snapshots once its run is unlocked."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


class WorkerProcess:
    """With a `folder` it trains there. One that predicts may outlive its thread, and ends when its input does."""

    def __init__(
        self, python: Path, arguments: Sequence[str | Path], *, gpu: bool, folder: Path | None = None, **settings: str
    ) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            self._process = subprocess.Popen(
                [python, worker.__file__, "gpu" if gpu else "cpu", *arguments],
                bufsize=0,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=environment(GLOG_minloglevel="2", **settings),
                start_new_session=True,
                preexec_fn=dying_with_this_thread() if folder else None,
            )
        except OSError as error:
            raise IrisMaskError(
                f"Caffe's Python, {python}, does not start. Set IRISMASK_CAFFE_PYTHON to one that can import caffe."
            ) from error
        if folder is None:
            # If memory runs out while a snapshot is scored, Linux is to kill this process and not the training.
            with suppress(OSError):
                Path(f"/proc/{self._process.pid}/oom_score_adj").write_text("1000")

    def ask(self, command: str, arrays: Iterable[tuple[str, NDArray[Any]]] = ()) -> list[tuple[str, Floats]]:
        assert self._process.stdin and self._process.stdout
        try:
            # The buffers last for one exchange, so that a forked process has none to flush into the pipe.
            with open(self._process.stdin.fileno(), "wb", closefd=False) as requests:
                worker.send(requests, command, arrays)
            with open(self._process.stdout.fileno(), "rb", closefd=False) as replies:
                return worker.receive(replies)[1]
        except EOFError, BrokenPipeError:
            status = self._process.wait()
            self._log.seek(0)
            raise IrisMaskError(explain_failure(self._log.read().decode(errors="replace"), status)) from None

    def close(self) -> None:
        self._process.kill()
        with self._log, self._process:
            pass
