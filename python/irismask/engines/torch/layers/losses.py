"""Cross-entropy losses."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from irismask.engines.checks import require
from irismask.engines.torch.layers.operation import Operation, Setup

_FLT_MIN = 2.0**-126
_LOG_THRESHOLD = 1e-20


def softmax_with_loss(setup: Setup) -> Operation:
    def label_terms(logs: Tensor, labels: Tensor) -> Tensor:
        return logs.gather(1, labels)

    return _loss(setup, setup.axis(setup.layer.softmax_param.axis), _FLT_MIN, label_terms)


def infogain_loss(setup: Setup) -> Operation:
    axis = setup.axis(setup.layer.infogain_loss_param.axis)
    classes, given = setup.bottoms[0][axis], setup.bottoms[2]
    require(math.prod(given) == classes**2, f"{classes} classes need a {classes}×{classes} matrix, not {given}.")

    def weighted_terms(logs: Tensor, labels: Tensor, matrix: Tensor) -> Tensor:
        rows = matrix.detach().reshape(classes, classes).T.expand(len(logs), -1, -1)
        return (logs * rows.gather(2, labels.expand_as(logs))).sum(1, keepdim=True)

    return _loss(setup, axis, _LOG_THRESHOLD, weighted_terms)


def sigmoid_cross_entropy(setup: Setup) -> Operation:
    settings, (shape, target_shape) = setup.layer.loss_param, setup.bottoms
    count = math.prod(shape)
    require(math.prod(target_shape) == count, f"targets of shape {target_shape} do not fit scores of shape {shape}.")
    require(not settings.HasField("ignore_label"), "the torch engine lacks the field `ignore_label` here.")
    # This layer alone divides by the batch size unless told otherwise.
    mode = settings.normalization if settings.HasField("normalization") else settings.BATCH_SIZE
    divisor = {settings.BATCH_SIZE: shape[0], settings.NONE: 1}.get(mode, count)

    def run(scores: Tensor, targets: Tensor) -> Tensor:
        targets = targets.detach().float().reshape(shape)
        return functional.binary_cross_entropy_with_logits(scores.float(), targets, reduction="sum") / divisor

    return Operation(run, [()])


def _loss(setup: Setup, axis: int, floor: float, terms_of: Callable[..., Tensor]) -> Operation:
    """`terms_of` takes log-probabilities as outer × class × inner, and labels as outer × 1 × inner."""
    settings, (shape, label_shape, *_) = setup.layer.loss_param, setup.bottoms
    outer, classes, inner = math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])
    require(
        math.prod(label_shape) == outer * inner, f"labels of shape {label_shape} do not fit scores of shape {shape}."
    )
    divisor = {settings.BATCH_SIZE: outer, settings.NONE: 1}.get(settings.normalization, outer * inner)

    def run(scores: Tensor, label_blob: Tensor, *others: Tensor) -> Tensor:
        logs = scores.float().reshape(outer, classes, inner).log_softmax(1)
        # Caffe puts a floor under the probability in the loss that it reports, but not in the gradient.
        logs = logs + (math.log(floor) - logs.detach()).clamp_(min=0)
        labels = label_blob.reshape(outer, 1, inner).long()
        if not settings.HasField("ignore_label"):
            return -terms_of(logs, labels, *others).sum() / divisor
        counted = labels != settings.ignore_label
        total = -(terms_of(logs, torch.where(counted, labels, 0), *others) * counted).sum()
        return total / (counted.sum().clamp(min=1) if settings.normalization == settings.VALID else divisor)

    return Operation(run, [()])
