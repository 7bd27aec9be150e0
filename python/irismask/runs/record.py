"""What run.json holds. docs/training.md gives the format."""

from dataclasses import dataclass, field
from typing import Literal

from irismask.data.splits import SplitMethod
from irismask.nets.recipes import IMAGENET, Recipe, find_recipe


@dataclass(frozen=True)
class Settings:
    """What a training was asked to be. A run continues only under the settings that it began with."""

    net: str
    dataset: str
    size: str
    iterations: int = 0
    seed: int = 0
    fold: int | None = None
    iris_value: int | None = None
    stop_loss: float | None = None
    last_batch_norm: bool = False
    batch_size: int = 1
    first_weights: str | None = None
    """The name of what the training started from, if not from random weights. The run keeps their content."""
    narrowing: int = 1
    detector: str | None = None
    """A digest of the detector whose regions it trains on."""
    validate: bool = False


@dataclass(frozen=True, kw_only=True)
class DataRecord:
    """The run's `Split` without its files, and what the weights have seen. The defaults are an imported model's."""

    root: str | None = None
    """Where the paths in split.csv start. A published model leaves it out."""
    parts: list[str] = field(default_factory=list)
    known: bool = False
    partial: bool = False
    colour: bool = False
    split: str = "unknown"
    split_method: SplitMethod = "file"
    by_subject: bool = False
    train_images: int = 0
    validation_images: int = 0
    test_images: int = 0
    fingerprint: str = "unknown"
    class_weights: list[float] = field(default_factory=list)
    train_subjects: list[str] = field(default_factory=list)
    subject_keys: list[str] = field(default_factory=list)
    """The same, each as set/subject."""
    inherited_subjects: list[str] = field(default_factory=list)
    """The keys of the model that gave the first weights."""
    image_digests: list[str] = field(default_factory=list)
    """Of the training images, and of those of the model that gave the first weights."""
    has_all_digests: bool = False


@dataclass(frozen=True)
class Period:
    """An unbroken stretch of training."""

    engine: str
    description: str
    processor: str
    start: int
    end: int
    seconds: float
    mixed_precision: bool = False
    keeps_order: bool = False
    """Whether it went on at the next record. On Caffe, irismask 0.2.0 went back to the first."""


@dataclass(frozen=True)
class SnapshotScore:
    iteration: int
    f1: float
    images: int
    side: Literal["training", "validation"]
    collapsed_to: Literal["background", "iris"] | None = None
    """The class that every pixel was given, if that is wrong."""

    def __str__(self) -> str:
        collapse = f"; every pixel is predicted as {self.collapsed_to}" if self.collapsed_to else ""
        return f"Snapshot {self.iteration}: iris F1 = {self.f1:.4f} on {self.images} {self.side} images{collapse}"


@dataclass(frozen=True)
class Origin:
    """Where an imported model came from. Its training is unknown, and the record's counts of it are 0."""

    caffemodel: str
    sha256: str
    batch_norm: str
    """`raw`, `finalised` or `none`."""
    evidence: str
    iris_class: int
    dropout_ratios: dict[str, float]
    """By the name of the input that takes the mask."""
    bilinear: bool = False
    """Whether images are shrunk as the forks do. An import by 0.2.0 shrinks them by area, like any other run."""


@dataclass
class Record:
    settings: Settings
    data: DataRecord
    preprocessing: str
    versions: dict[str, str]
    generated: dict[str, str]
    """The SHA-256 of each prototxt and of split.csv as they were generated, which shows a user's edits."""
    departures: list[str] = field(default_factory=list)
    """For people. Code asks `list_departures`."""
    periods: list[Period] = field(default_factory=list)
    scores: list[SnapshotScore] = field(default_factory=list)
    finished_at: int | None = None
    statistics: str = "own"
    imported: Origin | None = None

    @property
    def recipe(self) -> Recipe:
        """The one that it is held against. An imported model is used as SegNet-Basic is."""
        net = "basic" if self.imported else self.settings.net
        return find_recipe(net, fine_tuning=self.settings.first_weights not in (None, IMAGENET))

    @property
    def best_score(self) -> SnapshotScore | None:
        validated = (score for score in self.scores if score.side == "validation")
        return max(validated, key=lambda score: score.f1, default=None)
