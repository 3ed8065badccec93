"""The way out for a subject that was put deep among walls, whose parts would each push it their own way.

`pairs` are of that one subject and each wall that is near it.
"""

import math

from gabarites.collision.narrow_phase.contact import Contact, clearance, no_contact, relative_pose
from gabarites.collision.narrow_phase.meshes import approach_to
from gabarites.collision.narrow_phase.shapes import furthest_point, touch_within
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.tables import (
    BOX_HALF,
    ROUNDING,
    Bodies,
    Edges,
    Shapes,
    centre_of,
    is_scenery,
    may_collide,
    outer_reach,
    pose_of,
)
from gabarites.geometry.vectors import add, along, flattened, length, scaled, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Ints, Ints2, Vector

LONGEST_WAY = 3  # times the subject's reach
_HEADINGS = 32
_FIRST_STRIDE, _HALVINGS = 0.01, 10
# Two faces nearer each other than this share of the subject's width are the sides of one wall or pillar.
_SOLID = 0.75
_UNDER_AN_EDGE = 0.005


@subroutine
def wall_touch(shapes: Shapes, bodies: Bodies, i: int, wall: int) -> Contact:
    """From the wall. It is of no depth unless the two overlap, and may collide."""
    touch = touch_within(
        shapes, bodies.shape[wall], pose_of(bodies, wall), bodies.shape[i], pose_of(bodies, i), 0.0
    )
    counts = clearance(touch) < 0.0 and may_collide(shapes, bodies, i, wall)
    return touch if counts else no_contact(touch.normal, touch.on_first)


@subroutine
def _is_clear(shapes: Shapes, bodies: Bodies, pairs: Ints, move: Vector, hair: float) -> bool:
    shape, (position, rotation) = bodies.shape[pairs[0, 0]], pose_of(bodies, pairs[0, 0])
    pose = add(position, move), rotation
    for row in range(len(pairs)):
        wall, frame = bodies.shape[pairs[row, 1]], pose_of(bodies, pairs[row, 1])
        if not may_collide(shapes, bodies, pairs[row, 0], pairs[row, 1]):
            continue
        if is_scenery(shapes, wall):  # which is spared working out how deep it is
            if approach_to(shapes, wall, shape, relative_pose(frame, pose), hair, False).triangle >= 0:
                return False
        elif clearance(touch_within(shapes, wall, frame, shape, pose, hair)) < hair:
            return False
    return True


@subroutine
def _first_clear(
    shapes: Shapes, bodies: Bodies, pairs: Ints, heading: Vector, most: float, hair: float
) -> float:
    """How far along the heading it comes clear; infinite if it does not by `most`."""
    near, far = 0.0, min(_FIRST_STRIDE, most)
    while not _is_clear(shapes, bodies, pairs, scaled(heading, far), hair):
        if far >= most:
            return math.inf
        near, far = far, min(1.25 * far + 2 * _FIRST_STRIDE, most)
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        is_clear = _is_clear(shapes, bodies, pairs, scaled(heading, middle), hair)
        near, far = (near, middle) if is_clear else (middle, far)
    return far


@subroutine
def _room_along(
    shapes: Shapes,
    bodies: Bodies,
    pairs: Ints,
    origins: tuple[Vector, Vector],
    heading: Vector,
    beyond: float,
) -> float:
    """Scenery counts from `beyond`. A point inside a solid may leave it any way."""
    room = math.inf
    for row in range(len(pairs)):
        wall, frame = bodies.shape[pairs[row, 1]], pose_of(bodies, pairs[row, 1])
        if may_collide(shapes, bodies, pairs[row, 0], pairs[row, 1]):
            start = beyond * is_scenery(shapes, wall)
            for origin in origins:
                distance = ray_to_shape(
                    shapes, wall, frame, along(origin, heading, start), heading, math.inf
                )[0]
                room = min(room, start + distance) if distance > 0.0 else room
    return room


@subroutine
def _room_on_table(shapes: Shapes, bodies: Bodies, i: int, heading: Vector, edges: Edges) -> float:
    room = math.inf
    for axis in (0, 2):
        if abs(heading[axis]) > ROUNDING:
            sign = math.copysign(1.0, heading[axis])
            ahead = sign * (axis == 0), 0.0, sign * (axis == 2)
            tip = furthest_point(shapes, bodies.shape[i], pose_of(bodies, i), ahead)
            room = min(room, max(edges[axis // 2] - sign * tip[axis], 0.0) / abs(heading[axis]))
    return room


@inlined
def _heading(index: int, normal: Vector, planar: bool) -> Vector:
    """First both ways along the normal, then all round, and in space up and down."""
    if index < 2:
        way = flattened(normal, planar)
        return scaled(way, (1 - 2 * index) / length(way)) if length(way) > 1e-3 else (1.0, 0.0, 0.0)
    if index >= 2 + _HEADINGS:
        return 0.0, 1.0 - 2 * (index % 2), 0.0
    angle = 2 * math.pi * index / _HEADINGS
    return math.cos(angle), 0.0, math.sin(angle)


@kernel(KernelGroup.WALLS)
def way_out(shapes: Shapes, bodies: Bodies, pairs: Ints2, edges: Edges, hair: float) -> Vector:
    """The shortest of some straight moves that leave it a hair clear of them all, or no move.

    Its centre stays on its own side of every wall, unless it starts inside one. On the ground that also goes
    for the point under it at the height of the contact, for kerbs.
    """
    i, planar, touch = pairs[0, 0], edges[0] < math.inf, wall_touch(shapes, bodies, pairs[0, 0], pairs[0, 1])
    for row in range(1, len(pairs)):
        other = wall_touch(shapes, bodies, i, pairs[row, 1])
        touch = other if clearance(other) < clearance(touch) else touch
    shape = bodies.shape[i]
    centre, (x, _, z) = centre_of(shapes, shape, pose_of(bodies, i)), vector_at(shapes.rows, shape, BOX_HALF)
    origins = centre, (centre[0], touch.on_first[1] - _UNDER_AN_EDGE, centre[2]) if planar else centre
    count, thickness = 2 + _HEADINGS + 2 * (not planar), 0.0
    for index in range(count):
        heading = _heading(index, touch.normal, planar)
        across = _room_along(shapes, bodies, pairs, origins, heading, 0.0)
        across += _room_along(shapes, bodies, pairs, origins, scaled(heading, -1.0), 0.0)
        thickness = max(thickness, across + ROUNDING) if across < _SOLID * 2 * min(x, z) else thickness
    least, move = LONGEST_WAY * outer_reach(shapes, shape), (0.0, 0.0, 0.0)
    for index in range(count):
        heading = _heading(index, touch.normal, planar)
        most = min(least, _room_along(shapes, bodies, pairs, origins, heading, thickness + ROUNDING))
        most = min(most, _room_on_table(shapes, bodies, i, heading, edges))
        distance = _first_clear(shapes, bodies, pairs, heading, most, hair)
        if distance < least:
            least, move = distance, scaled(heading, distance)
    return move
