"""How `lite` finds every eye: candidates from the whole frame or from tiles, each confirmed in a close crop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from irismask.inference.crops import Crop, Cropper
from irismask.inference.drawn import DrawnEye
from irismask.inference.maps import Candidate, Maps, expected_f1
from irismask.maps import Map

# An iris's diameter, as a share of the net's shorter side.
_LARGE_ENOUGH, _CLOSE_UP, _WELL_FRAMED, _WITH_CORNERS = 0.5, 0.6, (0.42, 0.8), 0.27
_SMALLEST_SHARE = 0.08
"""A faint candidate is often only a part of its iris, so no step closer assumes a smaller one."""
_PLAINLY_SEEN = 0.12
"""Where one iris is this large, others of about its size have been seen too, and no finer tiles are needed."""
_TILE_ZOOMS = (2.7, 6.2)
"""Against the net's longer side. The finest shows an iris of 1% of the image's longer side."""
_WORTH_A_GLANCE = 2.5
"""The image's pixels for each of the net's. A smaller image is mostly a close-up, which takes one pass."""
_PLAIN_AT_A_GLANCE, _CORE_AT_A_GLANCE = 0.8, 0.6
_FINEST_SCALE, _LEAST_ZOOM = 0.8, 1.3
_SMALLEST_IRIS = 7
"""In the image's pixels."""
_FAINT, _FAINT_IN_TILE = 0.1, 0.3
"""The probabilities that earn a closer crop."""
_MOST_FAILURES, _MOST_FAILURES_IN_TILES, _MOST_CLOSE_UPS = 3, 8, 2
_SURE_OF_IRIS, _BEYOND_DOUBT = 0.7, 0.94
"""The confidence for an iris without other maps to count, and for one pass to be enough."""
_SURE_BY_SIZE = {0.1: 0.89, 0.3: 0.79, 0.6: 0.79, 0.7: 0.89}
"""The least confidence in the iris with its pupil, by its share of the image's longer side. A picture offers many
more chances for a small false eye, or a further one, than for a large one. One that fills the frame has no lids or
sclera to vouch for it."""
_RING_ALLOWANCE = 0.04
"""How much less the mean of that and the iris's own confidence may be. A lash line or a button has no clear ring."""
_SURE_OF_PARTNER, _FARTHEST_PARTNER = 0.81, 9
"""For an iris of a found one's size, within so many diameters of it. A face's are five or six apart."""
_SURE_OF_UPRIGHT, _SURE_OF_TURNED, _TURNING_GAIN = 0.965, 0.85, 0.01


@dataclass(frozen=True)
class _Find:
    iris: Candidate
    eye: DrawnEye


def find_eyes(cropper: Cropper, zooms: Iterable[float] = _TILE_ZOOMS) -> list[DrawnEye]:
    if cropper.whole_scale >= _WORTH_A_GLANCE and (finds := _at_a_glance(cropper)):
        return [find.eye for find in finds]
    whole = cropper.whole()
    finds = _in_whole_frame(cropper, whole)
    if whole.maps.has_shapes and _may_be_sideways(whole, finds):
        # The net knows turned eyes, but draws upright ones better.
        turned = (_in_whole_frame(each, each.whole()) for each in map(cropper.turned, (1, 3)))
        best = max(turned, key=_confidence)
        if _confidence(best) > max(_confidence(finds) + _TURNING_GAIN, _SURE_OF_TURNED):
            finds = best
    side = whole.side
    for zoom in zooms:
        scale = max(max(cropper.image_size) / (zoom * max(cropper.net_size)), _FINEST_SCALE)
        if finds:
            scale = max(scale, max(find.iris.diameter for find in finds) / (_PLAINLY_SEEN * min(cropper.net_size)))
        tile_side = scale * min(cropper.net_size)
        has_both_eyes = sum(find.iris.diameter >= _PLAINLY_SEEN / 2 * side for find in finds) > 1
        if has_both_eyes or tile_side > side / _LEAST_ZOOM:
            break
        side = tile_side
        seen = [(tile, each) for tile in cropper.tiles(scale) for each in tile.maps.candidates(_FAINT_IN_TILE)]
        _confirm_each(cropper, sorted(seen, key=lambda pair: -pair[1].peak), finds, in_tiles=True)
    return [find.eye for find in finds]


