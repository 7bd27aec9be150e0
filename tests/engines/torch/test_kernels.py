from functools import partial

import pytest
import torch
from numpy.linalg import norm
from torch.nn import functional

from irismask.engines.torch.arithmetic import true_float32
from irismask.engines.torch.kernels import dft, narrow, single_channel, winograd
from irismask.engines.torch.kernels.moments import moments
from trials import assert_close


def random_tensors(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator).requires_grad_() for shape in shapes]


def with_gradients(result, arguments):
    (weights,) = random_tensors(result.shape)
    return [x.detach().numpy() for x in (result, *torch.autograd.grad(result, arguments, weights))]


@pytest.mark.parametrize("size", [(7, 7), (16, 16), (17, 33), (40, 9)])
@pytest.mark.parametrize(("kernel", "pad"), [(7, 3), (7, 0), (7, 6), (3, 1), (4, 1)])
@pytest.mark.parametrize(
    ("convolve", "inputs"),
    [
        (partial(dft.convolve, tile=(14, 14)), 5),
        (partial(dft.convolve, tile=(22, 17)), 5),
        (narrow.convolve, 5),
        (single_channel.convolve, 1),
    ],
    ids=["small tiles", "uneven tiles", "narrow", "single channel"],
)
def test_convolutions_and_their_gradients_are_conv2ds(convolve, inputs, kernel, pad, size):
    arguments = random_tensors((2, inputs, *size), (3, inputs, kernel, kernel), (3,))
    with true_float32(torch.device("cpu")):
        found = with_gradients(convolve(*arguments, pad), arguments)
    expected = with_gradients(functional.conv2d(*arguments, padding=pad), arguments)
    for ours, theirs in zip(found, expected, strict=True):
        assert_close(ours, theirs, 1e-5)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("size", [(4, 5), (17, 32), (41, 9)])
@pytest.mark.parametrize(
    ("kernel", "stride", "pad", "tile"),
    [(3, 1, 1, (6, 4)), (3, 1, 0, (2, 5)), (3, 1, 2, (3, 3)), (4, 1, 1, (5, 2)), (4, 2, 1, (4, 7)), (4, 2, 0, (2, 3))],
)
def test_winograds_convolutions_are_torchs(kernel, stride, pad, tile, size, is_transposed, monkeypatch):
    monkeypatch.setattr(winograd, "_CACHED_BYTES", 12_000)  # So that even these maps come in pieces.
    inputs, outputs = (3, 5) if is_transposed else (5, 3)
    x, weight, bias = arguments = random_tensors((2, inputs, *size), (3, 5, kernel, kernel), (outputs,))
    direct = (functional.conv_transpose2d if is_transposed else functional.conv2d)(*arguments, stride, pad)
    plan = winograd.Plan(weight.shape, stride, pad, tile, is_transposed)
    with true_float32(torch.device("cpu")):
        found = with_gradients(winograd.convolve(x, winograd.kernel_planes(weight, plan), bias, plan), arguments)
    for ours, theirs in zip(found, with_gradients(direct, arguments), strict=True):
        assert_close(ours, theirs, 5e-5)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("kernel", "stride"), [(3, 1), (4, 2), (5, 1)])
def test_winograd_in_bfloat16_rounds_by_under_a_hundredth(kernel, stride, is_transposed, monkeypatch):
    monkeypatch.setattr(winograd, "_CACHED_BYTES", 12_000)
    x, weight, bias = arguments = random_tensors((2, 8, 41, 18), (8, 8, kernel, kernel), (8,))
    direct = (functional.conv_transpose2d if is_transposed else functional.conv2d)(*arguments, stride, 1)
    expected, tiles = with_gradients(direct, arguments), list(winograd.tiles(kernel, stride, torch.bfloat16))
    assert tiles
    for tile in tiles:
        plan = winograd.Plan(weight.shape, stride, 1, tile, is_transposed, torch.bfloat16)
        found = with_gradients(winograd.convolve(x, winograd.kernel_planes(weight, plan), bias, plan), arguments)
        errors = [norm(ours - theirs) / norm(theirs) for ours, theirs in zip(found, expected, strict=True)]
        assert 1e-3 < max(errors) < 1e-2


def test_the_fastest_products_keep_float32():
    left, right = (x.detach() for x in random_tensors((8, 200, 64), (8, 64, 64)))
    with true_float32(torch.device("cpu")):
        product = torch.bmm(left, right)
    assert_close(product.numpy(), torch.bmm(left.double(), right.double()).numpy(), 1e-6)


def test_moments_stay_exact_on_a_large_map_far_from_zero():
    (noise,) = random_tensors((1, 4, 360, 480))
    x = (noise + 100).contiguous(memory_format=torch.channels_last)
    variance, mean = torch.var_mean(x.double(), (0, 2, 3), correction=0)
    for found, expected in zip(moments(x), (mean, variance), strict=True):
        assert_close(found.detach().numpy(), expected.detach().numpy(), 1e-5)
