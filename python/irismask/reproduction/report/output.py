"""Writing a report's files without touching anybody else's."""

import json
from collections.abc import Mapping
from pathlib import Path

from irismask.errors import UsageError
from irismask.files import digest, write_bytes, write_json

_LEDGER = ".irismask-report"


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the last report. Its ledger of digests tells its files from a user's, and from those that they edited."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder with -o.")
    ours = {name: made for name, made in _read_ledger(folder).items() if _digest_of(folder / name) in made}
    if foreign := [name for name in files if name not in ours and (folder / name).exists()]:
        raise UsageError(
            f"{folder / foreign[0]} was not written by a report, or has been edited since. "
            "Move it away, or name another folder with -o."
        )
    new = {name: [digest(content)] for name, content in files.items()}
    # After a kill, a file may be of either report.
    write_json(folder / _LEDGER, {name: ours.get(name, []) + new.get(name, []) for name in ours | new})
    for name, content in files.items():
        write_bytes(folder / name, content)
    for name in ours.keys() - new.keys():
        (folder / name).unlink()
    write_json(folder / _LEDGER, new)


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    try:
        stored = json.loads((folder / _LEDGER).read_bytes())
        inside = folder.resolve()
        return {name: list(made) for name, made in stored.items() if (folder / name).resolve().is_relative_to(inside)}
    except FileNotFoundError, ValueError, TypeError, AttributeError:
        return {}


def _digest_of(path: Path) -> str | None:
    return digest(path.read_bytes()) if path.is_file() else None
