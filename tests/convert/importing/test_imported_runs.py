"""An imported run in the other commands."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from convert.importing.forks import DENSE, LOSS, TEST, Model
from irismask.caffeio.weights import read_weights
from irismask.cli.main import app
from irismask.data.frames import Size
from irismask.data.rendered import write_rendered_dataset
from irismask.nets.generate import deploy_net
from irismask.nets.recipes import RECIPES
from irismask.training.first_weights import first_weights


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Training would leave its handlers in this process.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    write_rendered_dataset(tmp_path / "eyes", subjects=5, images_per_subject=1, size=Size(65, 49))

    def run(line):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    return run


def test_it_segments_exports_and_is_scored_without_claims(command, tmp_path):
    (tmp_path / "a.prototxt").write_text(Model().prototxt(DENSE, LOSS, dropout="dropout_ratio: 0.25"))
    (tmp_path / "a.caffemodel").write_bytes(Model().caffemodel())
    assert "Batch norm is raw" in command("import a.prototxt a.caffemodel -o old --size 27x21")
    command("segment eyes/images --model old -o segmented")
    command("export old")
    printed = command("evaluate old --dataset eyes --out scores")
    assert "may have been trained on the test subjects" in printed
    assert " iterations;" not in printed
    summary = json.loads((tmp_path / "scores" / "summary.json").read_text())
    unknown = "trained_on", "iterations", "subjects_seen_in_training", "images_seen_in_training"
    assert [summary[key] for key in unknown] == [None] * 4
    assert (summary["net"], summary["published"], len(summary["departures"])) == ("imported", {}, 1)


def test_training_starts_from_it_but_never_from_finalised_scales(command, imported, tmp_path):
    model = Model(stages=4, width=64, kernel=7)
    imported(model.prototxt(), model.caffemodel(), "raw")
    command("train basic eyes --weights raw --size 33x32 --iterations 1 --engine torch --out new")
    first = read_weights(tmp_path / "new" / "first_weights.caffemodel")
    assert len(first) == 3 * 8 + 1
    np.testing.assert_allclose(first["conv_decode1_scale"][0], model.blobs["conv_decode1_bn"][0].ravel(), rtol=1e-6)
    imported(model.prototxt(), model.caffemodel(marked=True, phase=TEST), "finalised")
    taken = first_weights("finalised", deploy_net(RECIPES["basic"], (32, 32)))
    assert set(taken) == {name for name in model.blobs if not name.endswith("_bn")}
