"""`irismask.match`."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from irismask.data.datasets import dataset_name
from irismask.data.images import pixel_digest, read_image
from irismask.data.selection import Selection
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, write_csv
from irismask.inference import models
from irismask.inference.defaults import DEFAULT_MODEL
from irismask.inference.many import map_images
from irismask.inference.own_masks import OwnMasks, own_masks_factory
from irismask.inference.records import QUALITY_COLUMNS, Measurements, measure
from irismask.inference.segmenter import Segmenter
from irismask.matching.digests import digest_of_images, digest_of_masks
from irismask.matching.identities import Identity, find_eye_images, find_test_images
from irismask.matching.pairs import PairLedger, pair_blocks
from irismask.matching.plots import plot_rates
from irismask.matching.summary import Matching, write_matching
from irismask.outputs.batch import require_effect
from irismask.outputs.naming import NamedImage
from irismask.recognition.codes import KIND, Template
from irismask.recognition.rates import rates_of
from irismask.runs.folder import locked

IMAGES, PAIRS, WORST_PAIRS = "images.csv", "pairs.csv", "worst_pairs.csv"
_PAIR_COLUMNS = ("first", "second", "distance", "same_eye")
_MARK = ".irismask-matching"
_MOST_IMAGES_FOR_PAIRS = 1000
_Path = str | os.PathLike[str]


class _Encoded(NamedTuple):
    content: str
    template: Template | None
    facts: Measurements


def match(
    inputs: _Path | Iterable[_Path] = (),
    out: _Path | None = None,
    model: models.ModelName | None = None,
    engine: str | None = None,
    *,
    dataset: _Path | None = None,
    data: _Path | None = None,
    masks: _Path | None = None,
    pattern: str | None = None,
    all_pairs: bool = False,
    on_image: Callable[[int, int], None] = lambda *_: None,
) -> Matching:
    """Compare all pairs of the images in folders or a manifest, as `irismask match` does.

    `dataset`, in place of `inputs`, takes the test images that `evaluate` takes; `data` holds the known sets.
    Nothing is written without `out`. `masks` is a folder of your own, in place of a model. `pattern` is a regular
    expression whose first group is an image's subject, and whose second is its eye.
    """
    if masks is not None and (model or engine):
        raise UsageError("--masks takes the place of a model. Leave out --model and --engine.")
    own = None if masks is None else Path(masks)
    paths = [Path(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    if bool(paths) == (dataset is not None):
        raise UsageError("Name the images, or a set with --dataset, but not both.")
    if dataset is not None:
        where: dict[str, Any] = {"dataset": dataset, "data": data or "data"}
        selection = Selection(**where)
        split = selection.load()
        images, identities = find_test_images(split, Path(selection.dataset).expanduser(), pattern)
        paths, set_name = [split.dataset.root], split.dataset.name
    elif data is not None:
        raise UsageError("Without --dataset, --data would have no effect. Leave it out.")
    else:
        images, identities = find_eye_images(paths, pattern, own)
        set_name = dataset_name(str(paths[0] if len(paths) == 1 else images[0].base or paths[0]))
    folder = None if out is None else Path(out)
    if folder and (folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / _MARK).exists())):
        raise UsageError(f"{folder} holds other files, which could be overwritten. Name a new folder with -o.")
    if folder and any(folder.resolve().is_relative_to(path.resolve()) for path in paths):
        raise UsageError(f"{folder} is among the images, so its plots would be taken for eyes. Name another with -o.")
    factory = (
        own_masks_factory(own, {each.name: each.source for each in images})
        if own
        else partial(models.load, model, engine)
    )
    encoded = []
    with factory() as segmenter:
        require_effect(segmenter, engine, None)
        with closing(map_images(_encode, images, segmenter, factory)) as found:
            for each in found:
                encoded.append(each)
                on_image(len(encoded), len(images))
        source = digest(json.dumps([segmenter.identity, KIND, [each.content for each in encoded], identities]).encode())
        sources, identity = [each.source for each in images], segmenter.identity
        if isinstance(segmenter, OwnMasks):
            identity = digest_of_masks((each, segmenter.mask_of(each)) for each in sources)
    ledger = PairLedger([each.content for each in encoded], identities)
    counts = Matching(
        model=str(own or model or DEFAULT_MODEL),
        dataset=set_name,
        images_digest=digest_of_images(sources),
        segmenter_digest=identity,
        images=len(encoded),
        failures=sum(each.template is None for each in encoded),
        unreadable=sum(each.facts["status"] == "unreadable" for each in encoded),
        duplicate_pairs=0,
    )
    blocks = _noted(ledger, [each.template for each in encoded])
    if not folder:
        for _ in blocks:
            pass
        return _with_pairs(counts, ledger)
    with locked(folder, _MARK + ".lock"):
        if (folder / _MARK).exists() and (folder / _MARK).read_text() != source:
            raise UsageError(
                f"{folder} holds the matching of other images, another model or code. Name a new folder with -o."
            )
        (folder / _MARK).write_text(source)
        names = [image.name.as_posix() for image in images]
        if all_pairs or len(images) <= _MOST_IMAGES_FOR_PAIRS:
            write_csv(
                folder / PAIRS,
                _PAIR_COLUMNS,
                _pair_rows((pair for block in blocks for pair in zip(*block, strict=True)), names, ledger),
            )
        for _ in blocks:
            pass
        summary = _with_pairs(counts, ledger)
        _write_results(folder, summary, names, identities, encoded, ledger)
    return summary


def _encode(segmenter: Segmenter, image: NamedImage) -> _Encoded:
    """Of the largest eye. An image that cannot be read is a failure like any other, and is like no other image."""
    try:
        pixels = read_image(image.source)
        result = segmenter.segment_file(pixels, image.source) if isinstance(segmenter, OwnMasks) else None
    except IrisMaskError as error:
        return _Encoded(str(image.source), None, {"status": "unreadable", "note": str(error)})
    eye = (result or segmenter(pixels)).largest_eye
    content, status = pixel_digest(pixels), "no_iris"
    if eye:
        status = "ok" if eye.template else "no_code"
    return _Encoded(
        content, eye.template if eye else None, {"status": status, **(measure(eye, 1, quality=True) if eye else {})}
    )


def _noted(ledger: PairLedger, templates: Sequence[Template | None]) -> Iterator[tuple[Any, Any, Any]]:
    for one, other, distances in pair_blocks(templates):
        ledger.add(one, other, distances)
        yield distances, np.minimum(one, other), np.maximum(one, other)


def _pair_rows(
    pairs: Iterable[tuple[float, int, int]], names: Sequence[str], ledger: PairLedger
) -> Iterator[dict[str, object]]:
    for distance, first, second in pairs:
        same = int(ledger.eyes[first] == ledger.eyes[second]) if ledger.tally else None
        cells = names[first], names[second], round(float(distance), 4) if distance < np.inf else None, same
        yield dict(zip(_PAIR_COLUMNS, cells, strict=True))


def _with_pairs(counts: Matching, ledger: PairLedger) -> Matching:
    summary = replace(counts, duplicate_pairs=ledger.duplicates)
    if not (tally := ledger.tally):
        return summary
    low, high = tally.intervals()
    return replace(
        summary,
        eyes=int(ledger.eyes.max()) + 1,
        subjects=int(ledger.subjects.max()) + 1,
        genuine_pairs=round(tally.genuine.sum()),
        impostor_pairs=round(tally.impostor.sum()),
        rates=rates_of(tally.genuine, tally.impostor),
        low=low,
        high=high,
    )


def _write_results(
    folder: Path,
    summary: Matching,
    names: Sequence[str],
    identities: Sequence[Identity] | None,
    encoded: Sequence[_Encoded],
    ledger: PairLedger,
) -> None:
    columns = ("file", "status", "subject", "eye", "nearest", "distance", "confidence", *QUALITY_COLUMNS, "note")

    def row(place: int) -> dict[str, object]:
        cells: dict[str, object] = {**encoded[place].facts, "file": names[place], "eye": None}
        cells |= identities[place]._asdict() if identities else {}
        if (nearest := ledger.nearest[place]) >= 0:
            cells |= {"nearest": names[nearest], "distance": round(float(ledger.nearest_distance[place]), 4)}
        return {column: cells.get(column) for column in columns}

    write_csv(folder / IMAGES, columns, map(row, range(len(names))))
    if ledger.tally:
        write_csv(
            folder / WORST_PAIRS, _PAIR_COLUMNS, _pair_rows([*ledger.worst[True], *ledger.worst[False]], names, ledger)
        )
        if summary.genuine_pairs and summary.impostor_pairs:
            plot_rates(folder, ledger.tally.genuine, ledger.tally.impostor)
    write_matching(folder, summary)
