"""Subjects in steady motion."""

import math
from typing import NamedTuple

from gabarites.collision.tables import Bodies, Pose, pose_of
from gabarites.geometry.vectors import (
    SLIGHT_TURN,
    along,
    compose,
    dot,
    inverse,
    length,
    put_quaternion,
    put_vector,
    scaled,
    slightly_turned,
    subtract,
    turned,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.simd import LANES, bits_of, two_columns
from gabarites.kernels.simd_rows import (
    put_quaternions,
    put_vectors,
    quaternions_at,
    rows_from,
    two_vectors_at,
    vectors_at,
)
from gabarites.kernels.types import Floats, Vector

# Columns of the table `motion`, which has a row for each subject during a step.
VELOCITY, SPIN = 0, 3
SINCE = 6  # the time of the subject's pose
TURNS = 7  # how often its path has changed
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
    return Path(
        bodies.shape[i],
        pose_of(bodies, i),
        motion[i, SINCE],
        vector_at(motion, i, VELOCITY),
        vector_at(motion, i, SPIN),
    )


@inlined
def pose_at(path: Path, time: float) -> Pose:
    elapsed = time - path.since
    return along(path.pose[0], path.velocity, elapsed), turned(path.pose[1], scaled(path.spin, elapsed))


@subroutine
def move_to(bodies: Bodies, motion: Floats, i: int, time: float) -> None:
    position, rotation = pose_at(path_of(bodies, motion, i), time)
    put_vector(bodies.positions, i, 0, position)
    put_quaternion(bodies.rotations, i, rotation)
    motion[i, SINCE] = time


@subroutine
def move_all_to(bodies: Bodies, motion: Floats, time: float) -> None:
    """Ends the motion: its times are left out of date."""
    for first in range(0, len(motion), LANES):
        rows = rows_from(first, len(motion))
        (velocity, spin), elapsed = two_vectors_at(motion, rows), time - two_columns(motion, rows, SINCE)[0]
        turn = scaled(spin, elapsed)
        if bits_of(dot(turn, turn) >= SLIGHT_TURN**2):
            for i in range(first, rows[-1] + 1):
                move_to(bodies, motion, i, time)
            continue
        put_vectors(bodies.positions, rows, along(vectors_at(bodies.positions, rows, 0), velocity, elapsed))
        if bits_of(dot(turn, turn) > 0.0):
            put_quaternions(
                bodies.rotations, rows, slightly_turned(quaternions_at(bodies.rotations, rows), turn)
            )


@subroutine
def move_between(before: Bodies, after: Bodies, i: int) -> Path:
    """As a path that takes a time of 1."""
    start, end = pose_of(before, i), pose_of(after, i)
    x, y, z, w = compose(inverse(start[1]), end[1])
    sine = length((x, y, z))
    turn = scaled((x, y, z), math.copysign(2 * math.atan2(sine, abs(w)), w) / sine if sine > 1e-12 else 0.0)
    return Path(before.shape[i], start, 0.0, subtract(end[0], start[0]), turn)
