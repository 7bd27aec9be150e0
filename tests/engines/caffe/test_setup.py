import ast
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from irismask.engines.caffe import worker
from irismask.engines.caffe.gpu import usable_gpu
from irismask.engines.caffe.install import install_caffe
from irismask.engines.caffe.locate import find_caffe
from irismask.engines.caffe.process import environment
from irismask.engines.gpu import Gpu
from irismask.errors import IrisMaskError

BVLC_IMAGE = "libcublas.so.8.0 => /usr/local/cuda/lib64/libcublas.so.8.0 libcudnn.so.6 => /usr/lib/libcudnn.so.6"


def test_without_caffe_the_message_says_how_to_get_it(program):
    with pytest.raises(IrisMaskError, match="irismask setup-caffe"):
        find_caffe()


@pytest.mark.parametrize(("system", "machine"), [("Darwin", "arm64"), ("Windows", "AMD64"), ("Linux", "aarch64")])
@pytest.mark.parametrize("action", [find_caffe, install_caffe])
def test_where_caffe_cannot_be_had_the_message_says_so(program, monkeypatch, system, machine, action):
    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(IrisMaskError, match=f"no prebuilt Caffe for {system} on {machine}.*ENGINE=torch"):
        action()


def test_the_users_own_caffe_is_found(program, monkeypatch):
    binary, python = program("caffe"), program("python3")
    assert (find_caffe().binary, find_caffe().python) == (binary, python)
    monkeypatch.setenv("IRISMASK_CAFFE", str(program("mine")))
    monkeypatch.setenv("IRISMASK_CAFFE_PYTHON", str(program("python2.7")))
    assert (find_caffe().binary.name, find_caffe().python.name) == ("mine", "python2.7")
    monkeypatch.setenv("IRISMASK_CAFFE", "nowhere")
    with pytest.raises(IrisMaskError, match="IRISMASK_CAFFE is set to nowhere"):
        find_caffe()


@pytest.mark.parametrize(
    ("libraries", "card", "expected"),
    [
        (BVLC_IMAGE, "GTX 1080, 535.54.03, 6.1", Gpu("GTX 1080", 6.1, 535)),
        (BVLC_IMAGE, "Tesla K80, 470.57.02", Gpu("Tesla K80", None, 470)),
        ("libcublas.so.10", "Tesla T4, 550.54, 7.5", Gpu("Tesla T4", 7.5, 550)),
        ("libcublas.so.11", "RTX 3070, 580.65.06, 8.6", Gpu("RTX 3070", 8.6, 580)),
        ("libopenblas.so.0", "A100, 580.65.06, 8.0", None),
        ("libcublas.so.9.2", "", None),
    ],
)
def test_a_gpu_is_used_when_the_build_can(program, libraries, card, expected):
    program("ldd", libraries), program("nvidia-smi", card)
    assert usable_gpu(Path("caffe")) == expected


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("A100, 580.65.06, 8.0", "A100.*too new.*ENGINE=torch"),
        ("V100, 580.65.06, 7.0", "up to Pascal.*cu126"),
        ("", "--gpus all"),
    ],
)
def test_a_gpu_build_that_cannot_run_says_why(program, card, message):
    program("ldd", BVLC_IMAGE), program("nvidia-smi", card)
    with pytest.raises(IrisMaskError, match=message):
        usable_gpu(Path("caffe"))


def test_the_pycaffe_side_imports_only_what_caffes_python_has():
    tree = ast.parse(Path(worker.__file__).read_text(encoding="ascii"))
    imported = {alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    standard = {"json", "os", "sys", "tempfile", "typing"}  # typing is for mypy alone
    assert imported == {"caffe", "google.protobuf", "numpy", *standard}


@pytest.mark.parametrize("safe_path", ["", "1"])
def test_the_pycaffe_side_finds_the_python_layer_and_not_its_own_neighbours(tmp_path, safe_path):
    """A grid's workers run under PYTHONSAFEPATH."""
    (tmp_path / "caffe.py").write_text(
        "from importlib.util import find_spec\n"
        "raise SystemExit(repr([name for name in ('irismask_region', 'locate') if find_spec(name)]))\n"
    )
    settings = environment(PYTHONSAFEPATH=safe_path)
    settings["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
    command = [sys.executable, worker.__file__, "cpu", "net"]
    done = subprocess.run(command, env=settings, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert done.stderr == "['irismask_region']\n"


def test_the_pycaffe_side_compiles_under_python_2():
    python2, settings = shutil.which("python2.7"), {**os.environ, "PYENV_VERSION": "2.7"}
    if not python2 or subprocess.run([python2, "-V"], env=settings, capture_output=True).returncode:
        pytest.skip("no Python 2.7")
    script = "import sys; compile(open(sys.argv[1]).read(), 'worker', 'exec')"
    assert subprocess.run([python2, "-c", script, worker.__file__], env=settings).returncode == 0
