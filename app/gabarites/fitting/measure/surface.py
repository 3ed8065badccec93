"""What the search sees of a mesh: a coarse copy, points on its surface, and its mirror plane."""

from typing import Annotated

import numpy as np

from gabarites.fitting.measure.depth_maps import DepthMaps
from gabarites.geometry.vectors import along, dot, length, put_vector, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Ints, Ints2

_GRID = 320
# Not a half: modellers' round numbers would land on the very boundaries.
_ROUNDING = 0.4871
# A mesh is symmetric if this share of its side view is, to within this share of its length.
_SYMMETRIC_SHARE, _SYMMETRIC_WITHIN = 0.8, 0.006


def coarsened(vertices: Floats, faces: Ints) -> tuple[Floats, Ints]:
    """Welded on a grid, and each triangle once. This thins a dense mesh and forgets rounding and order."""
    cells = (np.sign(vertices) * np.floor(np.abs(vertices) * _GRID + _ROUNDING)).astype(np.int64)
    shape = (_GRID + 3,) * 3
    keys, welded = np.unique(np.ravel_multi_index(tuple(cells.T + shape[0] // 2), shape), return_inverse=True)
    corners = np.sort(welded[faces], axis=1)
    corners = corners[np.lexsort(corners.T[::-1])]
    wanted = corners[:, 0] != corners[:, 2]
    wanted[1:] &= (corners[1:] != corners[:-1]).any(axis=1)
    points = (np.column_stack(np.unravel_index(keys, shape)) - shape[0] // 2) / _GRID
    return points, np.ascontiguousarray(corners[wanted], np.int64)


def mirror_plane(vertices: Floats, faces: Ints) -> float | None:
    """The X about which the mesh is symmetric, an aerial or a spare wheel apart; None if there is none."""
    midpoints = DepthMaps.draw(vertices, faces, np.eye(3)[None], 161).midpoints(0)
    plane = float(np.median(midpoints))
    if (np.abs(midpoints - plane) < _SYMMETRIC_WITHIN).mean() < _SYMMETRIC_SHARE:
        return None
    return plane if abs(plane) > 1 / _GRID else 0.0


def surface_points(vertices: Floats, faces: Ints, spacing: float) -> Floats:
    """One point for each cube of this size that the surface enters: the outermost, to keep corners."""
    half = (np.abs(vertices).max(axis=0) / spacing + 1.5).astype(np.int64)
    slots = np.full(2 * half + 1, -1, np.int32)
    points = np.empty((slots.size, 3))
    # Each vertex counts as a triangle too, since no face need use it.
    corners = np.vstack([faces, np.arange(len(vertices)).repeat(3).reshape(-1, 3)])
    return points[: _scatter(vertices / spacing, corners, slots, points)] * spacing


def outermost(points: Floats, spacing: float) -> Floats:
    return surface_points(points, np.empty((0, 3), np.int64), spacing)


@kernel(KernelGroup.FIT)
def _scatter(vertices: Floats2, faces: Ints2, slots: Annotated[Indices, 3], points: Floats2) -> int:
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
        side, base = subtract(b, a), subtract(c, b)
        rows = int(2 * max(length(side), length(subtract(c, a)))) + 1
        for row in range(rows + 1):
            share = row / rows
            start, columns = along(a, side, share), int(2 * share * length(base)) + 1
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
