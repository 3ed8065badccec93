"""The way out for a subject deep in scenery, whose triangles would each push it their own way."""

import math

from gabarites.collision.meshes import approach_to, ray_to_mesh
from gabarites.collision.tables import BOX_HALF, ROUNDING, Pose, Shapes, centre_of, outer_reach
from gabarites.collision.touches import Touch, relative_pose
from gabarites.geometry.vectors import along, flattened, inverse, length, rotate, scaled, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import Job, kernel
from gabarites.kernels.types import Vector

_HEADINGS = 32
_FIRST_STRIDE, _HALVINGS = 0.01, 10
# Two faces nearer each other than this share of the subject's width are the sides of one wall or pillar.
_SOLID = 0.75
_UNDER_AN_EDGE = 0.005


@subroutine
def _is_clear(
    shapes: Shapes, scenery: int, shape: int, pose: Pose, direction: Vector, distance: float, hair: float
) -> bool:
    moved = along(pose[0], direction, distance), pose[1]
    return approach_to(shapes, scenery, shape, moved, hair, False).triangle < 0


@subroutine
def _first_clear(
    shapes: Shapes, scenery: int, shape: int, pose: Pose, direction: Vector, most: float, hair: float
) -> float:
    """How far along the direction it comes clear; infinite if it does not by `most`."""
    near, far = 0.0, min(_FIRST_STRIDE, most)
    while not _is_clear(shapes, scenery, shape, pose, direction, far, hair):
        if far >= most:
            return math.inf
        near, far = far, min(1.25 * far + 2 * _FIRST_STRIDE, most)
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        near, far = (
            (near, middle)
            if _is_clear(shapes, scenery, shape, pose, direction, middle, hair)
            else (middle, far)
        )
    return far


@subroutine
def _room_along(
    shapes: Shapes, scenery: int, origins: tuple[Vector, Vector], direction: Vector, beyond: float
) -> float:
    room = math.inf
    for origin in origins:
        room = min(
            room, beyond + ray_to_mesh(shapes, scenery, along(origin, direction, beyond), direction)[0]
        )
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


@kernel(Job.SCENERY)
def way_out(
    shapes: Shapes, scenery: int, frame: Pose, shape: int, pose: Pose, touch: Touch, planar: bool, hair: float
) -> Vector:
    """The shortest of some straight moves that leave it a hair clear, or no move.

    `touch` is from the scenery.

    Its centre stays on its own side of every wall, unless it starts inside one. On the ground that also goes
    for the point under it at the height of the contact, for kerbs.
    """
    back, centre = inverse(frame[1]), centre_of(shapes, shape, pose)
    low = (centre[0], touch.on_first[1] - _UNDER_AN_EDGE, centre[2]) if planar else centre
    origins = rotate(back, subtract(centre, frame[0])), rotate(back, subtract(low, frame[0]))
    pose, (x, _, z) = relative_pose(frame, pose), vector_at(shapes.rows, shape, BOX_HALF)
    count, thickness = 2 + _HEADINGS + 2 * (not planar), 0.0
    for index in range(count):
        direction = rotate(back, _heading(index, touch.normal, planar))
        across = _room_along(shapes, scenery, origins, direction, 0.0)
        across += _room_along(shapes, scenery, origins, scaled(direction, -1.0), 0.0)
        thickness = max(thickness, across + ROUNDING) if across < _SOLID * 2 * min(x, z) else thickness
    least, move = 3 * outer_reach(shapes, shape), (0.0, 0.0, 0.0)
    for index in range(count):
        heading = _heading(index, touch.normal, planar)
        direction = rotate(back, heading)
        most = min(least, _room_along(shapes, scenery, origins, direction, thickness + ROUNDING))
        distance = _first_clear(shapes, scenery, shape, pose, direction, most, hair)
        if distance < least:
            least, move = distance, scaled(heading, distance)
    return move
