"""The built-in reactions: what an impact does to velocities.

A bounce changes a subject's own velocity, for good. A block changes only its path for the rest of the step.
"""

from typing import NamedTuple

from gabarites.collision.tables import (
    BOUNCE,
    REACTION,
    STATIC,
    ZERO,
    Bodies,
    Shapes,
    are_solid,
    inverse_mass,
    one_is_static,
    pose_of,
)
from gabarites.geometry.vectors import (
    add,
    along,
    cross,
    dot,
    flattened,
    length,
    put_vector,
    subtract,
    vector_at,
)
from gabarites.kernels.compiling import inlined, subroutine
from gabarites.kernels.types import Floats, Floats1, Floats2, Vector
from gabarites.motion.bounds import OUTWARDS, Bounds, inner_bounds, room_to_edge, room_within
from gabarites.motion.ccd.paths import CHANGES, SINCE, SPIN, VELOCITY, path_of
from gabarites.motion.tolerances import LEAST_SLOPE, SKIN

_MOST_CHANGES = 12  # a subject whose path has changed this often in one step is wedged, and waits
_STEEP = 0.1  # the squared sine of the least slope of a floor that a planar subject is eased off
_NO_DIRECTION = 1e-12  # the squared length of a normal that has no level part
_AT_REST = 1e-9  # metres a second
_NO_BOUNCE = -1.0


class Intent(NamedTuple):
    """How the subjects mean to move."""

    velocities: Floats2
    spins: Floats2
    restitutions: Floats1


@subroutine
def closing_speed(
    bodies: Bodies, motion: Floats, i: int, j: int, time: float, point: Vector, normal: Vector
) -> float:
    """Return how fast two subjects close on each other at a point, along a normal from i to j."""
    speed = 0.0
    for subject, sign in (i, 1.0), (j, -1.0):
        path = path_of(bodies, motion, subject)
        arm = subtract(point, along(path.pose.position, path.velocity, time - path.since))
        speed += sign * dot(add(path.velocity, cross(path.spin, arm)), normal)
    return speed


@subroutine
def _apply_impulse(
    velocities: Floats, i: int, j: int, inverse_i: float, inverse_j: float, normal: Vector, restitution: float
) -> None:
    """Apply an impulse through both centres, which keeps momentum. The two masses come as their inverses."""
    first, second = vector_at(velocities, i, 0), vector_at(velocities, j, 0)
    closing = (dot(first, normal) if inverse_i else 0.0) - (dot(second, normal) if inverse_j else 0.0)
    if closing > 0.0 and dot(normal, normal) > _NO_DIRECTION:
        impulse = (1.0 + restitution) * closing / (dot(normal, normal) * (inverse_i + inverse_j))
        put_vector(velocities, i, 0, along(first, normal, -impulse * inverse_i))
        put_vector(velocities, j, 0, along(second, normal, impulse * inverse_j))


@subroutine
def bounce(bodies: Bodies, intent: Intent, i: int, j: int, normal: Vector, is_planar: bool) -> float:
    """Bounce a solid pair if either one bounces. Return the restitution of the livelier, or else 0."""
    restitution = _NO_BOUNCE
    for subject in i, j:
        if bodies.traits[subject, REACTION] == BOUNCE:
            restitution = max(restitution, intent.restitutions[subject])
    if restitution == _NO_BOUNCE or not are_solid(bodies, i, j):
        return 0.0
    inverse_i, inverse_j = inverse_mass(bodies, i), inverse_mass(bodies, j)
    _apply_impulse(intent.velocities, i, j, inverse_i, inverse_j, flattened(normal, is_planar), restitution)
    return restitution


@inlined
def _is_wedged(motion: Floats, i: int) -> bool:
    return motion[i, CHANGES] >= _MOST_CHANGES


@inlined
def _inverse_mass_now(bodies: Bodies, motion: Floats, i: int) -> float:
    """Return a subject's inverse mass, or 0 if it is wedged."""
    return 0.0 if _is_wedged(motion, i) else inverse_mass(bodies, i)


