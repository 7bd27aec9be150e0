"""An imported run predicts what the fork would have."""

import subprocess
import sys

import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

import irismask
from convert.importing.forks import ARGMAX, DENSE, IMAGE, INPUT, LEGACY, LOSS, SIZE, SOFTMAX, TEST, Model, encode
from irismask.caffeio import fork_pb2
from irismask.data.frames import Size, to_blob
from irismask.engines import ENGINES
from irismask.inference.montecarlo import dropout_masks
from irismask.runs.deploy import Deployment, Dropout, statistics_of


def assert_predicts(run, expected, engines=ENGINES, **options):
    assert expected.std() > 0.02
    for engine in engines:
        with irismask.load(run.folder, engine, **options) as segmenter:
            np.testing.assert_allclose(segmenter(IMAGE).probability, expected, atol=1e-3, err_msg=engine)


def files(run):
    return {path.name: path.read_bytes() for path in run.folder.iterdir()}


def test_raw_weights_use_the_images_own_statistics_even_with_an_inference_file(imported):
    model = Model()
    run = imported(model.prototxt(mode="INFERENCE"), model.caffemodel())
    assert statistics_of(run) == "own"
    assert_predicts(run, model.predict()[1])


def test_finalised_weights_are_a_scale_and_shift_even_with_a_training_file(imported):
    model = Model().finalise()
    run = imported(model.prototxt(DENSE, LOSS), model.caffemodel("cudnn5", marked=True, phase=TEST), size=SIZE)
    assert statistics_of(run) == "finalised"
    assert np.abs(model.predict(finalised=True) - model.predict()).max() > 0.1
    assert_predicts(run, model.predict(finalised=True)[1])


def test_a_variant_with_dropout_more_classes_and_a_grey_scaled_input(imported):
    model = Model(width=4, kernel=5, classes=4, colours=1)
    head = DENSE.replace("4 }", "4 is_color: false new_width: 27 new_height: 21 } transform_param { MEAN }")
    text = model.prototxt(head.replace("MEAN", "scale: 0.5 mean_value: 90"), LOSS, dropout="dropout_ratio: 0.25")
    run = imported(text, model.caffemodel(transform=encode({1: 0.5, 5: 90.0})), iris_class=1)
    image, dropouts = (to_blob(IMAGE, SIZE)[:1] - 90.0) / 2, {"drop": Dropout((1, 4, 6, 7), 0.25)}
    samples = [model.predict(image, mask=dropout_masks(dropouts, 0, number)["drop"])[1] for number in range(3)]
    assert_predicts(run, np.mean(samples, 0), samples=3)


def test_the_iris_may_be_the_first_of_two_classes(imported):
    model = Model()
    assert_predicts(imported(model.prototxt(), model.caffemodel(), iris_class=0), model.predict()[0], ["onnx"])


@pytest.mark.parametrize(
    ("tail", "flag", "is_on"), [(SOFTMAX, "", False), (SOFTMAX, "sample_weights_test: true", True), (LOSS, "", True)]
)
def test_which_dropouts_stay_on(imported, tail, flag, is_on):
    run = imported(Model().prototxt(tail=tail, dropout=f"dropout_ratio: 0.3 {flag}"), Model().caffemodel())
    assert [each.ratio for each in Deployment.of(run).dropouts.values()] == [0.3] * is_on


def test_every_way_to_write_and_save_a_net_gives_the_same_run(imported):
    model = Model()
    plain = model.prototxt()
    untidy = "# Größe {\n" + plain.replace(" type", "\t# a } comment\n\ttype")
    phases = "".join(DENSE.replace("dense_", f"include {{ phase: {phase} }} dense_") for phase in ("TRAIN", "TEST"))
    texts = [
        plain,
        untidy.replace("\n", "\r\n").encode("utf-8-sig"),
        untidy.encode("cp1252"),
        untidy.encode("utf-16"),
        model.prototxt(LEGACY, ARGMAX, "INFERENCE"),
        model.prototxt('input: "data" input_shape { dim: [1, 3, 21, 27] }', ""),
        model.prototxt(phases, LOSS + SOFTMAX, upsample="upsample_h: 21 upsample_w: 27"),
        plain.replace("kernel_size: 3", "kernel_h: 3 kernel_w: 3 engine: CUDNN"),
    ]
    first, *others = (files(imported(text, model.caffemodel(), str(number))) for number, text in enumerate(texts))
    assert all(other == first for other in others)


def test_sizes(imported):
    model = Model()
    assert imported(model.prototxt(DENSE), model.caffemodel(), "a").record.settings.size == "480x360"
    fixed = model.prototxt(INPUT.replace("21, 27", "360, 480"), upsample="upsample_h: 45 upsample_w: 60")
    run = imported(fixed, model.caffemodel(), size=SIZE)
    assert Deployment.of(run).size == Size(27, 21)
    assert_predicts(run, model.predict()[1], ["onnx"])


def test_layer_names_stay_text(imported):
    model, name = Model(), 'é" }\nlayer { type: "Python" } #\\'
    text = model.prototxt().replace('name: "conv1"', r'name: "é\" }\nlayer { type: \"Python\" } #\\"')
    expected = model.predict()[1]
    model.blobs[name] = model.blobs.pop("conv1")
    assert_predicts(imported(text.replace('"relu2"', '"relu1"'), model.caffemodel()), expected)


def test_the_compiled_schema_is_current(repository, tmp_path):
    command = [sys.executable, "-m", "grpc_tools.protoc", "-Ipython", f"-o{tmp_path / 'set'}"]
    subprocess.run([*command, "irismask/caffeio/fork.proto"], cwd=repository, check=True)
    (fresh,) = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    for message in fresh.message_type:
        for field in message.field:
            field.ClearField("json_name")
    assert fresh == FileDescriptorProto.FromString(fork_pb2.DESCRIPTOR.serialized_pb), "run `make proto`"
