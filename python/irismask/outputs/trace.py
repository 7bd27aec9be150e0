"""What a recording's frames say together: blinks, dark frames, the best frame, and the plot of the pupil's size."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from irismask.files import replacing

State = Literal["open", "blink", "dark", "no_eye"]

_DARK, _DARKER_THAN_USUAL = 12, 0.4
_HALF_SHUT, _LIDDED = 0.55, 0.8
"""Of the usual openness: a blink, and one if the pupil is hidden too."""
_FOLLOWING = 0.02
_MOST_POINTS = 10_000
_SHADES: dict[State, tuple[str, str]] = {
    "blink": ("#f2b880", "blink"),
    "dark": ("#8a8a8a", "dark frame"),
    "no_eye": ("#dcdcdc", "no eye yet"),
}


class Trace:
    """Takes the frames in order. The plot thins its points, so that its memory does not grow."""

    def __init__(self) -> None:
        self.frames = self.blinks = 0
        self.best_frame: int | None = None
        self._best = self._best_at = self._at = 0.0
        self._usual: tuple[float, float] | None = None
        """The openness and the brightness of the recent frames with an open eye or a pupil."""
        self._points: list[tuple[int, float, int, float, float]] = []
        self._spans: list[tuple[float, State]] = []
        self._stride, self._has_times = 1, False

    def add(self, rows: Sequence[Mapping[str, Any]], merit: float) -> list[State]:
        """The state of each of a frame's rows."""
        states = list(map(self._state_of, rows))
        frame, time = rows[0]["frame"], rows[0]["time"]
        self._has_times = time is not None
        self.frames, self._at = self.frames + 1, time if self._has_times else frame
        state: State = "open" if "open" in states else states[0]
        if not self._spans or self._spans[-1][1] != state:
            self._spans.append((self._at, state))
            self.blinks += state == "blink"
        # An eye that stays narrow, with its pupil in view, is soon usual.
        if row := next((row for row, its in zip(rows, states, strict=True) if its == "open" or row["pupil_r"]), None):
            now = np.array([row["openness"], row["brightness"]])
            usual = now if self._usual is None else self._usual + _FOLLOWING * (now - self._usual)
            self._usual = usual[0], usual[1]
            # An eye that seems wider open than usual is more often an error than better.
            merit *= min(now[0] / max(usual[0], 0.01), 1) ** 2 * usual[0]
            if merit > self._best:
                self._best, self._best_at, self.best_frame = merit, self._at, frame
        if frame % self._stride == 0:
            for row in rows:
                diameter = 2 * (row["pupil_major"] or np.nan)
                self._points.append((frame, self._at, row["eye"] or 1, diameter, row["openness"] or 0))
        if len(self._points) > _MOST_POINTS:
            self._stride *= 2
            self._points = [point for point in self._points if point[0] % self._stride == 0]
        return states

    def _state_of(self, row: Mapping[str, Any]) -> State:
        openness, brightness = self._usual or (0, 0)
        if row["eye"]:
            least = _HALF_SHUT if row["pupil_r"] else _LIDDED
            return "blink" if row["openness"] < least * openness else "open"
        is_brightening = self._spans and self._spans[-1][1] == "dark"
        if is_brightening or row["brightness"] < max(_DARK, _DARKER_THAN_USUAL * brightness):
            return "dark"
        return "blink" if self._usual else "no_eye"

    def plot(self, path: Path, title: str) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(10, 5))
        figure.subplots_adjust(0.08, 0.1, 0.985, 0.86, hspace=0.08)
        panels = figure.subplots(2, sharex=True, height_ratios=(2, 1))
        _, places, eyes, *measures = np.transpose(self._points)
        half_step = self._at / max(self.frames - 1, 1) / 2
        ends = [*(start for start, _ in self._spans[1:]), self._at + 2 * half_step]
        for axes, values, label in zip(panels, measures, ("pupil's long axis (pixels)", "openness"), strict=True):
            for eye in np.unique(eyes):
                axes.plot(
                    places[eyes == eye], values[eyes == eye], ".-", markersize=2, linewidth=0.8, label=f"eye {eye:.0f}"
                )
            for state, (colour, name) in _SHADES.items():
                spans = [
                    (at - half_step, end - at)
                    for (at, each), end in zip(self._spans, ends, strict=True)
                    if each == state
                ]
                if spans:
                    axes.broken_barh(
                        spans, (0, 1), color=colour, label=name, transform=axes.get_xaxis_transform(), zorder=0
                    )
            if self.best_frame is not None:
                axes.axvline(self._best_at, color="#2a8c4a", linestyle="--", label=f"best frame: {self.best_frame}")
            axes.set_ylabel(label)
            axes.grid(alpha=0.3)
        panels[0].set_ylim(bottom=0)
        panels[1].set(ylim=(0, 1.05), xlabel="time (s)" if self._has_times else "frame")
        panels[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=6, frameon=False)
        figure.suptitle(title.encode(errors="replace").decode(), parse_math=False)
        with replacing(path) as scratch:
            figure.savefig(scratch, dpi=110)
