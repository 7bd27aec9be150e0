"""Choosing the library that multiplies float32 matrices on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch

_ONEDNN: Any = torch.backends.mkldnn


@contextmanager
def fastest_products() -> Iterator[None]:
    """Send products to oneDNN where that is exact. MKL, PyTorch's choice, leaves AVX-512 unused on AMD processors.

    PyTorch calls oneDNN only when it is allowed to round to bfloat16. oneDNN takes up that offer only on processors
    with matrix units, and on the others computes in float32.
    """
    if _onednn_stays_exact():
        with _allowing_bfloat16():
            yield
    else:
        yield


@contextmanager
def _allowing_bfloat16() -> Iterator[None]:
    before = _ONEDNN.matmul.fp32_precision
    _ONEDNN.matmul.fp32_precision = "bf16"
    try:
        yield
    finally:
        _ONEDNN.matmul.fp32_precision = before


@cache
def _onednn_stays_exact() -> bool:
    has_switch = hasattr(_ONEDNN, "matmul")  # From PyTorch 2.9.
    if not has_switch or torch.backends.cpu.get_cpu_capability() != "AVX512" or torch.cpu._is_amx_tile_supported():
        return False
    needs_every_bit = torch.full((256, 256), 1 + 2**-23)
    with _allowing_bfloat16():
        return torch.equal(torch.eye(256) @ needs_every_bit, needs_every_bit)
