"""The built-in reactions: what a touch does to velocities."""

import math
from typing import NamedTuple

from gabarites.collision.narrow_phase.shapes import furthest_point
from gabarites.collision.tables import (
    BOUNCE,
    REACTION,
    STATIC,
    Bodies,
    Edges,
    Pose,
    Shapes,
    are_solid,
    inverse_mass,
    one_is_static,
    outer_reach,
    pose_of,
)
from gabarites.geometry.vectors import add, along, cross, dot, flattened, put_vector, subtract, vector_at
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Floats, Floats1, Floats2, Vector
from gabarites.motion.paths import SINCE, SPIN, TURNS, VELOCITY, path_of
from gabarites.motion.tolerances import SKIN

# A subject whose path has changed this often in one step is wedged: it waits for the next.
_MOST_TURNS = 12
_STEEP = 0.1  # the squared sine of the least slope that counts as a wall on a table


class Intent(NamedTuple):
    """How the subjects mean to move. Only a bounce changes it."""

    velocities: Floats2
    spins: Floats2
    restitutions: Floats1
    edges: Edges


@subroutine
def closing_speed(
    bodies: Bodies, motion: Floats, i: int, j: int, time: float, point: Vector, normal: Vector
) -> float:
    speed = 0.0
    for subject, sign in ((i, 1.0), (j, -1.0)):
        path = path_of(bodies, motion, subject)
        arm = subtract(point, along(path.pose[0], path.velocity, time - path.since))
        speed += sign * dot(add(path.velocity, cross(path.spin, arm)), normal)
    return speed


@subroutine
def _exchange(
    velocities: Floats,
    i: int,
    j: int,
    gives: tuple[float, float],
    normal: Vector,
    restitution: float,
    planar: bool,
) -> None:
    """An impulse through both centres, which keeps momentum and can only lose energy."""
    normal = flattened(normal, planar)
    first, second = vector_at(velocities, i, 0), vector_at(velocities, j, 0)
    closing = dot(first, normal) * (gives[0] > 0.0) - dot(second, normal) * (gives[1] > 0.0)
    if closing > 0.0 and dot(normal, normal) > 1e-12:
        impulse = (1.0 + restitution) * closing / (dot(normal, normal) * (gives[0] + gives[1]))
        put_vector(velocities, i, 0, along(first, normal, -impulse * gives[0]))
        put_vector(velocities, j, 0, along(second, normal, impulse * gives[1]))


@subroutine
def bounce(bodies: Bodies, drive: Intent, i: int, j: int, normal: Vector) -> float:
    """Bounces a solid pair if either one bounces. Gives the restitution: the livelier one's, else 0."""
    restitution = -1.0
    for subject in (i, j):
        if bodies.traits[subject, REACTION] == BOUNCE:
            restitution = max(restitution, drive.restitutions[subject])
    if restitution < 0.0 or not are_solid(bodies, i, j):
        return 0.0
    gives = inverse_mass(bodies, i), inverse_mass(bodies, j)
    _exchange(drive.velocities, i, j, gives, normal, restitution, drive.edges[0] < math.inf)
    return restitution


@inlined
def _give(bodies: Bodies, motion: Floats, i: int) -> float:
    return inverse_mass(bodies, i) if motion[i, TURNS] < _MOST_TURNS else 0.0


@subroutine
def block(
    bodies: Bodies,
    motion: Floats,
    i: int,
    j: int,
    point: Vector,
    normal: Vector,
    restitution: float,
    planar: bool,
    duration: float,
) -> None:
    """Changes the paths of a pair, for the rest of this step, so that they close no further."""
    _exchange(motion, i, j, (_give(bodies, motion, i), _give(bodies, motion, j)), normal, restitution, planar)
    closing, way = (
        closing_speed(bodies, motion, i, j, motion[i, SINCE], point, normal),
        flattened(normal, planar),
    )
    mover, sign = (j, 1.0) if bodies.traits[i, STATIC] else (i, -1.0)
    velocity = vector_at(motion, mover, VELOCITY)
    if one_is_static(bodies, i, j) and planar and velocity[1] * normal[1] * sign < 0.0:
        velocity, closing = flattened(velocity, True), closing + velocity[1] * normal[1] * sign
        put_vector(motion, mover, VELOCITY, velocity)
    if one_is_static(bodies, i, j) and dot(way, way) > _STEEP and motion[mover, TURNS] < _MOST_TURNS // 2:
        # It eases a hair off the wall, and by as much more as lets it keep turning.
        put_vector(
            motion,
            mover,
            VELOCITY,
            along(velocity, way, sign * max(closing + SKIN / duration, 0.0) / dot(way, way)),
        )
        closing = 0.0
    # What still closes the gap is a spin, or a fall onto the other, which no push on the table can stop.
    for subject in (i, j):
        if not bodies.traits[subject, STATIC]:
            motion[subject, TURNS] += 1
            if closing > 1e-9 or motion[subject, TURNS] >= _MOST_TURNS:
                put_vector(motion, subject, SPIN, (0.0, 0.0, 0.0))
                motion[subject, VELOCITY + 1] *= not planar
            if motion[subject, TURNS] >= _MOST_TURNS:
                put_vector(motion, subject, VELOCITY, (0.0, 0.0, 0.0))


@subroutine
def room_ahead(shapes: Shapes, shape: int, pose: Pose, axis: int, speed: float, edges: Edges) -> float:
    """To the edge of the table that a subject is heading for along X (0) or Z (2)."""
    sign = math.copysign(1.0, speed)
    ahead = sign * (axis == 0), 0.0, sign * (axis == 2)
    return edges[axis // 2] - dot(furthest_point(shapes, shape, pose, ahead), ahead)


@subroutine
def block_at_edge(bodies: Bodies, drive: Intent, motion: Floats, i: int, axis: int) -> None:
    """Changes a subject's path, for the rest of this step, so that it stays on the table."""
    bounces = bodies.traits[i, REACTION] == BOUNCE
    if bounces and drive.velocities[i, axis] * motion[i, VELOCITY + axis] > 0.0:
        drive.velocities[i, axis] *= -drive.restitutions[i]
    motion[i, VELOCITY + axis] *= (
        -drive.restitutions[i] if bounces and motion[i, TURNS] < _MOST_TURNS else 0.0
    )
    motion[i, TURNS] += 1


@subroutine
def bounce_off_edges(shapes: Shapes, bodies: Bodies, drive: Intent) -> None:
    for i in range(len(bodies.shape)):
        if bodies.traits[i, REACTION] != BOUNCE or bodies.traits[i, STATIC]:
            continue
        reach = outer_reach(shapes, bodies.shape[i])
        for axis in (0, 2):
            speed = drive.velocities[i, axis]
            is_near = abs(bodies.positions[i, axis]) + reach >= drive.edges[axis // 2]
            if (
                is_near
                and room_ahead(shapes, bodies.shape[i], pose_of(bodies, i), axis, speed, drive.edges) <= 0.0
            ):
                drive.velocities[i, axis] *= -drive.restitutions[i]
