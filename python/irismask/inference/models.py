"""Models by name or by path."""

import os
from pathlib import Path

from irismask import runs
from irismask.classical import METHODS, Radii
from irismask.engines import first_installed, load_engine
from irismask.engines.base import Engine
from irismask.errors import UsageError
from irismask.inference.defaults import DEFAULT_MODEL, NONE
from irismask.inference.lite import LiteSegmenter
from irismask.inference.methods import MethodSegmenter
from irismask.inference.nets import NetSegmenter
from irismask.inference.region import Detector, RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.nets.recipes import RECIPES
from irismask.runs.folder import Run, open_run_or_snapshot

BUNDLED = Path(__file__).parents[1] / "models"
ModelName = str | os.PathLike[str]

_SEGMENTERS: dict[str, type[NetSegmenter]] = {"resized": NetSegmenter, "zooming": LiteSegmenter, "boxes": Detector}


def bundled_models() -> list[str]:
    """Those that can be loaded to segment."""
    names = {record.parent.name for record in BUNDLED.glob(f"*/{runs.RECORD}")}
    return sorted(names - {name for name, recipe in RECIPES.items() if not recipe.finds_iris})


def load(
    model: ModelName | None = None,
    engine: str | None = None,
    *,
    samples: int | None = None,
    seed: int = 0,
    detector: ModelName | None = None,
    pupil_radius: tuple[float, float] | None = None,
    iris_radius: tuple[float, float] | None = None,
) -> Segmenter:
    """Load a bundled model or a conventional method by name, or a run by its folder or by one of its snapshots.

    The default is the bundled `lite`. `detector` is a `yolo` run to put in front. A run that was trained behind one
    brings its own, which "none" removes.
    The radii, from least to most in pixels, are for the conventional methods.
    """
    model = BUNDLED / DEFAULT_MODEL if model is None else model
    if isinstance(model, str) and model in METHODS:
        _refuse_namesake(model)
        segmenter: Segmenter = MethodSegmenter(model, Radii(pupil_radius, iris_radius))
    else:
        run, snapshot = find_run(model)
        if pupil_radius or iris_radius:
            raise UsageError(f"A net needs no radii. They are for the conventional methods: {', '.join(METHODS)}.")
        if detector is None and run.record.settings.detector:
            detector, engine = run.folder / runs.DETECTOR, engine or _usual_engine(run)
        segmenter = open_net(
            run, load_engine(engine or _usual_engine(run)), snapshot=snapshot, samples=samples, seed=seed
        )
    return segmenter if detector in (None, NONE) else RegionSegmenter(load_detector(detector or "", engine), segmenter)


def open_net(
    run: Run, engine: Engine, *, snapshot: Path | None = None, samples: int | None = None, seed: int = 0
) -> NetSegmenter:
    """The run's net alone, used as its kind of net is."""
    if not run.record.recipe.finds_iris:
        raise UsageError(f"{run.folder} is a run of {run.record.settings.net}, which finds no iris: it refines a mask.")
    kind = _SEGMENTERS[run.record.recipe.prediction]
    return kind(run, engine, snapshot=snapshot, samples=samples, seed=seed)


def load_detector(model: ModelName, engine: str | None = None) -> Detector:
    if not Path(model).expanduser().exists():
        raise UsageError(
            f"There is no run {model}, and no detector is bundled. Train one with `irismask train yolo DATASET`, "
            "and give --detector its folder."
        )
    run, snapshot = open_run_or_snapshot(Path(model).expanduser())
    if not run.record.recipe.is_detector:
        raise UsageError(f"{model} is a run of {run.record.settings.net}, and a detector must be one of yolo.")
    return Detector(run, load_engine(engine or _usual_engine(run)), snapshot=snapshot)


def find_run(model: ModelName) -> tuple[Run, Path | None]:
    """The run, and the snapshot if one is named."""
    if isinstance(model, str) and model in bundled_models():
        _refuse_namesake(model)
        return Run.open(BUNDLED / model), None
    if (path := Path(model).expanduser()).exists():
        return open_run_or_snapshot(path)
    if model in METHODS:
        raise UsageError(f"{model} is a conventional method, and has no net.")
    names = ", ".join([*bundled_models(), *METHODS])
    raise UsageError(f"There is no model {model}. Give a run's folder, or one of: {names}.")


def _refuse_namesake(name: str) -> None:
    if (Path(name) / runs.RECORD).exists():
        raise UsageError(
            f"{name} could be irismask's own model or the run in ./{name}. Write ./{name} for the run, "
            "or rename its folder to use the other."
        )


def _usual_engine(run: Run) -> str:
    """The engine that trained a run. For `lite`, bundled and imported models, the fastest that is installed."""
    is_foreign = run.folder.parent == BUNDLED or run.record.imported
    fastest_first = run.record.recipe.engines or (("torch", "onnx") if is_foreign else ())
    return (first_installed(*fastest_first) or "caffe") if fastest_first else run.engine
