"""A training as the user asks for it."""

from dataclasses import dataclass, replace
from pathlib import Path

from irismask.data.selection import Selection
from irismask.inference.defaults import NONE
from irismask.nets.recipes import IMAGENET, YOLO, Recipe, find_recipe


def default_folder(net: str, selection: Selection) -> Path:
    return Path("runs") / f"{find_recipe(net).name}-{selection.label}"


@dataclass(frozen=True, kw_only=True)
class Request(Selection):
    """What is None comes from the net's recipe, the protocol or the dataset."""

    net: str
    out: Path | None = None
    size: str | None = None
    iterations: int | None = None
    batch_size: int | None = None
    narrow: int = 1
    weights: str | None = None
    detector: str | None = None
    seed: int = 0
    stop_loss: float | None = None
    last_batch_norm: bool = False
    validate: bool = False

    @property
    def recipe(self) -> Recipe:
        recipe = find_recipe(
            self.net,
            last_batch_norm=self.last_batch_norm,
            batch_size=self.batch_size,
            narrowing=self.narrow,
            fine_tuning=self.weights not in (None, NONE, IMAGENET),
        )
        return replace(recipe, first_weights=None if self.weights == NONE else self.weights or recipe.first_weights)

    @property
    def folder(self) -> Path:
        return self.out or default_folder(self.net, self)

    @property
    def own_detector(self) -> "Request | None":
        """The detector that the protocol needs first: on the same split, and shortened in the same proportion."""
        if not self.protocol or self.detector or self.recipe.name == YOLO.name:
            return None
        selection = {name: getattr(self, name) for name in Selection.__dataclass_fields__}
        iterations = self.iterations and max(self.iterations * YOLO.iterations // self.recipe.iterations, 1)
        request = Request(
            net=YOLO.name,
            iterations=iterations,
            narrow=self.narrow,
            seed=self.seed,
            validate=self.validate,
            **selection,
        )
        folder = self.out.with_name(f"{self.out.name}-yolo") if self.out else request.folder
        # Segmenters share a detector only if they would train the same one.
        unusual = {"": iterations, "narrow": self.narrow * (self.narrow > 1), "seed": self.seed}
        suffix = "".join(f"-{name}{value}" for name, value in unusual.items() if value) + "-validated" * self.validate
        return replace(request, out=folder.with_name(folder.name + suffix))

    @property
    def detector_run(self) -> str | None:
        if own := self.own_detector:
            return str(own.folder)
        return None if self.detector == NONE else self.detector
