"""Reads a file of any mesh format."""

from dataclasses import replace
from pathlib import Path

from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.obj.reader import read_obj
from gabarites.formats.surfaces import assembled, refusing_damage
from gabarites.late_imports import imported

# The module and the function that read each format. A module is imported only when a file needs it.
_READERS = {
    ".glb": ("gltf.reader", "read_gltf"),
    ".gltf": ("gltf.reader", "read_gltf"),
    ".fbx": ("fbx", "read_fbx"),
    ".dae": ("collada", "read_collada"),
    ".3ds": ("collada", "read_3ds"),
    ".ply": ("ply", "read_ply"),
    ".stl": ("stl_and_in_memory", "read_stl"),
}


def read_mesh(path: Path, log: ReadingLog) -> Mesh:
    """Read a mesh file with the reader that its suffix names."""
    suffix = path.suffix.lower()
    if suffix == ".obj":
        return read_obj(path, log)
    module, function = _READERS[suffix]
    read = getattr(imported(f"gabarites.formats.{module}"), function)
    with refusing_damage(path):
        mesh = assembled(path, read(path, log))
    return replace(mesh, part_aliases=log.part_aliases, nodes=tuple(log.nodes))
