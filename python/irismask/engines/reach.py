"""Which of a net's inputs each value depends on. Monte Carlo samples share all that their masks do not reach."""

from collections.abc import Iterable
from typing import TypeVar

_Value = TypeVar("_Value")


def reaching(
    inputs: Iterable[_Value], links: Iterable[tuple[Iterable[_Value], Iterable[_Value]]]
) -> dict[_Value, frozenset[_Value]]:
    """`links` are what each node reads and writes, in order. A value that nothing writes is a constant."""
    found = {value: frozenset([value]) for value in inputs}
    for read, written in links:
        found.update(dict.fromkeys(written, frozenset[_Value]().union(*(found.get(value, ()) for value in read))))
    return found
