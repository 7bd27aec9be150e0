"""Choosing the images that `--validate` holds out of a training. No seed plays a part."""

from collections import defaultdict
from dataclasses import replace

from irismask.data.datasets import Sample
from irismask.data.images import content_digest, natural_key
from irismask.data.splits import Split
from irismask.errors import UsageError

_ONE_IN = 10


def with_validation(split: Split) -> Split:
    """The rows listed as `validation`, or else every tenth training subject. Never a subject of the test set."""
    tested = {sample.subject for sample in split.test} - {None}
    if split.validation:
        held_out = {sample for sample in split.validation if sample.subject not in tested}
    else:
        groups = [group for group in _groups(split.train) if group[0].subject not in tested and group[0].shows_iris]
        held_out = {sample for group in groups[::-_ONE_IN] for sample in group}
    train = tuple(sample for sample in split.train if sample not in held_out)
    if not held_out or not train:
        raise UsageError(
            "--validate needs a subject that is not in the test set, and another to train on. "
            "Split by subject, add images, or leave the option out."
        )
    validation = tuple(sample for sample in split.validation or split.train if sample in held_out)
    return replace(split, train=train, validation=validation)


def _groups(samples: tuple[Sample, ...]) -> list[list[Sample]]:
    """Each subject's samples. Where the subject is unknown, identical images stay together."""
    groups = defaultdict(list)
    for sample in samples:
        groups[natural_key(sample.subject or str(content_digest(sample.image)))].append(sample)
    return [groups[key] for key in sorted(groups)]
