"""Results that 0.1.0 and 0.2.0 wrote from rendered eyes. Only the folders in their paths were changed."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from irismask import evaluate
from irismask.data.frames import Size
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation.formats import as_json, read_evaluation
from irismask.reproduction.report import write_report

STORED = Path(__file__).parents[1] / "stored/evaluations"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*/summary.json")), ids=lambda path: path.parent.name)
def test_every_stored_fact_and_score_is_kept(path):
    evaluation, stored = read_evaluation(path.parent), json.loads(path.read_bytes())
    current = as_json(evaluation.summary, path.parent)
    changed = {key for key, value in stored.items() if current[key] != value}
    assert changed <= {"images_seen_in_training", *["by_subject"] * evaluation.summary.all_images}
    with path.with_name("scores.csv").open() as file:
        rows = {row["image"]: float(row["f1"]) for row in csv.DictReader(file)}
    assert {each.image: each.scores["f1"] for each in evaluation.per_image} == rows


def test_facts_are_recovered_from_sentences_and_from_the_run():
    first, second = (read_evaluation(STORED / version / "basic-casia4i") for version in ("0.1.0", "0.2.0"))
    assert first.per_image == second.per_image
    for summary in (first.summary, second.summary):
        assert (summary.protocol.name, summary.frame, summary.reduced) == ("holdout", Size(480, 360), True)
        assert (summary.engine_name, summary.data_root, summary.seen["images"]) == (
            "caffe",
            Path("/data/casia4i"),
            None,
        )
    lite = read_evaluation(STORED / "0.2.0/lite-on-eyes-all").summary
    assert (lite.bundled, lite.all_images, lite.by_subject, lite.reduced) == (True, True, False, False)
    assert read_evaluation(STORED / "0.2.0/wahet-on-casia4i-bezerra").summary.seen["images"] == 0


def test_they_report_together():
    write_report([STORED], Path("out"), on_problem=pytest.fail)

    def table(name):
        with Path(f"out/tables/{name}.csv").open(encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if row.get("images") != "0"]

    rows = [(row["method"].split()[0], row["paper_f1"], row["resampled"]) for row in table("holdout")]
    assert rows == [("Basic", "0.9072", "subjects")] * 2 + [("mine", "", "subjects")]
    assert [row["method"] for row in table("cross_matrix")] == ["lite (bundled) §"]


def test_a_result_without_digests_is_replaced_only_within_its_run(trials):
    shutil.copytree(STORED / "0.2.0/wahet-on-casia4i-bezerra", "old")
    with pytest.raises(UsageError, match="--out"):
        evaluate("wahet", dataset=trials.eyes, out="old")
    trials.train(run := trials.prepare(dataset=str(shutil.copytree(trials.eyes, Path("casia4i").absolute()))))
    shutil.copy(STORED / "0.2.0/basic-casia4i/summary.json", run.folder)
    assert evaluate(run.folder).folder == run.folder


def test_a_later_format_is_refused(result, tmp_path):
    result("a")
    path = tmp_path / "results/a/summary.json"
    path.write_text(path.read_text().replace('"format_version": 3', '"format_version": 99'))
    with pytest.raises(IrisMaskError, match="Upgrade irismask"):
        read_evaluation(path.parent)
