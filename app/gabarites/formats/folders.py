"""A folder stands for the models in it."""

import os
from collections.abc import Iterable
from pathlib import Path

from gabarites.assets import built_in_or

MODEL_SUFFIXES = (".obj", ".glb", ".gltf", ".stl", ".ply")


def models_in(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Folders expand to their models at any depth, sorted.

    Files pass through, and so does a folder with no models, so that loading it can say what is wrong.
    """
    named = [built_in_or(os.fspath(path), Path()) for path in paths]
    return [model for path in named for model in _models_under(path) or [path]]


def _models_under(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        # macOS leaves a ._car.obj beside every car.obj in an archive.
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__MACOSX"]
        found += [
            Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(MODEL_SUFFIXES)
        ]
    return sorted(found)
