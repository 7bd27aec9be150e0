"""Models by name or by path."""

import os
from importlib.util import find_spec
from pathlib import Path

from irismask.engines import load_engine
from irismask.errors import UsageError
from irismask.inference.defaults import DEFAULT_MODEL, DEFAULT_SAMPLES
from irismask.inference.nets import NetSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.runs import RECORD, Run, open_run_or_snapshot

BUNDLED = Path(__file__).parents[1] / "models"


def bundled_models() -> list[str]:
    return sorted(record.parent.name for record in BUNDLED.glob(f"*/{RECORD}"))


def load(
    model: str | os.PathLike[str] = DEFAULT_MODEL,
    engine: str | None = None,
    *,
    samples: int = DEFAULT_SAMPLES,
    seed: int = 0,
) -> Segmenter:
    """Load a bundled model by name, or a run by its folder or by one of its snapshots.

    A run uses the engine that trained it, and a bundled model the fastest one installed, unless `engine` is given.
    """
    if isinstance(model, str) and model in bundled_models():
        run, snapshot = Run.open(BUNDLED / model), None
        engine = engine or ("torch" if find_spec("torch") else "caffe")
    elif (path := Path(model).expanduser()).exists():
        run, snapshot = open_run_or_snapshot(path)
    else:
        raise UsageError(f"There is no model {model}. Give a run's folder, or one of: {', '.join(bundled_models())}.")
    return NetSegmenter(run, load_engine(engine or run.engine), snapshot=snapshot, samples=samples, seed=seed)
