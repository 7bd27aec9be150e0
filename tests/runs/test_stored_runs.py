"""Runs that the released versions wrote from rendered eyes: a tiny Basic, half and fully trained."""

import tarfile

import numpy as np
import pytest

import irismask
from irismask.data.selection import Selection
from irismask.runs.folder import Run
from irismask.runs.seen import Seen, seen_in_training

OPTIONS = {"0.1.0": {}, "0.2.0": {"narrow": 32}}


@pytest.fixture(autouse=True)
def stored(repository, tmp_path, monkeypatch):
    with tarfile.open(repository / "tests/stored/runs.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def train(version, name):
    options = {"size": "16x16", "iterations": 4, "engine": "torch", "monitored": False, **OPTIONS[version]}
    return irismask.train("basic", "eyes", out=f"{version}/{name}", **options)


@pytest.mark.parametrize("version", OPTIONS)
def test_a_half_trained_run_resumes_from_its_packed_data_to_the_weights_that_its_version_reached(tmp_path, version):
    packed = tmp_path / version / "half/train.lmdb/data.mdb"
    before = packed.stat()
    run = Run.open(train(version, "half").folder)
    assert [(period.start, period.end) for period in run.record.periods] == [(0, 2), (2, 4)]
    assert (packed.stat().st_ino, packed.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    expected = Run.open(tmp_path / version / "finished").checkpoint().weights
    for name, blobs in run.checkpoint().weights.items():
        for blob, other in zip(blobs, expected[name], strict=True):
            np.testing.assert_allclose(blob, other, rtol=1e-2, atol=1e-3)  # Another processor rounds otherwise.
    assert seen_in_training(run.record.data, run.split()) == Seen(0, 0)


@pytest.mark.parametrize("version", OPTIONS)
def test_a_finished_run_is_left_as_it_is_and_cannot_tell_which_images_it_saw(tmp_path, version):
    record = tmp_path / version / "finished/run.json"
    before = record.read_bytes()
    result = train(version, "finished")
    assert (result.iterations, record.read_bytes()) == (4, before)
    summary = irismask.evaluate(result, data=tmp_path).summary
    assert (summary.images, summary.images_seen_in_training, summary.subjects_seen_in_training) == (1, None, 0)
    data = Run.open(result.folder).record.data
    assert seen_in_training(data, Selection(dataset="other").load()) == Seen(None, None)


def test_what_only_sentences_and_names_said_becomes_fields(tmp_path):
    merged, tuned = (Run.open(tmp_path / "0.2.0" / name).record for name in ("merged", "tuned"))
    assert (merged.data.parts, merged.data.split_method) == (["eyes", "other"], "standard")
    assert (
        set(tuned.data.inherited_subjects) == set(merged.data.subject_keys) == {"eyes/s001", "eyes/s002", "other/s001"}
    )
    assert [(score.iteration, score.side) for score in tuned.scores] == [(1, "training")]
