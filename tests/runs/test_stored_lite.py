"""A narrow lite of one map, which irismask 0.2.0 trained half way on rendered eyes."""

import tarfile

import numpy as np
import pytest

import irismask
from irismask.convert.export import export
from irismask.runs.folder import Run

OPTIONS = {"size": "48x48", "narrow": 16, "batch_size": 2, "iterations": 4, "monitored": False}


@pytest.fixture(autouse=True)
def stored(repository, tmp_path, monkeypatch):
    with tarfile.open(repository / "tests/stored/lite-0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("engine", ["torch", "caffe"])
def test_it_resumes_with_its_own_net_and_packed_data_and_segments(tmp_path, engine):
    files = [tmp_path / "half" / name for name in ("train.prototxt", "deploy.prototxt", "train.lmdb/data.mdb")]
    before = [path.read_bytes() for path in files]
    run = Run.open(irismask.train("lite", "eyes", out="half", engine=engine, **OPTIONS).folder)
    assert [(period.start, period.end) for period in run.record.periods] == [(0, 2), (2, 4)]
    assert [path.read_bytes() for path in files] == before
    with irismask.load(run.folder) as segmenter:
        result = segmenter("eyes/images/s001_01.png")
    assert (result.mask.shape, result.opening) == ((48, 64), None)
    assert result.usable is result.mask
    assert export("half").check.passed


def test_a_training_from_its_weights_takes_all_but_the_last_layer(tmp_path):
    new = irismask.train("lite", "eyes", out="new", weights="half", engine="torch", **{**OPTIONS, "iterations": 1})
    old, weights = (Run.open(folder).checkpoint().weights for folder in (tmp_path / "half", new.folder))
    assert weights.keys() - old.keys() == {"maps"}
    np.testing.assert_allclose(weights["conv2_up"][0], old["conv2_up"][0], atol=1e-3)
