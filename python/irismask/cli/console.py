"""Messages and progress. Results go to standard output, and everything else to standard error.

Rich is imported only when there is something for it to draw, since that takes as long as segmenting ten images.
"""

import sys
import time
from contextlib import AbstractContextManager, closing
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

EXIT_INTERRUPTED = 130
_SECONDS_BETWEEN_LINES = 30
_SECONDS_BEFORE_BAR = 0.3
_IS_TERMINAL = sys.stderr is not None and sys.stderr.isatty()  # Asked before a bar replaces sys.stderr.


@cache
def _console(*, stderr: bool) -> Console:
    from rich.console import Console

    # Names of files are shown as they are: not read as markup, and not broken across lines.
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=stderr)


class _Output:
    def print(self, *objects: object, sep: str = " ") -> None:
        _console(stderr=False).print(*objects, sep=sep)


output = _Output()


def say(text: str) -> None:
    # While a bar is shown, Rich stands in for sys.stderr and keeps this above it.
    print(_printable(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    if _IS_TERMINAL:
        _console(stderr=True).print(_printable(text), style="yellow")
    else:
        say(text)


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class Meter:
    """A progress bar with the time left, once a job has taken a moment. Without a terminal, a line now and then."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._bar: Progress | None = None
        self._first: tuple[int, float] | None = None
        self._printed = time.monotonic()
        self.steps_timed, self.seconds_left = 0, 0.0

    def __call__(self, done: int, total: int, detail: str = "") -> None:
        now = time.monotonic()
        # The count starts again with each recording.
        self._first = self._first if self._first and done >= self._first[0] else (done, now)
        self.steps_timed = done - self._first[0]
        parts = [f"{done:,}/{total:,}", detail]
        if self.steps_timed:
            self.seconds_left = (now - self._first[1]) / self.steps_timed * (total - done)
            parts.append(f"{timedelta(seconds=round(self.seconds_left))} left")
        status = "  ".join(filter(None, parts))
        if _IS_TERMINAL:
            if self._bar is None and done < total and now - self._printed > _SECONDS_BEFORE_BAR:
                self._bar = _start_bar(self._label)
            if self._bar is not None:
                self._bar.update(self._bar.task_ids[0], completed=done, total=total, status=status)
        elif now - self._printed > _SECONDS_BETWEEN_LINES:
            say(f"{self._label}  {status}")
            self._printed = now

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def _start_bar(label: str) -> Progress:
    from rich.progress import BarColumn, Progress, TextColumn

    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[status]}")
    bar = Progress(*columns, console=_console(stderr=True), transient=True)
    bar.add_task(label, total=None, status="")
    bar.start()
    return bar


def meter(label: str) -> AbstractContextManager[Meter]:
    return closing(Meter(label))
