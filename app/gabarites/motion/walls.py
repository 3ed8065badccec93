"""Static subjects have the last word. Pushes and hops only propose a pose; this takes the subject there.

It goes in a straight line from where it was, and slides along any wall that it meets.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from gabarites.collision.broad_phase import overlapping_pairs
from gabarites.collision.contacts import boxes_around, world_axes
from gabarites.collision.narrow_phase import shapes_touch, touch_within
from gabarites.collision.rays import ray_to_shape
from gabarites.collision.tables import (
    LAYER,
    MASK,
    STATIC,
    THICKNESS,
    Bodies,
    Shapes,
    are_solid,
    centre_of,
    has_walls,
    is_scenery,
    may_collide,
    pose_of,
    with_own_poses,
)
from gabarites.collision.touches import clearance, contact_point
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
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Floats2, Ints, Ints2, Vector
from gabarites.motion.impacts import LEAST_SINK, first_impact, most_travel, swing
from gabarites.motion.paths import Path, move_between, pose_at
from gabarites.motion.pushes import HAIR
from gabarites.motion.way_out import way_out

# Gives the rows of a list of pairs that are to be left out.
IgnoredRows = Callable[[Ints], list[int]]

_MOST_SLIDES = 6
# On its way to a pose that is clear, a subject may graze a wall by this share of their thickness.
_GRAZE = 0.25
_MOVER, _WALL = 1, 2  # as layers


@contextmanager
def held_by_walls(shapes: Shapes, bodies: Bodies, planar: bool, ignored_rows: IgnoredRows) -> Iterator[None]:
    """Whatever moves subjects inside this takes none through a static one, nor into it."""
    if not has_walls(bodies):
        yield
        return
    before = with_own_poses(bodies)
    yield
    boxes, roles = boxes_around(shapes, before, world_axes(shapes, before), 0.0), np.zeros_like(bodies.traits)
    if _widen_by_moves(shapes, before, bodies, boxes, roles):
        pairs = overlapping_pairs(boxes, roles)
        pairs = np.delete(pairs, ignored_rows(pairs), axis=0)
        pairs = np.where(bodies.traits[pairs[:, :1], STATIC], pairs[:, ::-1], pairs)
        _hold(shapes, before, bodies, pairs[pairs[:, 0].argsort(kind="stable")], planar)


@kernel(Job.WALLS)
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
            reach = length(move.velocity) + swing(shapes, move) + _MOST_SLIDES * HAIR
            put_vector(boxes, i, 0, subtract(vector_at(boxes, i, 0), (reach, reach, reach)))
            put_vector(boxes, i, 3, add(vector_at(boxes, i, 3), (reach, reach, reach)))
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
    distance, normal = ray_to_shape(shapes, wall.shape, wall.pose, start, direction)
    return (max(distance - HAIR, 0.0) / length(run) if 0.0 < distance <= length(run) else math.inf), normal


@inlined
def _graze(shapes: Shapes, wall: int, shape: int) -> float:
    return _GRAZE * (shapes.rows[wall, THICKNESS] + shapes.rows[shape, THICKNESS])


@subroutine
def _out_of_scenery(
    shapes: Shapes, bodies: Bodies, pairs: Ints, move: Path, planar: bool
) -> tuple[Path, int]:
    """For a subject that is deep in scenery, the way out and that scenery's row.

    Else the move as it is, and -1.
    """
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        scenery, frame = bodies.shape[j], pose_of(bodies, j)
        if is_scenery(shapes, scenery) and may_collide(shapes, bodies, i, j):
            touch = touch_within(shapes, scenery, frame, move.shape, move.pose, 0.0)
            if clearance(touch) < -HAIR:
                way = way_out(shapes, scenery, frame, move.shape, move.pose, touch, planar, HAIR)
                if length(way) > 0.0:
                    return Path(move.shape, move.pose, 0.0, way, (0.0, 0.0, 0.0)), j
    return move, -1


@subroutine
def _first_wall(
    shapes: Shapes, bodies: Bodies, pairs: Ints, move: Path, planar: bool, may_graze: bool, leaving: int
) -> tuple[float, Vector]:
    """When the move first meets one of the walls that are paired with it, and that wall's normal."""
    earliest, normal = math.inf, (0.0, 0.0, 0.0)
    for row in range(len(pairs)):
        i, j = pairs[row, 0], pairs[row, 1]
        if j == leaving or not may_collide(shapes, bodies, i, j):
            continue
        wall = Path(bodies.shape[j], pose_of(bodies, j), 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
        touch = shapes_touch(shapes, wall.shape, wall.pose, move.shape, move.pose)
        if clearance(touch) > most_travel(shapes, wall, move, 1.0):
            continue
        graze = _graze(shapes, wall.shape, move.shape)
        if clearance(touch) < -max(graze, HAIR):
            time, outward = _centre_meets(shapes, wall, move, contact_point(touch)[1], planar)
        else:
            if may_graze:
                at_end = shapes_touch(shapes, wall.shape, wall.pose, move.shape, pose_at(move, 1.0))
                graze *= clearance(at_end) >= min(clearance(touch), 0.0)
            sinks = max(graze * may_graze, LEAST_SINK), graze * may_graze
            time, touch = first_impact(shapes, wall, move, touch, 0.0, 1.0, sinks)
            outward = touch.normal
        if time < earliest:
            earliest, normal = time, outward
    return earliest, normal


@kernel(Job.WALLS)
def _hold(shapes: Shapes, before: Bodies, after: Bodies, pairs: Ints2, planar: bool) -> None:
    """`pairs` are of a subject that has moved and a wall, sorted by the first."""
    start = 0
    for end in range(1, len(pairs) + 1):
        i = pairs[start, 0]
        if end < len(pairs) and pairs[end, 0] == i:
            continue
        walls, move, start = pairs[start:end], move_between(before, after, i), end
        move, leaving = _out_of_scenery(shapes, before, walls, move, planar)
        if leaving < 0 and _first_wall(shapes, before, walls, move, planar, True, leaving)[0] == math.inf:
            continue
        pose = move.pose
        for _ in range(_MOST_SLIDES):
            time, normal = _first_wall(shapes, before, walls, move, planar, False, leaving)
            pose, way = pose_at(move, min(time, 1.0)), flattened(normal, planar)
            if time == math.inf or length(way) < 1e-3:
                break
            leaving = -1  # a slide is no part of the way out
            way, rest = scaled(way, 1.0 / length(way)), scaled(move.velocity, 1.0 - time)
            move = Path(
                move.shape, pose, 0.0, along(rest, way, max(HAIR - dot(rest, way), 0.0)), (0.0, 0.0, 0.0)
            )
        put_vector(after.positions, i, 0, pose[0])
        put_quaternion(after.rotations, i, pose[1])
