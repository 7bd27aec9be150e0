"""No evaluation replaces another."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from irismask import evaluate, score
from irismask.errors import UsageError
from irismask.evaluation.formats import read_evaluation, read_summary


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def kept_apart(*calls):
    """Each call's folder. No call changes an earlier one's files, and each finds its own folder again."""
    folders, before = [], {}
    for call in calls:
        folders.append(call().folder)
        assert all(files.items() <= files_in(folder).items() for folder, files in before.items())
        before[folders[-1]] = files_in(folders[-1])
    assert [call().folder for call in calls] == folders
    for folder in folders:
        assert set(map(str, files_in(folder / "masks"))) == {each.mask for each in read_evaluation(folder).per_image}
    return [folder.as_posix() for folder in folders]


def test_runs_with_like_names(trials):
    runs = ["runs/lr0.01", "runs/lr0.001", "older/lr0.01"]
    for seed, run in enumerate(runs):
        trials.train(trials.prepare(out=Path(run), iterations=1, seed=seed))
    assert kept_apart(*(partial(evaluate, run, dataset=trials.eyes) for run in runs)) == [
        "runs/lr0.01-on-eyes",
        "runs/lr0.001-on-eyes",
        "runs/lr0.01-on-eyes-2",
    ]


@pytest.mark.parametrize(("dataset", "name"), [("data", "data"), ("data/manifest.csv", "manifest")])
def test_sets_of_one_name(few_eyes, eyes, dataset, name):
    shutil.copytree(few_eyes, "a/data")
    shutil.copytree(few_eyes, "b/data")
    for kind in ("images", "masks"):
        shutil.copy(eyes / kind / "s020_01.png", f"b/data/{kind}/s005_01.png")
    first, second = kept_apart(*(partial(evaluate, "wahet", dataset=f"{owner}/{dataset}") for owner in "ab"))
    assert (first.startswith("runs/wahet-on-"), second) == (True, f"{first}-2")


def test_another_split_or_radius(few_eyes):
    Path("split.csv").write_text("image,split\nimages/s001_01.png,test\nimages/s002_01.png,train\n")
    wahet = partial(evaluate, "wahet", dataset=few_eyes)
    calls = wahet, partial(wahet, split="split.csv"), partial(wahet, pupil_radius=(3, 9))
    assert kept_apart(*calls) == ["runs/wahet-on-eyes", "runs/wahet-on-eyes-2", "runs/wahet-on-eyes-3"]
    with pytest.raises(UsageError, match="another model, test set or setting"):
        wahet(split="split.csv", out="runs/wahet-on-eyes")


def test_other_samples_or_a_detector_within_a_run(trials):
    trials.train(trials.prepare("yolo", out=Path("yolo"), iterations=1))
    trials.train(trials.prepare(out=Path("run"), iterations=1, net="bayesian_basic"))
    own = partial(evaluate, "run", samples=2)
    calls = own, partial(own, samples=1), partial(own, detector="yolo")
    assert kept_apart(*calls) == ["run", "run/evaluation-2", "run/evaluation-3"]


def test_a_run_that_trained_further_replaces_its_scores_but_a_snapshot_does_not(trials):
    run, first = trials.prepare(every=2), []
    calls = partial(evaluate, run.folder), partial(evaluate, run.folder, dataset=trials.eyes)
    trials.train(run, on_step=lambda done: done == 3 and first.extend(call() for call in calls))
    for call, earlier in zip(calls, first, strict=True):
        assert (earlier.summary.iterations, call().folder) == (2, earlier.folder)
        assert read_summary(earlier.folder / "summary.json").iterations == 6
    later, earlier = run.snapshot_paths()[:2]
    assert evaluate(earlier, out="kept").summary.iterations == 4
    with pytest.raises(UsageError, match="another model"):
        evaluate(later, out="kept")


def test_an_evaluation_that_is_stopped_leaves_the_earlier_one_and_no_masks(few_eyes):
    wahet = partial(evaluate, "wahet", dataset=few_eyes, out="out")
    stopped = partial(wahet, on_image=lambda done, total: 1 / (2 - done))
    with pytest.raises(ZeroDivisionError):
        stopped(all_images=True)
    wahet()
    before = files_in("out")
    with pytest.raises(ZeroDivisionError):
        stopped()
    assert (files_in("out"), len(files_in("out/masks"))) == (before, 2)


def test_masks_without_their_summary_do_not_stay(few_eyes):
    evaluate("wahet", dataset=few_eyes, out="out", all_images=True)
    Path("out/summary.json").unlink()
    evaluate("wahet", dataset=few_eyes, out="out")
    assert len(files_in("out/masks")) == len(files_in("out/overlays")) == 2


def test_other_masks_do_not_replace_kept_ones(few_eyes):
    shutil.copytree(few_eyes / "masks", "mine")
    score("mine", few_eyes, out="kept")
    assert score("mine", few_eyes, out="kept", name="renamed").summary.net == "renamed"
    Path("mine/s001_01.png").unlink()
    with pytest.raises(UsageError, match="another model"):
        score("mine", few_eyes, out="kept")
