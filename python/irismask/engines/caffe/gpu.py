"""Whether a Caffe binary can use this machine's GPU.

This is read from the libraries that it links, since an old CUDA can spend minutes on a new GPU before it fails.
"""

import re
from pathlib import Path

from irismask.engines.gpu import Gpu, output_of, torch_remedy, visible_gpu
from irismask.errors import IrisMaskError

_NEWEST_ARCHITECTURE = {8: (6, "Pascal"), 9: (7, "Volta and Turing"), 10: (7, "Volta and Turing")}  # by CUDA version


def usable_gpu(binary: Path) -> Gpu | None:
    """The GPU to run on, or None for the CPU. A GPU build that cannot run here is an error."""
    libraries = output_of("ldd", str(binary))
    cuda = re.search(r"libcublas\.so\.(\d+)", libraries)
    if cuda is None:
        return None
    gpu = visible_gpu()
    if gpu is None and "libcudnn" in libraries:
        raise IrisMaskError(
            f"{binary} is built with cuDNN, which cannot start without a GPU, and none is visible. "
            "In Docker, pass --gpus all. For the CPU, use the torch engine, or name a CPU build in IRISMASK_CAFFE."
        )
    # Where the driver does not tell the capability, Caffe's own error says if the GPU is too new.
    newest, architecture = _NEWEST_ARCHITECTURE.get(int(cuda[1]), (None, None))
    if gpu and newest and int(gpu.capability or 0) > newest:
        raise IrisMaskError(
            f"The {gpu.name} (compute capability {gpu.capability}) is too new for {binary}, whose CUDA {cuda[1]} "
            f"goes up to {architecture}. Use the torch engine, which runs the same files: ENGINE=torch, "
            f"or the `torch` Docker target. {torch_remedy(gpu, None)}"
        )
    return gpu
