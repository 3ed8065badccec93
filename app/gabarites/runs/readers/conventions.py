"""Puts a log on our axes, read so that its agents are upright and travel along their noses."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from gabarites.errors import GabaritesError
from gabarites.geometry.arrays import affine
from gabarites.kernels.types import Floats, Ints
from gabarites.runs.readers.headings import (
    DEGREE,
    Convention,
    Legs,
    Travel,
    better_conventions,
    check_travel,
    courses_of,
    judged_convention,
    legs_of,
)
from gabarites.runs.recording import Agent, Recording, some_of
from gabarites.runs.tracks import Tracks, plan_poses

_MOST_SAMPLES = 5000  # that are looked at to see if agents are upright
# Tilt is 1 less the cosine of the angle from upright, and steep travel counts as a tilt of 1.
_UPRIGHT = 0.35
_TOPPLED = 0.6
_ALIKE = 0.02
_LONGEST_FALL = 20  # metres: agents are often dropped into place
_LEVEL_TILT = math.radians(2)
_ON_THE_GROUND = 0.05  # of an agent's height
_GRID_NORTH = 4 * DEGREE  # the most that a map grid's north differs from the true one

_EQUATOR = 6_378_137.0  # the radius in metres, and the square of the eccentricity, of WGS 84
_ECCENTRICITY = 0.00669438
_CREEP = 0.5  # metres a second
_SAME_SPEED_WITHIN = 0.2  # as a share
_FASTEST = 0.003  # degrees a second
_ONE_SPOT = 0.05  # degrees
_MOST_STRETCH = 0.01  # of lengths at the edge of the _projection


class _Frame(NamedTuple):
    """A log's axes. Rows 0, 1 and 2 of `plan` are its forward, left and up."""

    name: str
    plan: Floats
    axes: tuple[str, ...]  # the names of forward, left, back and right
    to_log: Floats


_Y_UP = _Frame("y-up", np.array([(0.0, 0, 1), (1, 0, 0), (0, 1, 0)]), ("+z", "+x", "-z", "-x"), np.eye(3))
_Z_UP = _Frame("z-up", np.eye(3), ("+x", "+y", "-x", "-y"), np.array([(1.0, 0, 0), (0, 0, -1), (0, 1, 0)]))
FRAMES = {frame.name: frame for frame in (_Y_UP, _Z_UP)}


@dataclass
class Log:
    """The samples of a run as they were logged, in order of agent and time. `firsts` is as in `Tracks`.

    A run in space has `quaternions`. In a run in plan, a heading that was not logged is NaN.
    """

    agents: list[Agent]
    firsts: Ints
    times: Floats
    x: Floats
    y: Floats
    z: Floats | None = None
    quaternions: Floats | None = None
    headings: Floats | None = None
    heading_title: str = "heading"
    convention: Convention = field(default_factory=Convention)  # that which the format or the title states
    slopes: Floats | None = None  # radians, with the nose up
    speeds: Floats | None = None
    lane_changes: Ints = field(default_factory=lambda: np.arange(0))  # the rows at which they are complete
    is_geographic: bool = False  # whether x and y are known to be longitude and latitude
    warnings: list[str] = field(default_factory=list)
    reference: str = "centre"
    size_advice: str = "add the columns length and width"
    road_edges: tuple[Floats, ...] = ()


def recording_of(log: Log, frame_name: str | None) -> Recording:
    """Return a log on our axes. Given the name of its frame, its rotations are taken as stated."""
    from_metres = np.eye(4)
    if log.is_geographic or _are_degrees(log):
        log.is_geographic = True
        from_metres = _projection(log.x, log.y)
        log.x = (log.x - from_metres[0, 3]) / from_metres[0, 0]
        log.y = (log.y - from_metres[1, 3]) / from_metres[1, 1]
        log.warnings.append("its positions are read as longitude and latitude, and projected to metres")
    points = np.column_stack([log.x, log.y, np.zeros(len(log.x)) if log.z is None else log.z])
    legs = legs_of(log.firsts, log.times, points, log.lane_changes)
    forced = FRAMES[frame_name] if frame_name else None
    if log.quaternions is None:
        frame, tracks = _in_plan(log, points, legs, forced)
    else:
        frame, tracks = _in_space(log, log.quaternions, points, legs, forced)
    is_planar = log.quaternions is None
    return Recording(
        log.agents,
        tracks,
        log.warnings,
        np.full(len(points), np.nan) if log.speeds is None else log.speeds,
        log.lane_changes,
        from_metres @ affine(linear=frame.to_log),
        has_heights=is_planar and bool(tracks.positions[:, 1].any()),
        is_planar=is_planar,
        reference=log.reference,
        size_advice=log.size_advice,
        road_edges=log.road_edges,
    )


