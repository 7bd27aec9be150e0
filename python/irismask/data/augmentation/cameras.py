"""`lite`'s augmentation: real and rendered eyes, and pictures without an iris, as any camera might take them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation import appearance, blinks, optics, views
from irismask.data.augmentation.scenes import Picture, Scene
from irismask.data.augmentation.stock import Stock
from irismask.data.datasets import Sample
from irismask.data.frames import Size, fill_outside
from irismask.data.labels.labels import to_map_record
from irismask.data.labels.reading import read_labels
from irismask.data.rendered import render_closed, render_clutter, render_labelled

_SHARES = {"real": 0.68, "rendered": 0.2, "shut real": 0.025, "shut rendered": 0.02, "skin": 0.015, "clutter": 0.06}
_RENDERED_OPEN, _RENDERED_SHUT = 8000, 800
_PLAIN_SHARE = 0.34
"""Of the real images. They stay much as the camera took them, which is what teaches the finest edges."""
_BLINKING_SHARE, _PAIRED_SHARE = 0.25, 0.12
_WITHOUT_IRIS_MASKS = 0.6
"""How often an image without an iris mask is drawn, against one with a mask."""


class Cameras:
    def __init__(self, samples: Sequence[Sample], size: Size, batch_size: int, seed: int) -> None:
        self._size, self._batch_size, self._seed = size, batch_size, seed
        counts = Counter(sample.part for sample in samples)
        # A merged set's parts are drawn by about the root of their sizes, so that a small camera is not drowned.
        weights = np.array(
            [counts[sample.part] ** -0.6 * (1 if sample.shows_iris else _WITHOUT_IRIS_MASKS) for sample in samples]
        )
        self._thresholds = np.cumsum(weights / weights.sum())[:-1]
        self._real = Stock(len(samples), lambda n: Scene.of(*read_labels(samples[n]), with_lid=True), Scene.nbytes)
        self._rendered = Stock(_RENDERED_OPEN, lambda n: Scene.of(*render_labelled(n)), Scene.nbytes)
        self._shut = Stock(_RENDERED_SHUT, lambda n: Scene.of(render_closed(n)), Scene.nbytes)
        self.stocks = self._real, self._rendered, self._shut

    def __call__(self, number: int) -> NDArray[np.uint8]:
        rng = np.random.default_rng([self._seed, number])
        kinds = rng.choice(list(_SHARES), self._batch_size, p=list(_SHARES.values()))
        return np.stack([self._record(rng, kind) for kind in kinds])

    def _record(self, rng: Generator, kind: str) -> NDArray[np.uint8]:
        scene = self._scene(rng, kind)
        is_plain = kind == "real" and rng.random() < _PLAIN_SHARE
        if is_plain or kind == "clutter":
            view = views.whole(rng, scene, self._size)
        else:
            if kind == "real" and rng.random() < _BLINKING_SHARE:
                scene = blinks.with_lowered_lid(rng, scene)
            view = (views.beside if kind == "skin" else views.anywhere)(rng, scene, self._size)
        if is_plain:
            image = optics.vary_tone(rng, view.image, strength=0.4)
        else:
            if view.is_small_part and rng.random() < 0.85:
                view = views.set_into(rng, view, self._backdrop(rng))
            view = appearance.restyle(rng, view, may_repaint=kind != "rendered" and scene.is_whole)
            view = views.paired(view) if rng.random() < _PAIRED_SHARE else view
            view = views.cut_frame(rng, view)
            image = optics.photograph(rng, view.image, view.diameter)
        return to_map_record(fill_outside(image, view.inside), view.framed_labels())

    def _scene(self, rng: Generator, kind: str) -> Scene:
        if kind == "clutter":
            return Scene.of(render_clutter(int(rng.integers(2**31)), self._size))
        if kind == "rendered":
            return self._rendered[int(rng.integers(_RENDERED_OPEN))]
        if kind == "shut rendered":
            return self._shut[int(rng.integers(_RENDERED_SHUT))]
        scene = self._real[int(np.searchsorted(self._thresholds, rng.random()))]
        return blinks.with_closed_lids(rng, scene) if kind == "shut real" else scene

    def _backdrop(self, rng: Generator) -> Picture:
        return views.filling(rng, self._scene(rng, "clutter" if rng.random() < 0.3 else "shut rendered"), self._size)
