"""Convex decomposition of a polygon: cuts its outline into convex outlines."""

from typing import Any

import mapbox_earcut
import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite
from gabarites.kernels.types import Floats, Ints

_MOST_CORNERS = 10_000
_COLLINEAR_SINE = 1e-12  # sides that meet at a smaller angle lie in one line
_AREA_TOLERANCE = 1e-9  # as a share of the area


def outlines_of(value: Any) -> list[Floats]:
    """Return the (N, 2) corners of an outline, or of each polygon in a Shapely geometry."""
    polygons = getattr(value, "geoms", [value])
    if any(getattr(polygon, "interiors", None) for polygon in polygons):
        raise GabaritesError("an outline cannot have holes; cut the polygon through each of them")
    rings = (
        np.array(each.exterior.coords)[..., :2] if hasattr(each, "exterior") else each for each in polygons
    )
    return [finite("outline", ring, None, 2) for ring in rings]


def convex_parts(outline: Floats) -> list[Floats]:
    """Return convex outlines that together fill an outline of (N, 2) corners.

    The outline may run either way round, and may repeat a corner.
    """
    if len(outline) > _MOST_CORNERS:
        raise GabaritesError(f"an outline has at most {_MOST_CORNERS:,} corners, not {len(outline):,}")
    # Messages number the corners as the caller did, before repeated ones were dropped.
    numbers = np.flatnonzero((outline != np.roll(outline, -1, axis=0)).any(axis=1))
    if len(numbers) < 3:
        raise GabaritesError(
            f"an outline needs three different corners, not {len(np.unique(outline, axis=0))}"
        )
    corners = outline[numbers] - outline[0]
    _refuse_crossing(corners, numbers)
    triangles = mapbox_earcut.triangulate_float64(corners, np.array([len(corners)], np.uint32)).reshape(-1, 3)
    areas = _twice_area(*corners[triangles.T])
    following = np.roll(corners, -1, axis=0)
    whole_area = abs(_twice_area(corners[0], corners, following).sum())
    is_covered_once = np.isclose(np.abs(areas).sum(), whole_area, rtol=_AREA_TOLERANCE, atol=0)
    if _turning_number(following - corners) != 1 or not is_covered_once:
        raise GabaritesError("the outline crosses itself at one of its corners, or goes round twice")
    triangles[areas < 0] = triangles[areas < 0, ::-1]
    return [outline[numbers[part]] for part in _merged(corners, triangles.tolist())]


def _turning_number(sides: Floats) -> int:
    """Return how many whole turns are made, either way, in going once along these sides of a polygon."""
    x, y = np.vstack([sides, sides[:1]]).T
    headings = np.unwrap(np.arctan2(x, y))
    return round(abs(headings[-1] - headings[0]) / (2 * np.pi))


def _twice_area(a: Floats, b: Floats, c: Floats) -> Floats:
    """Return twice the signed area of a triangle, which is positive if it runs anticlockwise."""
    u = b - a
    v = c - b
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


def _refuse_crossing(corners: Floats, numbers: Ints) -> None:
    """Raise GabaritesError if two sides cross or double back. `numbers` are the corners' in the message."""
    ends = np.roll(corners, -1, axis=0)
    before = np.roll(corners, 1, axis=0)
    ahead = ((ends - corners) * (corners - before)).sum(axis=1)
    spikes = (ahead < 0) & (np.abs(_twice_area(before, corners, ends)) <= -ahead * _COLLINEAR_SINE)
    if spikes.any():
        raise GabaritesError(
            f"the outline doubles back at corner {numbers[spikes.argmax()]}, enclosing nothing there"
        )
    # Sweep and prune: each side is held only against those that begin along X before it ends.
    lefts = np.minimum(corners, ends)[:, 0]
    rights = np.maximum(corners, ends)[:, 0]
    order = lefts.argsort()
    for rank, reach in enumerate(lefts[order].searchsorted(rights[order], "right")):
        side = order[rank]
        others = order[rank + 1 : reach]
        a, b = corners[side], ends[side]
        p, q = corners[others], ends[others]
        they_straddle = _twice_area(a, b, p) * _twice_area(a, b, q) < 0
        it_straddles = _twice_area(p, q, a) * _twice_area(p, q, b) < 0
        crosses = they_straddle & it_straddles
        if crosses.any():
            first, second = sorted(numbers[[side, others[crosses.argmax()]]])
            raise GabaritesError(
                f"the outline crosses itself: its sides from corners {first} and {second} meet"
            )


def _merged(corners: Floats, triangles: list[list[int]]) -> list[list[int]]:
    """Merge triangles into convex polygons, and return the corners of each.

    It drops each diagonal that leaves both its ends convex (Hertel and Mehlhorn, 1983).
    """
    # A side is its two corners. It knows the corners before and after it, round the part that it belongs to.
    after = {}
    for a, b, c in triangles:
        after[a, b] = c
        after[b, c] = a
        after[c, a] = b
    before = dict(after)
    diagonals = [(a, b) for a, b in after if a < b and (b, a) in after]
    for a, b in diagonals:
        joints = (before[a, b], a, after[b, a]), (before[b, a], b, after[a, b])
        if all(_twice_area(*corners[list(joint)]) >= 0 for joint in joints):
            for p, q, r in joints:
                after[p, q] = r
                before[q, r] = p
            del after[a, b], after[b, a]
    parts = []
    while after:
        (a, b), c = after.popitem()
        parts.append([a])
        while (b, c) in after:
            parts[-1].append(b)
            b, c = c, after.pop((b, c))
    return parts
