"""The models that need no training, and fine-tuning, through the commands."""

import csv
import json

import numpy as np
import pytest

import irismask as api
from irismask.data.images import read_image, write_png
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.errors import UsageError
from irismask.runs.folder import Run


def test_a_conventional_method_segments_with_the_users_radii(irismask, tmp_path):
    eye = render_eye(3)
    write_png(tmp_path / "eye.png", eye.image)
    for radii, is_found in ((f"{eye.limbus.r - 8:.1f}-{eye.limbus.r + 8:.1f}", True), ("100-115", False)):
        irismask("segment", "eye.png", "-o", "out", "--model", "irisseg", "--iris-radius", radii)
        with (tmp_path / "out" / "results.csv").open() as file:
            (row,) = csv.DictReader(file)
        assert (abs(float(row["iris_r"] or 0) - eye.limbus.r) < 3) == is_found
    assert (
        "as in 20-70"
        in irismask("segment", "eye.png", "-o", "out", "--model", "caht", "--iris-radius", "big", status=2).stderr
    )
    with pytest.raises(UsageError, match="A net needs no radii"):
        api.load("lite", pupil_radius=(10, 20))


def test_a_methods_score_says_that_it_is_not_the_original_programs(irismask, eyes, tmp_path):
    said = irismask("evaluate", "--net", "wahet", "--dataset", eyes).stdout
    summary = json.loads((tmp_path / "runs" / "wahet-on-eyes" / "summary.json").read_text())
    assert (summary["images"], summary["f1"] > 0.6) == (12, True)
    assert "not the original program's score" in said
    assert "--dataset" in irismask("evaluate", "wahet", status=2).stderr


def test_a_bundled_model_is_scored_on_all_of_a_set_and_spares_the_users_files(irismask, eyes, tmp_path):
    irismask("evaluate", "lite", "--dataset", eyes, "--all-images")
    summary = json.loads((tmp_path / "runs" / "lite-on-eyes-all" / "summary.json").read_text())
    assert (summary["images"], summary["f1"] > 0.9, summary["subjects_seen_in_training"]) == (60, True, 0)
    assert "holds other files" in irismask("evaluate", "lite", "--dataset", eyes, "--out", eyes, status=2).stderr


def test_fine_tuning_learns_the_users_way_of_labelling(irismask, tmp_path):
    """Here the pupil counts as iris, which the bundled weights never do."""
    write_rendered_dataset(tmp_path / "mine", subjects=10, images_per_subject=1)
    for path in (tmp_path / "mine" / "masks").iterdir():
        mask = read_image(path)
        write_png(path, np.minimum(np.maximum.accumulate(mask, 1), np.maximum.accumulate(mask[:, ::-1], 1)[:, ::-1]))
    irismask("finetune", "mine", "--iterations", 80)
    run = tmp_path / "runs" / "lite-mine"
    assert (Run.open(run).record.settings.first_weights, Run.open(run).engine) == ("lite", "torch")
    irismask("evaluate", "lite", "--dataset", "mine", "--out", "before")
    irismask("evaluate", run)
    before, after = (json.loads((folder / "summary.json").read_text())["f1"] for folder in (tmp_path / "before", run))
    assert after > before + 0.02


def test_the_usable_mask_is_scored_as_an_evaluation_of_its_own(few_eyes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("irismask.inference.eye.usable_mask", lambda image, mask, *_, **__: mask & (image < 0))
    whole, usable = (api.evaluate("lite", dataset=few_eyes, usable=each) for each in (False, True))
    assert (whole.summary.f1 > 0.8, usable.summary.f1, usable.summary.usable) == (True, 0, True)
    assert whole.folder != usable.folder
