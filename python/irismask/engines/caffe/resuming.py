"""Caffe resumes at an LMDB's first record, so a run of short periods would never see the later ones."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from irismask.caffeio.caffe_pb2 import TRAIN
from irismask.caffeio.prototxt import is_in_phase, read_net, read_solver
from irismask.caffeio.records import copy_rotated
from irismask.caffeio.weights import read_solver_state
from irismask.engines.base import TrainingJob
from irismask.files import write_bytes

_SCRATCH = Path(".resuming")


@contextmanager
def solver_that_goes_on(job: TrainingJob) -> Iterator[Path]:
    """The job's solver, or for a resumed job a copy whose net reads copies of the LMDBs that start where it stopped."""
    scratch, solver = job.folder / _SCRATCH, read_solver(job.folder / job.solver, strict=False)
    if job.resume_from is None or not solver.net:
        yield job.solver
        return
    passes = read_solver_state(job.folder / job.resume_from).iter * solver.iter_size
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        net = (job.folder / solver.net).read_bytes()
        write_bytes(scratch / "solver", _repointed((job.folder / job.solver).read_bytes(), solver.net, "net"))
        for number, layer in enumerate(read_net(job.folder / solver.net, strict=False).layer):
            data = layer.data_param
            if layer.type == "Data" and data.backend == data.LMDB and is_in_phase(layer, TRAIN):
                copy_rotated(job.folder / data.source, scratch / str(number), passes * data.batch_size)
                net = _repointed(net, data.source, str(number))
        write_bytes(scratch / "net", net)
        yield _SCRATCH / "solver"
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _repointed(prototxt: bytes, path: str, name: str) -> bytes:
    """As text, since a user's file may hold fields that irismask's schema lacks."""
    return re.sub(b"([\"'])%s\\1" % re.escape(path.encode()), f'"{_SCRATCH / name}"'.encode(), prototxt)
