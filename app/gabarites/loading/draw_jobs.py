"""Splits a mesh into draw jobs: one material each, one index for each vertex."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np

from gabarites.collision.bvh.build import build_bvh
from gabarites.collision.bvh.nodes import BVH
from gabarites.errors import GabaritesError
from gabarites.formats.material import WHITE, Material
from gabarites.formats.mesh import FLAT, NO_SMOOTHING_GROUP, Mesh
from gabarites.geometry.arrays import bounds_of, rows_by_label
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import distinct_rows, keep_used
from gabarites.geometry.surfaces import hull_around
from gabarites.geometry.vectors import along, dot, length, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import (
    Floats,
    Floats1,
    Floats2,
    Indices,
    Indices1,
    Indices2,
    Ints,
    Ints1,
    Mask,
    Singles,
)
from gabarites.loading.stance.standing import Stance, Standing
from gabarites.loading.wheels.figures import Profile, profile_of
from gabarites.loading.wheels.parts import BODY, WheelParts
from gabarites.vehicle.wheels import Steering, Wheel, steering_of

_LARGEST_UV = 1e9  # keeps a wild texture coordinate finite in single precision

_CREASE = math.cos(math.radians(35))
_CREASE_WITHIN_A_GROUP = math.cos(math.radians(65))
_EDGE_ON = 0.02  # a normal whose cosine with its face's is less than this is missing or broken
_MOST_NEIGHBOURS = 64  # round the hub of a great fan, a sample of them will do


@dataclass(frozen=True, eq=False)
class DrawJob:
    """One indexed mesh with one material, in the standing frame.

    `uvs` have v up, and `colours` are sRGB. A job that is not `fitted` is drawn, but left out of the fit.
    """

    material: Material
    vertices: Floats
    normals: Singles
    uvs: Singles | None
    colours: Singles | None
    faces: Indices
    fitted: bool


@dataclass(frozen=True, eq=False)
class DrawnMesh:
    """The draw jobs of one shape, and all that is derived from them. A refit keeps this very object."""

    jobs: tuple[DrawJob, ...]
    rows: tuple[Ints, ...] = ()  # for each job, the rows of its triangles in the file's mesh
    parts: WheelParts | None = None  # scenery and bare shapes have none

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """Return the wheels, from the front to the rear and from left to right."""
        return self.parts.wheels if self.parts else ()

    @cached_property
    def bounds(self) -> Floats:
        """Return the lowest and highest corners of the box round the fitted parts, or else round all."""
        return bounds_of(np.vstack([job.vertices for job in self.fitted_jobs or self.jobs]))

    @cached_property
    def size(self) -> Floats:
        """Return the width, height and length of the fitted parts."""
        return np.ptp(self.bounds, axis=0)

    @cached_property
    def steering(self) -> Steering:
        """Return how it turns when it is driven, here or in an engine."""
        return steering_of(self.wheels, float(self.size[2]))

    @property
    def triangles(self) -> tuple[Floats, Indices]:
        """Return the vertices and faces of all the draw jobs, as one mesh."""
        return joined(self.jobs)

    @property
    def fitted_jobs(self) -> tuple[DrawJob, ...]:
        """Return the draw jobs that are not left out of the fit."""
        return tuple(job for job in self.jobs if job.fitted)

    @property
    def chassis_jobs(self) -> tuple[DrawJob, ...]:
        """Return the fitted draw jobs without the wheels, whether those are loose or fused."""
        return self.only(self.parts.chassis).jobs if self.parts else self.fitted_jobs

    def only(self, triangles: Mask) -> "DrawnMesh":
        """Return a mesh, with no wheels, of those of its triangles that are marked in the file's mesh."""
        jobs, kept = [], []
        for job, rows in zip(self.jobs, self.rows):
            chosen = triangles[rows]
            if not chosen.any():
                continue
            if not chosen.all():
                job = part_of(job, *keep_used(job.faces[chosen], len(job.vertices)))
            jobs.append(job)
            kept.append(rows[chosen])
        return DrawnMesh(tuple(jobs), tuple(kept))

    @cached_property
    def bvh(self) -> BVH:
        """Return the BVH over all its triangles."""
        return kept_bvh(self, "bvh", *self.triangles)

    @cached_property
    def chassis_bvh(self) -> BVH:
        """Return the BVH over its body without the wheels."""
        return kept_bvh(self, "chassis_bvh", *joined(self.chassis_jobs))

    @cached_property
    def hull(self) -> Gabarites:
        """Return a convex hull that holds all its triangles."""
        return Gabarites.from_pieces([hull_around(self.triangles[0])])

    @cached_property
    def profile(self) -> Profile | None:
        """Return a vehicle's figures, or None if it has no wheels."""
        return profile_of(self.wheels, *joined(self.chassis_jobs)) if self.wheels else None

    @cached_property
    def without_wheels(self) -> "DrawnMesh":
        """Return the same draw jobs as one rigid body, which stand-ins of all sizes share."""
        return DrawnMesh(self.jobs)

    def owners(self) -> tuple[Indices, ...]:
        """Return, for each triangle of each job, the row of the wheel that it turns with, or `BODY`."""
        if self.parts is None:
            return tuple(np.full(len(job.faces), BODY, np.int32) for job in self.jobs)
        return tuple(self.parts.owners[rows] for rows in self.rows)


def kept_bvh(owner: object, name: str, vertices: Floats, faces: Indices) -> BVH:
    """Build the BVH of a cached property. Kernels hold its address, so that of an earlier thread stays."""
    return vars(owner).setdefault(name, build_bvh(vertices[faces]))


