"""Which images and subjects a model was trained on. Images are known by their content, under any name."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from irismask.data.catalogue import KNOWN_SETS, family, set_named_in
from irismask.data.datasets import Sample
from irismask.data.images import content_digest, pixel_digest, read_image
from irismask.data.splits import Split
from irismask.parallel import ordered_map
from irismask.runs.record import DataRecord

_DIGITS = 14
"""Among a million images on each side, one pair would match by chance once in 20,000 evaluations."""
_IMAGES_COMPARED = 50


@dataclass(frozen=True)
class Seen:
    """How much of a test set was trained on. None where the run cannot tell."""

    images: int | None
    subjects: int | None


def image_digests(samples: Sequence[Sample]) -> list[set[str]]:
    """Each image's file, which no decoder's version changes, and its pixels, which no lossless conversion does."""

    def of_sample(sample: Sample) -> set[str]:
        both = content_digest(sample.image), pixel_digest(read_image(sample.image))
        return {each[:_DIGITS] for each in both}

    return list(ordered_map(of_sample, samples))


def subject_keys(samples: Iterable[Sample], dataset: str) -> set[str]:
    return {"/".join(_subject_of(sample, dataset)) for sample in samples if sample.subject}


def seen_in_training(data: DataRecord, split: Split) -> Seen:
    """A subject is seen if one of its images is, on either side of the split, or by its name in the same set."""
    dataset, digests = split.dataset, set(data.image_digests)

    def seen_among(samples: Sequence[Sample]) -> list[Sample]:
        found = image_digests(samples) if digests else []
        return [sample for sample, own in zip(samples, found, strict=False) if own & digests]

    images = seen_among(split.test)
    tested = {sample.subject: _subject_of(sample, dataset.name) for sample in split.test if sample.subject}
    files = {sample.image for sample in split.test}
    others = [sample for sample in dataset.samples if sample.image not in files]
    subjects = {each.subject for each in images + seen_among([each for each in others if each.subject in tested])}
    keys = {*data.subject_keys, *data.inherited_subjects}
    namesakes = {subject: key[0] for subject, key in tested.items() if "/".join(key) in keys}
    # Two people's folders may both be called data, each with a subject 1.
    if data.has_all_digests and data.root != str(dataset.root) and set(namesakes.values()) - KNOWN_SETS.keys():
        compared = others[:: len(others) // _IMAGES_COMPARED + 1]
        if not (images or seen_among(compared)):
            namesakes = {subject: origin for subject, origin in namesakes.items() if origin in KNOWN_SETS}
    count = len(subjects - {None} | namesakes.keys())
    # Without digests, names still tell within the sets that the run was trained on.
    is_named = bool(tested) and all(
        any(key.startswith(f"{each}/") for key in keys) for each in {o for o, _ in tested.values()}
    )
    return Seen(
        images=len(images) if images or data.has_all_digests else None,
        subjects=count if count or data.has_all_digests or is_named else None,
    )


def _subject_of(sample: Sample, dataset: str) -> tuple[str, str]:
    """The set, which is CASIA for a copy of CASIA in any folder, and the subject's name within it."""
    origin = set_named_in(sample.image.stem) or set_named_in(sample.mask.stem) or sample.part or dataset
    return family(origin), (sample.subject or "").removeprefix(f"{family(sample.part)}/")
