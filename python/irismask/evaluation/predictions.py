"""Finding the predicted mask for each ground-truth mask."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np
from numpy.typing import NDArray

from irismask.data import circles, lists
from irismask.data.annotations import JSON, yolo
from irismask.data.annotations.finding import Labelled, labelled_in_file, labelled_in_folder
from irismask.data.checks import require_fit
from irismask.data.datasets import Sample, find_manifest, load_dataset
from irismask.data.decoding import IMAGE_SUFFIXES, ORIENTATION, decode
from irismask.data.folders import dataset_files, list_truths
from irismask.data.frames import Size
from irismask.data.images import pixels_of, read_image
from irismask.data.manifests import Listing, is_list, read_sides, relative_name
from irismask.data.masks import ARRAY
from irismask.data.pairing import list_pictures, name_some, pair, separate
from irismask.data.splits import Split
from irismask.errors import IrisMaskError, UsageError
from irismask.files import common_folder, path_below
from irismask.outputs.table import SOURCE, ResultsTable


@dataclass(frozen=True)
class MaskPair:
    name: str
    predicted: Path | None
    truth: Path
    image: Path | None = None
    segmented: Path | None = None
    """The image that `segment` made the prediction from, which it turned upright."""

    def require_upright(self, truth: NDArray[np.bool_]) -> None:
        try:
            picture = decode(self.segmented) if self.segmented else None
        except IrisMaskError:  # Scoring needs no images.
            return
        if self.segmented and picture and (orientation := picture.info[ORIENTATION]) > 1:
            require_fit(truth, pixels_of(picture, self.segmented), orientation, (self.truth, self.segmented))

    def read_truth(self, iris_value: int | None) -> NDArray[np.bool_]:
        """Circles are drawn at the size of the image, else of their database's images, else of the prediction."""
        picture = self.image if yolo.is_yolo_file(self.truth) else None
        if circles.is_circle_file(self.truth):
            picture = self.image or (None if circles.published_size(self.truth) else self.predicted)
        sample = Sample(self.image or self.truth, self.truth, None, iris_value)
        if sample.has_box_only and sample.read()[1].any():
            raise IrisMaskError(f"{self.truth} holds boxes, which are no truth for masks. Give polygons or masks.")
        return sample.read_truth(Size.of(read_image(picture)) if picture else None)


@dataclass(frozen=True)
class _Truth:
    path: Path
    name: PurePath
    """Its image's path where a manifest gives one, else its own."""
    mask_name: PurePath
    image: Path | None = None


def match_predictions(predicted: Path, truth: Path, split: Path | Split | None = None) -> list[MaskPair]:
    """One match for each truth, or for each of a split's test images. Predictions without a truth are passed over."""
    for path in (predicted, truth):
        if not path.exists():
            raise UsageError(f"{path} is not there. Give a mask, or a folder of masks.")
    if predicted.is_file() and _is_one_truth(truth) and split is None:
        return [MaskPair(truth.name, predicted, truth)]
    if isinstance(split, Split):
        truths, scored = (_of_samples(each, split.dataset.root) for each in (split.dataset.samples, split.test))
    else:
        truths = _list_truths(truth, whole=split is not None)
        scored = _test_truths(split, truths, truth) if split else truths
    predictions, sources = _list_predictions(predicted)
    found = _assign(list(predictions), truths)
    if not any(item in found for item in scored):
        raise IrisMaskError(
            f"No prediction in {predicted}, such as {min(predictions)}, is named after a{' test' if split else 'n'} "
            f"image or mask in {truth}, such as {scored[0].name}. Name each prediction after its image or its mask."
        )
    masks = {item: predictions[name] for item, name in found.items()}
    return [
        MaskPair(item.name.as_posix(), mask := masks.get(item), item.path, item.image, mask and sources.get(mask))
        for item in scored
    ]


def _list_truths(source: Path, *, whole: bool) -> list[_Truth]:
    """SegNet's test.txt stands for its own images only, unless the `whole` dataset is wanted."""
    if _is_one_truth(source):
        return [_Truth(source, PurePath(source.name), PurePath(source.name))]
    source = yolo.folder_described_by(Path(os.path.abspath(source)))  # noqa: PTH100 (links keep their names)
    if source.suffix.lower() == JSON:
        return _of_tool(labelled_in_file(source, needs_images=False), source.parent)
    if find_manifest(source):
        dataset = load_dataset(str(source.absolute()), source.parent)
        side = lists.side_of(source) if not whole and source.is_file() and is_list(source) else None
        wanted = (s for s in dataset.samples if not side or dataset.listed_sides.get(s.image, side) == side)
        return _of_samples(wanted, dataset.root)
    files = dataset_files(source)
    if labelled := labelled_in_folder(source, files, needs_images=False):
        return _of_tool(labelled, source)
    images = list_truths(source, files)
    return [_Truth(source / mask, mask, mask, source / image if image else None) for mask, image in images.items()]


