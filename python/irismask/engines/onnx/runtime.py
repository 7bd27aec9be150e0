"""ONNX Runtime's sessions, on the CPU."""

import os
from collections.abc import Mapping

import onnxruntime  # type: ignore[import-untyped]

from irismask.cores import usable_cores
from irismask.engines.base import Floats
from irismask.errors import IrisMaskError

VERSION: str = onnxruntime.__version__
_PROVIDERS = ["CPUExecutionProvider"]
_ONLY_FATAL = 4


def thread_count() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use. ONNX Runtime heeds neither."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return int(asked)
    return usable_cores()


class Session:
    """A serialised model."""

    def __init__(self, model: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        # Whatever it would log as an error, it also raises.
        options.log_severity_level = _ONLY_FATAL
        # Threads spin just long enough to bridge two nodes, and then leave the cores to numpy, OpenCV and others.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "100")
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # Otherwise the second pass takes a planned block of memory beside all that the first one took.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=_PROVIDERS, enable_fallback=False)
        except Exception as error:  # Its exceptions have no other base in common.
            raise IrisMaskError(f"ONNX Runtime refuses the net. {error}") from error

    def run(self, inputs: Mapping[str, Floats]) -> list[Floats]:
        outputs: list[Floats] = self._session.run(None, inputs)
        return outputs
