"""Makes the outer material show where a face is doubled back to back, as SketchUp writes two-sided faces.

Meshes are drawn from both sides, so the two would fight for the same pixels. The inner face is given the
outer's look, and stays in the mesh.
"""

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.topology import connected_components, distinct_rows
from gabarites.kernels.types import Indices, Ints


def paint_inner_faces(mesh: Mesh) -> None:
    """Give the inner face of each doubled pair the material and texture coordinates of the outer one."""
    if len(mesh.materials) < 2:
        return
    first, second = _back_to_back(mesh)
    if (mesh.face_materials[first] == mesh.face_materials[second]).all():
        return
    faces = mesh.welded_faces
    doubled = np.concatenate([first, second])
    sheets = _sheets(faces[doubled])
    # The volume that a sheet encloses with the mesh's middle is positive if the sheet faces outwards.
    middle = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    volumes = np.bincount(sheets, np.linalg.det(mesh.vertices[faces[doubled]] - middle))
    is_first_outer = volumes[sheets[: len(first)]] >= 0
    outer = np.where(is_first_outer, first, second)
    inner = np.where(is_first_outer, second, first)
    same_corners = (faces[inner][:, :, None] == faces[outer][:, None, :]).argmax(axis=2)
    mesh.face_materials[inner] = mesh.face_materials[outer]
    mesh.face_uvs[inner] = np.take_along_axis(mesh.face_uvs[outer], same_corners, axis=1)


def _back_to_back(mesh: Mesh) -> tuple[Ints, Ints]:
    """Return the pairs of triangles of one part that have the same corners, wound opposite ways."""
    faces = mesh.welded_faces
    numbers, firsts = distinct_rows(
        np.column_stack([np.sort(faces, axis=1), mesh.face_parts]).astype(np.int32)
    )
    second = np.flatnonzero(firsts[numbers] != np.arange(len(faces)))
    first = firsts[numbers[second]].astype(np.int64)
    are_opposite = _rising_edges(faces[first]) + _rising_edges(faces[second]) == 3
    return first[are_opposite], second[are_opposite]


def _rising_edges(faces: Indices) -> Ints:
    """Count each triangle's edges that run to a higher vertex: two for one winding, and one for the other."""
    return (faces < np.roll(faces, -1, axis=1)).sum(axis=1)


def _sheets(faces: Indices) -> Indices:
    """Number the connected surfaces that face one way. The second half of `faces` is the first, reversed.

    Each edge inside a doubled surface is run along twice each way, and joins a face to the one that runs
    back along it without being its twin. The borders of a surface, and edges where more meet, join nothing.
    """
    count = len(faces)
    starts = faces.ravel()
    ends = np.roll(faces, -1, axis=1).ravel()
    edges, _ = distinct_rows(np.column_stack([np.minimum(starts, ends), np.maximum(starts, ends)]))
    pairs = np.arange(3 * count) // 3 % (count // 2)
    lowest_pair = np.full(edges.max() + 1, count)
    np.minimum.at(lowest_pair, edges, pairs)
    sides = (starts < ends) == (pairs == lowest_pair[edges])
    joints = np.where(np.bincount(edges)[edges] == 4, 2 * edges + sides, 6 * count + np.arange(3 * count))
    return connected_components(joints.reshape(-1, 3).astype(np.int32))
