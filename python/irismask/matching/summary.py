"""A matching as a record, and as matching.json."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from irismask import __version__
from irismask.errors import IrisMaskError
from irismask.files import write_json
from irismask.recognition.codes import KIND
from irismask.recognition.rates import Rates

MATCHING = "matching.json"
_FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Matching:
    """What `matching.json` holds. The rates are None unless the images' eyes are known."""

    model: str
    dataset: str
    """The set, or the folders that held the images."""
    images_digest: str
    segmenter_digest: str
    """An evaluation of the same masks has these two as well."""
    images: int
    failures: int
    """Images that gave no code. Their pairs count as non-matches."""
    unreadable: int
    """Those of the failures that could not be read."""
    duplicate_pairs: int
    """Pairs of copies of one picture, which are left out."""
    eyes: int | None = None
    subjects: int | None = None
    genuine_pairs: int | None = None
    impostor_pairs: int | None = None
    rates: Rates | None = None
    low: Rates | None = None
    high: Rates | None = None
    """The ends of each rate's 95% interval."""


def write_matching(folder: Path, matching: Matching) -> None:
    header = {"format_version": _FORMAT_VERSION, "irismask": __version__, "code": KIND}
    write_json(folder / MATCHING, header | asdict(matching))


def read_matching(folder: Path) -> Matching:
    path = folder / MATCHING
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format_version"]) > _FORMAT_VERSION:
            raise IrisMaskError(f"{path} has format {version}, from a later irismask. Upgrade irismask.")
        if stored["code"] != KIND:
            raise IrisMaskError(f"{path} is of another iris code, whose rates cannot be compared. Match again.")
        stored |= {key: Rates(**stored[key]) for key in ("rates", "low", "high") if stored[key] is not None}
        return Matching(**{each.name: stored[each.name] for each in fields(Matching)})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise IrisMaskError(f"{path} is not a matching ({error!r}). Delete it, and match again.") from error
