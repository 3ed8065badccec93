"""Finds where a set of pieces first touches its copy, or the flat face of an obstacle.

This is a linear shape cast along X, by Minkowski portal refinement (MPR) on each pair of pieces.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.approaches import (
    BEHIND,
    BLUR,
    EARLY_WEIGHT,
    LEAST,
    NO_COPY,
    TRUTH,
    Y_RANGE,
    Z_RANGE,
    Approaches,
)
from gabarites.fitting.piece_table import PieceTable
from gabarites.geometry.vectors import (
    add,
    along,
    cross,
    dot,
    greater,
    length,
    lesser,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine, unsigned
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Floats, Floats2, Ints, Ints1, Vector

# The columns of a table of touches.
TOUCH_X = 0
TOUCH_NORMAL = 1
TOUCH_PIECES = 4  # the two pieces that touch
TOUCH_CORNERS = 6  # for each corner of the last portal: its barycentric weight, and a corner of each piece
TOUCH_COLUMNS = 15

# The columns of `PlacedPieces.bounds`.
_REACH = 0  # along X
_Y_RANGE = 1
_Z_RANGE = 3
_RADIUS = 5
_IS_PLACED = 6  # whether its corners and ranges have been worked out for this approach

_TOUCHING = 5e-5  # MPR stops when the portal is this near the surface
_MOST_STEPS = 40
_SHARE_OF_BLUR = 1e-3  # a blurred approach only steers a descent, so its touch may be this much rougher
# Pieces seldom touch this much later than the meshes. Looking no further at first rules out most pairs.
_SELDOM_LATER = 0.02
_BATCH = 8000  # approaches that are worth a thread
_OFF_LINE = 1.3e-7, 0.7e-7  # keeps square, symmetric approaches off the edges of a triangle


class PlacedPieces(NamedTuple):
    """Scratch space for the pieces of one approach, a slot each: the set, its copy, and an obstacle.

    The copy and the obstacle are negated, so that the sum of two pieces is their Minkowski difference.
    """

    corners: Floats2
    firsts: Ints1
    bounds: Floats2


def scratch_for(table: PieceTable) -> PlacedPieces:
    """Return scratch space for the approaches of these pieces."""
    total = len(table.corners)
    firsts = np.r_[table.firsts, total + table.firsts[1:], 2 * total + 4]
    bounds = np.zeros((len(firsts) - 1, _IS_PLACED + 1))
    bounds[:-1, _RADIUS] = np.tile(table.radii, 2)
    return PlacedPieces(np.empty((firsts[-1], 3)), firsts, bounds)


def first_touches(table: PieceTable, approaches: Approaches) -> Floats:
    """Return the X of the copy or obstacle when it first touches these pieces, in each approach."""

    def of_batch(first: int) -> Floats:
        touches = np.empty((min(len(approaches.rows) - first, _BATCH), TOUCH_COLUMNS))
        find_touches(table, approaches, first, scratch_for(table), touches)
        return touches[:, TOUCH_X].copy()

    return np.concatenate(side_by_side(of_batch, range(0, max(len(approaches.rows), 1), _BATCH)))


@subroutine
def _start_bounds(table: PieceTable, forward: Vector, bounds: Floats, first: int) -> int:
    """Note how far each piece reaches forward, from slot `first` on, and return the foremost piece."""
    foremost = 0
    furthest = -math.inf
    for piece in range(len(table.radii)):
        reach = -math.inf
        for row in range(unsigned(table.firsts[piece]), unsigned(table.firsts[piece + 1])):
            reach = greater(reach, dot(vector_at(table.corners, row, 0), forward))
        reach += table.radii[piece]
        bounds[first + piece, _REACH] = reach
        bounds[first + piece, _RADIUS] = table.radii[piece]
        bounds[first + piece, _IS_PLACED] = 0.0
        foremost = choose(reach > furthest, piece, foremost)
        furthest = greater(reach, furthest)
    return foremost


@subroutine
def _place(
    table: PieceTable,
    piece: int,
    rotation: Floats,
    sign: float,
    shift: Vector,
    placed: PlacedPieces,
    slot: int,
) -> None:
    """Rotate a piece, negate it if `sign` is -1, and write its corners and ranges into a slot."""
    x, y, z = vector_at(rotation, 0, 0), vector_at(rotation, 1, 0), vector_at(rotation, 2, 0)
    bottom, top = math.inf, -math.inf
    left, right = math.inf, -math.inf
    target = unsigned(placed.firsts[slot])
    for row in range(unsigned(table.firsts[piece]), unsigned(table.firsts[piece + 1])):
        own = scaled(vector_at(table.corners, row, 0), sign)
        corner = subtract((dot(x, own), dot(y, own), dot(z, own)), shift)
        put_vector(placed.corners, target, 0, corner)
        bottom, top = lesser(bottom, corner[1]), greater(top, corner[1])
        left, right = lesser(left, corner[2]), greater(right, corner[2])
        target += unsigned(1)
    bounds = placed.bounds
    radius = table.radii[piece]
    bounds[slot, _Y_RANGE], bounds[slot, _Y_RANGE + 1] = bottom - radius, top + radius
    bounds[slot, _Z_RANGE], bounds[slot, _Z_RANGE + 1] = left - radius, right + radius
    bounds[slot, _IS_PLACED] = 1.0


@inlined
def _place_obstacle(rows: Floats, index: int, placed: PlacedPieces) -> None:
    """Write the rectangular face of an approach's obstacle into the last slot."""
    slot = len(placed.bounds) - 1
    for corner in range(4):
        y = rows[index, Y_RANGE + corner % 2] + _OFF_LINE[0]
        z = rows[index, Z_RANGE + corner // 2] + _OFF_LINE[1]
        put_vector(placed.corners, placed.firsts[slot] + corner, 0, (0.0, -y, -z))
        placed.bounds[slot, _Y_RANGE + corner] = -rows[index, Y_RANGE + (corner ^ 1)]
    placed.bounds[slot, _IS_PLACED] = 1.0


@inlined
def _support_corner(corners: Floats, firsts: Ints, slot: int, direction: Vector) -> int:
    """Return the row of a placed piece's support point: its furthest corner in a direction."""
    furthest = -math.inf
    found = 0
    for row in range(unsigned(firsts[slot]), unsigned(firsts[slot + 1])):
        reach = dot(vector_at(corners, row, 0), direction)
        found = choose(reach > furthest, np.int64(row), found)
        furthest = greater(reach, furthest)
    return found


@inlined
def _sideways_gap(bounds: Floats, i: int, j: int, column: int) -> float:
    """Return the gap between two placed pieces' ranges in Y or Z, which is negative if they overlap."""
    return greater(bounds[i, column] + bounds[j, column], -bounds[i, column + 1] - bounds[j, column + 1])


@inlined
def _reach_of_pair(placed: PlacedPieces, i: int, j: int, normal: Vector) -> float:
    """Return how far the Minkowski sum of two placed pieces reaches along a normal."""
    corners, firsts, bounds = placed
    of_i = _support_corner(corners, firsts, i, normal)
    of_j = _support_corner(corners, firsts, j, normal)
    both = add(vector_at(corners, of_i, 0), vector_at(corners, of_j, 0))
    return dot(both, normal) + bounds[i, _RADIUS] + bounds[j, _RADIUS]


@subroutine
def _mpr_touch(placed: PlacedPieces, i: int, j: int, blur: float, best: float, touch: Floats) -> float:
    """Return the X at which two placed pieces touch and fill in `touch`, or return `best` if that is more.

    It is where the X axis leaves their Minkowski sum, found by Snethen's portal refinement (2008). The first
    portal is a triangle of size `blur` far behind, which counts as part of the sum: so a miss has an X too.
    """
    corners, firsts, bounds = placed
    radius = bounds[i, _RADIUS] + bounds[j, _RADIUS]
    a = BEHIND, blur, 0.0
    b = BEHIND, -0.5 * blur, 0.866 * blur
    c = BEHIND, -0.5 * blur, -0.866 * blur
    # Each corner of the portal is the sum of a corner of each piece.
    of_a = of_b = of_c = (-1, -1)
    normal = 1.0, 0.0, 0.0
    x = BEHIND
    for _ in range(_MOST_STEPS):
        of_w = _support_corner(corners, firsts, i, normal), _support_corner(corners, firsts, j, normal)
        w = along(add(vector_at(corners, of_w[0], 0), vector_at(corners, of_w[1], 0)), normal, radius)
        reach = dot(w, normal)
        if reach <= best * normal[0]:
            return best
        if reach - x * normal[0] < (_TOUCHING + _SHARE_OF_BLUR * blur) * greater(normal[0], 0.1):
            break
        # The support point replaces the corner that leaves the X axis inside the portal.
        to_a, to_b, to_c = cross(w, a)[0], cross(w, b)[0], cross(w, c)[0]
        if (to_a >= 0.0) & (to_b <= 0.0):
            c, of_c = w, of_w
        elif (to_b >= 0.0) & (to_c <= 0.0):
            a, of_a = w, of_w
        else:
            b, of_b = w, of_w
        across = cross(subtract(b, a), subtract(c, a))
        if not across[0] > 0.0:
            break
        normal = scaled(across, 1.0 / length(across))
        x = dot(a, across) / across[0]
    if x <= best:
        return best
    shares = cross(b, c)[0], cross(c, a)[0], cross(a, b)[0]
    shares = scaled(shares, 1.0 / (shares[0] + shares[1] + shares[2] + 1e-300))
    put_vector(touch, 0, TOUCH_NORMAL, normal)
    touch[0, TOUCH_PIECES], touch[0, TOUCH_PIECES + 1] = i, j
    put_vector(touch, 0, TOUCH_CORNERS, (shares[0], float(of_a[0]), float(of_a[1])))
    put_vector(touch, 0, TOUCH_CORNERS + 3, (shares[1], float(of_b[0]), float(of_b[1])))
    put_vector(touch, 0, TOUCH_CORNERS + 6, (shares[2], float(of_c[0]), float(of_c[1])))
    return x


@inlined
def _in_order(rank: int, lead: int) -> int:
    """Return the piece at this rank, in an order that has `lead` first and then the others as they come."""
    if rank == 0:
        return lead
    return rank - 1 if rank <= lead else rank


@kernel(KernelGroup.FIT)
def find_touches(
    table: PieceTable, approaches: Approaches, first: int, placed: PlacedPieces, touches: Floats2
) -> None:
    """Fill a row of `touches` for each approach from `first` on, wrapping round at the end of the table."""
    rotations, attitudes, rows = approaches
    count = len(table.radii)
    bounds = placed.bounds
    for row in range(len(touches)):
        index = (first + row) % len(rows)
        rotation = rotations[attitudes[index, 0]]
        copy_rotation = rotations[attitudes[index, 1]]
        lead = _start_bounds(table, vector_at(rotation, 0, 0), bounds, 0)
        if attitudes[index, 1] == NO_COPY:
            _place_obstacle(rows, index, placed)
            others = 2 * count
            other_count = 1
            other_lead = 0
        else:
            others = count
            other_count = count
            other_lead = _start_bounds(table, scaled(vector_at(copy_rotation, 0, 0), -1.0), bounds, count)
        shift = 0.0, rows[index, Y_RANGE] + _OFF_LINE[0], rows[index, Z_RANGE] + _OFF_LINE[1]
        floor = greater(rows[index, TRUTH] - _SELDOM_LATER, rows[index, LEAST])
        best = floor
        # The foremost pieces go first: their touch rules out most other pairs.
        # If none touches near the truth, a second pass over them looks for a late touch.
        for rank in range(2 * count):
            if rank == count:
                if (best > floor) | (floor == rows[index, LEAST]):
                    break
                floor = rows[index, LEAST]
                best = floor
            if (best > rows[index, TRUTH]) & (rows[index, EARLY_WEIGHT] == 0.0):
                break  # it only has to hit something
            i = _in_order(rank - count if rank >= count else rank, lead)
            for other_rank in range(other_count):
                j = others + _in_order(other_rank, other_lead)
                reach = bounds[i, _REACH] + bounds[j, _REACH]
                if reach <= best:
                    continue
                if not bounds[i, _IS_PLACED]:
                    _place(table, i, rotation, 1.0, (0.0, 0.0, 0.0), placed, i)
                if not bounds[j, _IS_PLACED]:
                    _place(table, j - count, copy_rotation, -1.0, shift, placed, j)
                aside = greater(_sideways_gap(bounds, i, j, _Y_RANGE), _sideways_gap(bounds, i, j, _Z_RANGE))
                if (reach - best) * rows[index, BLUR] <= aside * (best - BEHIND):
                    continue
                # The plane of the best touch so far parts most of the others.
                normal = vector_at(touches, row, TOUCH_NORMAL)
                if best == floor or _reach_of_pair(placed, i, j, normal) > best * normal[0]:
                    best = _mpr_touch(placed, i, j, rows[index, BLUR], best, touches[row : row + 1])
        touches[row, TOUCH_X] = best


@kernel(KernelGroup.FIT)
def find_head_on_touches(
    table: PieceTable, approaches: Approaches, steepness: float, placed: PlacedPieces, touches: Floats2
) -> None:
    """Fill a row of `touches` for each approach, with the first head-on touch of a copy that starts at TRUTH.

    A touch is head-on if its normal has over `steepness` times as much X as Z. Pairs that only graze, or
    that overlap from the start, pass through each other. The last row of `touches` is scratch space.
    """
    rotations, attitudes, rows = approaches
    count = len(table.radii)
    bounds = placed.bounds
    trial = touches[len(rows) :]
    for row in range(len(rows)):
        shift = 0.0, rows[row, Y_RANGE] + _OFF_LINE[0], rows[row, Z_RANGE] + _OFF_LINE[1]
        for piece in range(count):
            _place(table, piece, rotations[attitudes[row, 0]], 1.0, (0.0, 0.0, 0.0), placed, piece)
            _place(table, piece, rotations[attitudes[row, 1]], -1.0, shift, placed, count + piece)
        touches[row, TOUCH_X] = rows[row, LEAST]
        for i in range(count):
            for j in range(count, 2 * count):
                aside = greater(_sideways_gap(bounds, i, j, _Y_RANGE), _sideways_gap(bounds, i, j, _Z_RANGE))
                if aside > -_TOUCHING:
                    continue
                x = _mpr_touch(placed, i, j, rows[row, BLUR], touches[row, TOUCH_X], trial)
                is_head_on = trial[0, TOUCH_NORMAL] > steepness * abs(trial[0, TOUCH_NORMAL + 2])
                if touches[row, TOUCH_X] < x < rows[row, TRUTH] and is_head_on:
                    for column in range(TOUCH_COLUMNS):
                        touches[row, column] = trial[0, column]
                    touches[row, TOUCH_X] = x
