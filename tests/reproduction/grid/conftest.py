import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from irismask.data.frames import Size
from irismask.data.images import read_image, write_png
from irismask.data.rendered import write_rendered_dataset


@pytest.fixture
def render(tmp_path):
    def write(name, *, seed=0, colour=False):
        folder = tmp_path / "data" / name
        write_rendered_dataset(folder, subjects=5, images_per_subject=2, size=Size(96, 72), seed=seed)
        for path in (folder / "images").iterdir() if colour else ():
            write_png(path, (read_image(path)[:, :, None] * [1, 0.7, 0.5]).astype("uint8"))
        return folder

    return write


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 180
        while not (value := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return value

    return wait


@pytest.fixture
def cluster(tmp_path, repository, monkeypatch):
    """A real scheduler and two worker processes on 127.0.0.1. Yields its address, and the workers."""
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("PYTHONPATH", str(repository / "tests"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            distributed.LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                protocol="tcp",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            )
        )
        options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0".split()  # noqa: SIM905
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *options]
        (elsewhere := tmp_path / "elsewhere").mkdir()
        workers = []
        for _ in range(2):
            arguments = [*command, "--resources", "GPU=1", "--local-directory", elsewhere]
            workers.append(stack.enter_context(subprocess.Popen(arguments, cwd=elsewhere, stderr=subprocess.DEVNULL)))
            stack.callback(workers[-1].kill)
        scheduler.wait_for_workers(2, timeout=120)
        yield scheduler.scheduler_address, workers
