"""Static subjects have the last word. Pushes and hops only propose a pose; this takes the subject there.

It goes in a straight line from where it was, and slides along any wall that it meets.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from gabarites.collision.broad_phase.grid import overlapping_pairs
from gabarites.collision.narrow_phase.contact import clearance, contact_point
from gabarites.collision.narrow_phase.shapes import shapes_touch
from gabarites.collision.queries.contacts import boxes_around, world_axes
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    IS_MASONRY,
    LAYER,
    MASK,
    STATIC,
    THICKNESS,
    Bodies,
    Edges,
    Pose,
    Shapes,
    are_solid,
    centre_of,
    has_walls,
    is_patchwork,
    may_collide,
    outer_reach,
    pose_of,
    with_own_poses,
)
from gabarites.geometry.vectors import (
    add,
    along,
    dot,
    flattened,
    length,
    put_quaternion,
    put_vector,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Ints, Ints2, Vector
from gabarites.motion.ccd.time_of_impact import LEAST_SINK, may_land, most_travel, swing, time_of_impact
from gabarites.motion.paths import Path, move_between, pose_at
from gabarites.motion.solver.depenetration import LONGEST_WAY, wall_touch, way_out
from gabarites.motion.tolerances import SKIN

# Gives the rows of a list of pairs that are to be left out.
IgnoredRows = Callable[[Ints], list[int]]

_MOST_SLIDES = 6
# On its way to a pose that is clear, a subject may graze a wall by this share of their thickness.
_GRAZE = 0.25
_MOVER, _WALL = 1, 2  # as layers


@contextmanager
def held_by_walls(
    shapes: Shapes, bodies: Bodies, edges: Edges, ignored_rows: IgnoredRows, frees: bool = True
) -> Iterator[None]:
    """Whatever moves subjects inside this takes none through a static one, nor into it.

    If it `frees`, one that was stuck in walls takes its shortest way out instead.
    """
    if not has_walls(bodies):
        yield
        return

    def movers_and_walls() -> Ints:
        pairs = overlapping_pairs(boxes, roles)
        pairs = np.delete(pairs, ignored_rows(pairs), axis=0)
        pairs = np.where(bodies.traits[pairs[:, :1], STATIC], pairs[:, ::-1], pairs)
        return pairs[pairs[:, 0].argsort(kind="stable")]

    before = with_own_poses(bodies)
    yield
    boxes, roles = boxes_around(shapes, before, world_axes(shapes, before), 0.0), np.zeros_like(bodies.traits)
    if not _widen_by_moves(shapes, before, bodies, boxes, roles):
        return
    if _hold(shapes, before, bodies, movers_and_walls(), edges[0] < math.inf, boxes, roles) and frees:
        _free(shapes, before, bodies, movers_and_walls(), edges)


@inlined
def _widen(boxes: Floats, i: int, reach: float) -> None:
    put_vector(boxes, i, 0, subtract(vector_at(boxes, i, 0), (reach, reach, reach)))
    put_vector(boxes, i, 3, add(vector_at(boxes, i, 3), (reach, reach, reach)))


@kernel(KernelGroup.WALLS)
def _widen_by_moves(shapes: Shapes, before: Bodies, after: Bodies, boxes: Floats2, roles: Ints2) -> bool:
    """Gives the walls and those that moved layers on which they meet each other alone. Says if any moved."""
    any_moved = False
    for i in range(len(boxes)):
        if not are_solid(before, i, i):
            continue
        if before.traits[i, STATIC]:
            roles[i, LAYER], roles[i, MASK] = _WALL, _MOVER
        elif pose_of(before, i) != pose_of(after, i):
            roles[i, LAYER], roles[i, MASK], any_moved = _MOVER, _WALL, True
            move = move_between(before, after, i)
            _widen(boxes, i, length(move.velocity) + swing(shapes, move) + _MOST_SLIDES * SKIN)
    return any_moved


@subroutine
def _centre_meets(
    shapes: Shapes, wall: Path, move: Path, height: float, planar: bool
) -> tuple[float, Vector]:
    """For a subject that was put deep in a wall, and whose pieces may have to pass through it to get out.

    Its centre stays on its own side. On a table that is taken at the height of the contact, for kerbs.
    """
    x, y, z = centre_of(shapes, move.shape, move.pose)
    run = subtract(centre_of(shapes, move.shape, pose_at(move, 1.0)), (x, y, z))
    start, direction = (x, height if planar else y, z), scaled(run, 1.0 / (length(run) + 1e-300))
    distance, normal = ray_to_shape(shapes, wall.shape, wall.pose, start, direction, math.inf)
    return (max(distance - SKIN, 0.0) / length(run) if 0.0 < distance <= length(run) else math.inf), normal


@inlined
def _graze(shapes: Shapes, wall: int, shape: int) -> float:
    return _GRAZE * (shapes.rows[wall, THICKNESS] + shapes.rows[shape, THICKNESS])


@subroutine
def _is_stuck(shapes: Shapes, bodies: Bodies, pairs: Ints) -> bool:
    """In a patchwork, or in a wall that is near another, pushes can cancel or lead further in."""
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        may_trap = (
            is_patchwork(shapes, bodies, j) or shapes.rows[bodies.shape[j], IS_MASONRY] * len(pairs) > 1
        )
        if may_trap and clearance(wall_touch(shapes, bodies, i, j)) < -SKIN:
            return True
    return False


@subroutine
def _first_wall(
    shapes: Shapes, bodies: Bodies, pairs: Ints, move: Path, planar: bool, may_graze: bool
) -> tuple[float, Vector]:
    """When the move first meets one of the walls that are paired with it, and that wall's normal."""
    earliest, normal = math.inf, (0.0, 0.0, 0.0)
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if not may_collide(shapes, bodies, i, j):
            continue
        wall = Path(bodies.shape[j], pose_of(bodies, j), 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
        touch = shapes_touch(shapes, wall.shape, wall.pose, move.shape, move.pose)
        if clearance(touch) > most_travel(shapes, wall, move, 1.0) and not may_land(shapes, wall, move):
            continue
        graze = _graze(shapes, wall.shape, move.shape)
        if clearance(touch) < -max(graze, SKIN):
            time, outward = _centre_meets(shapes, wall, move, contact_point(touch)[1], planar)
        else:
            if may_graze:
                at_end = shapes_touch(shapes, wall.shape, wall.pose, move.shape, pose_at(move, 1.0))
                graze *= clearance(at_end) >= min(clearance(touch), 0.0)
            sinks = max(graze * may_graze, LEAST_SINK), graze * may_graze
            time, touch = time_of_impact(shapes, wall, move, touch, 0.0, 1.0, sinks)
            outward = touch.normal
        if time < earliest:
            earliest, normal = time, outward
    return earliest, normal


@subroutine
def _slid(shapes: Shapes, bodies: Bodies, pairs: Ints, move: Path, planar: bool) -> Pose:
    pose = move.pose
    for _ in range(_MOST_SLIDES):
        time, normal = _first_wall(shapes, bodies, pairs, move, planar, False)
        pose, way = pose_at(move, min(time, 1.0)), flattened(normal, planar)
        if time == math.inf or length(way) < 1e-3:
            break
        way, rest = scaled(way, 1.0 / length(way)), scaled(move.velocity, 1.0 - time)
        move = Path(move.shape, pose, 0.0, along(rest, way, max(SKIN - dot(rest, way), 0.0)), (0.0, 0.0, 0.0))
    return pose


@kernel(KernelGroup.WALLS)
def _hold(
    shapes: Shapes, before: Bodies, after: Bodies, pairs: Ints2, planar: bool, boxes: Floats2, roles: Ints2
) -> bool:
    """`pairs` are of a subject that has moved and a wall, sorted by the first.

    Says if any was stuck. Only those keep their role, and their boxes grow to hold any way out.
    """
    start, any_stuck = 0, False
    for end in range(1, len(pairs) + 1):
        i = pairs[start, 0]
        if end < len(pairs) and pairs[end, 0] == i:
            continue
        walls, move, start = pairs[start:end], move_between(before, after, i), end
        if _first_wall(shapes, before, walls, move, planar, True)[0] < math.inf:
            position, rotation = _slid(shapes, before, walls, move, planar)
            put_vector(after.positions, i, 0, position)
            put_quaternion(after.rotations, i, rotation)
        if _is_stuck(shapes, before, walls):
            _widen(boxes, i, LONGEST_WAY * outer_reach(shapes, move.shape))
            any_stuck = True
        else:
            roles[i, LAYER] = 0
    return any_stuck


@kernel(KernelGroup.WALLS)
def _free(shapes: Shapes, before: Bodies, after: Bodies, pairs: Ints2, edges: Edges) -> None:
    """A subject that has a way out takes it, in place of its move."""
    start = 0
    for end in range(1, len(pairs) + 1):
        i = pairs[start, 0]
        if end < len(pairs) and pairs[end, 0] == i:
            continue
        way, start = way_out(shapes, before, pairs[start:end], edges, SKIN), end
        if length(way) > 0.0:
            position, rotation = pose_of(before, i)
            put_vector(after.positions, i, 0, add(position, way))
            put_quaternion(after.rotations, i, rotation)
