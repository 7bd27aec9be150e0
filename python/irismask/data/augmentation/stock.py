"""Pictures that are read or rendered once, and then drawn from many times."""

from collections.abc import Callable

from irismask.parallel.forks import forked_map

_MOST_BYTES = 3_000_000_000
_MADE_IN_A_CALL = 16


class Stock[Value]:
    """Keeps as many as fit into a fixed amount of memory. The rest are made anew each time."""

    def __init__(self, count: int, make: Callable[[int], Value], nbytes: Callable[[Value], int]) -> None:
        self._count, self._make, self._nbytes = count, make, nbytes
        self._kept: dict[int, Value] = {}
        self._room = _MOST_BYTES

    def __getitem__(self, number: int) -> Value:
        if number in self._kept:
            return self._kept[number]
        self._keep(number, value := self._make(number))
        return value

    def fill(self, processes: int) -> None:
        for number, value in enumerate(forked_map(self._make, range(self._count), processes, _MADE_IN_A_CALL)):
            if not self._keep(number, value):
                break

    def _keep(self, number: int, value: Value) -> bool:
        if has_room := self._room > 0:
            self._kept[number] = value
            self._room -= self._nbytes(value)
        return has_room
