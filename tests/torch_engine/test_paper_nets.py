"""The generated nets whole, and as users edit them."""

import pytest

from torch_engine.trials import ON_CPU, PLAIN, paper_trial, update_error

SIZE = (62, 45)
"""Odd sides at several stages, and large enough for tiled convolutions."""


def without_dropout(net):
    for layer in net.layer:
        if layer.type == "Dropout":
            layer.dropout_param.dropout_ratio = 0


@pytest.mark.parametrize(("name", "tolerance"), [("basic", 2e-2), ("bayesian_basic", 2e-2), ("original", 0.15)])
def test_a_training_step_matches_caffe(name, tolerance, caffe, tmp_path):
    trial = paper_trial(tmp_path, name, SIZE, edit=without_dropout)
    expected = trial.train(caffe, 1)
    for engine in (ON_CPU, PLAIN):
        found = trial.train(engine, 1)
        assert found.losses == pytest.approx(expected.losses, rel=1e-3)
        assert update_error(found, expected) < tolerance
