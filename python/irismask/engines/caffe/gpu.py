"""Whether a Caffe binary can use this machine's GPU.

This is read from the libraries that it links, since an old CUDA can spend minutes on a new GPU before it fails.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from irismask.errors import IrisMaskError

_NEWEST_ARCHITECTURE = {8: (6, "Pascal"), 9: (7, "Volta and Turing"), 10: (7, "Volta and Turing")}  # by CUDA version


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: float


def visible_gpu() -> Gpu | None:
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    if not first or first.startswith("-"):
        return None
    answer = _output("nvidia-smi", f"--id={first}", "--query-gpu=name,compute_cap", "--format=csv,noheader")
    if found := re.match(r"(.+), (\d+\.\d+)", answer):
        return Gpu(found[1], float(found[2]))
    # Drivers before 510 do not report the capability. Caffe's own error then says if the GPU is too new.
    name = _output("nvidia-smi", f"--id={first}", "--query-gpu=name", "--format=csv,noheader").strip()
    return Gpu(name, 0) if name else None


def usable_gpu(binary: Path) -> Gpu | None:
    """The GPU to run on, or None for the CPU. A GPU build that cannot run here is an error."""
    libraries = _output("ldd", str(binary))
    cuda = re.search(r"libcublas\.so\.(\d+)", libraries)
    if cuda is None:
        return None
    gpu = visible_gpu()
    if gpu is None and "libcudnn" in libraries:
        raise IrisMaskError(
            f"{binary} is built with cuDNN, which cannot start without a GPU, and none is visible. "
            "In Docker, pass --gpus all. For the CPU, use the torch engine, or name a CPU build in IRISMASK_CAFFE."
        )
    newest, architecture = _NEWEST_ARCHITECTURE.get(int(cuda[1]), (None, None))
    if gpu and newest and int(gpu.capability) > newest:
        raise IrisMaskError(
            f"The {gpu.name} (compute capability {gpu.capability}) is too new for {binary}, whose CUDA {cuda[1]} "
            f"goes up to {architecture}. Use the torch engine, which runs the same files: ENGINE=torch, "
            "or the `torch` Docker target."
        )
    return gpu


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""
