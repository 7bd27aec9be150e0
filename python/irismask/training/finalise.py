"""SegNet's batch-norm finalisation: fixed statistics, averaged over the training images."""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from irismask import runs
from irismask.caffeio.caffe_pb2 import NetParameter
from irismask.caffeio.prototxt import read_net, to_text
from irismask.caffeio.records import read_records
from irismask.caffeio.weights import write_weights
from irismask.data.frames import Size
from irismask.data.packing import fingerprint, holds, pack
from irismask.engines import load_trainer
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, write_bytes
from irismask.nets.builder import IMAGE_INPUT
from irismask.runs.departures import save_with_departures
from irismask.runs.deploy import Deployment, statistics_of
from irismask.runs.folder import Run, locked
from irismask.training.detection import with_stored_regions

FINALISED = "finalised"


def finalise(source: Path, engine: str | None, on_image: Callable[[int, int], None]) -> Run:
    """Make RUN/finalised, a run of its own that predicts with the fixed statistics."""
    run = Run.open(source)
    trainer = load_trainer(engine or run.engine)
    if statistics_of(run) in ("stored", "none"):
        raise UsageError(f"{run.folder} does not predict with each image's own statistics, so it has none to finalise.")
    if run.record.imported:
        raise UsageError(f"{run.folder} was imported, so it has no training images to take statistics from.")
    if not run.finished or run.record.statistics != "own":
        raise UsageError(f"{run.folder} is {'finalised already' if run.finished else 'unfinished. Train it first'}.")
    folder, deploy = run.folder / FINALISED, run.folder / runs.DEPLOY_NET
    text = to_text(with_batch_norm(deploy, use_global_stats=True)).encode()
    if (folder / runs.RECORD).exists():
        made = Run.open(folder)
        if made.record.generated[runs.DEPLOY_NET] != digest(text) or Deployment.of(made) != Deployment.of(run):
            raise UsageError(f"The nets in {run.folder} were edited after {folder} was made. Delete that, or move it.")
        return made
    weights = run.checkpoint().weights
    # With nothing forgotten and a start at zero, Caffe's moving sums become plain sums over the images.
    summing = with_batch_norm(deploy, use_global_stats=False, moving_average_fraction=1)
    for layer in summing.layer:
        if layer.type == "BatchNorm" and layer.name in weights:
            weights[layer.name] = [np.zeros_like(blob) for blob in weights[layer.name]]
    no_dropout = {name: np.ones(shape, np.float32) for name, (shape, _) in Deployment.of(run).dropouts.items()}
    with locked(run.folder):
        if not holds(run.folder / runs.LMDB, run.record.data.fingerprint):
            _pack_again(run)
        write_bytes(folder / runs.DEPLOY_NET, to_text(summing).encode())
        with closing(trainer.open(folder / runs.DEPLOY_NET, weights)) as net:
            for done, record in enumerate(read_records(run.folder / runs.LMDB), start=1):
                net.forward({IMAGE_INPUT: record[None, :3].astype(np.float32), **no_dropout})
                on_image(done, run.record.data.train_images)
            write_weights(folder / runs.WEIGHTS, net.weights())
        write_bytes(folder / runs.DEPLOY_NET, text)
        for name in (runs.SPLIT, runs.TRAIN_NET):
            write_bytes(folder / name, (run.folder / name).read_bytes())
        if run.record.settings.detector:
            shutil.copytree(run.folder / runs.DETECTOR, folder / runs.DETECTOR, dirs_exist_ok=True)
        generated = {
            **{name if name == runs.SPLIT else f"../{name}": value for name, value in run.record.generated.items()},
            runs.DEPLOY_NET: digest(text),
        }
        finalised = Run(folder, replace(run.record, statistics="finalised", generated=generated))
        save_with_departures(finalised, run.record.finished_at or 0)
    return finalised


def _pack_again(run: Run) -> None:
    """`prepare` leaves a finished run as it is, even if its LMDB is cut short or gone."""
    settings, data = run.record.settings, run.record.data
    size, samples = Size.parse(settings.size), None
    if data.root and Path(data.root).is_dir():
        samples = with_stored_regions(run, run.split().train)
    if not samples or fingerprint(samples, size, settings.seed) != data.fingerprint:
        raise IrisMaskError(
            f"{run.folder / runs.LMDB} is missing or cut short, and the images that it was packed from have moved or "
            "changed. Restore either."
        )
    pack(run.folder / runs.LMDB, samples, size, settings.seed)


def with_batch_norm(deploy: Path, **settings: float) -> NetParameter:
    """The net in `deploy`, with these settings on each of its BatchNorm layers."""
    net = read_net(deploy)
    for layer in net.layer:
        if layer.type == "BatchNorm":
            for name, value in settings.items():
                setattr(layer.batch_norm_param, name, value)
    return net
