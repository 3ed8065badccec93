"""Stands a vehicle on the floor: finds the height, pitch and roll that bring its wheels down on it.

A ray finds the floor under each hub, and Gauss-Newton steps fit the vehicle to those heights.
"""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.floor import LEVEL, STEP_HEIGHT
from gabarites.collision.queries.rays import ray_to_shape
from gabarites.collision.queries.subject_tree import SubjectTree, subjects_in_column
from gabarites.collision.tables import (
    HAS_FLOOR,
    MOST_WHEELS,
    ROUNDING,
    UP,
    Bodies,
    Pose,
    Shapes,
    is_scenery,
    outer_reach,
    pose_of,
    posed_point,
    wheel_count,
    wheel_of,
)
from gabarites.geometry.vectors import (
    along,
    axes_of,
    clamp,
    compose,
    cross,
    dot,
    length,
    put_quaternion,
    put_vector,
    rotate,
    scaled,
    subtract,
    turned,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.memory import stack_floats
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints2, Vector
from gabarites.motion.walls.lists import WALL

_HEADROOM = 1.0  # metres: the storey is the highest floor that is at most this far above the given height
_THICKEST_SLAB = 0.5  # a level face this far under another is the underside of a slab, and not a floor
_HIGHEST_KERB = 0.5  # a rolling wheel looks for the floor from this far above its tread
_DEEPEST_DROP = 0.25  # and it rolls down a kerb of this height, but stops at a deeper drop
_STEEPEST_RISE = math.tan(math.acos(LEVEL))
_MOST_TWIST = 0.02  # a rigid vehicle on a twisted floor is lifted until no wheel is deeper than this
_IN_LINE = 0.05  # of its reach: wheels that spread less than this cannot set a vehicle's roll, or its pitch
_MOST_TILT = math.radians(30)
_AT_THE_HITCH = 0.25  # of the way to a trailer's axle: supports nearer its kingpin, such as legs, are raised
_MOST_FACES = 4  # that a ray passes in search of a level one
_MOST_STEPS = 6
_SETTLED = 1e-5  # metres

_NOWHERE = math.nan, math.nan, math.nan


class Place(NamedTuple):
    """Where floor is looked for: in the scenery of a list of walls, and perhaps on the plane y = 0."""

    shapes: Shapes
    bodies: Bodies
    walls: Ints2
    has_floor: bool  # scenery brings its own ground, so the plane is none


class Attitude(NamedTuple):
    """A pose by its angles, in radians. Pitch raises the nose, and roll raises the left side."""

    position: Vector
    yaw: float
    pitch: float
    roll: float


@inlined
def is_somewhere(pose: Pose) -> bool:
    """Return whether a result of this module is a pose, rather than the mark for no floor."""
    return not math.isnan(pose.position[0])


@inlined
def nowhere() -> Pose:
    """Return the mark for no floor."""
    return Pose(_NOWHERE, (math.nan, math.nan, math.nan, math.nan))


@subroutine
def _pose_from(attitude: Attitude) -> Pose:
    roll = 0.0, 0.0, math.sin(attitude.roll / 2), math.cos(attitude.roll / 2)
    pitch = -math.sin(attitude.pitch / 2), 0.0, 0.0, math.cos(attitude.pitch / 2)
    yaw = 0.0, math.sin(attitude.yaw / 2), 0.0, math.cos(attitude.yaw / 2)
    return Pose(attitude.position, compose(compose(roll, pitch), yaw))


@subroutine
def attitude_of(pose: Pose) -> Attitude:
    """Return the angles of a pose."""
    left, up, forward = axes_of(pose.rotation)
    pitch = math.asin(clamp(forward[1], -1.0, 1.0))
    return Attitude(pose.position, math.atan2(forward[0], forward[2]), pitch, math.atan2(left[1], up[1]))


@subroutine
def _level_face(place: Place, origin: Vector, sign: float, reach: float) -> tuple[float, Vector]:
    """Return the height, or NaN, and the upward normal of the first level face up (1) or down (-1)."""
    height = origin[1]
    direction = scaled(UP, sign)
    nearest = math.nan, UP
    if not place.has_floor and 0.0 <= -height * sign <= reach:
        reach = -height * sign
        nearest = 0.0, UP
    for row in range(len(place.walls)):
        subject = place.walls[row, WALL]
        shape = place.bodies.shape[subject]
        may_be_floor = place.has_floor or place.shapes.rows[shape, HAS_FLOOR] != 0
        if not (may_be_floor and is_scenery(place.shapes, shape)):
            continue
        passed = 0.0
        for _ in range(_MOST_FACES):
            start = along(origin, direction, passed)
            frame = pose_of(place.bodies, subject)
            distance, normal = ray_to_shape(place.shapes, shape, frame, start, direction, reach - passed)
            if distance == math.inf:
                break
            if abs(dot(normal, UP)) >= LEVEL:
                reach = passed + distance
                nearest = height + sign * reach, scaled(normal, -sign)
                break
            passed += distance + ROUNDING
    return nearest


@subroutine
def _storey_at(place: Place, position: Vector) -> tuple[float, Vector]:
    """Return the height and normal of the floor at or under a position, or else of the next one above."""
    x, y, z = position
    height, normal = _level_face(place, (x, y + _HEADROOM, z), -1.0, math.inf)
    if math.isnan(height):
        height, normal = _level_face(place, (x, y + _HEADROOM, z), 1.0, math.inf)
    if math.isnan(height):
        return y, UP  # the wheels may still find floor, as on either side of a pit
    for _ in range(_MOST_FACES):
        top, top_normal = _level_face(place, (x, height + ROUNDING, z), 1.0, _THICKEST_SLAB)
        if math.isnan(top):
            break
        height = top
        normal = top_normal
    return height, normal


@subroutine
def _hub_height(place: Place, hub: Vector, radius: float, above: float, below: float) -> tuple[float, Vector]:
    """Return the height at which a wheel's hub rests, or NaN, and the floor's normal.

    The floor is looked for this far above and below the tread. A wheel rolls over a narrow crack.
    """
    x, y, z = hub
    for aside in 0.0, radius / 4, -radius / 4:
        origin = x + aside, y - radius + above, z + aside
        height, normal = _level_face(place, origin, -1.0, above + below)
        if not math.isnan(height):
            return height + (radius + aside * (normal[0] + normal[2])) / normal[1], normal
    return math.nan, UP


@subroutine
def _raised_by(shapes: Shapes, shape: int, attitude: Attitude, rises: Floats) -> Attitude:
    """Return the attitude that raises each wheel by its entry in `rises`, as nearly as a rigid body can."""
    count = wheel_count(shapes, shape)
    # A least-squares plane through the rises.
    mean_x, mean_z = 0.0, 0.0
    mean_rise = 0.0
    for wheel in range(count):
        (x, _, z), _ = wheel_of(shapes, shape, wheel)
        mean_x += x / count
        mean_z += z / count
        mean_rise += rises[wheel, 0] / count
    spread_x, spread_z = 0.0, 0.0
    tilt_x, tilt_z = 0.0, 0.0
    for wheel in range(count):
        (x, _, z), _ = wheel_of(shapes, shape, wheel)
        spread_x += (x - mean_x) ** 2
        spread_z += (z - mean_z) ** 2
        tilt_x += (x - mean_x) * rises[wheel, 0]
        tilt_z += (z - mean_z) * rises[wheel, 0]
    least_spread = count * (_IN_LINE * outer_reach(shapes, shape)) ** 2
    slope_x = tilt_x / spread_x if spread_x > least_spread else -math.sin(attitude.roll)
    slope_z = tilt_z / spread_z if spread_z > least_spread else -math.sin(attitude.pitch)

    lift = mean_rise
    for wheel in range(count):
        (x, _, z), _ = wheel_of(shapes, shape, wheel)
        lift = max(lift, rises[wheel, 0] - slope_x * (x - mean_x) - slope_z * (z - mean_z) - _MOST_TWIST)
    position = along(attitude.position, UP, lift - slope_x * mean_x - slope_z * mean_z)
    pitch = attitude.pitch + slope_z / math.cos(attitude.pitch)
    roll = attitude.roll + slope_x / (math.cos(attitude.pitch) * math.cos(attitude.roll))
    return Attitude(position, attitude.yaw, pitch, roll)


@inlined
def _climb(normal: Vector, move: Vector) -> float:
    """Return how far a floor with this normal rises under a move."""
    return -(normal[0] * move[0] + normal[2] * move[2]) / normal[1]


@subroutine
def _is_a_kerb(
    place: Place, hub: Vector, earlier: Vector, radius: float, height: float, normal: Vector
) -> bool:
    """Return whether the floor under a wheel has risen by over a step more than its slopes explain.

    Floor is compared with floor, since a wheel of a rigid vehicle may be lifted off it or pressed into it.
    """
    if abs(height - hub[1]) < _SETTLED:
        return False
    before, normal_before = _hub_height(place, earlier, radius, _HIGHEST_KERB, _DEEPEST_DROP)
    if math.isnan(before):
        before = earlier[1]
    move = subtract(hub, earlier)
    return height - before - max(_climb(normal, move), _climb(normal_before, move)) > STEP_HEIGHT


@kernel(KernelGroup.DRIVING)
def _settled(place: Place, shape: int, attitude: Attitude, earlier: Pose, above: float, below: float) -> Pose:
    """Return the pose with the wheels on the floor near an attitude, or NaN if any wheel finds none.

    If `earlier` is a pose, the vehicle has rolled from there, and no wheel may have climbed a kerb.
    """
    shapes = place.shapes
    rises = stack_floats(MOST_WHEELS, 1)
    pose = _pose_from(attitude)
    for step in range(_MOST_STEPS):
        for wheel in range(wheel_count(shapes, shape)):
            own_hub, radius = wheel_of(shapes, shape, wheel)
            hub = posed_point(pose, own_hub)
            height, normal = _hub_height(place, hub, radius, above, below)
            if math.isnan(height):
                return nowhere()
            has_rolled = step == 0 and is_somewhere(earlier)
            if has_rolled and _is_a_kerb(place, hub, posed_point(earlier, own_hub), radius, height, normal):
                return nowhere()
            rises[wheel, 0] = height - hub[1]
        fitted = _raised_by(shapes, shape, attitude, rises)
        if max(abs(fitted.pitch), abs(fitted.roll)) > _MOST_TILT:
            return nowhere()
        tilt = abs(fitted.pitch - attitude.pitch) + abs(fitted.roll - attitude.roll)
        change = abs(fitted.position[1] - attitude.position[1]) + tilt * outer_reach(shapes, shape)
        attitude = fitted
        pose = _pose_from(attitude)
        if change < _SETTLED:
            break
    return pose


@subroutine
def stood_at(place: Place, shape: int, position: Vector, yaw: float) -> Pose:
    """Return a vehicle's pose on the storey that a position's height chooses, or NaN if it has no floor."""
    x, _, z = position
    height, (normal_x, normal_y, normal_z) = _storey_at(place, position)
    rise_ahead = -(normal_x * math.sin(yaw) + normal_z * math.cos(yaw)) / normal_y
    roll = -math.asin(normal_x * math.cos(yaw) - normal_z * math.sin(yaw))
    attitude = Attitude((x, height, z), yaw, math.atan(rise_ahead), roll)
    # The slope may change anywhere between its origin and a wheel.
    reach = _DEEPEST_DROP + _STEEPEST_RISE * outer_reach(place.shapes, shape)
    return _settled(place, shape, attitude, nowhere(), min(reach, _HEADROOM), reach)


@subroutine
def rolled_to(place: Place, shape: int, earlier: Pose, pose: Pose) -> Pose:
    """Return a vehicle's pose on the floor after a short move, or NaN if a kerb or a drop is in the way."""
    x, _, z = subtract(pose.position, earlier.position)
    below = _DEEPEST_DROP + _STEEPEST_RISE * math.hypot(x, z)
    return _settled(place, shape, attitude_of(pose), earlier, _HIGHEST_KERB, below)


@subroutine
def _is_a_step(
    place: Place, hub: Vector, earlier: Vector, radius: float, height: float, normal: Vector, below: float
) -> bool:
    """Return whether a towed wheel has met a kerb or a drop. Its hitch may hold it high off the floor."""
    if abs(height - hub[1]) < _SETTLED:
        return False
    before, normal_before = _hub_height(place, earlier, radius, _HIGHEST_KERB, below)
    move = subtract(hub, earlier)
    climbs = _climb(normal, move), _climb(normal_before, move)
    return height - before - max(climbs) > STEP_HEIGHT or height - before - min(climbs) < -_DEEPEST_DROP


@kernel(KernelGroup.RIGS)
def towed_to(place: Place, shape: int, earlier: Pose, pose: Pose, kingpin: Vector, trail: float) -> Pose:
    """Return a trailer's pose once it has pitched and rolled about its kingpin onto the floor, or NaN.

    Its axle is `trail` behind the kingpin. If `earlier` is a pose, it has rolled from there, and no wheel may
    have met a kerb or a drop.
    """
    shapes = place.shapes
    hitch = posed_point(pose, kingpin)
    above = _HIGHEST_KERB if is_somewhere(earlier) else _HEADROOM + _STEEPEST_RISE * trail / 2
    below = _DEEPEST_DROP + _STEEPEST_RISE * trail
    # For each wheel: how far it must rise, and how far a radian of pitch and one of roll would raise it.
    wheels = stack_floats(MOST_WHEELS, 3)
    for step in range(_MOST_STEPS):
        _, _, forward = axes_of(pose.rotation)
        across = cross(UP, forward)
        count = 0
        for wheel in range(wheel_count(shapes, shape)):
            own_hub, radius = wheel_of(shapes, shape, wheel)
            if kingpin[2] - own_hub[2] < _AT_THE_HITCH * trail:
                continue
            hub = posed_point(pose, own_hub)
            height, normal = _hub_height(place, hub, radius, min(above, _HIGHEST_KERB), below)
            if math.isnan(height):
                height, normal = _hub_height(place, hub, radius, above, below)
            if math.isnan(height):
                return nowhere()
            has_rolled = step == 0 and is_somewhere(earlier)
            if has_rolled and _is_a_step(
                place, hub, posed_point(earlier, own_hub), radius, height, normal, below
            ):
                return nowhere()
            arm = subtract(hub, hitch)
            put_vector(wheels, count, 0, (height - hub[1], cross(across, arm)[1], cross(forward, arm)[1]))
            count += 1
        pitch, roll = _tilt_for(wheels[:count], _IN_LINE * abs(kingpin[1]))
        turn = along(scaled(across, pitch), forward, roll)
        if length(turn) * trail < _SETTLED:
            break
        rotation = turned(pose.rotation, turn)
        if rotate(rotation, UP)[1] < math.cos(_MOST_TILT):
            return nowhere()
        pose = Pose(subtract(hitch, rotate(rotation, kingpin)), rotation)
    return pose


@subroutine
def _tilt_for(wheels: Floats, least_spread: float) -> tuple[float, float]:
    """Return the pitch and roll about a kingpin that raise the wheels as asked, by least squares."""
    pitch, roll = 0.0, 0.0
    by_pitch, by_roll = 0.0, 0.0
    for wheel in range(len(wheels)):
        rise, per_pitch, per_roll = vector_at(wheels, wheel, 0)
        pitch += rise * per_pitch
        roll += rise * per_roll
        by_pitch += per_pitch**2
        by_roll += per_roll**2
    pitch = pitch / by_pitch if by_pitch else 0.0
    roll = roll / by_roll if by_roll > len(wheels) * least_spread**2 else 0.0
    for wheel in range(len(wheels)):
        rise, per_pitch, per_roll = vector_at(wheels, wheel, 0)
        depth = rise - pitch * per_pitch - roll * per_roll - _MOST_TWIST
        if depth > 0.0 and per_pitch:
            pitch += depth / per_pitch
    return pitch, roll


@kernel(KernelGroup.DRIVING)
def stand_all(
    place: Place, tree: SubjectTree, shape: int, positions: Floats2, yaws: Floats1, rotations: Floats2
) -> None:
    """Stand a shape at many positions and yaws, in radians, and write its poses over the arrays.

    The place's list of walls is filled from the tree at each position, and needs a row for each subject.
    """
    reach = 0.0
    for wheel in range(wheel_count(place.shapes, shape)):
        hub, radius = wheel_of(place.shapes, shape, wheel)
        reach = max(reach, length(hub) + radius)
    for row in range(len(positions)):
        position = vector_at(positions, row, 0)
        count = subjects_in_column(tree, position, reach, place.walls)
        near = Place(place.shapes, place.bodies, place.walls[:count], place.has_floor)
        position, rotation = stood_at(near, shape, position, yaws[row])
        put_vector(positions, row, 0, position)
        put_quaternion(rotations, row, rotation)
