"""lite's weighted loss as built from stock layers, in real Caffe, against PyTorch's own."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from irismask.caffeio.prototxt import to_text
from irismask.data.labels.labels import Labels, to_map_record
from irismask.nets import lite
from irismask.nets.builder import Blob, NetBuilder
from trials import Trial, variable


def test_each_pixel_of_each_map_counts_by_its_weight(caffe, tmp_path):
    planes = np.random.default_rng(0).integers(256, size=(2, 25, 24, 10), dtype=np.uint8)
    planes[0, :, :, 5:7] = planes[1, :10, :, 9] = 0
    records = [to_map_record(np.zeros((49, 48), np.uint8), Labels(each)) for each in planes]
    net = NetBuilder("loss", training=True)
    _, label = net.records(Blob("data", 3, 49, 48), "records", 2)
    net.layer("no_image", "Silence", ["data"], [])
    lite.loss(net, Blob("scores", 5, 25, 24), label)
    text = variable("scores", 2, 5, 25, 24) + to_text(net.message).replace('name: "loss"\n', "", 1)
    trial = Trial(tmp_path, text, 'base_lr: 1 lr_policy: "fixed"', records)
    outcome = trial.train(caffe, 1)

    scores = torch.tensor(trial.first_weights["scores"][0], requires_grad=True)
    target, weight = (torch.tensor(planes).permute(0, 3, 1, 2) / 255).split(5, 1)
    entropy = functional.binary_cross_entropy_with_logits(scores, target, weight, reduction="none").mean((0, 2, 3))
    found = scores.sigmoid() * weight
    dice = (2 * (found * target).sum((2, 3)) + 4) / ((found + target * weight).sum((2, 3)) + 4)
    total = (torch.tensor(list(lite.LOSS_WEIGHTS.values())) * torch.stack([entropy, 1 - dice.mean(0)], 1)).sum()
    total.backward()
    assert outcome.losses == pytest.approx([total.item()], rel=1e-4)
    np.testing.assert_allclose(outcome.history[0], scores.grad, atol=1e-7)
    assert not outcome.history[0][0, :2].any()
