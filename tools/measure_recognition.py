"""The error rates in docs/results.md: python tools/measure_recognition.py DATA"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median
from typing import Annotated, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from irismask.classical import METHODS
from irismask.cli.console import say
from irismask.cli.main import run_script
from irismask.data.frames import Size, resize_image
from irismask.data.images import pixel_digest, read_image, to_grey
from irismask.data.masks import read_mask
from irismask.data.selection import Selection
from irismask.errors import IrisMaskError, UsageError
from irismask.inference.many import map_images
from irismask.inference.models import load
from irismask.inference.own_masks import own_masks_factory
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter
from irismask.matching.identities import Identity, find_eye_images
from irismask.matching.pairs import PairLedger, pair_blocks
from irismask.metrics import Confusion
from irismask.outputs.naming import NamedImage
from irismask.recognition.codes import WAVELENGTHS, Template, encode_iris
from irismask.recognition.rates import STRICT_FMR, Tally, rates_of
from irismask.recognition.unrolling import Unrolled, unroll_from_pupil
from irismask.reproduction.markdown import markdown_table

_LAMP_SUBJECTS = range(21, 41)
"""The code's settings were chosen on the first twenty."""
_LAMP_RADIUS, _SMALL_RADIUS = 103, 50
_SINGLE_WAVELENGTHS = (8, 12, 16, 24, 32, 48)
_Factory = Callable[[], Segmenter]


class Part(StrEnum):
    TABLE = "table"
    METHODS = "methods"
    WAVELENGTHS = "wavelengths"
    QUALITY = "quality"


@dataclass(frozen=True, eq=False)
class Images:
    named: list[NamedImage]
    identities: list[Identity] | None
    truths: Mapping[Path, Path] = field(default_factory=dict)
    scale: float = 1


class Found(NamedTuple):
    content: str
    f1: float | None
    strip: tuple[Unrolled, float] | None = None
    """What `encode_iris` takes."""
    radius: float = 0
    usable_area: float = 0


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds casia4i/, casia_lamp/ and mmu/.")],
    model: Annotated[list[str] | None, typer.Option(help="Also this model. May be repeated.")] = None,
    masks: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FOLDER", help="Also these masks, of either set or both. May be repeated."),
    ] = None,
    part: Annotated[
        list[Part] | None, typer.Option(help="Only this. May be repeated. `methods` are the table's slow rows.")
    ] = None,
) -> None:
    """Print F1, EER and d′ of each kind of mask, the code against single wavelengths, and what quality rejects."""
    parts, test = part or list(Part), Selection(dataset="casiai3", data=data).load().test
    truths = {each.image.absolute(): each.mask for each in test}
    casia = Images(*find_eye_images([each.image for each in test], None, None), truths)
    lamp = Images(*find_eye_images([data / "casia_lamp" / f"{each:03}" for each in _LAMP_SUBJECTS], None, None))
    rows: dict[str, list[_Factory | None]] = {}
    if Part.TABLE in parts:
        rows["lite"] = [load] * 2
        rows["lite's mask alone, with lashes"] = [_MaskAlone] * 2
        rows["The true masks"] = [_masks_for(casia, [test[0].mask.parent]), None]
    rows |= {name: [partial(load, name)] * 2 for name in model or ()}
    for name, folders in _named_folders(masks or ()).items():
        rows[name] = [_masks_for(images, folders) for images in (casia, lamp)]
        if not any(rows[name]):
            raise UsageError(f"No mask in {folders[0]} is named after a test image of CASIA-Interval or CASIA-Lamp.")
    if Part.METHODS in parts:
        rows |= {name: [partial(load, name)] * 2 for name, method in METHODS.items() if not method.needs_colour}
    if rows:
        columns = ["Masks", "CASIA: F1", "EER", "d′", "No code", "Lamp: EER", "d′", "No code"]
        print(markdown_table(columns, [_row(name, (casia, lamp), each) for name, each in rows.items()]), flush=True)
    if Part.WAVELENGTHS in parts:
        small = Images(lamp.named, lamp.identities, scale=_SMALL_RADIUS / _LAMP_RADIUS)
        mmu = Images(*find_eye_images([data / "mmu" / "images"], r"^(\d+)_(left|right)", None))
        _print_wavelengths({"Lamp, shrunk": small, "MMU": mmu})
    if Part.QUALITY in parts:
        _print_rejection(lamp)


def _named_folders(options: Sequence[str]) -> dict[str, list[Path]]:
    folders: dict[str, list[Path]] = {}
    for name, _, folder in (option.rpartition("=") for option in options):
        if not (name and Path(folder).expanduser().is_dir()):
            raise UsageError(f"--masks takes NAME=FOLDER, and {folder} is no folder or has no name.")
        folders.setdefault(name, []).append(Path(folder).expanduser())
    return folders


