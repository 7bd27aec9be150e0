"""A training as the user asks for it. A field here is an option of `train` in Python and on the command line."""

from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING

from irismask.data.selection import Selection
from irismask.inference.defaults import NONE
from irismask.options import LARGEST_COUNT, Option, option

if TYPE_CHECKING:
    from irismask.nets.recipes import Recipe

_RECIPES = "the net's recipe's"


@dataclass(frozen=True, kw_only=True)
class Request(Selection):
    """What is None comes from the net's recipe, the protocol or the dataset."""

    net: str = option(
        MISSING, Option("The net's name, such as original, basic, bayesian_basic, fcn, gan, yolo, lite or lashes.")
    )
    out: Path | None = option(None, Option("The run's folder.", usual="runs/NET-DATASET"))
    size: str | None = option(None, Option("The net's input.", metavar="WxH", usual=_RECIPES))
    iterations: int | None = option(None, Option("Training steps.", 1, LARGEST_COUNT, usual=_RECIPES))
    batch_size: int | None = option(None, Option("Images a step.", 1, 1024, usual=_RECIPES))
    narrow: int = option(1, Option("Divide the layers' channels by this, for a trial.", 1, 64))
    weights: str | None = option(
        None, Option("Start from this bundled model, run or caffemodel. `none` starts at random.")
    )
    detector: str | None = option(
        None, Option("A yolo run that chooses the region to segment, or `none`.", metavar="RUN")
    )
    seed: int = option(0, Option("Seeds the weights, the image order and dropout.", 0, LARGEST_COUNT))
    stop_loss: float | None = option(
        None, Option("Stop when the mean of 20 losses is below this. The first paper's is 0.04.", 0, 1)
    )
    last_batch_norm: bool = option(False, Option("End Original with the batch norm that the paper's Table 1 lists."))
    validate: bool = option(False, Option("Hold out a tenth of the training subjects, and score each snapshot."))

    @property
    def recipe(self) -> Recipe:
        from irismask.nets.recipes import IMAGENET, find_recipe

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
        return self.out or self.run_folder(self.recipe.name)

    @property
    def own_detector(self) -> Request | None:
        """The detector that the protocol needs first: on the same split, and shortened in the same proportion."""
        from irismask.nets.recipes import YOLO

        if not self.protocol or self.detector or self.recipe.is_detector:
            return None
        selection = {each.name: getattr(self, each.name) for each in fields(Selection)}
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
