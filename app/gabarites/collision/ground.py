"""Tells whether scenery brings its own ground, like a garage, or stands on the plane y = 0, like a wall."""

import math

import numpy as np

from gabarites.collision.bvh.nodes import BVH, triangle_at
from gabarites.collision.bvh.rays import first_triangle
from gabarites.collision.narrow_phase.floor import LEVEL
from gabarites.collision.tables import BOX_CENTRE, BOX_HALF, HAS_FLOOR, LOWEST_FLOOR, UP, Bodies, Shapes
from gabarites.geometry.triangles import normal_of
from gabarites.geometry.vectors import add, along, scaled
from gabarites.kernels.compiling import subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Vector

_LEAST_AREA = 8.0  # square metres, which is about what one car covers
_LEAST_WIDTH = 1.0  # metres: a level face that is narrower is the top of a wall or a kerb
_HEADINGS = 8  # along which the width is tried
_MOST_RISE = 0.5  # metres by which a floor may rise or fall over that width
_OFF_THE_FACE = 1e-3  # metres
# Scenery stands on the plane if its lowest point is between these heights, and its floors are above the last.
_DEEPEST_FOOT, _HIGHEST_FOOT, _HIGHEST_GROUND = -3.0, 0.1, 0.5


def survey_floors(bvh: BVH) -> tuple[bool, float]:
    """Return whether a mesh has room to stand a car on, and the height of its lowest floor, or infinity."""
    corners = bvh.corners
    normals = np.cross(corners[1::3] - corners[::3], corners[2::3] - corners[::3])
    areas = np.linalg.norm(normals, axis=1) / 2
    if areas[np.abs(normals[:, 1]) / 2 >= LEVEL * areas].sum() < _LEAST_AREA:
        return False, math.inf
    return _survey_wide_faces(bvh.ray_nodes, corners)


@subroutine
def _is_level_at(nodes: Floats, corners: Floats, point: Vector) -> bool:
    """Return whether there is a level face at about the height of a point."""
    origin = along(point, UP, _MOST_RISE)
    distance, normal, _ = first_triangle(nodes, corners, origin, scaled(UP, -1.0), 2 * _MOST_RISE)
    return distance < math.inf and abs(normal[1]) >= LEVEL


@subroutine
def _is_wide_at(nodes: Floats, corners: Floats, point: Vector) -> bool:
    """Return whether a level face goes on from a point, to one side or the other, along every heading."""
    for index in range(_HEADINGS):
        angle = math.pi * index / _HEADINGS
        heading = math.cos(angle), 0.0, math.sin(angle)
        ahead, behind = along(point, heading, _LEAST_WIDTH), along(point, heading, -_LEAST_WIDTH)
        if not (_is_level_at(nodes, corners, ahead) or _is_level_at(nodes, corners, behind)):
            return False
    return True


@kernel(KernelGroup.MESHES)
def _survey_wide_faces(nodes: Floats2, corners: Floats2) -> tuple[bool, float]:
    """Return whether any level face is wide, and the height of the lowest that is not an underside.

    Floors are often wound to face down, so only a face that is also covered is taken for an underside.
    """
    any_wide = False
    lowest = math.inf
    for index in range(len(corners) // 3):
        a, b, c = triangle_at(corners, index)
        facing = normal_of((a, b, c))[1]
        height = min(a[1], b[1], c[1])
        middle = scaled(add(add(a, b), c), 1 / 3)
        if abs(facing) < LEVEL or height >= lowest or not _is_wide_at(nodes, corners, middle):
            continue
        any_wide = True
        to_cover, _, _ = first_triangle(nodes, corners, along(middle, UP, _OFF_THE_FACE), UP, math.inf)
        if facing > 0.0 or to_cover == math.inf:
            lowest = height
    return any_wide, lowest


@kernel(KernelGroup.DRIVING)
def has_own_ground(shapes: Shapes, bodies: Bodies) -> bool:
    """Return whether any scenery has a floor that takes the place of the plane y = 0.

    The roof of a building or the deck of a bridge does not, since it is high on something that stands there.
    """
    for i in range(len(bodies.shape)):
        shape = bodies.shape[i]
        if shapes.rows[shape, HAS_FLOOR]:
            height = bodies.positions[i, 1]
            foot = height + shapes.rows[shape, BOX_CENTRE + 1] - shapes.rows[shape, BOX_HALF + 1]
            is_raised = height + shapes.rows[shape, LOWEST_FLOOR] > _HIGHEST_GROUND
            if not (is_raised and _DEEPEST_FOOT <= foot <= _HIGHEST_FOOT):
                return True
    return False