@inlined
def _ease_off_wall(
    motion: Floats, i: int, outward: Vector, closing: float, is_planar: bool, duration: float
) -> float:
    """Change a subject's path so that it leaves a wall by a skin, and return the speed that still closes.

    It leaves by as much more as lets it keep turning. A planar subject stops rising or falling into it.
    """
    velocity = vector_at(motion, i, VELOCITY)
    if is_planar and velocity[1] * outward[1] < 0.0:
        closing += velocity[1] * outward[1]
        velocity = flattened(velocity, True)
    way = flattened(outward, is_planar)
    is_steep = dot(way, way) > _STEEP
    is_sloping_ceiling = outward[1] < 0.0 and dot(way, way) >= LEAST_SLOPE**2
    if (is_steep or is_sloping_ceiling) and motion[i, CHANGES] < _MOST_CHANGES // 2:
        skin = SKIN if is_steep else SKIN * length(way)
        velocity = along(velocity, way, max(closing + skin / duration, 0.0) / dot(way, way))
        closing = 0.0
    put_vector(motion, i, VELOCITY, velocity)
    return closing


@subroutine
def block(
    bodies: Bodies,
    motion: Floats,
    i: int,
    j: int,
    point: Vector,
    normal: Vector,
    restitution: float,
    is_planar: bool,
    duration: float,
) -> None:
    """Change the paths of a pair, for the rest of this step, so that they close no further."""
    inverse_i, inverse_j = _inverse_mass_now(bodies, motion, i), _inverse_mass_now(bodies, motion, j)
    _apply_impulse(motion, i, j, inverse_i, inverse_j, flattened(normal, is_planar), restitution)
    closing = closing_speed(bodies, motion, i, j, motion[i, SINCE], point, normal)
    if one_is_static(bodies, i, j):
        mover, outward = (j, normal) if bodies.traits[i, STATIC] else (i, subtract(ZERO, normal))
        closing = _ease_off_wall(motion, mover, outward, closing, is_planar, duration)
    for subject in i, j:
        if bodies.traits[subject, STATIC]:
            continue
        motion[subject, CHANGES] += 1
        # What still closes the gap is a spin, or a fall onto the other, which no level push can stop.
        if closing > _AT_REST or _is_wedged(motion, subject):
            put_vector(motion, subject, SPIN, ZERO)
            put_vector(motion, subject, VELOCITY, flattened(vector_at(motion, subject, VELOCITY), is_planar))
        if _is_wedged(motion, subject):
            put_vector(motion, subject, VELOCITY, ZERO)


@inlined
def _reflect(velocities: Floats, i: int, outward: Vector, restitution: float) -> None:
    """Turn back the part of a velocity that heads over an edge, and scale it by the restitution."""
    axis = 0 if outward[0] else 2
    if velocities[i, axis] * outward[axis] > 0.0:
        velocities[i, axis] *= -restitution


@subroutine
def block_at_edge(bodies: Bodies, intent: Intent, motion: Floats, i: int, outward: Vector) -> None:
    """Change a subject's path, for the rest of this step, so that it stays on the table."""
    bounces = bodies.traits[i, REACTION] == BOUNCE
    if bounces:
        _reflect(intent.velocities, i, outward, intent.restitutions[i])
    _reflect(motion, i, outward, intent.restitutions[i] if bounces and not _is_wedged(motion, i) else 0.0)
    motion[i, CHANGES] += 1


@subroutine
def bounce_off_edges(shapes: Shapes, bodies: Bodies, intent: Intent, bounds: Bounds) -> None:
    """Bounce the subjects that have reached an edge of the table too slowly for an impact."""
    inner = inner_bounds(shapes, bounds)
    for i in range(len(bodies.shape)):
        if room_within(inner, vector_at(bodies.positions, i, 0)) > 0.0:
            continue
        if bodies.traits[i, REACTION] != BOUNCE or bodies.traits[i, STATIC]:
            continue
        for outward in OUTWARDS:
            room, _ = room_to_edge(shapes, bodies.shape[i], pose_of(bodies, i), outward, bounds, 0.0)
            if room <= 0.0:
                _reflect(intent.velocities, i, outward, intent.restitutions[i])
