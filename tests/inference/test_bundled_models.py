import numpy as np
import pytest

import irismask
from irismask.data.datasets import load_dataset
from irismask.data.frames import Size, resize_image, resize_mask
from irismask.data.rendered import render_closed, render_clutter, render_eye, render_varied
from irismask.data.splits import default_split
from irismask.inference.models import BUNDLED, bundled_models
from irismask.metrics import Confusion
from irismask.runs import WEIGHTS
from irismask.runs.folder import Run
from irismask.runs.seen import seen_in_training

UNSEEN = range(2_000_000, 2_000_040)


def f1(result, truth):
    return Confusion.between(result.mask, truth).scores()["f1"]


@pytest.mark.parametrize("size", [Size(320, 240), Size(80, 60), Size(1600, 1200)], ids=str)
def test_the_default_model_needs_no_radius_settings(size):
    eye = render_eye(2)
    result = irismask.segment(resize_image(eye.image, size))
    assert f1(result, resize_mask(eye.mask, size)) > 0.92
    assert np.array(result.limbus) * 320 / size.width == pytest.approx(eye.limbus, abs=4)


def test_the_default_model_finds_a_small_iris_in_a_wide_frame():
    eye, margins = render_eye(2), ((100, 300), (700, 200))
    assert f1(irismask.segment(np.pad(eye.image, margins, "edge")), np.pad(eye.mask, margins)) > 0.92


def test_the_default_model_finds_rendered_eyes_of_any_kind():
    assert np.median([f1(irismask.segment(image), mask) for image, mask in map(render_varied, UNSEEN)]) > 0.9


@pytest.mark.parametrize(
    "render", [render_closed, lambda seed: render_clutter(seed, Size(320, 240))], ids=["closed", "things"]
)
def test_no_iris_is_drawn_where_there_is_none(render):
    assert np.mean([irismask.segment(render(seed)).status == "no_iris" for seed in UNSEEN]) >= 0.95


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_frame_has_no_iris_and_no_circles(level):
    result = irismask.segment(np.full((240, 320), level, np.uint8))
    assert (result.status, result.mask.any(), result.limbus, result.pupil) == ("no_iris", False, None, None)


def test_bayesian_basic_is_least_sure_where_it_errs_and_says_when_given_colour():
    eye = render_eye(2)
    with irismask.load("bayesian_basic") as segmenter:
        result = segmenter(eye.image)
        assert (segmenter.mismatch(eye.image), "colour" in segmenter.mismatch(np.zeros((9, 9, 3), np.uint8))) == (
            "",
            True,
        )
    wrong = result.mask != eye.mask
    assert f1(result, eye.mask) > 0.8
    assert result.uncertainty[wrong].mean() > 2 * result.uncertainty[~wrong].mean()


@pytest.mark.parametrize("name", bundled_models())
def test_a_bundled_run_is_unedited_and_names_no_path(name):
    run = Run.open(BUNDLED / name)
    assert (run.finished, run.record.data.root, run.edited_files()) == (True, None, [])


def test_lite_is_under_three_megabytes():
    assert (BUNDLED / "lite" / WEIGHTS).stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("name", "dataset", "least"),
    [("bayesian_basic", "casia4i", 0.9), ("lite", "casiai3", 0.97), ("lite", "iitd1", 0.96), ("lite", "oz", 0.85)],
)
def test_a_bundled_model_segments_real_eyes_that_it_never_saw(shared_data, name, dataset, least):
    split = default_split(load_dataset(dataset, shared_data))
    tests = split.test
    with irismask.load(name, samples=2) as segmenter:
        seen = seen_in_training(segmenter.run.record.data, split)
        assert (seen.images, seen.subjects or 0) == (0, 0)
        pairs = (sample.read() for sample in tests[:: len(tests) // 8])
        assert np.mean([f1(segmenter(image), truth) for image, truth in pairs]) > least
