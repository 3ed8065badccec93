"""Edits of a model's pieces, which keep them mirrored about x = 0 if asked to."""

from collections.abc import Callable, Sequence

import numpy as np

from gabarites.fitting.search.mirrored_sets import twins_of
from gabarites.geometry.pieces import (
    Box,
    Capsule,
    Hull,
    Piece,
    as_box,
    as_capsule,
    as_hull,
    core_of,
    mirrored,
    moved,
)
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats

KINDS: dict[str, Callable[[Piece], Piece]] = {"capsule": as_capsule, "box": as_box, "hull": as_hull}
_THINNEST = 0.01  # metres
_MIRROR = np.array([-1.0, 1, 1])


def centre_of(piece: Piece) -> Floats:
    corners = core_of(piece)[0]
    return (corners.min(axis=0) + corners.max(axis=0)) / 2


def centred_at(piece: Piece, centre: Floats) -> Piece:
    return moved(piece, np.eye(3), centre - centre_of(piece))


def turned_by(piece: Piece, degrees: Floats) -> Piece:
    """About its centre, by a rotation vector."""
    half = np.radians(degrees) / 2
    angle = np.linalg.norm(half)
    turn = rotation_matrix(np.append(half * np.sinc(angle / np.pi), np.cos(angle))).T
    return moved(piece, turn, centre_of(piece) - centre_of(piece) @ turn)


def size_of(piece: Box | Hull) -> Floats:
    """A box's along its own axes, and a hull's along the model's."""
    return piece.size if isinstance(piece, Box) else np.ptp(piece.vertices, axis=0)


def sized(piece: Box | Hull, size: Floats) -> Piece:
    size = np.maximum(size, _THINNEST)
    if isinstance(piece, Box):
        return piece._replace(size=size)
    return Hull(
        centre_of(piece) + (piece.vertices - centre_of(piece)) * size / np.maximum(size_of(piece), 1e-9)
    )


def handles_of(piece: Piece, outward: Floats) -> Floats:
    """Its centre; then a capsule's ends and a point `outward` on its surface, or the middles of six sides."""
    if isinstance(piece, Capsule):
        return np.array([centre_of(piece), piece.a, piece.b, centre_of(piece) + outward * piece.radius])
    halves = (piece.axes if isinstance(piece, Box) else np.eye(3)) * size_of(piece)[:, None] / 2
    return centre_of(piece) + np.vstack([np.zeros(3), halves, -halves])


def dragged(piece: Piece, handle: int, shift: Floats, outward: Floats) -> Piece:
    if handle == 0:
        return moved(piece, np.eye(3), shift)
    if isinstance(piece, Capsule):
        a, b, radius = piece
        return Capsule(
            a + shift * (handle == 1),
            b + shift * (handle == 2),
            radius + float(shift @ outward) * (handle == 3),
        )
    axis, side = (handle - 1) % 3, 1 if handle <= 3 else -1
    direction = side * (piece.axes if isinstance(piece, Box) else np.eye(3))[axis]
    growth = max(shift @ direction, _THINNEST - size_of(piece)[axis])
    return moved(sized(piece, size_of(piece) + growth * np.eye(3)[axis]), np.eye(3), direction * growth / 2)


def with_twin(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> set[int]:
    twin = twins_of(pieces)[index] if is_mirrored else None
    return {index} if twin is None else {index, twin}


def with_piece(pieces: Sequence[Piece], index: int, piece: Piece, is_mirrored: bool) -> list[Piece]:
    edited, twin = list(pieces), twins_of(pieces)[index] if is_mirrored else None
    edited[index] = piece = (
        piece._replace(radius=max(piece.radius, _THINNEST)) if isinstance(piece, Capsule) else piece
    )
    if twin is not None:
        edited[twin] = _symmetric(piece, pieces[index]) if twin == index else mirrored(piece)
    return edited


def _symmetric(piece: Piece, before: Piece) -> Piece:
    """The nearest piece that is its own mirror image, as it was before."""
    match piece:
        case Capsule(a, b, radius):
            was = as_capsule(before)
            if abs(was.a[0] - was.b[0]) < _THINNEST:
                return Capsule(a * (0, 1, 1), b * (0, 1, 1), radius)
            # It lies across the plane, and an end that was not moved follows the other.
            end = a if (b == was.b).all() else b * _MIRROR if (a == was.a).all() else (a + b * _MIRROR) / 2
            return Capsule(end, end * _MIRROR, radius)
        case Box(center, axes, size):
            across = int(np.abs(axes[:, 0]).argmax())
            first = axes[(across + 1) % 3] * (0, 1, 1)
            x, first = np.array([np.sign(axes[across, 0]), 0, 0]), first / np.linalg.norm(first)
            return Box(center * (0, 1, 1), np.roll([x, first, np.cross(x, first)], across, axis=0), size)
        case Hull(vertices):
            old = core_of(before)[0] if isinstance(before, Hull) else vertices
            images = np.abs(old[:, None] * _MIRROR - old).sum(axis=2).argmin(axis=1)
            return Hull((vertices + vertices[images] * _MIRROR) / 2)


def with_new(pieces: Sequence[Piece], size: Floats, is_mirrored: bool) -> list[Piece]:
    """A capsule along the side of a model of this size, and along its other side too if mirrored."""
    radius = max(size[:2].min() / 5, _THINNEST)
    x, y, z = size[0] / 2 - radius, size[1] / 2, size[2] / 4
    new = Capsule(np.array([x, y, -z]), np.array([x, y, z]), radius)
    return [*pieces, *[mirrored(new)] * is_mirrored, new]


def with_copy(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> list[Piece]:
    """A little above the piece, and last in the list."""
    rows = sorted(with_twin(pieces, index, is_mirrored), key=lambda row: row == index)
    return [*pieces, *(moved(pieces[row], np.eye(3), np.array([0, 0.15, 0])) for row in rows)]


def without(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> list[Piece]:
    gone = with_twin(pieces, index, is_mirrored)
    return [piece for row, piece in enumerate(pieces) if row not in gone]
