"""The underside of a standing mesh as it is seen from the side, and the circles that fit it.

These circles find the wheels that are no island: those fused to the body, or made of many scraps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Indices, Indices2, Mask
from gabarites.loading.wheels.round_islands import LARGEST_WHEEL, SMALLEST_WHEEL, Disc, Islands

_STATIONS = 1024
_HIGHEST_FOOT = 0.02  # of the length, above the lowest point: a tilted vehicle has one end in the air
_FOOT_SPAN = 12  # stations: a foot is the lowest place within this many, either way
_MOST_FEET = 16
_TRIAL_SPANS = np.geomspace(0.006, 0.2, 10)  # of the length: how far from a foot a circle's other points lie
_ON_CIRCLE = 0.02  # of the radius
_EXACTLY_ON_CIRCLE = 0.003
_SECTORS = 36
_LEAST_SECTORS = 4  # any three corners lie on some circle
_HIDDEN_CORNER_WORTH = 0.25  # a corner behind the body may lie on the circle by chance
_BARE_ARC = np.sin(np.radians(np.linspace(-30, 30, 9)))  # this much of a tyre must show below the body
_TYRE_BAND = (0.86, 1.04)  # of the radius: a hexagon's sides, and a rough tread
_MOST_CORNERS = 2000


class Underside(NamedTuple):
    """The least height of a mesh at evenly spaced places along Z. It is infinite where there is nothing."""

    places: Floats
    heights: Floats


def underside_of(points: Floats, faces: Indices, start: float, end: float) -> Underside:
    """Trace the underside of the triangles from `start` to `end` along Z."""
    places = np.linspace(start, end, _STATIONS)
    heights = np.full(_STATIONS, np.inf)
    if end > start:
        _lower(points, faces, float(start), float(places[1] - places[0]), heights)
    return Underside(places, heights)


@kernel(KernelGroup.LOAD)
def _lower(points: Floats2, faces: Indices2, start: float, step: float, heights: Floats1) -> None:
    """Lower the height at each station to that of every edge which crosses it."""
    for face in range(len(faces)):
        for corner in range(3):
            a = faces[face, corner]
            b = faces[face, (corner + 1) % 3]
            if points[a, 2] > points[b, 2]:
                a, b = b, a
            first = (points[a, 2] - start) / step
            last = (points[b, 2] - start) / step
            if last > first:
                slope = (points[b, 1] - points[a, 1]) / (last - first)
                for station in range(max(math.ceil(first), 0), min(math.floor(last) + 1, len(heights))):
                    heights[station] = min(heights[station], points[a, 1] + slope * (station - first))


def outline_discs(islands: Islands, underside: Underside, known: Sequence[Disc]) -> list[Disc]:
    """Return a disc for each round foot of the outline that is not the bottom of a `known` disc."""
    highest = islands.low[1] + _HIGHEST_FOOT * islands.size[2]
    feet = [foot for foot in _feet(underside, highest) if not _is_known(foot, known)]
    if not feet:
        return []
    used = np.zeros(len(islands.points), bool)
    used[islands.faces] = True
    corners = islands.points[used]
    on_outline = corners[_is_on(underside, corners)]
    discs = (_disc_at(foot, corners, on_outline, underside) for foot in feet[:_MOST_FEET])
    return [disc for disc in discs if disc]


def _feet(underside: Underside, highest: float) -> list[Floats]:
    """Return the y and z of the middle of each dip in the underside, the lowest first."""
    places, heights = underside
    around = np.lib.stride_tricks.sliding_window_view(np.pad(heights, _FOOT_SPAN, "edge"), 2 * _FOOT_SPAN + 1)
    flat = 0.05 * (places[1] - places[0])  # a flat side that rounding has tilted is still one foot
    stations = np.flatnonzero((heights <= around.min(axis=1) + flat) & (heights < highest))
    runs = np.split(stations, np.flatnonzero(np.diff(stations) > _FOOT_SPAN) + 1)
    feet = [np.array([heights[run].min(), places[run].mean()]) for run in runs if len(run)]
    return sorted(feet, key=lambda foot: foot[0])


def _is_known(foot: Floats, discs: Sequence[Disc]) -> bool:
    """Return whether the foot lies on or in one of the discs, seen from the side."""
    return any(math.dist(foot, disc.center[1:]) < _TYRE_BAND[1] * disc.radius for disc in discs)


def _is_on(underside: Underside, corners: Floats) -> Mask:
    """Mark the corners that have nothing below them."""
    places, heights = underside
    step = places[1] - places[0]
    before = ((corners[:, 2] - places[0]) / step).astype(int).clip(0, len(places) - 2)
    return np.asarray(corners[:, 1] <= np.maximum(heights[before], heights[before + 1]) + 0.1 * step)


def _disc_at(foot: Floats, corners: Floats, on_outline: Floats, underside: Underside) -> Disc | None:
    """Return the disc whose circle passes through the most corners round a foot, or None if none fits."""
    length = underside.places[-1] - underside.places[0]
    outline = _thinned(on_outline[np.abs(on_outline[:, 2] - foot[1]) < LARGEST_WHEEL * length, 1:])
    centers, radii = _trial_circles(foot, outline, length)
    is_tyre = _follows(underside, centers, radii)
    if not is_tyre.any():
        return None
    centers = centers[is_tyre]
    radii = radii[is_tyre]
    near = corners[np.hypot(*(corners[:, 1:] - foot).T) < 2.1 * radii.max()]
    scores = _sectors_met(outline, centers, radii, _ON_CIRCLE)
    scores += _HIDDEN_CORNER_WORTH * _sectors_met(_thinned(near[:, 1:]), centers, radii, _EXACTLY_ON_CIRCLE)
    best = scores.argmax()
    if scores[best] < _LEAST_SECTORS * (1 + _HIDDEN_CORNER_WORTH):
        return None
    center = centers[best]
    radius = float(radii[best])
    is_on_circle = np.abs(np.hypot(*(near[:, 1:] - center).T) / radius - 1) < _ON_CIRCLE
    tread = near[is_on_circle & (near[:, 1] < center[0] - 0.8 * radius), 0]
    if not len(tread):
        return None
    middle = (tread.min() + tread.max()) / 2
    return Disc(np.array([middle, *center]), np.eye(3)[0], radius, float(np.ptp(tread)), None)


def _thinned(points: Floats) -> Floats:
    """Return the distinct points of a plane, or an even share of them if there are many."""
    distinct = np.unique(points[:: 1 + len(points) // (8 * _MOST_CORNERS)] @ [1, 1j])
    distinct = distinct[:: 1 + len(distinct) // _MOST_CORNERS]
    return np.column_stack([distinct.real, distinct.imag])


def _trial_circles(foot: Floats, outline: Floats, length: float) -> tuple[Floats, Floats]:
    """Return the centres and radii of circles through the corner at a foot, one ahead and one behind."""
    if not len(outline):
        return np.empty((0, 2)), np.empty(0)
    lowest = outline[np.hypot(*(outline - foot).T).argmin()]
    offsets = outline - lowest
    spans = _TRIAL_SPANS * length
    ahead, behind = (
        offsets[np.unique(np.abs(offsets[:, 1] - side * spans[:, None]).argmin(axis=1))] for side in (1, -1)
    )
    chords = np.stack(np.broadcast_arrays(ahead[:, None], behind[None]), axis=2).reshape(-1, 2, 2)
    chords = chords[np.abs(np.linalg.det(chords)) > 1e-9 * length**2]
    # The centre is as far from the foot as from the end of each chord.
    centers = np.linalg.solve(chords, (chords**2).sum(axis=2, keepdims=True) / 2)[..., 0]
    radii = np.hypot(*centers.T)
    is_wheel_sized = (radii > SMALLEST_WHEEL * length) & (radii < LARGEST_WHEEL * length)
    return lowest + centers[is_wheel_sized], radii[is_wheel_sized]


def _follows(underside: Underside, centers: Floats, radii: Floats) -> Mask:
    """Mark the circles that lie within the length, and whose lowest arc the underside follows."""
    along = radii[:, None] * _BARE_ARC
    step = underside.places[1] - underside.places[0]
    stations = np.rint((centers[:, 1:] + along - underside.places[0]) / step).astype(int)
    drops = centers[:, :1] - underside.heights[stations.clip(0, _STATIONS - 1)]
    shares = np.hypot(along, drops) / radii[:, None]
    is_on_tyre = (drops > 0) & (shares > _TYRE_BAND[0]) & (shares < _TYRE_BAND[1])
    to_nearest_end = np.abs(centers[:, 1:] - underside.places[[0, -1]]).min(axis=1)
    return np.asarray(is_on_tyre.all(axis=1) & (to_nearest_end > _TYRE_BAND[0] * radii))


def _sectors_met(points: Floats, centers: Floats, radii: Floats, tolerance: float) -> Floats:
    """Count the sectors of each circle in which a point lies on it."""
    offsets = points - centers[:, None]
    circles, rows = np.nonzero(np.abs(np.linalg.norm(offsets, axis=2) / radii[:, None] - 1) < tolerance)
    # The offset keeps the corners of regular polygons away from the borders between sectors.
    turns = np.arctan2(*offsets[circles, rows].T) / (2 * np.pi) + 0.01
    is_met = np.zeros((len(centers), _SECTORS))
    is_met[circles, np.floor(turns * _SECTORS).astype(int) % _SECTORS] = 1
    return np.asarray(is_met.sum(axis=1))
