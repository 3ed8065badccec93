"""Welds each rig into one rigid shape, so that the solver and the walls can move it as they do any other."""

import numpy as np

from gabarites.collision.table_building import joined_tables
from gabarites.collision.tables import (
    AXIS_A,
    AXIS_B,
    AXIS_RADIUS,
    BOUND_CENTRE,
    BOUND_HALF,
    BOX_CENTRE,
    BOX_HALF,
    BOX_TURN,
    CORE_CENTRE,
    CORE_TURN,
    CORNER_COUNT,
    FIRST_CORNER,
    FIRST_PIECE,
    LAYER,
    MASK,
    MOST_WHEELS,
    OUTER_REACH,
    PIECE_COUNT,
    RADIUS,
    REACH,
    REACTION,
    RUN,
    SENSOR,
    SHAPE_COLUMNS,
    SOLID_COUNT,
    START,
    THICKNESS,
    WHEEL_COLUMNS,
    WHEEL_COUNT,
    WHEELS,
    Bodies,
    Shapes,
)
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.motion.rigs.joints import BODY, JOINT, TRAIL, Rigs

_INVERSE = np.array([-1.0, -1, -1, 1])


def ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Return the numbers of many ranges one after another, and for each number which range it is from."""
    which = np.arange(len(counts)).repeat(counts)
    return np.arange(len(which)) + (starts - counts.cumsum() + counts)[which], which


def composed(first: Floats, then: Floats) -> Floats:
    """Return the quaternions that turn by `first`, and after that by `then`."""
    u, s = then[..., :3], then[..., 3:]
    v, t = first[..., :3], first[..., 3:]
    return np.concatenate([s * v + t * u + np.cross(u, v), s * t - (u * v).sum(-1, keepdims=True)], axis=-1)


def welded(shapes: Shapes, bodies: Bodies, rigs: Rigs) -> tuple[Shapes, Bodies]:
    """Return the tables of a shape for each rig, in its leader's frame, and the bodies with these shapes.

    No body of a rig may be a mesh in `shapes`. The tables are yet to be joined, and the leaders' shapes count
    from the end of `shapes`. The members collide with nothing, and are not moved.
    """
    count = len(rigs.leaders)
    members = rigs.members[:, BODY]
    rows = np.insert(members, rigs.starts[:-1], rigs.leaders)
    rig = np.arange(count).repeat(np.diff(rigs.starts) + 1)
    stands = np.insert(rigs.joints[rigs.members[:, JOINT], TRAIL] > 0, rigs.starts[:-1], True)
    is_solid = (bodies.traits[rows, REACTION] != SENSOR) & (bodies.traits[rows, MASK] != 0)
    is_kept = is_solid | (np.bincount(rig, is_solid) == 0)[rig]
    rows, rig, stands = rows[is_kept], rig[is_kept], stands[is_kept]

    back = bodies.rotations[rigs.leaders[rig]] * _INVERSE
    positions = rotated(back, bodies.positions[rows] - bodies.positions[rigs.leaders[rig]])
    rotations = composed(bodies.rotations[rows], back)
    own = shapes.rows[bodies.shape[rows]]
    pieces, corners, radii, owners = _moved_pieces(shapes, own, positions, rotations)
    firsts = np.searchsorted(rig, np.arange(count))
    table = _bounding_rows(corners, radii, rig[owners], count)
    for column in PIECE_COUNT, SOLID_COUNT:
        table[:, column] = np.add.reduceat(own[:, column], firsts)
    table[:, THICKNESS] = np.minimum.reduceat(own[:, THICKNESS], firsts)
    _add_wheels(table, own, positions, rotations, rig, stands)

    traits = bodies.traits.copy()
    traits[members, LAYER] = traits[members, MASK] = 0
    traits[members, REACTION] = SENSOR
    for column in LAYER, MASK:
        traits[rigs.leaders, column] = np.bitwise_or.reduceat(bodies.traits[rows, column], firsts)
    traits[rigs.leaders, REACTION] = bodies.traits[rows[firsts], REACTION]
    shape = bodies.shape.copy()
    shape[rigs.leaders] = len(shapes.rows) + np.arange(count)
    return Shapes(table, pieces, corners), bodies._replace(shape=shape, traits=traits)


def with_welded(shapes: Shapes, more: Shapes) -> Shapes:
    """Return a scene's tables with those of `welded` after them."""
    return joined_tables([Shapes(shapes.rows, shapes.pieces[1:], shapes.corners[1:]), more])


