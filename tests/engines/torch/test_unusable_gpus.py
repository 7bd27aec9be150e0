"""GPUs that PyTorch cannot use, from written-out answers of nvidia-smi and torch.cuda, and its precision switches."""

import re
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from typer.testing import CliRunner

import irismask
from irismask.cli.main import app
from irismask.data.rendered import render_eye
from irismask.engines import load_trainer
from irismask.engines.torch.arithmetic import true_float32
from irismask.engines.torch.engine import TorchEngine
from irismask.errors import IrisMaskError
from irismask.reproduction.grid.machine import local_workers
from trials import ON_CPU, layer, predictions, shape, write_net

ARCHITECTURES = {"13.0": "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120", "12.6": "sm_50 sm_60 sm_70 sm_80 sm_90"}


@pytest.fixture
def machine(program, monkeypatch):
    def set_up(name, capability, driver, cuda):
        program("nvidia-smi", f"{name}, {driver}.65.06, {capability}")
        monkeypatch.setattr(torch.version, "cuda", cuda)
        answers = {
            "is_available": bool(cuda) and driver >= {"13.0": 580, "12.6": 525}[cuda],
            "device_count": 1,
            "get_device_name": name,
            "get_device_capability": tuple(map(int, str(capability).split("."))),
            "get_arch_list": ARCHITECTURES.get(cuda, "").split(),
        }
        for function, answer in answers.items():
            monkeypatch.setattr(torch.cuda, function, lambda *_, answer=answer: answer)

    return set_up


@pytest.mark.parametrize(
    ("card", "remedy"),
    [
        (("H100", 9.0, 550, "13.0"), r"driver 550\)\. Install the cu126 wheel"),
        (("V100", 7.0, 580, "13.0"), r"capability 7.0.*pip install torch==2.13.0\+cu126 --index-url \S+/cu126`"),
        (("GTX 1080", 6.1, 580, "13.0"), "Install the cu126 wheel"),
        (("A100", 8.0, 580, None), "the CPU only.*Install the cu130 wheel"),
        (("RTX 5090", 12.0, 570, "13.0"), r"driver to 580 or later\. To train"),
        (("RTX 5090", 12.0, 580, "12.6"), "Install the cu130 wheel"),
        (("V100", 7.0, 510, "13.0"), r"driver to 525 or later\. Install the cu126"),
        (("K80", 3.7, 470, "13.0"), "No wheel"),
    ],
)
def test_training_is_refused_with_the_remedy(machine, card, remedy):
    machine(*card)
    for start in (lambda: load_trainer("torch"), lambda: TorchEngine(device="cuda")):
        with pytest.raises(IrisMaskError, match=f"{remedy}.*on purpose, set CUDA_VISIBLE_DEVICES=-1"):
            start()
    assert not TorchEngine().device.is_gpu


@pytest.mark.parametrize(
    "card",
    [("V100", 7.0, 535, "12.6"), ("GTX 1080", 6.1, 580, "12.6"), ("L4", 8.9, 580, "13.0"), ("X", 13.0, 600, "13.0")],
)
def test_a_gpu_that_the_wheel_serves_is_taken(machine, card):
    machine(*card)
    device = load_trainer("torch", mixed_precision=True).device
    assert (device.is_gpu, device.name, device.precision) == (True, card[0], "mixed")


def test_without_nvidia_smi_torch_itself_tells_of_the_gpu(machine, tmp_path):
    machine("V100", 7.0, 580, "13.0")
    (tmp_path / "nvidia-smi").unlink()
    with pytest.raises(IrisMaskError, match=r"V100 \(compute capability 7.0\).*cu126"):
        load_trainer("torch")


def test_the_grid_is_refused_before_any_job(machine):
    machine("H100", 9.0, 550, "13.0")
    with pytest.raises(IrisMaskError, match="cu126"):
        local_workers(SimpleNamespace(engine="torch", trainings=["one"]), None)


