"""What the engine lacks, and what does not fit, is refused by name."""

import re

import numpy as np
import pytest

from irismask.caffeio.caffe_pb2 import LayerParameter
from irismask.engines.layers import SIGNATURES
from irismask.engines.torch.engine import TorchEngine
from irismask.errors import IrisMaskError
from trials import FIXED_RATE, ON_CPU, Trial, constant, layer, probe, shape, variable, write_net

X = variable("x", 1, 4, 6, 6)
INPUT = layer("Input", "", "data", f"input_param {{ {shape(1, 2, 3, 3)} }}")


@pytest.mark.parametrize(
    ("kind", "bottoms", "settings", "named"),
    [
        ("ELU", "x", "", "`ELU`"),
        ("Python", "x small", 'python_param { module: "os" layer: "system" }', "no Python layer"),
        ("ReLU", "x", "power_param { power: 2 }", "`power_param`"),
        ("Scale", "x", "blobs { }", "`blobs`"),
        ("Scale", "x", 'scale_param { filler { type: "he" } }', "`he`"),
        ("Pooling", "x", "pooling_param { pool: STOCHASTIC kernel_size: 2 }", "STOCHASTIC"),
        ("Pooling", "x", "pooling_param { kernel_size: 3 pad: 2 }", "`pad`"),
        ("Pooling", "x", "pooling_param { kernel_size: 1 stride: 2 }", "`stride`"),
        ("Data", "", 'data_param { source: "records" batch_size: 1 }', "LEVELDB"),
        ("Data", "", 'data_param { source: "absent" batch_size: 1 backend: LMDB }', "absent"),
        ("BatchNorm", "x", "param { lr_mult: 1 }", "lr_mult"),
        ("ReLU", "x", "param { }", "`param`"),
        ("ReLU", "typo", "", "`typo`"),
        ("ReLU", "x x", "", "2 bottoms"),
        ("ReLU", "x", "include { } exclude { }", "`exclude`"),
        ("Eltwise", "x small", "", r"\(1, 4, 6, 6\), \(1, 1, 2, 2\)"),
        ("Concat", "x small", "", "axis 1"),
        ("Crop", "small x", "", "cannot be cut"),
        ("Reshape", "x", f"reshape_param {{ {shape(5, -1)} }}", r"\[5, -1\]"),
        ("Slice", "x", "slice_param { slice_point: 2 }", "`slice_point`"),
        ("Softmax", "x", "softmax_param { axis: 4 }", "axis 4"),
        ("Convolution", "x", "convolution_param { num_output: 2 kernel_size: 7 }", "larger"),
        ("Convolution", "x", "convolution_param { num_output: 3 kernel_size: 1 group: 2 }", "`group`"),
        ("SoftmaxWithLoss", "x small", "", "labels"),
    ],
)
def test_a_bad_layer_is_named(kind, bottoms, settings, named, tmp_path):
    net = X + constant("small", 0, 1, 1, 2, 2) + layer(kind, bottoms, "edited", settings) + probe("x")
    with pytest.raises(IrisMaskError, match=rf"Layer edited \({kind}\).*{named}"):
        Trial(tmp_path, net)


@pytest.mark.parametrize(
    ("net", "named"),
    [
        (X + layer("Pooling", "x", "y", "pooling_param { global_pooling: true }"), "global_pooling"),
        ("force_backward: true " + X + probe("x"), "force_backward"),
        (INPUT + probe("data"), "Input `data`"),
        (X, "no loss"),
    ],
    ids=["field", "net field", "input", "no loss"],
)
def test_a_net_that_cannot_be_trained_is_refused(net, named, tmp_path):
    with pytest.raises(IrisMaskError, match=named):
        Trial(tmp_path, net)


@pytest.mark.parametrize(
    ("solver", "named"),
    [
        (f'{FIXED_RATE} type: "Nesterov"', "Nesterov"),
        (f"{FIXED_RATE} test_interval: 10", "test_interval"),
        (f"{FIXED_RATE} solver_mode: GPU", "solver_mode"),
        (f'{FIXED_RATE} regularization_type: "L3"', "regularization_type"),
        ('lr_policy: "cosine"', "cosine"),
        ('lr_policy: "step"', "stepsize"),
        ('lr_policy: "multistep" stepvalue: [5, 2]', "stepvalue"),
    ],
)
def test_a_solver_setting_is_refused_by_name(solver, named, tmp_path):
    with pytest.raises(IrisMaskError, match=named):
        Trial(tmp_path, X + probe("x"), solver)


@pytest.mark.parametrize("label", [255, -1])
def test_a_label_that_is_no_class_names_the_loss(label, tmp_path):
    trial = Trial(tmp_path, X + constant("label", label, 1, 1, 6, 6) + layer("SoftmaxWithLoss", "x label", "loss"))
    with pytest.raises(IrisMaskError, match=rf"Layer loss .*{label}"):
        trial.train(ON_CPU, 1)


def test_no_field_that_the_schema_lets_through_is_ignored(repository):
    """Parsing refuses only the fields that the schema lacks, so a field added to it must be read here too."""
    source = "".join(path.read_text() for path in (repository / "python/irismask/engines/torch").rglob("*.py"))
    for shared in ("caffeio/prototxt.py", "engines/layers.py", "engines/shapes.py"):
        source += (repository / "python/irismask" / shared).read_text()

    def fields_in(field):
        inner = field.message_type.fields if field.message_type else []
        return {field.name}.union(*map(fields_in, inner))

    blocks = {"param", "include"}.union(*(kind.settings for kind in SIGNATURES.values()))
    fields = set().union(*(fields_in(LayerParameter.DESCRIPTOR.fields_by_name[block]) for block in blocks))
    assert fields - set(re.findall(r"\.(\w+)", source)) == set()


def test_a_snapshot_of_another_net_is_refused(tmp_path):
    trial = Trial(tmp_path, X + probe("x") + variable("z", 2))
    (tmp_path / "train.prototxt").write_text(X + probe("x"))
    with pytest.raises(IrisMaskError, match="lacks the trained layer z"):
        trial.train(ON_CPU, 1)


def test_a_snapshot_of_another_solver_is_refused(caffe, tmp_path):
    trial = Trial(tmp_path, X + probe("x"))
    sgd, trial.solver = trial.solver, f'{trial.solver} type: "Adam"'
    trial.train(caffe, 1, start=None)
    trial.solver = sgd
    with pytest.raises(IrisMaskError, match="another type of solver"):
        trial.train(ON_CPU, 2, start=1)


def test_weights_and_inputs_must_fit(tmp_path):
    deploy = write_net(tmp_path, INPUT + layer("Scale", "data", "scaled"))
    with pytest.raises(IrisMaskError, match="layer scaled"):
        ON_CPU.open(deploy, {"scaled": [np.ones(3, np.float32)]})
    net = ON_CPU.open(deploy, {"scaled": [np.ones(2, np.float32)]})
    with pytest.raises(IrisMaskError, match="no input `image`"):
        net.forward({"image": np.ones((1, 2, 3, 3), np.float32)})
    with pytest.raises(IrisMaskError, match=r"`data` must have shape \(1, 2, 3, 3\)"):
        net.forward({"data": np.ones((1, 2, 4, 4), np.float32)})


@pytest.mark.parametrize(("option", "value"), [("device", "mps"), ("device", "cuda:99"), ("precision", "half")])
def test_an_unknown_device_or_precision_is_refused(option, value):
    with pytest.raises(IrisMaskError, match=value):
        TorchEngine(**{option: value})
