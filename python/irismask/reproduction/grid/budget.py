"""How much of each recipe a grid's trainings get."""

from dataclasses import dataclass
from typing import Any

from irismask.data.frames import Size
from irismask.errors import UsageError
from irismask.nets import generate
from irismask.nets.recipes import IMAGENET, RECIPES, Recipe


@dataclass(frozen=True, kw_only=True)
class Budget:
    """The defaults are the papers' own recipes."""

    share: float | None = None
    iterations: int | None = None
    size: str | None = None
    batch_size: int | None = None
    """The most that any net gets."""
    narrow: int = 1
    weights: str | None = None
    """In place of ImageNet's, for the net that starts from them."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.share is not None and self.iterations:
            raise UsageError("Give --share or --iterations, not both.")
        if self.share is not None and not 0 < self.share <= 1:
            raise UsageError(f"--share is {self.share:g}. Give a share above 0 and up to 1, such as 0.1.")

    def arguments_for(self, net: str) -> dict[str, Any]:
        """A `Request`'s. They are spelled out, so that two ways to ask for one training give the same ones."""
        recipe = RECIPES[net]
        return {
            "net": net,
            "iterations": self.iterations or max(1, round(recipe.iterations * (self.share or 1))),
            "size": self._size_for(recipe),
            "batch_size": min(self.batch_size or recipe.batch_size, recipe.batch_size),
            "narrow": self.narrow,
            "weights": self.weights if recipe.first_weights == IMAGENET else None,
            "seed": self.seed,
        }

    def _size_for(self, recipe: Recipe) -> str | None:
        if not self.size:
            return None if recipe.takes_own_size else str(Size(*recipe.size))
        size = Size(*(max(side - side % recipe.side_step, recipe.smallest_side) for side in Size.parse(self.size)))
        generate.check_size(recipe, size)
        return str(size)
