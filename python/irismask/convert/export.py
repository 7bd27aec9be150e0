"""A model as one ONNX file for other programs, checked against another engine before it is written."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from irismask import __version__
from irismask.data.frames import to_blob
from irismask.data.rendered import render_eye
from irismask.engines import installed_engines, load_engine
from irismask.engines.base import Floats
from irismask.engines.onnx.messages import proto
from irismask.engines.onnx.runtime import Session
from irismask.engines.onnx.translation import translate
from irismask.errors import IrisMaskError, UsageError
from irismask.files import write_bytes
from irismask.inference.models import bundled_models, find_run
from irismask.inference.montecarlo import dropout_masks
from irismask.maps import Map
from irismask.nets.builder import IMAGE_INPUT
from irismask.runs import DEPLOY_NET
from irismask.runs.deploy import Deployment
from irismask.runs.folder import Checkpoint, Run

RUN_FILE = "model.onnx"
REGION_NOTE = (
    "This net was trained on its detector's regions, and expects a square with a power-of-two side around the iris, "
    "black beyond the image. Export the run's folder detector/ as well."
)
EYES = 3
LARGEST_MEDIAN_ERROR, LEAST_AGREEMENT = 1e-3, 0.995
"""Rounding flips near-ties in pooling windows, so two correct engines differ widely in a few places."""
_FASTEST_FIRST = ("torch", "caffe")


@dataclass(frozen=True)
class ExportCheck:
    """The worst of the eyes."""

    engine: str
    median_error: float
    agreement: float
    """The share of the mask's pixels that agree, or of a detector's numbers."""

    @property
    def passed(self) -> bool:
        return self.median_error <= LARGEST_MEDIAN_ERROR and self.agreement >= LEAST_AGREEMENT

    def __str__(self) -> str:
        figures = f"median error {self.median_error:.1e}, agreement {self.agreement:.2%}"
        return f"the {self.engine} engine on {EYES} rendered eyes: {figures}"


@dataclass(frozen=True)
class Export:
    path: Path
    check: ExportCheck | None
    """None where no other engine is installed."""
    trained_by: str | None
    """None for a bundled model."""
    needs_detector: bool


def export(model: str, path: Path | None = None) -> Export:
    """Write a bundled model, a run or a snapshot to `path`, unless the file would disagree with another engine."""
    bundled = model in bundled_models()
    run, snapshot = find_run(model)
    if not run.record.recipe.finds_iris:
        raise UsageError(f"{model} only refines another net's mask, so it is no model to export.")
    path = path or (Path(f"{model}.onnx") if bundled else run.folder / RUN_FILE)
    if path.exists() and not (path.is_file() and _is_onnx_model(path)):
        raise UsageError(f"{path} exists and is not an ONNX model, so it was left as it is. Name another file with -o.")
    checkpoint, deployment = run.checkpoint(snapshot), Deployment.of(run)
    content = _serialised(run, checkpoint, deployment)
    trained_by = None if bundled else run.engine
    reference = _reference_engine(trained_by)
    check = _check(content, reference, run, checkpoint, deployment) if reference else None
    if check and not check.passed:
        raise IrisMaskError(
            f"The ONNX model disagrees with {check}. The limits are {LARGEST_MEDIAN_ERROR:.0e} and "
            f"{LEAST_AGREEMENT:.1%}, so {path} was not written. Segment with --engine {reference} instead."
        )
    write_bytes(path, content)
    return Export(path, check, trained_by, bool(run.record.settings.detector))


def _is_onnx_model(path: Path) -> bool:
    try:
        model = proto.ModelProto.FromString(path.read_bytes())
    except DecodeError:
        return False
    return bool(model.ir_version and model.graph.node)


def _serialised(run: Run, checkpoint: Checkpoint, deployment: Deployment) -> bytes:
    model = translate(run.folder / DEPLOY_NET, checkpoint.weights).model()
    model.producer_name, model.producer_version = "irismask", __version__
    for key, value in _metadata(run, checkpoint.iteration, deployment, model.graph.output[0]).items():
        model.metadata_props.add(key=key, value=value)
    return model.SerializeToString()


def _metadata(run: Run, iteration: int, deployment: Deployment, output: proto.ValueInfoProto) -> dict[str, str]:
    meaning = "its last channel is the probability of iris. It spans the whole input, whatever its own size."
    if run.record.recipe.is_detector:
        meaning = "the detector's raw output, still to be decoded into boxes."
    elif run.record.recipe.has_maps and output.type.tensor_type.shape.dim[1].dim_value == len(Map):
        meaning += f" The channels are: {', '.join(which.name.lower() for which in Map)}."
    metadata = {
        "net": run.record.settings.net,
        "iteration": "unknown" if run.record.imported else str(iteration),
        "size": str(deployment.size),
        "input": f"`{IMAGE_INPUT}`: float32, 1 x 3 x height x width, BGR, values 0 to 255.",
        "preprocessing": run.record.preprocessing,
        "output": f"`{output.name}`: {meaning}",
        "dropout_masks": json.dumps({name: dropout._asdict() for name, dropout in deployment.dropouts.items()}),
    }
    if run.record.settings.detector:
        metadata["region"] = REGION_NOTE
    if deployment.dropouts:
        metadata["dropout"] = (
            "Each of dropout_masks is an input. Set each element to 0 with probability `ratio`, and else to "
            "1 / (1 - ratio), and average the output over several draws. Masks of ones turn dropout off."
        )
    return metadata


def _reference_engine(trained_by: str | None) -> str | None:
    others = [name for name in _FASTEST_FIRST if name in installed_engines()]
    return trained_by if trained_by in others else next(iter(others), None)


def _check(content: bytes, engine: str, run: Run, checkpoint: Checkpoint, deployment: Deployment) -> ExportCheck:
    """Run the very bytes that will be written."""
    passes = [_inputs(deployment, eye) for eye in range(EYES)]
    with closing(load_engine(engine).open(run.folder / DEPLOY_NET, checkpoint.weights)) as net:
        expected = [net.forward(inputs) for inputs in passes]
    found = [output for (output,) in map(Session(content).run, passes)]
    return compare(engine, found, expected, raw=run.record.recipe.is_detector)


def _inputs(deployment: Deployment, eye: int) -> Mapping[str, Floats]:
    image = to_blob(render_eye(eye).image, deployment.size)[None].astype(np.float32)
    return {IMAGE_INPUT: image, **dropout_masks(deployment.dropouts, seed=0, sample=eye)}


def compare(engine: str, found: Sequence[Floats], expected: Sequence[Floats], *, raw: bool) -> ExportCheck:
    medians, agreements = [], []
    for ours, theirs in zip(found, expected, strict=True):
        if ours.shape != theirs.shape:
            return ExportCheck(engine, np.inf, 0)
        error = np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1)
        agrees = error <= LARGEST_MEDIAN_ERROR
        if not raw:
            # A probability within rounding of one half may fall on either side.
            agrees = agrees[:, -1] | ((ours[:, -1] > 0.5) == (theirs[:, -1] > 0.5))
        medians.append(np.median(error))
        agreements.append(agrees.mean())
    return ExportCheck(engine, float(np.max(medians)), float(np.min(agreements)))
