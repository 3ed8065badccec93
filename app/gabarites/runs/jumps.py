"""Finds the moves that an agent cannot have made, and cuts its track at them so that they are not swept.

A *leg* is the move from one sample to the next. It is named by the row of the first.
"""

import itertools
from typing import NamedTuple

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.runs.recording import Recording, some_of
from gabarites.runs.tracks import Tracks, rows_of

_SHORTEST_JUMP = 0.5  # metres beyond what the agent could have done
_ACCELERATION = 10.0  # metres a second squared: about all that tyres give
_CRASH = 40.0  # metres a second: a change of velocity that a crash may cause
_NOISE = 6  # times an agent's median stray from its own course, which is more than its log's noise explains
_FEWEST_LEGS = 5  # that tell an agent's noise
_PAUSE = 5  # times an agent's usual step
_STEADY = 0.25  # the share by which the steps of a log with a steady rate differ
_FAR_MOVE = 10.0  # metres in a pause, from which a straight line is a guess
# Across a pause, an agent is taken to have driven on if its velocity differs by no more than these.
_DRIFT = 3.0  # metres a second
_DRIFT_SHARE = 0.25  # of its speed
_NARROWEST_LANE = 1.5  # metres: a smaller move aside is part of a gradual change of lane
_WIDEST_LANE = 4.5
_STRAIGHT = np.cos(np.radians(10))
_BLOCK = 1_000_000  # legs that are judged at once, so that a long run's memory stays small
_FORWARD = np.array([0.0, 0.0, 1.0])


class Stays(NamedTuple):
    """A track for each stretch of an agent's samples that has no jump in it."""

    owners: Ints  # each stay's agent
    tracks: Tracks
    is_logged: Mask  # for each sample: whether it is the log's own
    changed_lane: Mask  # for each stay: whether it follows the one before by a change of lane
    warnings: list[str]


def cut_at_jumps(recording: Recording) -> Stays:
    """Return the stays between respawns, teleports and instant changes of lane.

    An agent is away during a jump. One that changes lane keeps to its old lane until the next sample, as in
    SUMO.
    """
    tracks = recording.tracks
    is_leg = np.ones(len(tracks.times), bool)
    is_leg[tracks.firsts[1:] - 1] = False
    teleports = np.union1d(_off_course(tracks, is_leg), _beyond_speed(tracks, is_leg, recording.speeds))
    logged_changes = recording.lane_changes - 1
    if len(logged_changes):  # one that is made on entering an edge shows only as a short jump
        lengths = np.linalg.norm(tracks.positions[teleports + 1] - tracks.positions[teleports], axis=1)
        driven = recording.speeds[teleports + 1] * (tracks.times[teleports + 1] - tracks.times[teleports])
        logged_changes = np.union1d(logged_changes, teleports[lengths < np.hypot(driven, _WIDEST_LANE)])
    lane_changes, ends_in_lane = _lane_changes(tracks, logged_changes)
    teleports = np.setdiff1d(teleports, lane_changes)
    firsts = np.unique(np.concatenate([tracks.firsts, teleports + 1, lane_changes + 1]))
    owners = _owners(tracks, firsts[:-1])
    changed_lane = np.isin(firsts[:-1], lane_changes + 1)
    is_logged = np.ones(len(tracks.times), bool)
    is_leg[teleports] = False
    warnings = _jump_warnings(recording, teleports) + _pause_warnings(recording, is_leg)

    is_known = ~np.isnan(ends_in_lane[:, 0])
    rows = lane_changes[is_known] + 1
    if not len(rows):
        return Stays(owners, tracks._replace(firsts=firsts), is_logged, changed_lane, warnings)
    lengthened = Tracks(
        firsts + rows.searchsorted(firsts, "right"),
        np.insert(tracks.times, rows, np.nextafter(tracks.times[rows], -np.inf)),
        np.insert(tracks.positions, rows, ends_in_lane[is_known], axis=0),
        np.insert(tracks.rotations, rows, tracks.rotations[rows], axis=0),
    )
    return Stays(owners, lengthened, np.insert(is_logged, rows, False), changed_lane, warnings)


