"""Whether an engine really works here."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from irismask.caffeio.prototxt import to_text
from irismask.engines import load_engine
from irismask.engines.caffe.engine import CaffeEngine
from irismask.errors import IrisMaskError
from irismask.nets.builder import IMAGE_INPUT, Blob, NetBuilder


def check_engine(name: str) -> str:
    """Run a one-layer net, and describe the engine if its answer is right."""
    engine = load_engine(name)
    builder = NetBuilder("check", training=False)
    builder.conv("sum", builder.input(Blob(IMAGE_INPUT, 3, 2, 2)), channels=1, kernel=1)
    weights = {"sum": [np.ones((1, 3, 1, 1), np.float32), np.ones(1, np.float32)]}
    with TemporaryDirectory() as folder:
        deploy = Path(folder) / "check.prototxt"
        deploy.write_text(to_text(builder.message))
        with closing(engine.open(deploy, weights)) as net:
            answer = net.forward({IMAGE_INPUT: np.ones((1, 3, 2, 2), np.float32)})
    if not (answer == 4).all():
        raise IrisMaskError(f"{engine.describe()} computes a convolution wrongly. Reinstall it.")
    if isinstance(engine, CaffeEngine):
        return f"{engine.describe()} ({engine.install.binary}, with pycaffe in {engine.install.python})"
    return engine.describe()
