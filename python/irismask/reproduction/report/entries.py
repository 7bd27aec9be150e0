"""The rows of the papers' tables: one result, a mean over sets or folds, or pooled images."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from irismask.evaluation.published import published_figures, published_for
from irismask.reproduction.report.finding import differing_settings, grouped
from irismask.reproduction.report.results import Result, method_label
from irismask.reproduction.statistics import Estimate, central_interval, mean_of, pool, resampled_means

POOLS = {"nir": "Near infrared", "vis": "Visible", "all": "All"}
MEAN_OF_SETS = "mean_of_datasets"
Published = Mapping[str, tuple[float, float | None]]
"""Each metric's mean and deviation."""


@dataclass(frozen=True)
class Entry:
    dataset: str
    method: str
    members: Sequence[Result]
    """Empty where only the paper has a figure."""
    published: Published
    variant: str = ""
    is_mean: bool = False
    """Its members count equally. Otherwise their images do."""
    remark: str = ""

    @property
    def label(self) -> str:
        if not self.members:
            return method_label(self.method, published_only=True)
        return method_label(self.method, self.variant, seen=any(member.was_seen for member in self.members))

    def estimate(self, metric: str) -> Estimate:
        parts = [member.estimate(metric) for member in self.members]
        return mean_of([part.mean for part in parts]) if self.is_mean else pool(parts)

    @property
    def region_error(self) -> float | None:
        """E inside the detector's region, which is nearer to the second paper's own figures than E over the frame."""
        if not self.members or any("region_nice1" not in member.summary for member in self.members):
            return None
        weights = None if self.is_mean else [member.summary["images"] for member in self.members]
        return float(np.average([member.summary["region_nice1"] for member in self.members], weights=weights))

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
        weights = None if self.is_mean else [len(member.rows) for member in self.members]
        return central_interval(np.average(draws, axis=0, weights=weights))


def published(protocol: str, method: str, dataset: str) -> Published:
    return {figure.metric: (figure.mean, figure.std) for figure in published_for(method, dataset, protocol=protocol)}


def papers_sets(protocol: str) -> list[str]:
    names = dict.fromkeys(figure.dataset for figure in published_figures() if figure.protocol == protocol)
    return [name for name in names if name not in (*POOLS, MEAN_OF_SETS)]


def of_protocol(protocol: str, results: Sequence[Result]) -> list[Entry]:
    rows = list(fold_means(results) if protocol == "5fold" else map(single, results))
    if protocol in ("suitability", "robustness"):
        rows += pooled(results, protocol)
    return rows


def single(result: Result) -> Entry:
    figures = published(result.protocol, result.method, result.dataset)
    return Entry(result.dataset, result.method, [result], figures, result.variant)


def of_detector(result: Result, variant: str) -> Entry:
    held = result.summary.get("region_holds_iris")
    remark = "" if held is None else f"The region holds the whole iris in {held:.1%} of the images."
    return Entry(result.dataset, result.method, [result], {}, variant, remark=remark)


def fold_means(results: Sequence[Result]) -> Iterator[Entry]:
    for (dataset, method), group in grouped(results, lambda each: (each.dataset, each.method)).items():
        for variant, folds in series(group, lambda each: each.summary["fold"]):
            numbers = ", ".join(str(each.summary["fold"]) for each in folds)
            remark = f"Not all five folds: only {numbers}." if len(folds) < 5 else ""
            figures = published("5fold", method, dataset)
            yield Entry(dataset, method, folds, figures, variant, is_mean=True, remark=remark)


def method_means(results: Sequence[Result]) -> Iterator[Entry]:
    """Over the first paper's sets, where there are any, beside the mean of its figures for the same sets."""
    counted = [result for result in results if result.dataset in papers_sets("holdout")] or results
    for method, group in grouped(counted, lambda each: each.method).items():
        for variant, members in series(group, lambda each: each.dataset):
            sets = [member.dataset for member in members]
            yield Entry(", ".join(sets), method, members, published_mean(method, sets), variant, is_mean=True)


def published_mean(method: str, sets: Sequence[str]) -> Published:
    figures = [published("holdout", method, name) for name in sets]
    return {
        metric: (mean_of([each[metric][0] for each in figures]).mean, None) for metric in figures[0] if all(figures)
    }


def pooled(results: Sequence[Result], protocol: str) -> Iterator[Entry]:
    """One model's test images of each spectrum, and under the robustness protocol all of them."""
    for (method, _), group in grouped(results, lambda each: (each.method, each.summary["trained_on"])).items():
        for variant, members in series(group, lambda each: each.dataset, of_one_model=True):
            pools = grouped(members, lambda each: str(each.summary["spectrum"]))
            for name, parts in (pools | ({"all": members} if protocol == "robustness" else {})).items():
                sets = [part.dataset for part in parts]
                figures = published(protocol, method, name) if set(sets) & set(papers_sets(protocol)) else {}
                remark = f"Pools the images of {', '.join(sets)}. The paper's figure is over all of its own sets."
                yield Entry(POOLS.get(name, name), method, parts, figures, variant, remark=remark)


def with_training_sets(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Name the training sets wherever they are all that tells two rows apart."""
    for rivals in grouped(entries, lambda each: (each.dataset, each.method, each.variant)).values():
        for entry in rivals:
            variant = ", ".join(filter(None, (entry.variant, f"from {entry.members[0].summary['trained_on']}")))
            yield replace(entry, variant=variant) if len(rivals) > 1 else entry


def series(
    results: Sequence[Result], slot: Callable[[Result], Hashable], *, of_one_model: bool = False
) -> Iterator[tuple[str, list[Result]]]:
    """Divide one method's results into series that fill each slot, a set or a fold, at most once.

    Results with other settings are never in one series. Each comes with what tells it from the others.
    """
    settings = dict(zip(results, differing_settings(results), strict=True))
    groups = grouped(results, lambda each: (settings[each], each.run if of_one_model else None))
    found = []
    for (variant, _), group in groups.items():
        rivals = grouped(group, slot).values()
        for turn in range(max(map(len, rivals))):
            found.append((variant, [each[turn] for each in rivals if turn < len(each)]))
    variants = [variant for variant, _ in found]
    for variant, members in found:
        name = f"with {members[0].name}" if variants.count(variant) > 1 else ""
        yield ", ".join(filter(None, (variant, name))), members