def _lane_changes(tracks: Tracks, legs: Ints) -> tuple[Ints, Floats]:
    """Return those of these changes of lane that are instant, and where each would end in the old lane.

    That point is NaN in a bend, where the move aside cannot be told from the turn.
    """
    before = rotated(tracks.rotations[legs], _FORWARD)
    after = rotated(tracks.rotations[legs + 1], _FORWARD)
    is_straight = np.vecdot(before, after) > _STRAIGHT
    left = np.cross((0, 1, 0), before + after) / 2  # an arc's chord lies midway between its two headings
    aside = np.vecdot(tracks.positions[legs + 1] - tracks.positions[legs], left)
    ends = np.where(is_straight[:, None], tracks.positions[legs + 1] - aside[:, None] * left, np.nan)
    is_instant = ~is_straight | (np.abs(aside) > _NARROWEST_LANE)
    return legs[is_instant], ends[is_instant]


def _beyond_speed(tracks: Tracks, is_leg: Mask, speeds: Floats) -> Ints:
    """Return the legs that are longer than the logged speeds at their ends allow."""
    if np.isnan(speeds).all():
        return np.empty(0, np.int64)
    steps = np.diff(tracks.times)
    moves = np.linalg.norm(np.diff(tracks.positions, axis=0), axis=1)
    fastest = np.maximum(np.abs(speeds[:-1]), np.abs(speeds[1:]))
    is_moving = is_leg[:-1] & (moves > _SHORTEST_JUMP) & ~np.isnan(fastest)
    if not is_moving.any():
        return np.empty(0, np.int64)
    # Speeds that most moves contradict are in another unit, or were never filled in.
    usual_share = min(float(np.median(fastest[is_moving] * steps[is_moving] / moves[is_moving])), 1)
    furthest = fastest * steps / max(usual_share, 1e-9) + _ACCELERATION * steps**2 / 4
    is_beyond = is_moving & (moves > furthest + _SHORTEST_JUMP) & (usual_share > 0)
    return _above_noise(tracks, np.flatnonzero(is_beyond), (moves - furthest)[is_beyond])


def _off_course(tracks: Tracks, is_leg: Mask) -> Ints:
    """Return the legs whose velocity is far from those of the legs before and after."""
    found = [np.empty(0, np.int64)]
    for first, end in itertools.pairwise([*range(0, len(is_leg), _BLOCK), len(is_leg)]):
        legs = first + np.flatnonzero(is_leg[first:end] & ~_is_steady(tracks, is_leg, first, end))
        strays, allowed = _strays(tracks, is_leg, legs)
        is_off = strays > allowed + _SHORTEST_JUMP
        found.append(_above_noise(tracks, legs[is_off], strays[is_off]))
    return np.concatenate(found)


def _is_steady(tracks: Tracks, is_leg: Mask, first: int, end: int) -> Mask:
    """Return whether each of a range of rows begins a leg so like the one before that it is no jump.

    Nearly all do, and this is much faster than `_strays`.
    """
    steps = np.diff(tracks.times[first:end])
    velocities = np.diff(tracks.positions[first:end], axis=0)
    velocities /= np.where(is_leg[first : end - 1], steps, 1)[:, None]
    changes = np.diff(velocities, axis=0)
    is_steady = np.zeros(end - first, bool)
    is_steady[1:-1] = np.einsum("ij,ij->i", changes, changes) * steps[1:] ** 2 < _SHORTEST_JUMP**2
    is_steady[1:] &= is_leg[first : end - 1]
    return is_steady


def _strays(tracks: Tracks, is_leg: Mask, legs: Ints) -> tuple[Floats, Floats]:
    """Return the metres by which legs stray from their neighbours' course, and those that driving explains.

    Any velocity between rest and its two neighbours' is on course, so a sudden stop or a shove is no jump.
    """
    has_before = is_leg[legs - 1]  # the last row, which is before the first, is no leg
    has_after = is_leg[legs + 1]
    earlier = np.where(has_before, legs - 1, legs + has_after)
    later = np.where(has_after, legs + 1, earlier)
    step, velocity = _velocities(tracks, legs)
    step_before, before = _velocities(tracks, earlier)
    step_after, after = _velocities(tracks, later)
    sides = (before, after), (0 * before, before), (0 * after, after)
    stray = np.min([_distances(velocity, *side) for side in sides], axis=0)

    allowed = _ACCELERATION * (step_before + step + step_after) / 4
    # Nothing shows that a first or last leg was not a crash.
    allowed = np.where(has_before & has_after, allowed, allowed + _CRASH)
    is_pause = has_before & has_after & _is_pause(step_before, step, step_after)
    drift = _DRIFT + _DRIFT_SHARE * np.linalg.norm(velocity, axis=1)
    return stray * step, np.where(is_pause, np.minimum(allowed, drift), allowed) * step


