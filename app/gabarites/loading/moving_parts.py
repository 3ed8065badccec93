"""A loaded model's wheels and body as separate meshes, for whatever moves them or measures them apart."""

from collections.abc import Sequence
from typing import NamedTuple

from gabarites.formats.mesh import Mesh
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined, part_of
from gabarites.loading.stance.standing import Standing
from gabarites.loading.wheels.figures import Profile, profile_of
from gabarites.loading.wheels.parts import BODY, WheelParts, wheel_parts
from gabarites.loading.wheels.wheel import Wheel


class MovingParts(NamedTuple):
    """The draw jobs of a body, and those of each of its wheels, all in the standing frame.

    A wheel that is fused to the body has none: its triangles stay in the body's.
    """

    body: tuple[DrawJob, ...]
    wheels: tuple[tuple[DrawJob, ...], ...]


def wheels_of(mesh: Mesh, standing: Standing, corrected: Sequence[Wheel] | None = None) -> WheelParts:
    """Find the wheels of a mesh that has been stood up. `corrected` ones replace them."""
    points = standing.stance.to_standing(mesh.vertices)
    return wheel_parts(mesh, points, standing.fitted, standing.drawn, corrected)


def moving_parts(mesh: DrawnMesh) -> MovingParts:
    """Split a mesh's draw jobs into the body's and each wheel's. Every triangle is in exactly one."""
    owners = mesh.owners()

    def jobs_of(owner: int) -> tuple[DrawJob, ...]:
        marks = (own == owner for own in owners)
        return tuple(part_of(job, chosen) for job, chosen in zip(mesh.jobs, marks) if chosen.any())

    return MovingParts(jobs_of(BODY), tuple(map(jobs_of, range(len(mesh.wheels)))))


def chassis_jobs(mesh: DrawnMesh) -> tuple[DrawJob, ...]:
    """Return the fitted draw jobs without the wheels, whether those are loose or fused."""
    if mesh.parts is None:
        return tuple(job for job in mesh.jobs if job.fitted)
    marks = (mesh.parts.chassis[rows] for rows in mesh.rows)
    return tuple(part_of(job, chosen) for job, chosen in zip(mesh.jobs, marks) if chosen.any())


def chassis_triangles(mesh: DrawnMesh) -> tuple[Floats, Indices]:
    """Return the vertices and faces of the fitted body without its wheels, as one mesh."""
    return joined(chassis_jobs(mesh))


def profile_of_mesh(mesh: DrawnMesh) -> Profile | None:
    """Measure a vehicle's figures, or return None if it has no wheels."""
    return profile_of(mesh.wheels, *chassis_triangles(mesh)) if mesh.wheels else None
