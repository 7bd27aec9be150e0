"""A run folder may come from anyone, and its name may hold anything."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from irismask.errors import IrisMaskError
from irismask.inference.models import load

LAYER = 'layer { name: "x" type: "Pyt" "hon" top: "x" python_param { module: "theirs" layer: "Layer" } }'
# The console script, unlike `python -m`, does not put the working directory on the path.
IRISMASK = Path(sys.executable).with_name("irismask")


def plant(folder, *modules):
    """Modules that leave a mark if they are imported."""
    mark = folder / "imported"
    for module in modules:
        (folder / f"{module}.py").write_text(f"open({str(mark)!r}, 'w').close()\n")
    return mark


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train.prototxt", LAYER),
        ("discriminator.prototxt", LAYER),
        ("solver.prototxt", f"test_net_param {{ {LAYER} }}"),
        ("solver.prototxt", 'test_net: ["deploy.prototxt", "oth" "er.prototxt"]'),
    ],
)
def test_training_runs_no_python_layer_but_ours(trials, name, text):
    run = trials.prepare("gan")
    (run.folder / "other.prototxt").write_text(LAYER)
    append(run.folder / name, text)
    with pytest.raises(IrisMaskError, match=r"\(theirs\).*plain `caffe train"):
        trials.train(run, "caffe")


def test_a_run_s_files_shadow_no_module_while_it_trains(trials, monkeypatch):
    run = trials.prepare("yolo", iterations=1)
    mark = plant(run.folder, "irismask_region", "numpy", "caffe", "json", "sitecustomize")
    monkeypatch.setenv("PYTHONPATH", f"{os.pathsep}.")
    trials.train(run, "caffe")
    assert (run.finished, mark.exists()) == (True, False)


@pytest.mark.parametrize("engine", ["caffe", "torch", "onnx"])
def test_loading_runs_no_python_layer(trials, monkeypatch, engine):
    run = trials.prepare(iterations=1)
    trials.train(run)
    mark = plant(run.folder, "theirs", "numpy")
    append(run.folder / "deploy.prototxt", LAYER)
    monkeypatch.chdir(run.folder)
    with pytest.raises(IrisMaskError, match=r"Python|layer"):
        load(".", engine)
    assert not mark.exists()


def test_workers_import_nothing_from_the_working_directory(trials, tmp_path):
    mark = plant(tmp_path, "multiprocessing", "pickle")
    command = [IRISMASK, "segment", trials.eyes / "images", "-o", "out", "--model", "wahet", "--workers", "2"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert not mark.exists()


def test_the_printed_line_trains_a_run_of_any_name(trials, tmp_path):
    name = "-a \"b\" 'c' $d\t[red];é"
    command = [IRISMASK, "prepare", "basic", trials.eyes, "--size=16x16", "--narrow=32", "--iterations=1"]
    line = subprocess.run([*command, f"--out={name}"], cwd=tmp_path, check=True, capture_output=True).stdout
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / name / "snapshots/basic_iter_1.caffemodel").exists()
