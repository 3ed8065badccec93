"""Defines layouts: sets of pieces that keep a symmetry about the plane x = 0."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, core_of, mirrored
from gabarites.kernels.types import Floats

EVERYWHERE = np.array([[-1.0] * 3, [1.0] * 3])  # a cell that holds any unit mesh
_SAME = 2e-3  # pieces are the same if they differ by under this share of their size


class Symmetry(Enum):
    """How a piece is tied to the mirror plane."""

    FREE = auto()  # anywhere: for a mesh with no symmetry
    PAIR = auto()  # anywhere, and its mirror image follows it
    MIDDLE = auto()  # a capsule in the mirror plane, or a box that the plane halves
    ACROSS = auto()  # the second half of its corners is the mirror image of the first
    LOCKED = auto()  # stays as it is


class Member(NamedTuple):
    """One piece of a layout, which stands for its mirror image too if it is a pair."""

    symmetry: Symmetry
    piece: Piece
    cell: Floats = EVERYWHERE  # of a hull: the low and high corners of the space that it stands for


Layout = tuple[Member, ...]


def pieces_of(members: Iterable[Member]) -> list[Piece]:
    """Return the pieces of these members, with the mirror image of each pair after it."""
    pieces = []
    for member in members:
        pieces.append(member.piece)
        if member.symmetry is Symmetry.PAIR:
            pieces.append(mirrored(member.piece))
    return pieces


def pieces_in(symmetry: Symmetry) -> int:
    """Return how many pieces a member with this symmetry stands for."""
    return 2 if symmetry is Symmetry.PAIR else 1


def count_of(members: Iterable[Member]) -> int:
    """Return how many pieces these members stand for."""
    return sum(pieces_in(member.symmetry) for member in members)


def twins_of(pieces: Sequence[Piece]) -> list[int | None]:
    """Return for each piece the index of its mirror image, which may be its own, or else None."""
    twins: list[int | None] = [None] * len(pieces)
    for index, image in enumerate(map(mirrored, pieces)):
        free = (other for other in range(index, len(pieces)) if twins[index] is None and twins[other] is None)
        twin = next((other for other in free if _are_same(image, pieces[other])), None)
        if twin is not None:
            twins[index], twins[twin] = twin, index
    return twins


def layout_of(pieces: Sequence[Piece]) -> Layout:
    """Return a layout in which each of these pieces keeps the symmetry that it has."""
    members = []
    for index, (piece, twin) in enumerate(zip(pieces, twins_of(pieces))):
        if twin is None:
            members.append(Member(Symmetry.FREE, piece))
        elif twin > index:
            members.append(Member(Symmetry.PAIR, piece))
        elif twin == index:
            members.append(Member(_own_symmetry(piece), piece))
    return tuple(members)


def layout_order(pieces: Sequence[Piece]) -> list[int]:
    """Return the pieces' indices in the order that their layout gives them back: each twin after its pair."""
    order = []
    for index, twin in enumerate(twins_of(pieces)):
        if twin is None or twin == index:
            order.append(index)
        elif twin > index:
            order += [index, twin]
    return order


def _own_symmetry(piece: Piece) -> Symmetry:
    """Return the symmetry of a piece that is its own mirror image."""
    match piece:
        case Capsule(a, b, radius):
            return Symmetry.MIDDLE if abs(a[0] - b[0]) < _SAME * radius else Symmetry.ACROSS
        case Box(_, axes, _):
            return Symmetry.MIDDLE if np.abs(axes[:, 0]).max() > 1 - _SAME else Symmetry.FREE
        case Hull(vertices):
            one, other = np.array_split(vertices, 2)
            is_across = len(one) == len(other) and np.allclose(one * (-1, 1, 1), other)
            return Symmetry.ACROSS if is_across else Symmetry.FREE


def _are_same(one: Piece, other: Piece) -> bool:
    corners, radius = core_of(one)
    others, other_radius = core_of(other)
    within = _SAME * (np.ptp(corners, axis=0).max() + radius)
    if type(one) is not type(other) or abs(radius - other_radius) > within:
        return False
    apart = np.abs(corners[:, None] - others).max(axis=2)
    return bool(max(apart.min(axis=0).max(), apart.min(axis=1).max()) <= within)
