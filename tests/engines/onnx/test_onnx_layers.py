"""Each layer against real Caffe."""

from functools import partial

import numpy as np
import pytest

from irismask.caffeio.prototxt import read_net
from irismask.engines.onnx.layers import LAYER_TYPES
from irismask.engines.onnx.layers.shapes import ENLARGE
from irismask.engines.onnx.translation import translate
from trials import assert_close, layer, predictions, shape, write_net

SHAPES = {"x": (2, 4, 7, 10), "other": (2, 4, 7, 10), "one": (1, 4, 7, 10), "small": (2, 3, 4, 5), "row": (4, 7)}
INPUTS = "".join(layer("Input", "", name, f"input_param {{ {shape(*sides)} }}") for name, sides in SHAPES.items())


def one(kind, settings="", bottoms="x", tops="@y", more=""):
    """`@` becomes the case's number, so that all cases can share one net, and Caffe starts once."""
    block = {"Deconvolution": "convolution", "BatchNorm": "batch_norm"}.get(kind, kind.lower())
    return layer(kind, bottoms, tops, f"{block}_param {{ {settings} }} {more}" if settings else more)


def enlargement(tiles=(2, 2)):
    return (
        one("Reshape", shape(0, 0, 0, 0, 1), tops="@a")
        + one("Tile", f"axis: 4 tiles: {tiles[0]}", "@a", "@b")
        + one("Tile", f"axis: 3 tiles: {tiles[1]}", "@b", "@c")
        + one("Reshape", shape(0, 0, -1, 0), "@c")
    )


WINDOWS = [(2, 2, 0), (3, 2, 0), (3, 2, 1), (2, 1, 1), (2, 2, 1), (3, 3, 2), (1, 1, 0), (4, 3, 1)]
POOLS = {f"{k}/{s}/{p}": f"kernel_size: {k} stride: {s} pad: {p}" for k, s, p in WINDOWS}
KERNELS = {
    "plain": "kernel_size: 3 pad: 1",
    "halving": "kernel_size: 4 stride: 2 pad: 1 bias_term: false",
    "uneven": "kernel_size: [3, 2] stride: [1, 2] pad: [2, 0] dilation: [2, 1] group: 2",
}
CASES = {
    "slice evenly": one("Slice", tops="@a @y"),
    "slice at points": one("Slice", "axis: -1 slice_point: [2, 7]", tops="@a @y @b"),
    "concat": one("Concat", "axis: 0", "x one other"),
    "reshape": one("Reshape", shape(0, -1, 5)),
    "reshape some axes": one("Reshape", f"{shape(0, 2, -1)} axis: -3 num_axes: 2"),
    "tile": one("Tile", "axis: 2 tiles: 3"),
    "crop": one("Crop", "offset: [1, 4]", "x small"),
    "crop channels": one("Crop", "axis: 1 offset: 1", "x small"),
    "crop nothing": one("Crop", bottoms="x other"),
    "split and silence": one("Split", tops="@a @y") + layer("Silence", "@a", "", name="@quiet"),
    "enlarge": enlargement(),
    "enlarge threefold": enlargement((3, 3)),
    "enlarge unevenly": enlargement((3, 2)),
    "enlargement that is read half-way": enlargement() + one("AbsVal", bottoms="@b", tops="@d"),
    "sum": one("Eltwise", "coeff: [1, -1, 0.5]", "x other x"),
    "product": one("Eltwise", "operation: PROD", "x other"),
    "maximum": one("Eltwise", "operation: MAX", "x other"),
    "power": one("Power", "power: 2 scale: -0.5 shift: 3"),
    "power that changes nothing": one("Power"),
    **{kind: one(kind) for kind in ("AbsVal", "Sigmoid", "TanH", "ReLU", "Dropout", "Softmax", "MVN", "BatchNorm")},
    "leaky": one("ReLU", "negative_slope: 0.2"),
    "in place": one("Power", "shift: 1") + layer("ReLU", "@y", "@y", name="@relu"),
    "other phase": one("AbsVal") + layer("TanH", "@y", "@y", "include { phase: TRAIN }", name="@skipped"),
    "threshold": one("Threshold", "threshold: 0.5"),
    **{f"convolution {name}": one("Convolution", f"num_output: 6 {each}") for name, each in KERNELS.items()},
    **{f"deconvolution {name}": one("Deconvolution", f"num_output: 6 {each}") for name, each in KERNELS.items()},
    **{f"max {name}": one("Pooling", each) for name, each in POOLS.items()},
    **{f"indices {name}": one("Pooling", each, tops="@a @y") for name, each in POOLS.items()},
    **{f"mean {name}": one("Pooling", f"pool: AVE {each}") for name, each in POOLS.items()},
    "lrn": one("LRN", "local_size: 3 alpha: 0.3 beta: 0.6 k: 2"),
    "mvn across channels": one("MVN", "across_channels: true eps: 2"),
    "own statistics of an image": one("BatchNorm", "use_global_stats: false eps: 0.1", "one"),
    "own statistics of a batch": one("BatchNorm", "use_global_stats: false eps: 0.1"),
    "own statistics by phase": one("BatchNorm", more="phase: TRAIN"),
    "scale": one("Scale", "bias_term: true"),
    "scale each element": one("Scale", "axis: 2 num_axes: -1"),
    "scale by a bottom": one("Scale", "axis: 1", "x row"),
    "softmax of rows": one("Softmax", "axis: 2"),
}


