"""Carries a run's agents over the floor of its scenery, between their samples too.

Each leg is rolled along in short steps, and gains a sample wherever the floor bends. So the straight sweep
between two samples never cuts through a ramp or a hump, however seldom the log was written.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.collision.bvh.nodes import triangle_at
from gabarites.collision.bvh.rays import first_triangle
from gabarites.collision.narrow_phase.floor import LEVEL
from gabarites.collision.sweeps.legs import leg_between, pose_along
from gabarites.collision.tables import (
    BOX_CENTRE,
    BOX_HALF,
    NO_TURN,
    RAY_NODES,
    ROUNDING,
    UP,
    ZERO,
    Pose,
    bvh_of,
    outer_reach,
    posed_point,
    relative_pose,
    tread_of,
    wheel_count,
)
from gabarites.geometry.triangles import normal_of
from gabarites.geometry.vectors import (
    along,
    compose,
    length,
    put_vector,
    rotate,
    scaled,
    subtract,
    turned,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import table_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.simd_slabs import SLAB_COLUMNS
from gabarites.kernels.types import Floats, Floats2, Mask, Vector
from gabarites.loading.model import Scenery
from gabarites.motion.standing import Place, attitude_of, is_somewhere, rolled_to, stood_at
from gabarites.runs.recording import Recording
from gabarites.runs.search.between import sample_in
from gabarites.runs.tracks import Tracks, rows_of
from gabarites.scene.forms import Form, ShapeSource
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.storage.shape_tables import shapes_of

_LONGEST_STEP = 0.1  # metres, which is less than the width of any hump
_MOST_STEPS = 100_000  # on one leg
_BEND = 0.004  # metres by which a pose may leave a straight line before a sample is added
_KERB = 0.25  # metres: an agent goes on over a kerb, although that is a hit, and through anything higher
_SUSPENSION = 0.3  # metres: in space, an agent whose wheels are all this near the floor is on it
_SAME_STOREY = 1.0  # metres: a height in plan that is this near a floor means that floor
_MOST_STOREYS = 200  # faces that a ray passes on its way down
_SCENERY = 0  # its row of the shapes
# The columns of a sample that the kernel writes.
_TIME, _POSITION, _ROTATION, _IS_LOGGED = 0, 1, 4, 8
_COLUMNS = 9


class _Rider(NamedTuple):
    """One agent, the place that it rides through, and how much of its pose was logged."""

    place: Place
    shape: int
    has_heights: bool
    is_planar: bool


def over_the_floor(
    recording: Recording, tracks: Tracks, is_logged: Mask, colliders: Sequence[ShapeSource], scenery: Scenery
) -> tuple[Tracks, Mask, list[str]]:
    """Return tracks that follow the scenery's floor, which of their samples were logged, and any warning."""
    scene = Scene()
    scene.add(scenery, static=True)
    store = state_of(scene).store
    if not store.has_floor:
        return tracks, is_logged, []
    shape_of = {source: row for row, source in enumerate(dict.fromkeys([scenery, *colliders]))}
    place = Place(shapes_of(list(shape_of), Form.PIECES), store.bodies, np.zeros((1, 2), np.int64), True)
    has_heights = recording.has_heights or not recording.is_planar
    warnings = [] if has_heights else _put_on_a_storey(place, tracks)
    ridden = []
    for agent, collider in enumerate(colliders):
        rider = _Rider(place, shape_of[collider], has_heights, recording.is_planar)
        ridden.append(_samples_of(rider, tracks, agent))
    firsts = np.cumsum([0, *map(len, ridden)])
    times, positions, rotations, is_old = np.split(np.vstack(ridden), [_POSITION, _ROTATION, _IS_LOGGED], 1)
    still_logged = is_old[:, 0] > 0
    still_logged[still_logged.copy()] = is_logged
    return Tracks(firsts, times[:, 0].copy(), positions.copy(), rotations.copy()), still_logged, warnings


