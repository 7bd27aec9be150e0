"""Each layer forward and backward: one solver step in both engines, whose history then holds tops and gradients."""

import numpy as np
import pytest

from irismask.engines.torch.layers import LAYER_TYPES
from trials import (
    ON_CPU,
    PLAIN,
    Trial,
    assert_same_outcome,
    constant,
    layer,
    probe,
    shape,
    variable,
)

GAUSSIAN = '{ type: "gaussian" }'
FILLED = f"weight_filler {GAUSSIAN} bias_filler {GAUSSIAN}"
X, Z = variable("x", 2, 4, 7, 9), variable("z", 2, 4, 7, 9)
# Whole windows of zeros, for ties.
TIED = X + layer("Power", "x", "x_low", "power_param { shift: -0.8 }") + layer("ReLU", "x_low", "tied")
LABELS = variable("draw", 2, 1, 7, 9, filler='type: "uniform" min: 0 max: 3.99').replace(
    'name: "draw"', 'name: "draw" param { lr_mult: 0 }'
)
MATRIX = variable("matrix", 1, 1, 4, 4, filler='type: "uniform"').replace(
    'name: "matrix"', 'name: "matrix" param { lr_mult: 0 }'
)


def one(kind, settings="", bottoms="x", tops="y", before=X):
    return before + layer(kind, bottoms, tops, settings) + "".join(probe(top) for top in tops.split())


def loss(kind, settings="", scores=X):
    if kind == "InfogainLoss":
        return scores + LABELS + MATRIX + layer(kind, "x draw matrix", "loss", settings)
    return scores + LABELS + layer(kind, "x draw", "loss", settings)


def convolution(settings, kind="Convolution"):
    return one(kind, f"convolution_param {{ num_output: 6 {settings} {FILLED} }}")


def pooling(settings, tops="y"):
    return one("Pooling", f"pooling_param {{ {settings} }}", "tied", tops, TIED)


CASES = {
    "dummy_data": constant("c", 1.5, 2, 3) + probe("c"),
    "slice": one("Slice", "slice_param { axis: -1 slice_point: [2, 3] }", tops="a b c"),
    "slice_evenly": one("Slice", tops="a b"),
    "concat": one("Concat", "concat_param { axis: 2 }", "x z", before=X + Z),
    "reshape": one("Reshape", f"reshape_param {{ {shape(0, -1, 3)} }}"),
    "reshape_some_axes": one("Reshape", f"reshape_param {{ axis: -4 num_axes: 2 {shape(2, 2, -1)} }}"),
    "tile": one("Tile", "tile_param { axis: 2 tiles: 3 }"),
    "crop": one("Crop", "crop_param { axis: 1 offset: [1, 2, 0] }", "x c", before=X + constant("c", 0, 1, 2, 4, 5)),
    "split": one("Split", tops="a b"),
    "silence": X + Z + layer("Silence", "z", "", name="quiet") + probe("x"),
    "sum": one("Eltwise", "eltwise_param { coeff: [2, -0.5, 1] }", "x z x", before=X + Z),
    "product": one("Eltwise", "eltwise_param { operation: PROD }", "x z", before=X + Z),
    "maximum": one("Eltwise", "eltwise_param { operation: MAX }", "x z x", before=X + Z),
    "maximum_of_equals": one(
        "Eltwise",
        "eltwise_param { operation: MAX }",
        "a b c",
        before="".join(variable(name, 3, filler="value: 1") for name in "abc"),
    ),
    "power": one("Power", "power_param { power: 1.5 scale: 0.5 shift: 4 }"),
    "square": one("Power", "power_param { power: 2 scale: -3 }"),
    "abs_val": one("AbsVal"),
    "threshold": one(
        "Eltwise",
        "propagate_down: [true, false] eltwise_param { operation: PROD }",
        "x above",
        before=X + layer("Threshold", "x", "above", "threshold_param { threshold: 0.3 }"),
    ),
    "relu_in_place": X + layer("Power", "x", "y") + layer("ReLU", "y", "y", name="relu") + probe("y"),
    "leaky_relu": one("ReLU", "relu_param { negative_slope: 0.2 }"),
    "sigmoid": one("Sigmoid"),
    "tanh": one("TanH"),
    "softplus": one("BNLL"),
    "mvn": one("MVN"),
    "mvn_across_channels": one("MVN", "mvn_param { across_channels: true eps: 2 }"),
    **{
        f"reduction_{operation}": one("Reduction", f"reduction_param {{ operation: {operation} axis: 2 coeff: 3 }}")
        for operation in ("SUM", "ASUM", "SUMSQ", "MEAN")
    },
    **{
        f"sigmoid_loss_{name}": X
        + Z
        + layer("Sigmoid", "z", "target")
        + layer("SigmoidCrossEntropyLoss", "x target", "loss", f"propagate_down: [true, false] {settings}")
        for name, settings in (("by_default", ""), ("valid", "loss_param { normalization: VALID }"))
    },
    "dropout_when_testing": one("Dropout", "phase: TEST"),
    "convolution": convolution("kernel_size: 3 pad: 1"),
    "convolution_uneven": convolution("kernel_size: [3, 2] pad: [0, 2] stride: [1, 2] dilation: 2 group: 2"),
    "convolution_without_bias": convolution("kernel_size: 1 bias_term: false"),
    "deconvolution": convolution("kernel_size: 4 stride: 2 pad: 1 group: 2", "Deconvolution"),
    "max_pooling": pooling("kernel_size: 2 stride: 2", "y indices"),
    "max_pooling_overlapped": pooling("kernel_size: 3 stride: 2 pad: 1", "y indices"),
    "max_pooling_last_window_in_padding": pooling("kernel_size: 2 stride: 2 pad: 1"),
    "average_pooling": pooling("pool: AVE kernel_size: 2 stride: 2"),
    "average_pooling_padded": pooling("pool: AVE kernel_size: 4 stride: 3 pad: 1"),
    "lrn": one("LRN", "lrn_param { local_size: 3 alpha: 0.7 beta: 0.6 k: 2 }"),
    "batch_norm": one("BatchNorm", "batch_norm_param { eps: 0.01 }"),
    "batch_norm_stored": one("BatchNorm", "batch_norm_param { use_global_stats: true eps: 0.5 }"),
    "scale": one("Scale", f"scale_param {{ filler {GAUSSIAN} bias_term: true bias_filler {GAUSSIAN} }}"),
    "scale_by_bottom": one("Scale", "scale_param { bias_term: true }", "x s", before=X + variable("s", 4, 7)),
    "softmax": one("Softmax", "softmax_param { axis: 2 }"),
    "softmax_loss": loss("SoftmaxWithLoss", "loss_weight: 30"),
    "softmax_loss_ignoring": loss("SoftmaxWithLoss", "loss_param { ignore_label: 2 }"),
    "softmax_loss_full": loss("SoftmaxWithLoss", "loss_param { ignore_label: 2 normalization: FULL }"),
    "softmax_loss_unscaled": loss("SoftmaxWithLoss", "loss_param { normalization: NONE }"),
    "infogain_loss": loss("InfogainLoss"),
    "infogain_loss_ignoring": loss("InfogainLoss", "loss_param { ignore_label: 0 normalization: BATCH_SIZE }"),
    "infogain_loss_saturated": loss(
        "InfogainLoss", scores=variable("x", 2, 4, 7, 9, filler='type: "gaussian" std: 60')
    ),
    "phase_rules": X
    + layer("Power", "x", "y", "include { phase: TEST } power_param { scale: 2 }", name="tested")
    + layer("Power", "x", "y", "exclude { phase: TEST } power_param { scale: 3 }")
    + layer("Power", "y", "y", "exclude { phase: TRAIN } power_param { scale: 5 }", name="excluded")
    + probe("y"),
}