def test_each_layer_matches_caffe(tmp_path, caffe, onnx_engine, random_weights, random_inputs):
    nets = [text.replace("@", f"case{number}_") for number, text in enumerate(CASES.values())]
    flat = [f"flat{number}" for number in range(len(nets))]
    joined = "".join(one("Reshape", shape(-1), f"case{number}_y", top) for number, top in enumerate(flat))
    deploy = write_net(tmp_path, INPUTS + "".join(nets) + joined + one("Concat", "axis: 0", " ".join(flat), "all"))
    assert {each.type for each in read_net(deploy).layer} == set(LAYER_TYPES) - {ENLARGE}
    weights = random_weights(deploy)
    # Whole numbers, so that pooling windows hold ties.
    inputs = random_inputs(deploy, partial(np.random.default_rng(0).integers, -3, 4))
    expected = predictions(caffe, deploy, weights, [inputs])
    for number, (name, text) in enumerate(zip(CASES, nets, strict=True)):
        top = f"case{number}"
        alone = write_net(tmp_path, INPUTS + text + one("Reshape", shape(-1), f"{top}_y", "flat"))
        own = {key: blobs for key, blobs in weights.items() if key.startswith(f"{top}_")}
        found = predictions(onnx_engine, alone, own, [inputs])
        np.testing.assert_allclose(found, expected[: found.size], rtol=1e-5, atol=1e-5, err_msg=name)
        expected = expected[found.size :]
    assert expected.size == 0


def test_pooling_indices_are_exact_at_the_largest_size(tmp_path, onnx_engine):
    """With 32 planes, ONNX's own numbering passes 2²⁴, beyond which floats skip whole numbers."""
    sides = (1, 32, 1024, 640)
    net = layer("Input", "", "x", f"input_param {{ {shape(*sides)} }}") + one("Pooling", POOLS["2/2/0"], tops="a b")
    x = np.zeros(sides, np.float32)
    x[..., 1::2, 1::2] = 1
    found = predictions(onnx_engine, write_net(tmp_path, net + one("Split", bottoms="b", tops="y")), {}, [{"x": x}])
    assert (found == np.arange(1024 * 640).reshape(1024, 640)[1::2, 1::2]).all()


def test_large_weights_are_lent_and_give_the_same_answer(tmp_path, caffe, onnx_engine, random_weights, random_inputs):
    wide = one("Convolution", "num_output: 5400 kernel_size: 7", tops="a")
    deploy = write_net(tmp_path, INPUTS + wide + one("Scale", "bias_term: true", "a", "y"))
    weights, inputs = random_weights(deploy), random_inputs(deploy, np.random.default_rng(0).random)
    kept = weights["a"][0].copy()
    assert translate(deploy, weights).large_weights()
    assert_close(predictions(onnx_engine, deploy, weights, [inputs]), predictions(caffe, deploy, weights, [inputs]))
    assert (weights["a"][0] == kept).all()


@pytest.mark.parametrize("settings", ["pad: 3", "pad: 0 bias_term: false"])
def test_large_kernels_are_tiled_except_in_an_export(
    settings, tmp_path, caffe, onnx_engine, random_weights, monkeypatch
):
    monkeypatch.setattr("irismask.engines.onnx.layers.tiled._MOST_TILES", 8)
    image = layer("Input", "", "x", f"input_param {{ {shape(1, 40, 75, 91)} }}")
    deploy = write_net(tmp_path, image + one("Convolution", f"num_output: 48 kernel_size: 7 {settings}", tops="y"))
    weights, passes = random_weights(deploy), [{"x": np.random.default_rng(0).random((1, 40, 75, 91), np.float32)}]
    for may_tile in (True, False):
        operators = {node.op_type for node in translate(deploy, weights, may_tile=may_tile).model().graph.node}
        assert ("Conv" in operators) != may_tile
    assert_close(*(predictions(engine, deploy, weights, passes) for engine in (onnx_engine, caffe)), 1e-5)


@pytest.mark.parametrize(("tiles", "operators"), [((2, 2), {"Resize"}), ((3, 2), {"Reshape", "Tile"})])
def test_an_enlargement_is_one_node(tmp_path, tiles, operators):
    model = translate(write_net(tmp_path, INPUTS + enlargement(tiles)), {}).model()
    assert {node.op_type for node in model.graph.node} == {*operators, "Identity"}
