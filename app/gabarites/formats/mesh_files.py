"""Reads a file of any mesh format."""

from dataclasses import replace
from pathlib import Path

from gabarites.formats.collada import read_3ds, read_collada
from gabarites.formats.fbx import read_fbx
from gabarites.formats.gltf.reader import read_gltf
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.obj.reader import read_obj
from gabarites.formats.ply import read_ply
from gabarites.formats.surfaces import assembled, refusing_damage
from gabarites.formats.through_trimesh import read_stl

_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".fbx": read_fbx,
    ".dae": read_collada,
    ".3ds": read_3ds,
    ".ply": read_ply,
    ".stl": read_stl,
}


def read_mesh(path: Path, log: ReadingLog) -> Mesh:
    """Read a mesh file with the reader that its suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".obj":
        return read_obj(path, log)
    with refusing_damage(path):
        mesh = assembled(path, _READERS[suffix](path, log))
    return replace(mesh, part_aliases=log.part_aliases)
