"""Gives a track to each carriage of a long vehicle, and to each link of a model that tows a trailer.

A log holds only the pose of the front part. A carriage hangs from the one before it, with its tail on the
path that the vehicle's nose took, as SUMO draws it. A link trails without slip, as it does in a scene.
"""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import Akima1DInterpolator
from scipy.spatial.transform import Rotation

from gabarites.collision.sweeps.poses import poses_between
from gabarites.collision.tables import Bodies, Pose, pose_of, put_pose, with_own_poses
from gabarites.geometry.transforms import rotated
from gabarites.geometry.vectors import put_vector, quaternion_at, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Ints, Mask
from gabarites.loading.model import Scenery
from gabarites.motion.rigs.joints import Rigs, place_members
from gabarites.motion.rigs.trailing import follow_leaders, stand_members
from gabarites.motion.standing import Place
from gabarites.runs.agent_shapes import AgentShape
from gabarites.runs.tracks import Tracks, rows_of
from gabarites.scene.scene import Scene, state_of

_LONGEST_STEP = 0.5  # metres between the poses that are worked out
_SHARPEST_STEP = np.radians(2)
_MOST_STEPS = 200  # on one leg
_STRAIGHT = np.radians(0.5)  # a leg on which no follower turns by more than this needs no more samples
_KNOT_SPACING = 0.5  # metres along a path: closer points would show mostly the log's rounding
_LONGEST_ARC = 1.5  # times its chord
_MOST_TRIES = 8
_NEAR_ENOUGH = 0.001  # metres
_SAME_ROAD = np.cos(np.radians(15))
_FORWARD = np.array([0.0, 0.0, 1.0])
_POSE = 7  # columns: a position and a quaternion


def with_followers(
    tracks: Tracks, is_logged: Mask, shapes: Sequence[AgentShape], changed_lane: Mask, scenery: Scenery | None
) -> tuple[Tracks, Mask, Ints]:
    """Return the tracks followed by those of their followers, which samples were logged, and their owners.

    An agent that `changed_lane` goes on from the one before it, and any other starts out straight.
    """
    owners = list(range(len(shapes)))
    if not any(shape.tails or shape.trails for shape in shapes):
        return tracks, is_logged, np.array(owners)
    towings: dict[AgentShape, _Towing] = {}
    leaders, followers = [], []
    path = None
    for agent, shape in enumerate(shapes):
        rows = rows_of(tracks, agent)
        poses = np.hstack([tracks.positions[rows], tracks.rotations[rows]])[None]
        times, logged = tracks.times[rows], is_logged[rows]
        goes_on = agent < len(changed_lane) and changed_lane[agent]
        if shape.tails:
            path = _Path(times, poses[0], logged, shape, path if goes_on else None)
        if len(shape.bodies) > 1:
            legs, times, poses, logged = _in_short_steps(times, poses[0], logged)
            poses = poses.repeat(len(shape.bodies), axis=0)
        if path and shape.tails:
            _put_on_the_path(poses, times, shape, path)
        if len(shape.bodies) > 1:
            if shape.trails or scenery:
                if shape not in towings:
                    towings[shape] = _Towing(shape, scenery)
                towings[shape].follow(poses, goes_on)
            is_kept = _is_needed(legs, poses[1:])
            times, poses, logged = times[is_kept], poses[:, is_kept], logged[is_kept]
        leaders.append((times, poses[0], logged))
        followers += [(times, each, logged) for each in poses[1:]]
        owners += [agent] * (len(poses) - 1)
    all_times, all_poses, all_logged = zip(*leaders, *followers)
    positions, rotations = (np.vstack([each[:, part] for each in all_poses]) for part in np.s_[:3, 3:])
    firsts = np.cumsum([0, *map(len, all_times)])
    bent = Tracks(firsts, np.concatenate(all_times), positions, rotations)
    return bent, np.concatenate(all_logged), np.array(owners)


def _turns(poses: Floats) -> Floats:
    """Return the radians by which each pose of (..., N, 7) is turned from the one before it."""
    return 2 * np.arccos(np.abs(np.vecdot(poses[..., 1:, 3:], poses[..., :-1, 3:])).clip(max=1))


