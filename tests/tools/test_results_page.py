import json

from irismask.evaluation.published import published_figures
from irismask.reproduction.report.finding import find_results
from repository.coverage import Coverage, coverage_of
from repository.results_page import filled_page, keep_summary


def test_the_results_page_is_not_stale(repository):
    page = (repository / "docs/results.md").read_text(encoding="utf-8")
    assert "<!-- generated: coverage -->" in page
    assert filled_page(page, repository / "results") == page, "Run `make results`."


def test_kept_summaries_hold_no_path(result, tmp_path):
    split = f"As listed in {tmp_path}/my lists/split.csv."
    result("a/b", data_root=tmp_path, run="../run", split=split, departures=["1/16 of them, 1/2 as long."])
    keep_summary(tmp_path / "results", path := tmp_path / "kept/a.json")
    kept = json.loads(path.read_text())
    assert tmp_path.name not in path.read_text()
    assert kept["split"] == "As listed in split.csv."
    assert kept["departures"] == ["1/16 of them, 1/2 as long."]
    assert "| casia4i | Basic |" in filled_page("<!-- generated: first-paper -->\n<!-- end -->", tmp_path / "kept")


def test_rows_are_full_reduced_not_run_or_without_data(result, tmp_path):
    result("a")
    result("b", "original", reduced=True)
    result("c", protocol="5fold", fold=1)
    results = find_results([tmp_path])[0]
    rows = [row for row in published_figures() if row.metric == "f1"]
    covered = {(row.table, row.method, row.dataset): coverage_of(row, results) for row in rows}
    assert covered["5", "basic", "casia4i"] == Coverage.FULL
    assert covered["5", "original", "casia4i"] == covered["7", "basic", "casia4i"] == Coverage.REDUCED
    assert covered["9", "caht", "casia4i"] == covered["IV", "fcn", "casiai3"] == Coverage.NOT_RUN
    assert covered["5", "basic", "ubiris"] == covered["V", "fcn", "nir"] == Coverage.NO_DATA
