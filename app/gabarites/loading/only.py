"""Applies `--only`, which loads some parts of a file alone, or one vehicle of a pack."""

import re
from dataclasses import replace

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.mesh.topology import keep_used
from gabarites.kernels.types import Indices, Mask
from gabarites.loading.options import LoadOptions
from gabarites.loading.selection import faces_matching, listed, select_faces
from gabarites.loading.stance.packs import Vehicle, vehicles_of
from gabarites.loading.stance.survey import survey_mesh

_NUMBERED = re.compile(r"(?i)vehicle#([0-9]{1,9})")


def vehicles_in(source: SourceFile) -> tuple[Vehicle, ...]:
    """Return the vehicles of a file that holds several, and else (). This surveys the whole mesh."""
    return vehicles_of(source.mesh, _pack(source))


def chosen_by(source: SourceFile, options: LoadOptions) -> SourceFile:
    """Return the file as it would be if it held nothing but what `only` names."""
    if not options.only:
        return source
    mesh = source.mesh
    numbered = {each: _NUMBERED.fullmatch(each) for each in options.only if each not in mesh.part_names}
    numbers = [int(match[1]) for match in numbered.values() if match]
    chosen, misses = faces_matching(mesh, "--only", [each for each in options.only if not numbered.get(each)])
    if numbers:
        pack = _pack(source)
        count = max(int(pack.max()) + 1, 1) if pack is not None else 1
        if pack is None or not 1 <= min(numbers) <= max(numbers) <= count:
            holds = "no pack of vehicles" if pack is None else f"only vehicle#1 to vehicle#{count}"
            raise GabaritesError(f"{source.path}: --only names a vehicle by its number, but it holds {holds}")
        chosen |= np.isin(pack + 1, numbers)
    if not chosen.any():
        patterns = " ".join(options.only)
        raise GabaritesError(f"{source.path}: --only {patterns} matches none of {listed(mesh.part_names)}")
    warnings = tuple(plain(f"{source.path.name}: {text}") for text in misses)
    return source._replace(
        mesh=_part_of(mesh, chosen), rows=np.flatnonzero(chosen), warnings=source.warnings + warnings
    )


def _pack(source: SourceFile) -> Indices | None:
    return survey_mesh(source, select_faces(source, LoadOptions()).present).pack


def _part_of(mesh: Mesh, chosen: Mask) -> Mesh:
    """Return a mesh of the marked triangles, with only the vertices, parts and materials that they use."""
    used, faces = keep_used(mesh.faces[chosen], len(mesh.vertices))
    parts, face_parts = np.unique(mesh.face_parts[chosen], return_inverse=True)
    materials, face_materials = np.unique(mesh.face_materials[chosen], return_inverse=True)
    return replace(
        mesh,
        vertices=mesh.vertices[used],
        faces=faces,
        part_names=tuple(mesh.part_names[part] for part in parts),
        face_parts=face_parts.astype(np.int32),
        materials=tuple(mesh.materials[material] for material in materials),
        face_materials=face_materials.astype(np.int32),
        face_smoothing=mesh.face_smoothing[chosen],
        face_uvs=mesh.face_uvs[chosen],
        face_normals=mesh.face_normals[chosen],
        face_links=None if mesh.face_links is None else mesh.face_links[chosen],
        colours=None if mesh.colours is None else mesh.colours[used],
        face_nodes=None if mesh.face_nodes is None else mesh.face_nodes[chosen],
    )
