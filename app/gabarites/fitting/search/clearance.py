"""Keeps a snug fit off the ground, except at the feet: where the mesh stands, as on its wheels."""

from typing import NamedTuple

import numpy as np

from gabarites.fitting.piece_table import PieceTable
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1

FEWEST_TO_KEEP_CLEAR = 4  # fewer pieces cannot both fill a body and stand on its wheels alone

# These are shares of the mesh's length.
_FOOT_HEIGHT = 0.008  # what is this near the floor is a foot
_FOOT_GAP = 0.025  # feet that are nearer together than this are one
_MOST_ON_FEET = 0.5  # a mesh that lies on the floor for longer has no feet
_LEAST_SPREAD = 0.2  # nor has one that stands on one spot
_MOST_CLEARANCE = 0.014  # more than this is left to the contact error

_SHARE_KEPT = 0.7  # of the mesh's own clearance
_SHARE_LOST = 0.4  # pieces scrape if they take this much of what they should keep


class Clearance(NamedTuple):
    """The height that pieces should stay above, as a polyline along Z.

    It has four corners for each stretch before, between and after the feet. With none, it asks nothing.
    """

    places: Floats1
    heights: Floats1

    @classmethod
    def none(cls) -> "Clearance":
        """Return the clearance that any pieces keep."""
        return cls(np.empty(0), np.empty(0))

    def intrusion(self, table: PieceTable) -> float:
        """Return the sum of how far each piece reaches below it."""
        unused = PieceTable(np.zeros_like(table.corners), table.firsts, np.zeros_like(table.radii))
        return add_intrusions(self, table, unused, 0.0)

    def nearest_foot(self, z: float) -> float:
        """Return the place nearest to `z` at which a piece may stand on the floor."""
        spans = self.places[3:-3].reshape(-1, 2) if len(self.places) else np.array([[z, z]])
        places = np.clip(z, spans[::2, 0], spans[::2, 1])
        return float(places[np.abs(places - z).argmin()])

    def is_scraped_by(self, table: PieceTable) -> bool:
        """Return whether the pieces come near the ground away from the feet."""
        return bool(len(self.places) and self.intrusion(table) > _SHARE_LOST * np.ptp(self.heights))


def feet_of(points: Floats, floor: float) -> list[Floats]:
    """Return the surface points of each foot, from the rear to the front. A mesh that lies flat has none."""
    low = points[points[:, 1] < floor + _FOOT_HEIGHT]
    low = low[low[:, 2].argsort(kind="stable")]
    feet = np.split(low, np.flatnonzero(np.diff(low[:, 2]) > _FOOT_GAP) + 1)
    on_feet = sum(np.ptp(foot[:, 2]) for foot in feet)
    return feet if len(feet) > 1 and on_feet < _MOST_ON_FEET and np.ptp(low[:, 2]) > _LEAST_SPREAD else []


def clearance_of(points: Floats, feet: list[Floats], floor: float) -> Clearance:
    """Return a polyline that is on the floor under each foot, and ramps up to just below the body between."""
    if not feet:
        return Clearance.none()
    spans = np.array([foot[[0, -1], 2] for foot in feet])
    ramp = max(np.ptp(spans, axis=1).mean() / 2, _FOOT_GAP / 2)
    corners = []
    for start, end in zip(np.append(-1, spans[:, 1]), np.append(spans[:, 0], 1)):
        middle = (start + end) / 2
        first, last = min(start + ramp, middle), max(end - ramp, middle)
        above = points[(points[:, 2] >= first) & (points[:, 2] <= last), 1] - floor
        height = min(_SHARE_KEPT * above.min(initial=np.inf), _MOST_CLEARANCE) if first < last else 0.0
        corners += [(start, 0.0), (first, height), (last, height), (end, 0.0)]
    places, heights = np.array(corners).T
    return Clearance(places.copy(), heights + floor)


@inlined
def _height_and_slope(clearance: Clearance, z: float) -> tuple[float, float]:
    places, heights = clearance
    after = 1
    while after < len(places) - 1 and places[after] < z:
        after += 1
    slope = (heights[after] - heights[after - 1]) / (places[after] - places[after - 1] + 1e-12)
    return heights[after - 1] + slope * (z - places[after - 1]), slope


@kernel(KernelGroup.FIT)
def add_intrusions(clearance: Clearance, table: PieceTable, gradient: PieceTable, weight: float) -> float:
    """Return the sum of how far each piece reaches below the polyline, and add its weighted gradient.

    A convex piece reaches deepest at one of its corners, or where an edge passes a corner of the polyline.
    """
    places, heights = clearance
    corners = table.corners
    total = 0.0
    if len(places) == 0:
        return total
    highest = heights[0]
    for height in heights:
        highest = max(highest, height)
    for piece in range(len(table.radii)):
        radius = table.radii[piece]
        # The deepest point lies this share of the way from one corner to another.
        deepest = 0.0
        one, other = 0, 0
        share = 0.0
        slope = 0.0
        for a in range(table.firsts[piece], table.firsts[piece + 1]):
            if corners[a, 1] - radius >= highest:
                continue
            height, rise = _height_and_slope(clearance, corners[a, 2])
            depth = height + radius - corners[a, 1]
            if depth > deepest and height > heights[0]:
                deepest = depth
                one = other = a
                share = 0.0
                slope = rise
            for b in range(table.firsts[piece], table.firsts[piece + 1]):
                for kink in range(len(places)):
                    to_kink = places[kink] - corners[a, 2]
                    if heights[kink] <= heights[0] or to_kink * (corners[b, 2] - places[kink]) <= 0:
                        continue
                    part = to_kink / (corners[b, 2] - corners[a, 2])
                    depth = heights[kink] + radius - corners[a, 1] - part * (corners[b, 1] - corners[a, 1])
                    if depth > deepest:
                        deepest = depth
                        one, other = a, b
                        share = part
                        slope = 0.0
        if deepest > 0:
            total += deepest
            gradient.corners[one, 1] -= weight * (1 - share)
            gradient.corners[other, 1] -= weight * share
            gradient.corners[one, 2] += weight * slope
            gradient.radii[piece] += weight
    return total
