"""Unrolling, quality and exports, on a drawn eye whose answers are known."""

import io
import math
import re

import numpy as np
import pytest
from PIL import Image

from irismask.inference.result import Result
from irismask.outputs.exports import export
from irismask.recognition.quality import Quality

Y, X = np.mgrid[:240, :320]
TO_PUPIL, TO_LIMBUS = np.hypot(X - 124, Y - 120), np.hypot(X - 120, Y - 120)
RING = (TO_PUPIL > 32) & (TO_LIMBUS <= 80)
OPEN = 70 + 0.002 * (X - 120) ** 2 < Y
EYE = np.select([~OPEN, TO_PUPIL <= 32, RING], [255, 20, 100], 180).astype(np.uint8)


def result_of(image=EYE, mask=RING & OPEN):
    return Result(image, mask, mask.astype(np.float32))


def test_the_texture_starts_at_the_pupil_and_goes_anticlockwise_from_three_o_clock():
    direction = np.arctan2(120 - Y, X - 120) % (2 * math.pi)
    texture, mask = result_of(np.uint8(direction * 40)).unrolled
    assert (texture.shape, texture.dtype, mask.shape, mask.dtype) == ((64, 512), np.uint8, (64, 512), bool)
    np.testing.assert_allclose(texture[60, [64, 128, 384]], np.array([0.25, 0.5, 1.5]) * math.pi * 40, atol=2)
    assert mask[3:20, 128].all() and not mask[30:, 128].any() and mask[3:61, 384].all()
    outward = result_of(np.uint8(TO_LIMBUS)).unrolled.texture
    np.testing.assert_allclose(outward[[0, 32, 63]][:, [0, 256]], [[36, 28], [58, 54], [79, 79]], atol=1)


def test_beyond_the_frame_is_black_and_masked():
    texture, mask = result_of(EYE[:, 70:], RING[:, 70:]).unrolled
    assert not texture[32:, 256].any() and not mask[32:, 256].any()


def test_a_large_iris_is_smoothed_before_it_is_sampled():
    mask = np.kron(RING, np.ones((6, 6), bool))
    stripes = np.broadcast_to(np.uint8(np.arange(mask.shape[1]) % 2 * 200), mask.shape)
    assert np.ptp(result_of(stripes, mask).unrolled.texture) < 5


@pytest.mark.parametrize("colour", [False, True])
def test_the_quality_measures(colour):
    shares = np.unique(EYE, return_counts=True)[1] / EYE.size
    assert result_of(np.dstack([EYE] * 3) if colour else EYE).quality._replace(sharpness=0)._asdict() == pytest.approx(
        Quality(
            sharpness=0,
            usable_area=100 * (RING & OPEN).sum() / RING.sum(),
            sclera_contrast=100 * (180 - 100) / (180 + 100 - 2 * 20),
            pupil_contrast=100 * 2 / (0.75 + 2),
            grey_scale_use=-(shares * np.log2(shares)).sum(),
            iris_radius=80,
            pupil_dilation=40,
            concentricity=95,
            margin=100 * 40.5 / (0.6 * 80),
        )._asdict(),
        rel=0.01,
    )


def test_undefined_measures_are_none():
    assert result_of(mask=RING & False).quality == Quality()
    solid = result_of(mask=TO_LIMBUS <= 80).quality._asdict()
    assert [name for name, value in solid.items() if value is not None] == ["grey_scale_use", "iris_radius", "margin"]
    assert result_of(EYE * 0).quality.sclera_contrast is None
    assert result_of(np.where(EYE == 20, np.uint8(130), EYE)).quality.sclera_contrast is None


def test_a_result_is_lazy_and_keeps_its_own_image():
    buffer = EYE.copy()
    result = result_of(buffer)
    buffer[:] = 0
    assert result.status == "ok" and "boundaries" not in vars(result)
    assert result.quality == result_of().quality


def test_osiris_reads_the_export():
    files = export(result_of().largest_eye, "osiris")
    mask = Image.open(io.BytesIO(files["_mask.bmp"]))
    assert (mask.format, mask.mode) == ("BMP", "L")
    np.testing.assert_array_equal(mask, (RING & OPEN) * 255)
    lines = files["_para.txt"].decode().splitlines()
    assert len(lines) == 4
    for count, line, (cx, cy, r) in zip(lines[:2], lines[2:], [(124, 120, 32), (120, 120, 80)], strict=True):
        words = line.split()
        x, y, theta = list(map(int, words[::3])), list(map(int, words[1::3])), np.array(words[2::3], float)
        assert len(x) == len(theta) == int(count)
        assert theta[0] >= 0 and theta[-1] < 2 * math.pi and (np.diff(theta) > 0).all()
        np.testing.assert_allclose([x, y], [cx + r * np.cos(theta), cy - r * np.sin(theta)], atol=1.1)


def test_usit_reads_the_export():
    points = {}
    for ending, content in export(result_of().largest_eye, "usit").items():
        assert re.fullmatch(rb"(-?\d+ -?\d+\n){5,}", content)
        points[ending] = np.loadtxt(io.BytesIO(content))
    np.testing.assert_allclose(np.hypot(*(points[".inner.txt"] - (124, 120)).T), 32, atol=1)
    np.testing.assert_allclose(np.hypot(*(points[".outer.txt"] - (120, 120)).T), 80, atol=1)
    upper, lower = (np.polyval(np.polyfit(*points[f".{lid}.txt"].T, 2), X) for lid in ("upper", "lower"))
    assert ((RING & (upper < Y) & (lower > Y)) != (RING & OPEN)).sum() < 100
