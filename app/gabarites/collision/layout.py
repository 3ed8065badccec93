"""The arrays that the kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gabarites.compiling import inlined, unsigned
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import rotation_of
from gabarites.geometry.vectors import Floats, Ints, Quaternion, Vector, add, quaternion_at, rotate, vector_at

# Columns of a shape's row. It starts with its principal-axis capsule: a, b and radius.
FIRST_CAPSULE, CAPSULE_COUNT = 7, 8  # a solid box has no capsules
BOX_CENTRE, BOX_HALF, BOX_TURN = 9, 12, 15
REACH = 19  # from the subject's origin to the furthest axis end or box corner
THICKNESS = 20  # the smallest radius or half extent
SHAPE_COLUMNS = 21

# Columns of a subject's traits.
LAYER, MASK, STATIC, REACTION = range(4)
PUSH, BOUNCE, SENSOR = range(3)

# Rejects are this much more generous than the exact test, so that rounding never loses a touch.
ROUNDING = 1e-6

Pairs = NDArray[np.uint32]
Pose = tuple[Vector, Quaternion]
# Half the width and depth of the table. With none they are infinite, and subjects part in 3D.
Edges = tuple[float, float]


class Shapes(NamedTuple):
    """The distinct shapes of a scene, in their own frames."""

    rows: Floats
    capsules: Floats  # start, vector to the end, radius


class Bodies(NamedTuple):
    """The subjects of a scene, a row each."""

    shape: Ints
    positions: Floats
    rotations: Floats
    traits: Ints
    masses: Floats


def shape_row(gabarites: Gabarites) -> Floats:
    box, axis, (centres, radii) = gabarites.box, gabarites.axis, gabarites._balls()
    reach = np.linalg.norm(centres, axis=1).max()
    thickness = radii.min() if len(gabarites.array) else box.size.min() / 2
    capsules = [0, len(gabarites.array)]
    return np.hstack([*axis, capsules, box.center, box.size / 2, rotation_of(box.axes.T), reach, thickness])


def pack_shapes(rows: Sequence[Floats], capsule_sets: Sequence[Floats]) -> Shapes:
    table = np.array(rows).reshape(-1, SHAPE_COLUMNS)
    table[:, FIRST_CAPSULE] = np.cumsum(table[:, CAPSULE_COUNT]) - table[:, CAPSULE_COUNT]
    capsules = np.concatenate([np.empty((0, 7)), *capsule_sets])
    capsules[:, 3:6] -= capsules[:, :3]
    return Shapes(table, capsules)


def with_own_poses(bodies: Bodies) -> Bodies:
    """The same subjects, which can be moved without moving these."""
    return bodies._replace(positions=bodies.positions.copy(), rotations=bodies.rotations.copy())


@inlined
def pose_of(bodies: Bodies, i: int) -> Pose:
    return vector_at(bodies.positions, i, 0), quaternion_at(bodies.rotations, i)


@inlined
def is_box(shapes: Shapes, shape: int) -> bool:
    return shapes.rows[unsigned(shape), CAPSULE_COUNT] == 0


@inlined
def has_boxes(shapes: Shapes) -> bool:
    found = False
    for shape in range(len(shapes.rows)):
        found |= is_box(shapes, shape)
    return found


@inlined
def are_single(shapes: Shapes, first: int, second: int) -> bool:
    """Whether each is one capsule, and so the same as its principal-axis capsule."""
    return shapes.rows[unsigned(first), CAPSULE_COUNT] * shapes.rows[unsigned(second), CAPSULE_COUNT] == 1


@inlined
def pieces(shapes: Shapes, shape: int) -> tuple[int, int]:
    """The range of a shape's capsule rows. A solid box is the single piece -1."""
    first, count = int(shapes.rows[shape, FIRST_CAPSULE]), int(shapes.rows[shape, CAPSULE_COUNT])
    return (first, first + count) if count else (-1, 0)


@inlined
def posed_segment(shapes: Shapes, capsule: int, pose: Pose) -> tuple[Vector, Vector]:
    start, run = vector_at(shapes.capsules, capsule, 0), vector_at(shapes.capsules, capsule, 3)
    return add(pose[0], rotate(pose[1], start)), rotate(pose[1], run)


@inlined
def box_turn(shapes: Shapes, shape: int) -> Quaternion:
    x, y, z = vector_at(shapes.rows, shape, BOX_TURN)
    return x, y, z, shapes.rows[shape, BOX_TURN + 3]


@inlined
def outer_reach(shapes: Shapes, shape: int) -> float:
    """No point of a shape's surface is further than this from the subject's origin."""
    return shapes.rows[unsigned(shape), REACH] + shapes.rows[unsigned(shape), 6]


@inlined
def inverse_mass(bodies: Bodies, i: int) -> float:
    return 0.0 if bodies.traits[unsigned(i), STATIC] else 1.0 / bodies.masses[unsigned(i)]


@inlined
def may_collide(shapes: Shapes, bodies: Bodies, i: int, j: int) -> bool:
    """Each must be on a layer of the other's mask. Static boxes are scenery, and may overlap each other."""
    traits, i, j = bodies.traits, unsigned(i), unsigned(j)
    both_static = traits[i, STATIC] & traits[j, STATIC]
    if both_static and is_box(shapes, bodies.shape[i]) and is_box(shapes, bodies.shape[j]):
        return False
    return (traits[i, LAYER] & traits[j, MASK]) != 0 and (traits[j, LAYER] & traits[i, MASK]) != 0


@inlined
def are_solid(bodies: Bodies, i: int, j: int) -> bool:
    return bodies.traits[i, REACTION] != SENSOR and bodies.traits[j, REACTION] != SENSOR
