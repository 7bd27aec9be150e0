"""Which images a training or an evaluation is about."""

from dataclasses import dataclass
from pathlib import Path

from irismask.data.datasets import Dataset
from irismask.data.merging import load_merged, merged_name
from irismask.data.splits import Split, default_split, fold_split, image_split, user_split
from irismask.errors import UsageError

BEZERRA = "bezerra"
"""The second paper's protocol: a split by image, and a detector in front of the segmenter."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    dataset: str
    data: Path = Path("data")
    split: Path | None = None
    fold: int | None = None
    protocol: str | None = None
    by_subject: bool = False
    """Keep the protocol, but split as without it."""
    iris_value: int | None = None
    subject_pattern: str | None = None

    def __post_init__(self) -> None:
        if self.protocol not in (None, BEZERRA):
            raise UsageError(f"There is no protocol named {self.protocol!r}. Give `{BEZERRA}`, or leave it out.")
        if self.split and self.fold:
            raise UsageError("Give --split or --fold, not both.")

    @property
    def label(self) -> str:
        """For a folder's name."""
        protocol = self.protocol and self.protocol + "-by-subject" * self.by_subject
        fold = f"fold{self.fold}" if self.fold else None
        return "-".join(filter(None, (merged_name(self.dataset, self.data), protocol, fold)))

    def load(self) -> tuple[Dataset, Split]:
        dataset = load_merged(self.dataset, self.data, iris_value=self.iris_value, subject_pattern=self.subject_pattern)
        if self.split:
            return dataset, user_split(self.split, dataset)
        if self.fold:
            return dataset, fold_split(dataset, self.fold)
        return dataset, image_split(dataset) if self.protocol and not self.by_subject else default_split(dataset)
