"""Finds the wheels of a standing mesh: the round things that it stands on."""

import math
from collections.abc import Iterator

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.loading.wheels.outline import Underside, outline_discs, underside_of
from gabarites.loading.wheels.round_islands import (
    Disc,
    Islands,
    may_reach_the_ground,
    on_the_ground,
    round_islands,
)
from gabarites.vehicle.wheels import Wheel, axles_of, is_one_bogie

# These are shares of a wheel's radius.
_TREAD = (0.8, 1.05)  # how far from the axle the corners of a tyre lie
_COAXIAL = 0.8  # how far off each other's axis the discs of one wheel may lie
_TWIN_GAP = 0.6  # between twin tyres
_SEAM = 0.1  # between the two halves of one tyre
_WIDEST_TYRE = 1.4  # anything wider that lies across the middle is a roller, and counts as two wheels
_ROLLER_END = 0.7  # the width of each of those
_LONGEST_HUB = 0.6  # what stands out farther from a tread is an axle
_THINNEST_TYRE = 0.35  # a thinner disc may be a brake
_FOOTPRINT = 0.7  # how far ahead of and behind its hub a tyre is near the ground
_CLEARANCE = 0.05  # a body that is nearer to the ground than this scrapes it
_AMPLE_CLEARANCE = 0.14
_TWIN_STEER = 4.0  # between the two front axles of a heavy lorry

# These are shares of the vehicle's length.
_MOST_SCRAPING = 0.2  # a stand or a plough may reach the ground over this much
_LITTLE_SCRAPING = 0.06
_SHORTEST_WHEELBASE = 0.2
_LARGEST_BRAKE_DISC = 0.048  # in radius, as are the next three
_LARGEST_BRAKE_DRUM = 0.04
_SMALLEST_BIKE_WHEEL = 0.075
_SMALLEST_TRAILER_WHEEL = 0.03

_LEAST_HEIGHT_SHARE = 0.04  # the largest wheel's radius over the vehicle's height
_LONGEST_CAR = 3.0  # its length over its width

# These are shares of its width.
_NARROWEST_TRACK = 0.25
_TRAILER_TRACK = 0.5
_WIDE_TRACK = 0.6  # a car's track is wider than this, and a railway's narrower


def find_tyres(islands: Islands) -> list[Disc]:
    """Return a disc for each wheel that a mesh in the standing frame rests on."""
    floor = islands.low[1]
    size = islands.size
    if size.min() <= 0:
        return []
    half_heights = (islands.highs - islands.lows)[:, 1] / 2
    discs = round_islands(
        islands, among=may_reach_the_ground(islands.lows[:, 1] - floor, half_heights, size[2])
    )
    underside = underside_of(islands.points, islands.faces, islands.low[2], islands.low[2] + size[2])
    discs += outline_discs(islands, underside, discs)
    hubs = np.array([disc.center[1:] for disc in discs])
    grounded = on_the_ground(hubs, np.array([disc.radius for disc in discs]), floor)
    middle = islands.low[0] + size[0] / 2
    sides = [side for row in grounded for side in _split_wheelset(discs[row], islands, middle)]
    tyres = _merged(sides, middle)
    tyres += list(_fused_opposites(tyres, islands, middle))
    return tyres if tyres and _could_carry(tyres, islands, underside) else []


def _split_wheelset(disc: Disc, islands: Islands, middle: float) -> Iterator[Disc]:
    """Yield the tyres of a disc that holds an axle or half of one as well, or else the disc itself."""
    if disc.width < disc.radius:
        yield disc
        return
    spans = _tread_spans(disc, islands) or [
        (disc.center[0] - disc.width / 2, disc.center[0] + disc.width / 2)
    ]
    if abs(disc.center[0] - middle) > disc.width / 4:
        if disc.axis[0] < 1 or spans[-1][1] - spans[0][0] > disc.width - _LONGEST_HUB * disc.radius:
            yield disc
            return
    elif len(spans) == 1 and disc.width > _WIDEST_TYRE * disc.radius:
        left, right = spans[0]
        end = min(_ROLLER_END * disc.radius, disc.width / 3)
        spans = [(left, left + end), (right - end, right)]
    for left, right in spans:
        if right - left > _SEAM * disc.radius / 2:
            yield disc._replace(center=np.array([(left + right) / 2, *disc.center[1:]]), width=right - left)


def _tread_spans(disc: Disc, islands: Islands) -> list[tuple[float, float]]:
    """Return the stretches along X over which the lowest part of a disc has a tread."""
    faces = islands.faces if disc.island is None else islands.faces[islands.numbers == disc.island]
    offsets = (islands.points[:, 1:] - disc.center[1:]) / disc.radius
    reaches = np.hypot(*offsets.T)
    is_tread = (reaches > _TREAD[0]) & (reaches < _TREAD[1])
    is_lowest = offsets[:, 0] < -_TREAD[0]
    faces = faces[is_tread[faces[:, 0]]]
    across = islands.points[faces[is_tread[faces].all(axis=1) & is_lowest[faces].any(axis=1)], 0]
    if not len(across):
        return []
    order = across.min(axis=1).argsort()
    starts = across.min(axis=1)[order]
    ends = np.maximum.accumulate(across.max(axis=1)[order])
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > _SEAM * disc.radius)
    return list(zip(starts[np.append(0, breaks + 1)].tolist(), ends[np.append(breaks, -1)].tolist()))


