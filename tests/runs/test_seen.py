"""A score says when the model has seen its subjects, under whatever name and through whichever earlier model."""

from functools import partial

import pytest

from irismask.data.images import write_png
from irismask.data.masks import mask_picture
from irismask.data.rendered import render_eye
from irismask.data.selection import Selection
from irismask.evaluation.heldout import held_out_of_dataset
from irismask.evaluation.models import evaluate
from irismask.inference.models import load
from irismask.runs.seen import Exposure
from irismask.training.prepare import prepare
from irismask.training.request import Request


@pytest.fixture
def copy(tmp_path):
    """Files named as CASIA's are, of subjects that the bundled models were trained on."""
    folder = tmp_path / "my download"
    for subject in (1, 2, 4, 7, 8):
        eye = render_eye(subject)
        write_png(folder / "images" / f"S1{subject:03}R01.png", eye.image)
        write_png(folder / "masks" / f"S1{subject:03}R01.png", mask_picture(eye.mask))
    return folder


def scored(model, folder, **selection):
    held_out = held_out_of_dataset(
        model, Selection(dataset=str(folder), **selection), folder.parent / "scores", all_images=False
    )
    return evaluate(partial(load, model), *held_out)


def test_a_renamed_copy_of_a_set_is_no_other_camera(copy):
    summary = scored("lite", copy)
    assert (summary["subjects_seen_in_training"], summary["protocol"]) == (1, None)
    assert "false positive rate" in summary["nice2_definition"]


def test_a_fine_tuned_run_inherits_its_sources_subjects(copy, tmp_path):
    run = prepare(Request(net="lite", dataset=str(copy), weights="lite", out=tmp_path / "run"))
    assert "008" not in run.record.data.train_subjects
    assert {"casia4i/008", "casia4i/150"} <= Exposure(run).subjects()


def test_the_second_papers_split_is_not_scored_as_the_firsts(copy):
    summary = scored("wahet", copy.rename(copy.with_name("casia4i")), protocol="bezerra")
    assert (summary["protocol"], summary["published"], summary["frame"]) == ("per_dataset", {}, "each image's own size")
