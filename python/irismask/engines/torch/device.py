"""Choosing the device, and the precision of its arithmetic."""

import re

import torch

from irismask.engines.gpu import Gpu, torch_remedy, visible_gpu
from irismask.engines.torch.graph import Graph, Node, Value
from irismask.engines.torch.layers.operation import Forward
from irismask.errors import IrisMaskError, UsageError


def choose_device(name: str | None) -> torch.device:
    """Without a name, the GPU if PyTorch can use it."""
    if name is None:
        return torch.device("cuda" if _is_usable(0) else "cpu")
    kind, colon, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (not colon or number.isdecimal())):
        raise UsageError(f"The torch engine runs on cpu, cuda or cuda:N, not on `{name}`.")
    if kind == "cuda" and not _is_usable(int(number or 0)):
        missing = f"PyTorch {torch.__version__} finds no GPU `{name}`. Check the driver, or use the CPU."
        raise IrisMaskError(unusable_gpu() or missing)
    return torch.device(kind, int(number)) if number else torch.device(kind)


def unusable_gpu() -> str | None:
    """The cause and the remedy, if there is a GPU that PyTorch cannot use."""
    if _is_usable(0) or not (gpu := visible_gpu() or _gpu(0)):
        return None
    facts = {"compute capability": gpu.capability, "driver": gpu.driver}
    known = ", ".join(f"{name} {value}" for name, value in facts.items() if value)
    build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU only"
    return (
        f"PyTorch {torch.__version__}, built for {build}, cannot use the {gpu.name} ({known}). "
        f"{torch_remedy(gpu, torch.version.cuda)} To train on the CPU on purpose, set CUDA_VISIBLE_DEVICES=-1."
    )


def _gpu(number: int) -> Gpu | None:
    try:
        if not torch.cuda.is_available() or number >= torch.cuda.device_count():
            return None
        major, minor = torch.cuda.get_device_capability(number)
        return Gpu(torch.cuda.get_device_name(number), major + minor / 10)
    except RuntimeError:  # CUDA does not start, as in a process forked from one that had started it.
        return None


def _is_usable(number: int) -> bool:
    """Told from the wheel's list, since trying a kernel would take the GPU's memory in a process that only plans."""
    gpu = _gpu(number)
    if gpu is None or not torch.version.cuda:  # AMD's GPUs have no such list.
        return gpu is not None
    own = round(10 * (gpu.capability or 0))
    # Machine code (sm) runs on its own generation's later GPUs, and PTX (compute) on any later one.
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    return any(int(code) <= own and (kind == "compute" or int(code) // 10 == own // 10) for kind, code in built)


def gains_from_bfloat16(device: torch.device) -> bool:
    """A processor without instructions for it would imitate them, several times more slowly than it does float32."""
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cuda" or (is_wide and torch.cpu._is_avx512_bf16_supported())


def mix_precision(graph: Graph, device: torch.device) -> None:
    """Run under bfloat16 autocast every node but those that handle pooling indices."""
    indices: set[Value] = set()
    for node in graph.nodes:
        if _passes_on_indices(node, indices):
            indices.update(node.outputs)
        else:
            node.run = _in_bfloat16(node.run, device)
            if node.layer.type == "Pooling":
                indices.update(node.outputs[1:])


def _passes_on_indices(node: Node, indices: set[Value]) -> bool:
    """Indices end where they select values: in a product, or in the fused unpooling."""
    settings = node.layer.eltwise_param
    if node.layer.type == "Unpooling" or settings.operation == settings.PROD:
        return indices.issuperset(node.inputs)
    return not indices.isdisjoint(node.inputs[:1] if node.layer.type in ("Crop", "Enlarging") else node.inputs)


def _in_bfloat16(run: Forward, device: torch.device) -> Forward:
    # A CUDA graph cannot capture autocast's cache of converted weights.
    mixed: Forward = torch.autocast(device.type, torch.bfloat16, cache_enabled=False)(run)
    return mixed
