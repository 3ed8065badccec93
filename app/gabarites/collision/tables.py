"""The tables that the kernels read, and their columns. docs/architecture.md draws them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import BVH, OBB
from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.pieces import Capsule, Piece, box_on, capsule_around, core_box, core_of
from gabarites.geometry.transforms import rotation_of
from gabarites.geometry.vectors import add, axes_of, compose, quaternion_at, rotate, vector_at
from gabarites.kernels.addresses import address_of
from gabarites.kernels.compiling import inlined, unsigned
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints1, Ints2, Quaternion, Vector

# Columns of a shape's row. It starts with its principal-axis capsule, as `fill_gabarites` takes it.
AXIS_A, AXIS_B, AXIS_RADIUS = 0, 3, 6
FIRST_PIECE, PIECE_COUNT, SOLID_COUNT = 7, 8, 9  # a solid is a box or a hull
BOX_CENTRE, BOX_HALF, BOX_TURN = 10, 13, 16  # the oriented box of the object
BOUND_CENTRE, BOUND_HALF = 20, 23  # on the same axes, the box that holds the pieces
REACH = 26  # from the subject's origin to the furthest corner of a core
OUTER_REACH = 27  # and to the furthest point of its surface
THICKNESS = 28  # half the thickness of the thinnest piece
IS_MASONRY = 29  # bare solids, which may overlap each other where both are static
HAS_WHEELS, IS_SCENERY = 30, 31
NODES, TRIANGLES, RAY_NODES = 32, 33, 34  # the addresses of its BVH, if it collides by its triangles; else 0
_SHAPE_COLUMNS = 35

# Columns of a piece's row. It starts with a capsule that holds it, as do the axes in the world.
START, RUN, BOUND_RADIUS = 0, 3, 6
RADIUS, CORE = 7, 8
FIRST_CORNER, CORNER_COUNT = 9, 10
CORE_CENTRE, CORE_HALF, CORE_TURN = 11, 14, 17  # a box that holds the core
_PIECE_COLUMNS = 21
# What its core is. The first is also a box, and both are polytopes.
SEGMENT, BOX, POLYTOPE = range(3)
# The first row of the pieces belongs to no shape: it is a point, which stands for the tip of a ray.
POINT_PIECE = 0

# Columns of a subject's traits.
LAYER, MASK, STATIC, REACTION, KINEMATIC = range(5)
PUSH, BOUNCE, SENSOR = range(3)
# A kinematic subject outweighs all that move. Its mass is finite, so that static ones still stop it.
_KINEMATIC_MASS = 1e9

# Rejects are this much more generous than the exact test, so that rounding never loses a touch.
ROUNDING = 1e-6

Pose = tuple[Vector, Quaternion]
# Half the width and depth of the table. With none they are infinite, and subjects part in 3D.
Edges = tuple[float, float]
ENDLESS: Edges = (1e300, 1e300)  # ground, which is a table too large to fall off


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


def tables_of(gabarites: Gabarites, is_bare: bool) -> Shapes:
    """Of one shape."""
    box, (centres, radii) = gabarites.box, balls_of(gabarites.pieces)
    pieces, bound = (
        np.array([_piece_row(piece) for piece in gabarites.pieces]),
        box_on(box.axes, centres, radii),
    )
    solids, reaches = np.count_nonzero(pieces[:, CORE] != SEGMENT), np.linalg.norm(centres, axis=1)
    row = _row(
        _SHAPE_COLUMNS,
        {
            AXIS_A: np.hstack(gabarites.axis),
            PIECE_COUNT: (len(pieces), solids),
            BOX_CENTRE: (*box.center, *box.size / 2, *rotation_of(box.axes.T)),
            BOUND_CENTRE: (*bound.center, *bound.size / 2),
            REACH: (reaches.max(), (reaches + radii).max()),
            THICKNESS: ((pieces[:, RADIUS] + pieces[:, CORE_HALF:CORE_TURN].min(axis=1)).min(),),
            IS_MASONRY: (is_bare and solids == len(pieces), not is_bare),
        },
    )
    return Shapes(row[None], pieces, centres)


def mesh_tables(tree: BVH, is_scenery: bool) -> Shapes:
    """Of one shape that collides by its triangles. They are good for as long as the tree lives."""
    corners, no_radii = tree.corners, np.zeros(len(tree.corners))
    box = box_on(np.eye(3), corners, no_radii)
    tables = tables_of(Gabarites.from_pieces([box]), is_bare=is_scenery)
    tables.rows[0, AXIS_A : AXIS_RADIUS + 1] = np.hstack(capsule_around(corners, no_radii, box))
    tables.rows[0, [THICKNESS, IS_SCENERY]] = 0.0, is_scenery
    tables.rows[0, [NODES, TRIANGLES]] = address_of(tree.nodes), address_of(corners)
    tables.rows[0, RAY_NODES] = address_of(tree.ray_nodes)
    return tables


def _piece_row(piece: Piece) -> Floats:
    (corners, radius), (box, is_box) = core_of(piece), core_box(piece)
    core = SEGMENT if len(corners) == 2 else BOX if is_box else POLYTOPE
    a, b, bound = (
        Capsule(corners[0], corners[1], radius)
        if core == SEGMENT
        else capsule_around(*balls_of([piece]), box)
    )
    values = {
        START: (*a, *(b - a), bound),
        RADIUS: (radius, core),
        CORNER_COUNT: (len(corners),),
        CORE_CENTRE: (*box.center, *box.size / 2, *rotation_of(box.axes.T)),
    }
    return _row(_PIECE_COLUMNS, values)


def _row(width: int, values: dict[int, Any]) -> Floats:
    row = np.zeros(width)
    for column, numbers in values.items():
        row[column : column + len(numbers)] = numbers
    return row


def joined_tables(each_shape: Sequence[Shapes]) -> Shapes:
    point = _row(_PIECE_COLUMNS, {CORNER_COUNT: (1,), CORE_TURN: (0, 0, 0, 1)})
    start = Shapes(np.empty((0, _SHAPE_COLUMNS)), point[None], np.zeros((1, 3)))
    rows, pieces, corners = map(np.concatenate, zip(start, *each_shape))
    rows[:, FIRST_PIECE] = 1 + np.cumsum(rows[:, PIECE_COUNT]) - rows[:, PIECE_COUNT]
    pieces[:, FIRST_CORNER] = np.cumsum(pieces[:, CORNER_COUNT]) - pieces[:, CORNER_COUNT]
    return Shapes(rows, pieces, corners)


def has_walls(bodies: Bodies) -> bool:
    return bool(np.count_nonzero(bodies.traits[:, STATIC]))


def with_own_poses(bodies: Bodies) -> Bodies:
    """The same subjects, which can be moved without moving these."""
    return bodies._replace(positions=bodies.positions.copy(), rotations=bodies.rotations.copy())


@inlined
def pose_of(bodies: Bodies, i: int) -> Pose:
    return vector_at(bodies.positions, i, 0), quaternion_at(bodies.rotations, i, 0)


@inlined
def has_solids(shapes: Shapes, shape: int) -> bool:
    return shapes.rows[unsigned(shape), SOLID_COUNT] > 0


@inlined
def is_mesh(shapes: Shapes, shape: int) -> bool:
    """Then its one piece is only a box that holds its triangles."""
    return shapes.rows[unsigned(shape), NODES] != 0.0


@inlined
def is_scenery(shapes: Shapes, shape: int) -> bool:
    return shapes.rows[unsigned(shape), IS_SCENERY] != 0.0


@inlined
def is_single(shapes: Shapes, shape: int) -> bool:
    """Whether it is one capsule, and so the same as its principal-axis capsule."""
    return shapes.rows[unsigned(shape), PIECE_COUNT] + shapes.rows[unsigned(shape), SOLID_COUNT] == 1


@inlined
def are_single(shapes: Shapes, first: int, second: int) -> bool:
    return is_single(shapes, first) & is_single(shapes, second)


@inlined
def piece_rows(shapes: Shapes, shape: int) -> tuple[int, int]:
    first = int(shapes.rows[unsigned(shape), FIRST_PIECE])
    return first, first + int(shapes.rows[unsigned(shape), PIECE_COUNT])


@inlined
def corner_rows(shapes: Shapes, piece: int) -> tuple[int, int]:
    first = int(shapes.pieces[unsigned(piece), FIRST_CORNER])
    return first, first + int(shapes.pieces[unsigned(piece), CORNER_COUNT])


@inlined
def posed_segment(shapes: Shapes, piece: int, pose: Pose) -> tuple[Vector, Vector]:
    start, run = vector_at(shapes.pieces, piece, START), vector_at(shapes.pieces, piece, RUN)
    return add(pose[0], rotate(pose[1], start)), rotate(pose[1], run)


@inlined
def box_turn(shapes: Shapes, shape: int, pose: Pose) -> Quaternion:
    return compose(quaternion_at(shapes.rows, shape, BOX_TURN), pose[1])


@inlined
def posed_box(table: Floats, row: int, centre: int, turn: int, pose: Pose) -> OBB:
    """Of a row that has a centre and then half extents at one column, and a turn at another."""
    axes = axes_of(compose(quaternion_at(table, row, turn), pose[1]))
    return OBB(
        add(pose[0], rotate(pose[1], vector_at(table, row, centre))), axes, vector_at(table, row, centre + 3)
    )


@inlined
def centre_of(shapes: Shapes, shape: int, pose: Pose) -> Vector:
    return add(pose[0], rotate(pose[1], vector_at(shapes.rows, shape, BOX_CENTRE)))


@inlined
def outer_reach(shapes: Shapes, shape: int) -> float:
    return shapes.rows[unsigned(shape), OUTER_REACH]


@inlined
def inverse_mass(bodies: Bodies, i: int) -> float:
    if bodies.traits[unsigned(i), STATIC]:
        return 0.0
    return 1.0 / (_KINEMATIC_MASS if bodies.traits[unsigned(i), KINEMATIC] else bodies.masses[unsigned(i)])


@inlined
def may_collide(shapes: Shapes, bodies: Bodies, i: int, j: int) -> bool:
    """Each must be on a layer of the other's mask."""
    traits, i, j = bodies.traits, unsigned(i), unsigned(j)
    both_static = traits[i, STATIC] & traits[j, STATIC]
    if both_static and shapes.rows[bodies.shape[i], IS_MASONRY] * shapes.rows[bodies.shape[j], IS_MASONRY]:
        return False
    return ((traits[i, LAYER] & traits[j, MASK]) != 0) & ((traits[j, LAYER] & traits[i, MASK]) != 0)


@inlined
def are_solid(bodies: Bodies, i: int, j: int) -> bool:
    return (bodies.traits[i, REACTION] != SENSOR) & (bodies.traits[j, REACTION] != SENSOR)


@inlined
def is_patchwork(shapes: Shapes, bodies: Bodies, i: int) -> bool:
    """Scenery, or a static wall of several pieces, which may lie all round a subject."""
    shape = unsigned(bodies.shape[unsigned(i)])
    has_parts = (shapes.rows[shape, PIECE_COUNT] > 1) & (shapes.rows[shape, HAS_WHEELS] == 0.0)
    return is_scenery(shapes, shape) | (has_parts & (bodies.traits[unsigned(i), STATIC] != 0))


@inlined
def one_is_static(bodies: Bodies, i: int, j: int) -> bool:
    return bodies.traits[i, STATIC] != bodies.traits[j, STATIC]
