"""Takes a subject towards a pose in strides, sliding along the walls that it meets.

Each stride collects all the contact planes, and solves them together, as Box2D's character mover does. A
stride that breaks any plane is not taken, so no push or hop crosses a wall, whatever its length.
"""

from typing import NamedTuple

import numpy as np

from gabarites.collision.narrow_phase.floor import LEVEL
from gabarites.collision.sweeps.legs import Leg, leg_between, pose_along
from gabarites.collision.tables import (
    DRIVEN,
    REACH,
    STATIC,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    centre_of,
    is_sensor,
    outer_reach,
    pose_of,
    put_pose,
)
from gabarites.geometry.vectors import dot, flattened, length, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Ints2, Vector
from gabarites.motion.leverage import leverage, pushed_pose
from gabarites.motion.tolerances import CLEAR, LEAST_SLOPE, SKIN
from gabarites.motion.walls.bracing import BRACE_COLUMNS, brace
from gabarites.motion.walls.lists import first_rows
from gabarites.motion.walls.planes import (
    GAP,
    IS_FLOOR,
    MOST_PLANES,
    NORMAL,
    OFFSET,
    PART,
    PLANE_COLUMNS,
    collect_planes,
    nearest_point,
)

BESIDE = 4 * SKIN  # a subject this near a wall has its back to it
_STRIDE = 0.25  # of a subject's reach: the planes of a longer one would stop it far from the walls
_MOST_STRIDES = 24
_MOST_PASSES = 40  # over the planes, which is enough for a corner of 30 degrees
_ROUNDING = 1e-9  # metres by which a plane may be broken


class Leash(NamedTuple):
    """The ball in which a subject's origin must stay, for its list of walls to hold."""

    home: Vector
    length: float


@inlined
def travel_along(shapes: Shapes, leg: Leg) -> float:
    """Return the most that any point of a shape's cores moves on a leg."""
    return length(leg.shift) + length(leg.turn) * shapes.rows[leg.shape, REACH]


@inlined
def _gap_to(shapes: Shapes, shape: int, planes: Floats, row: int, pose: Pose) -> tuple[float, Vector]:
    """Return the gap from a plane to its part of a subject at this pose, and that part's nearest point."""
    normal = vector_at(planes, row, NORMAL)
    point = nearest_point(shapes, shape, int(planes[row, PART]), pose, normal)
    return dot(point, normal) - planes[row, OFFSET], point


@inlined
def _can_push(planes: Floats, row: int, is_planar: bool) -> bool:
    """Return whether a plane can move a subject out, rather than only keep it from going deeper."""
    x, y, z = vector_at(planes, row, NORMAL)
    is_level = is_planar and (y >= LEVEL or x * x + z * z < LEAST_SLOPE**2)
    return not (planes[row, IS_FLOOR] or is_level)


@inlined
def _skin(planes: Floats, row: int, is_planar: bool) -> float:
    """Return the gap to leave to a plane. A whole skin under a gentle ceiling would be a long way back."""
    normal = vector_at(planes, row, NORMAL)
    is_ceiling = is_planar and normal[1] <= -LEVEL
    return SKIN * max(length(flattened(normal, True)), LEAST_SLOPE) if is_ceiling else SKIN


@inlined
def _limits(planes: Floats, row: int, is_planar: bool, frees: bool) -> tuple[float, float]:
    """Return the gap under which a plane is broken, and the gap to which it then pushes."""
    gap = planes[row, GAP]
    skin = _skin(planes, row, is_planar)
    if frees and _can_push(planes, row, is_planar):
        return (min(gap - _ROUNDING, skin / 2) if gap > CLEAR else skin / 2), skin
    least = min(gap, 0.0 if planes[row, PART] < 0 else skin)
    return least - _ROUNDING, least + _ROUNDING / 2


@subroutine
def _solve_planes(
    shapes: Shapes, shape: int, planes: Floats, pose: Pose, is_planar: bool, frees: bool, may_turn: bool
) -> tuple[Pose, bool]:
    """Return a pose near this one that breaks no plane, and whether one was found, by Gauss-Seidel.

    If it `frees`, overlaps must be undone. Otherwise they must only grow no deeper.
    """
    for _ in range(_MOST_PASSES):
        is_solved = True
        for row in range(len(planes)):
            gap, point = _gap_to(shapes, shape, planes, row, pose)
            least, goal = _limits(planes, row, is_planar, frees)
            if gap >= least:
                continue
            way = flattened(vector_at(planes, row, NORMAL), is_planar)
            if dot(way, way) < _ROUNDING**2:
                return pose, False
            centre = centre_of(shapes, shape, pose)
            yaw, carried = leverage(shapes, shape, subtract(point, centre) if may_turn else ZERO, way)
            push = (goal - gap) / (dot(way, way) + carried)
            pose = pushed_pose(pose, centre, scaled(way, push), yaw * push)
            is_solved = False
        if is_solved:
            return pose, True
    return pose, False