def _in_short_steps(times: Floats, poses: Floats, is_logged: Mask) -> tuple[Ints, Floats, Floats, Mask]:
    """Add samples on a track's own course. Return each sample's leg and time, (1, N, 7) poses, and marks."""
    lengths = np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1)
    counts = np.maximum(lengths / _LONGEST_STEP, _turns(poses) / _SHARPEST_STEP).clip(max=_MOST_STEPS)
    counts = np.append(counts.astype(np.int64) + 1, 1)
    legs = np.arange(len(times)).repeat(counts)
    fractions = (np.arange(len(legs)) - (counts.cumsum() - counts)[legs]) / counts[legs]
    ends = np.minimum(legs + 1, len(times) - 1)
    between = times[legs] + fractions * (times[ends] - times[legs])
    # A clock that counts from 1970 may have no room between two of its samples.
    is_kept = (fractions == 0) | ((np.diff(between, prepend=-np.inf) > 0) & (between < times[ends]))
    legs, ends, fractions = legs[is_kept], ends[is_kept], fractions[is_kept]
    positions, rotations, _, _ = poses_between(poses[legs], poses[ends], fractions)
    return legs, between[is_kept], np.hstack([positions, rotations])[None], is_logged[legs] & (fractions == 0)


def _is_needed(legs: Ints, followers: Floats) -> Mask:
    """Mark the samples that begin a leg, and all those of a leg on which a follower turns."""
    turns = np.bincount(legs[:-1], _turns(followers).max(axis=0), legs[-1] + 1)
    return (np.diff(legs, prepend=-1) > 0) | (turns > _STRAIGHT)[legs]


