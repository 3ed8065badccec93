"""Reads a model file of any format that is known."""

import os
from pathlib import Path
from typing import NamedTuple

from gabarites.assets import built_in_or
from gabarites.errors import GabaritesError, plain
from gabarites.formats import limits
from gabarites.formats.folders import MODEL_SUFFIXES
from gabarites.formats.gltf.reader import read_gltf
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.obj.reader import read_obj
from gabarites.formats.ply import read_ply
from gabarites.formats.stl import read_stl
from gabarites.formats.surfaces import assembled, refusing_damage

_FORMATS = "OBJ, GLB, glTF, STL or PLY"
_ADVICE = {
    ".mtl": "this is a material library; open the OBJ beside it",
    ".blend": "in Blender, use File > Export > glTF 2.0 or Wavefront OBJ",
    **dict.fromkeys((".zip", ".rar", ".7z", ".gz", ".tar"), f"unpack it and open the {_FORMATS} inside"),
}


class Source(NamedTuple):
    """A model as its files give it. `path` is as the caller spelled it; `files` are absolute."""

    path: Path
    mesh: Mesh
    warnings: tuple[str, ...]
    files: tuple[Path, ...]


def read_model(path: Path) -> Source:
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
            reader = read_ply if suffix == ".ply" else read_gltf
            mesh = assembled(path, read_stl(path) if suffix == ".stl" else reader(path, log))
    return Source(path, mesh, tuple(map(plain, log.warnings)), tuple(dict.fromkeys(log.files)))


def absolute(path: Path) -> Path:
    """With links among its folders followed, but its own name kept."""
    return Path(os.path.realpath(path.parent)) / path.name
