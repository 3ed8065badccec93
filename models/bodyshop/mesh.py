"""Meshes as lists of convex faces, and the ways to shade, move and mirror them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bodyshop.materials import PAINT, Colour, Material

Array = NDArray[np.float64]
Pair = tuple[float, float]
Triple = tuple[float, float, float]

# Lengths below this are rounding noise; no decision may hang on them, or processors would disagree.
NOISE = 1e-7


@dataclass(frozen=True)
class Face:
    points: Array
    normals: Array
    material: Material


Mesh = list[Face]


@dataclass(frozen=True)
class Model:
    parts: dict[str, Mesh]
    paint: Colour = PAINT.colour


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def following(points: Array) -> Array:
    """Each corner's successor. Several times as fast as np.roll on arrays this small."""
    return np.concatenate([points[1:], points[:1]])


def area_vector(points: Array) -> Array:
    """The polygon's normal, as long as its area."""
    x, y, z = points.T @ following(points)
    return np.array([y[2] - z[1], z[0] - x[2], x[1] - y[0]]) / 2


def spot(point: Array) -> tuple[float, ...]:
    """A key that coincident points share. The nudge keeps round design figures away from ties."""
    return tuple((point + NOISE / 3).round(6).tolist())


def edges(points: Array) -> Iterator[tuple[Array, Array]]:
    return zip(points, following(points))


def polygon(corners: ArrayLike, material: Material) -> Mesh:
    """One flat-shaded face, or none where the corners enclose no area."""
    points = np.array([a for a, b in edges(np.asarray(corners, float)) if abs(a - b).max() > NOISE])
    if len(points) < 3 or np.linalg.norm(area := area_vector(points)) < NOISE:
        return []
    return [Face(points, np.tile(unit(area), (len(points), 1)), material)]


def sheet(grid: ArrayLike, material: Material) -> Mesh:
    """Quads over rows of points. Seen from outside, rows run rightwards and follow each other upwards."""
    rows = np.asarray(grid, float)
    return [
        face
        for low, high in pairwise(rows)
        for i in range(len(low) - 1)
        for face in polygon([low[i], low[i + 1], high[i + 1], high[i]], material)
    ]


def smoothed(mesh: Mesh, crease_degrees: float = 50) -> Mesh:
    """Blend normals across edges gentler than the crease angle. Weighting by area keeps big panels calm."""
    meeting = defaultdict(list)
    for face in mesh:
        area = area_vector(face.points)
        for point in face.points:
            meeting[spot(point)].append(area)
    limit = np.cos(np.radians(crease_degrees)) + NOISE

    def blend(face: Face) -> Face:
        own = unit(area_vector(face.points))
        fans = [np.array(meeting[spot(point)]) for point in face.points]
        return replace(face, normals=unit(np.array([fan[unit(fan) @ own > limit].sum(0) for fan in fans])))

    return [blend(face) for face in mesh]


def moved(mesh: Mesh, offset: ArrayLike) -> Mesh:
    return [replace(face, points=face.points + np.asarray(offset)) for face in mesh]


def flipped(mesh: Mesh, axis: int = 0) -> Mesh:
    """The mirror image across the plane where the given coordinate is zero."""
    signs = np.where(np.arange(3) == axis, -1, 1)
    return [Face(_backwards(f.points) * signs, _backwards(f.normals) * signs, f.material) for f in mesh]


def paired(mesh: Mesh, axis: int = 0) -> Mesh:
    """A half and its mirror image, without the faces that they would hide between them."""
    half = [face for face in mesh if abs(face.points[:, axis]).max() > NOISE]
    return half + flipped(half, axis)


def sided(left: dict[str, Mesh]) -> dict[str, Mesh]:
    """Each part of the left side and its twin on the right, named by their sides."""
    return {
        f"{name}_{side}": twin
        for name, mesh in left.items()
        for side, twin in (("left", mesh), ("right", flipped(mesh)))
    }


def _backwards(corners: Array) -> Array:
    """Keeps the first corner first, so that a face and its mirror image fan into the same triangles."""
    return np.roll(corners[::-1], 1, axis=0)
