"""Says for which part of a leg a triangle of scenery is an obstacle to a vehicle, and not its floor.

That can change and change back, as when a vehicle is moved level through a hump. So a leg is taken in short
steps, and a triangle is judged at both ends of each.
"""

import math
from typing import NamedTuple

from gabarites.collision.bvh.nodes import OBB
from gabarites.collision.narrow_phase.floor import OBSTACLES, Floor, floor_under, is_wanted
from gabarites.collision.sweeps.convex import RESOLUTION
from gabarites.collision.sweeps.legs import LegPair, pose_along
from gabarites.collision.tables import Shapes, is_scenery, wheel_count
from gabarites.geometry.triangles import Triangle
from gabarites.geometry.vectors import absolute, dot, in_frame
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import choose

_LONGEST_STEP = 0.1  # metres, which is less than the width of any hump that a wheel could sink into
_MOST_STEPS = 100_000  # on one leg
_MOST_HALVINGS = 48


class Step(NamedTuple):
    """A span of fractions, and the floor at each of its ends."""

    start: float
    end: float
    floor_at_start: Floor
    floor_at_end: Floor


@inlined
def step_count(shapes: Shapes, pair: LegPair) -> int:
    """Return how many steps a pair of legs takes, which is one unless the first is floor to the second."""
    if not is_scenery(shapes, pair.first.shape) or wheel_count(shapes, pair.second.shape) == 0:
        return 1
    return int(min(pair.travel / _LONGEST_STEP, _MOST_STEPS)) + 1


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
def without_floor(gaps: float, four: OBB, step: Step) -> float:
    """Return the gaps of four boxes of scenery, but infinity for those that hold only floor in a step."""
    return choose(_is_under(step.floor_at_start, four) & _is_under(step.floor_at_end, four), math.inf, gaps)


@subroutine
def span_as_obstacle(shapes: Shapes, pair: LegPair, triangle: Triangle, step: Step) -> tuple[float, float]:
    """Return the part of a step in which a triangle is an obstacle. With none, its start is infinite."""
    start, end = step.start, step.end
    at_start = is_wanted(shapes, step.floor_at_start, triangle)
    at_end = is_wanted(shapes, step.floor_at_end, triangle)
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
