"""The distance between two triangles, and along a ray to one. All of it works on four at a time, in SIMD
lanes.

Triangles that do not cross are closest between two edges, or between a corner and a face: nine segment
distances and six point-face tests (Ericson, "Real-Time Collision Detection", 5.1.10).
"""

import math
from typing import NamedTuple

from gabarites.geometry.segments import closest_fractions
from gabarites.geometry.vectors import (
    along,
    clamp,
    cross,
    dot,
    either,
    greater,
    length,
    lesser,
    scaled,
    subtract,
)
from gabarites.kernels.compiling import inlined
from gabarites.kernels.simd import as_lanes, bits_of, choose
from gabarites.kernels.types import Vector

Triangle = tuple[Vector, Vector, Vector]

# With less width than this share of its length, its normal is mostly rounding, and its edges stand for it.
_SLIVER = 2e-8
# A ray may pass this share of a triangle outside it, so that none slips through a seam.
_SEAM = 1e-9
_BEHIND = 1e-12  # metres: a ray that starts on a triangle hits it, though rounding may put it just behind
_GRAZING = 1e-24  # a ray runs along a triangle's plane if the squared sine of its angle is below this


class Nearest(NamedTuple):
    """The closest points of two triangles."""

    square: float  # of the distance
    on_first: Vector  # the closest point of the first triangle
    between: Vector  # from there to the closest point of the second


@inlined
def normal_of(triangle: Triangle) -> Vector:
    """Return a triangle's unit normal, or zero for a sliver."""
    a, b, c = triangle
    u, v, w = subtract(b, a), subtract(c, b), subtract(a, c)
    normal = cross(u, v)
    sliver_area = _SLIVER * greater(greater(dot(u, u), dot(v, v)), dot(w, w))
    square = dot(normal, normal)
    return scaled(normal, choose(square > sliver_area * sliver_area, 1.0 / math.sqrt(square), 0.0))


@inlined
def _nearer(best: Nearest, square: float, on_first: Vector, between: Vector) -> Nearest:
    """Return the best pair of points so far or a new one, whichever is the closer in each lane."""
    wins = square < best.square
    return Nearest(
        lesser(square, best.square),
        either(wins, on_first, best.on_first),
        either(wins, between, best.between),
    )


@inlined
def _place_over(face: Triangle, normal: Vector, point: Vector) -> tuple[float, Vector]:
    """Return a point's height over a face, and three numbers that are all positive if its foot is inside."""
    a, b, c = face
    sides = (
        dot(cross(normal, subtract(b, a)), subtract(point, a)),
        dot(cross(normal, subtract(c, b)), subtract(point, b)),
        dot(cross(normal, subtract(a, c)), subtract(point, c)),
    )
    return dot(normal, subtract(point, a)), sides


@inlined
def _are_inside(sides: Vector) -> bool:
    return lesser(lesser(sides[0], sides[1]), sides[2]) > 0.0


@inlined
def _corners_to_face(best: Nearest, face: Triangle, corners: Triangle, face_is_first: float) -> Nearest:
    """Improve on `best` with one triangle's corners against another's face, and its edges through it.

    `face_is_first` is 1.0 if the face is the first triangle of the result, and 0.0 if it is the second.
    """
    normal = normal_of(face)
    p, q, r = corners
    before, sides_before = _place_over(face, normal, r)
    for _ in range(3):
        height, sides = _place_over(face, normal, p)
        best = _nearer(
            best,
            choose(_are_inside(sides), height * height, math.inf),
            along(p, normal, height * -face_is_first),
            scaled(normal, height * (2 * face_is_first - 1)),
        )
        at_plane = along(scaled(sides, abs(before)), sides_before, abs(height))
        crosses = (height * before < 0.0) & _are_inside(at_plane)
        if bits_of(crosses):
            point = along(p, subtract(r, p), height / (height - before))
            best = _nearer(best, choose(crosses, 0.0, math.inf), point, scaled(normal, 0.0))
        p, q, r = q, r, p
        before = height
        sides_before = sides
    return best


@inlined
def _plane_separation(face: Triangle, corners: Triangle) -> float:
    """Return how far the corners all keep to one side of a face's plane: a lower bound on their distance."""
    normal = normal_of(face)
    p, q, r = corners
    a = dot(normal, subtract(p, face[0]))
    b = dot(normal, subtract(q, face[0]))
    c = dot(normal, subtract(r, face[0]))
    return greater(lesser(lesser(a, b), c), 0.0 - greater(greater(a, b), c))


@inlined
def nearest_of_triangles(first: Triangle, second: Triangle, within: float) -> Nearest:
    """Return the closest points of four pairs of triangles.

    A lane that is no nearer than `within`, or than another lane, may be given any greater distance.
    """
    best = Nearest(as_lanes(math.inf), first[0], first[0])
    if not bits_of(greater(_plane_separation(first, second), _plane_separation(second, first)) < within):
        return best
    for side in range(2):
        best = _corners_to_face(best, first, second, 1.0 - side)
        if bits_of(best.square <= 0.0):
            return best
        first, second = second, first
    a, b, c = first
    p, q, r = second
    for _ in range(3):
        for _ in range(3):
            offset = subtract(p, a)
            u, v = subtract(b, a), subtract(q, p)
            s, t = closest_fractions(offset, u, v)
            between = subtract(along(offset, v, t), scaled(u, s))
            best = _nearer(best, dot(between, between), along(a, u, s), between)
            p, q, r = q, r, p
        a, b, c = b, c, a
    return best


@inlined
def ray_to_triangles(origin: Vector, direction: Vector, triangle: Triangle) -> float:
    """Return the distance along a ray to each of four triangles, or infinity for a miss.

    Either side of a triangle is hit. The method is Möller and Trumbore's (1997).
    """
    a, b, c = triangle
    u, v = subtract(b, a), subtract(c, a)
    offset = subtract(origin, a)
    normal = cross(u, v)
    moment = cross(direction, offset)
    slant = dot(normal, direction)
    over = 1.0 / slant
    # The barycentric coordinates of the point at which the ray meets the plane.
    s = dot(moment, v) * over
    t = 0.0 - dot(moment, u) * over
    distance = 0.0 - dot(offset, normal) * over
    is_inside = (lesser(s, t) >= -_SEAM) & (s + t <= 1.0 + _SEAM)
    meets = is_inside & (distance >= -_BEHIND) & (slant * slant > _GRAZING * dot(u, u) * dot(v, v))
    return choose(meets, greater(distance, 0.0), math.inf)


@inlined
def _nearest_on_edge(start: Vector, end: Vector, point: Vector) -> Vector:
    run = subtract(end, start)
    return along(start, run, clamp(dot(subtract(point, start), run) / dot(run, run), 0.0, 1.0))


@inlined
def nearest_on_triangle(triangle: Triangle, point: Vector) -> Vector:
    """Return the point of one triangle that is nearest to a point. It takes no SIMD lanes."""
    normal = normal_of(triangle)
    height, sides = _place_over(triangle, normal, point)
    if _are_inside(sides):
        return along(point, normal, -height)
    a, b, c = triangle
    nearest = a
    for start, end in (a, b), (b, c), (c, a):
        on_edge = _nearest_on_edge(start, end, point)
        if length(subtract(on_edge, point)) < length(subtract(nearest, point)):
            nearest = on_edge
    return nearest
