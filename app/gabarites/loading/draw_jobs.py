"""Splits a mesh into draw jobs: one material each, one index for each vertex."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.material import WHITE, Material
from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.topology import distinct_rows
from gabarites.kernels.types import Floats, Indices, Ints, Singles
from gabarites.loading.normals import corner_normals
from gabarites.loading.stance.standing import Stance, Standing


@dataclass(frozen=True, eq=False)
class DrawJob:
    """In the standing frame. `uvs` have v up, `colours` are sRGB, and excluded parts are not `fitted`."""

    material: Material
    vertices: Floats
    normals: Singles
    uvs: Singles | None
    colours: Singles | None
    faces: Indices
    fitted: bool


@dataclass(frozen=True, eq=False)
class DrawnMesh:
    """The draw jobs of one shape. A refit keeps this very object, so it is the key to caches about a mesh."""

    jobs: tuple[DrawJob, ...]


def build_draw_jobs(mesh: Mesh, standing: Standing) -> tuple[DrawJob, ...]:
    normals = corner_normals(mesh)
    drawn = np.flatnonzero(standing.drawn)
    keys = 2 * mesh.face_materials[drawn] + ~standing.fitted[drawn]
    order = np.argsort(keys, kind="stable")
    return tuple(
        _job(mesh, chosen, normals[chosen].reshape(-1, 3), standing.stance, bool(standing.fitted[chosen[0]]))
        for chosen in np.split(drawn[order], np.flatnonzero(np.diff(keys[order])) + 1)
    )


def _job(mesh: Mesh, chosen: Ints, normals: Singles, stance: Stance, fitted: bool) -> DrawJob:
    material = mesh.materials[mesh.face_materials[chosen[0]]]
    corners, corner_uvs = mesh.faces[chosen].ravel(), mesh.face_uvs[chosen].ravel()
    numbers, firsts = distinct_rows(np.column_stack([corners, corner_uvs, normals.view(np.int32)]))
    vertices = corners[firsts]

    uvs = None
    if corner_uvs.max() >= 0:
        transform = np.reshape(material.uv_transform, (2, 3))
        uvs = np.where(corner_uvs[firsts, None] >= 0, mesh.uvs[corner_uvs[firsts]], 0)
        uvs = (uvs @ transform[:, :2].T + transform[:, 2]).clip(-1e9, 1e9).astype(np.float32)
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


def joined(draw_jobs: Iterable[DrawJob]) -> tuple[Floats, Indices]:
    jobs = list(draw_jobs)
    if not jobs:
        raise GabaritesError("there are no draw jobs to measure")
    starts = np.cumsum([0] + [len(job.vertices) for job in jobs], dtype=np.int32)
    faces = np.concatenate([job.faces + start for job, start in zip(jobs, starts)])
    return np.concatenate([job.vertices for job in jobs]), faces
