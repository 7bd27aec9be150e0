"""What a segmenter refuses, and what makes it another model."""

import hashlib

import numpy as np
import pytest

import irismask
from irismask.caffeio.prototxt import read_net, to_text
from irismask.errors import IrisMaskError, UsageError
from irismask.nets.builder import mask_input
from irismask.runs import DEPLOY_NET, TRAIN_NET, WEIGHTS

IMAGE = np.arange(48, dtype=np.uint8).reshape(6, 8)


def test_a_folder_is_called_a_folder(tmp_path):
    for folder in (tmp_path, str(tmp_path)):
        with pytest.raises(UsageError, match=r"is a folder.*segment_each.*irismask segment"):
            irismask.segment(folder)


@pytest.mark.parametrize("many", [["a.png", "b.png"], (IMAGE, IMAGE), [IMAGE[:, :3]], [], {"a.png"}, iter(["a.png"])])
def test_many_images_are_called_what_they_are(many):
    with pytest.raises(UsageError, match=f"A {type(many).__name__} was given.*segment_each"):
        irismask.segment(many)


def test_rows_of_numbers_are_one_image():
    np.testing.assert_array_equal(irismask.segment(IMAGE.tolist()).image, IMAGE)


@pytest.mark.parametrize("model", ["bayesian_basic", "lite"])
@pytest.mark.parametrize("samples", [0, 1001, 100_000])
def test_samples_have_a_stated_limit(model, samples):
    with pytest.raises(UsageError, match="samples must be 1 to 1,000"):
        irismask.load(model, "onnx", samples=samples)


def identity(run, ratio=None):
    if ratio is not None:
        layer = f'layer {{ name: "encdrop3" type: "Dropout" dropout_param {{ dropout_ratio: {ratio} }} }}'
        (run.folder / TRAIN_NET).write_text(layer)
    with irismask.load(run.folder, "onnx") as segmenter:
        return segmenter.identity


def test_an_unedited_model_has_the_identity_that_segment_folders_store(run):
    files = (run.folder / WEIGHTS).read_bytes() + (run.folder / DEPLOY_NET).read_bytes()
    assert identity(run) == identity(run, 0.5) == hashlib.sha256(files + b"(8, 0)").hexdigest()


def test_a_dropout_ratio_edited_in_either_file_makes_another_model(run):
    found = [identity(run, ratio) for ratio in (0.2, 0, 0.5)]
    net = read_net(run.folder / DEPLOY_NET)
    place, product = next(each for each in enumerate(net.layer) if mask_input("encdrop3") in each[1].bottom)
    net.layer.insert(place + 1, type(product)(name="more", type="Dropout", bottom=product.top, top=product.top))
    for net.layer[place + 1].dropout_param.dropout_ratio in (0.2, 0.3):
        (run.folder / DEPLOY_NET).write_text(to_text(net))
        found.append(identity(run))
    assert len(set(found)) == 5


@pytest.mark.parametrize("ratio", [1, 50, -0.5])
def test_a_ratio_that_is_no_probability_is_refused(run, ratio):
    with pytest.raises(IrisMaskError, match=f"dropout_ratio {ratio}.*from 0 to under 1"):
        identity(run, ratio)
