"""Packing samples into an LMDB, once. A record is 4×H×W: blue, green, red, and the label (1 = iris).

`lite`'s has the labels of all its maps in place of the last channel.
"""

import json
import os
import random
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.records import write_records
from irismask.data.datasets import Sample
from irismask.data.frames import Size, resize_image, resize_mask, to_record
from irismask.data.images import content_digest
from irismask.data.labels.labels import label_size, to_map_record
from irismask.data.labels.reading import read_labels
from irismask.errors import IrisMaskError
from irismask.files import digest, write_json
from irismask.maps import Map
from irismask.parallel import ordered_map

_FORMAT_VERSION = 1
_MARKER = "pack.json"
_RECORDS = "data.mdb"
_LOCK = "lock.mdb"  # Caffe adds it.


@dataclass(frozen=True)
class Pack:
    fingerprint: str
    count: int
    iris_pixels: int
    background_pixels: int
    images_with_iris: int
    images_with_background: int
    colour: bool
    reused: bool
    with_maps: bool = False


def fingerprint(samples: Sequence[Sample], size: Size, seed: int) -> str:
    """A digest of all that decides the records: the files' contents, their order and the settings."""
    contents = [content_digest(path) for sample in samples for path in sample.files]
    iris_values = dict.fromkeys(sample.iris_value for sample in samples)
    regions = [sample.region for sample in samples if sample.region]
    return digest(json.dumps([_FORMAT_VERSION, size, seed, *iris_values, contents, *regions]).encode())


def pack(
    folder: Path,
    samples: Sequence[Sample],
    size: Size,
    seed: int,
    *,
    reuse: Iterable[Path] = (),
    with_maps: bool = False,
) -> Pack:
    """Make `folder` the LMDB of these samples, unless it already is or one of the `reuse` folders can be linked."""
    wanted = fingerprint(samples, size, seed)
    if (current := _read_marker(folder, wanted)) and current.with_maps == with_maps:
        return current
    if folder.is_dir() and {path.name for path in folder.glob("[!.]*")} - {_MARKER, _RECORDS, _LOCK}:
        raise IrisMaskError(f"{folder} holds other files than an LMDB's, so it is not replaced. Move them away.")
    # A fixed name, so that the next attempt clears what a killed one left.
    scratch = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        result = _link(scratch, wanted, reuse, with_maps) or _write(scratch, wanted, samples, size, seed, with_maps)
        _write_marker(scratch, result)
        if folder.exists():
            shutil.rmtree(folder)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return result


def holds(folder: Path, wanted: str) -> bool:
    """Whether `folder` is the whole LMDB with this fingerprint."""
    return _read_marker(folder, wanted) is not None


def _link(folder: Path, wanted: str, candidates: Iterable[Path], with_maps: bool) -> Pack | None:
    for candidate in candidates:
        if (found := _read_marker(candidate, wanted)) and found.with_maps == with_maps:
            try:
                os.link(candidate / _RECORDS, folder / _RECORDS)
            except OSError:  # Another file system, or one without hard links.
                continue
            return found
    return None


def _write(folder: Path, wanted: str, samples: Sequence[Sample], size: Size, seed: int, with_maps: bool) -> Pack:
    pixels = size.width * size.height
    totals: Counter[str] = Counter()

    def make_record(sample: Sample) -> tuple[NDArray[np.uint8], int, bool]:
        if with_maps:
            image, labels = read_labels(sample)
            record = to_map_record(resize_image(image, size), labels.resized(label_size(size)))
            return record, int(np.count_nonzero(resize_mask(labels.region(Map.IRIS), size))), image.ndim == 3
        image, mask = sample.read()
        record = to_record(image, mask, size)
        return record, int(np.count_nonzero(record[3])), image.ndim == 3

    def counted_records() -> Iterator[NDArray[np.uint8]]:
        # Caffe reads an LMDB in order, so the shuffling happens here.
        for record, iris, colour in ordered_map(make_record, random.Random(seed).sample(samples, len(samples))):
            totals.update(iris=iris, with_iris=int(iris > 0), with_background=int(iris < pixels), colour=int(colour))
            yield record

    write_records(folder, counted_records())
    return Pack(
        fingerprint=wanted,
        count=len(samples),
        iris_pixels=totals["iris"],
        background_pixels=len(samples) * pixels - totals["iris"],
        images_with_iris=totals["with_iris"],
        images_with_background=totals["with_background"],
        colour=totals["colour"] > len(samples) / 2,  # Near-infrared sets hold the odd tinted file.
        reused=False,
        with_maps=with_maps,
    )


def _write_marker(folder: Path, result: Pack) -> None:
    size = (folder / _RECORDS).stat().st_size
    write_json(folder / _MARKER, {"format_version": _FORMAT_VERSION, "bytes": size, "pack": asdict(result)})


def _read_marker(folder: Path, wanted: str) -> Pack | None:
    """The pack in `folder`, if it is whole and is the wanted one."""
    try:
        marker = json.loads((folder / _MARKER).read_bytes())
        found = Pack(**marker["pack"])
        is_whole = marker["format_version"] == _FORMAT_VERSION and marker["bytes"] == (folder / _RECORDS).stat().st_size
    except OSError, ValueError, KeyError, TypeError:
        return None
    return replace(found, reused=True) if is_whole and found.fingerprint == wanted else None
