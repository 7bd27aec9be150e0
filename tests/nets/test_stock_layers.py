"""SegNet's own layers as built from stock ones, in real Caffe, against PyTorch's implementations of them."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from irismask.caffeio.prototxt import to_text
from irismask.nets.builder import Blob, NetBuilder
from irismask.nets.segnet_layers import pool, unpool, weighted_loss
from trials import Trial, layer, probe, variable

# After one such step, the solver's history is the gradient.
UNIT_STEP = 'base_lr: 1 lr_policy: "fixed"'


def learned(trial, name):
    return torch.tensor(trial.first_weights[name][0], requires_grad=True)


@pytest.mark.parametrize(("height", "width"), [(6, 8), (7, 8), (6, 9), (5, 7), (45, 61)])
def test_unpooling_and_its_gradient_with_ties(caffe, tmp_path, height, width):
    net = NetBuilder("unpool", training=True)
    # Most of these become 0, so that many windows are tied throughout.
    source = variable("x", 2, 3, height, width, filler='type: "gaussian" mean: -0.7')
    pooled, switches = pool(net, "pooled", net.relu("relu", Blob("x", 3, height, width)))
    net.layer("mixed", "Eltwise", ["pooled", "offset"], ["mixed"])
    unpool(net, "y", Blob("mixed", 3, pooled.height, pooled.width), switches)
    offset = variable("offset", 2, 3, pooled.height, pooled.width)
    trial = Trial(tmp_path, source + offset + to_text(net.message) + probe("y"), UNIT_STEP)
    x_gradient, offset_gradient, output = trial.train(caffe, 1).history

    x, offset = learned(trial, "x"), learned(trial, "offset")
    values, indices = functional.max_pool2d(x.relu(), 2, ceil_mode=True, return_indices=True)
    expected = functional.max_unpool2d(values + offset, indices, 2, output_size=(height, width))
    (expected * learned(trial, "y_probe")).sum().backward()
    assert (values == 0).float().mean() > 0.1
    np.testing.assert_array_equal(output, expected.detach())
    np.testing.assert_array_equal(offset_gradient, offset.grad)
    np.testing.assert_array_equal(x_gradient, x.grad)


def test_the_weighted_loss_and_its_gradient(caffe, tmp_path):
    labels = np.random.default_rng(0).integers(2, size=(1, 1, 5, 7), dtype=np.uint8)
    net = NetBuilder("loss", training=True)
    weighted_loss(net, Blob("scores", 2, 5, 7), Blob("label", 1, 5, 7), [0.6, 2.5])
    source = layer("Data", "", "label", 'data_param { source: "records" batch_size: 1 backend: LMDB }')
    trial = Trial(tmp_path, source + variable("scores", 1, 2, 5, 7) + to_text(net.message), UNIT_STEP, labels)
    outcome = trial.train(caffe, 1)

    scores = learned(trial, "scores")
    # SegNet divides by the count of pixels, where PyTorch's mean would divide by the sum of the weights.
    total = functional.cross_entropy(scores, torch.tensor(labels[0]).long(), torch.tensor([0.6, 2.5]), reduction="sum")
    (total / labels.size).backward()
    assert outcome.losses == pytest.approx([total.item() / labels.size], rel=1e-5)
    np.testing.assert_allclose(outcome.history[0], scores.grad, atol=1e-7)
