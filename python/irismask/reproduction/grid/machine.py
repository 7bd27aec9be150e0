"""Sharing this machine among a grid's jobs."""

import os
from itertools import takewhile

from irismask.cores import usable_cores
from irismask.engines import installed_engines, load_trainer
from irismask.engines.gpu import output_of
from irismask.parallel.processes import Processes
from irismask.reproduction.grid.plan import Plan

_BYTES_FOR_A_TRAINING = 6 << 30


def local_workers(plan: Plan, workers: int | None) -> Processes:
    """By default a worker for each GPU that the engine can use, or else for each core that memory allows."""
    gpus = visible_gpus() if plan.trainings else []
    # Loading an engine that is missing says how to install it, once and not for every job.
    is_missing = plan.trainings and plan.engine not in installed_engines()
    if (gpus or is_missing) and not load_trainer(plan.engine).device.is_gpu:
        gpus = []
    cores = usable_cores()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 0
    count = workers or len(gpus) or max(1, min(cores, memory // _BYTES_FOR_A_TRAINING))
    return Processes(count, threads=max(1, cores // count), gpus=gpus)


def visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return list(takewhile(lambda name: name and not name.startswith("-"), map(str.strip, listed.split(","))))
    return output_of("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").split()
