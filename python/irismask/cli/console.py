"""Messages and progress. Results go to standard output, and everything else to standard error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

# Names of files are shown as they are: not read as markup, and not broken across lines.
output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
_messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)
_SECONDS_BETWEEN_LINES = 30


def say(text: str) -> None:
    _messages.print(_printable(text))


def warn(text: str) -> None:
    _messages.print(_printable(text), style="yellow")


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


class Meter:
    """A progress bar with the time left. Where there is no terminal, a line now and then."""

    def __init__(self, progress: Progress, label: str) -> None:
        self._progress, self._label = progress, label
        self._task = progress.add_task(label, total=None, status="")
        self._first: tuple[int, float] | None = None
        self._printed = time.monotonic()
        self.steps_timed, self.seconds_left = 0, 0.0

    def __call__(self, done: int, total: int, detail: str = "") -> None:
        now = time.monotonic()
        self._first = self._first or (done, now)
        self.steps_timed = done - self._first[0]
        parts = [f"{done:,}/{total:,}", detail]
        if self.steps_timed:
            self.seconds_left = (now - self._first[1]) / self.steps_timed * (total - done)
            parts.append(f"{timedelta(seconds=round(self.seconds_left))} left")
        status = "  ".join(filter(None, parts))
        self._progress.update(self._task, completed=done, total=total, status=status)
        if not _messages.is_terminal and now - self._printed > _SECONDS_BETWEEN_LINES:
            say(f"{self._label}  {status}")
            self._printed = now


@contextmanager
def meter(label: str) -> Iterator[Meter]:
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=_messages, transient=True, disable=not _messages.is_terminal) as progress:
        yield Meter(progress, label)
