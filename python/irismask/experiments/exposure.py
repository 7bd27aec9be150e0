"""Which subjects and images a model has been trained on, by names that hold wherever their set lies."""

from collections.abc import Iterable

from irismask import runs
from irismask.data.catalogue import family, set_named_in
from irismask.data.datasets import Sample
from irismask.runs import Run


def trained_subjects(run: Run) -> set[str]:
    """With those of the model that it started from."""
    data, dataset = run.record.data, run.record.settings.dataset
    # The split tells each image's true set, but can have been edited since the training.
    listed = subjects_of(run.split().train, dataset) if (run.folder / runs.SPLIT).exists() else set()
    return listed | {f"{family(dataset)}/{subject}" for subject in data.train_subjects} | set(data.inherited_subjects)


def subjects_of(samples: Iterable[Sample], dataset: str) -> set[str]:
    # A merged set has put its part's name before each subject.
    return {
        f"{_origin(sample, dataset)}/{sample.subject.partition('/')[2] if sample.part else sample.subject}"
        for sample in samples
        if sample.subject
    }


def images_seen(run: Run, samples: Iterable[Sample], dataset: str) -> list[Sample] | None:
    """None if the run keeps no list of its images."""
    if not (run.folder / runs.SPLIT).exists():
        return None
    trained = {_image_key(sample, run.record.settings.dataset) for sample in run.split().train}
    return [sample for sample in samples if _image_key(sample, dataset) in trained]


def _image_key(sample: Sample, dataset: str) -> tuple[str, ...]:
    return _origin(sample, dataset), *sample.image.parts[-2:]


def _origin(sample: Sample, dataset: str) -> str:
    """A copy of CASIA is CASIA, whatever its folder is called."""
    return family(set_named_in(sample.image.name) or set_named_in(sample.mask.name) or sample.part or dataset)
