"""The sampled poses of all agents, as flat arrays, and the poses between the samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.collision.sweeps.poses import poses_between
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints1


class Tracks(NamedTuple):
    """A track for each agent: its samples in order of time, from row `firsts[agent]` to the next agent's."""

    firsts: Ints1  # and then the count of all samples
    times: Floats1
    positions: Floats2
    rotations: Floats2


class Motion(NamedTuple):
    """The poses and velocities of some agents at one time."""

    positions: Floats
    rotations: Floats
    velocities: Floats
    spins: Floats


def rows_of(tracks: Tracks, agent: int) -> slice:
    """Return the rows of an agent's samples."""
    return slice(tracks.firsts[agent], tracks.firsts[agent + 1])


def lifetimes(tracks: Tracks) -> tuple[Floats, Floats]:
    """Return the times of each agent's first sample, and those of its last."""
    return tracks.times[tracks.firsts[:-1]], tracks.times[tracks.firsts[1:] - 1]


def motion_at(tracks: Tracks, agents: Sequence[int] | Ints, time: float | Floats) -> Motion:
    """Return the motion of agents at a time within their tracks, or at such a time for each.

    Between two samples an agent moves in a straight line, and turns evenly by the short way.
    """
    times = np.broadcast_to(time, len(agents))
    before = np.array([_row_before(tracks, agent, each) for agent, each in zip(agents, times)], np.int64)
    after = np.minimum(before + 1, tracks.firsts[np.add(agents, 1)] - 1)
    durations = tracks.times[after] - tracks.times[before]
    durations[durations == 0] = 1  # an agent with one sample does not move
    starts, ends = (np.hstack([tracks.positions[rows], tracks.rotations[rows]]) for rows in (before, after))
    fractions = (times - tracks.times[before]) / durations
    positions, rotations, shifts, turns = poses_between(starts, ends, fractions)
    return Motion(positions, rotations, shifts / durations[:, None], turns / durations[:, None])


def _row_before(tracks: Tracks, agent: int, time: float) -> int:
    """Return the row of the sample that begins the leg on which an agent is at this time."""
    rows = rows_of(tracks, agent)
    return rows.start + int(tracks.times[rows][1:-1].searchsorted(time, "right"))


def plan_poses(x: Floats, y: Floats, headings: Floats) -> tuple[Floats, Floats]:
    """Return our positions and rotations for poses in a plan, whose Z is up.

    Headings are radians anticlockwise from +x. The arrays are filled in place, since they may be huge.
    """
    positions = np.zeros((len(x), 3))
    positions[:, 0] = x
    positions[:, 2] -= y
    rotations = np.zeros((len(x), 4))
    half_yaws = headings / 2 + np.pi / 4
    np.sin(half_yaws, out=rotations[:, 1])
    np.cos(half_yaws, out=rotations[:, 3])
    return positions, rotations
