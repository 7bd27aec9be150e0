"""Rewrites keep the function: where they match, and where a user's edit makes them stand back."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from google.protobuf import text_format

from irismask.caffeio.prototxt import read_net
from irismask.engines.dft import cheapest_tile
from irismask.engines.torch.building import build_graph
from irismask.engines.torch.rewrites import rewrite
from trials import (
    ON_CPU,
    PLAIN,
    Trial,
    assert_close,
    assert_same_outcome,
    named,
    noise_records,
    one_stage,
    paper_deploy,
    predictions,
    write_net,
)

CPU = torch.device("cpu")
SOLVER = 'base_lr: 0.01 lr_policy: "fixed" momentum: 0.9 weight_decay: 0.0005'
FUSED = {"GreyConvolution", "BatchNormReLUPooling", "Unpooling", "BatchNormConvolution"}
AROUND_POOLING = {"BatchNormReLUPooling", "Unpooling"}


def rewritten_kinds(net, *, training=False, folder=Path()):
    graph = build_graph(net, training=training, device=CPU, seed=0, folder=folder)
    rewrite(graph, training=training, device=CPU, mixed=False)
    return Counter(node.layer.type for node in graph.nodes)


def edited(net, name, text):
    text_format.Merge(text, named(net, name))
    if "bias_term: false" in text:
        del named(net, name).param[1]
    return net


# The layer, what is added to it, and the rewrites that no longer apply.
EDITS = {
    "none": ("conv", "", set()),
    "negative_scales": ("conv_scale", 'scale_param { filler { type: "gaussian" } }', set()),
    "zero_scales": ("conv_scale", "scale_param { filler { value: 0 } bias_filler { value: 1 } }", set()),
    "no_shift": ("decode_scale", "scale_param { bias_term: false }", set()),
    "no_first_bias": ("conv", "convolution_param { bias_term: false }", set()),
    "no_last_bias": ("classifier", "convolution_param { bias_term: false }", set()),
    "frozen_input": ("decode", "propagate_down: false", set()),
    "short_lrn": ("norm", "lrn_param { local_size: 3 }", set()),
    "leaky_relu": ("relu", "relu_param { negative_slope: 0.1 }", {"BatchNormReLUPooling"}),
    "extra_loss": ("relu", "loss_weight: 0.0001", {"BatchNormReLUPooling"}),
    "frozen_encoder": ("pool", "propagate_down: false", {"BatchNormReLUPooling"}),
    "stopped_classifier": ("classifier", "propagate_down: false", {"BatchNormConvolution"}),
    "soft_unpooling": ("upsample_closeness", "power_param { scale: -0.5 }", AROUND_POOLING),
    "shifted_unpooling": ("upsample_values", "crop_param { offset: 1 }", AROUND_POOLING),
    "stretched_unpooling": ("upsample_values_columns", "tile_param { tiles: 3 }", AROUND_POOLING),
    "summed_unpooling": ("upsample", "eltwise_param { operation: SUM }", AROUND_POOLING),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_net_trains_as_in_caffe(edit, caffe, tmp_path):
    name, text, lost = EDITS[edit]
    net = edited(one_stage(training=True), name, text)
    trial = Trial(tmp_path, net, SOLVER, noise_records(grey=True))
    assert FUSED - set(rewritten_kinds(net, training=True, folder=tmp_path)) == lost
    steps = 1 if edit == "zero_scales" else 2
    assert_same_outcome(trial.train(ON_CPU, steps), trial.train(caffe, steps), 1e-3)


@pytest.mark.parametrize("grey", [True, False])
@pytest.mark.parametrize("stored", [True, False])
def test_rewrites_change_nothing_in_training_or_predicting(grey, stored, tmp_path):
    size, channels = (61, 47), 32
    assert cheapest_tile(channels, (1, channels, 47, 61), 7)[0] < channels**2 * 49 * 47 * 61
    records = noise_records(grey=grey, size=size)
    trial = Trial(tmp_path, one_stage(training=True, size=size, channels=channels), SOLVER, records)
    expected = trial.train(PLAIN, 1)
    assert_same_outcome(trial.train(ON_CPU, 1), expected, 1e-3)

    net = one_stage(training=False, size=size, channels=channels)
    for name in ("conv_bn", "decode_bn"):
        named(net, name).batch_norm_param.use_global_stats = stored
    passes = [{"data": np.float32(records[:1, :3])}]
    ours, plain = (
        predictions(engine, write_net(tmp_path, net), expected.weights, passes) for engine in (ON_CPU, PLAIN)
    )
    assert_close(ours, plain)


def test_stored_statistics_fold_the_decoder_and_the_classifier_into_one_convolution():
    net = one_stage(training=False)
    for name in ("conv_bn", "decode_bn"):
        named(net, name).batch_norm_param.use_global_stats = True
    kinds = ["Input", "GreyConvolution", "ReLU", "Pooling", "Unpooling", "Convolution", "Softmax"]
    assert rewritten_kinds(net) == Counter(kinds)


@pytest.mark.parametrize(("name", "stages"), [("basic", 4), ("bayesian_basic", 4), ("original", 5)])
def test_the_committed_nets_match_whatever_their_layers_are_called(name, stages, repository):
    net = read_net(repository / "prototxt" / f"{name}_deploy.prototxt")
    for number, layer in enumerate(net.layer):
        layer.name = f"layer{number}"
    kinds = rewritten_kinds(net)
    assert kinds["Unpooling"] == kinds["BatchNormReLUPooling"] == stages
    assert not {"Tile", "Crop", "Scale", "LRN"} & set(kinds)


def test_a_batch_shares_wide_layers_and_gives_what_single_passes_give(caffe, tmp_path, random_weights, random_inputs):
    """The GAN normalises each image by itself, and takes a dropout mask for each."""
    deploy, random = paper_deploy(tmp_path, "gan", (32, 32)), np.random.default_rng(0)
    weights = random_weights(deploy)
    passes = [random_inputs(deploy, random.random) for _ in range(3)]
    for brightness, inputs in zip((60, 160, 255), passes, strict=True):
        inputs["data"] *= brightness
    with closing(ON_CPU.open(deploy, weights)) as net:
        assert net.batch_size > 1
        assert_close(np.concatenate(net.forward_each(passes)), predictions(caffe, deploy, weights, passes))