def test_the_cpu_trains_on_purpose(machine, monkeypatch):
    machine("A100", 8.0, 580, None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert not load_trainer("torch").device.is_gpu


def test_segmenting_goes_on_and_the_commands_say_why_training_does_not(machine, few_eyes, tmp_path):
    machine("V100", 7.0, 580, "13.0")
    with irismask.load("lite", "torch") as segmenter:
        assert segmenter(render_eye(2).image).status == "ok"
    said = CliRunner().invoke(app, ["doctor"]).output
    assert re.search(r"torch +usable.*CPU.*only for segmenting.*V100.*cu126", said, re.S)
    arguments = ["train", "basic", str(few_eyes), "--engine", "torch", "--out", str(tmp_path / "run")]
    assert "cu126" in str(CliRunner().invoke(app, arguments).exception)
    assert not (tmp_path / "run").exists()


BACKENDS = torch.backends
GPU_SWITCHES = BACKENDS.cudnn.conv, BACKENDS.cuda.matmul


@pytest.mark.parametrize("switch", [BACKENDS, BACKENDS.cudnn, BACKENDS.cuda.matmul], ids=["all", "cuda", "matmul"])
@pytest.mark.parametrize("precision", ["none", "ieee", "tf32"])
def test_tf32_is_off_whatever_the_host_has_set_and_its_setting_comes_back(monkeypatch, switch, precision):
    def state():
        return [each.fp32_precision for each in GPU_SWITCHES], BACKENDS.cudnn.benchmark

    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    untouched, switch.fp32_precision = state(), precision
    try:
        before = state()
        with true_float32(torch.device("cuda")):
            assert state() == (["ieee", "ieee"], True)
        assert state() == before
    finally:
        switch.fp32_precision = "none"
    assert state() == untouched


def test_the_cpu_does_not_round_as_the_host_allows():
    with BACKENDS.flags(fp32_precision="bf16"):
        with true_float32(torch.device("cpu")):
            assert BACKENDS.mkldnn.conv.fp32_precision == "ieee"
        assert BACKENDS.mkldnn.conv.fp32_precision == BACKENDS.mkldnn.matmul.fp32_precision == "bf16"
    assert BACKENDS.mkldnn.conv.fp32_precision == BACKENDS.mkldnn.matmul.fp32_precision == "none"


def test_padded_average_pooling_never_gets_a_channels_last_map(tmp_path, monkeypatch):
    seen, pool = [], torch.nn.functional.avg_pool2d
    monkeypatch.setattr(torch.nn.functional, "avg_pool2d", lambda x, *a, **k: seen.append(x) or pool(x, *a, **k))
    monkeypatch.setattr(torch, "from_numpy", lambda x: torch.tensor(x).contiguous(memory_format=torch.channels_last))
    net = layer("Input", "", "data", f"input_param {{ {shape(1, 2, 4, 4)} }}")
    net += layer("Pooling", "data", "a", "pooling_param { pool: AVE kernel_size: 1 }")
    net += layer("Pooling", "a", "b", "pooling_param { pool: AVE kernel_size: 2 pad: 1 }")
    predictions(ON_CPU, write_net(tmp_path, net), {}, [{"data": torch.ones(1, 2, 4, 4).numpy()}])
    assert [x.is_contiguous() for x in seen] == [False, True]


def test_make_and_docker_install_the_wheel_that_is_named(repository, tmp_path):
    def lines(*arguments):
        command = ["make", "--dry-run", f"VENV={tmp_path}", f"{tmp_path}/.torch", *arguments]
        return subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True).stdout

    (tmp_path / ".irismask").touch(), (tmp_path / ".torch").touch()
    assert "pip install" not in lines()
    assert re.search(r"^ *\S+ -m pip install .* torch\+cu126 -i URL$", lines("TORCH=torch+cu126 -i URL"), re.M)
    assert re.search(r'ARG TORCH=.*\.torch TORCH="\$TORCH"', (repository / "docker/Dockerfile").read_text(), re.S)


def test_in_docker_any_user_downloads_into_the_mounted_folder(repository):
    stages = (repository / "docker/Dockerfile").read_text().split('CMD ["make"]')[:-1]
    first, second = ({"HOME": "/"} | dict(re.findall(r" (HOME|XDG_CACHE_HOME)=(\S+)", stage)) for stage in stages)
    command = [sys.executable, "-c", "from huggingface_hub import constants; print(constants.HF_HUB_CACHE)"]
    assert first == second
    assert subprocess.check_output(command, env=first, text=True).startswith("/irismask/runs/")
