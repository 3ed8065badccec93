"""Finds the models in a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from gabarites.assets import built_in_or

MODEL_SUFFIXES = (".obj", ".glb", ".gltf", ".fbx", ".dae", ".3ds", ".stl", ".ply")
_UNREAD_SUFFIXES = (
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


def models_in(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Return the paths, with each folder replaced by the models in it at any depth, sorted.

    Files pass through, and so does a folder with no models, so that loading it can say what is wrong.
    """
    named = [built_in_or(os.fspath(path), Path()) for path in paths]
    return [model for path in named for model in _files_under(path, MODEL_SUFFIXES) or [path]]


def passed_over(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    """Return a warning for each model in these folders whose format is not read."""
    files = (file for path in paths for file in _files_under(Path(path), _UNREAD_SUFFIXES))
    return [f"{file}: passed over, as {file.suffix} files are not read; export it as GLB" for file in files]


def _files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        # macOS leaves a ._car.obj beside every car.obj in an archive.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(suffixes)]
    return sorted(found)
