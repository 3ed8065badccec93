"""Reads a model file of any format that is known."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.assets import built_in_or
from gabarites.errors import GabaritesError, plain
from gabarites.formats import limits
from gabarites.formats.assimp import read_with_assimp
from gabarites.formats.folders import MODEL_SUFFIXES
from gabarites.formats.gltf.reader import read_gltf
from gabarites.formats.in_memory import is_trimesh, read_trimesh
from gabarites.formats.mesh import CollisionShape, Convention, Mesh, ReadingLog
from gabarites.formats.meshing.surfaces import assembled, refusing_damage
from gabarites.formats.obj.reader import read_obj
from gabarites.formats.ply import read_ply
from gabarites.formats.stl import read_stl

_FORMATS = "OBJ, GLB, glTF, FBX, DAE, 3DS, STL or PLY"
_READERS = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".stl": read_stl,
    ".ply": read_ply,
    **dict.fromkeys((".fbx", ".dae", ".3ds"), read_with_assimp),
}
_ADVICE = {
    ".mtl": "this is a material library; open the OBJ beside it",
    ".blend": "in Blender, use File > Export > glTF 2.0 or Wavefront OBJ",
    **dict.fromkeys((".zip", ".rar", ".7z", ".gz", ".tar"), f"unpack it and open the {_FORMATS} inside"),
}


class SourceFile(NamedTuple):
    """A model as its files give it, before it is stood up.

    `path` is as the caller spelled it; `files` are absolute.
    """

    path: Path
    mesh: Mesh
    warnings: tuple[str, ...]
    files: tuple[Path, ...]
    convention: Convention
    helpers: frozenset[str]  # the parts that the file marks as not to be seen
    collision_shapes: tuple[CollisionShape, ...] = ()
    is_description: bool = False  # a URDF, SDF, MJCF or Godot scene, whose axes and metres are certain


def read_model(path: Path) -> SourceFile:
    """Read a model file with the reader that its suffix names."""
    path = built_in_or(str(path), Path())
    try:
        if path.is_dir():
            raise GabaritesError(f"{path}: a folder where a model was expected, or with no {_FORMATS} in it")
    except OSError as error:
        raise GabaritesError(f"cannot read {path}: {error.strerror}") from error
    limits.check_readable(path, limits.MODEL_BYTES)
    suffix = path.suffix.lower()
    if suffix not in MODEL_SUFFIXES:
        advice = _ADVICE.get(suffix, f"export it as {_FORMATS}")
        raise GabaritesError(f"{path}: cannot read {suffix or 'suffix-less'} files: {advice}")
    log = ReadingLog(files=[absolute(path)])
    if suffix == ".obj":
        mesh = read_obj(path, log)
    else:
        with refusing_damage(path):
            mesh = assembled(path, _READERS[suffix](path, log))
    return _source(path, mesh, log)


def read_from_memory(value: object) -> SourceFile:
    """Read a trimesh mesh or scene. It has no files, and takes its name from its metadata."""
    if not is_trimesh(value):
        raise GabaritesError(f"a model is a path, or a trimesh mesh or scene, not {type(value).__name__}")
    name = getattr(value, "metadata", {}).get("name") or "mesh"
    log = ReadingLog()
    path = Path(re.sub(r"[/\\\0]", "_", str(name)))
    with np.errstate(all="ignore"):
        return _source(path, assembled(path, read_trimesh(path, value, log)), log)


def _source(path: Path, mesh: Mesh, log: ReadingLog) -> SourceFile:
    warnings = tuple(map(plain, log.warnings))
    files = tuple(dict.fromkeys(log.files))
    shapes = tuple(log.collision_shapes)
    return SourceFile(path, mesh, warnings, files, log.convention, frozenset(log.helpers), shapes)


def absolute(path: Path) -> Path:
    """Return the absolute path, with links among its folders followed but its own name kept."""
    return Path(os.path.realpath(path.parent)) / path.name
