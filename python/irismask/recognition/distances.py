"""Distances between iris codes. With bits as ±1 and 0, all pairs are one matrix product for each shift."""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.errors import IrisMaskError
from irismask.files import digest
from irismask.recognition.codes import COLUMNS, ROWS, WAVELENGTHS, Template, kind_of

_MOST_SHIFT = 14
"""Of 256 columns: 20°."""
_QUARTERS, _QUARTER_SHIFT = 4, 2
"""Each quarter may lie two columns and one row off, as it does where a boundary errs or the pupil widens."""
_ENOUGH_SHARE = 0.21
_RADIX = 2048
"""Over twice a quarter's bits, so that two of its margins fit exactly into a float32."""
_BLOCK = 128

Block = tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float32]]
"""Pairs, as the places of their two templates, and their distances."""


def compare(first: Template, second: Template) -> float:
    """The distance of two iris codes: near 0 for the same image, and about 0.44 for different eyes."""
    if not (isinstance(first, Template) and isinstance(second, Template)):
        raise IrisMaskError("compare takes two templates. `result.template` is None where no pupil was found.")
    return float(next(all_distances([first, second]))[2][0])


def all_distances(templates: Sequence[Template], wavelengths: Sequence[int] = WAVELENGTHS) -> Iterator[Block]:
    """Each pair once, a block at a time, so that memory does not grow with the pairs."""
    if kinds := {template.kind for template in templates} - {kind := kind_of(wavelengths)}:
        raise IrisMaskError(
            f"A template of the kind {min(kinds)!r} cannot be compared with irismask's {kind!r}. "
            "Make it again from its image."
        )
    # Only one of a pair is turned. Their content decides which, so that their order does not.
    order = np.argsort([digest(template.bits.tobytes()) for template in templates])
    blocks = [order[start : start + _BLOCK] for start in range(0, len(order), _BLOCK)]
    turns, moves = _places(*wavelengths)
    for number, rows in enumerate(blocks):
        bits = _flattened(templates, rows)
        turned, used = _picked(_two_in_one(bits), turns), np.abs(_picked(bits, moves[:, :1]))
        for columns in blocks[number:]:
            moved = _picked(_flattened(templates, columns), moves).transpose(0, 2, 1)
            quarters = (_margins(one @ other, len(columns)) for one, other in zip(turned, moved, strict=True))
            margins = reduce(np.add, quarters).max(axis=1).reshape(-1, len(columns))[: len(rows)]
            counts = (used @ np.abs(moved[..., : len(columns)])).sum(axis=0)
            # Few bits agree by chance more often, so their distance is drawn towards one half.
            enough = _ENOUGH_SHARE * moves[:, 0].size
            scales = np.maximum(counts, np.sqrt(np.maximum(counts, enough / 6) * enough))
            distances = np.clip(0.5 - margins / (2 * scales), 0, 0.5)
            wanted = np.ones(distances.shape, bool)
            one, other = np.nonzero(np.triu(wanted, 1) if columns is rows else wanted)
            if len(one):
                yield rows[one], columns[other], distances[one, other]


def _margins(products: NDArray[np.float32], count: int) -> NDArray[np.int16]:
    """A quarter's agreements less disagreements, at its best place near each turn: 2 × turns × rows/2 × columns."""
    high = np.rint(products * np.float32(1 / _RADIX))
    both = np.empty((2, *products.shape), np.int16)
    both[0], both[1] = products - high * _RADIX, high
    still, inward, outward = np.moveaxis(both.reshape(2, 2 * _MOST_SHIFT + 1, -1, 3, count), 3, 0)
    best = _better(still, inward, outward)
    for _ in range(_QUARTER_SHIFT):
        best = _better(best[:, 1:-1], best[:, :-2], best[:, 2:])
    return best


def _better(still: NDArray[np.int16], one: NDArray[np.int16], other: NDArray[np.int16]) -> NDArray[np.int16]:
    """A step to either side costs an eighth, as different eyes gain from each by chance."""
    moved = np.maximum(one, other)
    return np.asarray(np.maximum(still, moved - (moved >> 3)))


def _flattened(templates: Sequence[Template], places: NDArray[np.intp]) -> NDArray[np.int8]:
    """A row for each, which ends in a masked bit."""
    return np.stack([np.append(templates[place].bits, np.int8(0)) for place in places])


def _two_in_one(bits: NDArray[np.int8]) -> NDArray[np.int16]:
    """The second half of the rows in the high digits of the first, which halves the products."""
    half = (len(bits) + 1) // 2
    packed = bits[:half].astype(np.int16)
    packed[: len(bits) - half] += bits[half:] * np.int16(_RADIX)
    return packed


def _picked(bits: NDArray[Any], places: NDArray[np.intp]) -> NDArray[np.float32]:
    """Quarters × (shifts × templates) × bits."""
    picked = np.ascontiguousarray(bits.take(places, axis=1).transpose(1, 2, 0, 3), np.float32)
    return picked.reshape(_QUARTERS, -1, places.shape[-1])


@cache
def _places(*wavelengths: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Which bits are compared, as quarters × shifts × bits: at each turn, and in place, a row in and a row out."""
    planes, rows = np.arange(2 * len(wavelengths)).reshape(-1, 2, 1, 1), np.arange(ROWS)[:, None]

    def shifted(turn: int, move: int) -> NDArray[np.intp]:
        bands = []
        for band, wavelength in zip(planes, wavelengths, strict=True):
            # Neighbouring columns say the same, so two in each wave are enough. Every other row takes those between.
            step = 1 << (wavelength.bit_length() - 2)
            columns = (np.arange(0, COLUMNS, step) + rows % 2 * (step // 2) - turn) % COLUMNS
            places = np.where(
                (rows + move >= 0) & (rows + move < ROWS), (band * ROWS + rows + move) * COLUMNS + columns, -1
            )
            bands.append(places.reshape(2 * ROWS, _QUARTERS, -1).swapaxes(0, 1).reshape(_QUARTERS, -1))
        return np.concatenate(bands, axis=1)

    turns = np.stack([shifted(turn, 0) for turn in range(-_MOST_SHIFT, _MOST_SHIFT + 1)], axis=1)
    assert 2 * turns.shape[-1] < _RADIX
    return turns, np.stack([shifted(0, move) for move in (0, -1, 1)], axis=1)
