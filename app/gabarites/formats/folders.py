"""Finds the models in a folder."""

import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from gabarites.assets import built_in_or
from gabarites.errors import GabaritesError
from gabarites.formats import limits

# Best first: of one model in several formats, an archive opens the one that keeps the most.
MESH_SUFFIXES = (".glb", ".gltf", ".fbx", ".obj", ".dae", ".3ds", ".ply", ".stl")
ARCHIVE_SUFFIXES = (".zip", ".zae")
DESCRIPTION_SUFFIXES = (".urdf", ".xacro", ".sdf", ".mjcf", ".xml", ".tscn")
MODEL_SUFFIXES = (*DESCRIPTION_SUFFIXES, *MESH_SUFFIXES, *ARCHIVE_SUFFIXES)
UNREAD_SUFFIXES = (
    ".blend",
    ".max",
    ".c4d",
    ".ma",
    ".mb",
    ".skp",
    ".step",
    ".stp",
    ".iges",
    ".igs",
    ".3dm",
    ".3mf",
    ".usdz",
    ".usdc",
    ".lwo",
    ".x3d",
    ".wrl",
)
# Most XML files and Godot scenes are not models. Those that are have one of these in them.
_MARKS = {
    ".xml": re.compile(rb"<worldbody\b|<(robot|sdf)\s[^<]*(name|version)="),
    ".xacro": re.compile(rb"<(link|xacro:(?!property|arg|if|unless)[\w.-]+)\b"),  # outside its macros
    ".tscn": re.compile(rb'type="(Collision(Shape|Polygon)|MeshInstance)3D"'),
}
_XACRO_MACRO = re.compile(rb"<xacro:macro\b.*?(?:</xacro:macro>|\Z)", re.DOTALL)
_XACRO_INCLUDE = re.compile(rb"""<xacro:include[^<>]*?([^/"'<>]+\.xacro)["']""")
_DESCRIPTION_FOLDERS = (
    "urdf",
    "xacro",
    "sdf",
    "mjcf",
    "robots",
)  # which lie beside the meshes in a ROS package
_MARKED_WITHIN = 20_000_000  # bytes: a scene's nodes come after all its embedded meshes


def models_in(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the paths, with each folder replaced by the models in it at any depth, sorted.

    Files pass through, and so does a folder with no models, so that loading it can say what is wrong.
    """
    named = [built_in_or(os.fspath(path), Path()) for path in paths]
    return [model for path in named for model in models_under(path) or [path]]


def models_under(folder: Path) -> list[Path]:
    """Return the models in a folder at any depth, sorted."""
    files = _files_under(folder, MODEL_SUFFIXES)
    included = {name for file in files if file.suffix.lower() == ".xacro" for name in _included_by(file)}
    return [file for file in files if file.name not in included and _may_be_a_model(file)]


def _included_by(xacro: Path) -> set[str]:
    """Return the names of the other xacro files that one includes, which are only parts of it."""
    try:
        limits.check_readable(xacro, limits.XACRO_CHARACTERS)
        return set(map(os.fsdecode, _XACRO_INCLUDE.findall(xacro.read_bytes()))) - {xacro.name}
    except GabaritesError:
        return set()


def without_meshes_of_descriptions(models: list[Path]) -> list[Path]:
    """Return these models without the meshes that are parts of a description among them.

    A part lies in the description's package, and is named in its text.
    A Godot scene may be a whole level, so only a mesh that is named after it is a part of that.
    """
    meshes = [model for model in models if model.suffix.lower() in MESH_SUFFIXES]
    parts: set[Path] = set()
    for model in models:
        if model.suffix.lower() not in DESCRIPTION_SUFFIXES or not meshes:
            continue
        try:
            with model.open("rb") as stream:
                text = stream.read(_MARKED_WITHIN)
        except OSError:
            continue
        if model.suffix.lower() == ".tscn":
            nearby = [mesh for mesh in meshes if f"{mesh.stem}-".startswith(f"{model.stem}-")]
        else:
            package = model.parent.parent if model.parent.name in _DESCRIPTION_FOLDERS else model.parent
            nearby = [mesh for mesh in meshes if mesh.is_relative_to(package)]
        is_xacro = model.suffix.lower() == ".xacro"  # whose includes and expressions name its meshes
        parts.update(mesh for mesh in nearby if is_xacro or _is_named_in(text, mesh))
    return [model for model in models if model not in parts]


def _is_named_in(text: bytes, file: Path) -> bool:
    return bool(re.search(rb"""[/\\"'>\s]""" + re.escape(os.fsencode(file.name)), text))


def _may_be_a_model(file: Path) -> bool:
    """Return False for a file whose suffix is also used for other things, and which is one of those."""
    suffix = file.suffix.lower()
    try:
        if suffix in _MARKS and file.is_file():
            with file.open("rb") as stream:
                return bool(_MARKS[suffix].search(_XACRO_MACRO.sub(b"", stream.read(_MARKED_WITHIN))))
        if suffix == ".zip" and file.is_file():
            with zipfile.ZipFile(file) as archive:
                names = (name.lower() for name in archive.namelist())
                return any(name.endswith(MODEL_SUFFIXES) and not name.endswith(".xml") for name in names)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
    return True


def passed_over(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Return a warning for each model in these folders whose format is not read."""
    files = (file for path in paths for file in _files_under(Path(path), UNREAD_SUFFIXES))
    return [f"{file}: passed over, as {file.suffix} files are not read; export it as GLB" for file in files]


def _files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        # macOS leaves a ._car.obj beside every car.obj in an archive.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(suffixes)]
    return sorted(found)
