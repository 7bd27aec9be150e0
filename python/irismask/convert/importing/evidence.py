"""What a caffemodel shows of how it was made. Caffe saves each layer's settings and phase beside its blobs."""

from collections.abc import Sequence
from pathlib import Path

from irismask.caffeio.caffe_pb2 import TEST, TRAIN
from irismask.caffeio.fork_pb2 import BN, SavedLayer
from irismask.errors import IrisMaskError, UsageError

RAW, FINALISED = "raw", "finalised"


def batch_norm_state(saved: Sequence[SavedLayer], stated: str | None, path: Path) -> tuple[str, str]:
    """Whether the BN blobs are raw or finalised, and the evidence. `stated` decides only where the file cannot."""
    findings = {_finding(layer) for layer in saved if layer.type == "BN"} or {(None, "it names no layer's type")}
    state, evidence = findings.pop() if len(findings) == 1 else (None, "its BN layers disagree")
    if state is None and stated is None:
        raise UsageError(
            f"{path} does not show whether it is raw or finalised: {evidence}. Say --batch-norm {RAW} if the weights "
            f"are a solver's snapshot, or --batch-norm {FINALISED} if they went through compute_bn_statistics.py."
        )
    if state is None:
        return stated or "", "--batch-norm says so"
    if stated not in (None, state):
        raise UsageError(f"{path} is {state}, not {stated}: {evidence}. Leave out --batch-norm.")
    return state, evidence


def _finding(layer: SavedLayer) -> tuple[str | None, str]:
    phase = layer.phase if layer.HasField("phase") else None
    if layer.bn_param.bn_mode == BN.INFERENCE:
        if phase == TRAIN:
            return FINALISED, "its BN layers were trained in INFERENCE mode, as a plain scale and shift"
        return None, "it was saved again through an INFERENCE net, which loads either kind"
    # compute_bn_statistics.py adds these tops, and saves the net that it ran: in the test phase, and in LEARN mode.
    if [top.rpartition("-")[2] for top in layer.top[1:]] == ["mean", "var"]:
        if phase == TRAIN:
            return None, "it has the -mean and -var tops of a finalised file, but was saved in the training phase"
        return FINALISED, "its BN layers have the -mean and -var tops that compute_bn_statistics.py adds"
    if phase == TEST:
        return None, "it was saved again through a net in the test phase, which loads either kind"
    if len(layer.top) != 1:
        return None, "its BN layers' tops are neither a snapshot's nor a finalised file's"
    return RAW, "its BN layers are as a solver saves them, in LEARN mode and without -mean and -var tops"


def refuse_stock_weights(saved: Sequence[SavedLayer], path: Path) -> None:
    if stock := next((layer for layer in saved if layer.type == "BatchNorm"), None):
        raise IrisMaskError(
            f"{path} has stock Caffe's BatchNorm layer {stock.name!r}, where SegNet's fork has BN. "
            "If irismask trained it, give its run's folder to --model instead."
        )