def _merged(discs: list[Disc], middle: float) -> list[Disc]:
    """Merge the discs that make one wheel: a tyre with its rim, its flange and its twin."""
    tyres: list[Disc] = []
    for disc in sorted(discs, key=lambda disc: -disc.radius):
        for tyre in [tyre for tyre in tyres if _are_one_wheel(tyre, disc, middle)]:
            tyres = [other for other in tyres if other is not tyre]
            disc = _widened(tyre, disc)
        tyres.append(disc)
    return tyres


def _are_one_wheel(first: Disc, second: Disc, middle: float) -> bool:
    """Return whether two discs share an axis, and lie near enough along it to be parts of one wheel."""
    offset = second.center - first.center
    along = abs(float(offset @ first.axis))
    radius = max(first.radius, second.radius)
    gap = along - (first.width + second.width) / 2
    are_opposite = (first.center[0] - middle) * (second.center[0] - middle) < 0
    off_axis = math.sqrt(max(float(offset @ offset) - along**2, 0))
    return bool(off_axis < _COAXIAL * radius and gap < (_SEAM if are_opposite else _TWIN_GAP) * radius)


def _widened(tyre: Disc, other: Disc) -> Disc:
    """Return the larger of two discs, made wide enough to hold the other if that is of a tyre's size."""
    if other.radius > tyre.radius:
        tyre, other = other, tyre
    if other.radius < _TREAD[0] * tyre.radius:
        return tyre
    along = float((other.center - tyre.center) @ tyre.axis)
    start = min(-tyre.width / 2, along - other.width / 2)
    end = max(tyre.width / 2, along + other.width / 2)
    return tyre._replace(center=tyre.center + (start + end) / 2 * tyre.axis, width=end - start)


def _fused_opposites(tyres: list[Disc], islands: Islands, middle: float) -> Iterator[Disc]:
    """Yield the wheels that are joined to the body, opposite loose ones that have no partner."""
    for tyre in tyres:
        offset = tyre.center[0] - middle
        mirrored = tyre._replace(center=tyre.center - (2 * offset, 0, 0), axis=np.eye(3)[0], island=None)
        if abs(offset) < tyre.width / 2 or any(_are_one_wheel(other, mirrored, middle) for other in tyres):
            continue
        if any(
            abs((left + right) / 2 - mirrored.center[0]) < tyre.width / 2
            for left, right in _tread_spans(mirrored, islands)
        ):
            yield mirrored


def _could_carry(tyres: list[Disc], islands: Islands, underside: Underside) -> bool:
    """Return whether the vehicle could roll on these, as a bare body cannot on its brakes or its silencer."""
    track, _, wheelbase = np.ptp([tyre.center for tyre in tyres], axis=0).tolist()
    width, height, length = islands.size.tolist()
    largest = max(tyres, key=lambda tyre: tyre.radius)
    radius = largest.radius
    is_bike = track < radius and radius > _SMALLEST_BIKE_WHEEL * length
    if radius < _LEAST_HEIGHT_SHARE * height or not (is_bike or track > _NARROWEST_TRACK * width):
        return False

    has_wheelbase = wheelbase > _SHORTEST_WHEELBASE * length
    is_well_clear = _share_scraping(tyres, underside, _AMPLE_CLEARANCE) < _LITTLE_SCRAPING
    if all(tyre.island is None for tyre in tyres):  # an outline is weaker evidence than a round island
        return has_wheelbase and is_well_clear
    is_clear = _share_scraping(tyres, underside, _CLEARANCE) < _MOST_SCRAPING
    if not has_wheelbase:  # a trailer has all its wheels in one place
        return is_clear and track > _TRAILER_TRACK * width and radius > _SMALLEST_TRAILER_WHEEL * length

    is_thin = largest.width < _THINNEST_TYRE * radius
    is_car_like = len(tyres) == 4 and length < _LONGEST_CAR * width and track > _WIDE_TRACK * width
    is_brake_sized = radius < (_LARGEST_BRAKE_DISC if is_thin else _LARGEST_BRAKE_DRUM) * length
    if is_car_like and is_brake_sized:
        return False
    return is_clear or _is_lowest(largest, islands) or not (is_thin or is_brake_sized)


def _is_lowest(tyre: Disc, islands: Islands) -> bool:
    return bool(tyre.bottom - islands.low[1] < _CLEARANCE * tyre.radius)


def _share_scraping(tyres: list[Disc], underside: Underside, clearance: float) -> float:
    """Return the share of the length, away from the tyres, that is within `clearance` radii of the ground."""
    places, heights = underside
    tyres = sorted(tyres, key=lambda tyre: tyre.center[2])
    along = np.array([tyre.center[2] for tyre in tyres])
    radii = np.array([tyre.radius for tyre in tyres])
    ground = np.interp(places, along, [tyre.bottom for tyre in tyres])
    is_away = (np.abs(places[:, None] - along) > _FOOTPRINT * radii).all(axis=1)
    return float(np.mean(is_away & (heights < ground + clearance * radii.max())))


def with_steering(wheels: list[Wheel], length: float) -> tuple[Wheel, ...]:
    """Sort wheels from the front to the rear and from left to right, and let the front ones steer.

    A second axle steers too if it is close behind the first, and two more follow. A lone axle does not, and
    nor do those of a trailer, which lie close together for its `length`.
    """
    axles = axles_of(wheels)
    steering = 0 if is_one_bogie(wheels, length) else 1
    if (
        steering
        and len(axles) > 3
        and _hub_of(axles[0])[2] - _hub_of(axles[1])[2] < _TWIN_STEER * axles[0][0].radius
    ):
        steering = 2
    return tuple(wheel._replace(steers=row < steering) for row, axle in enumerate(axles) for wheel in axle)


def _hub_of(axle: list[Wheel]) -> Floats:
    return axle[0].center
