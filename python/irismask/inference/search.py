"""How `lite` finds every eye: candidates from the whole frame or from tiles, each confirmed in a close crop."""

from collections.abc import Iterable
from dataclasses import dataclass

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
_TILE_ZOOMS = (2.7, 7.3)
"""Against the net's longer side. The finest shows an iris of 0.8% of the image's longer side."""
_FINEST_SCALE = 0.8
_SMALLEST_IRIS = 7
"""In the image's pixels."""
_FAINT, _FAINT_IN_TILE = 0.1, 0.3
"""The probabilities that earn a closer crop."""
_MOST_FAILURES, _MOST_FAILURES_IN_TILES, _MOST_CLOSE_UPS = 3, 8, 2
_SURE, _SURE_OF_MORE, _BEYOND_DOUBT = 0.7, 0.88, 0.94
"""The confidence for the frame's first eye to count; for any other, of which there are many more chances to be
false; and for one pass to be enough."""


@dataclass(frozen=True)
class _Find:
    iris: Candidate
    eye: DrawnEye


def find_eyes(cropper: Cropper, zooms: Iterable[float] = _TILE_ZOOMS) -> list[DrawnEye]:
    finds: list[_Find] = []
    whole = cropper.whole()
    _confirm_each(cropper, [(whole, each) for each in whole.maps.candidates(_FAINT)], finds, in_tiles=False)
    side = whole.side
    for zoom in zooms:
        scale = max(max(cropper.image_size) / (zoom * max(cropper.net_size)), _FINEST_SCALE)
        tile_side = scale * min(cropper.net_size)
        if any(find.iris.diameter >= _PLAINLY_SEEN * side for find in finds) or tile_side > side / 1.6:
            break
        side = tile_side
        seen = [(tile, each) for tile in cropper.tiles(scale) for each in tile.maps.candidates(_FAINT_IN_TILE)]
        _confirm_each(cropper, sorted(seen, key=lambda pair: -pair[1].peak), finds, in_tiles=True)
    return [find.eye for find in finds]


def follow_eyes(cropper: Cropper, last: Iterable[DrawnEye]) -> list[DrawnEye]:
    """In a recording, the eyes that were last seen stand in for the first pass, unless one is not found again."""
    finds: list[_Find] = []
    irises = [iris for eye in last for iris in eye.near.candidates(0.5)[:1]]
    for before in irises:
        crop = cropper.around(before.centre, before.diameter / _CLOSE_UP)
        iris = next(filter(before.overlaps, crop.maps.candidates(0.5)), None)
        if iris is None or any(iris.overlaps(other.iris) for other in finds):
            break
        near = crop.maps.within(iris.surroundings)
        # An eye that was just here needs no mirror image to show that it is one.
        is_sure = expected_f1(near.visible) >= _SURE_OF_MORE and near.iris.max() > 0.5
        if (
            is_sure
            and _WELL_FRAMED[0] <= iris.diameter / crop.side <= _WELL_FRAMED[1]
            and not _is_cut_off(crop.maps, iris)
        ):
            finds.append(_Find(iris, DrawnEye(near, crop.maps, crop.maps)))
        elif find := _confirm(cropper, crop, iris, is_extra=False, is_in_tile=False):
            finds.append(find)
    if irises and len(finds) == len(irises):
        return [find.eye for find in finds]
    is_large = any(iris.diameter >= _PLAINLY_SEEN * max(cropper.image_size) for iris in irises)
    return find_eyes(cropper, () if is_large else _TILE_ZOOMS)


def _confirm_each(
    cropper: Cropper, seen: Iterable[tuple[Crop, Candidate]], finds: list[_Find], *, in_tiles: bool
) -> None:
    failed: list[Candidate] = []

    def is_new(candidate: Candidate) -> bool:
        return not any(candidate.overlaps(find.iris) for find in finds)

    for crop, candidate in seen:
        if len(failed) >= (_MOST_FAILURES_IN_TILES if in_tiles else _MOST_FAILURES):
            break
        is_extra = in_tiles or bool(finds)
        if not is_new(candidate) or (is_extra and candidate.peak < _FAINT_IN_TILE):
            continue
        if in_tiles and any(map(candidate.overlaps, failed)):
            continue
        find = _confirm(cropper, crop, candidate, is_extra=is_extra, is_in_tile=in_tiles)
        if find and is_new(find.iris):
            finds.append(find)
        else:
            failed.append(candidate)


def _confirm(cropper: Cropper, first: Crop, candidate: Candidate, *, is_extra: bool, is_in_tile: bool) -> _Find | None:
    found = _close_up(cropper, first, candidate)
    if found is None:
        return None
    crop, iris = found
    if is_extra and iris.diameter < _SMALLEST_IRIS:
        return None
    if is_in_tile or expected_f1(crop.maps.within(iris.surroundings).iris) < _BEYOND_DOUBT:
        crop.add_mirror_image()
    near = crop.maps.within(iris.surroundings)
    if expected_f1(near.visible) < (_SURE_OF_MORE if is_extra else _SURE) or near.iris.max() <= 0.5:
        return None
    # The corners of the eye lie beyond a close crop.
    wide = first
    if is_in_tile or (near.has_shapes and iris.diameter < _PLAINLY_SEEN * first.side):
        wide = cropper.around(iris.centre, iris.diameter / _WITH_CORNERS)
    if is_extra and expected_f1(wide.maps.within(iris.surroundings).visible) < _SURE:
        return None
    return _Find(iris, DrawnEye(near, crop.maps, wide.maps))


def _close_up(cropper: Cropper, crop: Crop, candidate: Candidate) -> tuple[Crop, Candidate] | None:
    if candidate.diameter >= _LARGE_ENOUGH * crop.side and not _is_cut_off(crop.maps, candidate):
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
        if _WELL_FRAMED[0] <= candidate.diameter / crop.side <= _WELL_FRAMED[1] and not _is_cut_off(
            crop.maps, candidate
        ):
            break
    return crop, candidate


def _is_cut_off(maps: Maps, candidate: Candidate) -> bool:
    """Whether a good part of the whole limbus lies beyond the maps."""
    if not maps.has_shapes:
        return False
    limbus = maps.within(candidate.surroundings).cells[Map.LIMBUS] > 0.5
    longest = max(edge.sum() for edge in (limbus[0], limbus[-1], limbus[:, 0], limbus[:, -1]))
    return bool(longest * maps.cell[0] > 0.5 * candidate.diameter)
