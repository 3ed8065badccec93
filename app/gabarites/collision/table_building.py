"""Writes the tables of shapes, whose columns `tables` names."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gabarites.collision import tables as column
from gabarites.collision.bvh.nodes import BVH
from gabarites.collision.ground import survey_floors
from gabarites.collision.tables import BOX, MOST_WHEELS, NO_TURN, POLYTOPE, SEGMENT, Shapes
from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.pieces import Capsule, Piece, box_on, capsule_around, core_box, core_of, corners_of
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.memory import address_of
from gabarites.kernels.types import Floats


class RunningGear(NamedTuple):
    """What a vehicle stands and turns on."""

    wheels: Floats  # (N, 4): each hub and its radius, from the front to the rear
    rear_axle: float  # the Z about which it turns
    wheelbase: float


def tables_of(gabarites: Gabarites, gear: RunningGear | None) -> Shapes:
    """Return the tables of one shape that collides by its pieces. Only a vehicle has running gear."""
    box = gabarites.box
    centres, radii = balls_of(gabarites.pieces)
    pieces = np.array([_piece_row(piece) for piece in gabarites.pieces])
    bound = box_on(box.axes, centres, radii)
    reaches = np.linalg.norm(centres, axis=1)
    core_halves = pieces[:, column.CORE_HALF : column.CORE_HALF + 3]
    values = {
        column.AXIS_A: np.hstack(gabarites.axis),
        column.PIECE_COUNT: len(pieces),
        column.SOLID_COUNT: np.count_nonzero(pieces[:, column.CORE] != SEGMENT),
        column.BOX_CENTRE: box.center,
        column.BOX_HALF: box.size / 2,
        column.BOX_TURN: rotation_of(box.axes.T),
        column.BOUND_CENTRE: bound.center,
        column.BOUND_HALF: bound.size / 2,
        column.REACH: reaches.max(),
        column.OUTER_REACH: (reaches + radii).max(),
        column.THICKNESS: (pieces[:, column.RADIUS] + core_halves.min(axis=1)).min(),
    }
    tables = Shapes(_row(column.SHAPE_COLUMNS, values)[None], pieces, centres)
    return tables if gear is None else with_gear(tables, gear)


def with_gear(tables: Shapes, gear: RunningGear) -> Shapes:
    """Return the tables of one shape with this running gear in place of its own."""
    wheels = gear.wheels
    if len(wheels) > MOST_WHEELS:  # those at the two ends decide how it stands
        wheels = np.vstack([wheels[: MOST_WHEELS // 2], wheels[-MOST_WHEELS // 2 :]])
    rows = tables.rows.copy()
    rows[0, [column.WHEEL_COUNT, column.REAR_AXLE, column.WHEELBASE]] = (
        len(wheels),
        gear.rear_axle,
        gear.wheelbase,
    )
    rows[0, column.WHEELS : column.WHEELS + wheels.size] = wheels.ravel()
    return tables._replace(rows=rows)


def mesh_tables(bvh: BVH, gear: RunningGear | None) -> Shapes:
    """Return the tables of a shape that collides by its triangles. With no running gear it is scenery.

    The tables point to the BVH, which the caller must keep alive.
    """
    corners = bvh.corners
    no_radii = np.zeros(len(corners))
    box = box_on(np.eye(3), corners, no_radii)
    tables = tables_of(Gabarites.from_pieces([box]), gear)
    row = tables.rows[0]
    row[column.AXIS_A : column.AXIS_RADIUS + 1] = np.hstack(capsule_around(corners, no_radii, box))
    row[column.THICKNESS] = 0.0
    if gear is None:
        row[column.IS_SCENERY] = True
        row[column.HAS_FLOOR], row[column.LOWEST_FLOOR] = survey_floors(bvh)
    row[column.NODES] = address_of(bvh.nodes)
    row[column.TRIANGLES] = address_of(corners)
    row[column.RAY_NODES] = address_of(bvh.ray_nodes)
    return tables


def joined_tables(each_shape: Sequence[Shapes]) -> Shapes:
    """Return the tables of several shapes as one set, with the point piece in front."""
    point = _row(column.PIECE_COLUMNS, {column.CORNER_COUNT: 1, column.CORE_TURN: NO_TURN})
    start = Shapes(np.empty((0, column.SHAPE_COLUMNS)), point[None], np.zeros((1, 3)))
    rows, pieces, corners = map(np.concatenate, zip(start, *each_shape))
    piece_counts = rows[:, column.PIECE_COUNT]
    corner_counts = pieces[:, column.CORNER_COUNT]
    rows[:, column.FIRST_PIECE] = len(start.pieces) + np.cumsum(piece_counts) - piece_counts
    pieces[:, column.FIRST_CORNER] = np.cumsum(corner_counts) - corner_counts
    return Shapes(rows, pieces, corners)


def _piece_row(piece: Piece) -> Floats:
    corners, radius = core_of(piece)
    box, is_box = core_box(piece)
    if len(corners) == 2:
        core = SEGMENT
        bound = Capsule(corners[0], corners[1], radius)
    else:
        core = BOX if is_box else POLYTOPE
        bound = capsule_around(*balls_of([piece]), box)
    values = {
        column.START: bound.a,
        column.RUN: bound.b - bound.a,
        column.BOUND_RADIUS: bound.radius,
        column.RADIUS: radius,
        column.CORE: core,
        column.CORNER_COUNT: len(corners),
        column.CORE_CENTRE: box.center,
        column.CORE_HALF: box.size / 2,
        column.CORE_TURN: rotation_of(box.axes.T),
        column.CORE_SLACK: np.linalg.norm(corners_of(box)[:, None] - corners, axis=2).min(axis=1).max(),
    }
    return _row(column.PIECE_COLUMNS, values)


def _row(width: int, values: dict[int, Any]) -> Floats:
    """Return a row of zeros, with each number or array written from its column on."""
    row = np.zeros(width)
    for first, value in values.items():
        numbers = np.ravel(value)
        row[first : first + len(numbers)] = numbers
    return row
