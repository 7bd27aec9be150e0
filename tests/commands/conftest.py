"""The commands, run as users run them: in a process of their own, on rendered eyes, with real Caffe."""

import os
import shutil
import subprocess
import sys

import pytest

from irismask.data.frames import Size
from irismask.data.rendered import write_rendered_dataset


class Irismask:
    def __init__(self, folder):
        self.folder = folder

    def start(self, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "IRISMASK_ENGINE"}
        return subprocess.Popen(
            [sys.executable, "-m", "irismask", *map(str, arguments)],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *arguments, status=0):
        process = self.start(*arguments)
        out, err = process.communicate(timeout=300)
        assert process.returncode == status, err
        assert "Traceback" not in err
        assert "Check failure stack trace" not in err
        return subprocess.CompletedProcess(arguments, status, out, err)


@pytest.fixture
def irismask(tmp_path):
    return Irismask(tmp_path)


@pytest.fixture(scope="session")
def eyes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "eyes"
    write_rendered_dataset(folder, subjects=20, images_per_subject=3, size=Size(130, 98))
    return folder


@pytest.fixture(scope="session")
def learned(tmp_path_factory, eyes):
    """A Bayesian-Basic run that real Caffe trained for long enough to find irises. Tests copy it to change it."""
    folder = tmp_path_factory.mktemp("learned")
    Irismask(folder)("train", "bayesian_basic", eyes, "--size", "49x37", "--iterations", 400)
    return folder / "runs" / "bayesian_basic-eyes"


@pytest.fixture
def moved(learned, tmp_path):
    return shutil.copytree(learned, tmp_path / "a moved run, é", ignore=shutil.ignore_patterns("*.solverstate"))
