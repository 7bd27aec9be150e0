"""From a fork's two files to a finished run."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from irismask import __version__, runs
from irismask.caffeio.fork import read_saved_layers
from irismask.caffeio.prototxt import to_text
from irismask.caffeio.weights import Weights, read_weights, write_weights
from irismask.convert.importing import evidence
from irismask.convert.importing.conversion import NET_NAME, Conversion
from irismask.convert.importing.preprocessing import Mean, Preprocessing, find_preprocessing
from irismask.convert.importing.structure import Structure
from irismask.data.frames import Size
from irismask.errors import UsageError
from irismask.files import digest, file_digest, write_bytes
from irismask.nets.generate import check_size
from irismask.nets.recipes import RECIPES
from irismask.runs.departures import list_departures
from irismask.runs.folder import Run, locked
from irismask.runs.record import DataRecord, Origin, Record, Settings

_TUTORIAL = RECIPES["basic"]
_UNKNOWN = "unknown"


class Import(NamedTuple):
    run: Run
    origin: Origin
    is_size_assumed: bool
    preprocessing: Preprocessing


def import_model(
    prototxt: Path,
    caffemodel: Path,
    folder: Path,
    *,
    size: Size | None = None,
    batch_norm: str | None = None,
    iris_class: int | None = None,
    mean: Mean | None = None,
) -> Import:
    """Nothing is written unless the whole model converts."""
    if batch_norm not in (None, evidence.RAW, evidence.FINALISED):
        raise UsageError(f"--batch-norm is {evidence.RAW} or {evidence.FINALISED}, not {batch_norm!r}.")
    for path in (prototxt, caffemodel):
        if not path.is_file():
            raise UsageError(f"{path} is not a file.")
    structure = Structure.read(prototxt)
    blobs, saved = read_weights(caffemodel), read_saved_layers(caffemodel)
    evidence.refuse_stock_weights(saved, caffemodel)
    channels = structure.source.channels or _channels_of(structure, blobs)
    preprocessing = find_preprocessing(structure, saved, (prototxt, caffemodel), channels, mean)
    state, reason = "none", "the net has no BN layer"
    if structure.layers("BN"):
        state, reason = evidence.batch_norm_state(saved, batch_norm, caffemodel)
    mean_size = Size.of(preprocessing.mean[0])
    size = size or structure.stated_size or (mean_size if min(mean_size) > 1 else None)
    is_size_assumed, size = size is None, size or Size(*_TUTORIAL.size)
    check_size(replace(_TUTORIAL, name=prototxt.name, smallest_side=2 ** len(structure.layers("Pooling"))), size)
    finalised = state == evidence.FINALISED
    converted = Conversion(structure, blobs, size, preprocessing, finalised=finalised, iris_class=iris_class)
    if is_size_assumed and (structure.source.is_cropped or not converted.fits_stated_sizes):
        raise UsageError(f"{prototxt} does not state the size of its images. Give it with --size, as in 320x280.")
    origin = Origin(
        caffemodel=caffemodel.name,
        sha256=file_digest(caffemodel),
        batch_norm=state,
        evidence=reason,
        iris_class=converted.iris_class,
        dropout_ratios=converted.dropout_ratios,
        bilinear=True,
    )
    deploy = to_text(converted.net.message).encode()
    run = Run(folder, _record(origin, size, deploy))
    run.record.departures = [departure.text for departure in list_departures(run, 0)]
    _write(run, deploy, converted.weights)
    return Import(run, origin, is_size_assumed, preprocessing)


def _channels_of(structure: Structure, blobs: Weights) -> int:
    """Grey if the first kernels take one channel. Any other number than three is refused at that layer."""
    kernels = [blob for layer in structure.layers("Convolution")[:1] for blob in blobs.get(layer.name, [])[:1]]
    return 1 if kernels and kernels[0].shape[1:2] == (1,) else 3


def _record(origin: Origin, size: Size, deploy: bytes) -> Record:
    settings = Settings(
        net=NET_NAME,
        dataset=_UNKNOWN,
        size=str(size),
        iterations=0,
        seed=0,
        fold=None,
        iris_value=None,
        stop_loss=None,
        last_batch_norm=False,
        batch_size=0,
    )
    return Record(
        settings=settings,
        data=DataRecord(),
        preprocessing="Resized bilinearly; BGR, grey repeated; values 0 to 255. The net applies any mean and scale.",
        versions={"irismask": __version__},
        generated={runs.DEPLOY_NET: digest(deploy)},
        departures=[],
        finished_at=0,
        statistics="finalised" if origin.batch_norm == evidence.FINALISED else "own",
        imported=origin,
    )


def _write(run: Run, deploy: bytes, weights: Weights) -> None:
    _require_free(run, deploy, weights)
    run.folder.mkdir(parents=True, exist_ok=True)
    with locked(run.folder):
        _require_free(run, deploy, weights)  # Another command may have finished in between.
        write_bytes(run.folder / runs.DEPLOY_NET, deploy)
        write_weights(run.folder / runs.WEIGHTS, weights)
        run.save()  # Last, since the record is what makes the folder a run.


def _require_free(run: Run, deploy: bytes, weights: Weights) -> None:
    """A folder may hold what this very import writes, so that an interrupted one can be repeated."""

    def is_ours(path: Path) -> bool:
        if path.name == runs.DEPLOY_NET:
            return path.read_bytes() == deploy
        if path.name == runs.WEIGHTS:
            return _are_equal(read_weights(path), weights)
        return path.name == runs.RECORD and Run.open(run.folder).record == run.record

    if run.folder.is_file() or not all(map(is_ours, run.folder.glob("[!.]*"))):
        raise UsageError(
            f"{run.folder} already holds something else, and was left as it is. Name a new folder with -o."
        )


def _are_equal(first: Weights, second: Weights) -> bool:
    return first.keys() == second.keys() and all(
        len(blobs) == len(second[name]) and all(map(np.array_equal, blobs, second[name], strict=True))
        for name, blobs in first.items()
    )
