"""The output folder: which files in it are irismask's, and which model and which image made them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from irismask.data.images import content_digest, find_images, read_image
from irismask.data.segmented import CLAIMED_BY_MARK, FOLDER_LIST, MODEL_MARK, own_folders
from irismask.errors import IrisMaskError, UsageError
from irismask.files import digest, replacing, write_bytes
from irismask.inference.segmenter import Segmenter
from irismask.outputs.coco import COCO
from irismask.outputs.exports import ENDINGS
from irismask.outputs.naming import EarlierOutput, NamedImage, place_beside, with_stems
from irismask.outputs.pictures import (
    CLASSES,
    MASKS,
    OVERLAYS,
    UNROLLED,
    UNROLLED_MASKS,
    USABLE,
)
from irismask.outputs.table import DIGEST, EXPORT, SOURCE, ResultsTable
from irismask.runs import RESULTS_LOCK
from irismask.runs.folder import locked

RESULTS = "results.csv"
OTHER_EYES = "other_eyes"
"""Its folders 2, 3 and so on hold what the output folder itself holds of each image's first eye."""
RECORDINGS = "recordings"
_OF_EACH_EYE = (UNROLLED, UNROLLED_MASKS, *ENDINGS)
# These are claimed one by one when first asked for, since until then a folder of that name may be the user's.
_CLAIMED_BY_LIST = (UNROLLED, UNROLLED_MASKS, OVERLAYS, *ENDINGS, USABLE, CLASSES, OTHER_EYES, RECORDINGS, COCO)


class OutputFolder:
    def __init__(self, path: Path, wanted: Iterable[str]) -> None:
        """Make sure that writing the `wanted` subfolders destroys nothing of the user's. Nothing is written yet."""
        self.path, self._wanted = path, set(wanted)
        if not self._wanted.isdisjoint(_OF_EACH_EYE):
            self._wanted.add(OTHER_EYES)
        self._survey()

    @contextmanager
    def held(self) -> Iterator[ResultsTable]:
        """Keep other commands out. One may have written here since the folder was surveyed."""
        with locked(self.path, RESULTS_LOCK):
            self._survey()
            yield ResultsTable(self.path / RESULTS)

    def _survey(self) -> None:
        path, wanted = self.path, self._wanted
        if path.is_file():
            raise UsageError(f"{path} is a file. Name a folder with -o.")
        owned = {*folders, RESULTS} if (folders := own_folders(path)) else set()
        for name in (*CLAIMED_BY_MARK, RESULTS, *sorted(wanted)):
            if name not in owned and (path / name).exists():
                raise UsageError(
                    f"{path / name} was not made by irismask, and would be overwritten. Choose another -o folder."
                )
        self._earlier = [
            name for name in (*CLAIMED_BY_MARK, *_CLAIMED_BY_LIST) if name in owned and (path / name).exists()
        ]
        others = sorted((path / OTHER_EYES).glob("[0-9]*")) if OTHER_EYES in self._earlier else []
        self._earlier_folders = [path / name for name in self._earlier if name not in (OTHER_EYES, RECORDINGS, COCO)]
        self._earlier_folders += [eye / name for eye in others for name in _OF_EACH_EYE if (eye / name).is_dir()]
        self._claimed = [name for name in _CLAIMED_BY_LIST if name in wanted or name in self._earlier]

    def without_outputs(self, sources: Iterable[Path]) -> list[Path]:
        outputs = tuple(f"{(self.path / name).resolve()}{os.sep}" for name in self._earlier)
        return [source for source in sources if not (outputs and os.path.realpath(source).startswith(outputs))]

    def claim(self, segmenter: Segmenter, images: Sequence[NamedImage], table: ResultsTable) -> Sequence[NamedImage]:
        """Give each image its place. The folder holds one model's outputs, as they are scored and matched together."""
        mark, model = self.path / MODEL_MARK, segmenter.identity
        is_other_model = mark.exists() and mark.read_text() != model
        digest_of = cache(content_digest)
        mask_of = cache(lambda source: digest(segmenter(source).mask.tobytes()))

        def is_from(output: EarlierOutput, source: Path) -> bool:
            """Without a digest, only the very same mask from the same model shows that it is."""
            try:
                if output.digest or is_other_model:
                    return bool(output.digest) and output.digest == digest_of(source)
                stored = read_image(self.path / MASKS / output.output) > 0
                return bool(stored.any()) and digest(stored.tobytes()) == mask_of(source)
            except IrisMaskError:
                return False

        if (earlier := self._earlier_outputs(table)) and images:
            images = place_beside(earlier, images, is_from)
        if not ENDINGS.keys().isdisjoint(self._claimed):
            images = with_stems(images, earlier)
        if is_other_model:
            kept = set(self._all_files()).difference(*map(self._files_of, images))
            if kept := kept.union(self.path / name for name in (RECORDINGS, COCO) if name in self._earlier):
                raise UsageError(
                    f"{self.path} holds outputs made with another model or other settings, such as {min(kept)}, "
                    "which are not known to come from these images. Choose another -o folder, or delete that one."
                )
            table.clear()
            for image in images:
                self.store(image, {})
            (self.path / RESULTS).unlink(missing_ok=True)
        write_bytes(mark, model.encode())
        if self._claimed or (self.path / FOLDER_LIST).exists():
            write_bytes(self.path / FOLDER_LIST, "\n".join(self._claimed).encode())
        return images

    def _earlier_outputs(self, table: ResultsTable) -> list[EarlierOutput]:
        """The table may have been edited, and it decides which files are deleted, so it can name none outside."""
        masks = self.path / MASKS
        names = (path.relative_to(masks).as_posix() for path in find_images(masks))
        found = {f"{MASKS}/{name}": EarlierOutput(name) for name in names}
        for row in table.rows():
            name, stem = row["mask"].removeprefix(f"{MASKS}/"), row[EXPORT]
            is_inside = name != row["mask"] and ".." not in Path(name).parts and not Path(name).anchor
            if row["mask"] in found or (row[DIGEST] and is_inside):
                # An eye without a pupil has no export, though another of its image may.
                stem = stem * (Path(stem).name == stem) or found.get(row["mask"], EarlierOutput(name)).stem
                found[row["mask"]] = EarlierOutput(name, row[SOURCE], row[DIGEST], stem)
        return list(found.values())

    def masks_with_sources(self, table: ResultsTable) -> list[tuple[Path, Path]]:
        """Of an image that changed, only the latest."""
        masks = {
            Path(each.source): self.path / MASKS / each.output for each in self._earlier_outputs(table) if each.source
        }
        return [(mask, source) for source, mask in masks.items() if mask.exists()]

    def store(self, image: NamedImage, files: Mapping[str, bytes]) -> None:
        """Make these, named by their paths in the folder, the image's only files. If the disk is full, the old stay."""
        with ExitStack() as stack:
            for name, content in files.items():
                stack.enter_context(replacing(self.path / name)).write_bytes(content)
            for path in self._files_of(image):
                path.unlink(missing_ok=True)

    def _files_of(self, image: NamedImage) -> Iterator[Path]:
        """Where an earlier call may have left files for the image."""
        for folder in self._earlier_folders:
            if folder.name in ENDINGS:
                yield from (folder / f"{image.stem}{ending}" for ending in ENDINGS[folder.name])
            else:
                yield folder / image.output

    def _all_files(self) -> Iterator[Path]:
        for folder in self._earlier_folders:
            if folder.name in ENDINGS:
                yield from (path for ending in ENDINGS[folder.name] for path in folder.glob(f"[!.]*{ending}"))
            else:
                yield from find_images(folder)
