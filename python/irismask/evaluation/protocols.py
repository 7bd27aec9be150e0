"""The papers' experiments: how each divides the sets, what it trains on, and how it scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from irismask.data.frames import Size
from irismask.data.splits import SplitMethod
from irismask.nets.recipes import FIRST_PAPER, SECOND_PAPER

VISIBLE_SETS = ("nice1", "creye", "miche")
_SEGNETS, _BEHIND_DETECTOR = ("original", "basic", "bayesian_basic"), ("fcn", "gan")


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: str
    title: str
    source: str
    paper: str | None = None
    metrics: Mapping[str, str] = field(hash=False)
    """Those that its table shows, with their headings."""
    frame: Size | None = None
    """Masks are compared at this size, or else at each image's own."""
    split_method: SplitMethod = "standard"
    """`file` is the split that came with the set."""
    trains_on: Literal["each set", "each spectrum", "all sets", "another set"] | None = "each set"
    sets: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()

    @property
    def merges_sets(self) -> bool:
        return self.trains_on in ("each spectrum", "all sets")


HOLDOUT = Protocol(
    name="holdout",
    title="Single split",
    source="Jalilian and Uhl, Tables 5, 9 and 12.",
    paper=FIRST_PAPER,
    metrics={"nice1": "nice1", "nice2": "nice2", "f1": "F1"},
    frame=Size(480, 360),
    sets=("casia4i", "iitd", "notredame", "ubiris", "casia5a"),
    methods=(*_SEGNETS, "lite", "osiris", "caht", "wahet", "ifpp"),
)
FIVE_FOLDS = replace(
    HOLDOUT,
    name="5fold",
    title="Five-fold cross-validation",
    source="Jalilian and Uhl, Table 7.",
    split_method="fold",
    methods=_SEGNETS,
)
PER_DATASET = Protocol(
    name="per_dataset",
    title="A model for each set",
    source="Bezerra et al., Table IV.",
    paper=SECOND_PAPER,
    metrics={"f1": "F1", "nice1": "E"},
    split_method="random_images",
    sets=("biosec", "casiai3", "casiat4", "iitd1", *VISIBLE_SETS),
    methods=(*_BEHIND_DETECTOR, "osiris", "irisseg", "haindl"),
)
CONTEST = replace(
    PER_DATASET,
    name="contest",
    title="NICE.I contest split",
    source="Bezerra et al., Table III.",
    split_method="file",
    sets=("nice1",),
)
SUITABILITY = replace(
    PER_DATASET,
    name="suitability",
    title="Suitability: a model for each spectrum",
    source="Bezerra et al., Table V.",
    trains_on="each spectrum",
    methods=_BEHIND_DETECTOR,
)
ROBUSTNESS = replace(
    SUITABILITY,
    name="robustness",
    title="Robustness: one model for all sets",
    source="Bezerra et al., Table VI.",
    trains_on="all sets",
)
CROSS = Protocol(
    name="cross",
    title="Across sets",
    source="In neither paper.",
    metrics={"nice1": "nice1", "nice2": "nice2", "precision": "Precision", "recall": "Recall", "f1": "F1"},
    trains_on="another set",
    methods=(*_SEGNETS, "lite", *_BEHIND_DETECTOR),
)
OTHER = replace(
    CROSS, name="other", title="Other results", source="Under none of the papers' protocols.", trains_on=None
)

PROTOCOLS = {
    each.name: each for each in (HOLDOUT, FIVE_FOLDS, CONTEST, PER_DATASET, SUITABILITY, ROBUSTNESS, CROSS, OTHER)
}
