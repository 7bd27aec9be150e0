"""Augmentation moves the label with the image, and a batch depends only on the seed and its number."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from irismask.data.augmentation import AUGMENTATIONS, appearance, blinks, cameras, occlusions, views
from irismask.data.augmentation.ahead import drawn_ahead
from irismask.data.augmentation.scenes import Scene
from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.labels.deriving import from_iris
from irismask.data.rendered import render_eye
from irismask.maps import Map
from irismask.metrics import Confusion

SIZE = Size(96, 64)


def ring(x, y):
    """Off centre and open on one side, so that a shift or a missed mirroring shows."""
    return cv2.ellipse(np.zeros((150, 200), np.uint8), (x, y), (40, 30), 0, 40, 360, 255, 18)


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    """Each picture is its own mask."""
    paths = [tmp_path_factory.mktemp("rings") / "ring.png" for _ in range(4)]
    for number, path in enumerate(paths):
        write_png(path, ring(70 + 20 * number, 70))
    return [Sample(path, path, None) for path in paths]


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_a_batch_depends_on_its_number_and_the_seed_alone(name, rings):
    first, again, other = (AUGMENTATIONS[name](rings, SIZE, 3, seed) for seed in (0, 0, 1))
    batches = [first(number) for number in range(3)]
    assert (batches[2].shape[:2], batches[2].dtype) == ((3, 6 if name == "cameras" else 4), np.uint8)
    np.testing.assert_array_equal(again(2), batches[2])
    assert not np.array_equal(other(2), batches[2])
    assert not np.array_equal(batches[1], batches[2])


@pytest.mark.parametrize("name", ["trimming", "jitter", "placement"])
def test_the_papers_labels_stay_on_their_pixels(name, rings):
    for record in AUGMENTATIONS[name](rings, SIZE, 12, 0)(0):
        picture = record[0] > max(record[0].max() / 2, 128 * (name == "placement"))
        assert Confusion.between(picture & (record[3] != 255), record[3] == 1).scores()["f1"] > 0.85


def test_the_fcn_sees_each_image_and_then_its_mirror_image(rings):
    records = AUGMENTATIONS["trimming"](rings, SIZE, 80, 0)(0)
    whole = [
        (one, two) for one, two in zip(records[::2], records[1::2], strict=True) if max(one[3].max(), two[3].max()) == 1
    ]
    assert whole
    assert all(np.array_equal(one, two[:, :, ::-1]) for one, two in whole)
    assert 0.65 < np.mean([record[3].max() == 255 for record in records]) < 0.95


def test_the_detectors_input_changes_size_every_640_images(rings):
    feed = AUGMENTATIONS["placement"](rings, Size(416, 416), 1, 0)
    sides = [feed(number).shape[-1] for number in (0, 639, *range(640, 640 * 25, 640))]
    assert sides[0] == sides[1]
    assert len(set(sides)) > 5
    assert set(sides) <= set(range(320, 609, 32))


def painted_eye():
    """Its picture is its iris mask, with a pupil a little brighter than the rest."""
    mask = render_eye(5).mask
    labels = from_iris(mask)
    return Scene.of(mask * np.uint8(255) + labels.region(Map.VISIBLE_PUPIL) * np.uint8(40), labels, with_lid=True)


def agreement(view):
    picture = (view.image > 127) & (view.inside > 0)
    labelled = cv2.resize(view.framed_labels().targets[..., Map.IRIS], Size.of(picture)) > 127
    return Confusion.between(picture, labelled).scores()["f1"]


def test_a_view_puts_the_iris_where_it_says_from_tiny_to_filling():
    disc, rng = cv2.circle(np.zeros((300, 400), np.uint8), (150, 170), 50, 255, -1), np.random.default_rng(0)
    scene = Scene.of(disc, from_iris(disc > 0))
    seen = [views.anywhere(rng, scene, Size(192, 160)) for _ in range(150)]
    whole = [view for view in seen if not (view.image[[0, -1]].any() or view.image[:, [0, -1]].any())]
    for view in whole:
        for plane, cell, slack in ((view.image, 1, 0.15), (view.labels.targets[..., Map.IRIS].copy(), 2, 0.3)):
            moments = cv2.moments(plane)
            centre = [cell * (moments[axis] / moments["m00"] + 0.5) for axis in ("m10", "m01")]
            assert centre == pytest.approx(view.centre, abs=slack)
    shares = [view.diameter / 160 for view in seen]
    assert (len(whole) > 80, min(shares) < 0.1, max(shares) > 1) == (True, True, True)


@pytest.mark.parametrize("change", ["blink", "dilation", "pair", "cut"])
def test_the_labels_follow_what_is_done_to_the_picture(change):
    scene, rng, changed = painted_eye(), np.random.default_rng(0), []
    for _ in range(12):
        before = views.whole(rng, scene, Size(192, 160))
        view = {
            "blink": lambda _: views.whole(rng, blinks.with_lowered_lid(rng, scene), Size(192, 160)),
            "dilation": lambda view: appearance.dilate(rng, view),
            "pair": lambda view: views.paired(replace(view, diameter=50)),
            "cut": lambda view: views.cut_frame(rng, view),
        }[change](before)
        assert agreement(view) > 0.88
        areas = [each.framed_labels().region(Map.IRIS).sum() for each in (view, before)]
        changed.append(abs(areas[0] / areas[1] - 1) > 0.2)
    assert any(changed)


def test_closing_the_lids_leaves_nothing_of_the_iris():
    closed = blinks.with_closed_lids(np.random.default_rng(0), painted_eye())
    assert (closed.labels.targets.any(), (closed.image > 127).any()) == (False, False)


@pytest.mark.parametrize("name", ["cameras", "occlusions", "placement"])
def test_batches_drawn_ahead_by_several_processes_are_the_same(name, rings, monkeypatch):
    for module, count in ((cameras, "_RENDERED_OPEN"), (cameras, "_RENDERED_SHUT"), (occlusions, "_RENDERED_EYES")):
        monkeypatch.setattr(module, count, 2)
    alone, shared = (AUGMENTATIONS[name](rings, SIZE, 2, 0) for _ in range(2))
    with drawn_ahead(shared, start=5, processes=2) as feed:
        for number in (*range(5, 20), 3):
            np.testing.assert_array_equal(feed(number), alone(number))
