"""The GPU as its driver reports it, and which of PyTorch's wheels serves it."""

import os
import re
import subprocess
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: float | None = None
    driver: int | None = None


class Wheel(NamedTuple):
    cuda: str
    oldest_driver: int
    oldest_capability: float
    newest_capability: float


_TORCH = "2.13.0"
_WHEELS = (Wheel("13.0", 580, 7.5, 12.9), Wheel("12.6", 525, 5.0, 9.9))


def visible_gpu() -> Gpu | None:
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    if not first or first.startswith("-"):
        return None
    # Drivers before 510 refuse a query for the capability.
    for fields in ("name,driver_version,compute_cap", "name,driver_version"):
        answer = output_of("nvidia-smi", f"--id={first}", f"--query-gpu={fields}", "--format=csv,noheader")
        if found := re.match(r"(.+?), (\d+)[\d.]*(?:, (\d+\.\d+))?", answer):
            return Gpu(found[1], float(found[3]) if found[3] else None, int(found[2]))
    return None


def torch_remedy(gpu: Gpu, installed_cuda: str | None) -> str:
    """What to install so that PyTorch can use the GPU. Of the wheels that fit, the installed one is preferred."""
    fitting = [w for w in _WHEELS if not gpu.capability or w.oldest_capability <= gpu.capability <= w.newest_capability]
    if not fitting:
        return f"No wheel of PyTorch {_TORCH} has code for it. For a Kepler GPU, use the `caffe` Docker target."
    served = [wheel for wheel in fitting if (gpu.driver or wheel.oldest_driver) >= wheel.oldest_driver]
    wheel = next((each for each in served if each.cuda == installed_cuda), served[0] if served else fitting[-1])
    tag = f"cu{wheel.cuda.replace('.', '')}"
    requirement = f"torch=={_TORCH}+{tag} --index-url https://download.pytorch.org/whl/{tag}"
    steps = [] if served else [f"Update NVIDIA's driver to {wheel.oldest_driver} or later."]
    if wheel.cuda != installed_cuda:
        steps.append(f"Install the {tag} wheel: `pip install {requirement}` (for make and Docker, that is TORCH).")
    return " ".join(steps) or "This wheel and driver fit it. Restart if the driver is new, and check its permissions."


def output_of(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except OSError, subprocess.CalledProcessError:
        return ""
