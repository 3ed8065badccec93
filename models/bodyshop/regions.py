"""Convex volumes drawn in the side, front, rear or top view, which mark out pieces of bodywork."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from bodyshop.mesh import NOISE, Array, Pair, edges, unit

Outline = Sequence[Pair] | Array


@dataclass(frozen=True)
class Region:
    planes: Array  # rows of (outward normal, offset)

    def __and__(self, other: "Region") -> "Region":
        return Region(np.vstack([self.planes, other.planes]))

    def grown(self, margin: float) -> "Region":
        return Region(self.planes - (0, 0, 0, margin))

    def distances(self, points: Array) -> Array:
        """How far each point (a row) lies outside each plane (a column)."""
        return points[:, :3] @ self.planes[:, :3].T + self.planes[:, 3]

    def clip(self, corners: Array) -> Array:
        """The part of a polygon inside (Sutherland-Hodgman). Columns after x, y, z are interpolated too."""
        if (self.distances(corners) > -NOISE).all(0).any():
            return corners[:0]
        for plane in self.planes:
            outside = corners[:, :3] @ plane[:3] + plane[3]
            if outside.max() < NOISE:
                continue
            kept = []
            for (a, b), (out_a, out_b) in zip(edges(corners), edges(outside)):
                if out_a < NOISE:
                    kept.append(a)
                if min(out_a, out_b) < -NOISE and max(out_a, out_b) > NOISE:
                    kept.append(a + (b - a) * out_a / (out_a - out_b))
            if len(kept) < 3:
                return corners[:0]
            corners = np.array(kept)
        return corners


def side(outline: Outline, beyond: float = 0.4) -> Region:
    """An outline of (z, y) points, reaching outwards from x = beyond."""
    return _column(outline, [2, 1], (-1, 0, 0, beyond))


def front(outline: Outline, beyond: float) -> Region:
    """An outline of (x, y) points, reaching forwards from z = beyond."""
    return _column(outline, [0, 1], (0, 0, -1, beyond))


def rear(outline: Outline, beyond: float) -> Region:
    """An outline of (x, y) points, reaching backwards from z = beyond."""
    return _column(outline, [0, 1], (0, 0, 1, -beyond))


def top(outline: Outline, beyond: float) -> Region:
    """An outline of (x, z) points, reaching upwards from y = beyond."""
    return _column(outline, [0, 2], (0, -1, 0, beyond))


def rectangle(across: Pair, up: Pair) -> list[Pair]:
    return [(across[0], up[0]), (across[1], up[0]), (across[1], up[1]), (across[0], up[1])]


def oval(centre: Pair, radii: Pair, sides: int = 10) -> Array:
    angles = np.arange(sides) * 2 * np.pi / sides
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radii + centre


def stroke(start: Pair, end: Pair, width: float) -> Array:
    along = unit(np.subtract(end, start))
    across = np.array([along[1], -along[0]]) * width / 2
    return np.array([start - across, end - across, end + across, start + across])


def chamfered(outline: Outline, size: float) -> Array:
    """Cut every corner, except those on the centre line, where the outline goes on in its mirror image."""
    points = np.asarray(outline, float)
    corners = []
    for before, point, after in zip(np.roll(points, 1, 0), points, np.roll(points, -1, 0)):
        corners += [point + size * unit(to - point) for to in (before, after)] if point[0] else [point]
    return np.array(corners)


def hull(outline: Outline) -> Array:
    """The convex hull, counter-clockwise from its lowest-numbered corner, without points along its edges."""
    points = np.asarray(outline, float)
    order = ConvexHull(points, qhull_options=f"C-{NOISE}").vertices
    return points[np.roll(order, -order.argmin())]


def _column(outline: Outline, axes: list[int], limit: tuple[float, ...]) -> Region:
    planes = []
    for a, b in edges(hull(outline)):
        normal = np.zeros(3)
        normal[axes] = unit(np.array([b[1] - a[1], a[0] - b[0]]))
        planes.append([*normal, -normal[axes] @ a])
    return Region(np.array([*planes, limit]))