def _masks_for(images: Images, folders: Sequence[Path]) -> _Factory | None:
    for folder in folders:
        try:
            return own_masks_factory(folder, {each.name: each.source for each in images.named})
        except IrisMaskError:  # It holds the other set's.
            continue
    return None


class _MaskAlone(Segmenter):
    """lite without its lash net and its drawn boundaries, as `--masks` would take it."""

    suits_workers, identity = True, ""

    def __init__(self) -> None:
        self._lite = load()

    def segment(self, image: NDArray[np.uint8]) -> Result:
        result = self._lite(image)
        return Result(image, result.mask, result.probability)


def _find(scale: float, segmenter: Segmenter, files: tuple[Path, Path | None]) -> Found:
    source, truth = files
    image = read_image(source)
    image = resize_image(image, Size(*(round(scale * side) for side in Size.of(image))))
    result = segmenter.segment_file(image, source)
    f1 = Confusion.between(result.mask, read_mask(truth)).scores()["f1"] if truth else None
    if not ((eye := result.largest_eye) and (pupil := eye.boundaries.pupil)):
        return Found(pixel_digest(image), f1)
    strip = unroll_from_pupil(to_grey(image), eye.usable, pupil, eye.boundaries.limbus)
    middle = (pupil.circle.r + eye.limbus.r) / 2
    return Found(pixel_digest(image), f1, (strip, middle), eye.limbus.r, eye.quality.usable_area or 0)


@cache
def _found(images: Images, factory: _Factory) -> list[Found]:
    files = [(each.source, images.truths.get(each.source)) for each in images.named]
    with factory() as segmenter:
        return list(map_images(partial(_find, images.scale), files, segmenter, factory))


def _codes(found: Sequence[Found], wavelengths: Sequence[int] = WAVELENGTHS) -> list[Template | None]:
    return [each.strip and encode_iris(*each.strip, wavelengths) for each in found]


def _tally(images: Images, found: Sequence[Found], wavelengths: Sequence[int] = WAVELENGTHS) -> Tally:
    ledger = PairLedger([each.content for each in found], images.identities)
    for block in pair_blocks(_codes(found, wavelengths), wavelengths):
        ledger.add(*block)
    assert ledger.tally
    return ledger.tally


def _row(name: str, sets: Sequence[Images], factories: Sequence[_Factory | None]) -> list[str]:
    def cells(images: Images, factory: _Factory) -> Iterator[str]:
        tally = _tally(images, found := _found(images, factory))
        rates, (low, high) = rates_of(tally.genuine, tally.impostor), tally.intervals()
        if images.truths:
            yield f"{fmean(each.f1 or 0 for each in found):.3f}"
        yield from (f"{rates.eer:.2%} ({low.eer:.2%} to {high.eer:.2%})", f"{rates.d_prime:.2f}")
        yield str(sum(code is None for code in _codes(found)))

    say(f"Matching {name}.")
    row = [name]
    for images, factory in zip(sets, factories, strict=True):
        row += cells(images, factory) if factory else [""] * (3 + bool(images.truths))
    return row


def _print_wavelengths(sets: Mapping[str, Images]) -> None:
    rows = []
    for name, images in sets.items():
        found = _found(images, load)
        tallies = (_tally(images, found, bands) for bands in (WAVELENGTHS, *zip(_SINGLE_WAVELENGTHS)))
        rates = (rates_of(tally.genuine, tally.impostor) for tally in tallies)
        radius = median(each.radius for each in found)
        rows.append([name, f"{radius:.0f}", *(f"{each.eer:.2%} ({each.d_prime:.2f})" for each in rates)])
    columns = ["EER (d′)", "Iris radius", "The code", *(f"Wavelength {each}" for each in _SINGLE_WAVELENGTHS)]
    print("", markdown_table(columns, rows), sep="\n", flush=True)


def _print_rejection(images: Images) -> None:
    """The thresholds are those of all images, so that rejecting is the only change."""
    found = _found(images, load)
    one, other, distances = map(np.concatenate, zip(*pair_blocks(_codes(found)), strict=True))
    eyes = PairLedger([], images.identities).eyes
    contents = np.array([each.content for each in found])
    is_pair, is_same = contents[one] != contents[other], eyes[one] == eyes[other]
    ranks = np.argsort(np.argsort([each.usable_area for each in found], kind="stable"))
    is_kept = np.minimum(ranks[one], ranks[other]) >= len(found) // 10
    impostors, rows = np.sort(distances[is_pair & ~is_same]), []
    for fmr in (STRICT_FMR, STRICT_FMR / 10, 0):
        is_missed = distances >= impostors[int(fmr * len(impostors))]
        pairs = is_pair & is_same, is_pair & is_same & is_kept
        rows.append([f"{fmr:g}", *(f"{(is_missed & each).sum()} of {each.sum():,}" for each in pairs)])
    columns = ["Lamp, at an FMR of", "False non-matches", "Without the tenth of the images with the least usable_area"]
    print("", markdown_table(columns, rows), sep="\n")


if __name__ == "__main__":
    run_script(main)
