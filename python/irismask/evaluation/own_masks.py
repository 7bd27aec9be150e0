"""A user's own masks as a result, which a report takes for one more method."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from irismask.data.annotations import JSON
from irismask.data.catalogue import ground_truth_of, recognise_naming
from irismask.data.datasets import Sample, load_dataset
from irismask.data.images import content_digest
from irismask.data.manifests import Listing, locate
from irismask.data.splits import Split
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.folders import STAGING, claimed, keep
from irismask.evaluation.predictions import MaskPair, rows_by_truth
from irismask.evaluation.published import TITLES
from irismask.evaluation.summary import Evaluation, ImageScore
from irismask.files import digest, write_bytes
from irismask.matching.digests import digest_of_images, digest_of_masks
from irismask.outputs.naming import name_outputs
from irismask.outputs.pictures import MASKS


def check_result(out: Path, name: str, inputs: Sequence[Path]) -> None:
    """Refuse a name that would pass for one of irismask's methods, and a folder that holds the input."""
    taken = {text.lower() for pair in TITLES.items() for text in pair}
    if not name.strip() or name.strip().lower() in taken:
        raise UsageError(
            f"'{name}' cannot be told from irismask's own methods. Give another --name, such as 'my {name}'."
        )
    for path in inputs:
        if path.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(path.resolve()):
            raise UsageError(f"{out} and {path} lie one in the other. Name a new folder with --out.")


def keep_masks(
    scored: Evaluation,
    matches: Sequence[MaskPair],
    out: Path,
    *,
    place: Path,
    split: Path | Split | None,
    iris_value: int | None,
) -> Evaluation:
    """Images get the names that `evaluate` gives them, so that they can be paired. `place` holds the truth."""
    summary, place = scored.summary, place.resolve()
    root = place if place.is_dir() else place.parent
    listed = list(rows_by_truth(split, root).values()) if isinstance(split, Path) else []
    samples = split.test if isinstance(split, Split) else list(_samples_of(matches, listed, place, root))
    placements = name_outputs([sample.image for sample in samples], [root])
    naming, per_image = recognise_naming(summary.dataset, [placement.name for placement in placements]), []
    for match, sample, placement, score in zip(matches, samples, placements, scored.per_image, strict=True):
        subject = sample.subject or (naming.subject(placement.name) if naming else None)
        mask = placement.output.with_suffix(match.predicted.suffix) if match.predicted else None
        named = replace(sample, subject=subject, iris_value=iris_value)
        per_image.append(ImageScore.of(named, placement.base, mask, score.confusion))
    trained, tested = {row.subject for row in listed if row.side == "train"}, {each.subject for each in per_image}
    predictions = [match.predicted and (match.predicted.suffix, content_digest(match.predicted)) for match in matches]
    truths = [(each.image, content_digest(match.truth)) for each, match in zip(per_image, matches, strict=True)]
    summary = replace(
        summary,
        data_root=placements[0].base,
        ground_truth=ground_truth_of(summary.dataset, samples[0].truth_kind),
        by_subject=summary.by_subject
        or (bool(trained) and None not in trained | tested and trained.isdisjoint(tested)),
        model_digest=digest(ascii(predictions).encode()),
        data_digest=digest(ascii((truths, iris_value)).encode()),
        settings_digest=digest(repr(summary.frame).encode()),
        images_digest=digest_of_images(sample.image for sample in samples),
        segmenter_digest=digest_of_masks((s.image, m.predicted) for s, m in zip(samples, matches, strict=True)),
    )
    with claimed([out], summary):
        for match, each in zip(matches, per_image, strict=True):
            if match.predicted and each.mask:
                write_bytes(out / STAGING / MASKS / each.mask, match.predicted.read_bytes())
        return keep(summary, per_image, out)


def _samples_of(matches: Sequence[MaskPair], listed: Sequence[Listing], place: Path, root: Path) -> Iterator[Sample]:
    """Each true mask's image: by the dataset, else by the split. Where there are only masks, they name themselves."""
    try:
        known = {_truth_key(sample.mask, sample.image): sample for sample in load_dataset(str(place), root).samples}
    except IrisMaskError:
        known = {}
    # A split's matches are in the order of its test rows.
    tests: list[Listing | None] = [row for row in listed if row.side == "test"]
    for match, row in zip(matches, tests or [None] * len(matches), strict=True):
        subject = row.subject if row else None
        alone = Sample(locate(root, row.image if row else PurePath(match.name)), match.truth.resolve(), None)
        sample = known.get(_truth_key(match.truth, match.image), alone)
        yield replace(sample, subject=subject or sample.subject)


def _truth_key(truth: Path, image: Path | None) -> str:
    """One COCO file holds the truth of many images."""
    return os.path.realpath(image if image and truth.suffix.lower() == JSON else truth)
