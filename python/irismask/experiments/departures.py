"""How a run differs from the paper's recipe. docs/fidelity.md gives the reasons."""

from irismask.data.frames import Size
from irismask.files import digest
from irismask.inference.deploy import statistics_of
from irismask.nets.recipes import find_recipe
from irismask.runs import Run

_STATISTICS = {
    "own": "Batch norm uses each image's own statistics when predicting; SegNet's tutorial finalises them.",
    "finalised": "Batch norm uses statistics finalised on the training images, which the paper does not mention.",
    "stored": "Batch norm uses the moving averages stored during training; SegNet's tutorial finalises them.",
}


def edited_files(run: Run) -> list[str]:
    return [
        name
        for name, generated in run.record.generated.items()
        if (run.folder / name).exists() and digest((run.folder / name).read_bytes()) != generated
    ]


def list_departures(run: Run, iteration: int) -> list[str]:
    """The departures of the run's weights at `iteration`."""
    settings, data, stints = run.record.settings, run.record.data, run.record.stints
    recipe = find_recipe(settings.net)
    edited = edited_files(run)
    restarts = [str(stint.start) for stint in stints if stint.engine == "caffe" and 0 < stint.start < iteration]
    conditions = {
        f"Trained for {iteration:,} iterations, not {recipe.iterations:,}.": iteration != recipe.iterations,
        f"The net's input is {settings.size}, not {Size(*recipe.size)}.": settings.size != str(Size(*recipe.size)),
        f"The copy of {settings.dataset} is partial.": data.partial,
        "The split is by image, so a subject can be on both sides.": not data.by_subject,
        f"Edited after they were generated: {', '.join(edited)}.": bool(edited),
        f"Resumed at iteration {', '.join(restarts)}, where Caffe went back to the first record.": bool(restarts),
        "Trained in mixed precision.": any("mixed" in stint.description for stint in stints),
        "The training images are shuffled once, not in every epoch.": True,
        _STATISTICS[statistics_of(run)]: True,
    }
    return [departure for departure, applies in conditions.items() if applies]
