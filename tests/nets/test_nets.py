import shutil
import signal
import subprocess

import numpy as np
import pytest

from irismask.caffeio.weights import read_weights
from irismask.data.frames import Size
from irismask.data.rendered import write_rendered_dataset
from irismask.engines.base import LOSS_LINE
from irismask.inference.nets import NetSegmenter
from irismask.nets.generate import balancing_weights, train_net
from irismask.nets.recipes import find_recipe
from irismask.training.plain_caffe import plain_caffe_command
from irismask.training.prepare import prepare
from irismask.training.request import Request
from repository.prototxt import CLASS_WEIGHTS, committed_files

PARAMETERS = {"original": 29_444_162, "basic": 1_416_002, "bayesian_basic": 1_416_002}


def test_the_committed_files_are_current(repository):
    on_disk = {
        path.relative_to(repository): path.read_text()
        for folder in ("prototxt", "solvers")
        for path in (repository / folder).iterdir()
    }
    assert on_disk == committed_files(), "run `make prototxt`"


def test_casia4i_is_prepared_for_the_committed_solver(shared_data, repository, tmp_path, monkeypatch):
    for folder in ("prototxt", "solvers"):
        shutil.copytree(repository / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    run = prepare(Request(net="basic", dataset="casia4i", data=shared_data))
    assert run.record.data.class_weights == CLASS_WEIGHTS
    assert "caffe train -solver solvers/basic.prototxt" in plain_caffe_command(run)
    (run.folder / "train.prototxt").write_text("# mine")
    assert plain_caffe_command(run).startswith("cd runs/basic-casia4i && ")
    shutil.rmtree(run.folder)


@pytest.mark.parametrize("net", PARAMETERS)
def test_plain_caffe_takes_a_step_with_the_committed_files(caffe, repository, tmp_path, net):
    for folder in ("prototxt", "solvers"):
        shutil.copytree(repository / folder, tmp_path / folder)
    write_rendered_dataset(tmp_path / "eyes", subjects=2, images_per_subject=1)
    run = prepare(Request(net=net, dataset=str(tmp_path / "eyes"), out=tmp_path / "runs" / f"{net}-casia4i"))
    command = [caffe.install.binary, "train", "-solver", f"solvers/{net}.prototxt"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        first_loss = next(float(step[2]) for step in map(LOSS_LINE.search, process.stderr) if step)
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    assert (process.returncode, 0 < first_loss < 10) == (0, True)

    weights = read_weights(run.checkpoint().path)
    trainable = [blob.size for name, blobs in weights.items() if not name.endswith("_bn") for blob in blobs]
    assert sum(trainable) == PARAMETERS[net]
    with NetSegmenter(run, caffe, samples=1) as segmenter:
        assert segmenter(np.zeros((280, 320), np.uint8)).probability.shape == (280, 320)
    shutil.rmtree(run.folder)


@pytest.mark.parametrize("size", [Size(320, 280), Size(400, 300), Size(321, 241), Size(33, 47)], ids=str)
@pytest.mark.parametrize("net", ["original", "bayesian_basic"])
def test_a_net_fits_together_at_any_size(caffe, tmp_path, net, size):
    write_rendered_dataset(tmp_path / "eyes", subjects=2, images_per_subject=1)
    prepare(Request(net=net, dataset=str(tmp_path / "eyes"), out=tmp_path / "run", size=str(size)))
    script = """
import caffe
print(caffe.Net("train.prototxt", caffe.TRAIN).blobs["upsample1"].data.shape[2:])
print(caffe.Net("deploy.prototxt", caffe.TEST).blobs["prob"].data.shape[2:])
"""
    built = subprocess.run([caffe.install.python, "-c", script], cwd=tmp_path / "run", capture_output=True, text=True)
    assert built.stdout == f"({size.height}, {size.width})\n" * 2


def test_class_weights_are_the_median_frequency_over_each_frequency():
    assert balancing_weights(0.8, 0.2) == (0.625, 2.5)


def test_original_can_end_with_the_batch_norm_that_the_paper_lists():
    def last_layers(recipe):
        return [layer.type for layer in train_net(recipe, (32, 32), "lmdb", [1, 1]).layer[-6:-3]]

    assert last_layers(find_recipe("original")) == ["Scale", "ReLU", "Convolution"]
    assert last_layers(find_recipe("original", last_batch_norm=True)) == ["Convolution", "BatchNorm", "Scale"]
