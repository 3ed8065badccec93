"""Points, segments and boxes against a box that is centred on the origin and lies along the axes."""

import math

from gabarites.compiling import inlined, subroutine
from gabarites.geometry.vectors import Vector, add, along, clamp, cross, dot, length, scaled, subtract

# The distance (negative by the depth inside), the unit normal out of the box, and the point on the box.
Approach = tuple[float, Vector, Vector]
# A slanted box as the vectors from its centre to three faces. A segment has two of zero length.
HalfEdges = tuple[Vector, Vector, Vector]

_UNITS = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
_ZERO = (0.0, 0.0, 0.0)
# Below this distance in metres, the direction between the closest points is rounding noise.
_TOUCHING = 1e-9


@inlined
def clamp_to_box(point: Vector, half: Vector) -> Vector:
    x, y, z = half
    return clamp(point[0], -x, x), clamp(point[1], -y, y), clamp(point[2], -z, z)


@inlined
def _slope(start: Vector, run: Vector, half: Vector, t: float) -> float:
    point = along(start, run, t)
    return dot(subtract(point, clamp_to_box(point, half)), run)


@subroutine
def _closest_on_segment(start: Vector, run: Vector, half: Vector) -> Vector:
    """The slope of the squared distance rises, and is linear between the planes of the faces."""
    low, high = 0.0, 1.0
    low_slope, high_slope = _slope(start, run, half, low), _slope(start, run, half, high)
    if low_slope >= 0.0:
        return start
    if high_slope <= 0.0:
        return add(start, run)
    for face in range(6):
        axis = face // 2
        t = ((half[axis] if face % 2 else -half[axis]) - start[axis]) / run[axis]
        if low < t < high:
            slope = _slope(start, run, half, t)
            if slope < 0.0:
                low, low_slope = t, slope
            else:
                high, high_slope = t, slope
    return along(start, run, low + (high - low) * low_slope / (low_slope - high_slope))


@subroutine
def _widest_gap(centre: Vector, edges: HalfEdges, half: Vector) -> tuple[float, Vector]:
    """The separating-axis test. Where the gap is negative, it is the exact depth."""
    widest, normal = -math.inf, _UNITS[0]
    for index in range(15):
        if index < 3:
            axis = _UNITS[index]
        elif index < 6:
            axis = cross(edges[index % 3], edges[(index + 1) % 3])
        else:
            axis = cross(_UNITS[index % 3], edges[index // 3 - 2])
        size = length(axis)
        if size > 1e-150:
            axis = scaled(axis, (-1.0 if dot(axis, centre) < 0.0 else 1.0) / size)
            gap = dot(axis, centre)
            for k in range(3):
                gap -= abs(axis[k]) * half[k] + abs(dot(axis, edges[k]))
            if gap > widest:
                widest, normal = gap, axis
    return widest, normal


@subroutine
def segment_to_box(start: Vector, run: Vector, half: Vector) -> Approach:
    point = _closest_on_segment(start, run, half)
    on_box = clamp_to_box(point, half)
    distance = length(subtract(point, on_box))
    if distance > _TOUCHING:
        return distance, scaled(subtract(point, on_box), 1.0 / distance), on_box
    gap, normal = _widest_gap(along(start, run, 0.5), (scaled(run, 0.5), _ZERO, _ZERO), half)
    return (gap if gap < 0.0 else distance), normal, along(point, normal, -gap)


@inlined
def _edge(centre: Vector, edges: HalfEdges, index: int) -> tuple[Vector, Vector]:
    """One of the twelve, as a start and the vector to its end."""
    axis = index // 4
    middle = along(centre, edges[(axis + 1) % 3], 1.0 if index & 1 else -1.0)
    middle = along(middle, edges[(axis + 2) % 3], 1.0 if index & 2 else -1.0)
    return subtract(middle, edges[axis]), scaled(edges[axis], 2.0)


@inlined
def _in_frame(axes: HalfEdges, v: Vector) -> Vector:
    return dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)


@inlined
def _from_frame(origin: Vector, axes: HalfEdges, v: Vector) -> Vector:
    return along(along(along(origin, axes[0], v[0]), axes[1], v[1]), axes[2], v[2])


@subroutine
def box_to_box(centre: Vector, axes: HalfEdges, other_half: Vector, half: Vector) -> Approach:
    """Two boxes that are apart are closest on an edge of one or the other."""
    edges = scaled(axes[0], other_half[0]), scaled(axes[1], other_half[1]), scaled(axes[2], other_half[2])
    own_edges = (half[0], 0.0, 0.0), (0.0, half[1], 0.0), (0.0, 0.0, half[2])
    least, on_own, on_other = math.inf, _ZERO, _ZERO
    for index in range(24):
        if index < 12:
            start, run = _edge(centre, edges, index)
            theirs = _closest_on_segment(start, run, half)
            ours = clamp_to_box(theirs, half)
        else:
            start, run = _edge(scaled(centre, -1.0), own_edges, index - 12)
            point = _closest_on_segment(_in_frame(axes, start), _in_frame(axes, run), other_half)
            ours = _from_frame(centre, axes, point)
            theirs = _from_frame(centre, axes, clamp_to_box(point, other_half))
        distance = length(subtract(theirs, ours))
        if distance < least:
            least, on_own, on_other = distance, ours, theirs
    gap, normal = _widest_gap(centre, edges, half)
    if gap > 0.0 and least > _TOUCHING:
        return least, scaled(subtract(on_other, on_own), 1.0 / least), on_own
    return gap, normal, along(on_own, normal, -gap / 2)
