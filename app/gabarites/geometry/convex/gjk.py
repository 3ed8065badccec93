"""The distance between two convex cores, by GJK (Gilbert, Johnson and Keerthi, 1988)."""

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
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.types import Floats, Vector

_MOST_ITERATIONS = 64  # it takes about five; this only guards against a cycle from rounding
_CONVERGED = 1e-12  # metres between the upper and the lower bound on the distance
_ROUNDING = 1e-12  # a distance may grow by this share and still count as no worse
_DEGENERATE = 1e-20  # a triangle is a line if the squared sine of its angle is below this
_NONE = -1


@subroutine
def _closest_on_simplex(w: Vector, simplex: Floats, count: int) -> tuple[Vector, int, int]:
    """Return the point nearest the origin on a simplex that has just gained the vertex w.

    That point lies on w, or on an edge or a triangle that has w. The one or two other vertices of that edge
    or triangle are returned too, as rows of `simplex`, with -1 for none.
    """
    best = w
    one, other = _NONE, _NONE
    for i in range(count):
        u = subtract(vector_at(simplex, i, 0), w)
        share = -dot(w, u) / dot(u, u)
        point = scaled(cross(cross(u, w), u), 1.0 / dot(u, u))  # square to the edge, however long that is
        if 0.0 < share < 1.0 and dot(point, point) < dot(best, best):
            best = point
            one, other = i, _NONE
        for j in range(i):
            v = subtract(vector_at(simplex, j, 0), w)
            normal = cross(u, v)
            area = dot(normal, normal)
            # The barycentric coordinates of the origin's foot on the triangle, times `area`.
            s, t = dot(cross(v, w), normal), dot(cross(w, u), normal)
            point = scaled(normal, dot(w, normal) / area)
            is_inside = (s > 0.0) & (t > 0.0) & (s + t < area) & (area > _DEGENERATE * dot(u, u) * dot(v, v))
            if is_inside & (dot(point, point) <= dot(best, best) * (1.0 + _ROUNDING)):
                best = point
                one, other = i, j
    return best, one, other


@inlined
def gjk_distance(cores: Cores, guess: Vector) -> tuple[float, Vector]:
    """Return what `gjk_within` does, however far apart the cores are."""
    return gjk_within(cores, guess, math.inf)


@subroutine
def gjk_within(cores: Cores, guess: Vector, within: float) -> tuple[float, Vector]:
    """Return the distance between two cores, and the unit normal from the first to the second.

    The distance is at most 0 if they meet; EPA then finds the depth. `guess` is a guess at the normal.
    A distance above `within` may be only a lower bound.

    v is the point nearest the origin on a simplex inside the Minkowski difference, and w is the difference's
    support point against v. The distance lies between v.w / |v| and |v|, which close in on it.
    """
    simplex = stack_floats(3, 3)
    v = difference_support(cores, scaled(guess, -1.0))
    put_vector(simplex, 0, 0, v)
    count = 1
    lower_bound = -math.inf
    normal = guess
    for _ in range(_MOST_ITERATIONS):
        upper_bound = length(v)
        if upper_bound <= TOUCHING:
            break
        direction = scaled(v, 1.0 / upper_bound)
        w = difference_support(cores, scaled(direction, -1.0))
        if dot(w, direction) >= lower_bound:
            lower_bound = dot(w, direction)
            normal = direction
        if upper_bound - lower_bound <= _CONVERGED or lower_bound > within:
            break
        nearer, one, other = _closest_on_simplex(w, simplex, count)
        if length(nearer) > upper_bound * (1.0 + _ROUNDING) or nearer == v:
            break
        a = vector_at(simplex, max(one, 0), 0)
        b = vector_at(simplex, max(other, 0), 0)
        put_vector(simplex, 0, 0, w)
        put_vector(simplex, 1, 0, a)
        put_vector(simplex, 2, 0, b)
        count = 1 if one == _NONE else 2 if other == _NONE else 3
        v = nearer
    return lower_bound, normal
