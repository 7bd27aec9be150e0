import os

import numpy as np
import pytest

from irismask.caffeio.prototxt import read_net, to_text
from irismask.caffeio.weights import write_weights
from irismask.engines import load_engine
from irismask.inference.models import BUNDLED
from irismask.nets import generate
from irismask.nets.recipes import RECIPES
from irismask.run_record import Stint
from irismask.runs import DEPLOY_NET, WEIGHTS, Run

# Some tests import onnxruntime themselves, as another program would.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def onnx_engine():
    return load_engine("onnx")


@pytest.fixture
def run(tmp_path):
    """The bundled Bayesian-Basic at a small odd size, as a run that Caffe trained."""
    bundled, folder = Run.open(BUNDLED / "bayesian_basic"), tmp_path / "a run"
    write_weights(folder / WEIGHTS, bundled.checkpoint().weights)
    (folder / DEPLOY_NET).write_text(to_text(generate.deploy_net(RECIPES["bayesian_basic"], (65, 49))))
    bundled.record.stints = [Stint("caffe", "", "", 0, 1, 1)]
    run = Run(folder, bundled.record)
    run.save()
    return run


@pytest.fixture
def random_weights(monkeypatch):
    """Plausible weights for a deploy net, in the shapes that the engine asks for. Caffe, given them, checks those."""
    from irismask.engines.onnx.layers.step import Step
    from irismask.engines.onnx.translation import translate

    random = np.random.default_rng(0)

    def draw(kind, number, shape):
        if kind == "BatchNorm" and number > 0:
            return random.uniform(2, 3, shape)
        if kind == "Scale" and number == 0:
            return random.normal(1, 0.2, shape)
        return random.normal(0, (2 / np.prod(shape[1:])) ** 0.5 if len(shape) == 4 else 0.2, shape)

    def make(deploy):
        weights, checked_blobs = {}, Step.blobs

        def drawn_blobs(step, *shapes):
            if shapes:
                arrays = [draw(step.layer.type, *each) for each in enumerate(shapes)]
                weights[step.layer.name] = [np.asarray(array, np.float32) for array in arrays]
            return checked_blobs(step, *shapes)

        with monkeypatch.context() as patch:
            patch.setattr(Step, "blobs", drawn_blobs)
            translate(deploy, weights)
        return weights

    return make


@pytest.fixture
def random_inputs():
    def make(deploy, draw):
        inputs = [layer for layer in read_net(deploy).layer if layer.type == "Input"]
        return {each.top[0]: draw(tuple(each.input_param.shape[0].dim)).astype(np.float32) for each in inputs}

    return make