def build_draw_jobs(mesh: Mesh, standing: Standing, parts: WheelParts | None = None) -> DrawnMesh:
    """Split the drawn triangles by material, and by whether they are fitted, and stand them up."""
    normals = corner_normals(mesh)
    drawn = np.flatnonzero(standing.drawn)
    keys = 2 * mesh.face_materials[drawn] + ~standing.fitted[drawn]
    groups = [drawn[rows] for rows in rows_by_label(keys)]
    jobs = tuple(
        _job(mesh, chosen, normals[chosen].reshape(-1, 3), standing.stance, bool(standing.fitted[chosen[0]]))
        for chosen in groups
    )
    return DrawnMesh(jobs, tuple(groups), parts)


def _job(mesh: Mesh, chosen: Ints, normals: Singles, stance: Stance, fitted: bool) -> DrawJob:
    """Make a draw job of the chosen triangles, with a vertex for each distinct position, UV and normal."""
    material = mesh.materials[mesh.face_materials[chosen[0]]]
    corners = mesh.faces[chosen].ravel()
    corner_uvs = mesh.face_uvs[chosen].ravel()
    numbers, firsts = distinct_rows(np.column_stack([corners, corner_uvs, normals.view(np.int32)]))
    vertices = corners[firsts]

    uvs = None
    if corner_uvs.max() >= 0:
        transform = np.reshape(material.uv_transform, (2, 3))
        uvs = np.where(corner_uvs[firsts, None] >= 0, mesh.uvs[corner_uvs[firsts]], 0)
        uvs = (uvs @ transform[:, :2].T + transform[:, 2]).clip(-_LARGEST_UV, _LARGEST_UV).astype(np.float32)
    colours = None
    if mesh.colours is not None and not np.isnan(mesh.colours[vertices]).all():
        colours = np.nan_to_num(mesh.colours[vertices], nan=1.0)
        if material.base_colour == Material.base_colour:  # the grey of no material would only dim them
            material = replace(material, base_colour=WHITE)
    return DrawJob(
        material=material,
        vertices=stance.to_standing(mesh.vertices[vertices]),
        normals=normals[firsts] @ stance.axes.T.astype(np.float32),
        uvs=uvs,
        colours=colours,
        faces=numbers.reshape(-1, 3),
        fitted=fitted,
    )


def part_of(job: DrawJob, used: Mask | Indices, faces: Indices) -> DrawJob:
    """Return a draw job of only the `used` vertices, which these faces index."""
    return replace(
        job,
        vertices=job.vertices[used],
        normals=job.normals[used],
        uvs=None if job.uvs is None else job.uvs[used],
        colours=None if job.colours is None else job.colours[used],
        faces=faces,
    )


def joined(draw_jobs: Iterable[DrawJob]) -> tuple[Floats, Indices]:
    """Return the vertices and faces of the draw jobs as one mesh."""
    jobs = list(draw_jobs)
    if not jobs:
        raise GabaritesError("there are no draw jobs to measure")
    starts = np.cumsum([0] + [len(job.vertices) for job in jobs], dtype=np.int32)
    faces = np.concatenate([job.faces + start for job, start in zip(jobs, starts)])
    return np.concatenate([job.vertices for job in jobs]), faces


def corner_normals(mesh: Mesh) -> Singles:
    """Return a unit normal for each corner of each triangle, with the shape (triangles, 3, 3)."""
    facing, areas = face_normals_and_areas(mesh.vertices, mesh.faces)
    with np.errstate(all="ignore"):
        given = mesh.normals / np.linalg.norm(mesh.normals, axis=1, keepdims=True)
    # Index -1, a corner with no normal, lands on the added row.
    given = np.vstack([np.nan_to_num(given, posinf=0, neginf=0), np.zeros((1, 3), np.float32)])
    normals = given[mesh.face_normals]
    broken = np.abs(np.einsum("fcx,fx->fc", normals, facing.astype(np.float32))) < _EDGE_ON
    if broken.any():
        corners = mesh.welded_faces.ravel()
        starts = np.concatenate([[0], np.cumsum(np.bincount(corners))])
        around = np.argsort(corners, kind="stable") // 3
        facing[areas == 0] = 0, 1, 0
        _rebuild(
            mesh.welded_faces, starts, around, facing, np.sqrt(areas), mesh.face_smoothing, broken, normals
        )
    return normals


@kernel(KernelGroup.LOAD)
def _rebuild(
    faces: Indices2,
    starts: Ints1,
    around: Ints1,
    facing: Floats2,
    weights: Floats1,
    groups: Indices1,
    broken: Annotated[Mask, 2],
    normals: Annotated[Singles, 3],
) -> None:
    """Set each broken corner's normal to the weighted mean of the faces round its vertex.

    Only faces of the corner's smoothing group, and on its side of any crease, count. The faces round
    vertex v are `around[starts[v] : starts[v + 1]]`.
    """
    for face in range(len(faces)):
        own = vector_at(facing, face, 0)
        group = groups[face]
        crease = _CREASE if group == NO_SMOOTHING_GROUP else _CREASE_WITHIN_A_GROUP
        for corner in range(3):
            if not broken[face, corner]:
                continue
            total = (0.0, 0.0, 0.0)
            at, end = starts[faces[face, corner]], starts[faces[face, corner] + 1]
            stride = 1 + (end - at) // _MOST_NEIGHBOURS
            while group != FLAT and at < end:
                other = around[at]
                theirs = vector_at(facing, other, 0)
                cosine = dot(own, theirs)
                # A neighbour that faces almost the opposite way is the same surface, wound wrongly.
                if groups[other] == group and (cosine > crease or cosine < -_CREASE):
                    total = along(total, theirs, weights[other] if cosine > 0 else -weights[other])
                at += stride
            if length(total) == 0:
                total = own
            for axis in range(3):
                normals[face, corner, axis] = total[axis] / length(total)
