"""Triangulate a handful of points in the plane so that given outlines survive as edges."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from bodyshop.mesh import NOISE, Array, following, unit


def triangulate(outlines: list[Array]) -> list[Array]:
    """Counter-clockwise triangles over outlines that may touch, nest or cross.

    The last two columns are the plane's coordinates, and any others are carried along. This is the greedy
    triangulation: after the outlines, take the shortest edge that crosses none taken before.
    """
    segments = np.vstack([np.stack([ring, following(ring)], axis=1) for ring in outlines])
    segments = segments[np.linalg.norm(segments[:, 1, -2:] - segments[:, 0, -2:], axis=1) > NOISE]
    points = _distinct(np.vstack([*outlines, _crossings(segments)]))
    plane = points[:, -2:]

    pairs = np.array(list(combinations(range(len(plane)), 2)))
    pairs = pairs[_lies_on(plane[pairs], plane).sum(1) == 2]
    required = _lies_on(segments[..., -2:], plane)[:, pairs].all(2).any(0)
    lengths = np.linalg.norm(plane[pairs[:, 0]] - plane[pairs[:, 1]], axis=1).round(6)
    crossing = _cross(plane[pairs])
    taken: list[int] = []
    for candidate in np.lexsort([lengths, ~required]):
        if not crossing[candidate, taken].any():
            taken.append(candidate)

    joined = set(map(tuple, pairs[taken].tolist()))
    triangles = []
    for a, b, c in combinations(range(len(plane)), 3):
        if {(a, b), (b, c), (a, c)} <= joined:
            left = _left_of(plane[np.array([[a, b], [b, c], [c, a]])], plane)
            turn = np.sign(left[0, c])
            if not (left * turn > NOISE).all(0).any():
                triangles.append(points[[a, b, c] if turn > 0 else [a, c, b]])
    return triangles


def encloses(outline: Array, point: Array) -> bool:
    """Whether the outline winds round the point."""
    offsets = (outline[:, -2:] - point[-2:]) @ np.array([1, 1j])
    return bool(abs(np.angle(following(offsets) * offsets.conj()).sum()) > np.pi)


def _left_of(segments: Array, points: Array) -> Array:
    """Signed distances from each segment's line (a row) to each point (a column)."""
    normals = unit(segments[:, 1] - segments[:, 0])[:, ::-1] * (-1, 1)
    return np.einsum("sk,spk->sp", normals, points - segments[:, :1])


def _lies_on(segments: Array, points: Array) -> NDArray[np.bool]:
    between = np.einsum("spk,spk->sp", points - segments[:, :1], points - segments[:, 1:]) < NOISE**1.5
    return between & (abs(_left_of(segments, points)) < NOISE)


def _cross(segments: Array) -> NDArray[np.bool]:
    """Which segments cross which, not counting those that only touch."""
    start, end = _left_of(segments, segments[:, 0]), _left_of(segments, segments[:, 1])
    straddles = (np.minimum(start, end) < -NOISE) & (np.maximum(start, end) > NOISE)
    return straddles & straddles.T


def _crossings(segments: Array) -> Array:
    plane = segments[..., -2:]
    i, j = np.nonzero(np.triu(_cross(plane)))
    start, end = _left_of(plane, plane[:, 0])[i, j], _left_of(plane, plane[:, 1])[i, j]
    return segments[j, 0] + (segments[j, 1] - segments[j, 0]) * (start / (start - end))[:, None]


def _distinct(points: Array) -> Array:
    same = abs(points[:, None, -2:] - points[None, :, -2:]).max(2) < NOISE
    return points[~np.tril(same, -1).any(1)]
