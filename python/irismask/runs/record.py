"""What run.json holds. docs/runs.md gives the format."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    """What a training was asked to be. A run continues only under the settings that it began with."""

    net: str
    dataset: str
    size: str
    iterations: int
    seed: int
    fold: int | None
    iris_value: int | None
    stop_loss: float | None
    last_batch_norm: bool
    # Format 1 lacks the rest.
    batch_size: int = 1
    first_weights: str | None = None
    """What the training started from, if not from random weights."""
    narrowing: int = 1
    detector: str | None = None
    """A digest of the detector whose regions it trains on."""
    validate: bool = False


@dataclass(frozen=True)
class DataRecord:
    root: str | None
    """Where the paths in split.csv start. A published model leaves it out."""
    known: bool
    partial: bool
    colour: bool
    split: str
    standard_split: bool
    by_subject: bool
    train_images: int
    test_images: int
    train_subjects: list[str]
    fingerprint: str
    class_weights: list[float]
    validation_images: int = 0
    inherited_subjects: list[str] = field(default_factory=list)
    """Those of the model that gave the first weights, each as set/subject."""


@dataclass(frozen=True)
class Stint:
    """An unbroken stretch of training."""

    engine: str
    description: str
    processor: str
    start: int
    end: int
    seconds: float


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


@dataclass
class Record:
    settings: Settings
    data: DataRecord
    preprocessing: str
    versions: dict[str, str]
    generated: dict[str, str]
    """The SHA-256 of each prototxt as it was generated, which shows a user's edits."""
    departures: list[str]
    stints: list[Stint] = field(default_factory=list)
    finished_at: int | None = None
    statistics: str = "own"
    imported: Origin | None = None
