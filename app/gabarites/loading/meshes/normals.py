"""Gives every corner a normal: the file's where it is sound, and otherwise one rebuilt from the shape."""

import math
from typing import Annotated

import numpy as np

from gabarites.formats.mesh import FLAT, NO_SMOOTHING_GROUP, Mesh
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.vectors import along, dot, length, vector_at
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import (
    Floats1,
    Floats2,
    Indices1,
    Indices2,
    Ints1,
    Mask,
    Singles,
)

_CREASE = math.cos(math.radians(35))
_CREASE_WITHIN_A_GROUP = math.cos(math.radians(65))
_EDGE_ON = 0.02  # a normal whose cosine with its face's is less than this is missing or broken
_MOST_NEIGHBOURS = 64  # round the hub of a great fan, a sample of them will do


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
