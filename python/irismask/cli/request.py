"""Commands' arguments, made from the fields of a record such as `Request`."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any, get_args

import typer

from irismask.options import Option, as_parameters, flag

_Command = Callable[..., None]


def with_options(record: Any, *names: str, arguments: tuple[str, ...] = ()) -> Callable[[_Command], _Command]:
    """Give a command these fields, or all of them. They reach it as a dictionary, its first parameter."""
    parameters, shared = as_parameters(record), {}
    abouts: dict[str, Option] = {each.name: each.metadata[Option] for each in fields(record)}
    for name in dict.fromkeys((*arguments, *(names or parameters))):
        about, kind = abouts[name], parameters[name].annotation
        kind = str | None if str in get_args(kind) else kind  # Typer takes no union of a number and text.
        shown = (
            typer.Argument(help=about.help)
            if name in arguments
            else typer.Option(
                flag(name), help=about.help, metavar=about.metavar, show_default=about.usual or kind is not bool
            )
        )
        shared[name] = parameters[name].replace(annotation=Annotated[kind, shown])

    def decorate(command: _Command) -> _Command:
        @wraps(command, assigned=("__name__", "__doc__"))
        def run(**given: Any) -> None:
            command({name: given.pop(name) for name in shared}, **given)

        own = [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(command).parameters.values()][1:]
        run.__dict__["__signature__"] = inspect.Signature([*shared.values(), *own])
        run.__annotations__ = {each.name: each.annotation for each in (*shared.values(), *own)}
        return run

    return decorate