def _put_on_a_storey(place: Place, tracks: Tracks) -> list[str]:
    """Give each track the height of the first floor that it comes to, and return any warning."""
    agents = range(len(tracks.firsts) - 1)
    heights, storeys = np.transpose([_first_storey(place, tracks, agent) for agent in agents])
    if not storeys.any():
        return []
    heights[storeys == 0] = np.median(heights[storeys > 0])
    tracks.positions[:, 1] = heights.repeat(np.diff(tracks.firsts))
    guessed = heights[(storeys > 1) & (np.abs(heights) > _SAME_STOREY)]
    if not len(guessed):
        return []
    return [
        f"agents start on the lowest of the scenery's floors, at {guessed[0]:.2f} m; a z column chooses one"
    ]


def _samples_of(rider: _Rider, tracks: Tracks, agent: int) -> Floats:
    """Return an agent's samples over the floor. It tries again if they need more room."""
    rows = rows_of(tracks, agent)
    count = 2 * (rows.stop - rows.start) + 256
    while True:
        samples = np.empty((count, _COLUMNS))
        count = _ride(rider, tracks, agent, samples)
        if count <= len(samples):
            return samples[:count].copy()


@kernel(KernelGroup.SWEEPS)
def _first_storey(place: Place, tracks: Tracks, agent: int) -> tuple[float, int]:
    """Return the height of the first floor under a track, and the count of the floors at that spot.

    Of several, it is the one at about 0, or else the lowest.
    """
    shapes = place.shapes
    nodes = table_at(shapes.rows[_SCENERY, RAY_NODES], SLAB_COLUMNS)
    _, corners = bvh_of(shapes, _SCENERY)
    top = shapes.rows[_SCENERY, BOX_CENTRE + 1] + shapes.rows[_SCENERY, BOX_HALF + 1] + 1.0
    chosen = math.inf
    count = 0
    for row in range(tracks.firsts[agent], tracks.firsts[agent + 1]):
        x, _, z = sample_in(tracks, row).position
        height = top
        is_in_a_slab = False
        for _ in range(_MOST_STOREYS):
            distance, normal, triangle = first_triangle(
                nodes, corners, (x, height, z), scaled(UP, -1.0), math.inf
            )
            if triangle < 0:
                break
            height -= distance + ROUNDING
            faces_up = normal_of(triangle_at(corners, triangle))[1] > 0.0
            # Files cannot be trusted on winding, so a face that looks down is floor unless it ends a slab.
            if abs(normal[1]) >= LEVEL and (faces_up or not is_in_a_slab):
                count += 1
                if abs(chosen) > _SAME_STOREY:
                    chosen = height
            is_in_a_slab = faces_up
        if count:
            break
    return chosen, count


@kernel(KernelGroup.SWEEPS)
def _ride(rider: _Rider, tracks: Tracks, agent: int, samples: Floats2) -> int:
    """Count an agent's samples over the floor, and store as many as fit."""
    first = tracks.firsts[agent]
    reach = outer_reach(rider.place.shapes, rider.shape)
    pose, ground = _settled_sample(rider, sample_in(tracks, first))
    count = _put_sample(samples, 0, tracks.times[first], pose, True)
    for row in range(first, tracks.firsts[agent + 1] - 1):
        end = sample_in(tracks, row + 1)
        end_ground = ground
        follows_floor = True
        if rider.has_heights:
            end, end_ground = _settled_sample(rider, end)
            follows_floor = is_somewhere(ground) and is_somewhere(end_ground)
        leg = leg_between(rider.shape, pose if rider.has_heights else sample_in(tracks, row), end)
        # What a log in space adds to the floor's own pose, such as a lean in a bend, is kept.
        lean = leg_between(rider.shape, Pose(ZERO, NO_TURN), Pose(ZERO, NO_TURN))
        if follows_floor and not rider.is_planar:
            lean = leg_between(rider.shape, relative_pose(ground, pose), relative_pose(end_ground, end))

        steps = int(min((length(leg.shift) + reach * length(leg.turn)) / _LONGEST_STEP, _MOST_STEPS)) + 1
        duration = tracks.times[row + 1] - tracks.times[row]
        expected, slope = ZERO, ZERO
        for step in range(1, steps + 1):
            before = pose
            logged = pose_along(leg, step / steps)
            if step == steps and rider.has_heights:
                pose, ground = end, end_ground
            elif follows_floor:
                ground = _followed(rider, ground, logged)
                offset = pose_along(lean, step / steps)
                pose = Pose(posed_point(ground, offset.position), compose(offset.rotation, ground.rotation))
            else:
                pose = _out_of_the_floor(rider, logged, _rolled(rider, before, logged))
            profile = _profile(pose, reach)
            expected = along(expected, slope, 1.0)
            if step == 1 or length(subtract(profile, expected)) > _BEND:
                time = tracks.times[row] + duration * (step - 1) / steps
                if tracks.times[row] < time < tracks.times[row + 1]:
                    count = _put_sample(samples, count, time, before, False)
                expected, slope = profile, subtract(profile, _profile(before, reach))
        count = _put_sample(samples, count, tracks.times[row + 1], pose, True)
    return count


