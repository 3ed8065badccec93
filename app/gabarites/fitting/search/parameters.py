"""A layout as the numbers that a descent may change, and how its corners follow from them."""

from typing import NamedTuple

import numpy as np

from gabarites.fitting.piece_table import PieceTable, table_of
from gabarites.fitting.search.mirrored_sets import Kind, Layout, Part, pieces_in, pieces_of
from gabarites.geometry.pieces import Box, Capsule, Hull, core_of
from gabarites.geometry.vectors import add, along, cross, dot, length, put_vector, scaled, subtract, vector_at
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.types import Floats, Floats2, Ints2

# A part's numbers: its radius, then its own corners. A box has these instead of corners.
_RADIUS, _CORNERS = 0, 1
_CENTRE, _HALVES, _TWIST, _AXES, _BOX_END = 1, 4, 7, 10, 19
# A part's form: its first piece, its pieces, its own corners, those with their images, and if it is a box.
_PIECE, _PIECES, _OWN, _ALL, _IS_BOX = range(5)


class Numbers(NamedTuple):
    values: Floats2
    rates: Floats2  # how freely each may change: 0 if not at all
    least: Floats2
    forms: Ints2


def numbers_of(layout: Layout, thinnest: float) -> tuple[Numbers, PieceTable]:
    table = table_of(pieces_of(layout))
    values, rates = np.zeros((2, len(layout), max(_BOX_END, 1 + 3 * np.diff(table.firsts).max())))
    least, forms, first = np.full_like(values, -np.inf), [], 0
    for row, (kind, piece, _) in enumerate(layout):
        corners, radius = core_of(piece)
        own = len(corners) // 2 if kind is Kind.ACROSS else len(corners)
        forms.append((first, pieces_in(kind), own, len(corners) * pieces_in(kind), isinstance(piece, Box)))
        first += pieces_in(kind)
        if isinstance(piece, Box):
            values[row, _CENTRE:_BOX_END] = *piece.center, *piece.size / 2, 0, 0, 0, *piece.axes.flat
            rates[row, _CENTRE:_AXES] = [0.7] * 6 + [0.7 / max(piece.size.max() / 2, 0.1)] * 3
            rates[row, [_CENTRE, _TWIST + 1, _TWIST + 2]] *= kind is not Kind.MIDDLE
            least[row, _HALVES:_TWIST] = thinnest / 3
        else:
            values[row, : _CORNERS + 3 * own] = radius, *corners[:own].flat
            rates[row, not isinstance(piece, Capsule) : _CORNERS + 3 * own] = 1
            rates[row, _CORNERS::3] *= kind is not Kind.MIDDLE
            least[row, _RADIUS] = thinnest
        rates[row] *= kind is not Kind.LOCKED
    return Numbers(values, rates, least, np.array(forms, np.int64)), table


def with_numbers(layout: Layout, numbers: Numbers, table: PieceTable) -> Layout:
    def changed(part: Part, values: Floats, first: int) -> Part:
        corners = table.corners[table.firsts[first] : table.firsts[first + 1]]
        if part.kind is Kind.LOCKED:
            return part
        if isinstance(part.piece, Box):
            axes = values[_AXES:_BOX_END].reshape(3, 3)
            return part._replace(piece=Box(values[_CENTRE:_HALVES], axes, 2 * values[_HALVES:_TWIST]))
        if isinstance(part.piece, Capsule):
            return part._replace(piece=Capsule(corners[0], corners[1], float(values[_RADIUS])))
        return part._replace(piece=Hull(corners))

    return tuple(map(changed, layout, numbers.values, numbers.forms[:, _PIECE]))


@subroutine
def follow(numbers: Numbers, table: PieceTable) -> None:
    """Turns each box by its twist, and writes every piece's corners and radius."""
    values, _, _, forms = numbers
    for part in range(len(values)):
        piece, own = forms[part, _PIECE], forms[part, _OWN]
        first = table.firsts[piece]
        table.radii[piece] = table.radii[piece + forms[part, _PIECES] - 1] = values[part, _RADIUS]
        if forms[part, _IS_BOX]:
            twist = vector_at(values, part, _TWIST)
            x, y = vector_at(values, part, _AXES), vector_at(values, part, _AXES + 3)
            x, y = add(x, cross(twist, x)), add(y, cross(twist, y))
            x = scaled(x, 1.0 / length(x))
            y = along(y, x, -dot(x, y))
            y = scaled(y, 1.0 / length(y))
            for column, vector in enumerate(((0.0, 0.0, 0.0), x, y, cross(x, y))):
                put_vector(values, part, _TWIST + 3 * column, vector)
        for corner in range(own):
            point = vector_at(values, part, _CENTRE if forms[part, _IS_BOX] else _CORNERS + 3 * corner)
            for axis in range(3 * forms[part, _IS_BOX]):
                half = values[part, _HALVES + axis] * (2 * (corner >> axis & 1) - 1)
                point = along(point, vector_at(values, part, _AXES + 3 * axis), half)
            put_vector(table.corners, first + corner, 0, point)
            if forms[part, _ALL] > own:
                put_vector(table.corners, first + own + corner, 0, (-point[0], point[1], point[2]))


@subroutine
def pull_back(numbers: Numbers, table: PieceTable, slopes: PieceTable, slope: Floats) -> None:
    """Adds to the slope of the numbers what the slopes of the corners and radii come to."""
    values, _, _, forms = numbers
    for part in range(len(values)):
        piece, own = forms[part, _PIECE], forms[part, _OWN]
        first = table.firsts[piece]
        for each in range(piece, piece + forms[part, _PIECES]):
            slope[part, _RADIUS] += slopes.radii[each]
        for corner in range(own):
            pull = vector_at(slopes.corners, first + corner, 0)
            if forms[part, _ALL] > own:
                image = vector_at(slopes.corners, first + own + corner, 0)
                pull = add(pull, (-image[0], image[1], image[2]))
            column = _CENTRE if forms[part, _IS_BOX] else _CORNERS + 3 * corner
            put_vector(slope, part, column, add(vector_at(slope, part, column), pull))
            for axis in range(3 * forms[part, _IS_BOX]):
                outwards = dot(pull, vector_at(values, part, _AXES + 3 * axis))
                slope[part, _HALVES + axis] += outwards * (2 * (corner >> axis & 1) - 1)
            if forms[part, _IS_BOX]:
                arm = subtract(vector_at(table.corners, first + corner, 0), vector_at(values, part, _CENTRE))
                put_vector(slope, part, _TWIST, add(vector_at(slope, part, _TWIST), cross(arm, pull)))