def follow_eyes(cropper: Cropper, last: Iterable[DrawnEye]) -> list[DrawnEye]:
    """In a recording, the eyes that were last seen stand in for the first pass, unless one is not found again."""
    finds: list[_Find] = []
    seen = [(iris, eye.turns) for eye in last for iris in eye.near.candidates(0.5)[:1]]
    irises = [iris for iris, _ in seen]
    for before, turns in seen:
        upright = cropper.turned(turns) if turns else cropper
        crop = upright.around(before.centre, before.diameter / _CLOSE_UP)
        iris = next(filter(before.overlaps, crop.maps.candidates(0.5)), None)
        if iris is None or any(iris.overlaps(other.iris) for other in finds):
            break
        near = crop.maps.within(iris.surroundings)
        # An eye that was just here needs no mirror image to show that it is one.
        is_sure = expected_f1(near.visible) >= max(_SURE_BY_SIZE.values()) and near.iris.max() > 0.5
        if (
            is_sure
            and _WELL_FRAMED[0] <= iris.diameter / crop.side <= _WELL_FRAMED[1]
            and not _is_cut_off(crop.maps, iris)
        ):
            finds.append(_Find(iris, DrawnEye(near, crop.maps, crop.maps, turns)))
        elif find := _confirm(upright, crop, iris, (), is_in_tile=False):
            finds.append(find)
    if irises and len(finds) == len(irises):
        return [find.eye for find in finds]
    is_large = any(iris.diameter >= _PLAINLY_SEEN * max(cropper.image_size) for iris in irises)
    return find_eyes(cropper, () if is_large else _TILE_ZOOMS)


def _at_a_glance(cropper: Cropper) -> list[_Find]:
    """In a sensor's frame, a first pass of a quarter of the size can locate the eye. Nothing if in any doubt."""
    glance = cropper.glancing().whole()
    seen = glance.maps.candidates(_FAINT_IN_TILE)
    if any(each.diameter < _PLAINLY_SEEN * glance.side or each.peak < _PLAIN_AT_A_GLANCE for each in seen):
        return []
    finds: list[_Find] = []
    # At this size the net draws a limbus too large to frame a crop by.
    cores = glance.maps.candidates(_CORE_AT_A_GLANCE, with_limbus=False)
    _confirm_each(cropper, [(glance, each) for each in cores], finds, in_tiles=False)
    return finds if len(finds) == len(seen) and not _may_be_sideways(glance, finds) else []


def _in_whole_frame(cropper: Cropper, whole: Crop) -> list[_Find]:
    finds: list[_Find] = []
    _confirm_each(cropper, [(whole, each) for each in whole.maps.candidates(_FAINT)], finds, in_tiles=False)
    return finds


def _confidence(finds: list[_Find]) -> float:
    return max((expected_f1(find.eye.near.iris) for find in finds), default=0)


def _may_be_sideways(whole: Crop, finds: list[_Find]) -> bool:
    """Level lids leave an iris wider than it is high."""
    if not finds:
        return bool(whole.maps.visible.max() > _FAINT)
    shown = finds[0].eye.near.visible > 0.5
    is_level = shown.any(axis=0).sum() > 1.03 * shown.any(axis=1).sum()
    return not is_level and _confidence(finds) < _SURE_OF_UPRIGHT


def _confirm_each(
    cropper: Cropper, seen: Iterable[tuple[Crop, Candidate]], finds: list[_Find], *, in_tiles: bool
) -> None:
    failed: list[tuple[Crop, Candidate]] = []
    known = len(finds)

    def is_new(candidate: Candidate) -> bool:
        return not any(candidate.overlaps(find.iris) for find in finds)

    def adds_find(crop: Crop, candidate: Candidate) -> bool:
        find = _confirm(cropper, crop, candidate, finds, is_in_tile=in_tiles)
        if not (find and is_new(find.iris)):
            return False
        finds.append(find)
        return True

    for crop, candidate in seen:
        if len(failed) >= (_MOST_FAILURES_IN_TILES if in_tiles else _MOST_FAILURES):
            break
        is_extra = in_tiles or bool(finds)
        if not is_new(candidate) or (is_extra and candidate.peak < _FAINT_IN_TILE):
            continue
        if in_tiles and any(candidate.overlaps(other) for _, other in failed):
            continue
        if not adds_find(crop, candidate):
            failed.append((crop, candidate))
    # Less is asked of an eye beside a like one, which may have been found only after it had failed.
    for crop, candidate in failed if len(finds) == known + 1 else ():
        is_near = abs(candidate.centre - finds[-1].iris.centre) < _FARTHEST_PARTNER * finds[-1].iris.diameter
        if is_near and is_new(candidate) and adds_find(crop, candidate):
            break