def _in_plan(log: Log, points: Floats, legs: Legs, forced: _Frame | None) -> tuple[_Frame, Tracks]:
    """Return the frame and the tracks of a run that has headings, or no rotations at all."""
    frame = forced or _Z_UP
    if log.z is None and frame is _Y_UP:
        raise GabaritesError("--frame y-up is for a run with x, y and z, and this has no z")
    is_far = legs.weights.sum() > _LONGEST_FALL
    if not forced and is_far and _steep_share(legs, _Z_UP) > _steep_share(legs, _Y_UP) + _UPRIGHT / 2:
        frame = _Y_UP
        log.warnings.append("it is read with Y up, since its agents travel along z; --frame sets the axes")
    if frame is _Y_UP:
        points = points @ frame.plan.T

    logged = np.full(len(points), np.nan) if log.headings is None else log.headings
    is_unlogged = np.isnan(logged[log.firsts[:-1]])
    travel = _travel(legs.only(~is_unlogged[legs.agents]), frame, logged)
    convention = log.convention
    if not forced:
        convention = judged_convention(log.heading_title, convention, logged, log.firsts, travel)
    if convention != log.convention:
        log.warnings.append(
            f"{log.heading_title} is read as {convention.words(frame.axes)}, which fits the run better than"
            f" {log.convention.words(frame.axes)}; --frame {frame.name} takes it as stated"
        )
    log.warnings += check_travel(convention, travel, log.agents, bool(forced))
    headings = convention.radians(logged)
    if log.is_geographic and len(travel.before):
        # SUMO's angles stay on the grid of its map when its positions are degrees.
        slip = np.median(travel.slips(convention))
        headings += slip if abs(slip) < _GRID_NORTH else 0
    if is_unlogged.any():
        headings = np.where(np.isnan(headings), courses_of(log.firsts, log.times, points), headings)
        names = some_of(agent.id for agent, is_bare in zip(log.agents, is_unlogged) if is_bare)
        log.warnings.append(f"agents with no {log.heading_title} face the way that they go: {names}")

    if frame is _Y_UP:  # its +z is the plan's +x, and our own +Z is the plan's -y
        positions, rotations = plan_poses(points[:, 1], -points[:, 0], headings - math.pi / 2)
    else:
        positions, rotations = plan_poses(points[:, 0], points[:, 1], headings)
    positions[:, 1] = points[:, 2]
    if log.slopes is not None and log.slopes.any():
        rotations = (
            Rotation.from_quat(rotations) * Rotation.from_rotvec(np.outer(-log.slopes, (1, 0, 0)))
        ).as_quat()
    return frame, Tracks(log.firsts, log.times, positions, rotations)


def _in_space(
    log: Log, quaternions: Floats, points: Floats, legs: Legs, forced: _Frame | None
) -> tuple[_Frame, Tracks]:
    """Return the frame and the tracks of a run that has quaternions."""
    frame, is_w_first = (forced, False) if forced else _upright_frame(log, quaternions, points, legs)
    if is_w_first:
        quaternions = np.roll(quaternions, -1, axis=1)
    travel = _travel_in_space(legs, frame, quaternions)
    noses = [] if forced else better_conventions(Convention(), [Convention(zero=k) for k in range(4)], travel)
    nose = noses[0] if noses else Convention()
    if not forced and (frame is not _Y_UP or is_w_first or nose.zero):
        log.warnings.append(
            f"it is read with {frame.name[0].upper()} up and {frame.axes[nose.zero].upper()} forward"
            f"{', and with w first in its quaternions' if is_w_first else ''}, so that its agents are upright"
            " and travel along their noses; --frame sets the axes"
        )
    log.warnings += check_travel(nose, travel, log.agents, bool(forced))

    if frame is not _Y_UP or nose.zero:
        body = frame.plan.T @ Rotation.from_rotvec((0, 0, nose.zero * math.pi / 2)).as_matrix() @ _Y_UP.plan
        world = Rotation.from_matrix(frame.to_log.T)
        quaternions = (world * Rotation.from_quat(quaternions) * Rotation.from_matrix(body)).as_quat()
        points = points @ frame.to_log
    tracks = Tracks(log.firsts, log.times, points, quaternions)
    _lower_centres(log, tracks)
    return frame, tracks


