"""The tables through which kernels see a scene: the names of their columns, and functions that read them.

`table_building` writes the shapes' tables, and docs/architecture.md describes them.
"""

from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import NODE_COLUMNS, OBB
from gabarites.geometry.vectors import (
    add,
    axes_of,
    compose,
    inverse,
    put_quaternion,
    put_vector,
    quaternion_at,
    rotate,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, unsigned
from gabarites.kernels.memory import table_at
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints1, Ints2, Quaternion, Vector

# Columns of a shape's row. It starts with its principal-axis capsule, as `fill_gabarites` takes it.
AXIS_A, AXIS_B, AXIS_RADIUS = 0, 3, 6
FIRST_PIECE, PIECE_COUNT, SOLID_COUNT = 7, 8, 9  # a solid is a box or a hull
BOX_CENTRE, BOX_HALF, BOX_TURN = 10, 13, 16  # the oriented box of the object
BOUND_CENTRE, BOUND_HALF = 20, 23  # on the same axes, the box that holds the pieces
REACH = 26  # from the subject's origin to the furthest corner of a core
OUTER_REACH = 27  # and to the furthest point of its surface
THICKNESS = 28  # half the thickness of the thinnest piece
IS_SCENERY = 29
HAS_FLOOR = 30  # scenery with room to stand a car on, unlike a barrier
NODES, TRIANGLES, RAY_NODES = 31, 32, 33  # the addresses of its BVH, if it collides by its triangles; else 0
WHEEL_COUNT = 34  # 0 for bare gabarites and scenery, to which nothing is floor
REAR_AXLE, WHEELBASE = 35, 36  # the Z about which it turns when driven, and how far ahead of that it steers
LOWEST_FLOOR = 37  # the height of scenery's lowest floor, or infinity
WHEELS = 38  # the hub and the radius of each wheel in turn
WHEEL_COLUMNS = 4
MOST_WHEELS = 16
SHAPE_COLUMNS = WHEELS + MOST_WHEELS * WHEEL_COLUMNS

# Columns of a piece's row. It starts with a capsule that holds it, as do the axes in the world.
START, RUN, BOUND_RADIUS = 0, 3, 6
RADIUS, CORE = 7, 8
FIRST_CORNER, CORNER_COUNT = 9, 10
CORE_CENTRE, CORE_HALF, CORE_TURN = 11, 14, 17  # a box that holds the core
CORE_SLACK = 21  # no point of that box is further than this from the core
PIECE_COLUMNS = 22
# The kinds of core. A segment is also a box, and both are polytopes.
SEGMENT, BOX, POLYTOPE = range(3)
# The first row of the pieces belongs to no shape: it is a point, which stands for the tip of a ray.
POINT_PIECE = 0

# Columns of a subject's traits, and the values of REACTION.
LAYER, MASK, STATIC, REACTION, KINEMATIC, DRIVEN = range(6)
PUSH, BOUNCE, SENSOR = range(3)
# A kinematic subject outweighs all that move. Its mass is finite, so that static ones still stop it.
_KINEMATIC_MASS = 1e9

# Early rejects are this many metres more generous than the exact test, so that rounding loses no contact.
ROUNDING = 1e-6

UP = 0.0, 1.0, 0.0
ZERO = 0.0, 0.0, 0.0
NO_TURN = 0.0, 0.0, 0.0, 1.0


class Pose(NamedTuple):
    """Where a shape's origin is, and how the shape is turned about it."""

    position: Vector
    rotation: Quaternion


class Shapes(NamedTuple):
    """The distinct shapes of a scene, in their own frames."""

    rows: Floats2
    pieces: Floats2
    corners: Floats2


class Bodies(NamedTuple):
    """The subjects of a scene, a row each."""

    shape: Ints1
    positions: Floats2
    rotations: Floats2
    traits: Ints2
    masses: Floats1


def has_walls(bodies: Bodies) -> bool:
    """Return whether any subject is static."""
    return bool(np.count_nonzero(bodies.traits[:, STATIC]))


def with_own_poses(bodies: Bodies) -> Bodies:
    """Return a copy of the subjects that can be moved without moving the originals."""
    return bodies._replace(positions=bodies.positions.copy(), rotations=bodies.rotations.copy())


@inlined
def pose_of(bodies: Bodies, i: int) -> Pose:
    """Return a subject's pose."""
    return Pose(vector_at(bodies.positions, i, 0), quaternion_at(bodies.rotations, i, 0))


@inlined
def put_pose(bodies: Bodies, i: int, pose: Pose) -> None:
    """Set a subject's pose."""
    put_vector(bodies.positions, i, 0, pose.position)
    put_quaternion(bodies.rotations, i, pose.rotation)


@inlined
def posed_point(pose: Pose, point: Vector) -> Vector:
    """Return where a pose puts a point of its shape."""
    return add(pose.position, rotate(pose.rotation, point))


@inlined
def relative_pose(frame: Pose, pose: Pose) -> Pose:
    """Return a pose as it is seen from another."""
    back = inverse(frame.rotation)
    return Pose(rotate(back, subtract(pose.position, frame.position)), compose(pose.rotation, back))


@inlined
def has_solids(shapes: Shapes, shape: int) -> bool:
    """Return whether any of a shape's pieces is a box or a hull."""
    return shapes.rows[unsigned(shape), SOLID_COUNT] > 0


@inlined
def is_mesh(shapes: Shapes, shape: int) -> bool:
    """Return whether a shape collides by its triangles. If so, its one piece is only the box around them."""
    return shapes.rows[unsigned(shape), NODES] != 0.0


@inlined
def is_scenery(shapes: Shapes, shape: int) -> bool:
    """Return whether a shape is a place, which is always a static mesh."""
    return shapes.rows[unsigned(shape), IS_SCENERY] != 0.0


@inlined
def is_single(shapes: Shapes, shape: int) -> bool:
    """Return whether a shape is one capsule, and so the same as its principal-axis capsule."""
    return shapes.rows[unsigned(shape), PIECE_COUNT] + shapes.rows[unsigned(shape), SOLID_COUNT] == 1


@inlined
def are_single(shapes: Shapes, first: int, second: int) -> bool:
    """Return whether two shapes are one capsule each."""
    return is_single(shapes, first) & is_single(shapes, second)


@inlined
def piece_rows(shapes: Shapes, shape: int) -> tuple[int, int]:
    """Return the row of a shape's first piece, and the row after its last."""
    first = int(shapes.rows[unsigned(shape), FIRST_PIECE])
    return first, first + int(shapes.rows[unsigned(shape), PIECE_COUNT])


@inlined
def corner_rows(shapes: Shapes, piece: int) -> tuple[int, int]:
    """Return the row of a piece's first corner, and the row after its last."""
    first = int(shapes.pieces[unsigned(piece), FIRST_CORNER])
    return first, first + int(shapes.pieces[unsigned(piece), CORNER_COUNT])


@inlined
def bvh_of(shapes: Shapes, mesh: int) -> tuple[Floats, Floats]:
    """Return the nodes of a mesh's BVH, and the corners of its triangles."""
    row = unsigned(mesh)
    return table_at(shapes.rows[row, NODES], NODE_COLUMNS), table_at(shapes.rows[row, TRIANGLES], 3)


@inlined
def wheel_count(shapes: Shapes, shape: int) -> int:
    """Return how many wheels a shape stands on. A body with none has wheels of radius 0 in their place."""
    return int(shapes.rows[unsigned(shape), WHEEL_COUNT])


@inlined
def wheel_of(shapes: Shapes, shape: int, wheel: int) -> tuple[Vector, float]:
    """Return a wheel's hub and radius."""
    column = WHEELS + wheel * WHEEL_COLUMNS
    return vector_at(shapes.rows, shape, column), shapes.rows[unsigned(shape), unsigned(column + 3)]


@inlined
def tread_of(shapes: Shapes, shape: int, wheel: int, pose: Pose) -> Vector:
    """Return the bottom of a wheel of a posed shape."""
    (x, y, z), radius = wheel_of(shapes, shape, wheel)
    return posed_point(pose, (x, y - radius, z))


@inlined
def posed_segment(shapes: Shapes, piece: int, pose: Pose) -> tuple[Vector, Vector]:
    """Return the start of the axis of a piece's bounding capsule, and the vector to its end."""
    start = posed_point(pose, vector_at(shapes.pieces, piece, START))
    return start, rotate(pose.rotation, vector_at(shapes.pieces, piece, RUN))


@inlined
def box_turn(shapes: Shapes, shape: int, pose: Pose) -> Quaternion:
    """Return the rotation of a posed shape's oriented box."""
    return compose(quaternion_at(shapes.rows, shape, BOX_TURN), pose.rotation)


@inlined
def posed_box(table: Floats, row: int, centre: int, turn: int, pose: Pose) -> OBB:
    """Return the box whose centre and then half size start at one column, and its rotation at another."""
    axes = axes_of(compose(quaternion_at(table, row, turn), pose.rotation))
    return OBB(posed_point(pose, vector_at(table, row, centre)), axes, vector_at(table, row, centre + 3))


@inlined
def centre_of(shapes: Shapes, shape: int, pose: Pose) -> Vector:
    """Return the centre of a posed shape's oriented box."""
    return posed_point(pose, vector_at(shapes.rows, shape, BOX_CENTRE))


@inlined
def outer_reach(shapes: Shapes, shape: int) -> float:
    """Return the radius of the ball about a shape's origin that holds it."""
    return shapes.rows[unsigned(shape), OUTER_REACH]


@inlined
def inverse_mass(bodies: Bodies, i: int) -> float:
    """Return 1 over a subject's mass, which is 0 for a static one."""
    row = unsigned(i)
    if bodies.traits[row, STATIC]:
        return 0.0
    return 1.0 / (_KINEMATIC_MASS if bodies.traits[row, KINEMATIC] else bodies.masses[row])


@inlined
def _is_bare_solid(shapes: Shapes, shape: int) -> bool:
    """Return whether a shape is no vehicle, and has only boxes, hulls or triangles."""
    row = unsigned(shape)
    return wheel_count(shapes, shape) == 0 and shapes.rows[row, SOLID_COUNT] == shapes.rows[row, PIECE_COUNT]


@inlined
def may_collide(shapes: Shapes, bodies: Bodies, i: int, j: int) -> bool:
    """Return whether each of two subjects is on a layer of the other's mask. Walls may overlap walls."""
    traits = bodies.traits
    i, j = unsigned(i), unsigned(j)
    both_static = traits[i, STATIC] & traits[j, STATIC]
    if both_static and _is_bare_solid(shapes, bodies.shape[i]) and _is_bare_solid(shapes, bodies.shape[j]):
        return False
    return ((traits[i, LAYER] & traits[j, MASK]) != 0) & ((traits[j, LAYER] & traits[i, MASK]) != 0)


@inlined
def is_sensor(bodies: Bodies, i: int) -> bool:
    """Return whether a subject only reports its contacts, and neither pushes nor is pushed."""
    return bodies.traits[unsigned(i), REACTION] == SENSOR


@inlined
def are_solid(bodies: Bodies, i: int, j: int) -> bool:
    """Return whether neither of two subjects is a sensor."""
    return not is_sensor(bodies, i) | is_sensor(bodies, j)


@inlined
def one_is_static(bodies: Bodies, i: int, j: int) -> bool:
    """Return whether exactly one of two subjects is static."""
    return bodies.traits[i, STATIC] != bodies.traits[j, STATIC]
