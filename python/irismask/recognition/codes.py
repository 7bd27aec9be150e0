"""The iris code: the signs of log-Gabor responses along the unrolled texture's rows, after Daugman and Masek."""

import os
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from irismask.errors import IrisMaskError
from irismask.files import replacing
from irismask.recognition.unrolling import Unrolled

WAVELENGTHS, ROWS, COLUMNS = (8, 16, 32, 64), 16, 256
SHAPE = (len(WAVELENGTHS), 2 * ROWS, COLUMNS)
_FORMAT_VERSION = 1
_BANDWIDTH = 0.85
"""A deviation, in octaves."""
_FRAGILE_SHARE = 0.15
_LEAST_PIXELS_A_WAVE = 5
"""A finer band of a small iris holds only the sensor's noise."""
_LEAST_SHARE_SEEN, _LEAST_SHARE_OF_CELL = 0.05, 0.6
_LIGHTING = cv2.getGaussianKernel(49, 12).T


def kind_of(wavelengths: Sequence[int]) -> str:
    """Any change to how bits are made or compared needs another."""
    return "-".join(["log-gabor-rays", *map(str, wavelengths)])


KIND = kind_of(WAVELENGTHS)


@dataclass(frozen=True, eq=False)
class Template:
    """An iris code. It is biometric data."""

    bits: NDArray[np.int8] = field(repr=False)
    """For each band, 32 rows of 256: ±1, or 0 where it is masked."""
    kind: str = KIND

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as a NumPy archive without pickles."""
        with replacing(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, format_version=_FORMAT_VERSION, kind=self.kind, bits=self.bits)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Template:
        try:
            with np.load(path, allow_pickle=False) as stored:
                if stored["format_version"] > _FORMAT_VERSION:
                    raise IrisMaskError(f"{path} is a template of a later irismask. Upgrade irismask.")
                template = cls(stored["bits"], str(stored["kind"]))
            if template.kind == KIND and not (
                template.bits.shape == SHAPE and np.isin(template.bits, (-1, 0, 1)).all()
            ):
                raise ValueError("its bits are no iris code")
        except (OSError, ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile) as error:
            raise IrisMaskError(f"{path} is not a template that irismask saved ({error}).") from error
        return template


def encode_iris(unrolled: Unrolled, middle_radius: float, wavelengths: Sequence[int] = WAVELENGTHS) -> Template | None:
    """`middle_radius` is halfway from the pupil to the limbus, in pixels. None if too little is seen."""
    responses, seen = band_responses(unrolled, wavelengths)
    if seen.mean() < _LEAST_SHARE_SEEN:
        return None
    bits = np.zeros((len(wavelengths), *SHAPE[1:]), np.int8)
    for band, (wavelength, response) in enumerate(zip(wavelengths, responses, strict=True)):
        if wavelength / COLUMNS * 2 * np.pi * middle_radius >= _LEAST_PIXELS_A_WAVE:
            strength = np.abs(response)
            shown = strength.reshape(2, -1).compress(seen.ravel(), axis=1).ravel()
            weakest = np.partition(shown, count := int(_FRAGILE_SHARE * shown.size))[count]
            bits[band] = (np.sign(response) * ((strength > max(weakest, 1e-5)) & seen)).reshape(SHAPE[1:])
    return Template(bits, kind_of(wavelengths)) if bits.any() else None


def band_responses(unrolled: Unrolled, wavelengths: Sequence[int]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Bands × (even, odd) × rows × columns of the log brightness, and where the iris is seen."""
    mask = unrolled.mask.astype(np.float32)
    shares, sums = (
        _row_weights(len(mask)) @ cv2.resize(plane, (COLUMNS, len(mask)), interpolation=cv2.INTER_AREA)
        for plane in (mask, np.log(unrolled.texture.astype(np.float32) + 8) * mask)
    )
    seen = shares > _LEAST_SHARE_OF_CELL
    texture = sums / np.maximum(shares, 1e-6) * seen
    # Hidden parts take the brightness around them, so that a lid's edge gives no response.
    lighting = _along_rows(texture) / np.maximum(_along_rows(seen.astype(np.float32)), 1e-3)
    analytic = np.fft.ifft(np.fft.fft((texture - lighting) * seen) * _filters(*wavelengths))
    return np.stack([analytic.real, analytic.imag], axis=1), seen


@cache
def _row_weights(count: int) -> NDArray[np.float32]:
    """Overlapping rows, twice as close at the pupil as at the limbus, whose errors move the outer texture most."""
    places = ROWS * np.log2(1 + (np.arange(count) + 0.5) / count)
    weights = np.maximum(1 - np.abs(places - np.arange(0.5, ROWS)[:, None]), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _along_rows(plane: NDArray[Any]) -> NDArray[Any]:
    reach = _LIGHTING.size // 2
    return cv2.filter2D(cv2.copyMakeBorder(plane, 0, 0, reach, reach, cv2.BORDER_WRAP), -1, _LIGHTING)[:, reach:-reach]


@cache
def _filters(*wavelengths: int) -> NDArray[np.float32]:
    frequencies = np.maximum(np.fft.fftfreq(COLUMNS), 1e-9)
    octaves = np.log2(frequencies * np.array(wavelengths)[:, None, None]) / _BANDWIDTH
    return np.asarray(np.exp(-(octaves**2) / 2), np.float32)
