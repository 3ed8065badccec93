"""Finds where a set of pieces first touches its copy, or the flat face of an obstacle.

This is a linear shape cast along X, by Minkowski portal refinement (MPR: Snethen, 2008). Two pieces touch
where the X axis leaves their Minkowski difference. Any plane that supports the difference puts a bound on
that X. So the pair with the highest bound is refined, its last plane lowers the other bounds, and so on.

Each SIMD lane follows one approach, and takes the next when it is done.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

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
    either,
    from_frame,
    greater,
    in_frame,
    length,
    lesser,
    scaled,
    subtract,
)
from gabarites.kernels.compiling import inlined, signed, subroutine, unsigned
from gabarites.kernels.memory import stack_ints
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd import (
    WIDE_LANES,
    WideTable,
    as_wide_lanes,
    bits_of,
    choose,
    put_wide,
    put_wide_vector,
    wide_at,
    wide_table,
    wide_vector_at,
)
from gabarites.kernels.types import Floats, Floats2, Singles, Vector

# The columns of a table of touches.
TOUCH_X = 0
TOUCH_NORMAL = 1
TOUCH_PIECES = 4  # the two pieces that touch
# For each corner of the last portal: its barycentric weight, and which corner of each piece it is, or -1.
TOUCH_CORNERS = 6
TOUCH_COLUMNS = 15

# The rows of `Casts.state`. It begins with the columns of the first touch so far.
_ROTATIONS = 15  # two matrices. The copy's is negated, so that the sum of two pieces is their difference
_RANGES = 33  # in Y and Z, negated likewise, over which the copy's centre or the obstacle's face spreads
_HAS_COPY = 37  # an obstacle is a copy with one piece, which is a point
_BLUR = 38
_LIMIT = 39  # beyond this X, it does not matter where the touch is
_IS_NEW = 40
_PAIR = 41  # the two pieces that are being refined
_STEPS_LEFT = 43  # none, while the lane waits for a pair
_NORMAL = 44
_PORTAL = 47  # three `_Corner`s
_STATE_ROWS = 62

_TOUCHING = 5e-5  # MPR stops when the portal is this near the surface
_MOST_STEPS = 40
_STEPS_A_ROUND = 6  # after which the lanes that wait are given a pair
_SHARE_OF_BLUR = 1e-3  # a blurred approach only steers a descent, so its touch may be this much rougher
_BATCH = 16_000  # approaches that are worth a thread
_OFF_LINE = 1.3e-6, 0.7e-6  # keeps square, symmetric approaches off the edges of a triangle

# A corner of a portal: the sum of a corner of each piece, and which corner of each piece that is.
_Corner = tuple[Vector, float, float]


class Casts(NamedTuple):
    """Scratch space for as many approaches as there are lanes."""

    cores: Annotated[Singles, 3]  # for each piece, its corners and its radius. Its last corner is repeated
    state: WideTable
    pair: WideTable  # the corners of the pair that is being refined, rotated
    reaches: WideTable  # of each piece of the set and of its copy, along the lane's normal
    bounds: WideTable  # for each pair, an X beyond which it does not touch


def scratch_for(table: PieceTable) -> Casts:
    """Return scratch space for the approaches of these pieces."""
    count = len(table.radii)
    most = np.diff(table.firsts).max()
    rows = _STATE_ROWS, 6 * most, 2 * count, count**2
    return Casts(np.empty((count, most, 4), np.float32), *map(wide_table, rows))


def first_touches(table: PieceTable, approaches: Approaches) -> Floats:
    """Return the X of the copy or obstacle when it first touches these pieces, in each approach."""

    def of_batch(first: int) -> Floats:
        touches = np.empty((min(len(approaches.rows) - first, _BATCH), TOUCH_X + 1))
        find_touches(table, approaches, first, 0.0, scratch_for(table), touches)
        return touches[:, TOUCH_X]

    return np.concatenate(side_by_side(of_batch, range(0, max(len(approaches.rows), 1), _BATCH)))


@kernel(KernelGroup.FIT)
def find_touches(
    table: PieceTable, approaches: Approaches, first: int, steepness: float, casts: Casts, touches: Floats2
) -> None:
    """Fill a row of `touches` for each approach from `first` on, wrapping round at the end of the table.

    `touches` may have only its first few columns. With a `steepness` above 0, the copy starts at TRUTH, and
    only a head-on touch counts: one whose normal has over that many times as much X as Z. Pairs that only
    graze, or that overlap from the start, then pass through each other.
    """
    state = casts.state
    _fill_cores(table, casts.cores)
    rows = stack_ints(1, WIDE_LANES)  # of `touches`, for each lane
    started = 0
    busy = 0
    while busy or started < len(touches):
        free = ~busy & (1 << WIDE_LANES) - 1
        while free and started < len(touches):
            lane = trailing_zeros(free)
            _start(approaches, (first + started) % len(approaches.rows), steepness > 0, state, lane)
            rows[0, lane] = started
            started += 1
            busy |= 1 << lane
            free &= free - 1
        _measure_reaches(casts)
        done = busy & _choose_pairs(casts)
        busy &= ~done
        while done:
            lane = trailing_zeros(done)
            for column in range(unsigned(touches.shape[1])):
                touches[unsigned(rows[0, lane]), column] = state[column, unsigned(lane)]
            done &= done - 1
        if busy:
            _refine(casts, _place_pairs(casts), steepness)


@inlined
def _fill_cores(table: PieceTable, cores: Singles) -> None:
    for piece in range(unsigned(len(cores))):
        for corner in range(cores.shape[1]):
            row = unsigned(min(table.firsts[piece] + corner, table.firsts[signed(piece) + 1] - 1))
            for axis in range(3):
                cores[piece, unsigned(corner), axis] = table.corners[row, axis]
            cores[piece, unsigned(corner), 3] = table.radii[piece]


@inlined
def _start(approaches: Approaches, index: int, is_head_on: bool, state: WideTable, lane: int) -> None:
    """Give a lane an approach."""
    rotations, attitudes, rows = approaches
    index = unsigned(index)
    lane = unsigned(lane)
    has_copy = attitudes[index, 1] != NO_COPY
    own = unsigned(attitudes[index, 0])
    other = unsigned(attitudes[index, 1] * has_copy)
    for cell in range(9):
        state[_ROTATIONS + cell, lane] = rotations[own, cell // 3, cell % 3]
        state[_ROTATIONS + 9 + cell, lane] = -1.0 * has_copy * rotations[other, cell // 3, cell % 3]
    for end in range(2):
        state[_RANGES + end, lane] = -rows[index, Y_RANGE + end] - _OFF_LINE[0]
        state[_RANGES + 2 + end, lane] = -rows[index, Z_RANGE + end] - _OFF_LINE[1]
    state[_HAS_COPY, lane] = has_copy
    state[_BLUR, lane] = rows[index, BLUR]
    only_has_to_hit = rows[index, EARLY_WEIGHT] == 0.0
    state[_LIMIT, lane] = choose(is_head_on | only_has_to_hit, rows[index, TRUTH], math.inf)
    state[TOUCH_X, lane] = rows[index, LEAST]
    state[_IS_NEW, lane] = 1.0
    state[_NORMAL, lane] = 1.0
    state[_NORMAL + 1, lane] = 0.0
    state[_NORMAL + 2, lane] = 0.0


@inlined
def _core_corner(cores: Singles, piece: int, corner: int) -> Vector:
    at = unsigned(piece), unsigned(corner)
    return cores[at[0], at[1], 0], cores[at[0], at[1], 1], cores[at[0], at[1], 2]


@inlined
def _rotation(state: WideTable, side: int) -> tuple[Vector, Vector, Vector]:
    """Return the rows of the rotation of the set (side 0) or of its copy (side 1)."""
    row = _ROTATIONS + 9 * side
    return wide_vector_at(state, row), wide_vector_at(state, row + 3), wide_vector_at(state, row + 6)


@inlined
def _support_of_ranges(state: WideTable, normal: Vector) -> Vector:
    """Return the point of the ranges that reaches furthest along a normal."""
    y = choose(normal[1] > 0.0, wide_at(state, _RANGES), wide_at(state, _RANGES + 1))
    z = choose(normal[2] > 0.0, wide_at(state, _RANGES + 2), wide_at(state, _RANGES + 3))
    return as_wide_lanes(0.0), y, z


@subroutine
def _measure_reaches(casts: Casts) -> None:
    """Note for each piece the X at which its supporting plane, with the lane's normal, cuts the axis."""
    cores, state, _, reaches, _ = casts
    normal = wide_vector_at(state, _NORMAL)
    per_x = 1.0 / normal[0]
    has_copy = wide_at(state, _HAS_COPY)
    ranges = dot(_support_of_ranges(state, normal), normal)
    own = from_frame(_rotation(state, 0), normal)
    other = from_frame(_rotation(state, 1), normal)
    for piece in range(len(cores)):
        own_reach = other_reach = as_wide_lanes(-math.inf)
        for corner in range(cores.shape[1]):
            point = _core_corner(cores, piece, corner)
            own_reach = greater(own_reach, dot(own, point))
            other_reach = greater(other_reach, dot(other, point))
        radius = cores[unsigned(piece), 0, 3]
        put_wide(reaches, 2 * piece, (own_reach + radius) * per_x)
        other_reach = (other_reach + radius * has_copy + ranges) * per_x
        put_wide(reaches, 2 * piece + 1, choose(has_copy >= min(piece, 1), other_reach, -math.inf))


