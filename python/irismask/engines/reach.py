"""Which of a net's inputs each value depends on. Monte Carlo samples share all that their masks do not reach."""

from collections.abc import Iterable


def reaching[Value](
    inputs: Iterable[Value], links: Iterable[tuple[Iterable[Value], Iterable[Value]]]
) -> dict[Value, frozenset[Value]]:
    """`links` are what each node reads and writes, in order. A value that nothing writes is a constant."""
    found = {value: frozenset([value]) for value in inputs}
    for read, written in links:
        found.update(dict.fromkeys(written, frozenset[Value]().union(*(found.get(value, ()) for value in read))))
    return found
