"""The nets by name, each with its paper's training recipe."""

from collections.abc import Callable
from dataclasses import dataclass, replace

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


def find_recipe(name: str, *, last_batch_norm: bool = False) -> Recipe:
    recipe = RECIPES.get(name.lower().replace("-", "_"))
    if recipe is None:
        raise UsageError(f"There is no net named {name!r}. Choose one of: {', '.join(RECIPES)}.")
    if not last_batch_norm:
        return recipe
    if recipe.layers is not segnet.original:
        raise UsageError(f"--last-batch-norm is for the net `original`. Leave it out for {recipe.name}.")
    return replace(recipe, layers=segnet.original_with_last_batch_norm)
