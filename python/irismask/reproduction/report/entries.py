"""The rows of the papers' tables: one result, a mean over sets or folds, or pooled images."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irismask.evaluation.protocols import FIVE_FOLDS, HOLDOUT, Protocol
from irismask.evaluation.published import published_figures, published_for
from irismask.recognition.rates import Rates
from irismask.reproduction.report.finding import differing_settings, grouped
from irismask.reproduction.report.results import Reported, joined, method_label
from irismask.reproduction.statistics import Estimate, central_interval, mean_of, pool, resampled_means

POOLS = {"nir": "Near infrared", "vis": "Visible", "all": "All"}
MEAN_OF_SETS = "mean_of_datasets"
Published = Mapping[str, tuple[float, float | None]]
"""Each metric's mean and deviation."""


@dataclass(frozen=True)
class TableRow:
    dataset: str
    method: str
    members: Sequence[Reported]
    """Empty where only the paper has a figure."""
    published: Published
    variant: str = ""
    is_mean: bool = False
    """Its members count equally. Otherwise their images do."""
    remark: str = ""
    rates: Rates | None = None
    """Of a matching of the same masks."""

    @property
    def mark(self) -> str:
        return max((member.mark() for member in self.members), default="")

    @property
    def label(self) -> str:
        if not self.members:
            return method_label(self.method, published_only=True)
        return method_label(self.method, self.variant, self.mark)

    def estimate(self, metric: str) -> Estimate:
        parts = [member.estimate(metric) for member in self.members]
        return mean_of([part.mean for part in parts]) if self.is_mean else pool(parts)

    @property
    def region_error(self) -> float | None:
        """E inside the detector's region, which is nearer to the second paper's own figures than E over the frame."""
        errors = [member.summary.region_nice1 for member in self.members]
        return float(np.average(np.array(errors), weights=self._weights)) if errors and None not in errors else None

    @property
    def _weights(self) -> list[int] | None:
        return None if self.is_mean else [member.summary.images for member in self.members]

    @property
    def knows_subjects(self) -> bool:
        return all(member.subjects for member in self.members)

    @cached_property
    def f1_interval(self) -> tuple[float, float] | None:
        """Subjects are resampled within each member."""
        draws = []
        for seed, member in enumerate(self.members):
            means = resampled_means(member.values["f1"], member.resampled_units, seed=seed)
            if means is None:
                return None
            draws.append(means)
        return central_interval(np.average(draws, axis=0, weights=self._weights))


def published(protocol: str, method: str, dataset: str) -> Published:
    return {figure.metric: (figure.mean, figure.std) for figure in published_for(method, dataset, protocol)}


def papers_sets(protocol: Protocol) -> list[str]:
    names = dict.fromkeys(figure.dataset for figure in published_figures() if figure.protocol == protocol.name)
    return [name for name in names if name not in (*POOLS, MEAN_OF_SETS)]


def of_protocol(protocol: Protocol, results: Sequence[Reported]) -> list[TableRow]:
    if protocol.split_method == "fold":
        return list(fold_means(results))
    rows = [
        TableRow(each.dataset, each.method, [each], published(protocol.name, each.method, each.dataset), each.variant)
        for each in results
    ]
    return [*rows, *pooled(results, protocol)] if protocol.merges_sets else rows


def of_detector(result: Reported, variant: str) -> TableRow:
    held = result.summary.region_holds_iris
    remark = "" if held is None else f"The region holds the whole iris in {held:.1%} of the images."
    return TableRow(result.dataset, result.method, [result], {}, variant, remark=remark)


def fold_means(results: Sequence[Reported]) -> Iterator[TableRow]:
    for (dataset, method), group in grouped(results, lambda each: (each.dataset, each.method)).items():
        for variant, folds in series(group, lambda each: each.summary.fold):
            numbers = ", ".join(str(each.summary.fold) for each in folds)
            remark = f"Not all five folds: only {numbers}." if len(folds) < 5 else ""
            figures = published(FIVE_FOLDS.name, method, dataset)
            yield TableRow(dataset, method, folds, figures, variant, is_mean=True, remark=remark)


def method_means(results: Sequence[Reported]) -> Iterator[TableRow]:
    """Over the first paper's sets, where there are any, beside the mean of its figures for the same sets."""
    counted = [result for result in results if result.dataset in HOLDOUT.sets] or results
    for method, group in grouped(counted, lambda each: each.method).items():
        for variant, members in series(group, lambda each: each.dataset):
            sets = [member.dataset for member in members]
            yield TableRow(", ".join(sets), method, members, published_mean(method, sets), variant, is_mean=True)


def published_mean(method: str, sets: Sequence[str]) -> Published:
    figures = [published(HOLDOUT.name, method, name) for name in sets]
    return {
        metric: (mean_of([each[metric][0] for each in figures]).mean, None) for metric in figures[0] if all(figures)
    }


def pooled(results: Sequence[Reported], protocol: Protocol) -> Iterator[TableRow]:
    """One model's test images of each spectrum, and under the robustness protocol all of them."""
    for (method, _), group in grouped(results, lambda each: (each.method, each.summary.trained_on)).items():
        for variant, members in series(group, lambda each: each.dataset, of_one_model=True):
            pools = grouped(members, lambda each: str(each.summary.spectrum))
            for name, parts in (pools | ({"all": members} if protocol.trains_on == "all sets" else {})).items():
                sets = [part.dataset for part in parts]
                figures = published(protocol.name, method, name) if set(sets) & set(protocol.sets) else {}
                remark = f"Pools the images of {', '.join(sets)}. The paper's figure is over all of its own sets."
                yield TableRow(POOLS.get(name, name), method, parts, figures, variant, remark=remark)


def with_training_sets(entries: Sequence[TableRow]) -> Iterator[TableRow]:
    """Name the training sets wherever they are all that tells two rows apart."""
    for rivals in grouped(entries, lambda each: (each.dataset, each.method, each.variant)).values():
        for entry in rivals:
            variant = joined(entry.variant, f"from {entry.members[0].summary.trained_on}")
            yield replace(entry, variant=variant) if len(rivals) > 1 else entry


def series(
    results: Sequence[Reported], slot: Callable[[Reported], Hashable], *, of_one_model: bool = False
) -> Iterator[tuple[str, list[Reported]]]:
    """Divide one method's results into series that fill each slot, a set or a fold, at most once.

    Results with other settings are never in one series. Each comes with what tells it from the others.
    """
    settings = dict(zip(results, differing_settings(results), strict=True))
    groups = grouped(results, lambda each: (settings[each], each.summary.run if of_one_model else None))
    found = []
    for (variant, _), group in groups.items():
        rivals = grouped(group, slot).values()
        for turn in range(max(map(len, rivals))):
            found.append((variant, [each[turn] for each in rivals if turn < len(each)]))
    variants = [variant for variant, _ in found]
    for variant, members in found:
        name = f"with {members[0].name}" if variants.count(variant) > 1 else ""
        yield joined(variant, name), members
