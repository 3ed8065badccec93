"""The tables through which kernels see rigs, and the forward kinematics that places their members.

A rig is a tree of bodies. Its leader is a subject, and each member is a link or a hitched subject, which
hangs from its parent by one joint. A hitch is a hinge about the tractor's Y axis.
"""

import math
from typing import NamedTuple

import numpy as np

from gabarites.collision.tables import (
    DRIVEN,
    KINEMATIC,
    STATIC,
    Bodies,
    Pose,
    pose_of,
    posed_point,
    put_pose,
)
from gabarites.geometry.vectors import (
    along,
    clamp,
    compose,
    cross,
    dot,
    inverse,
    length,
    normalised,
    quaternion_at,
    rotate,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints1, Ints2, Quaternion, Vector

# Columns of a joint's row.
AT, PIN = 0, 3  # the joint's place in the parent's frame, and in the member's own
AXIS = 6  # in the parent's frame
LOW, HIGH = 9, 10
SLIDES = 11
TRAIL = 12  # how far behind the pin the member's axle is, or 0 if it does not trail
VALUE = 13  # degrees about the axis, or metres along it
TILT = 14  # a quaternion: the pitch and roll by which a member that trails keeps its wheels on the floor
JOINT_COLUMNS = 18

# Columns of a member's row.
BODY, PARENT = 0, 1  # rows of the bodies
JOINT = 2
IS_HITCHED = 3  # it is a subject, and not a link
IS_TOWED = 4  # it trails, or rides on a member that does

TOWED = 2  # the trait DRIVEN of a member whose leader is driven
FORWARD = 0.0, 0.0, 1.0
_LEAST_UPRIGHT = 0.5  # a cosine
_SAME = 1e-9  # in metres, and in the parts of a quaternion


class Rigs(NamedTuple):
    """The rigs of a scene. The members of each are in a run of rows, with a parent before its children."""

    leaders: Ints1  # rows of the bodies
    starts: Ints1  # the first member of each rig, and then the number of members
    members: Ints2
    joints: Floats2


@inlined
def _turn_of(joints: Floats, joint: int) -> Quaternion:
    """Return the rotation of a hinge at its present value."""
    half = math.radians(joints[joint, VALUE]) / 2
    x, y, z = vector_at(joints, joint, AXIS)
    sine = math.sin(half)
    return x * sine, y * sine, z * sine, math.cos(half)


@subroutine
def hung_from(joints: Floats, joint: int, parent: Pose) -> Pose:
    """Return the pose that a joint gives its member."""
    at = vector_at(joints, joint, AT)
    rotation = parent.rotation
    if joints[joint, SLIDES]:
        at = along(at, vector_at(joints, joint, AXIS), joints[joint, VALUE])
    else:
        rotation = compose(compose(quaternion_at(joints, joint, TILT), _turn_of(joints, joint)), rotation)
    return Pose(subtract(posed_point(parent, at), rotate(rotation, vector_at(joints, joint, PIN))), rotation)


@subroutine
def _angle_to(joints: Floats, joint: int, parent: Pose, heading: Vector) -> float:
    """Return the value of an upright hinge, in degrees, at which its member has this heading in the world."""
    axis = vector_at(joints, joint, AXIS)
    local = rotate(inverse(parent.rotation), heading)
    cosine = dot(FORWARD, local) - dot(FORWARD, axis) * dot(local, axis)
    return math.degrees(math.atan2(dot(axis, cross(FORWARD, local)), cosine))


@inlined
def swing_to(joints: Floats, joint: int, parent: Pose, heading: Vector, up: Vector) -> None:
    """Turn an upright hinge so that its member has this heading about `up`, as nearly as the limits allow."""
    own_axis = vector_at(joints, joint, AXIS)
    axis = rotate(parent.rotation, own_axis)
    if abs(dot(up, axis)) > _LEAST_UPRIGHT:
        # The member keeps its pitch to the hinge. Where the hinge leans, that would pass for a turn.
        rise = dot(rotate(quaternion_at(joints, joint, TILT), FORWARD), own_axis)
        heading = along(heading, up, (rise * length(heading) - dot(heading, axis)) / dot(up, axis))
    angle = _angle_to(joints, joint, parent, heading)
    joints[joint, VALUE] = clamp(angle, joints[joint, LOW], joints[joint, HIGH])


@subroutine
def bend_to(joints: Floats, joint: int, parent: Pose, rotation: Quaternion) -> None:
    """Turn and tilt an upright hinge so that its member has this rotation, as nearly as the limits allow."""
    joints[joint, VALUE] = _angle_to(joints, joint, parent, rotate(rotation, FORWARD))
    tilt = normalised(compose(compose(rotation, inverse(parent.rotation)), inverse(_turn_of(joints, joint))))
    for part in range(4):
        joints[joint, TILT + part] = tilt[part]
    joints[joint, VALUE] = clamp(joints[joint, VALUE], joints[joint, LOW], joints[joint, HIGH])


@inlined
def are_alike(first: Pose, second: Pose) -> bool:
    """Return whether two poses differ by no more than rounding."""
    x, y, z, _ = compose(inverse(first.rotation), second.rotation)
    return length(subtract(first.position, second.position)) + length((x, y, z)) < _SAME


@kernel(KernelGroup.RIGS)
def place_members(bodies: Bodies, rigs: Rigs, first: int, end: int) -> None:
    """Put the members of a range of rigs where their joints hold them."""
    members = rigs.members
    for member in range(rigs.starts[first], rigs.starts[end]):
        i = members[member, BODY]
        pose = hung_from(rigs.joints, members[member, JOINT], pose_of(bodies, members[member, PARENT]))
        if not (members[member, IS_HITCHED] and are_alike(pose, pose_of(bodies, i))):
            put_pose(bodies, i, pose)


@kernel(KernelGroup.RIGS, allocates=True)
def shared_traits(bodies: Bodies, rigs: Rigs) -> tuple[Ints2, Floats1]:
    """Return the traits and masses by which bodies move.

    A rig is static or kinematic if any of its subjects is, and each of its bodies weighs as much as them all.
    """
    traits = np.empty((len(bodies.shape), bodies.traits.shape[1]), np.int64)
    masses = np.empty(len(bodies.shape))
    for i in range(len(masses)):
        masses[i] = bodies.masses[i]
        for column in range(traits.shape[1]):
            traits[i, column] = bodies.traits[i, column]
    for rig in range(len(rigs.leaders)):
        leader = rigs.leaders[rig]
        for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
            i = rigs.members[member, BODY]
            if rigs.members[member, IS_HITCHED]:
                masses[leader] += masses[i]
                traits[leader, STATIC] |= traits[i, STATIC]
                traits[leader, KINEMATIC] |= traits[i, KINEMATIC]
        for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
            i = rigs.members[member, BODY]
            masses[i] = masses[leader]
            traits[i, STATIC] = traits[leader, STATIC]
            traits[i, KINEMATIC] = traits[leader, KINEMATIC]
            traits[i, DRIVEN] = TOWED if traits[leader, DRIVEN] else 0
    return traits, masses
