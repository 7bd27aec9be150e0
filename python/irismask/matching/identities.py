"""Which images to match, and whose eye each shows."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from irismask.data.catalogue import recognise_naming
from irismask.data.datasets import find_manifest
from irismask.data.images import natural_key
from irismask.data.manifests import locate, read_rows
from irismask.data.recordings import is_recording
from irismask.data.sources import find_sources
from irismask.data.splits import Split
from irismask.errors import IrisMaskError, UsageError
from irismask.outputs.naming import NamedImage, name_outputs, without_masks

_SIDE = re.compile(r"(?<![a-z])(?:(l|left|li)|(r|right|ri))(?![a-z])", re.IGNORECASE)
_TABLES = (".csv", ".tsv")


class Identity(NamedTuple):
    subject: str
    eye: str
    """Left and right are different eyes."""

    @property
    def key(self) -> tuple[object, object]:
        """The same for S01 and s1, and for L and left."""
        return natural_key(self.subject), _side_in(self.eye) or natural_key(self.eye)


def find_eye_images(
    inputs: Sequence[Path], pattern: str | None, masks: Path | None
) -> tuple[list[NamedImage], list[Identity] | None]:
    """The identities come from the pattern, else from a manifest, else from a known set's names. None if unknown."""
    paths = [Path(os.path.abspath(path)) for path in inputs]  # noqa: PTH100 (links keep the names that they were given)
    if missing := [path for path in paths if not path.exists()]:
        raise UsageError(f"{missing[0]} does not exist.")
    listed = None
    if len(paths) == 1 and paths[0].suffix.lower() in _TABLES:
        rows = read_rows(paths[0], ("image",), paths[0].parent)
        images = name_outputs([locate(paths[0].parent, row.image) for row in rows], [paths[0].parent])
        if rows[0].subject and rows[0].eye:
            listed = [Identity(row.subject or "", row.eye or "") for row in rows]
        elif rows[0].subject and not pattern:
            sides = [_side_of(image.source) for image in images]
            if not all(sides):
                raise IrisMaskError(f"{paths[0]} names subjects but not their eyes. Add a column eye, with L or R.")
            listed = [Identity(row.subject or "", side) for row, side in zip(rows, sides, strict=True)]
    else:
        found = dict.fromkeys(each for path in paths for each in (find_sources(path) if path.is_dir() else [path]))
        if recording := next(filter(is_recording, found), None):
            raise UsageError(f"{recording} is a recording, and match takes images. Move it away, or list the images.")
        images = (
            without_masks(name_outputs(list(found), [path for path in paths if path.is_dir()]), masks) if found else []
        )
    if len(images) < 2:
        raise UsageError(f"Matching needs two images or more, and {', '.join(map(str, inputs))} gave {len(images)}.")
    if pattern:
        return images, [_by_pattern(image.name, pattern) for image in images]
    return images, listed or _by_naming([image.source for image in images])


def find_test_images(split: Split, given: Path, pattern: str | None) -> tuple[list[NamedImage], list[Identity] | None]:
    """As for any images, and else by the set's subjects and the side in each name. `given` may be its manifest."""
    if len(split.test) < 2:
        raise UsageError(f"Matching needs two images or more, and {split.dataset.name} has one test image.")
    paths = [sample.image for sample in split.test]
    images = name_outputs(paths, [split.dataset.root])
    if pattern:
        return images, [_by_pattern(image.name, pattern) for image in images]
    manifest = find_manifest(given if given.is_file() else split.dataset.root)
    rows = read_rows(manifest, ("image",), manifest.parent) if manifest and manifest.suffix.lower() in _TABLES else []
    eyes = {locate(split.dataset.root, row.image): row.eye for row in rows if row.eye}
    if not eyes and (named := _by_naming(list(paths))):
        return images, named
    found = [Identity(each.subject or "", eyes.get(each.image) or _side_of(each.image)) for each in split.test]
    return images, found if all(map(all, found)) else None


def _by_pattern(name: PurePath, pattern: str) -> Identity:
    try:
        match = re.search(pattern, name.name) or re.search(pattern, name.as_posix())
    except re.error as error:
        raise UsageError(f"--pattern '{pattern}' is not a regular expression: {error}.") from error
    if not match or not match.re.groups:
        raise UsageError(
            f"--pattern '{pattern}' finds no eye in {name.as_posix()}. Give a regular expression whose first group is "
            r"the subject and whose second is the eye, such as '^(\d+)_([LR])'."
        )
    named, (first, *others) = match.groupdict(""), match.groups("")
    return Identity(named.get("subject", first), named.get("eye", "/".join(others)))


def _by_naming(images: list[PurePath]) -> list[Identity] | None:
    if not (naming := recognise_naming("", images)):
        return None
    eyes = [(naming.fields(image) or {}).get("eye") or _side_of(image) for image in images]
    return (
        [Identity(naming.subject(image) or "", eye) for image, eye in zip(images, eyes, strict=True)]
        if all(eyes)
        else None
    )


def _side_of(image: PurePath) -> str:
    return _side_in(image.stem) or _side_in(image.parent.name)


def _side_in(text: str) -> str:
    sides = {"L" if left else "R" for left, _ in _SIDE.findall(text)}
    return sides.pop() if len(sides) == 1 else ""
