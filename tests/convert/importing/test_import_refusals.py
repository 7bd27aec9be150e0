"""What cannot be imported is refused by name, and nothing is written."""

import numpy as np
import pytest

from convert.importing.forks import DENSE, TEST, TRAIN, Model
from irismask.caffeio.prototxt import to_text
from irismask.data.frames import Size
from irismask.errors import IrisMaskError
from irismask.nets.generate import deploy_net
from irismask.nets.recipes import RECIPES
from irismask.runs.deploy import statistics_of
from trials import layer

MODEL = Model()
TEXT, WEIGHTS = MODEL.prototxt(), MODEL.caffemodel()


@pytest.fixture
def refused(imported, tmp_path):
    def check(message, prototxt=TEXT, caffemodel=WEIGHTS, **options):
        with pytest.raises(IrisMaskError, match=message):
            imported(prototxt, caffemodel, **options)
        assert not (tmp_path / "run").exists()

    return check


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"LRN"', '"Python" python_param { module: "os" }', "'norm' has the type 'Python'"),
        ('"ReLU"', '"PReLU" prelu_param { }', "'relu1' has the type 'PReLU'"),
        ("alpha:", "alhpa:", "line 2: the field `alhpa`"),
        ("alpha:", "norm_region: WITHIN_CHANNEL alpha:", "norm_region"),
        ("pool: MAX", "pool: AVE", "'pool1'.*MAX"),
        ("scale: 2", "scale: 3", "'upsample2'.*`scale`"),
        ("pad: 1", "pad: 1 dilation: 2", "'conv1'.*dilation"),
        ("pad: 1", "pad_h: 1", "'conv1'.*height and width"),
        ("kernel_size: 1", "kernel_size: 1 pad: 1", "29x23 scores"),
        ("num_output: 5", "num_output: 6", r"'conv1'.*\(6, 3, 3, 3\).*\(5, 3, 3, 3\)"),
        ('name: "conv2"', 'name: "other"', "'other'.*none"),
        ('name: "norm"', 'name: "prob"', "'prob' is used twice"),
        ('bottom: "pool1" ', 'bottom: "norm" ', "'conv2'.*branch"),
        ('bottom: "pool2_mask"', 'bottom: "pool1_mask"', "'upsample2'.*differ in shape"),
        ("8, 3, 21", "8, 4, 21", "N×3×H×W"),
    ],
)
def test_layers(refused, old, new, message):
    assert old in TEXT
    refused(message, TEXT.replace(old, new))


def test_wrong_and_damaged_files(refused):
    refused("stock Caffe", to_text(deploy_net(RECIPES["basic"], (32, 32))))
    refused("stock Caffe", caffemodel=MODEL.caffemodel(bn_type="BatchNorm"))
    refused("solver", 'net: "train.prototxt" base_lr: 0.1')
    refused("prototxt first", WEIGHTS, TEXT.encode())
    refused("cut short", TEXT[:-20])
    refused("lacks the trained layer 'conv_classifier'", "".join(TEXT.splitlines(keepends=True)[:-2]))
    refused("must come last", TEXT + layer("ReLU", "prob", "prob"))
    for length in range(0, len(WEIGHTS), 97):
        refused("cut short|none|does not show", caffemodel=WEIGHTS[:length])
    diverged = Model()
    diverged.blobs["conv2"][1][0] = np.nan
    refused("'conv2'.*not finite", caffemodel=diverged.caffemodel())


def test_what_only_the_user_knows_is_asked_for(refused):
    refused("--size", MODEL.prototxt(DENSE, upsample="pad_out_h: true"))
    refused("--size", MODEL.prototxt(DENSE.replace("dense_", "transform_param { crop_size: 20 } dense_")))
    refused("too small", size=Size(3, 3))
    refused("0 to 2.*--iris-class", Model(classes=3).prototxt(), Model(classes=3).caffemodel())
    refused("0 to 1.*--iris-class", iris_class=2)


@pytest.mark.parametrize(
    "saved",
    [
        {"mode": 1, "phase": TEST},
        {"phase": TEST},
        {"marked": True, "phase": TRAIN},
        {"marked": ["conv1_bn"], "phase": None},
        {"bn_type": None},
    ],
)
def test_unproven_weights_need_the_option(refused, imported, saved):
    weights = MODEL.caffemodel(**saved)
    refused("--batch-norm raw.*--batch-norm finalised", caffemodel=weights)
    for stated, statistics in (("raw", "own"), ("finalised", "finalised")):
        assert statistics_of(imported(TEXT, weights, stated, batch_norm=stated)) == statistics


def test_the_option_cannot_overrule_the_file(refused):
    refused("is raw, not finalised", batch_norm="finalised")
    refused("is finalised, not raw", caffemodel=MODEL.caffemodel(marked=True, phase=TEST), batch_norm="raw")
    refused("is finalised, not raw", caffemodel=MODEL.caffemodel(mode=1, phase=TRAIN), batch_norm="raw")
    refused("raw or finalised", batch_norm="learn")


def test_only_the_same_import_may_be_repeated_in_a_folder(imported):
    folder = imported(TEXT, WEIGHTS).folder
    (folder / "run.json").unlink()
    imported(TEXT, WEIGHTS)
    imported(TEXT, WEIGHTS)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    other = Model().finalise().caffemodel()
    for weights, out in ((other, "run"), (WEIGHTS, "."), (WEIGHTS, "net.prototxt")):
        with pytest.raises(IrisMaskError, match="left as it is"):
            imported(TEXT, weights, out)
    assert before == {path: path.read_bytes() for path in folder.iterdir()}
