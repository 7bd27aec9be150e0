"""The torch engine's entry points."""

import secrets
from pathlib import Path

import torch

from irismask.caffeio.caffe_pb2 import SolverParameter
from irismask.caffeio.prototxt import read_net, read_solver
from irismask.caffeio.weights import Weights
from irismask.engines.base import Device, Precision, TrainingJob
from irismask.engines.torch.arithmetic import true_float32
from irismask.engines.torch.building import build_graph
from irismask.engines.torch.deploy import TorchNet
from irismask.engines.torch.device import choose_device, gains_from_bfloat16, mix_precision
from irismask.engines.torch.graph import Graph
from irismask.engines.torch.rewrites import rewrite
from irismask.engines.torch.solvers import Solver, check_solver
from irismask.engines.torch.training import train
from irismask.errors import IrisMaskError, UsageError


class TorchEngine:
    """Runs Caffe's files in PyTorch: on a CUDA GPU if it can use one and no `device` is named, or else on the CPU."""

    name = "torch"

    def __init__(self, rewrites: bool = True, device: str | None = None, precision: Precision = "float32") -> None:
        if precision not in ("float32", "mixed"):
            raise UsageError(f"The precision must be float32 or mixed, not `{precision}`.")
        self._rewrites, self._device_name = rewrites, device
        self._asked_precision: Precision = precision
        choose_device(device)

    @property
    def _device(self) -> torch.device:
        """Chosen anew, since a forked process loses its parent's GPU."""
        return choose_device(self._device_name)

    @property
    def _precision(self) -> Precision:
        return self._asked_precision if gains_from_bfloat16(self._device) else "float32"

    @property
    def device(self) -> Device:
        if self._device.type == "cuda":
            return Device(is_gpu=True, name=torch.cuda.get_device_name(self._device), precision=self._precision)
        return Device(threads=torch.get_num_threads(), precision=self._precision)

    def describe(self) -> str:
        return f"PyTorch {torch.__version__}, {self.device}{'' if self._rewrites else ', rewrites off'}"

    def train(self, job: TrainingJob) -> None:
        adversary = self._solver(job.folder, job.adversary) if job.adversary else None
        train(job, self._solver(job.folder, job.solver), adversary, self._device)

    def _solver(self, folder: Path, path: Path) -> Solver:
        settings = read_solver(folder / path)
        check_solver(settings)
        self._check_mode(settings)
        seed = settings.random_seed if settings.random_seed >= 0 else secrets.randbits(32)
        graph = build_graph(
            read_net(folder / settings.net), training=True, device=self._device, seed=seed, folder=folder
        )
        return Solver(settings, self._prepared(graph, training=True))

    def open(self, deploy: Path, weights: Weights) -> TorchNet:
        with true_float32(device := self._device):
            graph = build_graph(read_net(deploy), training=False, device=device, seed=0, folder=Path())
            graph.load(weights)
            return TorchNet(self._prepared(graph, training=False), device)

    def _prepared(self, graph: Graph, *, training: bool) -> Graph:
        mixed = self._precision == "mixed"
        if self._rewrites:
            rewrite(graph, training=training, device=self._device, mixed=mixed)
        if mixed:
            mix_precision(graph, self._device)
        return graph

    def _check_mode(self, settings: SolverParameter) -> None:
        if settings.HasField("solver_mode") and (settings.solver_mode == settings.GPU) != (self._device.type == "cuda"):
            raise IrisMaskError(
                f"The solver's `solver_mode` does not match the device, {self._device}. Remove that line."
            )
