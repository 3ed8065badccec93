"""Defines layouts, which are sets of pieces that keep a symmetry, and their parameters for a descent."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from gabarites.fitting.piece_table import PieceTable, table_of
from gabarites.geometry.pieces import Box, Capsule, Hull, Piece, core_of, mirrored
from gabarites.geometry.vectors import add, along, cross, dot, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.types import Floats, Floats2, Ints2, Mask

EVERYWHERE = np.array([[-1.0] * 3, [1.0] * 3])  # a cell that holds any unit mesh
_SAME = 2e-3  # pieces are the same if they differ by under this share of their size

# The columns of a member's parameters: its radius, and then the corners that are not mirror images.
_RADIUS = 0
CORNERS = 1
# A box has these in place of corners.
_CENTRE = 1
_HALF_SIZE = 4
_TWIST = 7  # a small rotation vector, which each step applies to the axes and clears
_AXES = 10
_BOX_END = 19

# The columns of `Parameters.members`.
_FIRST_PIECE = 0
_PIECE_COUNT = 1
_OWN_CORNERS = 2
_ALL_CORNERS = 3  # with their mirror images
_IS_BOX = 4

_NEARLY_LEVEL = np.cos(np.radians(8))  # a box that is tilted by less looks like a mistake
_SQUARE = 1 - 1e-12
_BOX_RATE = 0.7  # a box's corner moves with its centre, its size and its twist at once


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


def _square_axes(box: Box) -> Mask:
    """Return, for each of X, Y and Z, whether an axis of the box lies along it. A descent keeps it so."""
    return np.asarray(np.abs(box.axes).max(axis=0) > _SQUARE)


def tilts_in(layout: Layout) -> int:
    """Return how many of a layout's members are boxes that are not level."""
    return sum(isinstance(piece, Box) and not _square_axes(piece).all() for _, piece, _ in layout)


def levelled(layout: Layout) -> Layout:
    """Return a layout in which each box that was only slightly tilted is level."""
    members = list(layout)
    for row, (_, piece, _) in enumerate(layout):
        if isinstance(piece, Box) and (np.abs(piece.axes) > _NEARLY_LEVEL).sum() == 3:
            size = piece.size @ np.abs(piece.axes.round())
            members[row] = members[row]._replace(piece=Box(piece.center, np.eye(3), size))
    return tuple(members)


class Parameters(NamedTuple):
    """The parameters of a layout, with a row for each of its members."""

    values: Floats2
    rates: Floats2  # how freely each may change: 0 if not at all
    least: Floats2  # the lower bound of each
    members: Ints2


def parameters_of(layout: Layout, thinnest: float) -> tuple[Parameters, PieceTable]:
    """Return a layout's parameters, and the table of pieces that follows them."""
    table = table_of(pieces_of(layout))
    shape = len(layout), max(_BOX_END, CORNERS + 3 * np.diff(table.firsts).max())
    values = np.zeros(shape)
    rates = np.zeros(shape)
    least = np.full(shape, -np.inf)
    members = []
    first = 0
    for row, (symmetry, piece, _) in enumerate(layout):
        corners, radius = core_of(piece)
        own = len(corners) // 2 if symmetry is Symmetry.ACROSS else len(corners)
        count = pieces_in(symmetry)
        members.append((first, count, own, len(corners) * count, isinstance(piece, Box)))
        first += count
        if isinstance(piece, Box):
            values[row, _CENTRE:_HALF_SIZE] = piece.center
            values[row, _HALF_SIZE:_TWIST] = piece.size / 2
            values[row, _AXES:_BOX_END] = piece.axes.ravel()
            rates[row, _CENTRE:_TWIST] = _BOX_RATE
            rates[row, _TWIST:_AXES] = _BOX_RATE / max(piece.size.max() / 2, 0.1)  # by its lever arm
            for axis in np.flatnonzero(_square_axes(piece)):
                rates[row, _TWIST + (axis + np.array([1, 2])) % 3] = 0
            if symmetry is Symmetry.MIDDLE:  # it keeps its X, and may only pitch
                rates[row, [_CENTRE, _TWIST + 1, _TWIST + 2]] = 0
            least[row, _HALF_SIZE:_TWIST] = thinnest / 3
        else:
            values[row, _RADIUS] = radius
            values[row, CORNERS : CORNERS + 3 * own] = corners[:own].ravel()
            rates[row, _RADIUS] = 1 if isinstance(piece, Capsule) else 0
            rates[row, CORNERS : CORNERS + 3 * own] = 1
            if symmetry is Symmetry.MIDDLE:
                rates[row, CORNERS::3] = 0
            least[row, _RADIUS] = thinnest
        if symmetry is Symmetry.LOCKED:
            rates[row] = 0
    return Parameters(values, rates, least, np.array(members, np.int64)), table


