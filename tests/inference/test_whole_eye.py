"""The bundled lite on fresh renderings of the eyes that one ring cannot describe."""

import math
from dataclasses import replace

import numpy as np
import pytest

import irismask
from irismask.data.frames import Size, resize_image
from irismask.data.rendered import render_clutter, render_eye, render_labelled
from irismask.data.rendered.anatomy import Lighting, draw_person, draw_pose
from irismask.data.rendered.fields import to_image
from irismask.data.rendered.painting import paint_eye
from irismask.geometry.shapes import Circle
from irismask.maps import Map
from irismask.metrics import Confusion

SEEDS, SIZE = range(3_000_000, 3_000_008), Size(320, 240)


def painted(seed, change=lambda pose: pose, **lighting):
    rng = np.random.default_rng(seed)
    person = draw_person(rng)
    pose = change(draw_pose(rng, person, SIZE))
    scene, mask = paint_eye(rng, person, pose, Lighting(**lighting), SIZE)
    return to_image(scene), mask, pose


def f1(mask, truth):
    return Confusion.between(mask, truth).scores()["f1"] or 0


def is_near(found, true, share=0.1):
    return found is not None and math.dist(found, true) < share * true.r


def most(outcomes):
    return np.mean(list(outcomes)) >= 7 / 8


def test_a_widely_dilated_pupil_is_found_whole():
    eyes = (
        painted(seed, lambda pose: replace(pose, pupil=Circle(*pose.limbus[:2], 0.85 * pose.limbus.r)))
        for seed in SEEDS
    )
    assert most(is_near(irismask.segment(image).pupil, pose.pupil) for image, _, pose in eyes)


def test_a_bright_pupil_is_a_pupil():
    eyes = (painted(seed, pupil=0.9) for seed in SEEDS)
    assert most(is_near(irismask.segment(image).pupil, pose.pupil, 0.15) for image, _, pose in eyes)


def test_a_pupil_behind_the_lid_is_none():
    def lowered(pose):
        pupil = pose.pupil._replace(r=0.25 * pose.limbus.r)
        upper, lower = (lid.item() for lid in pose.lids(np.array([pupil.x])))
        return replace(pose, pupil=pupil, closure=min((pupil.y + pupil.r - upper) / (lower - upper), 0.95))

    results = [irismask.segment(painted(seed, lowered)[0]) for seed in SEEDS]
    assert [result.pupil for result in results] == [None] * len(SEEDS)
    assert any(result.status == "ok" for result in results)


def test_a_sideways_eye_is_segmented():
    eyes = map(render_eye, SEEDS)
    assert most(f1(irismask.segment(np.rot90(eye.image)).mask, np.rot90(eye.mask)) > 0.9 for eye in eyes)


def test_the_limbus_goes_on_beyond_the_frame():
    eyes = map(render_eye, SEEDS)
    assert most(
        is_near(irismask.segment(eye.image[:, : round(eye.limbus.x + 0.45 * eye.limbus.r)]).limbus, eye.limbus, 0.15)
        for eye in eyes
    )


def test_frames_side_by_side_give_two_eyes():
    left, right = render_eye(SEEDS[0]), render_eye(SEEDS[1])
    first, second = irismask.segment(np.hstack([left.image, right.image])).eyes
    assert is_near(first.limbus, left.limbus)
    assert is_near(second.limbus, right.limbus._replace(x=right.limbus.x + 320))


def test_small_eyes_are_found_in_a_large_picture():
    picture = np.full((1500, 2000), 160, np.uint8)
    eye = render_eye(SEEDS[2])
    for left in (900, 1060):
        picture[600:660, left : left + 80] = resize_image(eye.image, Size(80, 60))
    places = [each.limbus[:2] for each in irismask.segment(picture).eyes]
    expected = [(left + eye.limbus.x / 4, 600 + eye.limbus.y / 4) for left in (900, 1060)]
    assert np.array(places) == pytest.approx(np.array(expected), abs=2.5)


def test_tiles_find_no_eye_among_other_things():
    assert most(not irismask.segment(render_clutter(seed, Size(640, 480))).eyes for seed in SEEDS)


def test_the_opening_is_drawn_and_errors_fall_as_confidence_rises():
    rated, openings = [], []
    for image, labels in map(render_labelled, range(3_000_000, 3_000_040)):
        result = irismask.segment(image)
        openings.append(f1(result.opening, labels.region(Map.OPENING)))
        if result.eyes:
            rated.append((result.confidence, f1(result.mask, labels.region(Map.IRIS))))
    worse, middling, better = (np.mean(third[:, 1]) for third in np.array_split(np.array(sorted(rated)), 3))
    assert worse < middling < better
    assert np.median(openings) > 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_an_eye_on_its_side_is_known_for_one(seed):
    image = render_eye(seed).image
    assert [irismask.segment(np.rot90(image, turns)).drawn[0].is_sideways() for turns in (0, 1)] == [False, True]
