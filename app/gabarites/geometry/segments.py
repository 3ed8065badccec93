"""The segment distance: the closest points of two segments, on which every capsule test rests.

The first segment runs from the origin to `u`. The second runs from `offset` to `offset + v`.
"""

from gabarites.geometry.vectors import along, clamp, cross, dot, either, length, scaled, subtract
from gabarites.kernels.compiling import inlined
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Vector

# Keeps a zero-length segment from dividing by zero, and is lost in the rounding of any other.
_TINY = 1e-300
# Below this distance in metres, the direction between the closest points is rounding noise.
_AXES_MEET = 1e-9
# Squared sines of the angle between two segments. Below the first they are parallel but for rounding. Below
# the second their cross product is too noisy to serve as a normal.
_PARALLEL = 1e-26
_NO_PLANE = 1e-16
_NO_LENGTH = 1e-150  # the square of a shorter vector underflows


@inlined
def closest_fractions(offset: Vector, u: Vector, v: Vector) -> tuple[float, float]:
    """Return how far along each of two segments their closest points lie, from 0 to 1.

    It clamps the closest point of the first line, and then takes each segment's closest point to the other's.
    Cross products keep their precision where uu*vv - uv*uv would cancel. There is no branch, so it takes SIMD
    lanes too.
    """
    over_uu = 1.0 / (dot(u, u) + _TINY)
    over_vv = 1.0 / (dot(v, v) + _TINY)
    uv = dot(u, v)
    offset_u = dot(offset, u)
    offset_v = dot(offset, v)
    normal = cross(u, v)
    s = clamp(dot(cross(offset, v), normal) / (dot(normal, normal) + _TINY), 0.0, 1.0)
    t = clamp((s * uv - offset_v) * over_vv, 0.0, 1.0)
    return clamp((t * uv + offset_u) * over_uu, 0.0, 1.0), t


@inlined
def squared_distance(offset: Vector, u: Vector, v: Vector) -> float:
    """Return the square of the distance between two segments."""
    s, t = closest_fractions(offset, u, v)
    between = subtract(along(offset, v, t), scaled(u, s))
    return dot(between, between)


@inlined
def are_parallel(u: Vector, v: Vector) -> bool:
    """Return whether two vectors are parallel but for rounding. A zero vector is parallel to none."""
    normal = cross(u, v)
    return dot(normal, normal) < _PARALLEL * dot(u, u) * dot(v, v)


@inlined
def closest_points(offset: Vector, u: Vector, v: Vector) -> tuple[Vector, Vector]:
    """Return the closest point of each of two segments. Parallel ones use the middle of their overlap."""
    s, t = closest_fractions(offset, u, v)
    if are_parallel(u, v):
        uu, vv = dot(u, u), dot(v, v)
        start = dot(offset, u) / uu
        s = (clamp(start, 0.0, 1.0) + clamp(start + dot(u, v) / uu, 0.0, 1.0)) / 2
        t = clamp(dot(subtract(scaled(u, s), offset), v) / vv, 0.0, 1.0)
    return scaled(u, s), along(offset, v, t)


@inlined
def _span_no_plane(u: Vector, v: Vector) -> bool:
    """Return whether two vectors are too nearly parallel, or too short, to have a common normal."""
    normal = cross(u, v)
    return dot(normal, normal) <= _NO_PLANE * dot(u, u) * dot(v, v) + _TINY


@inlined
def plain_normal(between: Vector, u: Vector, v: Vector) -> tuple[Vector, bool]:
    """Return `separating_normal` with no branch, and whether that failed.

    It fails where the segments meet and span no plane.
    """
    across = cross(u, v)
    meet = dot(between, between) <= _AXES_MEET * _AXES_MEET
    x, y, z = scaled(across, choose(dot(across, between) < 0.0, -1.0, 1.0))
    direction = either(meet, (x, y, z), between)
    return scaled(direction, 1.0 / length(direction)), meet & _span_no_plane(u, v)


@inlined
def separating_normal(between: Vector, distance: float, u: Vector, v: Vector) -> Vector:
    """Return the unit direction in which the second segment leaves the first fastest.

    `between` joins their closest points, and `distance` is its length. Segments that meet part at right
    angles to both, and level if there is a choice.
    """
    if distance > 2 * _AXES_MEET:
        return scaled(between, 1.0 / distance)
    normal, fails = plain_normal(between, u, v)
    if not fails:
        return normal
    longer = u if dot(u, u) > dot(v, v) else v
    normal = longer[2], 0.0, -longer[0]
    size = length(normal)
    if size < _NO_LENGTH:
        return 1.0, 0.0, 0.0
    return scaled(normal, (-1.0 if dot(normal, between) < 0.0 else 1.0) / size)