@pytest.mark.parametrize("case", CASES)
def test_layer_matches_caffe(case, caffe, tmp_path):
    trial = Trial(tmp_path, CASES[case], 'base_lr: 1 lr_policy: "fixed"')
    expected = trial.train(caffe, 1)
    assert any(blob.any() for blob in expected.history)
    for engine in (PLAIN, ON_CPU):
        assert_same_outcome(trial.train(engine, 1), expected)


def test_every_layer_type_has_a_case():
    covered = {kind for kind in LAYER_TYPES if any(f'type: "{kind}"' in net for net in CASES.values())}
    assert set(LAYER_TYPES) - covered == {"Input", "Data", "Python"}  # Python: see test_fed_nets.py


def test_data_layer_batches_transforms_and_wraps_round(caffe, tmp_path):
    records = np.random.default_rng(0).integers(0, 256, (5, 3, 4, 6), dtype=np.uint8)
    settings = (
        'data_param { source: "records" backend: LMDB batch_size: 2 } '
        "transform_param { scale: 0.01 mean_value: [10, 100, 200] }"
    )
    trial = Trial(tmp_path, layer("Data", "", "x", settings) + probe("x"), records=records)
    assert_same_outcome(trial.train(ON_CPU, 4), trial.train(caffe, 4))


def test_dropout_drops_its_share_and_scales_the_rest_both_ways(tmp_path):
    net = variable("x", 100, 100, filler="value: 1") + one("Dropout", "dropout_param { dropout_ratio: 0.2 }", before="")
    trial = Trial(tmp_path, net, 'base_lr: 1 lr_policy: "fixed"')
    gradient, top = trial.train(ON_CPU, 1).history
    assert np.unique(top).tolist() == pytest.approx([0, 1.25])
    assert (top == 0).mean() == pytest.approx(0.2, abs=0.02)
    np.testing.assert_allclose(gradient, top * trial.first_weights["y_probe"][0], rtol=1e-6)


def test_fillers_draw_as_caffes_do(caffe, tmp_path):
    fillers = [
        'type: "constant" value: 3',
        'type: "uniform" min: -1 max: 3',
        'type: "gaussian" mean: 2 std: 0.5',
        'type: "xavier"',
        'type: "xavier" variance_norm: AVERAGE',
        'type: "msra"',
        'type: "msra" variance_norm: FAN_OUT',
        'type: "positive_unitball"',
        'type: "bilinear"',
    ]
    net = "".join(variable(f"x{number}", 90, 20, 4, 4, filler=filler) for number, filler in enumerate(fillers))
    trial = Trial(tmp_path, net + probe("x0"))
    theirs = trial.train(caffe, 0, start=None).weights
    for name, (ours,) in trial.first_weights.items():
        quantiles = [np.quantile(blob, [0.05, 0.3, 0.7, 0.95]) for blob in (ours, theirs[name][0])]
        np.testing.assert_allclose(*quantiles, atol=0.06 * ours.std(), err_msg=name)
    np.testing.assert_allclose(trial.first_weights["x8"][0], theirs["x8"][0], atol=1e-6)