def _is_pause(before: Floats, steps: Floats, after: Floats) -> Mask:
    """Return which steps of time are far longer than those on both sides, in a log with a steady rate."""
    return (steps > _PAUSE * before) & (np.abs(before - after) < _STEADY * before)


def _above_noise(tracks: Tracks, legs: Ints, excesses: Floats) -> Ints:
    """Return those legs whose excess, in metres, is far more than their agent's positions usually shake."""
    owners = _owners(tracks, legs)
    agents, which = np.unique(owners, return_inverse=True)
    noises = np.array([_noise(tracks, agent) for agent in agents.tolist()])
    return legs[excesses > _NOISE * noises[which]]


def _noise(tracks: Tracks, agent: int) -> float:
    """Return the median of the metres by which an agent's legs differ from the mean of their neighbours."""
    rows = rows_of(tracks, agent)
    steps, velocities = _velocities(tracks, np.arange(rows.start, rows.stop - 1))
    if len(steps) < _FEWEST_LEGS + 2:
        return 0.0
    changes = np.linalg.norm(np.diff(velocities, 2, axis=0), axis=1) / 2 * steps[1:-1]
    # One jump disturbs three of these, which in a short track would be most of them.
    return float(np.median(np.sort(changes)[:-3]))


def _velocities(tracks: Tracks, legs: Ints) -> tuple[Floats, Floats]:
    """Return the durations and the velocities of some legs."""
    steps = tracks.times[legs + 1] - tracks.times[legs]
    return steps, (tracks.positions[legs + 1] - tracks.positions[legs]) / steps[:, None]


def _distances(points: Floats, starts: Floats, ends: Floats) -> Floats:
    """Return the distance from each point to its own segment."""
    runs = ends - starts
    offsets = points - starts
    fractions = np.vecdot(offsets, runs) / np.maximum(np.vecdot(runs, runs), 1e-12)
    offsets -= fractions.clip(0, 1)[:, None] * runs
    return np.sqrt(np.vecdot(offsets, offsets))


def _owners(tracks: Tracks, rows: Ints) -> Ints:
    """Return the agent of each of these rows."""
    return tracks.firsts.searchsorted(rows, "right") - 1


def _jump_warnings(recording: Recording, teleports: Ints) -> list[str]:
    if not len(teleports):
        return []
    tracks = recording.tracks
    teleports = teleports[tracks.times[teleports].argsort(kind="stable")]
    names = [recording.agents[owner].id for owner in _owners(tracks, teleports).tolist()]
    first = teleports[0]
    metres = np.linalg.norm(tracks.positions[first + 1] - tracks.positions[first])
    return [
        f"jumps of {some_of(names)} are taken for respawns or teleports, and are not swept"
        f" ({len(names):,} in all; the first is {metres:.1f} m, after {tracks.times[first]:.12g} s)"
    ]


def _pause_warnings(recording: Recording, is_leg: Mask) -> list[str]:
    tracks = recording.tracks
    steps = np.where(is_leg[:-1], np.diff(tracks.times), np.nan)
    legs = 1 + np.flatnonzero(_is_pause(steps[:-2], steps[1:-1], steps[2:]))
    legs = legs[np.linalg.norm(tracks.positions[legs + 1] - tracks.positions[legs], axis=1) > _FAR_MOVE]
    if not len(legs):
        return []
    names = some_of(recording.agents[owner].id for owner in _owners(tracks, legs).tolist())
    return [f"the samples of {names} have a long pause, which is crossed in a straight line"]