def _of_samples(samples: Iterable[Sample], root: Path) -> list[_Truth]:
    return [_Truth(s.mask, relative_name(s.image, root), relative_name(s.mask, root), s.image) for s in samples]


def _of_tool(labelled: list[Labelled], root: Path) -> list[_Truth]:
    base = common_folder(list({each.image.parent for each in labelled}) or [root])
    names = [path_below(each.image, base) for each in labelled]
    return [
        _Truth(
            each.labels,
            name,
            name if each.labels.suffix.lower() == JSON else relative_name(each.labels, root),
            each.image,
        )
        for each, name in zip(labelled, names, strict=True)
    ]


def _list_predictions(source: Path) -> tuple[dict[PurePath, Path], dict[Path, Path]]:
    """The masks by their names, and the images of those that `segment` made."""
    if source.is_file():
        return {PurePath(source.name): source}, {}
    folder = source / "masks" if (source / "masks").is_dir() else source
    if not (files := list_pictures(folder)):
        raise IrisMaskError(f"{folder} holds no masks. Give a folder of PNG, TIFF or other image files.")
    if not (table := folder.absolute().parent / "results.csv").is_file():
        return {name: folder / name for name in files}, {}
    # Of several folders that were segmented into one output, the first has left its name only in the table.
    images = {}
    with suppress(UsageError):  # It may be another program's.
        images = {row["mask"]: Path(row[SOURCE]) for row in ResultsTable(table).rows() if row[SOURCE]}
    base, named = common_folder(list({image.parent for image in images.values()}) or [table]), {}
    for name in files:
        image = images.get(f"{folder.name}/{name.as_posix()}")
        fuller = path_below(image, base).with_name(name.name) if image else name
        named[fuller if len(fuller.parts) > len(name.parts) and fuller not in named else name] = folder / name
    sources = {folder / mask.removeprefix(f"{folder.name}/"): image for mask, image in images.items()}
    # Run on a whole dataset, `irismask segment` also segments the masks.
    return {name: named[name] for name in separate(list(named))[0] or named}, sources


def rows_by_truth(split: Path, root: Path) -> dict[PurePath, Listing]:
    """By the mask's path, or else the image's: one COCO file holds the truth of many."""
    rows = read_sides(split, root).values()
    return {row.mask if row.mask and row.mask.suffix.lower() != JSON else row.image: row for row in rows}


def _test_truths(split: Path, truths: list[_Truth], source: Path) -> list[_Truth]:
    rows = rows_by_truth(split, source if source.is_dir() else source.parent)
    assigned = _assign(list(rows), truths, masks_first=any(name == row.mask for name, row in rows.items()))
    found = {name: item for item, name in assigned.items()}
    test = [name for name, row in rows.items() if row.side == "test"]
    if not test:
        raise IrisMaskError(f"No image has the split 'test' in {split}. Mark the images to score as test.")
    if missing := [name for name in test if name not in found]:
        raise IrisMaskError(
            f"{split} lists {name_some(missing)} for testing, but {source} has no such ground truth. "
            "Give the dataset that the split was made for."
        )
    return [found[name] for name in test]


def _assign(names: list[PurePath], truths: list[_Truth], *, masks_first: bool = False) -> dict[_Truth, PurePath]:
    """The names follow either the images or the masks: take the reading that explains more of them."""
    readings = [{item.name: item for item in truths}, {item.mask_name: item for item in truths}]
    best: dict[_Truth, PurePath] = {}
    for reading in reversed(readings) if masks_first else readings:
        if len(best) < min(len(names), len(truths)):
            assigned = {reading[partner]: name for name, partner in pair(names, list(reading)).items()}
            best = max(best, assigned, key=len)
    return best


def _is_one_truth(path: Path) -> bool:
    return path.is_file() and (path.suffix.lower() in IMAGE_SUFFIXES | {ARRAY} or circles.is_circle_file(path))
