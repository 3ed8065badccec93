"""The contact manifold of two convex cores: the point, edge or polygon where they face each other."""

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
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Floats, Vector

# Corners within this many metres of a core's support plane lie in one face.
_FLUSH = 1e-6
_COLLINEAR = 0.01 * _FLUSH  # metres from a line, within which a corner is on it
_TINY = 1e-30  # a weight that keeps a single point's centroid from being 0 / 0
_MOST_CORNERS = 64  # of a face; any more are left out
_MOST_CLIPPED = 2 * _MOST_CORNERS + 4


@inlined
def _after(row: int, count: int) -> int:
    """Return the next corner of a polygon, which after the last is the first."""
    return choose(row + 1 < count, row + 1, 0)


@subroutine
def _support_face(corners: Floats, rows: tuple[int, int], direction: Vector, face: Floats) -> int:
    """Write to `face` the corners that are furthest along a direction, and return how many there are."""
    front = dot(support_point(corners, rows, direction), direction) - _FLUSH
    start, end = rows
    count = 0
    for row in range(start, end):
        if dot(vector_at(corners, row, 0), direction) >= front and count < _MOST_CORNERS:
            put_vector(face, count, 0, vector_at(corners, row, 0))
            count += 1
    return count


@subroutine
def _gift_wrap(face: Floats, count: int, normal: Vector) -> int:
    """Order a face's corners anticlockwise about the normal, drop those inside, and return how many are left.

    The method is gift wrapping (Jarvis's march).
    """
    if count < 3:
        return count
    last = vector_at(face, 0, 0)
    b, c = vector_at(face, 1, 0), vector_at(face, 2, 0)
    if count == 4 and length(subtract(add(last, vector_at(face, 3, 0)), add(b, c))) < _FLUSH:
        area = dot(cross(subtract(b, last), subtract(c, last)), normal)
        if abs(area) > _FLUSH:  # the face of a box, whose corners come in a Z
            put_vector(face, 2, 0, vector_at(face, 3, 0))
            put_vector(face, 1, 0, b if area > 0.0 else c)
            put_vector(face, 3, 0, c if area > 0.0 else b)
            return count
    for done in range(count + 1):
        best = -1
        best_run = (0.0, 0.0, 0.0)
        for row in range(count):
            run = subtract(vector_at(face, row, 0), last)
            # The first is the furthest from any corner, and so is on the outline.
            turn = dot(cross(best_run, run), normal) if done else 0.0
            is_in_line = turn * turn <= _COLLINEAR**2 * dot(run, run)
            is_better = dot(run, run) > dot(best_run, best_run) if is_in_line else turn < 0.0
            if is_better:
                best = row
                best_run = run
        if best < done:
            return max(done, 1)
        last = vector_at(face, best, 0)
        put_vector(face, best, 0, vector_at(face, done, 0))
        put_vector(face, done, 0, last)
    return count


@subroutine
def _clip_to_line(face: Floats, count: int, start: Vector, inward: Vector, clipped: Floats) -> int:
    """Write to `clipped` the part of a face on the inner side of a line, and return its number of corners.

    The method is Sutherland and Hodgman's (1974).
    """
    slack = _FLUSH * length(inward)
    kept = 0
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
def _clip_to_polygon(outline: Floats, sides: int, normal: Vector, face: Floats, count: int) -> int:
    """Clip a face, in place, to a convex outline, and return its new number of corners."""
    clipped = stack_floats(_MOST_CLIPPED, 3)
    for side in range(sides):
        start = vector_at(outline, side, 0)
        inward = cross(normal, subtract(vector_at(outline, _after(side, sides), 0), start))
        least = math.inf
        for row in range(count):
            least = lesser(dot(subtract(vector_at(face, row, 0), start), inward), least)
        if least >= 0.0:
            continue
        kept = _clip_to_line(face, count, start, inward, clipped)
        for row in range(kept):
            put_vector(face, row, 0, vector_at(clipped, row, 0))
        count = kept if kept else count  # only rounding can leave nothing
    return count


@subroutine
def _centroid(face: Floats, count: int) -> Vector:
    """Return the centroid of a face's outline, which repeated corners do not shift."""
    total = scaled(vector_at(face, 0, 0), _TINY)
    perimeter = _TINY
    for row in range(count):
        p, q = vector_at(face, row, 0), vector_at(face, _after(row, count), 0)
        side = length(subtract(q, p))
        total = along(total, add(p, q), side / 2)
        perimeter += side
    return scaled(total, 1.0 / perimeter)


@subroutine
def manifold_centre(cores: Cores, normal: Vector) -> Vector:
    """Return the middle of the contact manifold, on the first core's support plane.

    The unit normal points from the first core to the second.
    """
    one = stack_floats(_MOST_CLIPPED, 3)
    other = stack_floats(_MOST_CLIPPED, 3)
    one_count = _support_face(cores.corners, cores.first, normal, one)
    front = vector_at(one, 0, 0)
    if one_count == 1:
        return front
    backwards = in_frame(cores.turn, scaled(normal, -1.0))
    other_count = _support_face(cores.second_corners, cores.second, backwards, other)
    # Project the second face onto the plane of the first.
    for row in range(other_count):
        point = into_first(cores, vector_at(other, row, 0))
        put_vector(other, row, 0, along(point, normal, dot(subtract(front, point), normal)))
    if other_count == 1:
        return vector_at(other, 0, 0)
    one_count = _gift_wrap(one, one_count, normal)
    other_count = _gift_wrap(other, other_count, normal)
    if other_count > max(one_count, 2):
        return _centroid(one, _clip_to_polygon(other, other_count, normal, one, one_count))
    if one_count < 3:  # two edges
        p, q = vector_at(one, 0, 0), vector_at(other, 0, 0)
        u = subtract(vector_at(one, one_count - 1, 0), p)
        v = subtract(vector_at(other, other_count - 1, 0), q)
        on_first, _ = closest_points(subtract(q, p), u, v)
        return add(p, on_first)
    return _centroid(other, _clip_to_polygon(one, one_count, normal, other, other_count))
