"""What a deploy net takes as input."""

from dataclasses import dataclass
from pathlib import Path

from irismask.caffeio.prototxt import read_net
from irismask.data.frames import Size
from irismask.errors import IrisMaskError
from irismask.inference.montecarlo import Shapes
from irismask.nets.builder import IMAGE_INPUT


@dataclass(frozen=True)
class DeployInputs:
    size: Size
    dropout_shapes: Shapes

    @classmethod
    def read(cls, deploy: Path) -> "DeployInputs":
        shapes = {
            top: tuple(shape.dim)
            for layer in read_net(deploy, strict=False).layer
            for top, shape in zip(layer.top, layer.input_param.shape, strict=False)
        }
        image = shapes.pop(IMAGE_INPUT, ())
        if len(image) != 4 or image[:2] != (1, 3):
            raise IrisMaskError(f"{deploy} needs an Input layer with the top `{IMAGE_INPUT}`, of shape 1×3×H×W.")
        return cls(Size(image[3], image[2]), shapes)