class _Path:
    """The smooth line that a vehicle's nose takes, with a stretch before it on which its tail starts."""

    def __init__(
        self, times: Floats, poses: Floats, is_logged: Mask, shape: AgentShape, earlier: "_Path | None"
    ) -> None:
        is_known = is_logged | (times == times[-1])
        headings = rotated(poses[is_known, 3:], _FORWARD)
        noses = poses[is_known, :3] + headings * shape.size.length / 2
        metres = np.arange(_LONGEST_ARC * shape.tails[-1] + 1, _KNOT_SPACING / 2, -_KNOT_SPACING)
        before = noses[0] - np.outer(metres, headings[0])
        if earlier:
            before = earlier.moved_aside(noses[0], metres)
        self._times = times[is_known]
        self._distances = np.linalg.norm(np.diff(noses, axis=0, prepend=noses[:1]), axis=1).cumsum()
        _, knots = np.unique(self._distances // _KNOT_SPACING, return_index=True)
        distances = np.append(-metres, self._distances[knots])
        self._line = Akima1DInterpolator(distances, np.vstack([before, noses[knots]]), extrapolate=True)

    def tails(self, times: Floats, metres: float, hitches: Floats, length: float) -> Floats:
        """Return the points that are `length` from these hitches, and about `metres` behind the nose.

        In a bend SUMO's two ends of a carriage draw together. A rigid one that kept that heading would
        swing its tail into the next lane, so the tail goes further back along the path.
        """
        noses = np.interp(times, self._times, self._distances)
        behind = np.full(len(times), metres)
        for _ in range(_MOST_TRIES):
            points = self._line(noses - behind)
            shortfalls = length - np.linalg.norm(hitches - points, axis=1)
            if np.abs(shortfalls).max() < _NEAR_ENOUGH:
                break
            behind = (behind + shortfalls).clip(metres - length / 2, _LONGEST_ARC * metres)
        return points

    def moved_aside(self, nose: Floats, metres: Floats) -> Floats:
        """Return the points that lie so far behind the nose, once it has changed lane to this place.

        The whole of it changes lane at once, except a tail that is still round a corner.
        """
        end = self._line(self._distances[-1])
        heading = self._line(self._distances[-1], 1)
        heading /= max(np.linalg.norm(heading), 1e-9)
        left = np.cross((0, 1, 0), heading)
        distances = self._distances[-1] + heading @ (nose - end) - metres
        known = distances.clip(max=self._distances[-1])  # from its last sample it went straight on
        points = self._line(known) + np.outer(distances - known, heading)
        is_on_this_road = self._line(known, 1) @ heading > _SAME_ROAD
        return points + np.outer(is_on_this_road, left * ((nose - end) @ left))


def _put_on_the_path(poses: Floats, times: Floats, shape: AgentShape, path: _Path) -> None:
    """Put the tail of each carriage of (carriages, N, 7) on the path. A lone one turns about its nose."""
    nose = _FORWARD * shape.size.length / 2
    joints = [(hitch.at, hitch.kingpin, each.size.length) for each, hitch in shape.carriages]
    first = 1 if joints else 0
    for number, (at, pin, length) in enumerate(joints or [(nose, nose, shape.size.length)], first):
        parents = poses[number - first]
        hitches = parents[:, :3] + rotated(parents[:, 3:], at)
        tails = path.tails(times, shape.tails[number], hitches, pin[2] + length / 2)
        poses[number] = _hung(hitches, pin, tails)


def _hung(hitches: Floats, pin: Floats, tails: Floats) -> Floats:
    """Return the poses that have their `pin` at these hitches, and face away from `tails`."""
    x, y, z = (hitches - tails).T
    angles = np.column_stack([np.arctan2(x, z), -np.arctan2(y, np.hypot(x, z))])
    rotations = Rotation.from_euler("YX", angles).as_quat()
    return np.hstack([hitches - rotated(rotations, pin), rotations])


class _Towing:
    """A scene of one vehicle and the scenery, in which its followers trail and stand on the floor."""

    def __init__(self, shape: AgentShape, scenery: Scenery | None) -> None:
        scene = Scene()
        if scenery:
            scene.add(scenery, static=True)
        shape.add_to(scene, "vehicle")
        store = state_of(scene).store
        assert store.rigging
        floors = np.column_stack([store.scenery_rows] * 2)
        self._scene = scene  # it holds the meshes to which the tables point
        self._place = Place(store.shapes, store.bodies, floors, store.has_floor)
        self._rigs = store.rigging.rigs
        self._straight = self._rigs.joints.copy()
        self._has_carriages = bool(shape.carriages)

    def follow(self, poses: Floats, goes_on: bool) -> None:
        """Fill in the followers of (bodies, N, 7) poses. It starts out straight, unless it `goes_on`."""
        if not goes_on:
            self._rigs.joints[:] = self._straight
        before = with_own_poses(self._place.bodies)
        given = len(poses) if self._has_carriages else 1
        _follow(self._place, before, self._rigs, given, poses.reshape(-1, _POSE))


@inlined
def _pose_in(poses: Floats, row: int) -> Pose:
    return Pose(vector_at(poses, row, 0), quaternion_at(poses, row, 3))


@kernel(KernelGroup.RIGS)
def _follow(place: Place, before: Bodies, rigs: Rigs, given: int, poses: Floats2) -> None:
    """Move a scene's one rig through the poses of its first `given` bodies, and store those of them all."""
    bodies = place.bodies
    leader = rigs.leaders[0]
    members = len(bodies.shape) - leader
    count = len(poses) // members
    put_pose(bodies, leader, _pose_in(poses, 0))
    place_members(bodies, rigs, 0, 1)
    for sample in range(count):
        for member in range(members):
            row = member * count + sample
            put_pose(before, leader + member, pose_of(bodies, leader + member))
            if member < given:
                put_pose(bodies, leader + member, _pose_in(poses, row))
        follow_leaders(place, before, rigs, 0, 1, place.has_floor)
        if given > 1 and place.has_floor:  # what was put on its hitch has been left as it was
            stand_members(place, rigs, 0, 1)
        for member in range(1, members):
            position, rotation = pose_of(bodies, leader + member)
            put_vector(poses, member * count + sample, 0, position)
            for part in range(4):
                poses[member * count + sample, 3 + part] = rotation[part]
