"""A sparse matrix times a dense one."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional


class SparseMatrix:
    """`embedding_bag` is PyTorch's fast weighted sum of rows: it gathers, multiplies and adds in one pass."""

    def __init__(self, matrix: Any, dtype: torch.dtype) -> None:
        """From one of scipy's."""
        self._matrix = rows = matrix.tocsr().sorted_indices()
        self._columns, self._starts = (torch.tensor(part, dtype=torch.int32) for part in (rows.indices, rows.indptr))
        self._values = torch.tensor(rows.data, dtype=dtype)

    @cached_property
    def transposed(self) -> SparseMatrix:
        return SparseMatrix(self._matrix.T, self._values.dtype)

    def __matmul__(self, x: Tensor) -> Tensor:
        """`x` is read as a matrix with the number of rows that fits. The product has no gradient."""
        rows = x.detach().view(self._matrix.shape[1], -1)
        return functional.embedding_bag(
            self._columns, rows, self._starts, mode="sum", per_sample_weights=self._values, include_last_offset=True
        )
