"""How a scene file names the files of its models."""

import os
from pathlib import Path

from gabarites.assets import BUILT_IN, MODELS, built_in_or
from gabarites.errors import GabaritesError
from gabarites.formats.reading import absolute


def folder_of(scene_path: Path) -> Path:
    """Return the folder that a scene's paths start from. For a link, it is that of the file itself."""
    return Path(os.path.realpath(scene_path)).parent


def model_path(text: str, folder: Path) -> Path:
    """Return the absolute path of a model that a scene file in this folder names."""
    return absolute(built_in_or(text, folder))


def model_text(model: Path, folder: Path) -> str:
    """Return the name by which a scene file in this folder finds a model again."""
    model = absolute(model)
    if model.is_relative_to(MODELS):
        return BUILT_IN + model.relative_to(MODELS).as_posix()
    try:
        text = Path(os.path.relpath(model, folder)).as_posix()
    except ValueError:  # on another Windows drive
        return model.as_posix()
    if "\\" in text:
        raise GabaritesError(f"a scene file cannot name {model}: it reads a backslash as the end of a folder")
    return text
