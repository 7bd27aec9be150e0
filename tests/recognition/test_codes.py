import pickle

import cv2
import numpy as np
import pytest

import irismask
from irismask.errors import IrisMaskError
from irismask.geometry.shapes import Ellipse
from irismask.recognition.codes import Template, encode_iris
from irismask.recognition.distances import all_distances
from irismask.recognition.quality import Quality, measure_sharpness
from irismask.recognition.rates import BINS, Tally, rates_of
from irismask.recognition.unrolling import Unrolled, unroll_from_pupil

SEEN = np.ones((64, 512), bool)


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(64, 512)), (0, 0), 2)
    return np.clip(110 + 80 * noise, 0, 255).astype(np.uint8)


def code(pixels, mask=SEEN, radius=70):
    return encode_iris(Unrolled(pixels, mask), radius)


def test_an_iris_is_near_itself_turned_dimmed_and_partly_hidden_and_far_from_another():
    own, hidden = code(texture(0)), SEEN & (np.arange(512) > 170)
    again = code(np.where(hidden, np.roll(texture(0), 22, axis=1) // 2, 255).astype(np.uint8), hidden)
    assert irismask.compare(own, own) == 0
    assert irismask.compare(own, again) == irismask.compare(again, own) < 0.1
    assert 0.42 < irismask.compare(own, code(texture(1))) < 0.5


def test_a_misplaced_limbus_costs_little():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(260, 260)), (0, 0), 2)
    image, pupil = np.clip(110 + 80 * noise, 0, 255).astype(np.uint8), Ellipse(130, 130, 40, 40, 0)
    right, wrong = (
        encode_iris(unroll_from_pupil(image, image > 0, pupil, limbus), 70)
        for limbus in (Ellipse(130, 130, 100, 100, 0), Ellipse(138, 124, 106, 102, 0))
    )
    assert irismask.compare(right, wrong) < 0.2


def test_a_template_of_an_earlier_kind_loads_and_is_not_compared(tmp_path):
    np.savez(path := tmp_path / "eye.npz", format_version=1, kind="log-gabor-8-16-32", bits=np.ones((3, 32, 256), "i1"))
    with pytest.raises(IrisMaskError, match="Make it again"):
        irismask.compare(code(texture(0)), Template.load(path))


def test_codes_that_agree_or_differ_in_every_bit_do_not_disturb_each_other():
    ones = np.ones_like(code(texture(0)).bits)
    ((one, other, distances),) = all_distances([Template(sign * ones) for sign in (1, 1, 1, -1, -1)])
    assert distances.tolist() == np.where((one < 3) == (other < 3), 0, 0.5).tolist()


def test_there_is_no_code_without_texture_and_a_tiny_iris_has_no_fine_band():
    assert code(texture(0), ~SEEN) is code(np.full((64, 512), 90, np.uint8)) is None
    assert [band.any() for band in code(texture(0), radius=15).bits] == [False, True, True, True]


def test_blocks_give_each_pair_once_with_its_own_distance(monkeypatch):
    monkeypatch.setattr("irismask.recognition.distances._BLOCK", 2)
    codes = [code(texture(seed)) for seed in range(5)]
    pairs = [pair for block in all_distances(codes) for pair in zip(*block, strict=True)]
    assert len({frozenset(pair[:2]) for pair in pairs}) == len(pairs) == 10
    assert all(distance == irismask.compare(codes[one], codes[other]) for one, other, distance in pairs)


def test_a_template_is_saved_and_loaded_and_nothing_else_is(tmp_path):
    (own := code(texture(0))).save(path := tmp_path / "eye.template")
    np.testing.assert_array_equal(Template.load(path).bits, own.bits)
    with pytest.raises(IrisMaskError, match="kind 'other'"):
        irismask.compare(own, Template(own.bits, "other"))
    with pytest.raises(IrisMaskError, match="is None where"):
        irismask.compare(own, None)
    path.write_bytes(pickle.dumps(own))
    with pytest.raises(IrisMaskError, match="not a template"):
        Template.load(path)


def test_sharpness_falls_with_blur_until_it_fails():
    values = [measure_sharpness(Unrolled(cv2.blur(texture(0), (side, side)), SEEN)) for side in (1, 9, 31)]
    assert values == sorted(values, reverse=True)
    good = Quality(80, 20, 50, 7, 100, 40, 95, 100, values[0])
    assert (good.failures, good._replace(sharpness=values[2], margin=None).failures) == ((), ("margin", "sharpness"))


def counts(genuine, impostor):
    distances = np.array([*genuine, *impostor], np.float32)
    tally, nobody = Tally(np.zeros(1, np.intp)), np.zeros(len(distances), np.intp)
    tally.add(nobody, nobody, distances, np.arange(len(distances)) < len(genuine))
    assert tally.genuine.shape == (BINS + 1,)
    return tally.genuine, tally.impostor


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([0.1, 0.2], [0.3, 0.4], 0),
        ([0.1, 0.2, 0.3, 0.42], [0.4, 0.44, 0.46, 0.48], 0.25),
        ([0.3, 0.3], [0.3, 0.3], 0.5),
        ([0.4], [0.1], 1),
        # One of four genuine pairs has no code, so FNMR stays at a quarter until FMR reaches it.
        ([0.1, 0.1, 0.1, np.inf], [0.4, 0.42, 0.44, 0.46], 0.25),
    ],
)
def test_the_equal_error_rate_worked_out_on_paper(genuine, impostor, eer):
    assert rates_of(*counts(genuine, impostor)).eer == pytest.approx(eer)


def test_d_prime_and_the_strict_rate_worked_out_on_paper():
    # Means of 0.2 and 0.45, and deviations of 0.1 and 0.05.
    few = rates_of(*counts([0.1, 0.3], [0.4, 0.5]))
    assert (few.d_prime, few.fnmr_at_fmr_0_001) == (pytest.approx(0.25 / (0.0125 / 2) ** 0.5), None)
    # Two false matches in 2,000 are allowed, so the threshold lies just below 0.35.
    many = rates_of(*counts([0.1, 0.25, 0.34, 0.36], [0.2, 0.3, 0.35, *[0.45] * 1997]))
    assert many.fnmr_at_fmr_0_001 == 0.25
