"""Measures the gap from a vehicle to its floor, to what is over it, or to what is beside it."""

import math

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.floor import LEVEL, ROOF
from gabarites.collision.narrow_phase.meshes import mesh_contact
from gabarites.collision.narrow_phase.shapes import contact_within
from gabarites.collision.queries.batches import Poses, pose_in
from gabarites.collision.tables import UP, Bodies, Shapes, is_scenery, is_sensor, pose_of
from gabarites.geometry.vectors import along, dot, put_vector
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats1, Floats2, Ints1


@kernel(KernelGroup.DRIVING, allocates=True)
def room_to_walls(
    shapes: Shapes, bodies: Bodies, walls: Ints1, shape: int, poses: Poses, wanted: int, within: float
) -> tuple[Floats1, Floats2]:
    """Return the least gap under `within` from each pose of a shape to these subjects, and their point.

    `wanted` is FLOOR, ROOF or SIDES. Only scenery has floor; anything else is roof where it is overhead.
    """
    gaps = np.empty(len(poses.positions))
    points = np.empty((len(gaps), 3))
    for row in range(len(gaps)):
        pose = pose_in(poses, row)
        least = within
        point = math.nan, math.nan, math.nan
        for j in walls:
            wall = bodies.shape[j]
            if is_scenery(shapes, wall):
                contact = mesh_contact(shapes, wall, pose_of(bodies, j), shape, pose, least, True, wanted)
            else:
                contact = contact_within(shapes, wall, pose_of(bodies, j), shape, pose, least)
                is_overhead = dot(contact.normal, UP) <= -LEVEL
                if is_overhead != (wanted == ROOF) or is_sensor(bodies, j):
                    continue
            if clearance(contact) < least:
                least = clearance(contact)
                point = along(contact.on_first, contact.normal, contact.first_radius)
        gaps[row] = least if least < within else math.inf
        put_vector(points, row, 0, point)
    return gaps, points
