"""Float32 arithmetic that keeps every bit, whatever the host program has allowed PyTorch to round."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch

from irismask.host import BorrowedSetting

_BACKENDS: Any = torch.backends
_EXACT = ("none", "ieee")
_first_process = cache(os.getpid)


@contextmanager
def true_float32(device: torch.device) -> Iterator[None]:
    if device.type == "cuda":
        with torch.cuda.device(device), _ON_GPU:
            yield
    else:
        # OpenMP would wait for ever for the threads that the parent of a forked process had.
        if os.getpid() != _first_process():
            torch.set_num_threads(1)
        with _ON_CPU:
            yield


@contextmanager
def _gpu_settings() -> Iterator[None]:
    """cuDNN's default, TF32, would round even pooling indices. `cudnn.flags` raises once `fp32_precision` is in use."""
    cudnn = _BACKENDS.cudnn
    with ExitStack() as stack:
        for flag in ("enabled", "benchmark"):
            stack.callback(setattr, cudnn, flag, getattr(cudnn, flag))
            setattr(cudnn, flag, True)
        # The first is the other two's parent, so they change only if the host has set them.
        for switch in (cudnn, cudnn.conv, _BACKENDS.cuda.matmul):
            if switch.fp32_precision != "ieee":
                stack.enter_context(_switched(switch, "ieee"))
        yield


@contextmanager
def _cpu_settings() -> Iterator[None]:
    """Send products to oneDNN where that is exact. MKL, PyTorch's choice, leaves AVX-512 unused on AMD processors.

    PyTorch calls oneDNN only when it is allowed to round to bfloat16. oneDNN takes up that offer only on processors
    with matrix units, and on the others computes in float32.
    """
    onednn = _BACKENDS.mkldnn
    with ExitStack() as stack:
        for switch in (onednn.conv, onednn.matmul):
            if switch.fp32_precision not in _EXACT:
                stack.enter_context(_switched(switch, "ieee"))
        if _onednn_stays_exact():
            stack.enter_context(_switched(onednn.matmul, "bf16"))
        yield


@contextmanager
def _switched(switch: Any, precision: str) -> Iterator[None]:
    before, switch.fp32_precision = switch.fp32_precision, precision
    try:
        yield
    finally:
        # A switch at "none" reads as its parent does, and must go on following it.
        switch.fp32_precision = "none"
        if switch.fp32_precision != before:
            switch.fp32_precision = before


@cache
def _onednn_stays_exact() -> bool:
    if torch.backends.cpu.get_cpu_capability() != "AVX512" or torch.cpu._is_amx_tile_supported():
        return False
    needs_every_bit = torch.full((256, 256), 1 + 2**-23)
    with _switched(_BACKENDS.mkldnn.matmul, "bf16"):
        return torch.equal(torch.eye(256) @ needs_every_bit, needs_every_bit)


_ON_GPU, _ON_CPU = BorrowedSetting(_gpu_settings), BorrowedSetting(_cpu_settings)
