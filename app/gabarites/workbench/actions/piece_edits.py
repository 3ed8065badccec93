"""Edits of a model's pieces, which keep them mirrored about x = 0 if asked to."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.fitting.search.layouts import twins_of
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
from gabarites.kernels.types import Floats

KINDS: dict[str, Callable[[Piece], Piece]] = {"capsule": as_capsule, "box": as_box, "hull": as_hull}
CENTRE = 0  # the handle that moves a piece whole
_END_A, _END_B = 1, 2  # the handles of a capsule's ends
_THINNEST = 0.01  # metres
_COPY_SHIFT = np.array([0, 0.15, 0])
_MIRROR = np.array([-1.0, 1, 1])


def centre_of(piece: Piece) -> Floats:
    """Return the middle of the piece's bounds along the model's axes."""
    corners, _ = core_of(piece)
    return (corners.min(axis=0) + corners.max(axis=0)) / 2


def centred_at(piece: Piece, centre: Floats) -> Piece:
    """Return the piece, moved so that this is its centre."""
    return moved(piece, np.eye(3), centre - centre_of(piece))


def turned_by(piece: Piece, degrees: Floats) -> Piece:
    """Return the piece, turned about its centre by a rotation vector in degrees."""
    turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix().T
    return moved(piece, turn, centre_of(piece) - centre_of(piece) @ turn)


def size_of(piece: Box | Hull) -> Floats:
    """Return the size of a box along its own axes, or of a hull along the model's."""
    return piece.size if isinstance(piece, Box) else np.ptp(piece.vertices, axis=0)


def sized(piece: Box | Hull, size: Floats) -> Piece:
    """Return the box or hull, stretched about its centre to this size."""
    size = np.maximum(size, _THINNEST)
    if isinstance(piece, Box):
        return piece._replace(size=size)
    return Hull(
        centre_of(piece) + (piece.vertices - centre_of(piece)) * size / np.maximum(size_of(piece), 1e-9)
    )


def handles_of(piece: Piece, outward: Floats) -> Floats:
    """Return the points by which a piece is dragged, of which its centre is the first.

    A capsule's others are its ends and a point `outward` on its surface. Other pieces have one on each side.
    """
    if isinstance(piece, Capsule):
        return np.array([centre_of(piece), piece.a, piece.b, centre_of(piece) + outward * piece.radius])
    halves = (piece.axes if isinstance(piece, Box) else np.eye(3)) * size_of(piece)[:, None] / 2
    return centre_of(piece) + np.vstack([np.zeros(3), halves, -halves])


def dragged(piece: Piece, handle: int, shift: Floats, outward: Floats) -> Piece:
    """Return the piece with one of its `handles_of` moved by this shift."""
    if handle == CENTRE:
        return moved(piece, np.eye(3), shift)
    if isinstance(piece, Capsule):
        if handle == _END_A:
            return piece._replace(a=piece.a + shift)
        if handle == _END_B:
            return piece._replace(b=piece.b + shift)
        return piece._replace(radius=piece.radius + float(shift @ outward))
    is_negative_side, axis = divmod(handle - 1, 3)
    axes = piece.axes if isinstance(piece, Box) else np.eye(3)
    direction = -axes[axis] if is_negative_side else axes[axis]
    growth = max(shift @ direction, _THINNEST - size_of(piece)[axis])
    return moved(sized(piece, size_of(piece) + growth * np.eye(3)[axis]), np.eye(3), direction * growth / 2)


def with_twin(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> set[int]:
    """Return this index, and if `is_mirrored` that of the piece's mirror image."""
    twin = twins_of(pieces)[index] if is_mirrored else None
    return {index} if twin is None else {index, twin}


def with_piece(pieces: Sequence[Piece], index: int, piece: Piece, is_mirrored: bool) -> list[Piece]:
    """Return the pieces with one replaced, and if `is_mirrored` its twin too."""
    if isinstance(piece, Capsule):
        piece = piece._replace(radius=max(piece.radius, _THINNEST))
    edited = list(pieces)
    edited[index] = piece
    twin = twins_of(pieces)[index] if is_mirrored else None
    if twin is not None:
        edited[twin] = _symmetric(piece, pieces[index]) if twin == index else mirrored(piece)
    return edited


def _symmetric(piece: Piece, before: Piece) -> Piece:
    """Return the nearest piece that is its own mirror image, as the piece was `before` its edit."""
    match piece:
        case Capsule(a, b, radius):
            was = as_capsule(before)
            if abs(was.a[0] - was.b[0]) < _THINNEST:
                return Capsule(a * (0, 1, 1), b * (0, 1, 1), radius)
            # It lies across the plane, and an end that was not moved follows the other.
            if (b == was.b).all():
                end = a
            elif (a == was.a).all():
                end = b * _MIRROR
            else:
                end = (a + b * _MIRROR) / 2
            return Capsule(end, end * _MIRROR, radius)
        case Box(center, axes, size):
            across = int(np.abs(axes[:, 0]).argmax())
            first = axes[(across + 1) % 3] * (0, 1, 1)
            first /= np.linalg.norm(first)
            x = np.array([np.sign(axes[across, 0]), 0, 0])
            return Box(center * (0, 1, 1), np.roll([x, first, np.cross(x, first)], across, axis=0), size)
        case Hull(vertices):
            old = before.vertices if isinstance(before, Hull) else vertices
            images = np.abs(old[:, None] * _MIRROR - old).sum(axis=2).argmin(axis=1)
            return Hull((vertices + vertices[images] * _MIRROR) / 2)


def with_new(pieces: Sequence[Piece], size: Floats, is_mirrored: bool) -> list[Piece]:
    """Return the pieces and a new capsule along the side of a model of this size. Its twin goes before it."""
    radius = max(size[:2].min() / 5, _THINNEST)
    width, height, length = size
    x, y, z = width / 2 - radius, height / 2, length / 4
    new = Capsule(np.array([x, y, -z]), np.array([x, y, z]), radius)
    return [*pieces, mirrored(new), new] if is_mirrored else [*pieces, new]


def with_copy(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> list[Piece]:
    """Return the pieces and a copy of one, a little above it. The copy of its twin goes before it."""
    rows = sorted(with_twin(pieces, index, is_mirrored), key=lambda row: row == index)
    return [*pieces, *(moved(pieces[row], np.eye(3), _COPY_SHIFT) for row in rows)]


def without(pieces: Sequence[Piece], index: int, is_mirrored: bool) -> list[Piece]:
    """Return the pieces without one, and without its twin if `is_mirrored`."""
    gone = with_twin(pieces, index, is_mirrored)
    return [piece for row, piece in enumerate(pieces) if row not in gone]
