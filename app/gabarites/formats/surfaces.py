"""Joins surfaces into one checked mesh. Every reader but that of OBJ gives surfaces."""

import contextlib
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.material import Material
from gabarites.formats.mesh import NO_SMOOTHING_GROUP, Mesh
from gabarites.geometry.arrays import bounds_of, rows_by_label
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.mesh.topology import connected_components, distinct_rows, keep_used
from gabarites.kernels.types import Floats, Indices, Ints, Mask

_MOST_QUOTED = 120  # characters of the cause, in an error


class Surface(NamedTuple):
    """Triangles of one part and one material. The optional arrays have a row for each vertex."""

    part: str
    material: Material
    vertices: Floats
    faces: Indices
    normals: Floats | None = None
    uvs: Floats | None = None
    colours: Floats | None = None
    node: int = 0  # its row in `ReadingLog.nodes`, if there are any


@contextlib.contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    """Turn the errors that a malformed file causes in its reader into our own error.

    Model files are tables that point into each other, so damage shows as a bad look-up or value.
    A lack of memory or a failed import is no fault of the file's, and is let through.
    """
    try:
        with np.errstate(all="ignore"):
            yield
    except GabaritesError:
        raise
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        struct.error,
    ) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:_MOST_QUOTED]
        raise GabaritesError(f"{path}: damaged, or not a {path.suffix[1:].upper()} file ({cause})") from error


def placed_surface(surface: Surface, matrices: Floats) -> Surface:
    """Return one surface that holds a copy of this one for each of (N, 4, 4) transforms."""
    turns = matrices[:, :3, :3]
    count = len(matrices)
    vertices = surface.vertices @ turns.transpose(0, 2, 1) + matrices[:, None, :3, 3]
    normals = None if surface.normals is None else (surface.normals @ np.linalg.pinv(turns)).reshape(-1, 3)
    faces = surface.faces + np.arange(count, dtype=np.int32)[:, None, None] * len(surface.vertices)
    uvs, colours = (
        None if rows is None else np.tile(rows, (count, 1)) for rows in (surface.uvs, surface.colours)
    )
    return surface._replace(
        vertices=vertices.reshape(-1, 3),
        faces=faces.reshape(-1, 3),
        normals=normals,
        uvs=uvs,
        colours=colours,
    )


def surfaces_of(mesh: Mesh, chosen: Mask) -> list[Surface]:
    """Split the chosen triangles of a mesh into a surface for each part and material, in the file's order."""
    rows = np.flatnonzero(chosen)
    groups, _ = distinct_rows(
        np.column_stack([mesh.face_parts[rows], mesh.face_materials[rows]]).astype(np.int32)
    )
    # Index -1, a corner with no normal or no texture coordinates, lands on the added row.
    normals = np.vstack([mesh.normals, np.full((1, 3), np.nan)])
    uvs = np.vstack([mesh.uvs, np.zeros((1, 2))])
    surfaces = []
    for group in (rows[each] for each in rows_by_label(groups)):
        corners = np.column_stack(
            [each[group].ravel() for each in (mesh.faces, mesh.face_normals, mesh.face_uvs)]
        )
        faces, firsts = distinct_rows(corners.astype(np.int32))
        vertex_rows, normal_rows, uv_rows = corners[firsts].T
        surfaces.append(
            Surface(
                part=mesh.part_names[mesh.face_parts[group[0]]],
                material=mesh.materials[mesh.face_materials[group[0]]],
                vertices=mesh.vertices[vertex_rows],
                faces=faces.reshape(-1, 3),
                normals=normals[normal_rows],
                uvs=uvs[uv_rows] if uv_rows.max() >= 0 else None,
                colours=None if mesh.colours is None else mesh.colours[vertex_rows].astype(np.float64),
            )
        )
    return surfaces


def check_indices(path: Path, faces: NDArray[Any], count: int) -> None:
    """Raise if a face uses a vertex that is not among the first `count`."""
    wrong = faces[(faces < 0) | (faces >= count)]
    if len(wrong):
        raise GabaritesError(f"{path}: a face uses vertex {wrong[0]}, which is not among the {count} given")


def assembled(path: Path, surfaces: Sequence[Surface]) -> Mesh:
    """Join surfaces into a mesh, drop its unused vertices, and check it against the limits."""
    surfaces = [surface for surface in surfaces if len(surface.faces)]
    if not surfaces:
        raise GabaritesError(f"{path}: no faces")
    counts = [len(surface.faces) for surface in surfaces]
    limits.check_count(path, sum(counts), limits.TRIANGLES, "triangles")
    for surface in surfaces:
        check_indices(path, surface.faces, len(surface.vertices))
    starts = np.cumsum([0] + [len(surface.vertices) for surface in surfaces])
    faces = np.concatenate([surface.faces + start for surface, start in zip(surfaces, starts)])
    used, faces = keep_used(faces.astype(np.int32), starts[-1])

    def gathered(name: str, width: int) -> Floats:
        """Join one per-vertex array of all the surfaces, with NaN for those that lack it."""
        given = ((getattr(surface, name), len(surface.vertices)) for surface in surfaces)
        blocks = [
            np.full((n, width), np.nan) if rows is None else rows.reshape(n, width) for rows, n in given
        ]
        return np.concatenate(blocks, dtype=np.float64)[used]

    def numbered(values: list[Any]) -> tuple[tuple[Any, ...], Indices]:
        """Return the distinct values among one for each surface, and each triangle's index into them."""
        numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
        return tuple(numbers), np.array([numbers[value] for value in values], np.int32).repeat(counts)

    vertices = gathered("vertices", 3)
    colours = gathered("colours", 3).clip(0, 1)
    usable = (np.abs(vertices) <= LARGEST).all(axis=1)
    if not usable.all():
        raise GabaritesError(f"{path}: a vertex in use is not finite: {vertices[usable.argmin()].tolist()}")
    part_names, face_parts = numbered([surface.part for surface in surfaces])
    materials, face_materials = numbered([surface.material for surface in surfaces])
    has_uvs = np.repeat([surface.uvs is not None for surface in surfaces], counts)
    return Mesh(
        vertices=vertices,
        faces=faces,
        part_names=part_names,
        face_parts=face_parts,
        materials=materials,
        face_materials=face_materials,
        face_smoothing=np.full(len(faces), NO_SMOOTHING_GROUP, np.int32),
        uvs=np.nan_to_num(gathered("uvs", 2).astype(np.float32), posinf=0, neginf=0),
        face_uvs=np.where(has_uvs[:, None], faces, np.int32(-1)),
        normals=gathered("normals", 3).astype(np.float32),
        face_normals=faces,
        colours=None if np.isnan(colours).all() else colours.astype(np.float32),
        face_nodes=np.array([surface.node for surface in surfaces], np.int32).repeat(counts),
    )


def paint_inner_faces(mesh: Mesh) -> None:
    """Give the inner face of each doubled pair the material and texture coordinates of the outer one.

    Meshes are drawn from both sides, so two faces that lie back to back would fight for the same pixels.
    """
    if len(mesh.materials) < 2:
        return
    first, second = _back_to_back(mesh)
    if (mesh.face_materials[first] == mesh.face_materials[second]).all():
        return
    faces = mesh.welded_faces
    doubled = np.concatenate([first, second])
    sheets = _sheets(faces[doubled])
    # The volume that a sheet encloses with the mesh's middle is positive if the sheet faces outwards.
    middle = bounds_of(mesh.vertices).mean(axis=0)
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
