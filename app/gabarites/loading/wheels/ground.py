"""Tells the discs that a vehicle stands on from its other round things, such as spare wheels and rims."""

import numpy as np

from gabarites.kernels.types import Floats, Mask

_STEEPEST = np.tan(np.radians(6))  # a vehicle may be saved nose down
_TOUCHING = 0.2  # of a radius: how far a wheel may hang above the ground
_SUNK = 0.2  # and how far it may be pressed into it
_DEEPEST_BODY = 0.6  # of a radius: how far a stand, a track or a plough may reach below the wheels
_SMALLEST_SHARE = 0.25  # of the largest wheel's radius
_TILT_COST = 3.0  # the share of its score that a ground line loses for each unit of slope
_MOST_DISCS = 64


def may_reach_the_ground(heights: Floats, radii: Floats, length: float) -> Mask:
    """Mark the things that are low enough to be wheels. `heights` are above the mesh's lowest point."""
    return heights < _DEEPEST_BODY * radii + _STEEPEST * length


def on_the_ground(hubs: Floats, radii: Floats, floor: float) -> list[int]:
    """Return the rows of the circles that stand on one nearly level line, under which there is little else.

    `hubs` has the y and z of each circle's centre, and `floor` is the height of the mesh's lowest point.
    """
    if not len(radii):
        return []
    bottoms = hubs[:, 0] - radii
    rows = np.argsort((bottoms - floor) / radii, kind="stable")[:_MOST_DISCS]
    bottoms = bottoms[rows]
    places = hubs[rows, 1]
    radii = radii[rows]

    # Each line is tangent to one circle, and is level or tangent to a second.
    first, second = np.triu_indices(len(rows))
    runs = places[second] - places[first]
    is_apart = np.abs(runs) > radii[first] + radii[second]
    slopes = np.divide(bottoms[second] - bottoms[first], runs, out=np.zeros(len(runs)), where=is_apart)
    is_line = ((first == second) | is_apart) & (np.abs(slopes) < _STEEPEST)
    first = first[is_line]
    slopes = slopes[is_line]
    gaps = bottoms - bottoms[first, None] - slopes[:, None] * (places - places[first, None])

    stands = gaps < _TOUCHING * radii
    largest = np.where(stands, radii, 0).max(axis=1, initial=0, keepdims=True)
    is_sizeable = radii > _SMALLEST_SHARE * largest
    stands &= is_sizeable
    lowest = np.where(stands, bottoms, np.inf).min(axis=1, initial=np.inf)
    is_ground = lowest - floor < _DEEPEST_BODY * largest[:, 0]
    is_ground &= ~(is_sizeable & (gaps < -_SUNK * radii)).any(axis=1)
    if not is_ground.any():
        return []
    scores = is_ground * (stands @ radii) * (1 - _TILT_COST * np.abs(slopes))
    return list(rows[stands[scores.argmax()]])