def _upright_frame(log: Log, quaternions: Floats, points: Floats, legs: Legs) -> tuple[_Frame, bool]:
    """Return the frame in which the agents are upright, and whether the column qx holds w."""
    samples = [
        quaternions[:: 1 + len(quaternions) // _MOST_SAMPLES],
        quaternions[log.firsts[:-1][:_MOST_SAMPLES]],
    ]

    def mean_rotation(is_w_first: bool) -> Floats:
        """Return the mean matrix. The first poses count for half, since a crash may overturn a car."""
        means = [
            Rotation.from_quat(each, scalar_first=is_w_first).as_matrix().mean(axis=0) for each in samples
        ]
        return np.mean(means, axis=0)

    def tilt(frame: _Frame, is_w_first: bool) -> float:
        return float(1 - frame.plan[2] @ mean_rotation(is_w_first) @ frame.plan[2])

    def misfit(frame: _Frame, is_w_first: bool) -> float:
        turned = np.roll(quaternions, -1, axis=1) if is_w_first else quaternions
        return _travel_in_space(legs, frame, turned).misfit(Convention())

    ours = tilt(_Y_UP, False) + (_steep_share(legs, _Y_UP) if legs.weights.sum() > _LONGEST_FALL else 0)
    if ours < _UPRIGHT / 2 and misfit(_Y_UP, False) < 0.5:
        return _Y_UP, False
    readings = [(frame, is_w_first) for is_w_first in (False, True) for frame in (_Y_UP, _Z_UP)]
    costs = [ours, *(tilt(*each) + _steep_share(legs, each[0]) for each in readings[1:])]
    if min(costs) > _UPRIGHT:
        keeps_an_axis = np.linalg.norm(mean_rotation(False), 2) > 1 - _UPRIGHT / 2  # they do not just tumble
        if tilt(_Y_UP, False) > _TOPPLED and len(legs.starts) and keeps_an_axis:
            raise GabaritesError(
                "its agents are upright neither with Y up nor with Z up; check qx, qy, qz and qw,"
                " or give --frame y-up or z-up"
            )
        if costs[1] > _TOPPLED or costs[1] > ours / 2:
            return readings[0]
    upright = [each for each, cost in zip(readings, costs) if cost < min(costs) + _ALIKE]
    # Unturned agents that travel along X are upright in both. Take the flatter plane, or else nose first.
    return min(upright, key=lambda each: (each[1], np.ptp(points @ each[0].plan[2]) // 1.5, misfit(*each)))


def _steep_share(legs: Legs, frame: _Frame) -> float:
    """Return the share of the travel that is more up or down than along the ground."""
    is_steep = 2 * (legs.moves @ frame.plan[2]) ** 2 > np.square(legs.moves).sum(axis=1)
    return legs.mean(is_steep)


def _travel(legs: Legs, frame: _Frame, headings: Floats) -> Travel:
    """Return the legs that are not steep, in the plan of a frame."""
    moves = legs.moves @ frame.plan.T
    is_level = np.abs(moves[:, 2]) < np.hypot(moves[:, 0], moves[:, 1])
    legs = legs._replace(moves=moves).only(is_level)
    return Travel(legs, headings[legs.starts], headings[legs.ends])


def _travel_in_space(legs: Legs, frame: _Frame, quaternions: Floats) -> Travel:
    """Return the travel, with the way that the frame's forward axis points as the heading."""
    rows = np.union1d(legs.starts, legs.ends)
    headings = np.zeros(len(quaternions))
    if len(rows):
        noses = Rotation.from_quat(quaternions[rows]).apply(frame.plan[0]) @ frame.plan.T
        headings[rows] = np.arctan2(noses[:, 1], noses[:, 0])
    return _travel(legs, frame, headings)


def _lower_centres(log: Log, tracks: Tracks) -> None:
    """Move the positions to the ground under each box, if they are the middles that physics engines log."""
    heights = np.array([agent.size.height for agent in log.agents])
    # Only level samples show a floor's height: half way up a ramp, a car is at any height at all.
    is_level = np.hypot(tracks.rotations[:, 0], tracks.rotations[:, 2]) < np.sin(_LEVEL_TILT / 2)
    by_agent = zip(*(np.split(column, tracks.firsts[1:-1]) for column in (tracks.positions[:, 1], is_level)))
    levels = np.array(
        [np.quantile(y[level], 0.5, method="lower") if level.any() else np.nan for y, level in by_agent]
    )
    is_logged = (heights > 0) & ~np.isnan(levels)
    if not is_logged.any():
        return
    halves, levels = heights[is_logged] / 2, levels[is_logged]
    floors = levels - halves
    within = 2 * _ON_THE_GROUND * halves
    # The floor is at 0, or else agents of several heights agree on where it is.
    is_on_zero = (np.abs(floors) < within).sum() > max((np.abs(levels) < within).sum(), len(levels) / 4)
    if is_on_zero or (np.ptp(floors) < _ON_THE_GROUND * np.ptp(levels) and np.ptp(levels) > within.min()):
        drops = np.nan_to_num(heights / 2).repeat(np.diff(tracks.firsts))
        tracks.positions[:] -= Rotation.from_quat(tracks.rotations).apply((0, 1, 0)) * drops[:, None]
        log.warnings.append(
            "its positions are read as the middles of the boxes, which lie half their height up"
        )


def _are_degrees(log: Log) -> bool:
    """Return whether the speeds show that x and y are degrees. Raise if they only seem to be."""
    firsts, times, x, y, speeds = log.firsts, log.times, log.x, log.y, log.speeds
    extent = max(np.ptp(x), np.ptp(y))
    if max(np.abs(x).max(), np.abs(y).max()) > 180 or not 0 < extent < 2:
        return False
    rows = np.setdiff1d(np.arange(len(times)), firsts, assume_unique=True)
    dx, dy, steps = (each[rows] - each[rows - 1] for each in (x, y, times))
    moves = np.hypot(dx, dy)
    if speeds is not None and (is_moving := (speeds[rows] > _CREEP) & (moves > 0)).any():
        metres = _EQUATOR * np.radians(np.hypot(dx * np.cos(np.radians(y[rows])), dy))
        ratio = np.median(metres[is_moving] / (speeds[rows] * steps)[is_moving])
        if abs(ratio - 1) < _SAME_SPEED_WITHIN and np.abs(y).max() < 90:
            return True
    is_slow = not len(rows) or np.quantile(moves / steps, 0.9) < _FASTEST
    progress = np.hypot(*(each[firsts[1:] - 1] - each[firsts[:-1]] for each in (x, y))).sum()
    is_huddled = extent < _ONE_SPOT or progress > moves.sum() / 3  # parked cars may jitter, but get nowhere
    is_small = any(each.size.length < 2 * extent for each in log.agents)
    if len(log.agents) > 1 and is_slow and is_huddled and not is_small and np.hypot(x[0], y[0]) > 1:
        raise GabaritesError(
            "all of it happens on one spot, as if x and y were degrees; log metres,"
            " or call the columns longitude and latitude"
        )
    return False


def _projection(longitudes: Floats, latitudes: Floats) -> Floats:
    """Return the 4x4 matrix from metres east and north of a run's middle to longitude and latitude."""
    middle = [(each.min() + each.max()) / 2 for each in (longitudes, latitudes)]
    latitude = np.radians(middle[1])
    stretch = np.abs(np.cos(np.radians([latitudes.min(), latitudes.max()])) / np.cos(latitude) - 1).max()
    if stretch > _MOST_STRETCH or np.ptp(longitudes) > 180:
        raise GabaritesError(
            "its longitudes and latitudes span too much of the Earth for one flat map; log metres"
        )
    flattening = 1 - _ECCENTRICITY * np.sin(latitude) ** 2
    radii = _EQUATOR * np.array([np.cos(latitude) / flattening**0.5, (1 - _ECCENTRICITY) / flattening**1.5])
    return affine((*middle, 0), np.diag([*np.degrees(1 / radii), 1]))
