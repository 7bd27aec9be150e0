"""The FCN, the GAN and Fast-YOLO have their sources' shapes, and the FCN starts as KittiSeg's does."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from irismask.caffeio.caffe_pb2 import BlobProto, NetParameter
from irismask.engines.torch.building import build_graph
from irismask.errors import UsageError
from irismask.nets import fcn, generate
from irismask.nets.builder import Blob, NetBuilder
from irismask.nets.recipes import RECIPES, find_recipe
from irismask.training.first_weights import first_weights
from irismask.training.imagenet import from_timm
from trials import predictions, write_net

VGG = [64, 64, "pool", 128, 128, "pool", 256, 256, 256, "pool", 512, 512, 512, "pool", 512, 512, 512, "pool"]


def graph_of(net, *, training=False):
    with torch.device("meta"):
        return build_graph(net, training=training, device=torch.device("meta"), seed=0, folder=None)


def parameters(graph):
    return sum(blob.numel() for name, blobs in graph.blobs.items() if not name.endswith("_bn") for blob in blobs)


@pytest.mark.parametrize(
    ("name", "count", "output"),
    [
        # VGG-16 less fc8, three score layers and three upsamplings.
        ("fcn", 138_357_544 - 4_097_000 + 2 * (4097 + 513 + 257) + 4 * (16 + 16 + 256), (1, 2, 280, 320)),
        # The published count of pix2pix's U-Net, less its last bias.
        ("gan", 54_413_955 - 3, (1, 1, 256, 256)),
        # tiny-yolo-voc's 15,861,773 trainable weights, with 30 outputs in place of 125.
        ("yolo", 15_861_773 - 95 * 1025, (1, 30, 13, 13)),
    ],
)
def test_the_nets_have_their_sources_sizes(name, count, output):
    graph = graph_of(generate.deploy_net(RECIPES[name], RECIPES[name].size))
    assert (parameters(graph), next(iter(graph.results)).shape) == (count, output)


def test_the_discriminator_judges_30_by_30_patches():
    graph = graph_of(generate.adversary_net(RECIPES["gan"], (256, 256)), training=True)
    assert {node.inputs[0].shape for node in graph.nodes if node.layer.type.endswith("Loss")} == {(1, 1, 30, 30)}
    assert parameters(graph) == 16 * (6 * 64 + 64 * 128 + 128 * 256 + 256 * 512 + 512) + 2 * (128 + 256 + 512)


def narrow_timm_vgg():
    """Random tensors under timm's names, and the same net in plain PyTorch."""
    random, tensors, channels, place = np.random.default_rng(0), {}, 3, 0

    def add(name, outputs, kernel):
        deviation = (2 / channels / kernel**2) ** 0.5
        tensors[f"{name}.weight"] = random.normal(0, deviation, (outputs, channels, kernel, kernel)).astype(np.float32)
        tensors[f"{name}.bias"] = random.normal(0, 0.1, outputs).astype(np.float32)
        return name

    steps = []
    for width in VGG:
        steps.append("pool" if width == "pool" else add(f"features.{place}", width // 16, 3))
        channels, place = (channels, place + 1) if width == "pool" else (width // 16, place + 2)
    steps.append(add("pre_logits.fc1", 256, 7))
    channels = 256
    steps.append(add("pre_logits.fc2", 256, 1))

    def features(rgb):
        mean, deviation = (torch.tensor(x)[:, None, None] for x in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
        x = (torch.tensor(rgb) / 255 - mean) / deviation
        for step in steps:
            if step == "pool":
                x = functional.max_pool2d(x, 2)
            else:
                weight, bias = (torch.tensor(tensors[f"{step}.{kind}"]) for kind in ("weight", "bias"))
                x = functional.conv2d(x, weight, bias, padding="same").relu()
        return x.numpy()

    return tensors, features


def test_converted_timm_weights_compute_the_same_features_in_caffe(caffe, tmp_path):
    tensors, features = narrow_timm_vgg()
    net = NetBuilder("vgg", training=False, narrowing=16)
    fcn.vgg(net, net.input(Blob("data", 3, 96, 128)))
    rgb = np.random.default_rng(1).uniform(0, [255, 180, 90], (1, 96, 128, 3)).astype(np.float32).transpose(0, 3, 1, 2)
    found = predictions(caffe, write_net(tmp_path, net.message), from_timm(tensors), [{"data": rgb[:, ::-1]}])
    expected = features(rgb)
    # Not exact: the two means differ by half a grey level, and each pads with its own.
    assert np.abs(found - expected).max() < 2e-3 * expected.max()


def test_vgg16s_own_caffemodel_is_read_and_upsampling_starts_bilinear_within_each_class(tmp_path):
    matrix, stored = np.arange(256 * 32 * 49, dtype=np.float32), NetParameter()
    for name, blobs in {"fc6": [(256, matrix), (1, matrix[:256])], "fc8": [(1, matrix[:4])]}.items():
        legacy = [
            BlobProto(num=1, channels=1, height=rows, width=len(x) // rows, data=x.tobytes()) for rows, x in blobs
        ]
        stored.layers.add(name=name, blobs=legacy)
    (tmp_path / "vgg.caffemodel").write_bytes(stored.SerializeToString())
    weights = first_weights(
        str(tmp_path / "vgg.caffemodel"), generate.deploy_net(find_recipe("fcn", narrowing=16), (64, 64))
    )
    assert set(weights) == {"fc6", "upscore2", "upscore4", "upscore32"}
    assert [blob.shape for blob in weights["fc6"]] == [(256, 32, 7, 7), (256,)]
    assert weights["upscore2"][0][:, :, 1].tolist() == [
        [[3 / 16, 9 / 16, 9 / 16, 3 / 16], [0] * 4],
        [[0] * 4, [3 / 16, 9 / 16, 9 / 16, 3 / 16]],
    ]
    with pytest.raises(UsageError, match="fc6 has the shape"):
        first_weights(str(tmp_path / "vgg.caffemodel"), generate.deploy_net(RECIPES["fcn"], (64, 64)))


def test_a_size_that_the_gan_cannot_halve_names_one_that_it_can():
    with pytest.raises(UsageError, match="multiples of 32, as in 320x256"):
        generate.check_size(RECIPES["gan"], (320, 280))


@pytest.mark.parametrize(("batch", "passes"), [(64, 8), (60, 10), (7, 1), (11, 11)])
def test_no_pass_of_the_detector_holds_more_than_eight_images(batch, passes):
    assert generate.solver(find_recipe("yolo", batch_size=batch), "net", "yolo", 10, 0).iter_size == passes
