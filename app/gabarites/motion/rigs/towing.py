"""Takes rigs through a step, so that a wall which stops one body stops them all.

Before the step, `tow` gives each member the velocity and spin that follow its leader. All bodies then collide
as if they were free. Afterwards `rejoin` hangs each member from its parent again. It passes their pushes on
to the whole rig, and takes back as much of the move as the walls, the table's edges and the floor refuse.
"""

from typing import NamedTuple

import numpy as np

from gabarites.collision.sweeps.legs import Leg, leg_between, pose_along
from gabarites.collision.tables import (
    KINEMATIC,
    STATIC,
    UP,
    ZERO,
    Bodies,
    Pose,
    Shapes,
    centre_of,
    is_sensor,
    outer_reach,
    pose_of,
    put_pose,
)
from gabarites.geometry.vectors import (
    add,
    along,
    dot,
    flattened,
    length,
    put_vector,
    rotate,
    scaled,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats2, Ints1, Ints2, Mask1, Vector
from gabarites.motion.bounds import OUTWARDS, Bounds, has_edges, room_to_edge
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.driving import furthest_towards, is_driving
from gabarites.motion.rigs.joints import (
    BODY,
    IS_TOWED,
    JOINT,
    JOINT_COLUMNS,
    PARENT,
    VALUE,
    Rigs,
    are_alike,
    hung_from,
)
from gabarites.motion.rigs.trailing import rolled, trailed
from gabarites.motion.standing import Place, is_somewhere
from gabarites.motion.tolerances import CLEAR, SKIN
from gabarites.motion.walls.bracing import BRACE_COLUMNS
from gabarites.motion.walls.collide_and_slide import Leash, collide_and_slide, travel_along
from gabarites.motion.walls.lists import first_rows

# A wall may push a trailer aside by this share of its travel, as in a scrape. Any harder touch stops it.
_GLANCING = 0.15
_MOST_SHIFTS = 4  # of a whole rig, in search of a place that suits all its bodies
_HALVINGS = 6  # of a move, in search of how much of it can be made


class Moves(NamedTuple):
    """The bodies at three moments of a step, and what else `rejoin` must know of it."""

    before: Bodies
    planned: Bodies  # as `tow` left them
    solved: Bodies  # as they would be if they were free
    joints_before: Floats2
    is_pushed: Mask1  # by a body that is not static


class _Scene(NamedTuple):
    """Everything that the search for one rig's poses looks at."""

    place: Place  # with the walls of all bodies
    wall_starts: Ints1
    any_static: bool
    bounds: Bounds
    braces: Floats2
    rigs: Rigs
    moves: Moves


@kernel(KernelGroup.RIGS)
def tow(planned: Bodies, rigs: Rigs, intent: Intent, duration: float) -> None:
    """Set the members' velocities and spins, and move all of each rig to where these would take it."""
    members, joints = rigs.members, rigs.joints
    for rig in range(len(rigs.leaders)):
        leader = rigs.leaders[rig]
        shift = scaled(vector_at(intent.velocities, leader, 0), duration)
        turn = scaled(vector_at(intent.spins, leader, 0), duration)
        is_held = planned.traits[leader, STATIC] | planned.traits[leader, KINEMATIC]
        moves = not is_held and (shift != ZERO or turn != ZERO)
        if moves:
            put_pose(planned, leader, pose_along(Leg(0, pose_of(planned, leader), shift, turn), 1.0))
        for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
            i, joint = members[member, BODY], members[member, JOINT]
            velocity = spin = ZERO
            if moves:
                start = pose_of(planned, i)
                parent = pose_of(planned, members[member, PARENT])
                value = joints[joint, VALUE]
                put_pose(planned, i, trailed(joints, joint, parent, start, rotate(start.rotation, UP)))
                joints[joint, VALUE] = value
                leg = leg_between(0, start, pose_of(planned, i))
                velocity, spin = scaled(leg.shift, 1.0 / duration), scaled(leg.turn, 1.0 / duration)
            put_vector(intent.velocities, i, 0, velocity)
            put_vector(intent.spins, i, 0, spin)


@kernel(KernelGroup.RIGS)
def pass_on_bounces(rigs: Rigs, planned: Floats2, velocities: Floats2) -> None:
    """Give each leader the largest change that a bounce has made to the velocity of any body of its rig."""
    for rig in range(len(rigs.leaders)):
        leader = rigs.leaders[rig]
        largest = subtract(vector_at(velocities, leader, 0), vector_at(planned, leader, 0))
        for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
            i = rigs.members[member, BODY]
            change = subtract(vector_at(velocities, i, 0), vector_at(planned, i, 0))
            if dot(change, change) > dot(largest, largest):
                largest = change
                put_vector(velocities, leader, 0, add(vector_at(planned, leader, 0), change))


@inlined
def _place_of(scene: _Scene, i: int) -> Place:
    """Return the place with only the walls of one body."""
    shapes, bodies, walls, has_floor = scene.place
    return Place(shapes, bodies, walls[scene.wall_starts[i] : scene.wall_starts[i + 1]], has_floor)


@inlined
def _at_least(shift: Vector, needed: Vector) -> Vector:
    """Return the nearest shift to this one that goes as far as `needed` does, in its direction."""
    square = dot(needed, needed)
    return along(shift, needed, max(1.0 - dot(shift, needed) / square, 0.0)) if square else shift


@inlined
def _deflection(shapes: Shapes, moves: Moves, i: int) -> Vector:
    """Return how far the step's collisions have moved a body's centre off its plan."""
    shape = moves.solved.shape[i]
    solved = centre_of(shapes, shape, pose_of(moves.solved, i))
    return subtract(solved, centre_of(shapes, shape, pose_of(moves.planned, i)))


@subroutine
def _push_on(scene: _Scene, rig: int) -> Vector:
    """Return the shift of a whole rig, beyond its leader's own, that gives way to all that pushed it."""
    rigs, moves = scene.rigs, scene.moves
    push = ZERO
    for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
        i = rigs.members[member, BODY]
        if moves.is_pushed[i]:
            own = _deflection(scene.place.shapes, moves, rigs.leaders[rig])
            push = subtract(_at_least(add(own, push), _deflection(scene.place.shapes, moves, i)), own)
    return flattened(push, scene.bounds.is_planar)


@kernel(KernelGroup.RIGS)
def _refused(scene: _Scene, i: int) -> tuple[Vector, bool]:
    """Return the shift by which walls and edges hold a body back from its pose, and whether they allow it."""
    shapes, bodies, walls, _ = _place_of(scene, i)
    shape = bodies.shape[i]
    wanted = pose_of(bodies, i)
    start = pose_of(scene.moves.before, i)
    allowed = wanted
    if scene.any_static:
        stride = length(subtract(pose_of(scene.moves.planned, i).position, start.position))
        leash = Leash(start.position, outer_reach(shapes, shape) + stride)
        collide_and_slide(shapes, bodies, walls, i, start, leash, scene.bounds.is_planar, scene.braces)
        allowed = pose_of(bodies, i)
        put_pose(bodies, i, wanted)
    is_allowed = travel_along(shapes, leg_between(shape, wanted, allowed)) < CLEAR
    shift = subtract(allowed.position, wanted.position)
    if has_edges(scene.bounds):
        for outward in OUTWARDS:
            room, _ = room_to_edge(shapes, shape, wanted, outward, scene.bounds, 0.0)
            if room < 0.0:
                shift = _at_least(shift, scaled(outward, room - SKIN))
                is_allowed = False
    return shift, is_allowed


@inlined
def _needs_check(scene: _Scene, i: int) -> bool:
    """Return whether a body is solid, and anywhere but where the walls have already let it be."""
    bodies = scene.place.bodies
    return not (is_sensor(bodies, i) or are_alike(pose_of(bodies, i), pose_of(scene.moves.solved, i)))


@inlined
def _restore_joints(scene: _Scene, rig: int) -> None:
    rigs = scene.rigs
    for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
        joint = rigs.members[member, JOINT]
        for column in range(VALUE, JOINT_COLUMNS):
            rigs.joints[joint, column] = scene.moves.joints_before[joint, column]


@inlined
def _hang_members(scene: _Scene, rig: int, slip: Vector) -> bool:
    """Bring a rig's members after its leader, and return whether the floor lets them."""
    bodies, rigs = scene.place.bodies, scene.rigs
    stands = is_driving(bodies, rigs.leaders[rig])
    for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
        i, joint = rigs.members[member, BODY], rigs.members[member, JOINT]
        parent = pose_of(bodies, rigs.members[member, PARENT])
        start = pose_of(scene.moves.before, i)
        if stands:
            pose = rolled(_place_of(scene, i), bodies.shape[i], rigs.joints, joint, parent, start, slip)
            if not is_somewhere(pose):
                return False
        else:
            slipped = Pose(add(start.position, slip), start.rotation)
            pose = trailed(rigs.joints, joint, parent, slipped, rotate(start.rotation, UP))
        put_pose(bodies, i, pose)
    return True


@subroutine
def _moved_to(scene: _Scene, rig: int, goal: Pose, shift: Vector, most_slip: float) -> bool:
    """Take a rig's leader to a goal, with the members behind it, and return whether all may be there.

    The whole rig is then shifted by `shift`, and by whatever more the walls ask. They may push those that
    trail by `most_slip` metres.
    """
    bodies, rigs = scene.place.bodies, scene.rigs
    leader = rigs.leaders[rig]
    for _ in range(_MOST_SHIFTS):
        pose = Pose(add(goal.position, shift), goal.rotation)
        if is_driving(bodies, leader) and pose != pose_of(scene.moves.solved, leader):
            start = pose_of(scene.moves.before, leader)
            pose = furthest_towards(_place_of(scene, leader), bodies.shape[leader], start, pose)
        put_pose(bodies, leader, pose)
        if not _hang_members(scene, rig, shift):
            return False
        further, all_allowed = _refused(scene, leader) if _needs_check(scene, leader) else (ZERO, True)
        for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
            i = rigs.members[member, BODY]
            if _needs_check(scene, i):
                needed, is_allowed = _refused(scene, i)
                if not is_allowed:
                    further = _at_least(further, needed)
                    most_slip -= length(needed) * rigs.members[member, IS_TOWED]
                    all_allowed = False
        if all_allowed:
            return True
        if most_slip < 0.0 or further == ZERO:
            return False
        shift = add(shift, further)
    return False


@kernel(KernelGroup.RIGS)
def _move_in_part(scene: _Scene, rig: int, push: Vector, most_slip: float) -> bool:
    """Make as much of a rig's move as can be made, and return whether the rig is stuck in a wall."""
    bodies, rigs = scene.place.bodies, scene.rigs
    leader = rigs.leaders[rig]
    start = pose_of(scene.moves.before, leader)
    leg = leg_between(bodies.shape[leader], start, pose_of(scene.moves.solved, leader))
    reached = 0.0
    share = 0.5
    for attempt in range(_HALVINGS + 1):
        is_last = attempt == _HALVINGS
        tried = reached if is_last else reached + share
        slip = tried * most_slip if tried else np.inf  # one that began in a wall is pushed out of it
        _restore_joints(scene, rig)
        if _moved_to(scene, rig, pose_along(leg, tried), scaled(push, tried), slip):
            if is_last:
                return False
            reached = tried
        share /= 2
    _restore_joints(scene, rig)
    put_pose(bodies, leader, start)
    for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
        parent = pose_of(bodies, rigs.members[member, PARENT])
        pose = hung_from(rigs.joints, rigs.members[member, JOINT], parent)
        put_pose(bodies, rigs.members[member, BODY], pose)
    return True


@inlined
def _is_at_rest(scene: _Scene, rig: int) -> bool:
    """Return whether no body of a rig has moved in the step."""
    rigs = scene.rigs
    before, solved = scene.moves.before, scene.moves.solved
    if pose_of(before, rigs.leaders[rig]) != pose_of(solved, rigs.leaders[rig]):
        return False
    for member in range(rigs.starts[rig], rigs.starts[rig + 1]):
        i = rigs.members[member, BODY]
        if pose_of(before, i) != pose_of(solved, i):
            return False
    return True


@kernel(KernelGroup.RIGS, allocates=True)
def rejoin(
    shapes: Shapes,
    bodies: Bodies,
    rigs: Rigs,
    moves: Moves,
    any_static: bool,
    walls: Ints2,
    has_floor: bool,
    bounds: Bounds,
) -> bool:
    """Join up each rig after a step, and return whether any is stuck in a wall.

    `walls` must have been listed before the step, with the lengths of the planned moves as the extra leash.
    """
    count = len(bodies.shape)
    braces = np.zeros((count if any_static else 0, BRACE_COLUMNS))
    place = Place(shapes, bodies, walls, has_floor)
    scene = _Scene(place, first_rows(walls, count), any_static, bounds, braces, rigs, moves)
    any_stuck = False
    for rig in range(len(rigs.leaders)):
        if _is_at_rest(scene, rig):
            continue
        leader = rigs.leaders[rig]
        goal = pose_of(moves.solved, leader)
        push = _push_on(scene, rig)
        most_slip = _GLANCING * length(
            subtract(add(goal.position, push), pose_of(moves.before, leader).position)
        )
        if not _moved_to(scene, rig, goal, push, most_slip):
            any_stuck |= _move_in_part(scene, rig, push, most_slip)
    return any_stuck
