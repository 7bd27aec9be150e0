"""An evaluation in its place among those of a report."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irismask.classical import METHODS
from irismask.evaluation.protocols import CROSS, Protocol
from irismask.evaluation.published import TITLES
from irismask.evaluation.summary import Evaluation
from irismask.files import digest
from irismask.matching.summary import Matching
from irismask.metrics import METRICS
from irismask.reproduction.statistics import Estimate, Values

SEEN, MAYBE_SEEN = "†", "§"


@dataclass(frozen=True, eq=False, kw_only=True)
class Reported(Evaluation):
    name: str
    """Tells it from every other result in the report."""
    variant: str = ""
    """What tells it from other results for the same place in a table."""

    @property
    def method(self) -> str:
        return self.summary.net

    @property
    def dataset(self) -> str:
        return self.summary.dataset

    @property
    def protocol(self) -> Protocol:
        return self.summary.protocol

    def mark(self, *, across_sets: bool = False) -> str:
        """A score on another set claims that the images are new, so there a doubt is marked too."""
        in_doubt = self.summary.images_seen_in_training is None and (across_sets or self.protocol == CROSS)
        return SEEN if self.summary.was_seen else MAYBE_SEEN * in_doubt

    def remarked(self, remark: str) -> Reported:
        return replace(self, variant=joined(self.variant, remark))

    @property
    def label(self) -> str:
        return method_label(self.method, self.variant, self.mark())

    @property
    def subjects(self) -> list[str] | None:
        subjects = [each.subject or "" for each in self.per_image]
        return subjects if subjects and all(subjects) else None

    @property
    def resampled_units(self) -> list[str]:
        return self.subjects or [each.image for each in self.per_image]

    def estimate(self, metric: str) -> Estimate:
        (mean, deviation), images = self.summary.score(metric), self.summary.images
        return Estimate(mean, deviation if images > 1 else None, images)

    @cached_property
    def values(self) -> dict[str, Values]:
        return {metric: np.array([each.scores[metric] for each in self.per_image]) for metric in METRICS}

    @cached_property
    def test_set(self) -> str:
        """Equal only for the same images in the same frame. The true masks' areas tell namesakes of two sets apart."""
        counts = ((each.image, each.confusion) for each in self.per_image)
        images = [(image, each.tp + each.fn, each.fp + each.tn) for image, each in counts]
        return digest(ascii((self.summary.frame, self.summary.predicts_boxes, images)).encode())


@dataclass(frozen=True)
class ReportedMatching:
    summary: Matching
    name: str
    """Tells it from every other in the report."""

    def is_of(self, result: Reported) -> bool:
        digests = result.summary.images_digest, result.summary.segmenter_digest
        return digests == (self.summary.images_digest, self.summary.segmenter_digest)


def method_label(method: str, variant: str = "", mark: str = "", *, published_only: bool = False) -> str:
    remarks = joined("re-implementation" * (method in METHODS and not published_only), variant)
    return TITLES.get(method, method) + f" ({remarks})" * bool(remarks) + f" {mark}" * bool(mark)


def joined(*remarks: str | None) -> str:
    return ", ".join(filter(None, remarks))


def method_order(method: str) -> tuple[int, str]:
    known = list(TITLES)
    return known.index(method) if method in known else len(known), method
