"""Makes a trailer follow its hitch without slip, with its wheels on the floor.

A towed axle moves only along its heading, so behind a hitch that moves straight it draws a tractrix: over a
distance s, the angle a between the heading and the move obeys tan(a' / 2) = tan(a / 2) exp(-s / L), where L
is the length from the hitch to the axle. That holds in reverse too, and for a move of any length.
"""

import math

from gabarites.collision.tables import NO_TURN, UP, Bodies, Pose, pose_of, posed_point, put_pose
from gabarites.geometry.vectors import add, along, inverse, length, rotate, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Vector
from gabarites.motion.rigs.joints import (
    AT,
    BODY,
    IS_HITCHED,
    JOINT,
    PARENT,
    PIN,
    TILT,
    TRAIL,
    VALUE,
    Rigs,
    are_alike,
    bend_to,
    hung_from,
    swing_to,
)
from gabarites.motion.standing import Place, is_somewhere, nowhere, towed_to

_SWAY = 1e-4  # radians of tilt in one move, from which it is worth allowing for


@inlined
def _heading_after(start: Pose, move: Vector, trail: float) -> Vector:
    """Return a trailer's heading once the point under its kingpin has made a straight move."""
    left, _, ahead = rotate(inverse(start.rotation), move)
    distance = math.sqrt(left * left + ahead * ahead)
    # The sine and cosine of half the angle, times a common factor, in whichever form does not cancel.
    sine, cosine = (left, distance + ahead) if ahead >= 0.0 else (distance - ahead, left)
    if distance == 0.0 or cosine == 0.0:
        return rotate(start.rotation, (0.0, 0.0, 1.0))
    later = sine * math.exp(-distance / trail)
    # The trailer turns by the angle that is lost, and these are the sine and cosine of half of that.
    sine, cosine = (sine - later) * cosine, cosine * cosine + sine * later
    return rotate(start.rotation, (2 * sine * cosine, 0.0, cosine * cosine - sine * sine))


@subroutine
def trailed(joints: Floats, joint: int, parent: Pose, start: Pose, up: Vector) -> Pose:
    """Swing a joint so that its member follows from a pose, and return its new pose, whose Y is near `up`."""
    if joints[joint, TRAIL]:
        x, height, z = vector_at(joints, joint, PIN)
        under_hitch = along(posed_point(parent, vector_at(joints, joint, AT)), up, -height)
        move = subtract(under_hitch, posed_point(start, (x, 0.0, z)))
        heading = _heading_after(start, move, joints[joint, TRAIL])
        swing_to(joints, joint, parent, heading, rotate(start.rotation, UP))
    return hung_from(joints, joint, parent)


@subroutine
def _tilted_to(joints: Floats, joint: int, parent: Pose, pose: Pose, stood: Pose) -> Pose:
    """Tilt a joint from one pose of its member to another, and return the pose that it then gives."""
    if stood == pose:
        return pose
    bend_to(joints, joint, parent, stood.rotation)
    return hung_from(joints, joint, parent)


@subroutine
def _put_down(place: Place, shape: int, joints: Floats, joint: int, parent: Pose) -> Pose:
    """Tilt a member until its wheels are on the floor, if they find one, and return its pose.

    The joint keeps its value.
    """
    pin = vector_at(joints, joint, PIN)
    for part in range(4):  # it may still have the tilt of another slope
        joints[joint, TILT + part] = NO_TURN[part]
    pose = hung_from(joints, joint, parent)
    stood = towed_to(place, shape, nowhere(), pose, pin, joints[joint, TRAIL])
    if not is_somewhere(stood) or stood == pose:
        return pose
    value = joints[joint, VALUE]
    bend_to(joints, joint, parent, stood.rotation)
    joints[joint, VALUE] = value
    return hung_from(joints, joint, parent)


@subroutine
def rolled(
    place: Place, shape: int, joints: Floats, joint: int, parent: Pose, start: Pose, slip: Vector
) -> Pose:
    """Return `trailed` with the wheels on the floor, or NaN if a kerb or a drop is in the way.

    The member slips by `slip`, and rolls the rest of the way.
    """
    trail = joints[joint, TRAIL]
    if not trail:
        return hung_from(joints, joint, parent)
    pin = vector_at(joints, joint, PIN)
    slipped = Pose(add(start.position, slip), start.rotation)
    pose = start
    for _ in range(2):  # a trailer that rolls about its kingpin would swing its wheels sideways
        up = rotate(pose.rotation, UP)
        pose = trailed(joints, joint, parent, slipped, up)
        stood = towed_to(place, shape, start, pose, pin, trail)
        if not is_somewhere(stood):
            stood_before = is_somewhere(towed_to(place, shape, start, start, pin, trail))
            return stood if stood_before else _put_down(place, shape, joints, joint, parent)
        pose = _tilted_to(joints, joint, parent, pose, stood)
        if length(subtract(rotate(pose.rotation, UP), up)) < _SWAY:
            break
    return pose


@kernel(KernelGroup.RIGS)
def follow_leaders(place: Place, before: Bodies, rigs: Rigs, first: int, end: int, stands: bool) -> None:
    """Bring the members of a range of rigs after their leaders, which a program has moved since `before`.

    A hitched subject that was moved too keeps its new rotation. Any other member trails, or is carried if its
    hitch has jumped by more than its own length. If it `stands`, its wheels are then put on the floor.
    """
    bodies, members, joints = place.bodies, rigs.members, rigs.joints
    for member in range(rigs.starts[first], rigs.starts[end]):
        i, joint = members[member, BODY], members[member, JOINT]
        parent = pose_of(bodies, members[member, PARENT])
        start, given = pose_of(before, i), pose_of(bodies, i)
        hitch = posed_point(parent, vector_at(joints, joint, AT))
        move = subtract(hitch, posed_point(start, vector_at(joints, joint, PIN)))
        if members[member, IS_HITCHED] and given != start:
            bend_to(joints, joint, parent, given.rotation)
        elif length(move) < joints[joint, TRAIL]:
            trailed(joints, joint, parent, start, rotate(start.rotation, UP))
        pose = hung_from(joints, joint, parent)
        if are_alike(pose, given):
            continue
        if stands and joints[joint, TRAIL]:
            pose = _put_down(place, bodies.shape[i], joints, joint, parent)
        put_pose(bodies, i, pose)


@kernel(KernelGroup.RIGS)
def stand_members(place: Place, rigs: Rigs, first: int, end: int) -> None:
    """Put the members of a range of rigs where their joints hold them, and those that trail on the floor."""
    bodies, members, joints = place.bodies, rigs.members, rigs.joints
    for member in range(rigs.starts[first], rigs.starts[end]):
        i, joint = members[member, BODY], members[member, JOINT]
        parent = pose_of(bodies, members[member, PARENT])
        if joints[joint, TRAIL]:
            put_pose(bodies, i, _put_down(place, bodies.shape[i], joints, joint, parent))
        else:
            put_pose(bodies, i, hung_from(joints, joint, parent))
