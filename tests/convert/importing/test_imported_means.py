"""What was done to a model's images before its first layer, and IrisSegBenchmark's form of SegNet."""

import re
import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import irismask
from convert.importing.forks import IMAGE, LOSS, SIZE, SOFTMAX, TEST, Model, encode
from irismask.cli.main import app
from irismask.data.frames import Size, to_blob
from irismask.data.rendered import render_eye
from irismask.engines import ENGINES
from irismask.errors import IrisMaskError
from trials import layer

MODEL, BLOB = Model(), to_blob(IMAGE, SIZE)
MEAN = np.array([104.0, 117.0, 123.0])[:, None, None]
MEAN_IMAGE = np.random.default_rng(0).uniform(50, 200, BLOB.shape)
VALUES = "mean_value: 104 mean_value: 117 mean_value: 123"
SILENCED = SOFTMAX + layer("Silence", "prob", "", name="silence")


def assert_predicts(folder, expected, engines=("onnx",), image=IMAGE):
    for engine in engines:
        with irismask.load(folder, engine) as segmenter:
            found = segmenter(image).probability
        np.testing.assert_allclose(found, cv2.resize(expected[1], Size.of(image)), atol=1e-3, err_msg=engine)


def databases(transform):
    settings = 'data_param { source: "a_lmdb" backend: LMDB batch_size: 4 }'
    labels = layer("Data", "", "label", f"transform_param {{ scale: 0.004 }} {settings}")
    return labels + layer("Data", "", "data", f"transform_param {{ {transform} }} {settings}")


def trained_with(transform, model=MODEL, kind="Data", **saved):
    layers = [
        encode({1: top, 2: kind, 4: top, 100: each})
        for top, each in (("label", encode({1: 0.004})), ("data", encode(transform)))
    ]
    return encode({100: layers}) + model.caffemodel(with_input=False, **saved)


def binaryproto(mean):
    return encode({1: 1, **dict(enumerate(mean.shape, 2)), 5: mean.astype("<f4").tobytes()})


def benchmark_form(model):
    text = model.prototxt(tail=SILENCED).replace("stride: 2", "stride: 2 output_size: true")
    text = re.sub(r'(top|bottom): "(pool\d)_mask"', r'\g<0> \1: "\2_size"', text)
    return text.replace("upsample_param { scale: 2 }", "")


@pytest.mark.parametrize(
    "prototxt", [MODEL.prototxt(), MODEL.prototxt(databases(f"scale: 0.5 {VALUES}"), LOSS)], ids=["deploy", "train"]
)
def test_a_data_layers_mean_and_scale_are_taken_with_either_prototxt(imported, prototxt):
    run = imported(prototxt, trained_with({1: 0.5, 5: [104.0, 117.0, 123.0]}), size=SIZE)
    assert np.abs(MODEL.predict((BLOB - MEAN) / 2) - MODEL.predict()).max() > 0.1
    assert_predicts(run.folder, MODEL.predict((BLOB - MEAN) / 2))


def test_a_database_may_be_grey(imported):
    model = Model(colours=1)
    run = imported(model.prototxt(databases("mean_value: 90"), LOSS), trained_with({5: 90.0}, model), size=SIZE)
    assert_predicts(run.folder, model.predict(BLOB[:1] - 90.0))


def test_a_mean_file_is_found_beside_the_model_or_named_and_gives_the_size(imported, tmp_path):
    named = "/elsewhere/mean.binaryproto"
    files = MODEL.prototxt(databases(f'scale: 0.5 mean_file: "{named}"'), LOSS), trained_with({1: 0.5, 4: named})
    with pytest.raises(IrisMaskError, match=f"{named}.*--mean"):
        imported(*files)
    (tmp_path / "other").write_bytes(binaryproto(MEAN_IMAGE))
    expected = MODEL.predict((BLOB - MEAN_IMAGE) / 2)
    assert_predicts(imported(*files, "named", mean=tmp_path / "other").folder, expected)
    (tmp_path / "other").rename(tmp_path / "mean.binaryproto")
    assert_predicts(imported(*files).folder, expected, ENGINES)


def test_the_benchmarks_segnet_takes_the_mean_of_its_training(imported):
    model = Model().finalise()
    weights = trained_with(
        {2: 1, 3: 513, 5: [104.0, 117.0, 123.0], 8: 0.5}, model, "ImageSegData", marked=True, phase=TEST
    )
    assert_predicts(
        imported(benchmark_form(model), weights).folder, model.predict(BLOB - MEAN, finalised=True), ENGINES
    )


def test_the_benchmarks_segnet_needs_its_scripts_mean_if_no_file_has_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "deploy.pt").write_text(benchmark_form(MODEL))
    (tmp_path / "a.caffemodel").write_bytes(MODEL.caffemodel(with_input=False))
    command = ["import", "deploy.pt", "a.caffemodel", "-o", "run"]
    assert "Give --mean" in str(CliRunner().invoke(app, command).exception)
    for mean, cause in (
        ("1;2;3", "neither"),
        ("1,2", "once for each"),
        ("nan", "finite"),
        ("deploy.pt", "binaryproto"),
    ):
        assert cause in str(CliRunner().invoke(app, [*command, "--mean", mean]).exception)
    assert "mean 104, 117, 123" in CliRunner().invoke(app, [*command, "--mean", "(104, 117, 123)"]).output
    assert_predicts(tmp_path / "run", MODEL.predict(BLOB - MEAN))


def test_contradictions_are_refused(imported):
    weights = trained_with({5: [104.0, 117.0, 123.0]})
    with pytest.raises(IrisMaskError, match="trained with the mean 104, 117, 123"):
        imported(MODEL.prototxt(), weights, mean=[123, 117, 104])
    with pytest.raises(IrisMaskError, match="transform_param of layer 'data'"):
        imported(MODEL.prototxt(databases("mean_value: 5"), LOSS), weights)
    with pytest.raises(IrisMaskError, match=r"'upsample2'.*one Pooling's"):
        imported(benchmark_form(MODEL).replace('bottom: "pool2_size"', 'bottom: "pool1_size"'), weights)


LARGE = render_eye(0, Size(135, 105)).image


def test_a_large_image_is_shrunk_bilinearly(imported):
    expected = MODEL.predict(to_blob(cv2.resize(LARGE, SIZE, interpolation=cv2.INTER_LINEAR), SIZE))
    assert np.abs(expected - MODEL.predict(to_blob(LARGE, SIZE))).max() > 0.1
    assert_predicts(imported(MODEL.prototxt(), MODEL.caffemodel()).folder, expected, image=LARGE)


def test_an_import_by_0_2_0_is_the_model_that_it_was(repository, tmp_path):
    folder = shutil.copytree(repository / "tests/stored/imported-0.2.0", tmp_path / "run")
    assert_predicts(folder, MODEL.predict(to_blob(LARGE, SIZE)), image=LARGE)
    with irismask.load(folder, "onnx") as segmenter:
        assert segmenter.identity == "6a67a141d99afb001d0a3c8f462811e09eedcf72930c79988c8047a38b87c22c"
