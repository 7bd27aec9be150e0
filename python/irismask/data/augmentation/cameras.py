"""`lite`'s augmentation: real and rendered eyes, and pictures without an iris, as any camera might take them."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from irismask.data.augmentation import appearance, optics, views
from irismask.data.augmentation.scenes import Picture, Scene, kept_scenes, with_closed_lids
from irismask.data.datasets import Sample
from irismask.data.frames import Size, fill_outside, to_record
from irismask.data.rendered import render_closed, render_clutter, render_varied

_SHARES = {"real": 0.66, "rendered": 0.22, "shut real": 0.02, "shut rendered": 0.025, "skin": 0.015, "clutter": 0.06}
_RENDERED_OPEN, _RENDERED_SHUT = 5000, 600
_PLAIN_SHARE = 0.38
"""Of the real images. They stay much as the camera took them, which is what teaches the finest edges."""


class Cameras:
    def __init__(self, samples: Sequence[Sample], size: Size, batch_size: int, seed: int) -> None:
        self._size, self._batch_size, self._seed = size, batch_size, seed
        counts = Counter(sample.part for sample in samples)
        # A merged set's parts are drawn by the root of their sizes, so that a small camera is not drowned.
        weights = np.array([counts[sample.part] ** -0.5 for sample in samples])
        self._thresholds = np.cumsum(weights / weights.sum())[:-1]
        self._samples, self._real = samples, kept_scenes(samples)
        self._rendered = lru_cache(None)(lambda number: Scene.of(*render_varied(number)))
        self._shut = lru_cache(None)(lambda number: Scene.of(render_closed(number)))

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
            view = (views.beside if kind == "skin" else views.anywhere)(rng, scene, self._size)
        if is_plain:
            image = optics.vary_tone(rng, view.image, strength=0.4)
        else:
            if view.is_small_part and rng.random() < 0.85:
                view = views.set_into(rng, view, self._backdrop(rng))
            view = views.cut_frame(rng, view)
            image = optics.photograph(rng, appearance.restyle(rng, view, is_real=kind != "rendered"), view.diameter)
        return to_record(fill_outside(image, view.inside), (view.mask > 127) & (view.inside > 0))

    def _scene(self, rng: Generator, kind: str) -> Scene:
        if kind == "clutter":
            return Scene.of(render_clutter(int(rng.integers(2**31)), self._size))
        if kind == "rendered":
            return self._rendered(int(rng.integers(_RENDERED_OPEN)))
        if kind == "shut rendered":
            return self._shut(int(rng.integers(_RENDERED_SHUT)))
        scene = self._real(self._samples[int(np.searchsorted(self._thresholds, rng.random()))])
        return with_closed_lids(rng, scene) if kind == "shut real" else scene

    def _backdrop(self, rng: Generator) -> Picture:
        return views.filling(rng, self._scene(rng, "clutter" if rng.random() < 0.3 else "shut rendered"), self._size)
