"""Where two convex cores face each other along a normal: a point, a stretch of an edge, or a polygon."""

import math

from gabarites.geometry.convex.support import Cores, into_first, support_point
from gabarites.geometry.segments import closest_points
from gabarites.geometry.vectors import (
    add,
    along,
    clamp,
    cross,
    dot,
    in_frame,
    length,
    lesser,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import choose
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Floats, Vector

# Corners within this many metres of a core's foremost lie in one face.
_FLUSH = 1e-6
_MOST_CORNERS = 64
_MOST_CLIPPED = 2 * _MOST_CORNERS + 4


@inlined
def _after(row: int, count: int) -> int:
    return choose(row + 1 < count, row + 1, 0)


@subroutine
def _face(corners: Floats, rows: tuple[int, int], direction: Vector, face: Floats) -> int:
    """Lists the corners that are foremost along a direction."""
    front, count = dot(support_point(corners, rows, direction), direction) - _FLUSH, 0
    for row in range(rows[0], rows[1]):
        if dot(vector_at(corners, row, 0), direction) >= front and count < _MOST_CORNERS:
            put_vector(face, count, 0, vector_at(corners, row, 0))
            count += 1
    return count


@subroutine
def _wrap(face: Floats, count: int, normal: Vector) -> int:
    """Orders the corners anticlockwise about the normal, by Jarvis's march, and drops those inside."""
    if count < 3:
        return count
    last, b, c = vector_at(face, 0, 0), vector_at(face, 1, 0), vector_at(face, 2, 0)
    if count == 4 and length(subtract(add(last, vector_at(face, 3, 0)), add(b, c))) < _FLUSH:
        area = dot(cross(subtract(b, last), subtract(c, last)), normal)
        if abs(area) > _FLUSH:  # the face of a box, whose corners come in a Z
            put_vector(face, 2, 0, vector_at(face, 3, 0))
            put_vector(face, 1, 0, b if area > 0.0 else c)
            put_vector(face, 3, 0, c if area > 0.0 else b)
            return count
    for done in range(count + 1):
        best, best_run = -1, (0.0, 0.0, 0.0)
        for row in range(count):
            run = subtract(vector_at(face, row, 0), last)
            # The first is the furthest from any corner, and so is on the outline.
            turn = dot(cross(best_run, run), normal) if done else 0.0
            is_in_line = turn * turn <= (0.01 * _FLUSH) ** 2 * dot(run, run)
            if dot(run, run) > dot(best_run, best_run) if is_in_line else turn < 0.0:
                best, best_run = row, run
        if best < done:
            return max(done, 1)
        last = vector_at(face, best, 0)
        put_vector(face, best, 0, vector_at(face, done, 0))
        put_vector(face, done, 0, last)
    return count


@subroutine
def _clip(face: Floats, count: int, start: Vector, inward: Vector, clipped: Floats) -> int:
    """Keeps what is on the inner side of a line (Sutherland and Hodgman, 1974)."""
    kept, slack = 0, _FLUSH * length(inward)
    for row in range(count):
        p, q = vector_at(face, row, 0), vector_at(face, _after(row, count), 0)
        p_in, q_in = dot(subtract(p, start), inward), dot(subtract(q, start), inward)
        if p_in >= -slack and kept < _MOST_CLIPPED:
            put_vector(clipped, kept, 0, p)
            kept += 1
        if (p_in >= -slack) != (q_in >= -slack) and kept < _MOST_CLIPPED and (count > 2 or row == 0):
            put_vector(clipped, kept, 0, along(p, subtract(q, p), clamp(p_in / (p_in - q_in), 0.0, 1.0)))
            kept += 1
    return kept


@subroutine
def _clip_to(outline: Floats, sides: int, normal: Vector, face: Floats, count: int) -> int:
    clipped = stack_floats(_MOST_CLIPPED, 3)
    for side in range(sides):
        start = vector_at(outline, side, 0)
        inward = cross(normal, subtract(vector_at(outline, _after(side, sides), 0), start))
        least = math.inf
        for row in range(count):
            least = lesser(dot(subtract(vector_at(face, row, 0), start), inward), least)
        if least >= 0.0:
            continue
        kept = _clip(face, count, start, inward, clipped)
        for row in range(kept):
            put_vector(face, row, 0, vector_at(clipped, row, 0))
        count = kept if kept else count  # only rounding can leave nothing
    return count


@subroutine
def _middle(face: Floats, count: int) -> Vector:
    """The centroid of the outline, which repeated corners do not shift."""
    total, around = scaled(vector_at(face, 0, 0), 1e-30), 1e-30
    for row in range(count):
        p, q = vector_at(face, row, 0), vector_at(face, _after(row, count), 0)
        side = length(subtract(q, p))
        total, around = along(total, add(p, q), side / 2), around + side
    return scaled(total, 1.0 / around)


@subroutine
def manifold_centre(cores: Cores, normal: Vector) -> Vector:
    """The middle of the patch, on the first core's foremost plane. The normal points at the second."""
    one, other = stack_floats(_MOST_CLIPPED, 3), stack_floats(_MOST_CLIPPED, 3)
    ones = _face(cores.corners, cores.first, normal, one)
    front = vector_at(one, 0, 0)
    if ones == 1:
        return front
    others = _face(cores.second_corners, cores.second, in_frame(cores.turn, scaled(normal, -1.0)), other)
    for row in range(others):
        point = into_first(cores, vector_at(other, row, 0))
        put_vector(other, row, 0, along(point, normal, dot(subtract(front, point), normal)))
    if others == 1:
        return vector_at(other, 0, 0)
    ones, others = _wrap(one, ones, normal), _wrap(other, others, normal)
    if others > max(ones, 2):
        return _middle(one, _clip_to(other, others, normal, one, ones))
    if ones < 3:
        p, q = vector_at(one, 0, 0), vector_at(other, 0, 0)
        u, v = subtract(vector_at(one, ones - 1, 0), p), subtract(vector_at(other, others - 1, 0), q)
        return add(p, closest_points(subtract(q, p), u, v)[0])
    return _middle(other, _clip_to(one, ones, normal, other, others))
