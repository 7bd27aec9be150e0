# -*- coding: utf-8 -*-
"""YOLOv2's region layer for one class: reading boxes from a net's output, and the loss.

Caffe imports this file as a Python layer, in an interpreter that may be Python 2.7, so it needs only numpy.
A box is (x, y, width, height) of its centre and size, as shares of the image.
"""

from __future__ import division

import numpy as np

MYPY = False
if MYPY:
    from typing import Any

try:
    from caffe import Layer
except ImportError:
    Layer = object

ANCHORS = np.array([(1.08, 1.19), (3.42, 4.41), (6.63, 11.38), (9.42, 5.11), (16.62, 10.52)])  # in cells
CHANNELS = 6 * len(ANCHORS)  # tx, ty, tw, th, confidence and class; one class's softmax is always 1
_OBJECT_WEIGHT, _PRIOR_WEIGHT, _PRIOR_IMAGES, _WAIVED_ABOVE = 5, 0.01, 12800, 0.6
_WARM_UP_FACTOR = 0.1
_SQUASHED = np.array([True, True, False, False, True]).reshape(5, 1, 1)


def activate(output):
    # type: (Any) -> Any
    """N × anchor × 5 × rows × columns: σ(tx), σ(ty), tw, th and σ(confidence)."""
    raw = output.reshape((len(output), len(ANCHORS), 6) + output.shape[2:])[:, :, :5].astype(np.float64)
    return np.where(_SQUASHED, (1 + np.tanh(raw / 2)) / 2, raw)


def decode(activated):
    # type: (Any) -> Any
    """One image's boxes, as 4 × anchor × rows × columns."""
    rows, columns = activated.shape[2:]
    row, column = np.indices((rows, columns))
    sizes = ANCHORS[:, :, None, None] * np.exp(np.minimum(activated[:, 2:4], 20))
    return np.array(
        [
            (column + activated[:, 0]) / columns,
            (row + activated[:, 1]) / rows,
            sizes[:, 0] / columns,
            sizes[:, 1] / rows,
        ]
    )


def overlap(boxes, box):
    # type: (Any, Any) -> Any
    """Intersection over union."""
    width, height = (
        np.minimum(boxes[axis] + boxes[axis + 2] / 2, box[axis] + box[axis + 2] / 2)
        - np.maximum(boxes[axis] - boxes[axis + 2] / 2, box[axis] - box[axis + 2] / 2)
        for axis in (0, 1)
    )
    common = np.maximum(width, 0) * np.maximum(height, 0)
    return common / (boxes[2] * boxes[3] + box[2] * box[3] - common)


def box_around(mask):
    # type: (Any) -> Any
    """None if the mask is empty."""
    columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    if not len(rows):
        return None
    start, end = np.array([columns[0], rows[0]]), np.array([columns[-1], rows[-1]]) + 1
    return np.concatenate([(start + end) / 2, end - start]) / np.tile(mask.shape[::-1], 2)


def assign(activated, labels, images_seen):
    # type: (Any, Any, float) -> tuple[Any, Any]
    """A goal and a weight for each activated value. The gradient treats both as constants."""
    goals, weights = np.zeros_like(activated), np.zeros_like(activated)
    goals[:, :, :2] = 0.5
    weights[:, :, :4] = _PRIOR_WEIGHT * (images_seen < _PRIOR_IMAGES)
    weights[:, :, 4] = 1
    grid = np.array(activated.shape[:2:-1])
    for image, label in enumerate(labels):
        box = box_around(label[0])
        if box is None:
            continue
        overlaps = overlap(decode(activated[image]), box)
        weights[image, :, 4] = overlaps <= _WAIVED_ABOVE
        centre, size = box[:2] * grid, box[2:] * grid
        column, row = centre.astype(int)
        anchor = np.argmax(overlap([0, 0, ANCHORS[:, 0], ANCHORS[:, 1]], [0, 0, size[0], size[1]]))
        chosen = np.s_[image, anchor, :, row, column]
        goals[chosen] = np.r_[centre % 1, np.log(size / ANCHORS[anchor]), overlaps[anchor, row, column]]
        weights[chosen] = [2 - box[2] * box[3]] * 4 + [_OBJECT_WEIGHT]
    return goals, weights


def squared_error(output, goals, weights):
    # type: (Any, Any, Any) -> tuple[float, Any]
    """Half the weighted squared error of an image, on average, and its gradient with respect to the output."""
    activated = activate(output)
    errors = activated - goals
    gradient = np.zeros(activated.shape[:2] + (6,) + activated.shape[3:], np.float32)
    gradient[:, :, :5] = weights * errors * np.where(_SQUASHED, activated * (1 - activated), 1) / len(output)
    return float((weights * errors**2).sum()) / 2 / len(output), gradient.reshape(output.shape)


def region_loss(output, labels, images_seen, warm_up_images):
    # type: (Any, Any, float, float) -> tuple[float, Any]
    """Caffe's rate policies cannot rise, so Darknet's slow first steps are made by shrinking the gradient."""
    loss, gradient = squared_error(output, *assign(activate(output), labels, images_seen))
    return loss, gradient * np.float32(_WARM_UP_FACTOR if images_seen < warm_up_images else 1)


class RegionLoss(Layer):  # type: ignore[misc]
    """Its `param_str` is the images of the warm-up. Its one blob counts images, so that a snapshot holds the count."""

    def setup(self, bottom, top):
        # type: (Any, Any) -> None
        self.blobs.add_blob(1)

    def reshape(self, bottom, top):
        # type: (Any, Any) -> None
        top[0].reshape(1)

    def forward(self, bottom, top):
        # type: (Any, Any) -> None
        seen = self.blobs[0].data
        top[0].data[0], self.gradient = region_loss(bottom[0].data, bottom[1].data, seen[0], float(self.param_str))
        seen += len(bottom[0].data)

    def backward(self, top, propagate_down, bottom):
        # type: (Any, Any, Any) -> None
        bottom[0].diff[...] = self.gradient * top[0].diff[0]
