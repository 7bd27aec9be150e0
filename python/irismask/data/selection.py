"""Which images a training or an evaluation is about. The command line reads these fields, so imports wait."""

from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from irismask.errors import UsageError
from irismask.options import Option, check_options, option

if TYPE_CHECKING:
    from irismask.data.splits import Split

BEZERRA = "bezerra"
"""The second paper's protocol: a split by image, and a detector in front of the segmenter."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    dataset: str = option(
        MISSING, Option("A known set's name, or the path of a folder or a CSV manifest. A+B merges sets.")
    )
    data: Path = option(Path("data"), Option("The folder that holds the known sets."))
    split: Path | None = option(None, Option("A CSV with the columns image and split (train or test)."))
    fold: int | None = option(None, Option("Test on this one of five folds.", 1, 5))
    protocol: str | None = option(
        None, Option("`bezerra`: the second paper's random split by image, and its detector in front.")
    )
    by_subject: bool = option(False, Option("Keep the protocol, but share no subject with the test."))
    iris_value: int | str | None = option(
        None, Option("The iris's value or colour in true masks that have several classes, or 0 if inverted.")
    )
    subject_pattern: str | None = option(
        None, Option("Finds the subject in an image's path, as its first group.", metavar="REGEX")
    )

    def __post_init__(self) -> None:
        check_options(self)
        if self.protocol not in (None, BEZERRA):
            raise UsageError(f"There is no protocol named {self.protocol!r}. Give `{BEZERRA}`, or leave it out.")
        if self.split and self.fold:
            raise UsageError("Give --split or --fold, not both.")

    @property
    def label(self) -> str:
        """For a folder's name."""
        from irismask.data.merging import merged_name

        protocol = self.protocol and self.protocol + "-by-subject" * self.by_subject
        fold = f"fold{self.fold}" if self.fold else None
        return "-".join(filter(None, (merged_name(self.dataset, self.data), protocol, fold)))

    def run_folder(self, net: str) -> Path:
        return Path("runs", f"{net}-{self.label}")

    def load(self) -> Split:
        from irismask.data import splits
        from irismask.data.checks import warn_if_filled
        from irismask.data.merging import load_merged

        dataset = load_merged(self.dataset, self.data, iris_value=self.iris_value, subject_pattern=self.subject_pattern)
        if self.split:
            split = splits.user_split(self.split, dataset)
        elif self.fold:
            split = splits.fold_split(dataset, self.fold)
        else:
            split = (splits.image_split if self.protocol and not self.by_subject else splits.default_split)(dataset)
        warn_if_filled(split.dataset.some_masks(), dataset.name)
        if self.by_subject and not split.by_subject:
            raise UsageError(
                f"--by-subject cannot be kept: the subjects of {dataset.name} are unknown, or its split shares some. "
                "Name them with --subject-pattern or in a manifest, or leave the option out."
            )
        return split
