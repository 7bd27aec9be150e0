"""The front end that the torch and onnx engines share: a net's layers in order, with their bottoms and tops checked."""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from irismask.caffeio.caffe_pb2 import TRAIN, LayerParameter
from irismask.engines.base import Shape
from irismask.engines.checks import require

_NONE, _ONE, _TWO, _SOME = range(1), range(1, 2), range(2, 3), range(1, 1000)


class Signature(NamedTuple):
    settings: tuple[str, ...] = ()
    """The parameter blocks that it reads. An engine implements every field that the schema gives them."""
    bottoms: range = _ONE
    tops: range = _ONE
    is_loss: bool = False


SIGNATURES = {
    **{kind: Signature((f"{kind.lower()}_param",)) for kind in ("Reshape", "Tile", "Power", "Threshold", "ReLU")},
    **{kind: Signature((f"{kind.lower()}_param",)) for kind in ("Dropout", "LRN", "MVN", "Reduction", "Softmax")},
    **dict.fromkeys(("Convolution", "Deconvolution"), Signature(("convolution_param",))),
    "Input": Signature(("input_param",), _NONE, _SOME),
    "Data": Signature(("data_param", "transform_param"), _NONE),
    "DummyData": Signature(("dummy_data_param",), _NONE, _SOME),
    "Slice": Signature(("slice_param",), tops=_SOME),
    "Concat": Signature(("concat_param",), _SOME),
    "Crop": Signature(("crop_param",), _TWO),
    "Split": Signature(tops=_SOME),
    "Silence": Signature(bottoms=_SOME, tops=_NONE),
    "Eltwise": Signature(("eltwise_param",), _SOME[1:]),
    "Pooling": Signature(("pooling_param",), tops=range(1, 3)),
    "BatchNorm": Signature(("batch_norm_param",)),
    "Scale": Signature(("scale_param",), range(1, 3)),
    "Python": Signature(("python_param",), _TWO),
    "SoftmaxWithLoss": Signature(("loss_param", "softmax_param"), _TWO, is_loss=True),
    "SigmoidCrossEntropyLoss": Signature(("loss_param",), _TWO, is_loss=True),
    "InfogainLoss": Signature(("loss_param", "infogain_loss_param"), range(3, 4), is_loss=True),
}
"""Any other type has one bottom, one top and no settings."""


def checked_signature(layer: LayerParameter, engine: str, types: Container[str], blobs: Container[str]) -> Signature:
    """`types` are those that the engine has, and `blobs` the tops of the layers before this one."""
    require(layer.type in types, f"the {engine} engine lacks the layer type `{layer.type}`. Use the caffe engine.")
    missing = [name for name in layer.bottom if name not in blobs]
    require(not missing, f"no layer before it has the top `{', '.join(missing)}`.")
    kind = SIGNATURES.get(layer.type, Signature())
    # Caffe gives a loss a top if it has none.
    bottoms, tops = len(layer.bottom), len(layer.top) or kind.is_loss
    fits = bottoms in kind.bottoms and tops in kind.tops
    require(fits, f"the {engine} engine cannot run it with {bottoms} bottoms and {tops} tops. Use the caffe engine.")
    return kind


@dataclass
class PlacedLayer:
    """A layer with the shapes of its bottoms, in a net of this phase."""

    layer: LayerParameter
    bottoms: list[Shape]
    phase: int

    @property
    def training(self) -> bool:
        return (self.layer.phase if self.layer.HasField("phase") else self.phase) == TRAIN

    @property
    def uses_stored_statistics(self) -> bool:
        settings = self.layer.batch_norm_param
        return settings.use_global_stats if settings.HasField("use_global_stats") else not self.training

    def axis(self, axis: int) -> int:
        """An axis of the first bottom, counted from the front."""
        rank = len(self.bottoms[0])
        require(-rank <= axis < rank, f"its bottom, of shape {self.bottoms[0]}, has no axis {axis}.")
        return axis % rank

    def image(self) -> Shape:
        require(len(self.bottoms[0]) == 4, f"its bottom must have four axes, but has shape {self.bottoms[0]}.")
        return self.bottoms[0]
