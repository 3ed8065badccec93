"""Spreads points evenly over the surface of a mesh."""

from typing import Annotated

import numpy as np

from gabarites.geometry.vectors import along, dot, length, put_vector, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Ints, Ints2


def surface_points(vertices: Floats, faces: Ints, spacing: float) -> Floats:
    """Return one point for each cube of this size that the surface enters: the outermost, to keep corners."""
    half = (np.abs(vertices).max(axis=0) / spacing + 1.5).astype(np.int64)
    slots = np.full(2 * half + 1, -1, np.int32)
    points = np.empty((slots.size, 3))
    # Each vertex counts as a triangle too, since no face need use it.
    corners = np.vstack([faces, np.arange(len(vertices)).repeat(3).reshape(-1, 3)])
    return points[: _scatter(vertices / spacing, corners, slots, points)] * spacing


def outermost(points: Floats, spacing: float) -> Floats:
    """Thin out points, keeping in each cube of this size the one that is furthest from the origin."""
    return surface_points(points, np.empty((0, 3), np.int64), spacing)


@kernel(KernelGroup.FIT)
def _scatter(vertices: Floats2, faces: Ints2, slots: Annotated[Indices, 3], points: Floats2) -> int:
    """Sample every triangle into `points`, and return their count. `slots` has each cube's point, or -1."""
    count = 0
    middle = slots.shape[0] / 2, slots.shape[1] / 2, slots.shape[2] / 2
    for face in range(len(faces)):
        a = vector_at(vertices, faces[face, 0], 0)
        b = vector_at(vertices, faces[face, 1], 0)
        c = vector_at(vertices, faces[face, 2], 0)
        # Rows run parallel to the shortest side, so that a sliver costs only its length.
        for _ in range(2):
            if length(subtract(c, b)) > min(length(subtract(b, a)), length(subtract(c, a))):
                a, b, c = b, c, a
        side = subtract(b, a)
        base = subtract(c, b)
        rows = int(2 * max(length(side), length(subtract(c, a)))) + 1
        for row in range(rows + 1):
            share = row / rows
            start = along(a, side, share)
            columns = int(2 * share * length(base)) + 1
            for column in range(columns + 1):
                point = along(start, base, share * column / columns)
                cell = int(point[0] + middle[0]), int(point[1] + middle[1]), int(point[2] + middle[2])
                if slots[cell] < 0:
                    slots[cell] = count
                    count += 1
                else:
                    kept = vector_at(points, slots[cell], 0)
                    point = point if dot(point, point) > dot(kept, kept) else kept
                put_vector(points, slots[cell], 0, point)
    return count
