"""The GPU path. What a CPU can run of it is tested on the CPU too."""

import threading
from contextlib import closing
from itertools import count, islice
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from irismask.engines.torch.building import build_graph
from irismask.engines.torch.engine import TorchEngine
from irismask.engines.torch.feeding import prefetched, step_batches
from irismask.engines.torch.kernels import winograd
from trials import (
    ON_CPU,
    Trial,
    assert_close,
    assert_same_outcome,
    layer,
    noise_records,
    one_stage,
    paper_trial,
    predictions,
    shape,
    update_error,
    write_net,
)

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
SOLVER = 'base_lr: 0.01 lr_policy: "step" gamma: 0.5 stepsize: 2 momentum: 0.9 iter_size: 2 clip_gradients: 1'


@pytest.fixture
def bfloat16(monkeypatch):
    """Also where the processor only imitates it."""
    monkeypatch.setattr("irismask.engines.torch.engine.gains_from_bfloat16", lambda _: True)


def test_a_processor_without_bfloat16_keeps_to_float32(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    engine = TorchEngine(device="cpu", precision="mixed")
    trial = Trial(tmp_path, one_stage(training=True), SOLVER, noise_records(grey=True))
    assert engine.device.precision == "float32"
    assert trial.train(engine, 2).losses == trial.train(ON_CPU, 2).losses


@pytest.mark.usefixtures("bfloat16")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rewrites", [True, False])
def test_mixed_precision_trains_nearly_as_float32_does(device, rewrites, tmp_path):
    trial = Trial(tmp_path, one_stage(training=True), SOLVER, noise_records(grey=True))
    found, expected = trial.train(TorchEngine(rewrites, device, "mixed"), 6), trial.train(ON_CPU, 6)
    assert found.losses != expected.losses
    assert found.losses == pytest.approx(expected.losses, rel=0.02)
    assert update_error(found, expected) < 0.2


@pytest.mark.usefixtures("bfloat16")
def test_wide_layers_in_mixed_precision_train_by_winograd_as_float32_does(monkeypatch, tmp_path):
    net = one_stage(training=True, size=(40, 32), channels=256, kernel=3)
    trial = Trial(tmp_path, net, SOLVER, noise_records(size=(40, 32), grey=True))
    expected = trial.train(ON_CPU, 2)
    monkeypatch.setattr(winograd, "convolve", convolve := Mock(wraps=winograd.convolve))
    found = trial.train(TorchEngine(device="cpu", precision="mixed"), 2)
    assert {call.args[-1].dtype for call in convolve.call_args_list} == {torch.bfloat16}
    assert found.losses == pytest.approx(expected.losses, rel=0.02)
    assert update_error(found, expected) < 0.2


@pytest.mark.usefixtures("bfloat16")
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["float32", "mixed"])
def test_indices_stay_exact_through_a_deconvolution(device, precision, tmp_path):
    net = (
        layer("Input", "", "data", f"input_param {{ {shape(1, 1, 90, 120)} }}")
        + layer("Pooling", "data", "values indices", "pooling_param { kernel_size: 1 }")
        + layer("Deconvolution", "indices", "big", "convolution_param { num_output: 1 kernel_size: 2 stride: 2 }")
    )
    weights = {"big": [np.ones((1, 1, 2, 2), np.float32), np.zeros(1, np.float32)]}
    found = predictions(TorchEngine(device=device, precision=precision), write_net(tmp_path, net), weights, [{}])
    np.testing.assert_array_equal(found[0, 0], np.arange(90 * 120).reshape(90, 120).repeat(2, 0).repeat(2, 1))


def test_prefetched_batches_start_at_the_resumed_step(tmp_path):
    records, net = noise_records(grey=False), one_stage(training=True)
    Trial(tmp_path, net, SOLVER, records)
    graph = build_graph(net, training=True, device=torch.device("cpu"), seed=0, folder=tmp_path)
    with closing(step_batches(graph, start=1, passes=2)) as batches, closing(prefetched(batches)) as steps:
        found = [x for step in islice(steps, 2) for batch in step for x in batch.values()]
    np.testing.assert_array_equal(torch.cat(found), records[[2, 0, 1, 2]])


def test_prefetching_keeps_the_order_and_reads_in_another_thread():
    with closing(prefetched((number, threading.get_ident()) for number in count())) as items:
        numbers, threads = zip(*islice(items, 5), strict=True)
    assert numbers == (0, 1, 2, 3, 4)
    assert threading.get_ident() not in threads


@needs_gpu
def test_captured_steps_follow_the_rate_and_the_data(caffe, tmp_path):
    trial = Trial(tmp_path, one_stage(training=True), SOLVER, noise_records(grey=True))
    assert_same_outcome(trial.train(TorchEngine(device="cuda"), 8), trial.train(caffe, 8), 5e-3)


@needs_gpu
def test_captured_steps_draw_the_dropout_that_the_cpu_draws(tmp_path):
    trial = paper_trial(tmp_path, "bayesian_basic", (62, 45))
    trial.solver = 'base_lr: 0 lr_policy: "fixed"'
    assert trial.train(TorchEngine(device="cuda"), 7).losses == pytest.approx(trial.train(ON_CPU, 7).losses, rel=1e-3)


@needs_gpu
def test_the_gpu_predicts_in_true_float32(tmp_path):
    records = noise_records(grey=False)
    weights = Trial(tmp_path, one_stage(training=True), SOLVER, records).first_weights
    deploy, passes = write_net(tmp_path, one_stage(training=False)), [{"data": np.float32(records[:1, :3])}]
    assert_close(*(predictions(engine, deploy, weights, passes) for engine in (TorchEngine(device="cuda"), ON_CPU)))