def _moved_pieces(
    shapes: Shapes, own: Floats, positions: Floats, rotations: Floats
) -> tuple[Floats, Floats, Floats, Ints]:
    """Return the pieces and corners of shapes at these poses, and each corner's radius and shape."""
    piece_rows, owners = ranges(*own[:, [FIRST_PIECE, PIECE_COUNT]].astype(np.int64).T)
    pieces = shapes.pieces[piece_rows]
    for column in START, RUN, CORE_CENTRE:
        vectors = rotated(rotations[owners], pieces[:, column : column + 3])
        pieces[:, column : column + 3] = vectors if column == RUN else vectors + positions[owners]
    pieces[:, CORE_TURN : CORE_TURN + 4] = composed(pieces[:, CORE_TURN : CORE_TURN + 4], rotations[owners])
    corner_rows, piece = ranges(*pieces[:, [FIRST_CORNER, CORNER_COUNT]].astype(np.int64).T)
    corners = rotated(rotations[owners[piece]], shapes.corners[corner_rows]) + positions[owners[piece]]
    return pieces, corners, pieces[piece, RADIUS], owners[piece]


def _bounding_rows(corners: Floats, radii: Floats, rig: Ints, count: int) -> Floats:
    """Return a shape's row for each rig, with the boxes, the capsule and the balls that hold its pieces."""
    firsts = np.searchsorted(rig, np.arange(count))
    low = np.minimum.reduceat(corners - radii[:, None], firsts)
    high = np.maximum.reduceat(corners + radii[:, None], firsts)
    centres, halves = (high + low) / 2, (high - low) / 2
    table = np.zeros((count, SHAPE_COLUMNS))
    for centre, half in (BOX_CENTRE, BOX_HALF), (BOUND_CENTRE, BOUND_HALF):
        table[:, centre : centre + 3] = centres
        table[:, half : half + 3] = halves
    table[:, BOX_TURN + 3] = 1
    table[:, AXIS_A : AXIS_A + 3] = centres - halves * (0, 0, 1)
    table[:, AXIS_B : AXIS_B + 3] = centres + halves * (0, 0, 1)
    table[:, AXIS_RADIUS] = np.hypot(halves[:, 0], halves[:, 1])
    reaches = np.linalg.norm(corners, axis=1)
    table[:, REACH] = np.maximum.reduceat(reaches, firsts)
    table[:, OUTER_REACH] = np.maximum.reduceat(reaches + radii, firsts)
    return table


def _add_wheels(
    table: Floats, own: Floats, positions: Floats, rotations: Floats, rig: Ints, stands: Mask
) -> None:
    """Give each rig the wheels of those of its bodies that stand on the floor, evenly thinned if too many."""
    counts = own[:, WHEEL_COUNT].astype(np.int64) * stands
    number, owners = ranges(np.zeros_like(counts), counts)
    wheels = own[:, WHEELS:].reshape(len(own), MOST_WHEELS, WHEEL_COLUMNS)[owners, number]
    wheels[:, :3] = rotated(rotations[owners], wheels[:, :3]) + positions[owners]
    totals = np.bincount(rig[owners], minlength=len(table))
    place, which = ranges(np.zeros_like(totals), totals)
    slots = place * np.minimum(totals, MOST_WHEELS)[which] // totals[which]
    table[which[:, None], WHEELS + WHEEL_COLUMNS * slots[:, None] + np.arange(WHEEL_COLUMNS)] = wheels
    table[:, WHEEL_COUNT] = np.minimum(totals, MOST_WHEELS)
