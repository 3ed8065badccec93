"""Reads a model file of any format that is known."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.assets import built_in_or
from gabarites.errors import GabaritesError, plain
from gabarites.formats import limits
from gabarites.formats.archive import self_contained, unpacked_models
from gabarites.formats.folders import ARCHIVE_SUFFIXES, DESCRIPTION_SUFFIXES, MODEL_SUFFIXES
from gabarites.formats.mesh import (
    CollisionShape,
    Convention,
    FileJoint,
    Gltf,
    IgnoredShape,
    Mesh,
    ReadingLog,
    UnreadPart,
)
from gabarites.formats.mesh_files import read_mesh
from gabarites.formats.stl_and_in_memory import is_trimesh, read_trimesh
from gabarites.formats.surfaces import assembled, paint_inner_faces
from gabarites.formats.textures import content_of
from gabarites.kernels.types import Ints
from gabarites.late_imports import imported

_FORMATS = "OBJ, GLB, glTF, FBX, DAE, 3DS, STL or PLY"
_ADVICE = {
    ".mtl": "this is a material library; open the OBJ beside it",
    ".scn": "in Godot, save the scene as .tscn",
    ".blend": "in Blender, use File > Export > glTF 2.0 or Wavefront OBJ",
    **dict.fromkeys((".rar", ".7z", ".gz", ".tar"), f"unpack it and open the {_FORMATS} inside"),
}


class _Signature(NamedTuple):
    """How a kind of file begins, the suffixes that it should have, and what to say if it has another."""

    start: bytes
    suffixes: tuple[str, ...]
    words: str


_SIGNATURES = (
    _Signature(rb"glTF", (".glb", ".gltf"), "a GLB file; rename it to end in .glb"),
    _Signature(rb"Kaydara FBX|; FBX", (".fbx",), "an FBX file; rename it to end in .fbx"),
    _Signature(rb"PK\x03\x04", ARCHIVE_SUFFIXES, "a zip archive; rename it to end in .zip"),
    _Signature(rb"Rar!|7z\xbc\xaf|\x1f\x8b", (), "a RAR, 7z or gzip archive; unpack it"),
    _Signature(rb"BLENDER", (), "a BLEND file; export it as GLB"),
    _Signature(rb"(?i)\s*<(!doctype html|html)", (), "a web page; download the raw file instead"),
)
_SIGNATURE_BYTES = 256
_MOST_TRIED = 20  # of the models in an archive
_MOST_NAMED = 5  # in a warning


class Likeness(IntEnum):
    """How much a model in an archive is like the thing that is wanted."""

    NONE = 0
    POSSIBLE = 1
    CERTAIN = 2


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
    collider_parts: frozenset[str] = frozenset()  # those helpers that the file marks as collision shapes
    unread: tuple[UnreadPart, ...] = ()
    ignored_shapes: tuple[IgnoredShape, ...] = ()
    joints: tuple[FileJoint, ...] = ()
    root_link: str = ""  # the name of the link that no joint moves
    gltf: Gltf | None = None  # the file itself, if it is one
    rows: Ints | None = None  # of the mesh's triangles among the file's, if it has only some of those

    @property
    def outside_files(self) -> tuple[Path, ...]:
        """Return those of the files that lie outside the model's folder."""
        return tuple(file for file in self.files if not file.is_relative_to(self.files[0].parent))


def read_model(path: Path, judge: Callable[[SourceFile], Likeness] = lambda _: Likeness.NONE) -> SourceFile:
    """Read a model file with the reader that its suffix names. `judge` chooses among an archive's models."""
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
    try:
        if suffix in ARCHIVE_SUFFIXES:
            return _read_archive(path, judge)
        log = ReadingLog(files=[absolute(path)])
        read = read_mesh
        if suffix in DESCRIPTION_SUFFIXES:
            read = imported("gabarites.formats.descriptions.reading").read_description
        return _source(path, read(path, log), log)
    except GabaritesError:
        _check_signature(path)
        raise


def _check_signature(path: Path) -> None:
    """Raise an error that says what a file really is, if that is not what its suffix says."""
    with path.open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    if not start:
        raise GabaritesError(f"{path}: no faces: the file is empty")
    for signature in _SIGNATURES:
        if re.match(signature.start, start) and path.suffix.lower() not in signature.suffixes:
            raise GabaritesError(f"{path}: despite its name, this is {signature.words}")


def _read_archive(path: Path, judge: Callable[[SourceFile], Likeness]) -> SourceFile:
    """Read the model in an archive that is most like what is wanted, and name the others in a warning."""
    with unpacked_models(path) as (folder, models):
        source = _best_of(models, judge) if len(models) > 1 else read_model(models[0])
        mesh = replace(source.mesh, materials=tuple(map(self_contained, source.mesh.materials)))
        if source.gltf:
            source.gltf.images.update({index: content_of(each) for index, each in source.gltf.images.items()})
    warnings = [warning.replace(str(folder), str(path)) for warning in source.warnings]
    others = [model.relative_to(folder).as_posix() for model in models if model != source.path]
    if others:
        names = ", ".join(others[:_MOST_NAMED]) + ("..." if len(others) > _MOST_NAMED else "")
        opened = f"opened {source.path.name}, one of its {len(models)} models"
        warnings.insert(0, plain(f"{path.name}: {opened}; unpack it to open the others ({names})"))
    return source._replace(path=path, mesh=mesh, warnings=tuple(warnings), files=(absolute(path),))


def _best_of(models: list[Path], judge: Callable[[SourceFile], Likeness]) -> SourceFile:
    """Read the first of these models that the judge likes best, or the largest if it likes none."""
    best = None
    best_merit = (Likeness.NONE, -1.0)
    failure = None
    for model in models[:_MOST_TRIED]:
        try:
            source = read_model(model)
            likeness = judge(source)
        except GabaritesError as error:
            failure = failure or error
            continue
        if likeness == Likeness.CERTAIN:
            return source
        merit = likeness, 0.0 if likeness else float(np.ptp(source.mesh.vertices, axis=0).max())
        if merit > best_merit:
            best = source
            best_merit = merit
    if failure and best_merit[0] == Likeness.NONE:  # the damaged one may well be the one that is wanted
        raise failure
    assert best
    return best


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
    paint_inner_faces(mesh)
    return SourceFile(
        path=path,
        mesh=mesh,
        warnings=tuple(map(plain, log.warnings)),
        files=tuple(dict.fromkeys(log.files)),
        convention=log.convention,
        helpers=frozenset(log.helpers),
        collision_shapes=tuple(log.collision_shapes),
        is_description=log.is_description,
        collider_parts=frozenset(log.collider_parts),
        unread=tuple(dict.fromkeys(log.unread)),
        ignored_shapes=tuple(log.ignored_shapes),
        joints=tuple(log.joints),
        root_link=log.root_link,
        gltf=log.gltf,
    )


def absolute(path: Path) -> Path:
    """Return the absolute path, with links among its folders followed but its own name kept."""
    return Path(os.path.realpath(path.parent)) / path.name
