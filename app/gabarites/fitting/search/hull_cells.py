"""Fits a convex hull to what lies in a cell: an axis-aligned box, given as its low and high corners."""

import numpy as np

from gabarites.fitting.search.layouts import Member, Symmetry
from gabarites.geometry.pieces import Hull, box_on, corners_of
from gabarites.geometry.surfaces import spread_directions, stretched
from gabarites.kernels.types import Floats

_SLIGHT = 2e-4  # a vertex that adds less than this to its hull is dropped
_SLIVER = 2.5e-3  # a hull thinner than this becomes a box...
_THICKENED = 0.012  # ...that is this thick
# Support points are sampled in this many directions: to choose vertices, and to drop them.
_DIRECTIONS = 230
_FINE_DIRECTIONS = 3000


def points_in(cell: Floats, points: Floats, reach: float) -> Floats:
    """Return the points in a cell. Those within `reach` are moved in, so that neighbours leave no gap."""
    low, high = cell
    is_near = ((points >= low - reach) & (points <= high + reach)).all(axis=1)
    return points[is_near].clip(low, high)


def hull_member(symmetry: Symmetry, cell: Floats, points: Floats, most_vertices: int) -> Member:
    """Return a hull of a few of these points, chosen greedily: each is the one that was left out by most."""
    is_half = symmetry is Symmetry.ACROSS
    sides = 2 if is_half else 1
    directions = spread_directions(_DIRECTIONS) / np.sqrt(np.ptp(points, axis=0) * (sides, 1, 1) + 0.01)
    if is_half:
        directions = directions[directions[:, 0] >= 0]
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    foremost = points[(directions @ points.T).argmax(axis=1)]
    reaches = foremost @ directions.T
    left_out = reaches.diagonal() - reaches[0]
    chosen = [0]
    while len(chosen) < most_vertices // sides and left_out.max() > 1e-9:
        chosen.append(int(left_out.argmax()))
        left_out = np.minimum(left_out, reaches.diagonal() - reaches[chosen[-1]])
    vertices = foremost[chosen]
    return Member(symmetry, Hull(_with_images(vertices) if is_half else vertices), cell)


def _with_images(vertices: Floats) -> Floats:
    return np.vstack([vertices, vertices * (-1, 1, 1)])


def tidied(member: Member) -> Member:
    """Drop the vertices that add next to nothing to a member's hull: engines make slivers of those.

    A hull that is itself a sliver becomes a thin box.
    """
    symmetry, piece, _ = member
    if not isinstance(piece, Hull):
        return member
    is_half = symmetry is Symmetry.ACROSS
    own = piece.vertices.copy()
    directions = spread_directions(_FINE_DIRECTIONS)
    if is_half:
        own = own[: len(own) // 2]
        own[:, 0] = np.maximum(np.abs(own[:, 0]), _SLIGHT)
        directions = directions[directions[:, 0] >= 0]
    reaches = own @ directions.T
    kept = list(range(len(own)))
    for row in reversed(range(len(own))):
        others = [other for other in kept if other != row]
        if others and (reaches[row] - reaches[others].max(axis=0)).max() < _SLIGHT:
            kept = others
    vertices = _with_images(own[kept]) if is_half else own[kept]
    axes = np.linalg.svd(np.vstack([vertices - vertices.mean(axis=0), np.zeros((2, 3))]))[2]
    if np.ptp(vertices @ axes[2]) < _SLIVER:  # engines refuse a hull with no volume
        box = box_on(np.eye(3) if is_half else axes, vertices, np.zeros(len(vertices)))
        vertices = corners_of(box._replace(size=np.maximum(box.size, _THICKENED)))
        vertices = np.vstack([vertices[1::2], vertices[::2]])
    return member._replace(piece=Hull(vertices))


def clipped(cell: Floats, triangles: Floats) -> Floats:
    """Clip (N, 3, 3) triangles to a cell, by Sutherland-Hodgman, and return the corners of what is left."""
    for side, axis in np.ndindex(2, 3):
        beyond = (triangles[:, :, axis] - cell[side, axis]) * (2 * side - 1)
        outside = (beyond > 0).sum(axis=1)
        kept = [triangles[outside == 0]]
        for count in (1, 2):
            cut = np.flatnonzero(outside == count)[:, None]
            lone = (beyond[cut[:, 0]] * (1 if count == 1 else -1)).argmax(axis=1)
            order = (lone[:, None] + np.arange(3)) % 3
            # Corner a is alone on its side of the plane, which cuts ab at p and ac at q.
            a, b, c = triangles[cut, order].swapaxes(0, 1)
            at_a, at_b, at_c = beyond[cut, order].T[..., None]
            p = a + (b - a) * at_a / (at_a - at_b)
            q = a + (c - a) * at_a / (at_a - at_c)
            inside = [(p, b, c), (p, c, q)] if count == 1 else [(a, p, q)]
            kept += [np.stack(corners, axis=1) for corners in inside]
        triangles = np.concatenate(kept)
    return triangles.reshape(-1, 3)


def enclosing_hull(symmetry: Symmetry, cell: Floats, points: Floats, most_vertices: int) -> Member:
    """Return a hull of the few best points, stretched about their middle until it holds all the others."""
    member = tidied(hull_member(symmetry, cell, points, most_vertices))
    assert isinstance(member.piece, Hull)
    return member._replace(piece=stretched(member.piece.vertices, points))
