"""The signed distance between two convex cores, each known only by its corners.

Both methods explore the difference D = {b - a}, which holds the origin exactly when the cores meet.
Its furthest point along a direction is the second core's furthest, less the first's furthest the other way.
"""

import math

from gabarites.geometry.convex.support import TOUCHING, Cores, difference_support
from gabarites.geometry.vectors import (
    cross,
    dot,
    length,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.stack import stack_floats
from gabarites.kernels.types import Floats, Vector

_MOST_STEPS = 64


@subroutine
def _closest_with(w: Vector, kept: Floats, count: int) -> tuple[Vector, int, int]:
    """The point nearest the origin on w, its edges to the kept points and its triangles with them.

    Also the one or two kept points that it lies towards, or -1.
    """
    best, one, other = w, -1, -1
    for i in range(count):
        u = subtract(vector_at(kept, i, 0), w)
        share = -dot(w, u) / dot(u, u)
        point = scaled(cross(cross(u, w), u), 1.0 / dot(u, u))  # square to the edge, however long that is
        if 0.0 < share < 1.0 and dot(point, point) < dot(best, best):
            best, one, other = point, i, -1
        for j in range(i):
            v = subtract(vector_at(kept, j, 0), w)
            normal = cross(u, v)
            area, s, t = dot(normal, normal), dot(cross(v, w), normal), dot(cross(w, u), normal)
            point = scaled(normal, dot(w, normal) / area)
            is_inside = (s > 0.0) & (t > 0.0) & (s + t < area) & (area > 1e-20 * dot(u, u) * dot(v, v))
            if is_inside & (dot(point, point) <= dot(best, best) * (1.0 + 1e-12)):
                best, one, other = point, i, j
    return best, one, other


@subroutine
def gjk_distance(cores: Cores, guess: Vector) -> tuple[float, Vector]:
    """The width of the widest slab between the cores, and its unit normal. At most 0 if they meet.

    By Gilbert, Johnson and Keerthi (1988). v is the point nearest the origin on a simplex inside D, and w is
    D's furthest point against v. The distance lies between v.w / |v| and |v|, which close in on it.
    """
    kept, count = stack_floats(3, 3), 1
    v = difference_support(cores, scaled(guess, -1.0))
    put_vector(kept, 0, 0, v)
    widest, normal = -math.inf, guess
    for _ in range(_MOST_STEPS):
        size = length(v)
        if size <= TOUCHING:
            break
        direction = scaled(v, 1.0 / size)
        w = difference_support(cores, scaled(direction, -1.0))
        if dot(w, direction) >= widest:
            widest, normal = dot(w, direction), direction
        if size - widest <= 1e-12:
            break
        nearer, one, other = _closest_with(w, kept, count)
        if length(nearer) > size * (1.0 + 1e-12) or nearer == v:
            break
        a, b = vector_at(kept, max(one, 0), 0), vector_at(kept, max(other, 0), 0)
        put_vector(kept, 0, 0, w)
        put_vector(kept, 1, 0, a)
        put_vector(kept, 2, 0, b)
        v, count = nearer, 1 + (one >= 0) + (other >= 0)
    return widest, normal
