"""Interpolates many poses at once, for callers in Python."""

import numpy as np

from gabarites.collision.sweeps.legs import leg_between, pose_along
from gabarites.collision.tables import Pose
from gabarites.geometry.vectors import put_quaternion, put_vector, quaternion_at, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2

_POSITION, _ROTATION = 0, 3  # the columns of a pose


def poses_between(starts: Floats, ends: Floats, fractions: Floats) -> list[Floats]:
    """Return the positions and rotations at fractions of the way between two (N, 7) tables of poses.

    After those come each leg's whole shift, and its whole turn as a rotation vector.
    """
    found = [np.empty((len(fractions), columns)) for columns in (3, 4, 3, 3)]
    _interpolate(starts, ends, fractions, *found)
    return found


@kernel(KernelGroup.RESOLVE)
def _interpolate(
    starts: Floats2,
    ends: Floats2,
    fractions: Floats1,
    positions: Floats2,
    rotations: Floats2,
    shifts: Floats2,
    turns: Floats2,
) -> None:
    for row in range(len(fractions)):
        start = Pose(vector_at(starts, row, _POSITION), quaternion_at(starts, row, _ROTATION))
        end = Pose(vector_at(ends, row, _POSITION), quaternion_at(ends, row, _ROTATION))
        leg = leg_between(0, start, end)
        pose = end if fractions[row] == 1.0 else pose_along(leg, fractions[row])
        put_vector(positions, row, 0, pose.position)
        put_quaternion(rotations, row, pose.rotation)
        put_vector(shifts, row, 0, leg.shift)
        put_vector(turns, row, 0, leg.turn)
