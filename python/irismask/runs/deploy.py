"""How a run predicts, as its prototxt files say. Users may have edited them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from irismask.caffeio.prototxt import read_net
from irismask.data.frames import Size
from irismask.errors import IrisMaskError
from irismask.nets.builder import DROPOUT_RATIO, IMAGE_INPUT, mask_input
from irismask.nets.lite import LABELS_LAYER
from irismask.runs import DEPLOY_NET, TRAIN_NET
from irismask.runs.folder import Run


class Dropout(NamedTuple):
    shape: tuple[int, ...]
    ratio: float


Dropouts = Mapping[str, Dropout]
"""By the name of the input that takes the mask."""


@dataclass(frozen=True)
class Deployment:
    size: Size
    dropouts: Dropouts

    @property
    def edited_ratios(self) -> list[tuple[str, float]]:
        return [(name, each.ratio) for name, each in self.dropouts.items() if each.ratio != DROPOUT_RATIO]

    @classmethod
    def of(cls, run: Run) -> Deployment:
        deploy, training = run.folder / DEPLOY_NET, run.folder / TRAIN_NET
        shapes = {
            top: tuple(shape.dim)
            for layer in read_net(deploy, strict=False).layer
            for top, shape in zip(layer.top, layer.input_param.shape, strict=False)
        }
        image = shapes.pop(IMAGE_INPUT, ())
        if len(image) != 4 or image[:2] != (1, 3):
            raise IrisMaskError(f"{deploy} needs an Input layer with the top `{IMAGE_INPUT}`, of shape 1×3×H×W.")
        trained = read_net(training, strict=False).layer if shapes and training.exists() else []
        ratios = {mask_input(layer.name): layer.dropout_param.dropout_ratio for layer in trained}
        ratios |= run.record.imported.dropout_ratios if run.record.imported else {}
        dropouts = {name: Dropout(shape, ratios.get(name, DROPOUT_RATIO)) for name, shape in shapes.items()}
        return cls(Size(image[3], image[2]), dropouts)


def statistics_of(run: Run) -> str:
    """Which statistics batch norm predicts with: `own`, `finalised`, those `stored` during training, or `none`."""
    layers = read_net(run.folder / DEPLOY_NET, strict=False).layer
    settings = [layer.batch_norm_param for layer in layers if layer.type == "BatchNorm"]
    if not settings:
        # An import's finalised statistics are part of its Scale layers.
        return "finalised" if run.record.statistics == "finalised" else "none"
    if not any(each.use_global_stats or not each.HasField("use_global_stats") for each in settings):
        return "own"
    return "finalised" if run.record.statistics == "finalised" else "stored"


def trains_iris_only(folder: Path) -> bool:
    """Whether a stored training net takes a single label channel, as the `lite` of irismask 0.2.0 did."""
    path = folder / TRAIN_NET
    return path.exists() and all(layer.name != LABELS_LAYER for layer in read_net(path, strict=False).layer)
