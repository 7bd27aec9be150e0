"""The training step as a CUDA graph, which spares launching its hundreds of kernels one by one."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from irismask.engines.torch.solvers import Batch

_WARM_UP_STEPS = 3

TrainingStep = Callable[[Sequence[Batch], Tensor], Tensor]


def uncaptured(step: TrainingStep, device: torch.device) -> TrainingStep:
    """For a net with a Python layer, whose work on the CPU no CUDA graph can hold."""
    return lambda batches, rate: step(_moved(batches, device), rate.to(device))


def _moved(batches: Sequence[Batch], device: torch.device) -> list[Batch]:
    return [{value: x.to(device) for value, x in batch.items()} for batch in batches]


class CapturedStep:
    """The first steps run as usual, while cuDNN chooses its algorithms. They are real steps, so none is undone."""

    def __init__(self, step: TrainingStep, device: torch.device) -> None:
        self._eager_step, self._device = step, device
        self._rate = torch.zeros(0, device=device)
        self._loss = torch.zeros((), device=device)
        self._batches: list[Batch] = []
        self._steps = 0
        self._stream = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._graph = torch.cuda.CUDAGraph()

    def __call__(self, batches: Sequence[Batch], rate: Tensor) -> Tensor:
        self._load(batches, rate)
        if self._steps < _WARM_UP_STEPS:
            # PyTorch asks that the warm-up run on a side stream, as the capture will.
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step()
            torch.cuda.current_stream().wait_stream(self._stream)
        else:
            if self._steps == _WARM_UP_STEPS:
                with torch.cuda.graph(self._graph, stream=self._stream):
                    self._step()
            self._graph.replay()
        self._steps += 1
        return self._loss.clone()

    def _step(self) -> None:
        self._loss.copy_(self._eager_step(self._batches, self._rate))

    def _load(self, batches: Sequence[Batch], rate: Tensor) -> None:
        """A graph reads fixed addresses, so each step's data is copied into the same tensors."""
        if not self._batches:
            self._batches, self._rate = _moved(batches, self._device), rate.to(self._device)
        self._rate.copy_(rate.pin_memory(), non_blocking=True)
        for fixed, batch in zip(self._batches, batches, strict=True):
            for value, x in batch.items():
                # Pinned here and not by the reading thread, because a call into CUDA from there would break a capture.
                fixed[value].copy_(x.pin_memory(), non_blocking=True)