@subroutine
def _choose_pairs(casts: Casts) -> int:
    """Lower the bounds, give each waiting lane its likeliest pair, and return the bits of those done."""
    cores, state, _, reaches, bounds = casts
    count = len(cores)
    is_new = wide_at(state, _IS_NEW) > 0.0
    put_wide(state, _IS_NEW, as_wide_lanes(0.0))
    highest = as_wide_lanes(-math.inf)
    best_i = best_j = as_wide_lanes(0.0)
    for i in range(count):
        reach = wide_at(reaches, 2 * i)
        highest_of_i = as_wide_lanes(-math.inf)
        best_of_i = number = as_wide_lanes(0.0)
        for j in range(count):
            bound = reach + wide_at(reaches, 2 * j + 1)
            bound = choose(is_new, bound, lesser(bound, wide_at(bounds, i * count + j)))
            put_wide(bounds, i * count + j, bound)
            best_of_i = choose(bound > highest_of_i, number, best_of_i)
            highest_of_i = greater(bound, highest_of_i)
            number = number + 1.0
        best_i = choose(highest_of_i > highest, i, best_i)
        best_j = choose(highest_of_i > highest, best_of_i, best_j)
        highest = greater(highest_of_i, highest)

    touch = wide_at(state, TOUCH_X)
    waits = wide_at(state, _STEPS_LEFT) <= 0.0
    begins = waits & (highest > touch + _TOUCHING) & (touch <= wide_at(state, _LIMIT))
    _put_where(begins, state, _PAIR, best_i)
    _put_where(begins, state, _PAIR + 1, best_j)
    _open_portals(state, begins)
    lanes = bits_of(begins)
    while lanes:  # no pair is refined twice
        lane = unsigned(trailing_zeros(lanes))
        bounds[unsigned(state[_PAIR, lane] * count + state[_PAIR + 1, lane]), lane] = -math.inf
        lanes &= lanes - 1
    return bits_of(waits & ~begins)