def _confirm(
    cropper: Cropper, first: Crop, candidate: Candidate, others: Sequence[_Find], *, is_in_tile: bool
) -> _Find | None:
    is_extra = is_in_tile or bool(others)
    found = _close_up(cropper, first, candidate)
    if found is None:
        return None
    crop, iris = found
    if is_extra and iris.diameter < _SMALLEST_IRIS:
        return None
    if is_in_tile or expected_f1(crop.maps.within(iris.surroundings).iris) < _BEYOND_DOUBT:
        crop.add_mirror_image()
    near = crop.maps.within(iris.surroundings)
    share = 0 if is_extra else iris.diameter / max(cropper.image_size)
    least = float(np.interp(share, list(_SURE_BY_SIZE), list(_SURE_BY_SIZE.values())))
    least = least if near.has_shapes or is_extra else _SURE_OF_IRIS
    if any(_are_a_pair(iris, other.iris) for other in others):
        least = _SURE_OF_PARTNER
    of_disc, of_iris = expected_f1(near.visible), expected_f1(near.iris)
    if of_disc < least or (near.has_shapes and (of_disc + of_iris) / 2 < least - _RING_ALLOWANCE):
        return None
    # The corners of the eye lie beyond a close crop.
    wide = first
    if is_in_tile or (near.has_shapes and iris.diameter < _WITH_CORNERS / 1.5 * first.side):
        wide = (cropper.glancing() if first.is_glance else cropper).around(iris.centre, iris.diameter / _WITH_CORNERS)
    # What passes for an eye close up seldom does among its surroundings too.
    if (is_extra or near.has_shapes) and expected_f1(wide.maps.within(iris.surroundings).visible) < least:
        return None
    return _Find(iris, DrawnEye(near, crop.maps, wide.maps, cropper.turns))


def _are_a_pair(one: Candidate, other: Candidate) -> bool:
    smaller, larger = sorted((one.diameter, other.diameter))
    return larger < 1.3 * smaller and abs(one.centre - other.centre) < _FARTHEST_PARTNER * larger


def _close_up(cropper: Cropper, crop: Crop, candidate: Candidate) -> tuple[Crop, Candidate] | None:
    if candidate.diameter >= _LARGE_ENOUGH * crop.side and not (crop.is_glance or _is_cut_off(crop.maps, candidate)):
        return crop, candidate
    for _ in range(_MOST_CLOSE_UPS):
        diameter = max(candidate.diameter, _SMALLEST_SHARE * crop.side)
        centre = candidate.centre
        crop = cropper.around(centre, diameter / _CLOSE_UP)
        near = [
            each for each in crop.maps.candidates(0.5) if abs(each.centre - centre) < 0.5 * (diameter + each.diameter)
        ]
        if not near:
            return None
        candidate = near[0]
        is_well_sized = _WELL_FRAMED[0] <= candidate.diameter / crop.side <= _WELL_FRAMED[1]
        if is_well_sized and not _is_cut_off(crop.maps, candidate):
            break
    return crop, candidate


def _is_cut_off(maps: Maps, candidate: Candidate) -> bool:
    """Whether a good part of the whole limbus lies beyond the maps."""
    if not maps.has_shapes:
        return False
    limbus = maps.within(candidate.surroundings).cells[Map.LIMBUS] > 0.5
    longest = max(edge.sum() for edge in (limbus[0], limbus[-1], limbus[:, 0], limbus[:, -1]))
    return bool(longest * maps.cell[0] > 0.5 * candidate.diameter)
