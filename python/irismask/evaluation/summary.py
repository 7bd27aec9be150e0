"""An evaluation as records. docs/evaluating.md lists their fields, which are the keys of summary.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.manifests import relative_name
from irismask.evaluation.protocols import OTHER, Protocol
from irismask.metrics import Confusion, summarise


class RegionScore(NamedTuple):
    """Of the region that a detector chose."""

    region_found: int
    region_holds_iris: int
    region_share: float
    region_nice1: float


@dataclass(frozen=True)
class ImageScore:
    image: str
    confusion: Confusion
    subject: str | None = None
    part: str | None = None
    mask: str | None = None
    """Its name in masks/. None where the prediction was missing."""
    truth: str | None = None
    """From the summary's `data_root`, as the image is."""
    iris_value: int | None = None
    region: RegionScore | None = None

    @classmethod
    def of(
        cls, sample: Sample, root: Path, mask: Path | None, confusion: Confusion, region: RegionScore | None = None
    ) -> ImageScore:
        image, truth = (relative_name(path, root).as_posix() for path in (sample.image, sample.mask))
        kept = mask.as_posix() if mask else None
        return cls(image, confusion, sample.subject, sample.part or None, kept, truth, sample.iris_value, region)

    @cached_property
    def scores(self) -> dict[str, float]:
        """By the metrics' names."""
        return self.confusion.scores()


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What is scored on what, and how. None stands for what does not apply or is unknown. Sentences are only shown."""

    net: str
    """Or a conventional method, or the user's name for their own masks."""
    own_masks: bool = False
    predicts_boxes: bool = False
    bundled: bool = False
    run: Path | None = None
    snapshot: str | None = None
    trained_on: str | None = None
    started_from: str | None = None
    """First weights other than the recipe's."""
    size: str | None = None
    iterations: int | None = None
    finished: bool = True
    narrowing: int | None = None
    seed: int | None = None
    statistics: str | None = None
    departures: Sequence[str] = ()
    reduced: bool = False
    """A departure makes the training less than the recipe's."""
    samples: int | None = None
    detector: bool = False
    usable: bool = False
    """The mask without lashes and reflections was scored."""
    engine: str | None = None
    engine_name: str | None = None

    dataset: str
    data_root: Path | None = None
    ground_truth: str
    partial: bool = False
    split: str
    all_images: bool = False
    fold: int | None = None
    by_subject: bool = False
    subjects_seen_in_training: int | None = None
    images_seen_in_training: int | None = None

    protocol: Protocol = OTHER
    frame: Size | None = None
    published: Mapping[str, float] = field(default_factory=dict)
    model_digest: str | None = None
    data_digest: str | None = None
    settings_digest: str | None = None
    images_digest: str | None = None
    segmenter_digest: str | None = None
    """A matching of the same masks has these two as well."""

    @property
    def seen(self) -> dict[str, int | None]:
        return {"subjects": self.subjects_seen_in_training, "images": self.images_seen_in_training}

    @property
    def was_seen(self) -> bool:
        return any(self.seen.values())


@dataclass(frozen=True, kw_only=True)
class Summary(Conditions):
    """Each metric's mean over the images and its sample standard deviation, with the conditions."""

    images: int
    nice1: float
    nice1_std: float
    nice2: float
    nice2_std: float
    precision: float
    precision_std: float
    recall: float
    recall_std: float
    f1: float
    f1_std: float
    iou: float
    iou_std: float
    empty_predictions: int
    empty_truths: int
    missing_predictions: int = 0
    nice2_definition: str = "mean of the false positive rate and the false negative rate"
    uncertainty_auroc: float | None = None
    seconds_per_image: float | None = None
    spectrum: str | None = None
    region_found: float | None = None
    region_holds_iris: float | None = None
    region_share: float | None = None
    region_nice1: float | None = None

    @classmethod
    def of(cls, conditions: Conditions, per_image: Sequence[ImageScore], **measured: Any) -> Summary:
        regions = zip(*(each.region for each in per_image if each.region), strict=True)
        measured |= zip(RegionScore._fields, map(fmean, regions), strict=False)
        facts: dict[str, Any] = vars(conditions) | summarise([each.confusion for each in per_image])
        return cls(**facts | measured)

    def score(self, metric: str) -> tuple[float, float]:
        """Its mean and its deviation."""
        return getattr(self, metric), getattr(self, f"{metric}_std")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `irismask.evaluate` and `irismask.score` return."""

    summary: Summary
    per_image: Sequence[ImageScore] = field(default=(), repr=False)
    folder: Path | None = None
    """Where it is kept."""