@inlined
def _put_where(chosen: bool, state: WideTable, row: int, value: float) -> None:
    put_wide(state, row, choose(chosen, value, wide_at(state, row)))


@inlined
def _open_portals(state: WideTable, chosen: bool) -> None:
    """Begin with a triangle of size `blur`, far behind. It is part of the pair, so a miss has an X too."""
    blur = wide_at(state, _BLUR)
    _put_where(chosen, state, _STEPS_LEFT, _MOST_STEPS)
    for axis in range(3):
        _put_where(chosen, state, _NORMAL + axis, axis == 0)
    for corner, (y, z) in enumerate(((1.0, 0.0), (-0.5, 0.866), (-0.5, -0.866))):
        row = _PORTAL + 5 * corner
        _put_where(chosen, state, row, BEHIND)
        _put_where(chosen, state, row + 1, y * blur)
        _put_where(chosen, state, row + 2, z * blur)
        _put_where(chosen, state, row + 3, -1.0)
        _put_where(chosen, state, row + 4, -1.0)


@subroutine
def _place_pairs(casts: Casts) -> float:
    """Write the rotated corners of each lane's pair, and return the sum of its radii."""
    cores, state, pair, _, _ = casts
    radii = zero = as_wide_lanes(0.0)
    for side in range(2):
        chosen = wide_at(state, _PAIR + side)
        rotation = _rotation(state, side)
        for corner in range(cores.shape[1]):
            point = zero, zero, zero
            number = zero
            for piece in range(len(cores)):
                point = either(chosen == number, _core_corner(cores, piece, corner), point)
                number = number + 1.0
            put_wide_vector(pair, 6 * corner + 3 * side, in_frame(rotation, point))
        is_piece = wide_at(state, _HAS_COPY) >= side  # an obstacle has no radius
        for piece in range(len(cores)):
            radii = radii + choose(is_piece & (chosen == piece), cores[piece, 0, 3], 0.0)
    return radii


@inlined
def _support(casts: Casts, side: int, normal: Vector) -> tuple[Vector, float]:
    """Return the furthest corner of one of the pair along a normal, and which corner that is."""
    point = wide_vector_at(casts.pair, 3 * side)
    furthest = dot(point, normal)
    found = number = as_wide_lanes(0.0)
    for corner in range(1, casts.cores.shape[1]):
        other = wide_vector_at(casts.pair, 6 * corner + 3 * side)
        reach = dot(other, normal)
        number = number + 1.0
        point = either(reach > furthest, other, point)
        found = choose(reach > furthest, number, found)
        furthest = greater(reach, furthest)
    return point, found


