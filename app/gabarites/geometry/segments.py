"""Closest points of segments, each given as a start and the vector to its end."""

from gabarites.geometry.vectors import along, clamp, cross, dot, length, scaled, subtract
from gabarites.kernels.compiling import inlined
from gabarites.kernels.simd import choose
from gabarites.kernels.types import Vector

# Keeps a zero-length segment from dividing by zero, and is lost in the rounding of any other.
_TINY = 1e-300
# Below this distance in metres, the direction between the closest points is rounding noise.
_AXES_MEET = 1e-9


@inlined
def closest_fractions(offset: Vector, u: Vector, v: Vector) -> tuple[float, float]:
    """How far along 0..u and offset..offset+v the closest points lie, each from 0 to 1.

    The closest point of the first line, clamped; then each segment's closest point to the other's.
    Cross products keep their precision where uu*vv - uv*uv would cancel. There is no branch,
    so that loops over this vectorise.
    """
    over_uu, over_vv, uv = 1.0 / (dot(u, u) + _TINY), 1.0 / (dot(v, v) + _TINY), dot(u, v)
    offset_u, offset_v = dot(offset, u), dot(offset, v)
    normal = cross(u, v)
    s = clamp(dot(cross(offset, v), normal) / (dot(normal, normal) + _TINY), 0.0, 1.0)
    t = clamp((s * uv - offset_v) * over_vv, 0.0, 1.0)
    return clamp((t * uv + offset_u) * over_uu, 0.0, 1.0), t


@inlined
def squared_distance(offset: Vector, u: Vector, v: Vector) -> float:
    s, t = closest_fractions(offset, u, v)
    between = subtract(along(offset, v, t), scaled(u, s))
    return dot(between, between)


@inlined
def are_parallel(u: Vector, v: Vector) -> bool:
    normal = cross(u, v)
    return dot(normal, normal) < 1e-26 * dot(u, u) * dot(v, v)


@inlined
def closest_points(offset: Vector, u: Vector, v: Vector) -> tuple[Vector, Vector]:
    """Of 0..u and offset..offset+v. Parallel segments meet in the middle of the stretch they share."""
    s, t = closest_fractions(offset, u, v)
    if are_parallel(u, v):
        uu, vv = dot(u, u), dot(v, v)
        start = dot(offset, u) / uu
        s = (clamp(start, 0.0, 1.0) + clamp(start + dot(u, v) / uu, 0.0, 1.0)) / 2
        t = clamp(dot(subtract(scaled(u, s), offset), v) / vv, 0.0, 1.0)
    return scaled(u, s), along(offset, v, t)


@inlined
def _span_no_plane(u: Vector, v: Vector) -> bool:
    normal = cross(u, v)
    return dot(normal, normal) <= 1e-16 * dot(u, u) * dot(v, v) + _TINY


@inlined
def plain_normal(between: Vector, u: Vector, v: Vector) -> tuple[Vector, bool]:
    """`separating_normal` with no branch; and whether it fails, as the axes meet and span no plane."""
    across, meet = cross(u, v), dot(between, between) <= _AXES_MEET * _AXES_MEET
    x, y, z = scaled(across, choose(dot(across, between) < 0.0, -1.0, 1.0))
    direction = choose(meet, x, between[0]), choose(meet, y, between[1]), choose(meet, z, between[2])
    return scaled(direction, 1.0 / length(direction)), meet & _span_no_plane(u, v)


@inlined
def separating_normal(between: Vector, distance: float, u: Vector, v: Vector) -> Vector:
    """The unit direction in which the second segment leaves the first fastest.

    Axes that meet part at right angles to both, and level if there is a choice.
    """
    if distance > 2 * _AXES_MEET:
        return scaled(between, 1.0 / distance)
    normal, fails = plain_normal(between, u, v)
    if not fails:
        return normal
    longer = u if dot(u, u) > dot(v, v) else v
    normal = longer[2], 0.0, -longer[0]
    size = length(normal)
    if size < 1e-150:
        return 1.0, 0.0, 0.0
    return scaled(normal, (-1.0 if dot(normal, between) < 0.0 else 1.0) / size)
