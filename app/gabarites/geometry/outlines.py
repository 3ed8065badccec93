"""Cuts the outline of a polygon into convex ones."""

import mapbox_earcut
import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Ints

_MOST_CORNERS = 10_000
_IN_LINE = 1e-12  # as a sine


def convex_parts(outline: Floats) -> list[Floats]:
    """Of (N, 2) corners, either way round. A corner may be repeated."""
    if len(outline) > _MOST_CORNERS:
        raise GabaritesError(f"an outline has at most {_MOST_CORNERS:,} corners, not {len(outline):,}")
    places = np.flatnonzero((outline != np.roll(outline, -1, axis=0)).any(axis=1))
    if len(places) < 3:
        raise GabaritesError(
            f"an outline needs three different corners, not {len(np.unique(outline, axis=0))}"
        )
    corners = outline[places] - outline[0]
    _refuse_crossing(corners, places)
    triangles = mapbox_earcut.triangulate_float64(corners, np.array([len(corners)], np.uint32)).reshape(-1, 3)
    areas = _turn(*corners[triangles.T])
    runs = np.roll(corners, -1, axis=0) - corners
    headings = np.unwrap(np.arctan2(*runs[np.r_[: len(runs), 0]].T))
    if round(abs(headings[-1] - headings[0]) / (2 * np.pi)) != 1 or not np.isclose(
        np.abs(areas).sum(), abs(_turn(corners[0], corners, np.roll(corners, -1, axis=0)).sum()), 1e-9, 0
    ):
        raise GabaritesError("the outline crosses itself at one of its corners, or goes round twice")
    triangles[areas < 0] = triangles[areas < 0, ::-1]
    return [outline[places[part]] for part in _merged(corners, triangles.tolist())]


def _turn(a: Floats, b: Floats, c: Floats) -> Floats:
    """Twice the area of a triangle: positive if it runs anticlockwise."""
    u, v = b - a, c - b
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]


def _refuse_crossing(corners: Floats, places: Ints) -> None:
    ends = np.roll(corners, -1, axis=0)
    runs, before = ends - corners, np.roll(corners, 1, axis=0)
    ahead = (runs * (corners - before)).sum(axis=1)
    if (spikes := (ahead < 0) & (np.abs(_turn(before, corners, ends)) <= -ahead * _IN_LINE)).any():
        raise GabaritesError(
            f"the outline doubles back at corner {places[spikes.argmax()]}, enclosing nothing there"
        )
    # Each side is held only against those that begin along X before it ends.
    lefts = np.minimum(corners, ends)[:, 0]
    order = lefts.argsort()
    for rank, reach in enumerate(lefts[order].searchsorted(np.maximum(corners, ends)[order, 0], "right")):
        side, others = order[rank], order[rank + 1 : reach]
        a, b, p, q = corners[side], ends[side], corners[others], ends[others]
        if (crosses := (_turn(a, b, p) * _turn(a, b, q) < 0) & (_turn(p, q, a) * _turn(p, q, b) < 0)).any():
            first, second = sorted(places[[side, others[crosses.argmax()]]])
            raise GabaritesError(
                f"the outline crosses itself: its sides from corners {first} and {second} meet"
            )


def _merged(corners: Floats, triangles: list[list[int]]) -> list[list[int]]:
    """Drops each diagonal that leaves both its ends convex (Hertel and Mehlhorn, 1983)."""
    # A side is its two corners. It knows the corners before and after it, round the part that it belongs to.
    after = {(a, b): c for part in triangles for a, b, c in (part, part[1:] + part[:1], part[2:] + part[:2])}
    before = dict(after)
    for a, b in [(a, b) for a, b in after if a < b and (b, a) in after]:
        joints = (before[a, b], a, after[b, a]), (before[b, a], b, after[a, b])
        if all(_turn(*corners[list(joint)]) >= 0 for joint in joints):
            for p, q, r in joints:
                after[p, q], before[q, r] = r, p
            del after[a, b], after[b, a]
    parts = []
    while after:
        (a, b), c = after.popitem()
        parts.append([a])
        while (b, c) in after:
            parts[-1].append(b)
            b, c = c, after.pop((b, c))
    return parts