@inlined
def _portal(state: WideTable) -> tuple[Vector, Vector, Vector]:
    return (
        wide_vector_at(state, _PORTAL),
        wide_vector_at(state, _PORTAL + 5),
        wide_vector_at(state, _PORTAL + 10),
    )


@inlined
def _crossing(a: Vector, b: Vector, c: Vector) -> tuple[float, Vector, float]:
    """Return the X at which a portal cuts the axis, its corners' weights, and twice its area along X."""
    areas = greater(cross(b, c)[0], 0.0), greater(cross(c, a)[0], 0.0), greater(cross(a, b)[0], 0.0)
    whole = areas[0] + areas[1] + areas[2]
    shares = scaled(areas, 1.0 / whole)
    return dot(shares, (a[0], b[0], c[0])), shares, whole


@inlined
def _replace(chosen: bool, state: WideTable, corner: int, new: _Corner) -> None:
    row = _PORTAL + 5 * corner
    put_wide_vector(state, row, either(chosen, new[0], wide_vector_at(state, row)))
    _put_where(chosen, state, row + 3, new[1])
    _put_where(chosen, state, row + 4, new[2])


@subroutine
def _refine(casts: Casts, radii: float, steepness: float) -> None:
    """Move each portal a few steps towards the surface, and keep the touch of any that gets there first."""
    state = casts.state
    touch = wide_at(state, TOUCH_X)
    limit = wide_at(state, _LIMIT)
    tolerance = _TOUCHING + _SHARE_OF_BLUR * wide_at(state, _BLUR)
    normal = wide_vector_at(state, _NORMAL)
    steps_left = wide_at(state, _STEPS_LEFT)
    was_open = is_open = steps_left > 0.0
    a, b, c = _portal(state)
    for _ in range(_STEPS_A_ROUND):
        own, own_corner = _support(casts, 0, normal)
        other, other_corner = _support(casts, 1, normal)
        w = along(add(add(own, other), _support_of_ranges(state, normal)), normal, radii)
        reach = dot(w, normal)
        gain = reach - greater(greater(dot(a, normal), dot(b, normal)), dot(c, normal))
        is_open = is_open & (reach > touch * normal[0]) & (gain > tolerance * greater(normal[0], 0.1))
        # The support point replaces the corner that leaves the X axis inside the portal.
        to_a, to_b, to_c = cross(w, a)[0], cross(w, b)[0], cross(w, c)[0]
        is_c = (to_a >= 0.0) & (to_b <= 0.0)
        is_a = (to_b >= 0.0) & (to_c <= 0.0) & ~is_c
        _replace(is_open & is_a, state, 0, (w, own_corner, other_corner))
        _replace(is_open & ~is_a & ~is_c, state, 1, (w, own_corner, other_corner))
        _replace(is_open & is_c, state, 2, (w, own_corner, other_corner))
        a, b, c = _portal(state)
        x, _, area = _crossing(a, b, c)
        across = cross(subtract(b, a), subtract(c, a))
        across = area, across[1], across[2]  # the same, but true even for a sliver
        is_open = is_open & (area > 0.0)
        normal = either(is_open, scaled(across, 1.0 / length(across)), normal)
        steps_left = steps_left - 1.0
        is_open = is_open & (steps_left > 0.0) & (x <= limit)
        if not bits_of(is_open):
            break
    put_wide_vector(state, _NORMAL, normal)
    put_wide(state, _STEPS_LEFT, choose(is_open, steps_left, 0.0))
    _keep_touches(state, was_open & ~is_open, steepness)


@inlined
def _keep_touches(state: WideTable, has_ended: bool, steepness: float) -> None:
    """Make each portal that has ended its lane's first touch, if it counts and is the first so far."""
    x, shares, _ = _crossing(*_portal(state))
    normal = wide_vector_at(state, _NORMAL)
    is_first = has_ended & (x > wide_at(state, TOUCH_X))
    if steepness > 0:
        is_first = is_first & (x < wide_at(state, _LIMIT)) & (normal[0] > steepness * abs(normal[2]))
    _put_where(is_first, state, TOUCH_X, x)
    for k in range(3):
        _put_where(is_first, state, TOUCH_NORMAL + k, normal[k])
        _put_where(is_first, state, TOUCH_CORNERS + 3 * k, shares[k])
    for side in range(2):
        _put_where(is_first, state, TOUCH_PIECES + side, wide_at(state, _PAIR + side))
        for k in range(3):
            _put_where(
                is_first, state, TOUCH_CORNERS + 3 * k + 1 + side, wide_at(state, _PORTAL + 5 * k + 3 + side)
            )
