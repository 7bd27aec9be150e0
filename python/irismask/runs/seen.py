"""Which subjects and images a model has been trained on, by names that hold wherever their set lies."""

from collections.abc import Iterable

from irismask import runs
from irismask.data.catalogue import family, set_named_in
from irismask.data.datasets import Sample
from irismask.runs.folder import Run


class Exposure:
    def __init__(self, run: Run) -> None:
        self._data, self._dataset = run.record.data, run.record.settings.dataset
        self._listed = run.split().train if (run.folder / runs.SPLIT).exists() else None

    def subjects(self) -> set[str]:
        """With those of the model that it started from."""
        # The split tells each image's true set, but can have been edited since the training.
        recorded = {f"{family(self._dataset)}/{subject}" for subject in self._data.train_subjects}
        return subjects_of(self._listed or [], self._dataset) | recorded | set(self._data.inherited_subjects)

    def images_among(self, samples: Iterable[Sample], dataset: str) -> list[Sample] | None:
        """None if the run keeps no list of its images."""
        if self._listed is None:
            return None
        trained = {_image_key(sample, self._dataset) for sample in self._listed}
        return [sample for sample in samples if _image_key(sample, dataset) in trained]


def subjects_of(samples: Iterable[Sample], dataset: str) -> set[str]:
    # A merged set has put its part's name before each subject.
    return {
        f"{_origin(sample, dataset)}/{sample.subject.partition('/')[2] if sample.part else sample.subject}"
        for sample in samples
        if sample.subject
    }


def _image_key(sample: Sample, dataset: str) -> tuple[str, ...]:
    return _origin(sample, dataset), *sample.image.parts[-2:]


def _origin(sample: Sample, dataset: str) -> str:
    """A copy of CASIA is CASIA, whatever its folder is called."""
    return family(set_named_in(sample.image.stem) or set_named_in(sample.mask.stem) or sample.part or dataset)
