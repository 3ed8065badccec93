"""Where a set of pieces first touches its copy, or the flat face of an obstacle."""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.threads import side_by_side
from gabarites.fitting.measure.approaches import (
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

# The columns of a touch: its X; the normal; the two pieces; and three times a weight and a corner of each.
TOUCH_X, TOUCH_NORMAL, TOUCH_PIECES, TOUCH_CORNERS, TOUCH_COLUMNS = 0, 1, 4, 6, 15
# A placed piece's columns: its reach along X, its ranges in Y and Z, its radius, and whether they are set.
_REACH, _Y_RANGE, _Z_RANGE, _RADIUS, _IS_PLACED = 0, 1, 3, 5, 6
_TOUCHING, _MOST_STEPS = 5e-5, 40
_SHARE_OF_BLUR = 1e-3  # a blurred approach only steers a descent, so its touch may be this much rougher
_SELDOM_LATER = 0.02  # than the meshes. A search for a touch no later than this rules out most pairs at once
_BATCH = 8000  # approaches that are worth a thread
_OFF_LINE = 1.3e-7, 0.7e-7  # keeps square, symmetric approaches off the edges of a triangle


class Room(NamedTuple):
    """The pieces as placed: the set, then its copy, then an obstacle. Those two are negated."""

    corners: Floats2
    firsts: Ints1
    bounds: Floats2


def room_for(table: PieceTable) -> Room:
    total = len(table.corners)
    firsts = np.r_[table.firsts, total + table.firsts[1:], 2 * total + 4]
    bounds = np.zeros((len(firsts) - 1, _IS_PLACED + 1))
    bounds[:-1, _RADIUS] = np.tile(table.radii, 2)
    return Room(np.empty((firsts[-1], 3)), firsts, bounds)


def first_touches(table: PieceTable, approaches: Approaches) -> Floats:
    """The X of what comes in, in each approach."""

    def of_batch(first: int) -> Floats:
        touches = np.empty((min(len(approaches.rows) - first, _BATCH), TOUCH_COLUMNS))
        find_touches(table, approaches, first, room_for(table), touches)
        return touches[:, TOUCH_X].copy()

    return np.concatenate(side_by_side(of_batch, range(0, max(len(approaches.rows), 1), _BATCH)))


@subroutine
def _reach(table: PieceTable, forward: Vector, bounds: Floats, first: int) -> int:
    """Starts a side's bounds. Returns the piece that reaches furthest."""
    foremost, furthest = 0, -math.inf
    for piece in range(len(table.radii)):
        reach = -math.inf
        for row in range(unsigned(table.firsts[piece]), unsigned(table.firsts[piece + 1])):
            reach = greater(reach, dot(vector_at(table.corners, row, 0), forward))
        reach += table.radii[piece]
        bounds[first + piece, _REACH], bounds[first + piece, _RADIUS] = reach, table.radii[piece]
        bounds[first + piece, _IS_PLACED] = 0.0
        foremost, furthest = choose(reach > furthest, piece, foremost), greater(reach, furthest)
    return foremost


@subroutine
def _place(
    table: PieceTable, piece: int, turn: Floats, sign: float, shift: Vector, room: Room, slot: int
) -> None:
    x, y, z = vector_at(turn, 0, 0), vector_at(turn, 1, 0), vector_at(turn, 2, 0)
    bottom, top, left, right = math.inf, -math.inf, math.inf, -math.inf
    target = unsigned(room.firsts[slot])
    for row in range(unsigned(table.firsts[piece]), unsigned(table.firsts[piece + 1])):
        own = scaled(vector_at(table.corners, row, 0), sign)
        corner = subtract((dot(x, own), dot(y, own), dot(z, own)), shift)
        put_vector(room.corners, target, 0, corner)
        bottom, top = lesser(bottom, corner[1]), greater(top, corner[1])
        left, right = lesser(left, corner[2]), greater(right, corner[2])
        target += unsigned(1)
    bounds, radius = room.bounds, table.radii[piece]
    bounds[slot, _Y_RANGE], bounds[slot, _Y_RANGE + 1] = bottom - radius, top + radius
    bounds[slot, _Z_RANGE], bounds[slot, _Z_RANGE + 1] = left - radius, right + radius
    bounds[slot, _IS_PLACED] = 1.0


@inlined
def _place_obstacle(rows: Floats, index: int, room: Room) -> None:
    slot = len(room.bounds) - 1
    for corner in range(4):
        y, z = (
            rows[index, Y_RANGE + corner % 2] + _OFF_LINE[0],
            rows[index, Z_RANGE + corner // 2] + _OFF_LINE[1],
        )
        put_vector(room.corners, room.firsts[slot] + corner, 0, (0.0, -y, -z))
        room.bounds[slot, _Y_RANGE + corner] = -rows[index, Y_RANGE + (corner ^ 1)]
    room.bounds[slot, _IS_PLACED] = 1.0


@inlined
def _furthest(corners: Floats, firsts: Ints, slot: int, direction: Vector) -> int:
    furthest, found = -math.inf, 0
    for row in range(unsigned(firsts[slot]), unsigned(firsts[slot + 1])):
        reach = dot(vector_at(corners, row, 0), direction)
        found, furthest = choose(reach > furthest, np.int64(row), found), greater(reach, furthest)
    return found


@inlined
def _aside(bounds: Floats, i: int, j: int, column: int) -> float:
    return greater(bounds[i, column] + bounds[j, column], -bounds[i, column + 1] - bounds[j, column + 1])


@inlined
def _reach_of_pair(room: Room, i: int, j: int, normal: Vector) -> float:
    corners, firsts, bounds = room
    of_i, of_j = _furthest(corners, firsts, i, normal), _furthest(corners, firsts, j, normal)
    both = add(vector_at(corners, of_i, 0), vector_at(corners, of_j, 0))
    return dot(both, normal) + bounds[i, _RADIUS] + bounds[j, _RADIUS]


@subroutine
def _meet(room: Room, i: int, j: int, blur: float, best: float, touch: Floats) -> float:
    """The X at which two pieces touch, or `best` if that is more.

    It is where the X axis leaves their sum, found as in Snethen's portal refinement (2008). The first portal
    is a triangle of size `blur` far behind, which counts as part of the sum: so a miss has an X too.
    """
    corners, firsts, bounds = room
    radius = bounds[i, _RADIUS] + bounds[j, _RADIUS]
    a, b, c = (BEHIND, blur, 0.0), (BEHIND, -0.5 * blur, 0.866 * blur), (BEHIND, -0.5 * blur, -0.866 * blur)
    of_a = of_b = of_c = (-1, -1)
    normal, x = (1.0, 0.0, 0.0), BEHIND
    for _ in range(_MOST_STEPS):
        of_w = _furthest(corners, firsts, i, normal), _furthest(corners, firsts, j, normal)
        w = along(add(vector_at(corners, of_w[0], 0), vector_at(corners, of_w[1], 0)), normal, radius)
        reach = dot(w, normal)
        if reach <= best * normal[0]:
            return best
        if reach - x * normal[0] < (_TOUCHING + _SHARE_OF_BLUR * blur) * greater(normal[0], 0.1):
            break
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
        normal, x = scaled(across, 1.0 / length(across)), dot(a, across) / across[0]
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
    return lead if rank == 0 else rank - (rank <= lead)


@kernel(KernelGroup.FIT)
def find_touches(table: PieceTable, approaches: Approaches, first: int, room: Room, touches: Floats2) -> None:
    """Fills `touches` for the approaches from `first` on."""
    turns, attitudes, rows = approaches
    count, bounds = len(table.radii), room.bounds
    for row in range(len(touches)):
        index = (first + row) % len(rows)
        turn, copy_turn = turns[attitudes[index, 0]], turns[attitudes[index, 1]]
        lead = _reach(table, vector_at(turn, 0, 0), bounds, 0)
        if attitudes[index, 1] == NO_COPY:
            _place_obstacle(rows, index, room)
            others, other_count, other_lead = 2 * count, 1, 0
        else:
            others, other_count = count, count
            other_lead = _reach(table, scaled(vector_at(copy_turn, 0, 0), -1.0), bounds, count)
        shift = 0.0, rows[index, Y_RANGE] + _OFF_LINE[0], rows[index, Z_RANGE] + _OFF_LINE[1]
        best = floor = greater(rows[index, TRUTH] - _SELDOM_LATER, rows[index, LEAST])
        # The foremost pieces go first: their touch rules out most other pairs.
        for rank in range(2 * count):
            if rank == count:
                if (best > floor) | (floor == rows[index, LEAST]):
                    break
                best = floor = rows[index, LEAST]
            if (best > rows[index, TRUTH]) & (rows[index, EARLY_WEIGHT] == 0.0):
                break  # it only has to hit something
            i = _in_order(rank - count * (rank >= count), lead)
            for other_rank in range(other_count):
                j = others + _in_order(other_rank, other_lead)
                reach = bounds[i, _REACH] + bounds[j, _REACH]
                if reach <= best:
                    continue
                if not bounds[i, _IS_PLACED]:
                    _place(table, i, turn, 1.0, (0.0, 0.0, 0.0), room, i)
                if not bounds[j, _IS_PLACED]:
                    _place(table, j - count, copy_turn, -1.0, shift, room, j)
                aside = greater(_aside(bounds, i, j, _Y_RANGE), _aside(bounds, i, j, _Z_RANGE))
                if (reach - best) * rows[index, BLUR] <= aside * (best - BEHIND):
                    continue
                # The plane of the best touch so far parts most of the others.
                normal = vector_at(touches, row, TOUCH_NORMAL)
                if best == floor or _reach_of_pair(room, i, j, normal) > best * normal[0]:
                    best = _meet(room, i, j, rows[index, BLUR], best, touches[row : row + 1])
        touches[row, TOUCH_X] = best
