import numpy as np
import pytest
from scipy import stats

from irismask.evaluation.published import published_figures
from irismask.reproduction.report import entries
from irismask.reproduction.report.finding import find_results
from irismask.reproduction.statistics import (
    Estimate,
    central_interval,
    holm_corrected,
    paired_t_test,
    pool,
    resampled_means,
)


@pytest.mark.parametrize(("size", "shift"), [(2, 0.0), (7, -0.02), (264, 0.001), (500, 0.05)])
def test_the_t_test_agrees_with_scipys(size, shift):
    random = np.random.default_rng(size)
    first = random.normal(0.9, 0.05, size)
    second = first + random.normal(shift, 0.02, size)
    ours, theirs = paired_t_test(first, second), stats.ttest_rel(first, second)
    assert (ours.t, ours.p) == pytest.approx((theirs.statistic, theirs.pvalue), rel=1e-9, abs=0)


def test_equal_scores_do_not_differ_and_a_constant_gain_does():
    scores = np.array([0.25, 0.5, 0.75])
    assert (paired_t_test(scores, scores).p, paired_t_test(scores + 0.125, scores).p) == (1, 0)


def test_the_first_papers_tables_5_and_9_give_its_tables_6_and_10(result, tmp_path):
    cells = {}
    for figure in published_figures():
        if figure.table in ("5", "9"):
            cells.setdefault((figure.method, figure.dataset), {})[figure.metric] = figure.mean
    for (method, dataset), scores in cells.items():
        result(f"{method}-{dataset}", method, dataset, **scores)
    means = {entry.method: entry for entry in entries.method_means(find_results([tmp_path])[0])}
    printed = [figure for figure in published_figures() if figure.table in ("6", "10")]
    assert len(printed) == 21
    for figure in printed:
        entry = means[figure.method]
        assert entry.estimate(figure.metric).mean == pytest.approx(figure.mean, abs=1e-4)
        assert entry.published[figure.metric][0] == pytest.approx(figure.mean, abs=1e-4)


def test_pooling_gives_the_mean_and_deviation_of_all_images():
    parts = [np.random.default_rng(size).random(size) for size in (3, 40, 11)]
    pooled, whole = pool([Estimate(each.mean(), each.std(ddof=1), len(each)) for each in parts]), np.concatenate(parts)
    assert pooled == pytest.approx((whole.mean(), whole.std(ddof=1), 54))


def subject_interval(values, subjects, seed=0):
    return central_interval(resampled_means(values, subjects, seed=seed))


def test_the_interval_is_seeded_and_resamples_subjects():
    values, subjects = np.random.default_rng(0).random(20), [f"s{number}" for number in range(20)]
    once = subject_interval(values, subjects)
    assert once == subject_interval(values, subjects) != subject_interval(values, subjects, seed=1)
    assert np.ptp(once) == pytest.approx(2 * 1.96 * values.std() / np.sqrt(20), rel=0.1)
    # Copies of a subject's image add no knowledge. Resampling images would narrow the interval sevenfold.
    assert subject_interval(np.tile(values, 50), subjects * 50) == pytest.approx(once)
    assert resampled_means(values, ["alone"] * 20) is None


def test_holm_s_correction_is_as_worked_out_on_paper():
    # In order: 0.005 times 5, 0.01 times 4, 0.03 times 3, 0.04 times 2 raised to the one before, and 0.6.
    assert holm_corrected([0.04, 0.005, 0.6, 0.03, 0.01]) == pytest.approx([0.09, 0.025, 0.6, 0.09, 0.04])
    assert holm_corrected([0.7, 0.8]) == [1, 1]
