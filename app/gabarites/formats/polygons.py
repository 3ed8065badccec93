"""Cuts polygons into triangles."""

from collections.abc import Sequence
from typing import Annotated

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from gabarites.geometry.vectors import add, cross, dot, subtract, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Indices1, Indices2, Mask


def triangulate(vertices: Floats, corners: Indices, sizes: Indices) -> Indices:
    """Cut polygons into triangles, and return those as positions in `corners`.

    `corners` lists the vertices of each polygon in turn, and `sizes` counts them. A polygon of n corners
    (at least 3) always gives n - 2 triangles, wound as it is.
    """
    if len(corners) == 3 * len(sizes):
        return np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    triangles = np.empty((len(corners) - 2 * len(sizes), 3), np.int32)
    fanned = np.empty(len(sizes), bool)
    _fan(vertices, corners, sizes, triangles, fanned)
    starts = np.cumsum(sizes) - sizes
    for polygon in np.flatnonzero(~fanned):
        start = starts[polygon]
        size = sizes[polygon]
        first = start - 2 * polygon
        triangles[first : first + size - 2] = start + _clip_ears(vertices[corners[start : start + size]])
    return triangles


@kernel(KernelGroup.LOAD)
def _fan(
    vertices: Floats2, corners: Indices1, sizes: Indices1, triangles: Indices2, fanned: Annotated[Mask, 1]
) -> None:
    """Cut each polygon into a triangle fan about its first corner, or else about its second.

    `fanned` is set to False for a polygon in which both fans have a triangle that faces backwards. One of
    the two suits any quad.
    """
    start = 0
    for polygon in range(len(sizes)):
        size = sizes[polygon]
        first = start - 2 * polygon
        normal = (0.0, 0.0, 0.0)
        for attempt in range(3):  # the first only sums the normal
            apex = 1 if attempt == 2 else 0
            valid = attempt > 0
            for step in range(size - 2):
                a, b, c = start + apex, start + apex + step + 1, start + (apex + step + 2) % size
                triangles[first + step, 0], triangles[first + step, 1], triangles[first + step, 2] = a, b, c
                origin = vector_at(vertices, corners[a], 0)
                own = cross(
                    subtract(vector_at(vertices, corners[b], 0), origin),
                    subtract(vector_at(vertices, corners[c], 0), origin),
                )
                if attempt == 0:
                    normal = add(normal, own)
                valid &= dot(own, normal) >= 0
            fanned[polygon] = valid or size < 5
            if valid:
                break
        start += size


def triangulate_with_holes(points: Floats, ring_sizes: Sequence[int]) -> NDArray[np.int64]:
    """Triangulate one polygon by ear clipping, in the coordinate plane that it faces most.

    `points` has the corners of its outline and then of each hole, and `ring_sizes` counts them.
    """
    points = points - points[0]
    outline = points[: ring_sizes[0]]
    normal = np.cross(outline[:-1], outline[1:]).sum(axis=0)
    across = int(np.abs(normal).argmax())
    flat = np.ascontiguousarray(points[:, [(across + 1) % 3, (across + 2) % 3]])
    ears = mapbox_earcut.triangulate_float64(flat, np.cumsum(ring_sizes, dtype=np.uint32))
    triangles = ears.reshape(-1, 3).astype(np.int64)
    a, b, c = points[triangles.T]
    return triangles[:, ::-1] if np.cross(b - a, c - a).sum(axis=0) @ normal < 0 else triangles


def _clip_ears(points: Floats) -> NDArray[np.int64]:
    """Cut one concave polygon of n corners into exactly n - 2 triangles."""
    triangles = triangulate_with_holes(points, [len(points)])
    # Earcut skips corners that add no area. They come back as flat triangles, to keep the count.
    skipped = np.setdiff1d(np.arange(len(points)), triangles)
    flat = np.resize(np.append(skipped, 0), (max(len(points) - 2 - len(triangles), 0), 3))
    return np.vstack([triangles, flat])[: len(points) - 2]
