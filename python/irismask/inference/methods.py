"""A conventional method as a model."""

import numpy as np
from numpy.typing import NDArray

from irismask.classical import METHODS, Radii, find_iris
from irismask.files import digest
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter


class MethodSegmenter(Segmenter):
    suits_workers = True

    def __init__(self, name: str, radii: Radii) -> None:
        self.name, self.radii = name, radii

    @property
    def identity(self) -> str:
        return digest(repr((self.name, self.radii)).encode())

    def segment(self, image: NDArray[np.uint8]) -> Result:
        mask = find_iris(self.name, image, self.radii)
        return Result(image, mask, mask.astype(np.float32))

    def mismatch(self, image: NDArray[np.uint8]) -> str:
        is_colour = image.ndim == 3
        if is_colour == METHODS[self.name].needs_colour:
            return ""
        given, wanted = ("colour", "near-infrared") if is_colour else ("grey", "colour")
        return f"a {given} image, but {self.name} is made for {wanted} ones"
