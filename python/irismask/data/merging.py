"""Several sets as one: `casiai3+iitd1`. Each keeps its own test images."""

from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from irismask.data.catalogue import family
from irismask.data.datasets import Dataset, Sample, dataset_name, load_dataset
from irismask.data.images import content_digest
from irismask.errors import UsageError
from irismask.files import common_folder


def merged_name(text: str, data_dir: Path = Path()) -> str:
    return "+".join(map(dataset_name, _terms(text, data_dir)))


def load_merged(text: str, data_dir: Path, *, iris_value: int | str | None, subject_pattern: str | None) -> Dataset:
    """Load one set, or several that are joined by plus signs."""
    parts = [
        load_dataset(term, data_dir, iris_value=iris_value, subject_pattern=subject_pattern)
        for term in _terms(text, data_dir)
    ]
    if not any(part.samples[0].shows_iris for part in parts):
        raise UsageError(
            f"{text} has no iris masks, so nothing can be scored on it. To train lite on it, merge it with a set that "
            f"has them, as in openeds+{text}."
        )
    if len(parts) == 1:
        return parts[0]
    parts = _named_apart(parts)
    # Different sizes settle it for most files, without reading them.
    sizes = [{sample.image: sample.image.stat().st_size for sample in part.samples} for part in parts]
    for one, other in combinations(sizes, 2):
        fewer, more = sorted((one, other), key=len)
        if one.keys() & other.keys() or (
            set(fewer.values()) <= set(more.values())
            and set(map(content_digest, fewer)) <= set(map(content_digest, more))
        ):
            raise UsageError(f"Two of the sets in {text} have the same images. Leave one out.")
    if not (root := common_folder([part.root for part in parts])):
        raise UsageError(f"The sets in {text} lie on different drives. Put them on one, to merge them.")
    return Dataset(
        name="+".join(part.name for part in parts),
        root=root,
        samples=tuple(as_merged(sample, part) for part in parts for sample in part.samples),
        iris_value=None if iris_value is None else parts[0].iris_value,
        partial=any(part.partial for part in parts),
        parts=tuple(parts),
    )


def _named_apart(parts: list[Dataset]) -> list[Dataset]:
    """Number the sets that share a name, which would otherwise share their subjects."""
    uses = Counter(part.name for part in parts)
    return [
        replace(part, name=f"{part.name}-{place}") if uses[part.name] > 1 and not part.known else part
        for place, part in enumerate(parts, start=1)
    ]


def as_merged(sample: Sample, part: Dataset) -> Sample:
    """Two sets may each have a subject 1."""
    return replace(sample, subject=sample.subject and f"{family(part.name)}/{sample.subject}", part=part.name)


def _terms(text: str, data_dir: Path) -> list[str]:
    """A plus sign joins two sets, unless it is part of a path that exists."""
    pieces = text.split("+")
    starts = ("+".join(pieces[:count]) for count in range(len(pieces), 1, -1))
    first = next((start for start in starts if _exists(start.strip(), data_dir)), pieces[0])
    if first == text:
        return [text if _exists(text, data_dir) else text.strip()]
    return [first.strip(), *_terms(text[len(first) + 1 :], data_dir)]


def _exists(text: str, data_dir: Path) -> bool:
    return Path(text).expanduser().exists() or (data_dir / text).exists()
