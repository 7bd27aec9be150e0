"""The nets by name, each with its paper's training recipe."""

from collections.abc import Callable
from dataclasses import dataclass

from irismask.errors import UsageError
from irismask.nets import segnet
from irismask.nets.builder import Blob, NetBuilder


@dataclass(frozen=True)
class Recipe:
    name: str
    title: str
    """The name in the paper's tables."""
    layers: Callable[[NetBuilder, Blob], Blob]
    learning_rate: float
    smallest_side: int
    """Below this, the deepest batch norm would see a single pixel."""
    iterations: int = 10_000
    size: tuple[int, int] = (480, 360)


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("original", "Original", segnet.original, learning_rate=0.001, smallest_side=32),
        Recipe("basic", "Basic", segnet.basic, learning_rate=0.1, smallest_side=16),
        Recipe("bayesian_basic", "Bayesian-Basic", segnet.bayesian_basic, learning_rate=0.1, smallest_side=16),
    )
}


def find_recipe(name: str) -> Recipe:
    try:
        return RECIPES[name.lower().replace("-", "_")]
    except KeyError:
        raise UsageError(f"There is no net named {name!r}. Choose one of: {', '.join(RECIPES)}.") from None