@subroutine
def _stride(
    shapes: Shapes, shape: int, planes: Floats, start: Pose, target: Pose, is_planar: bool, frees: bool
) -> tuple[Pose, bool]:
    """Return the pose for one stride, and whether there is one. Walls turn a subject only if they must."""
    if len(planes) == MOST_PLANES:  # some may be missing
        return start, False
    pose, is_solved = _solve_planes(shapes, shape, planes, target, is_planar, frees, False)
    if is_solved:
        return pose, True
    if not frees:
        target = Pose(target.position, start.rotation)
    return _solve_planes(shapes, shape, planes, target, is_planar, frees, is_planar and frees)


@subroutine
def _overlaps(shapes: Shapes, shape: int, planes: Floats, pose: Pose) -> bool:
    """Return whether a subject at this pose is behind any plane that is not floor."""
    for row in range(len(planes)):
        gap, _ = _gap_to(shapes, shape, planes, row, pose)
        if gap <= CLEAR and not planes[row, IS_FLOOR]:
            return True
    return False


@subroutine
def _brace_on(
    shapes: Shapes, shape: int, planes: Floats, pose: Pose, is_planar: bool, braces: Floats, i: int
) -> None:
    """Brace a subject on the planes that it has its back to."""
    for row in range(len(planes)):
        gap, _ = _gap_to(shapes, shape, planes, row, pose)
        if gap < BESIDE and (not is_planar or _can_push(planes, row, is_planar)):
            way = flattened(vector_at(planes, row, NORMAL), is_planar)
            brace(braces, i, scaled(way, 1.0 / length(way)))


@kernel(KernelGroup.WALLS)
def collide_and_slide(
    shapes: Shapes,
    bodies: Bodies,
    walls: Ints2,
    i: int,
    start: Pose,
    leash: Leash,
    is_planar: bool,
    braces: Floats2,
) -> bool:
    """Move subject i from `start` towards the pose that it has now, and return whether it is stuck in a wall.

    `walls` are its part of a list. It ends clear of those that it started in, unless it is stuck.
    """
    shape = bodies.shape[i]
    goal = pose_of(bodies, i)
    leg = leg_between(shape, start, goal)
    travel = travel_along(shapes, leg)
    # A driven subject is stood on the floor afterwards, so slopes do not hold it back.
    wheels_shift = ZERO if bodies.traits[i, DRIVEN] else leg.shift
    table = stack_floats(MOST_PLANES, PLANE_COLUMNS)
    count = 0
    pose = start
    left = 1.0
    share = max(_STRIDE * outer_reach(shapes, shape) / travel, 2.0 / _MOST_STRIDES) if travel else 1.0
    margin = BESIDE
    is_stuck = False
    for _ in range(_MOST_STRIDES):
        share = min(share, left)
        reach = share * travel + margin
        target = goal if share == 1.0 else pose_along(Leg(shape, pose, leg.shift, leg.turn), share)
        count = collect_planes(
            shapes, bodies, walls, pose, scaled(wheels_shift, share), reach, is_planar, table
        )
        planes = table[:count]
        end, is_solved = _stride(shapes, shape, planes, pose, target, is_planar, not is_stuck)
        moved = travel_along(shapes, leg_between(shape, pose, end))
        is_on_leash = length(subtract(end.position, leash.home)) <= leash.length
        if is_solved and is_on_leash and moved <= reach:
            pose = end
            left -= share
            margin = BESIDE
            if left <= 0.0:
                break
        elif is_solved and is_on_leash:  # an overlap pushed it beyond the planes that were collected
            margin = 2 * moved
        elif not is_stuck and _overlaps(shapes, shape, planes, pose):
            is_stuck = True
        elif share * travel > SKIN:
            share /= 4
        else:
            break
    put_pose(bodies, i, pose)
    _brace_on(shapes, shape, table[:count], pose, is_planar, braces, i)
    return _overlaps(shapes, shape, table[:count], pose)


@kernel(KernelGroup.WALLS, allocates=True)
def slide_all(shapes: Shapes, before: Bodies, after: Bodies, walls: Ints2, is_planar: bool) -> None:
    """Take each subject that has moved from its earlier pose to its new one, as far as the walls let it.

    `walls` must have been listed before the moves, with their lengths as the extra leash.
    """
    count = len(before.shape)
    starts = first_rows(walls, count)
    braces = np.zeros((count, BRACE_COLUMNS))
    for i in range(count):
        start = pose_of(before, i)
        distance = length(subtract(pose_of(after, i).position, start.position))
        if distance > 0.0 and not (after.traits[i, STATIC] or is_sensor(after, i)):
            leash = Leash(start.position, distance + outer_reach(shapes, after.shape[i]))
            collide_and_slide(
                shapes, after, walls[starts[i] : starts[i + 1]], i, start, leash, is_planar, braces
            )
