"""Distances between iris codes. With bits as ±1 and 0, all pairs are one matrix product for each shift."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from irismask.errors import IrisMaskError
from irismask.recognition.codes import COLUMNS, KIND, WAVELENGTHS, Template

_MOST_SHIFT = 14
"""Of 256 columns: 20°."""
_QUARTERS, _SAMPLES_A_WAVE = 4, 4
_ENOUGH_BITS = 3000
_BLOCK = 256

Block = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]
"""Pairs, as the places of their two templates, and their distances."""


def compare(first: Template, second: Template) -> float:
    """The distance of two iris codes: near 0 for the same image, and about 0.45 for different eyes."""
    if not (isinstance(first, Template) and isinstance(second, Template)):
        raise IrisMaskError("compare takes two templates. `result.template` is None where no pupil was found.")
    return float(next(all_distances([first, second]))[2][0])


def all_distances(templates: Sequence[Template]) -> Iterator[Block]:
    """Each pair once, a block at a time, so that memory does not grow with the pairs."""
    if kinds := {template.kind for template in templates} - {KIND}:
        raise IrisMaskError(f"A template of the kind {min(kinds)!r} cannot be compared with irismask's {KIND!r}.")
    # Only one of a pair is shifted. Their content decides which, so that their order does not.
    order = np.array(sorted(range(len(templates)), key=lambda place: templates[place].bits.tobytes()), np.intp)
    blocks = [order[start : start + _BLOCK] for start in range(0, len(order), _BLOCK)]
    for number, rows in enumerate(blocks):
        bits = np.stack([templates[place].bits for place in rows])
        shifted = np.concatenate([_sampled(bits, shift) for shift in range(-_MOST_SHIFT, _MOST_SHIFT + 1)], axis=1)
        used = np.abs(_sampled(bits, 0))
        for columns in blocks[number:]:
            others = _sampled(np.stack([templates[place].bits for place in columns]), 0).transpose(0, 2, 1)
            # Agreements less disagreements. Each quarter may lie one column off, as a turned or squeezed iris does.
            margins = (shifted @ others).reshape(_QUARTERS, -1, len(rows), len(columns))
            best = np.maximum(np.maximum(margins[:, :-2], margins[:, 2:]), margins[:, 1:-1]).sum(axis=0).max(axis=0)
            counts = (used @ np.abs(others)).sum(axis=0)
            # Few bits agree by chance more often, so their distance is drawn towards one half.
            scales = np.maximum(counts, np.sqrt(np.maximum(counts, _ENOUGH_BITS / 10) * _ENOUGH_BITS))
            distances = np.clip(0.5 - best / (2 * scales), 0, 0.5)
            wanted = np.ones(distances.shape, bool)
            one, other = np.nonzero(np.triu(wanted, 1) if columns is rows else wanted)
            if len(one):
                yield rows[one], columns[other], distances[one, other]


def _sampled(bits: NDArray[np.int8], shift: int) -> NDArray[np.float32]:
    """Quarters × templates × bits. Neighbouring columns of a band say the same, so a few in each wave are enough."""
    bands = (
        bits[:, band].take((np.arange(0, COLUMNS, wavelength // _SAMPLES_A_WAVE) - shift) % COLUMNS, axis=2)
        for band, wavelength in enumerate(WAVELENGTHS)
    )
    quarters = [band.reshape(*band.shape[:2], _QUARTERS, -1) for band in bands]
    joined = np.concatenate(quarters, axis=3).transpose(2, 0, 1, 3)
    return np.ascontiguousarray(joined, np.float32).reshape(_QUARTERS, len(bits), -1)
