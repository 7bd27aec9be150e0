import numpy as np

import irismask
from irismask.data.datasets import load_dataset
from irismask.data.rendered import render_eye
from irismask.data.splits import default_split
from irismask.experiments.run_files import edited_files
from irismask.inference.models import BUNDLED
from irismask.metrics import Confusion
from irismask.runs import Run


def test_the_default_model_finds_a_rendered_iris_and_is_least_sure_where_it_errs():
    eye = render_eye(2)
    result = irismask.segment(eye.image)
    wrong = result.mask != eye.mask
    assert (result.status, Confusion.between(result.mask, eye.mask).scores()["f1"] > 0.8) == ("ok", True)
    assert result.uncertainty[wrong].mean() > 2 * result.uncertainty[~wrong].mean()


def test_the_bundled_run_is_unedited_and_names_no_path():
    run = Run.open(BUNDLED / "bayesian_basic")
    assert (run.finished, run.record.data.root, edited_files(run)) == (True, None, [])


def test_the_bundled_model_segments_real_eyes_that_it_never_saw(shared_data):
    tests = default_split(load_dataset("casia4i", shared_data)).test
    with irismask.load("bayesian_basic", samples=2) as segmenter:
        assert {sample.subject for sample in tests}.isdisjoint(segmenter.run.record.data.train_subjects)
        pairs = (sample.read() for sample in tests[::33])
        scores = [Confusion.between(segmenter(image).mask, truth).scores()["f1"] for image, truth in pairs]
    assert np.mean(scores) > 0.9
