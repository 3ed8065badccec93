"""Finds where a collider is wrong: which pieces stand proud of the mesh, and where the mesh sticks out."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gabarites.fitting.approaches import TRUTH, Approaches, surface_points
from gabarites.fitting.first_touch import (
    TOUCH_COLUMNS,
    TOUCH_CORNERS,
    TOUCH_NORMAL,
    TOUCH_PIECES,
    TOUCH_X,
    find_touches,
    scratch_for,
)
from gabarites.fitting.piece_table import PieceTable, furthest_outside, table_of
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats, Indices, Ints

_POINT_SPACING = 1 / 160  # of a length, between the points that stand for the mesh's surface
_UPRIGHT = 0.999  # the cosine between a mesh's up and the world's, for an approach on the ground
_MOST_STOPS = 16  # of each kind
_LIFT = 0.6  # of a length: from this height, a mesh that is turned any way clears the ground


class EarlyStop(NamedTuple):
    """Two copies of a model, whose colliders just touch while their meshes are apart."""

    positions: Floats  # (2, 3)
    rotations: Floats  # (2, 4)
    is_on_ground: bool  # or else both are in the air, turned freely
    piece: int  # of the two that touch, the one that is further from its mesh there


class Faults(NamedTuple):
    """Where a collider differs from its mesh. Lengths are in metres, and points in the mesh's frame."""

    proud: Floats  # for each piece, how far from the mesh it makes a touch come early, at worst
    early_stops: tuple[EarlyStop, ...]  # the earliest few on the ground, and then of the others
    stick_out: float  # the furthest that the mesh reaches out of the collider
    stick_out_point: Floats


def faults_of(vertices: Floats, faces: Indices, approaches: Approaches, gabarites: Gabarites) -> Faults:
    """Find a collider's faults, in the approaches of a copy that an `ErrorGauge` made for the same mesh."""
    mesh = unit_mesh(vertices, faces)
    table = table_of(mesh.to_units(gabarites.pieces))
    points = np.vstack([mesh.vertices, surface_points(mesh.vertices, mesh.faces, _POINT_SPACING)])

    touches = np.zeros((len(approaches.rows), TOUCH_COLUMNS))
    find_touches(table, approaches, 0, 0.0, scratch_for(table), touches)
    early = touches[:, TOUCH_X] - approaches.rows[:, TRUTH]
    worst_first = np.argsort(-early, kind="stable")[: np.count_nonzero(early > 0)]
    touches = touches[worst_first]
    rotations = approaches.rotations[approaches.attitudes[worst_first]]
    pieces, contacts = _contacts(table, touches, rotations)
    off_mesh = KDTree(points, balanced_tree=False, compact_nodes=False).query(contacts)[0]
    proud = np.zeros(len(table.radii))
    np.maximum.at(proud, pieces, np.minimum(off_mesh, early[worst_first, None]))

    stops = []
    on_ground = rotations[:, :, 1, 1].min(axis=1) > _UPRIGHT
    for row in [*np.flatnonzero(on_ground)[:_MOST_STOPS], *np.flatnonzero(~on_ground)[:_MOST_STOPS]]:
        half = touches[row, TOUCH_X] * mesh.length / 2
        height = mesh.box.center[1] if on_ground[row] else _LIFT * mesh.length
        positions = np.array([(-half, height, 0), (half, height, 0)]) - rotations[row] @ mesh.box.center
        quaternions = np.array([rotation_of(matrix) for matrix in rotations[row]])
        piece = int(pieces[row, off_mesh[row].argmax()])
        stops.append(EarlyStop(positions, quaternions, bool(on_ground[row]), piece))

    point = _furthest_point(table, points)
    stick_out = furthest_outside(table, point[None]) * mesh.length
    return Faults(proud * mesh.length, tuple(stops), stick_out, point * mesh.length + mesh.box.center)


def _contacts(table: PieceTable, touches: Floats, rotations: Floats) -> tuple[Ints, Floats]:
    """Return the two pieces of each touch, and the point of contact on each in its own mesh's frame."""
    pieces = touches[:, TOUCH_PIECES : TOUCH_PIECES + 2].astype(np.int64)
    portals = touches[:, TOUCH_CORNERS:].reshape(-1, 3, 3)
    corners = table.corners[table.firsts[pieces][:, None] + portals[:, :, 1:].astype(np.int64)]
    on_cores = (portals[:, :, :1, None] * corners).sum(axis=1)
    normals = (touches[:, None, None, TOUCH_NORMAL : TOUCH_NORMAL + 3] @ rotations)[:, :, 0]
    outward = normals * np.array([[1], [-1]])
    return pieces, on_cores + outward * table.radii[pieces][:, :, None]


def _furthest_point(table: PieceTable, points: Floats) -> Floats:
    """Return the point that lies furthest outside the pieces, by keeping the worse half until one is left."""
    while len(points) > 1:
        points = max(np.array_split(points, 2), key=lambda half: furthest_outside(table, half))
    return points[0]
