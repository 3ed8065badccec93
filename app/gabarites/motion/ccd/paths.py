"""The paths of subjects during a step: each goes straight and spins evenly, until an impact changes that."""

from typing import NamedTuple

from gabarites.collision.sweeps.legs import Leg, pose_along
from gabarites.collision.tables import Bodies, Pose, pose_of, put_pose
from gabarites.geometry.vectors import SLIGHT_TURN, along, dot, scaled, slightly_turned, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import (
    LANES,
    bits_of,
    put_quaternions,
    put_vectors,
    quaternions_at,
    rows_from,
    two_columns,
    two_vectors_at,
    vectors_at,
)
from gabarites.kernels.types import Floats, Vector

# Columns of the table `motion`, which has a row for each subject during a step.
VELOCITY, SPIN = 0, 3
SINCE = 6  # the time of the subject's pose
CHANGES = 7  # how often its path has changed
MOTION_COLUMNS = 8


class Path(NamedTuple):
    """A subject's motion from the time `since`, when it had `pose`."""

    shape: int
    pose: Pose
    since: float
    velocity: Vector
    spin: Vector


@inlined
def path_of(bodies: Bodies, motion: Floats, i: int) -> Path:
    """Return the path that a subject is on."""
    velocity = vector_at(motion, i, VELOCITY)
    return Path(bodies.shape[i], pose_of(bodies, i), motion[i, SINCE], velocity, vector_at(motion, i, SPIN))


@inlined
def pose_at(path: Path, time: float) -> Pose:
    """Return the pose on a path at a time."""
    return pose_along(Leg(path.shape, path.pose, path.velocity, path.spin), time - path.since)


@subroutine
def move_to(bodies: Bodies, motion: Floats, i: int, time: float) -> None:
    """Move a subject along its path up to a time."""
    put_pose(bodies, i, pose_at(path_of(bodies, motion, i), time))
    motion[i, SINCE] = time


@subroutine
def move_all_to(bodies: Bodies, motion: Floats, time: float) -> None:
    """Move all subjects to the end of the step, four at a time. The times in `motion` are left stale."""
    for first in range(0, len(motion), LANES):
        rows = rows_from(first, len(motion))
        velocity, spin = two_vectors_at(motion, rows)
        since, _ = two_columns(motion, rows, SINCE)
        turn = scaled(spin, time - since)
        if bits_of(dot(turn, turn) >= SLIGHT_TURN**2):
            for i in range(first, rows[-1] + 1):
                move_to(bodies, motion, i, time)
            continue
        positions = vectors_at(bodies.positions, rows, 0)
        put_vectors(bodies.positions, rows, along(positions, velocity, time - since))
        if bits_of(dot(turn, turn) > 0.0):
            rotations = quaternions_at(bodies.rotations, rows)
            put_quaternions(bodies.rotations, rows, slightly_turned(rotations, turn))
