import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import irismask
from irismask.cli.export import export as export_command
from irismask.convert import export as exporting
from irismask.data.images import write_png
from irismask.data.masks import read_mask
from irismask.data.rendered import render_eye
from irismask.engines.onnx.runtime import Session
from irismask.errors import IrisMaskError, UsageError
from irismask.inference import models
from irismask.metrics import Confusion
from irismask.runs import DEPLOY_NET, WEIGHTS
from trials import assert_close, predictions


@pytest.fixture
def installed(monkeypatch):
    return lambda *names: monkeypatch.setattr(exporting, "installed_engines", lambda: [*names, "onnx"])


def test_the_command_writes_a_file_that_plain_onnxruntime_runs(run, tmp_path, onnx_engine):
    import onnx
    import onnxruntime

    done = subprocess.run([sys.executable, "-m", "irismask", "export", run.folder], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{run.folder / 'model.onnx'}\n"), done.stderr
    assert "Checked against the caffe engine" in done.stderr

    moved = shutil.move(run.folder / "model.onnx", tmp_path / "alone.onnx")
    onnx.checker.check_model(moved, full_check=True)
    session = onnxruntime.InferenceSession(moved)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (metadata["size"], metadata["preprocessing"]) == ("65x49", run.record.preprocessing)
    assert metadata["output"].startswith("`prob`: its last channel is the probability of iris")
    inputs = {name: np.ones(mask["shape"], np.float32) for name, mask in json.loads(metadata["dropout_masks"]).items()}
    inputs["data"] = np.random.default_rng(0).uniform(0, 255, (1, 3, 49, 65)).astype(np.float32)
    expected = predictions(onnx_engine, run.folder / DEPLOY_NET, run.checkpoint().weights, [inputs])
    assert_close(session.run(["prob"], inputs)[0], expected)


def test_the_manual_s_program_gets_lite_s_mask_from_the_file_alone(repository, tmp_path, monkeypatch, installed):
    program = re.findall(r"```python\n(.*?)```", (repository / "docs/onnx.md").read_text("utf-8"), re.S)[-1]
    assert "irismask" not in program
    monkeypatch.chdir(tmp_path)
    installed()
    export_command("lite", None)
    # The margin makes the iris too small for one pass.
    for seed, margin in ((3, 0), (4, 150)):
        write_png(Path("eye.png"), np.pad(render_eye(seed).image, margin, mode="edge"))
        exec(program, {})
        agreement = Confusion.between(read_mask(Path("mask.png")), irismask.segment("eye.png").mask)
        assert (agreement.tp > 1000, agreement.scores()["f1"] > 0.95) == (True, True)


def test_a_bundled_model_goes_to_the_working_folder(run, tmp_path, monkeypatch, installed, capsys):
    monkeypatch.setattr(models, "BUNDLED", tmp_path)
    (tmp_path / "working").mkdir()
    monkeypatch.chdir(tmp_path / "working")
    installed()
    export_command(run.folder.name)
    assert Path(f"{run.folder.name}.onnx").exists()
    assert "unchecked" in capsys.readouterr().err


def test_another_engine_stands_in_for_the_one_that_trained(run, installed, capsys):
    snapshot = shutil.copy(run.folder / WEIGHTS, run.folder / "net_iter_7.caffemodel")
    installed("torch")
    export_command(str(snapshot))
    said = capsys.readouterr().err
    assert "The caffe engine, which trained this run, is not available" in said
    assert "Checked against the torch engine" in said
    metadata = exporting.proto.ModelProto.FromString((run.folder / "model.onnx").read_bytes()).metadata_props
    assert {each.key: each.value for each in metadata}["iteration"] == "7"


def test_a_model_that_disagrees_is_not_written(run, monkeypatch):
    right = Session.run
    monkeypatch.setattr(Session, "run", lambda *arguments: np.roll(right(*arguments), 2, axis=3))
    with pytest.raises(IrisMaskError, match="disagrees with the caffe engine"):
        exporting.export(str(run.folder))
    assert not list(run.folder.glob("*.onnx"))


@pytest.mark.parametrize("raw", [False, True])
def test_the_comparison_allows_only_rounding(raw):
    right = np.full((1, 2, 20, 20), 0.5, np.float32)
    spotted = right.copy()
    spotted[0, :, 0] = 0.9
    assert exporting.compare("caffe", [right + 1e-6], [right], raw=raw).passed
    for wrong in (right - 0.01, spotted, right * np.nan, right[:, :1]):
        assert not exporting.compare("caffe", [right, wrong], [right, right], raw=raw).passed


def test_only_an_onnx_model_is_replaced(run, tmp_path, installed):
    installed()
    path = exporting.export(str(run.folder)).path
    assert exporting.export(str(run.folder), path).path == path
    (tmp_path / "empty.onnx").touch()
    for other in (run.folder / WEIGHTS, run.folder / DEPLOY_NET, run.folder, tmp_path / "empty.onnx"):
        with pytest.raises(UsageError, match="is not an ONNX model"):
            exporting.export(str(run.folder), other)


def test_an_unknown_model_is_a_usage_error():
    with pytest.raises(UsageError, match="There is no model nothing"):
        exporting.export("nothing")
