"""Drives vehicles by the kinematic bicycle model, and keeps their wheels on the floor.

Before a step, `steer` gives each driven subject the velocity and spin that follow its arc. It then collides
as any subject does. Afterwards `follow_floor` stands it up again, or takes back what it cannot drive.
"""

import math

import numpy as np

from gabarites.collision.narrow_phase.contact import Contact, clearance
from gabarites.collision.narrow_phase.floor import LEVEL, OBSTACLES
from gabarites.collision.sweeps.legs import leg_between, pose_along
from gabarites.collision.tables import (
    DRIVEN,
    KINEMATIC,
    REAR_AXLE,
    STATIC,
    UP,
    WHEELBASE,
    Bodies,
    Pose,
    Shapes,
    outer_reach,
    pose_of,
    put_pose,
)
from gabarites.geometry.vectors import along, length, put_vector, rotate, scaled
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats2, Ints2, Vector
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.standing import Place, attitude_of, is_somewhere, rolled_to, stood_at
from gabarites.motion.tolerances import CLEAR
from gabarites.motion.walls.bracing import BRACE_COLUMNS
from gabarites.motion.walls.collide_and_slide import Leash, collide_and_slide, travel_along
from gabarites.motion.walls.depenetration import deepest_contact
from gabarites.motion.walls.lists import first_rows

SPEED, STEERING = 0, 1  # the columns of the controls, in metres a second and in radians to the left
LONGEST_STRIDE = 0.5  # metres between one look at the floor and the next, so that no drop is jumped
_GRAZE = 0.01  # metres by which following the floor may tip a vehicle into a wall, which then pushes it out
_HALVINGS = 5  # of a stride, in search of how much of it can be driven


@inlined
def is_driving(bodies: Bodies, i: int) -> bool:
    """Return whether a body is driven and free to move. One that is towed is not."""
    return bodies.traits[i, DRIVEN] == 1 and not bodies.traits[i, STATIC] | bodies.traits[i, KINEMATIC]


@kernel(KernelGroup.DRIVING)
def highest_speed(bodies: Bodies, controls: Floats2) -> float:
    """Return the highest speed of any driven subject's front axle."""
    fastest = 0.0
    for i in range(len(controls)):
        if is_driving(bodies, i):
            fastest = max(fastest, abs(controls[i, SPEED]) / math.cos(controls[i, STEERING]))
    return fastest


@kernel(KernelGroup.DRIVING)
def steer(shapes: Shapes, bodies: Bodies, controls: Floats2, intent: Intent, duration: float) -> None:
    """Set the velocity and spin that take each driven subject's rear axle along its arc in this time."""
    for i in range(len(controls)):
        if not is_driving(bodies, i):
            continue
        rear = shapes.rows[bodies.shape[i], REAR_AXLE]
        distance = controls[i, SPEED] * duration
        turn = distance * math.tan(controls[i, STEERING]) / shapes.rows[bodies.shape[i], WHEELBASE]
        chord = distance * math.sin(turn / 2) / (turn / 2) if turn else distance
        left = chord * math.sin(turn / 2) - rear * math.sin(turn)
        ahead = chord * math.cos(turn / 2) + rear * (1.0 - math.cos(turn))
        _, rotation = pose_of(bodies, i)
        put_vector(intent.velocities, i, 0, scaled(rotate(rotation, (left, 0.0, ahead)), 1.0 / duration))
        put_vector(intent.spins, i, 0, scaled(rotate(rotation, UP), turn / duration))


@inlined
def _contact_with_walls(place: Place, pose: Pose) -> Contact:
    return deepest_contact(place.shapes, place.bodies, place.walls, pose, OBSTACLES, True)


@subroutine
def _driven_to(place: Place, shape: int, start: Pose, goal: Pose) -> tuple[Pose, bool]:
    """Return the pose on the floor at a goal, and whether it can be driven to from a pose nearby."""
    pose = rolled_to(place, shape, start, goal)
    if not is_somewhere(pose):
        return pose, False
    # Walls have had their say on the goal itself, so only a change of slope can have brought it into one.
    if travel_along(place.shapes, leg_between(shape, goal, pose)) < CLEAR:
        return pose, True
    contact = _contact_with_walls(place, pose)
    least = CLEAR if contact.normal[1] <= -LEVEL else -_GRAZE  # no push would take it out of a level ceiling
    gap = clearance(contact)
    return pose, gap > least or gap >= clearance(_contact_with_walls(place, start))


@kernel(KernelGroup.DRIVING)
def furthest_towards(place: Place, shape: int, start: Pose, goal: Pose) -> Pose:
    """Return the pose on the floor that is furthest on the way to a goal. With no floor it is the start."""
    pose, is_reached = _driven_to(place, shape, start, goal)
    if is_reached:
        return pose
    if not is_somewhere(rolled_to(place, shape, start, start)):  # it was put down off the floor
        pose = stood_at(place, shape, start.position, attitude_of(start).yaw)
        return pose if is_somewhere(pose) else start
    leg = leg_between(shape, start, goal)
    best = start
    reached = 0.0
    share = 0.5
    for _ in range(_HALVINGS):
        pose, is_reached = _driven_to(place, shape, start, pose_along(leg, reached + share))
        if is_reached:
            best = pose
            reached += share
        share /= 2
    return best


@kernel(KernelGroup.DRIVING, allocates=True)
def follow_floor(shapes: Shapes, before: Bodies, after: Bodies, walls: Ints2, has_floor: bool) -> None:
    """Stand each driven subject on the floor where it is, or as near to there as it can have driven."""
    starts = first_rows(walls, len(after.shape))
    for i in range(len(after.shape)):
        if is_driving(after, i):
            place = Place(shapes, after, walls[starts[i] : starts[i + 1]], has_floor)
            put_pose(after, i, furthest_towards(place, after.shape[i], pose_of(before, i), pose_of(after, i)))


@kernel(KernelGroup.DRIVING, allocates=True)
def drag_over_floor(place: Place, i: int, shift: Vector) -> None:
    """Move a driven subject by a level shift, sliding along walls, as far as it could be driven that way.

    The place's walls must be its own, listed with the shift's length as the extra leash.
    """
    shapes, bodies, walls, _ = place
    shape = bodies.shape[i]
    leash = Leash(pose_of(bodies, i).position, length(shift) + outer_reach(shapes, shape))
    braces = np.zeros((len(bodies.shape), BRACE_COLUMNS))
    strides = int(2 * length(shift) / LONGEST_STRIDE) + 1
    for _ in range(strides):
        start = pose_of(bodies, i)
        put_pose(bodies, i, Pose(along(start.position, shift, 1.0 / strides), start.rotation))
        if len(walls):
            collide_and_slide(shapes, bodies, walls, i, start, leash, True, braces)
        put_pose(bodies, i, furthest_towards(place, shape, start, pose_of(bodies, i)))