@subroutine
def _settled_sample(rider: _Rider, logged: Pose) -> tuple[Pose, Pose]:
    """Return a logged pose with no wheel in the floor, and its pose on the floor: NaN if it is not on it."""
    shapes = rider.place.shapes
    ground = stood_at(rider.place, rider.shape, logged.position, attitude_of(logged).yaw)
    nowhere = Pose((math.nan, math.nan, math.nan), NO_TURN)
    if rider.is_planar:
        if abs(ground.position[1] - logged.position[1]) <= _SAME_STOREY:
            return ground, ground
        return logged, nowhere if rider.has_heights else logged
    for wheel in range(wheel_count(shapes, rider.shape)):
        rise = (
            tread_of(shapes, rider.shape, wheel, ground)[1] - tread_of(shapes, rider.shape, wheel, logged)[1]
        )
        if not abs(rise) <= _SUSPENSION:
            return logged, nowhere
    return _out_of_the_floor(rider, logged, ground), ground


@subroutine
def _out_of_the_floor(rider: _Rider, pose: Pose, ground: Pose) -> Pose:
    """Return a pose raised until no wheel is lower than in `ground`, which may be NaN.

    The simulator's wheels were not just where ours are, and its suspension gave way.
    """
    shapes = rider.place.shapes
    depth = 0.0
    if is_somewhere(ground):
        for wheel in range(wheel_count(shapes, rider.shape)):
            tread = tread_of(shapes, rider.shape, wheel, pose)
            depth = max(depth, tread_of(shapes, rider.shape, wheel, ground)[1] - tread[1])
    return Pose(along(pose.position, UP, depth), pose.rotation) if depth > _BEND else pose


@subroutine
def _moved_level(earlier: Pose, logged: Pose) -> Pose:
    """Return a pose with the place and heading of a logged one, and the height and tilt of an earlier one."""
    x, _, z = logged.position
    turn = attitude_of(logged).yaw - attitude_of(earlier).yaw
    return Pose((x, earlier.position[1], z), turned(earlier.rotation, scaled(UP, turn)))


@subroutine
def _rolled(rider: _Rider, earlier: Pose, logged: Pose) -> Pose:
    """Return the pose on the floor after a short move to a logged place, or NaN if no floor is near."""
    over_a_kerb = Pose(along(earlier.position, UP, _KERB), earlier.rotation)
    return rolled_to(rider.place, rider.shape, over_a_kerb, _moved_level(earlier, logged))


@subroutine
def _followed(rider: _Rider, earlier: Pose, logged: Pose) -> Pose:
    """Return `_rolled`, or else the pose on a floor further down, or else one at the same height."""
    pose = _rolled(rider, earlier, logged)
    if is_somewhere(pose):
        return pose
    held = _moved_level(earlier, logged)
    pose = stood_at(rider.place, rider.shape, held.position, attitude_of(held).yaw)
    return pose if pose.position[1] < held.position[1] - _BEND else held


@inlined
def _profile(pose: Pose, reach: float) -> Vector:
    """Return a pose's height and its tilt both ways, in metres at the agent's ends."""
    x, _, z = rotate(pose.rotation, UP)
    return pose.position[1], x * reach, z * reach


@inlined
def _put_sample(samples: Floats, count: int, time: float, pose: Pose, is_logged: bool) -> int:
    """Store a sample if it fits, and return the new count."""
    if count < len(samples):
        samples[count, _TIME] = time
        put_vector(samples, count, _POSITION, pose.position)
        for part in range(4):
            samples[count, _ROTATION + part] = pose.rotation[part]
        samples[count, _IS_LOGGED] = is_logged
    return count + 1