def with_parameters(layout: Layout, parameters: Parameters, table: PieceTable) -> Layout:
    """Return the layout with its pieces moved to where the parameters and their table have them."""

    def changed(member: Member, values: Floats, first: int) -> Member:
        if member.symmetry is Symmetry.LOCKED:
            return member
        if isinstance(member.piece, Box):
            axes = values[_AXES:_BOX_END].reshape(3, 3)
            return member._replace(piece=Box(values[_CENTRE:_HALF_SIZE], axes, 2 * values[_HALF_SIZE:_TWIST]))
        corners = table.corners[table.firsts[first] : table.firsts[first + 1]]
        if isinstance(member.piece, Capsule):
            return member._replace(piece=Capsule(corners[0], corners[1], float(values[_RADIUS])))
        return member._replace(piece=Hull(corners))

    return tuple(map(changed, layout, parameters.values, parameters.members[:, _FIRST_PIECE]))


@subroutine
def update_table(parameters: Parameters, table: PieceTable) -> None:
    """Turn each box by its twist, and write every piece's corners and radius into the table."""
    values = parameters.values
    members = parameters.members
    for row in range(len(values)):
        piece = members[row, _FIRST_PIECE]
        own = members[row, _OWN_CORNERS]
        first = table.firsts[piece]
        table.radii[piece] = values[row, _RADIUS]
        table.radii[piece + members[row, _PIECE_COUNT] - 1] = values[row, _RADIUS]
        if members[row, _IS_BOX]:
            twist = vector_at(values, row, _TWIST)
            x, y = vector_at(values, row, _AXES), vector_at(values, row, _AXES + 3)
            x, y = add(x, cross(twist, x)), add(y, cross(twist, y))
            # Gram-Schmidt keeps the axes square.
            x = scaled(x, 1.0 / length(x))
            y = along(y, x, -dot(x, y))
            y = scaled(y, 1.0 / length(y))
            put_vector(values, row, _TWIST, (0.0, 0.0, 0.0))
            put_vector(values, row, _AXES, x)
            put_vector(values, row, _AXES + 3, y)
            put_vector(values, row, _AXES + 6, cross(x, y))
        for corner in range(own):
            if members[row, _IS_BOX]:
                point = vector_at(values, row, _CENTRE)
                for axis in range(3):
                    half = values[row, _HALF_SIZE + axis] * (1 if corner >> axis & 1 else -1)
                    point = along(point, vector_at(values, row, _AXES + 3 * axis), half)
            else:
                point = vector_at(values, row, CORNERS + 3 * corner)
            put_vector(table.corners, first + corner, 0, point)
            if members[row, _ALL_CORNERS] > own:
                put_vector(table.corners, first + own + corner, 0, (-point[0], point[1], point[2]))


@subroutine
def backpropagate(parameters: Parameters, table: PieceTable, of_table: PieceTable, gradient: Floats) -> None:
    """Add to the parameters' gradient what `of_table`, the gradient of the corners and radii, comes to."""
    values = parameters.values
    members = parameters.members
    for row in range(len(values)):
        piece = members[row, _FIRST_PIECE]
        own = members[row, _OWN_CORNERS]
        first = table.firsts[piece]
        for each in range(piece, piece + members[row, _PIECE_COUNT]):
            gradient[row, _RADIUS] += of_table.radii[each]
        for corner in range(own):
            pull = vector_at(of_table.corners, first + corner, 0)
            if members[row, _ALL_CORNERS] > own:
                image = vector_at(of_table.corners, first + own + corner, 0)
                pull = add(pull, (-image[0], image[1], image[2]))
            column = _CENTRE if members[row, _IS_BOX] else CORNERS + 3 * corner
            put_vector(gradient, row, column, add(vector_at(gradient, row, column), pull))
            if members[row, _IS_BOX]:
                for axis in range(3):
                    outwards = dot(pull, vector_at(values, row, _AXES + 3 * axis))
                    gradient[row, _HALF_SIZE + axis] += outwards * (1 if corner >> axis & 1 else -1)
                arm = subtract(vector_at(table.corners, first + corner, 0), vector_at(values, row, _CENTRE))
                put_vector(gradient, row, _TWIST, add(vector_at(gradient, row, _TWIST), cross(arm, pull)))
