"""Finds where an agent is between its samples, in compiled code."""

import math

from gabarites.collision.sweeps.legs import leg_between, pose_along
from gabarites.collision.tables import Pose
from gabarites.geometry.vectors import along, quaternion_at, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Vector
from gabarites.runs.tracks import Tracks


@subroutine
def row_before(tracks: Tracks, agent: int, time: float) -> int:
    """Return the row of an agent's last sample that is no later than a time within its track."""
    low = tracks.firsts[agent]
    high = tracks.firsts[agent + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if tracks.times[middle] <= time:
            low = middle
        else:
            high = middle
    return low


@inlined
def next_time(tracks: Tracks, agent: int, row: int) -> float:
    """Return the time of the agent's sample after this row, or infinity if there is none."""
    return tracks.times[row + 1] if row + 1 < tracks.firsts[agent + 1] else math.inf


@inlined
def _fraction(tracks: Tracks, agent: int, row: int, time: float) -> float:
    return (time - tracks.times[row]) / (next_time(tracks, agent, row) - tracks.times[row])


@inlined
def position_at(tracks: Tracks, agent: int, row: int, time: float) -> Vector:
    """Return an agent's position at a time from that of its sample in this row to that of the next."""
    fraction = _fraction(tracks, agent, row, time)
    start = vector_at(tracks.positions, row, 0)
    if fraction == 0.0:
        return start
    return along(start, subtract(vector_at(tracks.positions, row + 1, 0), start), fraction)


@subroutine
def pose_at(tracks: Tracks, agent: int, row: int, time: float) -> Pose:
    """Return an agent's pose at a time from that of its sample in this row to that of the next."""
    fraction = _fraction(tracks, agent, row, time)
    if fraction == 0.0:
        return sample_in(tracks, row)
    if fraction == 1.0:
        return sample_in(tracks, row + 1)
    return pose_along(leg_between(0, sample_in(tracks, row), sample_in(tracks, row + 1)), fraction)


@inlined
def sample_in(tracks: Tracks, row: int) -> Pose:
    """Return the pose that is sampled in a row."""
    return Pose(vector_at(tracks.positions, row, 0), quaternion_at(tracks.rotations, row, 0))
