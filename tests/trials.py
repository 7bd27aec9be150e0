"""Small trainings and nets, written once for both engines."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from irismask.caffeio.prototxt import to_text
from irismask.caffeio.records import write_records
from irismask.caffeio.weights import Weights, read_solver_state, read_weights, to_array
from irismask.data.frames import Size
from irismask.data.rendered import render_eye
from irismask.engines.base import TrainingJob
from irismask.engines.torch.engine import TorchEngine
from irismask.nets import generate
from irismask.nets.builder import Blob, NetBuilder
from irismask.nets.recipes import RECIPES
from irismask.nets.segnet_layers import conv_bn, pool, unpool, weighted_loss

ON_CPU = TorchEngine(device="cpu")
PLAIN = TorchEngine(rewrites=False, device="cpu")
FIXED_RATE = 'base_lr: 0.1 lr_policy: "fixed" momentum: 0.9 weight_decay: 0.0005'


@dataclass(frozen=True)
class Outcome:
    losses: list[float]
    weights: Weights
    history: list[np.ndarray]
    current_step: int


class Trial:
    """A net and a solver in a folder, with one set of first weights for every engine."""

    def __init__(self, folder, net, solver=FIXED_RATE, records=None, **job):
        self.folder, self.solver, self.job = folder, solver, job
        folder.mkdir(exist_ok=True)
        (folder / "train.prototxt").write_text(net if isinstance(net, str) else to_text(net))
        if records is not None:
            write_records(folder / "records", records)
        self.first_weights = self.train(PLAIN, 0, start=None).weights

    def train(self, engine, until, start=0, should_stop=lambda: False):
        """Resume from the snapshot of iteration `start`, whichever engine wrote it last."""
        fixed = f'net: "train.prototxt" snapshot_prefix: "net" random_seed: 1 display: 1 max_iter: {until}'
        (self.folder / "solver.prototxt").write_text(f"{fixed} {self.solver}")
        losses = {}
        resume_from = None if start is None else Path(f"net_iter_{start}.solverstate")
        log = self.folder / "log"
        engine.train(
            TrainingJob(
                self.folder, Path("solver.prototxt"), log, resume_from, losses.__setitem__, should_stop, **self.job
            )
        )
        # Caffe reports one more loss, after its last step.
        losses.pop(until, None)
        state = read_solver_state(self.folder / f"net_iter_{max(losses, default=-1) + 1}.solverstate")
        weights = read_weights(self.folder / state.learned_net)
        return Outcome(list(losses.values()), weights, [to_array(blob) for blob in state.history], state.current_step)


def layer(kind, bottoms, tops, settings="", name=None):
    links = [f'bottom: "{blob}"' for blob in bottoms.split()] + [f'top: "{blob}"' for blob in tops.split()]
    return f'layer {{ name: "{name or tops.split()[0]}" type: "{kind}" {" ".join(links)} {settings} }}\n'


def shape(*sides):
    return f"shape {{ dim: {list(sides)} }}"


def constant(name, value, *sides):
    return layer("DummyData", "", name, f"dummy_data_param {{ {shape(*sides)} data_filler {{ value: {value} }} }}")


def _weighted(bottom, top, filler, settings=""):
    return layer("Scale", bottom, top, f"scale_param {{ axis: 0 num_axes: -1 filler {{ {filler} }} }} {settings}")


def variable(name, *sides, filler='type: "gaussian"'):
    """A learned blob, so that a solver's history holds the gradient that reaches it."""
    return constant(f"{name}_ones", 1, *sides) + _weighted(f"{name}_ones", name, filler)


def probe(name):
    """A loss that weighs each element at random. The gradient of those weights is the blob itself."""
    return _weighted(name, f"{name}_probe", 'type: "gaussian"', "loss_weight: 1")


def eye_records(size, count):
    eyes = [render_eye(seed, Size(*size)) for seed in range(count)]
    return [np.stack([eye.image, eye.image, eye.image, eye.mask]).astype(np.uint8) for eye in eyes]


def paper_trial(folder, name, size, count=4, edit=lambda net: None):
    net = generate.train_net(RECIPES[name], size, "records", (0.7, 1.9))
    edit(net)
    solver = FIXED_RATE.replace("0.1", str(RECIPES[name].solver["base_lr"]))
    return Trial(folder, net, solver, eye_records(size, count))


def write_net(folder, net):
    path = folder / "deploy.prototxt"
    path.write_text(net if isinstance(net, str) else to_text(net))
    return path


def named(net, name):
    return next(layer for layer in net.layer if layer.name == name)


def blobs(weights):
    return [array for arrays in weights.values() for array in arrays]


def assert_close(found, expected, tolerance=1e-4):
    """Element by element, relative to the largest."""
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * max(np.abs(expected).max(), 1e-2))


def assert_same_outcome(found, expected, tolerance=1e-4):
    np.testing.assert_allclose(found.losses, expected.losses, rtol=tolerance, atol=tolerance)
    assert list(found.weights) == list(expected.weights)
    assert found.current_step == expected.current_step
    for ours, theirs in zip(
        blobs(found.weights) + found.history, blobs(expected.weights) + expected.history, strict=True
    ):
        assert_close(ours, theirs, tolerance)


def without_frozen_history(found, expected):
    """Caffe's Adam keeps moments even for a blob whose lr_mult is 0, and never uses them."""
    learned = [number for number, history in enumerate(found.history) if history.any()]
    assert len(learned) > len(found.history) / 4
    return [replace(each, history=[each.history[number] for number in learned]) for each in (found, expected)]


def update_error(found, expected):
    """For whole nets, where a near-tie in a pooling may flip: the worst kernel's median error, relative to its size."""
    kernels = [pair for pair in zip(found.history, expected.history, strict=True) if pair[1].ndim == 4]
    return max(np.median(np.abs(ours - theirs)) / np.abs(theirs).mean() for ours, theirs in kernels)


def paper_deploy(folder, name, size):
    return write_net(folder, generate.deploy_net(RECIPES[name], size))


def predictions(engine, deploy, weights, passes):
    with closing(engine.open(deploy, weights)) as net:
        return np.concatenate([net.forward(inputs) for inputs in passes])


def mask_agreement(found, expected):
    return (found.argmax(1) == expected.argmax(1)).mean()


def one_stage(*, training, size=(27, 21), channels=16, kernel=7):
    """Every pattern that the rewrites know, in a net too small for a near-tie."""
    net = NetBuilder("one stage", training=training)
    image = Blob("data", 3, size[1], size[0])
    image, label = net.records(image, "records") if training else (net.input(image), None)
    x = net.relu("relu", conv_bn(net, "conv", net.lrn("norm", image), channels=channels, kernel=kernel))
    x = unpool(net, "upsample", *pool(net, "pool", x))
    scores = net.conv("classifier", conv_bn(net, "decode", x, channels=channels, kernel=kernel), channels=2, kernel=1)
    if training:
        weighted_loss(net, scores, label, (0.7, 1.9))
    else:
        net.softmax(scores)
    return net.message


def noise_records(*, grey, size=(27, 21)):
    records = np.random.default_rng(0).integers(0, 160, (3, 4, *size[::-1]), dtype=np.uint8)
    if grey:
        records[:, 1:3] = records[:, :1]
    records[:, 3] = records[:, 0] > 100
    return records
