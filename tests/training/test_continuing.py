"""What a user wrote into a run is kept, and a run is continued only as the training that it is."""

import shutil
import subprocess

import pytest

from irismask.errors import IrisMaskError, UsageError
from irismask.runs.folder import Run
from irismask.training.finalise import finalise


def edit(path, old, new, count=-1):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, count))


def test_an_edited_split_is_kept_and_trained_on(trials):
    listing = trials.prepare().folder / "split.csv"
    edit(listing, ",train", ",test", 2)
    written = listing.read_bytes()
    trials.train(run := trials.prepare(), stop_at=2)
    trials.train(run := trials.prepare())
    data = run.record.data
    assert (listing.read_bytes(), data.train_images, data.test_images, data.split_method) == (written, 6, 4, "file")
    assert "s001" not in data.train_subjects
    assert "Edited after they were generated: split.csv." in run.record.departures


def test_a_split_that_cannot_be_kept_is_refused(trials):
    trials.train(run := trials.prepare(), stop_at=2)
    edit(listing := run.folder / "split.csv", ",train", ",test", 2)
    written = listing.read_bytes()
    with pytest.raises(UsageError, match="other images, masks or split"):
        trials.prepare()
    assert listing.read_bytes() == written


def test_first_weights_are_known_by_their_content(trials, tmp_path):
    first, second = (trials.prepare(iterations=1, seed=seed, out=tmp_path / f"w{seed}/best") for seed in (1, 2))
    for source in (first, second):
        trials.train(source)
    trials.train(trials.prepare(weights=first.folder))
    with pytest.raises(UsageError, match="other first weights"):
        trials.prepare(weights=second.folder)
    assert trials.prepare(weights=shutil.copytree(first.folder, tmp_path / "renamed")).finished


def test_two_runs_do_not_share_a_snapshot_prefix(trials, tmp_path):
    (tmp_path / "common").mkdir()
    for name, prefix in (("a", "net"), ("b", "net"), ("c", "other")):
        edit(trials.prepare(out=tmp_path / name).folder / "solver.prototxt", "snapshots/basic", f"../common/{prefix}")
    trials.train(trials.prepare(out=tmp_path / "a"), stop_at=2)
    for use in (lambda: trials.prepare(out=tmp_path / "b"), Run.open(tmp_path / "b").checkpoint):
        with pytest.raises(IrisMaskError, match="snapshot_prefix of its own"):
            use()
    for folder, start in ((tmp_path / "c", 0), ((tmp_path / "a").rename(tmp_path / "moved"), 2)):
        trials.train(run := trials.prepare(out=folder))
        assert (run.record.periods[-1].start, run.finished) == (start, True)


@pytest.mark.parametrize("when_preparing", [None, 0.9])
def test_an_edited_run_takes_a_stop_loss_from_either_command(trials, when_preparing):
    edit(trials.prepare(iterations=60, stop_loss=when_preparing).folder / "solver.prototxt", "0.0005", "0.0004")
    run = trials.prepare(iterations=60, stop_loss=None if when_preparing else 0.9)
    assert trials.train(run) < 60
    assert run.finished


@pytest.mark.parametrize("name", ["a\\b", "a\rb", "a\nb", " a", 'a"b,c'])
def test_any_file_name_comes_back_from_a_run_s_split(trials, tmp_path, make_files, name):
    folder = make_files(tmp_path / "odd", *(f"{name}{n}{end}.png" for n in range(3) for end in ("", "_mask")))
    split = trials.prepare(dataset=str(folder)).split()
    assert sorted(sample.image for sample in split.dataset.samples) == [folder / f"{name}{n}.png" for n in range(3)]


def test_make_passes_on_what_was_typed(repository):
    typed = ["OUT=cost$5  'x'", "DATASET=$(error run)"]
    for target in ("train", "evaluate", "reproduce"):
        command = ["make", "-s", "-o", "setup", "-o", ".venv/.irismask", target, "IRISMASK=printf '%s\\n'", *typed]
        arguments = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True).stdout
        assert "cost$5  'x'" in arguments.splitlines()


def test_finalising_again_does_not_pass_over_an_edit(trials):
    trials.train(run := trials.prepare("basic", iterations=1))
    assert finalise(run.folder, "torch", lambda *_: None) == finalise(run.folder, "torch", lambda *_: None)
    edit(run.folder / "deploy.prototxt", "dim: 24", "dim: 32")
    with pytest.raises(UsageError, match="edited after"):
        finalise(run.folder, "torch", lambda *_: None)
