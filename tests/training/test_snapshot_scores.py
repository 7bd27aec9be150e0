import csv
import shutil

import pytest

from irismask.data.splits import read_split
from irismask.errors import UsageError
from irismask.metrics import Confusion
from irismask.runs.folder import Run, iteration_of
from irismask.runs.record import SnapshotScore
from irismask.training.snapshot_scores import SnapshotScorer, collapse_of


def subjects(run):
    split = read_split(run.folder / "split.csv", run.folder)
    return [{sample.subject for sample in side} for side in (split.train, split.validation, split.test)]


@pytest.mark.parametrize("net", ["basic", "gan"])
def test_scoring_each_snapshot_changes_no_weight(trials, tmp_path, net):
    runs = [trials.prepare(net, every=2, validate=True, out=tmp_path / name) for name in "ab"]
    trials.train(runs[0], monitored=True)
    trials.train(runs[1])
    assert [[(each.iteration, each.side) for each in Run.open(run.folder).record.scores] for run in runs] == [
        [(2, "validation"), (4, "validation"), (6, "validation")],
        [],
    ]
    assert [(run.folder / "loss.png").exists() for run in runs] == [True, False]
    assert len({(run.folder / "weights.caffemodel").read_bytes() for run in runs}) == 1


def test_a_collapse_is_reported_and_a_short_training_is_scored_only_at_its_end(trials):
    run, warnings = trials.prepare(every=2), []
    net = run.folder / "train.prototxt"
    net.write_text(net.read_text().replace('"msra"', '"constant"'))
    solver = run.folder / "solver.prototxt"
    solver.write_text(solver.read_text().replace("base_lr: 0.1", "base_lr: 0"))
    trials.train(run, "caffe", monitored=True, on_warning=warnings.append)
    assert [(each.iteration, each.side, each.f1, each.collapsed_to) for each in run.record.scores] == [
        (6, "training", 0, "background")
    ]
    assert "has collapsed" in warnings[0]


def test_only_one_class_everywhere_is_a_collapse():
    empty, full, blink = Confusion(0, 0, 5, 5), Confusion(5, 5, 0, 0), Confusion(0, 0, 0, 10)
    cases = [empty, blink], [full], [empty, full], [blink]
    assert list(map(collapse_of, cases)) == ["background", "iris", None, None]


def test_a_snapshot_that_cannot_be_scored_costs_no_training(trials):
    run, warnings = trials.prepare(every=2, validate=True), []
    (run.folder / "deploy.prototxt").write_text("")
    trials.train(run, monitored=True, on_warning=warnings.append)
    assert run.finished
    assert ["could not be scored" in warning for warning in warnings] == [True, True]


def test_validation_takes_training_subjects_and_says_so(trials, tmp_path):
    usual, run = trials.prepare(out=tmp_path / "usual"), trials.prepare(validate=True)
    (all_trained, none, usual_test), (trained, validated, tested) = subjects(usual), subjects(run)
    assert (none, tested, trained | validated, trained & validated) == (set(), usual_test, all_trained, set())
    assert (set(run.record.data.train_subjects), run.record.data.train_images) == (trained, 6)
    assert "Held 2 images out of training, to validate on." in run.record.departures


def test_listed_validation_rows_are_used_unless_they_show_a_test_subject(trials, tmp_path):
    images = sorted(path.name for path in (trials.eyes / "images").iterdir())

    def prepared(*sides):
        with (tmp_path / "sides.csv").open("w") as file:
            csv.writer(file).writerows([("image", "split"), *zip(images, sides, strict=False)])
        return trials.prepare(split=tmp_path / "sides.csv", validate=True)

    trained, validated, tested = subjects(prepared("val", "val", "train", "train", "val", "test"))
    assert (len(trained), len(validated), validated & tested) == (1, 1, set())
    with pytest.raises(UsageError, match="not in the test set"):
        prepared("train", "train", "val", "test")


def test_a_run_behind_a_detector_is_scored_behind_it(trials, tmp_path):
    detector = trials.prepare("yolo", iterations=1, out=tmp_path / "yolo")
    trials.train(detector, monitored=True)
    run = trials.prepare("fcn", iterations=1, detector=str(detector.folder), validate=True)
    shutil.rmtree(detector.folder)
    trials.train(run, monitored=True)
    assert [score.side for score in detector.record.scores + run.record.scores] == ["training", "validation"]


def test_the_best_validated_snapshot_is_not_pruned_even_after_resuming(trials, monkeypatch):
    def measure(_, snapshot):
        iteration = iteration_of(snapshot)
        return SnapshotScore(iteration, 1 - abs(iteration - 4) / 100, 2, "validation")

    monkeypatch.setattr(SnapshotScorer, "_measure", measure)
    trials.train(trials.prepare("fcn", every=2, iterations=14, validate=True), stop_at=7, monitored=True)
    trials.train(run := trials.prepare("fcn", iterations=14, validate=True), monitored=True)
    assert [iteration_of(path) for path in run.snapshot_paths()] == [14, 12, 10, 4]
