"""Hulls around the part of a mesh that lies in a cell: a box on the mesh's axes, as its two corners."""

import numpy as np

from gabarites.fitting.search.mirrored_sets import Kind, Part
from gabarites.geometry.pieces import Hull, box_on, corners_of
from gabarites.geometry.surfaces import spread_directions, stretched
from gabarites.kernels.types import Floats

MOST_VERTICES = 32
_SLIGHT, _SLIVER, _THICKENED = 2e-4, 1e-3, 0.012
_DIRECTIONS, _FINE_DIRECTIONS = 230, 3000


def points_in(cell: Floats, points: Floats, reach: float) -> Floats:
    """Those within `reach` outside it are moved in, so that neighbouring cells leave no gap."""
    return points[((points >= cell[0] - reach) & (points <= cell[1] + reach)).all(axis=1)].clip(*cell)


def hull_part(kind: Kind, cell: Floats, points: Floats) -> Part:
    """On the few points that stand best for them all: each in turn is the one that is left out by most."""
    half = kind is Kind.ACROSS
    directions = spread_directions(_DIRECTIONS) / np.sqrt(np.ptp(points, axis=0) * (1 + half, 1, 1) + 0.01)
    directions = directions[directions[:, 0] >= 0] if half else directions
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    foremost = points[(directions @ points.T).argmax(axis=1)]
    reaches = foremost @ directions.T
    left_out, chosen = reaches.diagonal() - reaches[0], [0]
    while len(chosen) < MOST_VERTICES // (1 + half) and left_out.max() > 1e-9:
        chosen.append(int(left_out.argmax()))
        left_out = np.minimum(left_out, reaches.diagonal() - reaches[chosen[-1]])
    vertices = foremost[chosen]
    return Part(kind, Hull(np.vstack([vertices, vertices * (-1, 1, 1)]) if half else vertices), cell)


def tidied(part: Part) -> Part:
    """Less the vertices that add next to nothing to its hull: engines make slivers of those.

    A hull that is itself a sliver becomes a thin box.
    """
    kind, piece, _ = part
    if not isinstance(piece, Hull):
        return part
    half = kind is Kind.ACROSS
    own = piece.vertices[: len(piece.vertices) // (1 + half)].copy()
    own[:, 0] = np.maximum(np.abs(own[:, 0]), _SLIGHT) if half else own[:, 0]
    directions = spread_directions(_FINE_DIRECTIONS)
    directions = directions[directions[:, 0] >= 0] if half else directions
    reaches, kept = own @ directions.T, list(range(len(own)))
    for row in reversed(range(len(own))):
        others = [other for other in kept if other != row]
        if others and (reaches[row] - reaches[others].max(axis=0)).max() < _SLIGHT:
            kept = others
    vertices = np.vstack([own[kept], own[kept] * (-1, 1, 1)][: 1 + half])
    axes = np.linalg.svd(np.vstack([vertices - vertices.mean(axis=0), np.zeros((2, 3))]))[2]
    if np.ptp(vertices @ axes[2]) < _SLIVER:  # engines refuse a hull with no volume
        box = box_on(np.eye(3) if half else axes, vertices, np.zeros(len(vertices)))
        vertices = corners_of(box._replace(size=np.maximum(box.size, _THICKENED)))
        vertices = np.vstack([vertices[1::2], vertices[::2]])
    return part._replace(piece=Hull(vertices))


def clipped(cell: Floats, triangles: Floats) -> Floats:
    """Points whose convex hull is that of the parts of these (N, 3, 3) triangles that lie in the cell."""
    for side, axis in np.ndindex(2, 3):
        beyond = (triangles[:, :, axis] - cell[side, axis]) * (2 * side - 1)
        outside = (beyond > 0).sum(axis=1)
        kept = [triangles[outside == 0]]
        for count in (1, 2):
            cut = np.flatnonzero(outside == count)[:, None]
            lone = (beyond[cut[:, 0]] * (1 if count == 1 else -1)).argmax(axis=1)
            order = (lone[:, None] + np.arange(3)) % 3
            (a, b, c), (at_a, at_b, at_c) = (
                triangles[cut, order].swapaxes(0, 1),
                beyond[cut, order].T[..., None],
            )
            p, q = a + (b - a) * at_a / (at_a - at_b), a + (c - a) * at_a / (at_a - at_c)
            kept += [
                np.stack(each, axis=1) for each in ([(p, b, c), (p, c, q)] if count == 1 else [(a, p, q)])
            ]
        triangles = np.concatenate(kept)
    return triangles.reshape(-1, 3)


def enclosing_hull(kind: Kind, cell: Floats, points: Floats) -> Part:
    """The few best points, stretched about their middle until they hold all the others."""
    part = tidied(hull_part(kind, cell, points))
    assert isinstance(part.piece, Hull)
    return part._replace(piece=stretched(part.piece.vertices, points))
