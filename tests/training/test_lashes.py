import numpy as np
import pytest

from irismask.data.augmentation.clean_irises import clean_iris
from irismask.data.augmentation.occluders import occlude
from irismask.data.augmentation.occlusions import Occlusions
from irismask.data.datasets import load_dataset
from irismask.data.frames import Size
from irismask.data.lash_input import OCCLUDED, UNLABELLED, USABLE
from irismask.data.rendered import render_eye


def test_a_clean_iris_holds_nothing_of_the_upper_half():
    eye = render_eye(2)
    image = eye.image.copy()
    image[: round(eye.pupil.y) - 2] = 0
    np.testing.assert_array_equal(clean_iris(image, eye.mask).image, clean_iris(eye.image, eye.mask).image)


def test_a_narrow_or_shut_eye_gives_no_clean_iris():
    eye = render_eye(2)
    narrow = eye.mask.copy()
    narrow[: round(eye.pupil.y - 0.3 * eye.limbus.r)] = False
    assert clean_iris(eye.image, narrow) is None
    assert clean_iris(eye.image, np.zeros_like(narrow)) is None


def test_what_is_labelled_hidden_is_what_was_drawn_over():
    eye = render_eye(2)
    clean = clean_iris(eye.image, eye.mask)
    changes = {True: [], False: []}
    for seed in range(20):
        occluded = occlude(np.random.default_rng(seed), clean)
        if occluded.image.ndim == 2:
            ratio = np.log((occluded.image + 6.0) / (clean.image + 6.0))[clean.iris > 0]
            hidden = occluded.hidden[clean.iris > 0]
            for is_hidden, found in changes.items():
                found.extend(np.abs(ratio - np.median(ratio[~hidden]))[hidden == is_hidden])
    assert np.median(changes[True]) > 0.3
    assert np.median(changes[False]) < 0.03


def test_a_batch_depends_only_on_its_seed_and_number(few_eyes):
    samples = load_dataset(str(few_eyes), few_eyes).samples
    used, fresh = (Occlusions(samples, Size(48, 40), 6, seed=1) for _ in range(2))
    other, batch = used(0), used(1)
    np.testing.assert_array_equal(batch, fresh(1))
    assert (batch != other).any()
    assert (batch.shape, set(np.unique(batch[:, 3]))) == ((6, 4, 40, 48), {OCCLUDED, USABLE, UNLABELLED})


@pytest.mark.parametrize("engine", ["caffe", "torch"])
def test_it_trains_and_is_scored_on_drawn_lashes(trials, engine):
    run = trials.prepare("lashes", narrow=4, iterations=30, batch_size=2)
    trials.train(run, engine, monitored=True)
    assert run.finished
    assert run.record.scores[-1].f1 > 0.6
