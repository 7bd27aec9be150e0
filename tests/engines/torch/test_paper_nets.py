"""The generated nets whole. Near-ties in a pooling flip with rounding, so they are judged by medians and by masks."""

import numpy as np
import pytest

from irismask.nets import generate
from irismask.nets.recipes import RECIPES
from trials import (
    ON_CPU,
    PLAIN,
    assert_close,
    blobs,
    eye_records,
    mask_agreement,
    paper_deploy,
    paper_trial,
    predictions,
    update_error,
    write_net,
)

SIZE = (62, 45)
"""Odd sides at several stages, and large enough for tiled convolutions."""


def without_dropout(net):
    for layer in net.layer:
        if layer.type == "Dropout":
            layer.dropout_param.dropout_ratio = 0


@pytest.mark.parametrize(("name", "tolerance"), [("basic", 0.02), ("bayesian_basic", 0.02), ("original", 0.15)])
def test_a_training_step_matches_caffe(name, tolerance, caffe, tmp_path):
    trial = paper_trial(tmp_path, name, SIZE, edit=without_dropout)
    found, expected = trial.train(ON_CPU, 1), trial.train(caffe, 1)
    assert found.losses == pytest.approx(expected.losses, rel=1e-3)
    assert update_error(found, expected) < tolerance
    deploy = paper_deploy(tmp_path, name, SIZE)
    passes = monte_carlo_passes(name, images=1, samples=1)
    ours, theirs = (predictions(engine, deploy, expected.weights, passes) for engine in (ON_CPU, caffe))
    assert np.median(np.abs(ours - theirs)) < tolerance / 20


def monte_carlo_passes(name, images, samples):
    """Each image is given once, with the first of its sets of masks."""
    inputs = [layer for layer in generate.deploy_net(RECIPES[name], SIZE).layer if layer.type == "Input"][1:]
    random = np.random.default_rng(0)
    passes = []
    for record in eye_records(SIZE, images):
        masks = [
            {layer.name: np.float32(2 * random.integers(0, 2, layer.input_param.shape[0].dim)) for layer in inputs}
            for _ in range(samples)
        ]
        passes += [{"data": np.float32(record[None, :3]), **masks[0]}, *masks[1:]]
    return passes


@pytest.fixture(scope="module")
def trained(caffe, tmp_path_factory):
    """Bayesian-Basic's weights after a short training in each engine."""
    trial = paper_trial(tmp_path_factory.mktemp("trained"), "bayesian_basic", SIZE)
    return {"torch": trial.train(ON_CPU, 24).weights, "caffe": trial.train(caffe, 24).weights}


@pytest.mark.parametrize("trainer", ["torch", "caffe"])
def test_monte_carlo_masks_agree_with_caffes(trainer, trained, caffe, tmp_path):
    deploy, passes = paper_deploy(tmp_path, "bayesian_basic", SIZE), monte_carlo_passes("bayesian_basic", 3, 4)

    def means(engine):
        return predictions(engine, deploy, trained[trainer], passes).reshape(3, 4, 2, *SIZE[::-1]).mean(1)

    expected = means(caffe)
    truth = np.stack(eye_records(SIZE, 3))[:, 3]
    assert expected.argmax(1)[truth == 1].mean() > 0.5 > expected.argmax(1)[truth == 0].mean()
    assert mask_agreement(means(ON_CPU), expected) >= 0.999
    assert mask_agreement(means(PLAIN), expected) >= 0.999


def test_statistics_are_finalised_and_used_as_in_caffe(trained, caffe, tmp_path):
    net = generate.deploy_net(RECIPES["bayesian_basic"], SIZE)
    norms = [layer for layer in net.layer if layer.type == "BatchNorm"]
    for norm in norms:
        norm.batch_norm_param.moving_average_fraction = 1
    start = {**trained["torch"], **{norm.name: [0 * blob for blob in trained["torch"][norm.name]] for norm in norms}}
    passes = monte_carlo_passes("bayesian_basic", 3, 1)

    def finalised(engine):
        opened = engine.open(write_net(tmp_path, net), start)
        for inputs in passes:
            opened.forward(inputs)
        weights = opened.weights()
        opened.close()
        return weights

    weights = finalised(caffe)
    for found, expected in zip(blobs(finalised(ON_CPU)), blobs(weights), strict=True):
        assert_close(found, expected, 5e-3)

    for norm in norms:
        norm.batch_norm_param.use_global_stats = True
    ours, theirs = (predictions(engine, write_net(tmp_path, net), weights, passes) for engine in (ON_CPU, caffe))
    assert mask_agreement(ours, theirs) >= 0.999
    assert np.median(np.abs(ours - theirs)) < 1e-4


def test_a_shared_prefix_gives_what_a_whole_pass_gives(trained, tmp_path):
    first, second = monte_carlo_passes("bayesian_basic", 1, 2)
    deploy, last_mask = paper_deploy(tmp_path, "bayesian_basic", SIZE), list(second)[-1]
    changes = [first, second, {last_mask: first[last_mask]}, {}, {"data": 255 - first["data"]}]
    whole, state = [], {}
    for change in changes:
        whole.append(state := {**state, **change})
    found = predictions(ON_CPU, deploy, trained["torch"], changes)
    np.testing.assert_array_equal(found, predictions(ON_CPU, deploy, trained["torch"], whole))
    assert len(np.unique(found, axis=0)) == 4


def test_layers_before_the_first_mask_run_once_for_each_image(trained, tmp_path):
    net = ON_CPU.open(paper_deploy(tmp_path, "bayesian_basic", SIZE), trained["torch"])
    for inputs in monte_carlo_passes("bayesian_basic", 1, 3):
        net.forward(inputs)
    passes = {name: net.weights()[name][2] - trained["torch"][name][2] for name in ("conv3_bn", "conv4_bn")}
    assert {name: round(count.item()) for name, count in passes.items()} == {"conv3_bn": 1, "conv4_bn": 3}
