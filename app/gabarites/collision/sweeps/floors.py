"""Says for which part of a span a triangle of scenery is an obstacle to a vehicle, and not its floor."""

import math

from gabarites.collision.bvh.nodes import OBB
from gabarites.collision.narrow_phase.floor import OBSTACLES, Floor, floor_under, is_wanted
from gabarites.collision.sweeps.convex import RESOLUTION
from gabarites.collision.sweeps.legs import LegPair, pose_along
from gabarites.collision.tables import Shapes
from gabarites.geometry.triangles import Triangle
from gabarites.geometry.vectors import absolute, dot, in_frame
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import choose

_MOST_HALVINGS = 48


@subroutine
def floor_at(shapes: Shapes, pair: LegPair, at: float) -> Floor:
    """Return the floor that the first shape, if it is scenery, is to the second at a fraction."""
    frame, pose = pose_along(pair.first, at), pose_along(pair.second, at)
    return floor_under(shapes, pair.first.shape, frame, pair.second.shape, pose, OBSTACLES)


@inlined
def _is_under(floor: Floor, four: OBB) -> bool:
    up, level = floor.ground
    return dot(four.centre, up) + dot(absolute(in_frame(four.axes, up)), four.half) < level


@inlined
def without_floor(gaps: float, four: OBB, floors: tuple[Floor, Floor]) -> float:
    """Return the gaps of four boxes of scenery, but infinity for those that are floor at both ends."""
    return choose(_is_under(floors[0], four) & _is_under(floors[1], four), math.inf, gaps)


@subroutine
def span_as_obstacle(
    shapes: Shapes, pair: LegPair, triangle: Triangle, start: float, end: float, floors: tuple[Floor, Floor]
) -> tuple[float, float]:
    """Return the part of a span in which a triangle is an obstacle. With none, its start is infinite."""
    at_start, at_end = is_wanted(shapes, floors[0], triangle), is_wanted(shapes, floors[1], triangle)
    if at_start == at_end:
        return (start if at_start else math.inf), end
    as_obstacle, as_floor = (start, end) if at_start else (end, start)
    for _ in range(_MOST_HALVINGS):
        if pair.travel * abs(as_floor - as_obstacle) <= RESOLUTION:
            break
        middle = (as_obstacle + as_floor) / 2
        if is_wanted(shapes, floor_at(shapes, pair, middle), triangle):
            as_obstacle = middle
        else:
            as_floor = middle
    return (start, as_obstacle) if at_start else (as_obstacle, end)
