import inspect
import os
import signal

import pytest
from typer.testing import CliRunner

import irismask
from irismask.cli.main import app
from irismask.errors import UsageError
from irismask.inference.models import BUNDLED

TINY = {"size": "24x18", "narrow": 32, "iterations": 6, "engine": "torch", "monitored": False}


def test_the_version_is_the_changelog_s_newest(repository):
    assert CliRunner().invoke(app, ["--version"]).output == f"irismask {irismask.__version__}\n"
    assert (repository / "CHANGELOG.md").read_text().split("\n## ")[1].startswith(irismask.__version__)


def test_ctrl_c_saves_and_raises_and_the_same_call_resumes_to_the_same_bits(few_eyes, tmp_path):
    class Interrupting(irismask.TrainingListener):
        def stepped(self, done, total, loss):
            if done == 3:
                os.kill(os.getpid(), signal.SIGINT)

    before = signal.getsignal(signal.SIGINT)
    with pytest.raises(irismask.TrainingInterrupted, match="iteration 3"):
        irismask.train("bayesian_basic", few_eyes, out=tmp_path / "a", listener=Interrupting(), **TINY)
    resumed, whole = (irismask.train("bayesian_basic", few_eyes, out=str(tmp_path / name), **TINY) for name in "ab")
    assert (resumed.folder / "weights.caffemodel").read_bytes() == (whole.folder / "weights.caffemodel").read_bytes()
    assert (resumed.iterations, signal.getsignal(signal.SIGINT)) == (6, before)
    assert irismask.load(resumed)(few_eyes / "images/s001_01.png").mask.shape == (60, 80)


@pytest.mark.parametrize(
    "options", [{"iterations": 0}, {"iterations": 1e3}, {"seed": -1}, {"fold": 6}, {"stop_loss": float("nan")}]
)
def test_python_refuses_what_the_command_refuses(few_eyes, tmp_path, options):
    with pytest.raises(UsageError, match=f"--{next(iter(options)).replace('_', '-')} is"):
        irismask.train("basic", few_eyes, out=tmp_path / "run", **TINY | options)
    assert not (tmp_path / "run").exists()


def test_help_lists_the_options():
    assert {"net", "dataset", "engine", "iterations", "fold"} <= set(inspect.signature(irismask.train).parameters)


def test_a_run_called_lite_is_not_taken_for_the_bundled_model(few_eyes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        run = irismask.finetune(few_eyes, out="lite", iterations=1, batch_size=2, monitored=False)
    assert (run.before["images"], run.after["f1"]) == (2, pytest.approx(irismask.evaluate(run).summary.f1))
    with pytest.raises(UsageError, match=r"\./lite"):
        irismask.load("lite")
    own, bundled = irismask.load(run).identity, irismask.load(BUNDLED / "lite").identity
    assert (irismask.load("./lite").identity, irismask.load().identity) == (own, bundled) != (own, own)


def test_a_detector_must_be_trained_first():
    with pytest.raises(UsageError, match="irismask train yolo"):
        irismask.load("osiris", detector="yolo")
