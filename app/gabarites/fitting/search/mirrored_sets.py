"""Sets of pieces that keep a symmetry about the plane x = 0."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, core_of, mirrored
from gabarites.kernels.types import Floats

EVERYWHERE = np.array([[-1.0] * 3, [1.0] * 3])
_SAME = 2e-3  # of a piece's size


class Kind(Enum):
    FREE = auto()  # anywhere: for a mesh with no symmetry
    PAIR = auto()  # anywhere, and its mirror image follows it
    MIDDLE = auto()  # a capsule in the mirror plane, or a box that the plane halves
    ACROSS = auto()  # the second half of its corners is the mirror image of the first
    LOCKED = auto()  # stays as it is


class Part(NamedTuple):
    kind: Kind
    piece: Piece
    cell: Floats = EVERYWHERE  # of a hull: the low and high corners of the space that it stands for


Layout = tuple[Part, ...]


def pieces_of(parts: Iterable[Part]) -> list[Piece]:
    return [each for kind, piece, _ in parts for each in (piece, mirrored(piece))[: pieces_in(kind)]]


def pieces_in(kind: Kind) -> int:
    return 2 if kind is Kind.PAIR else 1


def count_of(parts: Iterable[Part]) -> int:
    return sum(pieces_in(part.kind) for part in parts)


def twins_of(pieces: Sequence[Piece]) -> list[int | None]:
    """For each piece, the one that is its mirror image, which may be itself."""
    twins: list[int | None] = [None] * len(pieces)
    for index, image in enumerate(map(mirrored, pieces)):
        free = (other for other in range(index, len(pieces)) if twins[index] is None and twins[other] is None)
        twin = next((other for other in free if _are_same(image, pieces[other])), None)
        if twin is not None:
            twins[index], twins[twin] = twin, index
    return twins


def layout_of(pieces: Sequence[Piece]) -> Layout:
    """Each keeps the symmetry that it has."""
    return tuple(
        Part(Kind.FREE if twin is None else Kind.PAIR if twin > index else _own_kind(piece), piece)
        for index, (piece, twin) in enumerate(zip(pieces, twins_of(pieces)))
        if twin is None or twin >= index
    )


def _own_kind(piece: Piece) -> Kind:
    match piece:
        case Capsule(a, b, radius):
            return Kind.MIDDLE if abs(a[0] - b[0]) < _SAME * radius else Kind.ACROSS
        case Box(_, axes, _):
            return Kind.MIDDLE if np.abs(axes[:, 0]).max() > 1 - _SAME else Kind.FREE
        case Hull(vertices):
            one, other = np.array_split(vertices, 2)
            return (
                Kind.ACROSS if len(one) == len(other) and np.allclose(one * (-1, 1, 1), other) else Kind.FREE
            )


def _are_same(one: Piece, other: Piece) -> bool:
    (corners, radius), (others, other_radius) = core_of(one), core_of(other)
    within = _SAME * (np.ptp(corners, axis=0).max() + radius)
    if type(one) is not type(other) or abs(radius - other_radius) > within:
        return False
    apart = np.abs(corners[:, None] - others).max(axis=2)
    return bool(max(apart.min(axis=0).max(), apart.min(axis=1).max()) <= within)
