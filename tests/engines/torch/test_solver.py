import numpy as np
import pytest

from irismask.caffeio.weights import read_solver_state
from irismask.engines.base import LOSS_LINE
from trials import FIXED_RATE, ON_CPU, Trial, assert_same_outcome, blobs, layer, without_frozen_history

MOMENTUM = "base_lr: 0.05 momentum: 0.8 weight_decay: 0.01"
MULTISTEP = f'{MOMENTUM} lr_policy: "multistep" gamma: 0.5 stepvalue: [2, 5]'


def small_trial(folder, solver, *, dropout=False, records=3):
    def convolution(bottom, top, outputs, multipliers):
        settings = f'num_output: {outputs} kernel_size: 3 pad: 1 weight_filler {{ type: "msra" }}'
        return layer("Convolution", bottom, top, f"{multipliers} convolution_param {{ {settings} }}")

    net = (
        layer("Data", "", "records", 'data_param { source: "records" backend: LMDB batch_size: 1 }')
        + layer("Slice", "records", "image label", "slice_param { slice_point: 3 }")
        + convolution("image", "first", 5, "param { lr_mult: 0.5 decay_mult: 3 } param { lr_mult: 0 }")
        + layer("BatchNorm", "first", "first", "batch_norm_param { moving_average_fraction: 0.7 }", name="norm")
        + layer("Scale", "first", "first", "scale_param { bias_term: true }", name="scale")
        + layer("ReLU", "first", "first", name="relu")
        + layer("Dropout", "first", "first", name="dropout") * dropout
        + convolution("first", "scores", 2, "param { } param { lr_mult: 2 decay_mult: 0 }")
        + layer("SoftmaxWithLoss", "scores label", "loss")
    )
    images = np.random.default_rng(0).integers(0, 256, (records, 4, 8, 10), dtype=np.uint8)
    images[:, 3] = images[:, 0] > 128
    return Trial(folder, net, solver, images)


@pytest.mark.parametrize(
    "settings",
    [
        'lr_policy: "fixed"',
        'lr_policy: "step" gamma: 0.5 stepsize: 2',
        'lr_policy: "multistep" gamma: 0.3 stepvalue: [1, 4, 6]',
        'lr_policy: "exp" gamma: 0.7',
        'lr_policy: "inv" gamma: 0.5 power: 0.75',
        'lr_policy: "poly" power: 2',
        'lr_policy: "sigmoid" gamma: -1 stepsize: 3',
        'lr_policy: "fixed" iter_size: 2 average_loss: 3',
        'lr_policy: "fixed" iter_size: 2 clip_gradients: 0.1',
        'lr_policy: "fixed" clip_gradients: 1000',
        'lr_policy: "fixed" regularization_type: "L1"',
        'lr_policy: "poly" power: 1 type: "Adam" momentum2: 0.9 delta: 0.01',
        'lr_policy: "fixed" type: "Adam" delta: 0.001 iter_size: 2 clip_gradients: 0.1',
        'lr_policy: "fixed" type: "Adam" delta: 0.001 regularization_type: "L1"',
    ],
)
def test_six_steps_end_where_caffes_do(settings, caffe, tmp_path):
    trial = small_trial(tmp_path, f"{MOMENTUM} {settings}")
    assert_same_outcome(*without_frozen_history(trial.train(ON_CPU, 6), trial.train(caffe, 6)))


@pytest.mark.parametrize("caffe_first", [True, False])
def test_either_engine_resumes_the_others_snapshot(caffe_first, caffe, tmp_path):
    trial = small_trial(tmp_path, MULTISTEP, records=5)
    unbroken = trial.train(caffe, 7)
    first, second = (caffe, ON_CPU) if caffe_first else (ON_CPU, caffe)
    before = trial.train(first, 3)
    after = trial.train(second, 7, start=3)
    after.losses[:0] = before.losses
    assert_same_outcome(after, unbroken)
    assert not list(tmp_path.glob(".*"))


def test_a_stopped_and_resumed_run_equals_an_unbroken_one_to_the_bit(tmp_path):
    trial = small_trial(tmp_path, f"{MULTISTEP} iter_size: 2", dropout=True, records=5)
    unbroken = trial.train(ON_CPU, 7)
    stopped = trial.train(ON_CPU, 7, should_stop=iter([False] * 3 + [True]).__next__)
    resumed = trial.train(ON_CPU, 7, start=3)
    assert stopped.losses + resumed.losses == unbroken.losses
    for found, expected in zip(blobs(resumed.weights), blobs(unbroken.weights), strict=True):
        np.testing.assert_array_equal(found, expected)


def test_dropout_differs_from_step_to_step(tmp_path):
    trial = small_trial(tmp_path, 'base_lr: 0 lr_policy: "fixed"', dropout=True, records=1)
    assert len(set(trial.train(ON_CPU, 3).losses)) == 3


def test_snapshots_and_log_follow_the_solver(tmp_path):
    outcome = small_trial(tmp_path, f"{FIXED_RATE} snapshot: 2").train(ON_CPU, 5)
    states = [read_solver_state(path) for path in sorted(tmp_path.glob("*.solverstate"))]
    assert [(state.iter, state.learned_net) for state in states] == [
        (n, f"net_iter_{n}.caffemodel") for n in (0, 2, 4, 5)
    ]
    logged = LOSS_LINE.findall((tmp_path / "log").read_text())
    assert [int(iteration) for iteration, _ in logged] == [0, 1, 2, 3, 4]
    assert [float(loss) for _, loss in logged] == pytest.approx(outcome.losses, rel=1e-5)
