"""Whole nets against real Caffe, and the engine's interface."""

from contextlib import closing

import numpy as np
import pytest

from irismask.convert.export import compare
from irismask.engines import load_trainer
from irismask.engines.onnx.runtime import Session, thread_count
from irismask.engines.onnx.translation import translate
from irismask.errors import IrisMaskError, UsageError
from irismask.nets.generate import deploy_net
from irismask.nets.recipes import RECIPES
from trials import layer, paper_deploy, predictions, shape, write_net

X = layer("Input", "", "x", f"input_param {{ {shape(1, 2, 4, 5)} }}")
CONV = layer("Convolution", "x", "conv", "convolution_param { num_output: 3 kernel_size: 1 }")
KERNEL, BIAS = np.ones((3, 2, 1, 1), np.float32), np.ones(3, np.float32)


def slimmed(net):
    """With at most 32 channels, since FCN and pix2pix have hundreds of megabytes of weights at any size."""
    for each in net.layer:
        if each.HasField("convolution_param"):
            each.convolution_param.num_output = min(each.convolution_param.num_output, 32)
        for blob in each.input_param.shape:
            blob.dim[1] = min(blob.dim[1], 32)
    return net


@pytest.mark.parametrize("name", RECIPES)
def test_whole_nets_match_caffe(name, tmp_path, caffe, onnx_engine, random_weights, random_inputs):
    recipe = RECIPES[name]
    side = max(recipe.smallest_side, 32)
    size = tuple(wanted + -wanted % recipe.side_step for wanted in (side + 19, side + 5))
    deploy = write_net(tmp_path, slimmed(deploy_net(recipe, size)))
    weights, inputs = random_weights(deploy), random_inputs(deploy, np.random.default_rng(0).random)
    inputs["data"] *= 255
    found, expected = (predictions(engine, deploy, weights, [inputs]) for engine in (onnx_engine, caffe))
    assert expected[:, -1].std() > 0.01
    assert compare("caffe", [found], [expected], raw=name == "yolo").passed


def test_lite_stays_in_the_blocked_layout(tmp_path, random_weights):
    import onnx
    import onnxruntime

    deploy = paper_deploy(tmp_path, "lite", RECIPES["lite"].size)
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "optimised.onnx")
    onnxruntime.InferenceSession(translate(deploy, random_weights(deploy)).model().SerializeToString(), options)
    operators = [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]
    if "ReorderOutput" not in operators:
        pytest.skip("ONNX Runtime has no blocked layout on this processor")
    assert operators.count("ReorderOutput") == 1
    assert not {"BatchNormalization", "Relu", "Tile", "Slice", "Resize"} & set(operators)


def test_inputs_start_at_zero_and_keep_their_values(tmp_path, onnx_engine):
    deploy = write_net(tmp_path, X + X.replace('"x"', '"y"') + layer("Eltwise", "x y", "sum"))
    ones = np.ones((1, 2, 4, 5), np.float32)
    with closing(onnx_engine.open(deploy, {})) as net:
        first = net.forward({"x": ones})
        ones *= 5
        assert (net.forward({"y": ones}) == 6).all()
        assert (first == 1).all()
        with pytest.raises(IrisMaskError, match="no input `z`"):
            net.forward({"z": ones})
        with pytest.raises(IrisMaskError, match=r"must have shape \(1, 2, 4, 5\)"):
            net.forward({"x": ones[0]})
    with pytest.raises(IrisMaskError, match="closed"):
        net.forward({})


def test_layers_that_only_the_image_reaches_run_once_for_each_image(tmp_path, onnx_engine, monkeypatch):
    net = X + layer("AbsVal", "x", "early") + X.replace('"x"', '"mask"') + layer("Eltwise", "early mask x", "sum")
    ones, sessions, run = np.ones((1, 2, 4, 5), np.float32), [], Session.run
    monkeypatch.setattr(Session, "run", lambda session, inputs: sessions.append(session) or run(session, inputs))
    passes = [{"mask": ones}, {"x": 2 * ones}, {"mask": 3 * ones}, {}, {"x": -ones}]
    assert list(predictions(onnx_engine, write_net(tmp_path, net), {}, passes).mean((1, 2, 3))) == [1, 5, 7, 7, 3]
    assert sessions.count(sessions[0]) == 3


def test_a_net_may_end_in_place_on_its_input(tmp_path, onnx_engine):
    deploy = write_net(tmp_path, X + layer("ReLU", "x", "x", name="relu"))
    assert not predictions(onnx_engine, deploy, {}, [{"x": -np.ones((1, 2, 4, 5), np.float32)}]).any()


@pytest.mark.parametrize(
    ("kind", "bottoms", "settings", "message"),
    [
        ("ELU", "x", "", "lacks the layer type `ELU`. Use the caffe engine"),
        ("InnerProduct", "x", "inner_product_param { num_output: 2 }", "`InnerProduct`. Use the caffe engine"),
        ("Dropout", "x", "phase: TRAIN", "Use the torch or the caffe engine"),
        ("Pooling", "x", "pooling_param { pool: STOCHASTIC kernel_size: 2 }", "Use the caffe engine"),
        ("Pooling", "x", "pooling_param { kernel_size: 1 stride: 2 }", "outside the bottom"),
        ("Pooling", "x", "pooling_param { kernel_size: 9 }", "kernel is larger"),
        ("ReLU", "x x", "", "2 bottoms"),
        ("ReLU", "z", "", "has the top `z`"),
        ("Crop", "x x", "crop_param { offset: 1 }", "cannot be cut"),
        ("Reshape", "x", f"reshape_param {{ {shape(3, 3)} }}", "cannot take the shape"),
        ("Softmax", "x", "softmax_param { axis: 4 }", "no axis 4"),
    ],
)
def test_refusals_name_the_layer(tmp_path, onnx_engine, kind, bottoms, settings, message):
    with pytest.raises(IrisMaskError, match=rf"Layer odd \({kind}\): .*{message}"):
        onnx_engine.open(write_net(tmp_path, X + layer(kind, bottoms, "odd", settings)), {})


def test_an_unknown_field_is_refused(tmp_path, onnx_engine):
    deploy = write_net(tmp_path, X + layer("MVN", "x", "y", "mvn_param { normalize_variance: false }"))
    with pytest.raises(IrisMaskError, match="normalize_variance"):
        onnx_engine.open(deploy, {})


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({}, "layer conv needs"),
        ({"conv": [KERNEL]}, "layer conv needs"),
        ({"conv": [KERNEL[:, :1], BIAS]}, "layer conv needs"),
        ({"conv": [KERNEL, BIAS], "spare": [BIAS]}, "lacks the trained layer spare"),
    ],
)
def test_weights_must_fit(tmp_path, onnx_engine, weights, message):
    with pytest.raises(IrisMaskError, match=message):
        onnx_engine.open(write_net(tmp_path, X + CONV), weights)


def test_it_neither_trains_nor_gathers_statistics(tmp_path, onnx_engine):
    net = onnx_engine.open(write_net(tmp_path, X + CONV), {"conv": [KERNEL, BIAS]})
    for attempt in (
        lambda: load_trainer("onnx"),
        lambda: onnx_engine.train(None),
        net.weights,
    ):
        with pytest.raises(UsageError, match="only predicts"):
            attempt()


@pytest.mark.parametrize(("variable", "threads"), [("3", 3), ("5,1", 5), ("", 7), ("0", 7), ("many", 7)])
def test_threads(monkeypatch, variable, threads):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.setattr("irismask.engines.onnx.runtime.usable_cores", lambda: 7)
    assert thread_count() == threads
