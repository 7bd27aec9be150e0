"""Options as fields of a record, so that each is written once for Python and the command line. Imports nothing slow."""

import inspect
import os
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, get_args

from irismask.errors import UsageError

LARGEST_COUNT = 2**31 - 1
"""Caffe's integers have 32 bits."""


@dataclass(frozen=True)
class Option:
    help: str
    least: float | None = None
    most: float | None = None
    metavar: str | None = None
    usual: str | None = None
    """What None stands for."""


def option(default: Any, about: Option) -> Any:
    return field(default=default, metadata={Option: about})


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def check_options(record: Any) -> None:
    """Refuse values out of range, and take text for a path and a path for text."""
    for each in fields(record):
        about, value, types = each.metadata[Option], getattr(record, each.name), get_args(each.type) or (each.type,)
        if value is None:
            continue
        if Path in types:
            value = Path(value).expanduser()  # A shell leaves the ~ in DATA=~/data as it is.
        elif isinstance(value, os.PathLike):
            value = os.fspath(Path(value).absolute())  # Or ./lite would read as a name.
        elif int in types and not (str in types and isinstance(value, str)):
            if not isinstance(value, Integral):
                raise UsageError(f"{flag(each.name)} is {value!r}. Give a whole number.")
            value = int(value)
        if about.least is not None and not about.least <= value <= about.most:
            raise UsageError(f"{flag(each.name)} is {value}. Give a number from {about.least:,} to {about.most:,}.")
        object.__setattr__(record, each.name, value)


def as_parameters(record: Any) -> dict[str, inspect.Parameter]:
    """Its fields, for the signature of a function that passes its keywords on to it."""
    return {
        each.name: inspect.Parameter(
            each.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=inspect.Parameter.empty if each.default is MISSING else each.default,
            annotation=each.type,
        )
        for each in fields(record)
    }


def passes_on[Function: Callable[..., Any]](record: Any) -> Callable[[Function], Function]:
    """List the record's fields in place of a function's `**keywords`, so that help() and editors show them."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = {name: each for name, each in signature.parameters.items() if each.kind != each.VAR_KEYWORD}
        passed = (each for name, each in as_parameters(record).items() if name not in own)
        function.__dict__["__signature__"] = signature.replace(parameters=[*own.values(), *passed])
        return function

    return decorate
