"""What the two JSON formats share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from irismask.errors import IrisMaskError
from irismask.files import kept_until_changed


@kept_until_changed
def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise IrisMaskError(f"{path} is not valid JSON ({error}). Export it again.") from error


def has_keys(path: Path, *keys: str) -> bool:
    content = read_json(path)
    return isinstance(content, dict) and set(keys) <= content.keys()


@contextmanager
def as_format(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise IrisMaskError(f"{path} is not as {name} files are ({fault}). Export it again.") from error
