"""Chooses where exports go, so that they replace neither one another nor a file of the user's."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path

from gabarites.export.storing import Destination, is_export
from gabarites.files import identity, is_read_only
from gabarites.formats.folders import models_in
from gabarites.formats.text import casefolded

_Folders = tuple[str, ...]  # the names of the folders that lead to a file

_NAMELESS = ("scene.gltf", "scene.glb", "model.sdf")  # what Sketchfab and Gazebo call every model


def models_to_export(files: list[Path]) -> list[Path]:
    """List the models in some files and folders. An earlier export counts only if it is named itself."""
    paths = []
    for file in files:
        models = [model for model in models_in([file]) if not is_export(model)]
        paths += models or [file]
    return paths


def distinct_names(models: Sequence[Path]) -> list[str]:
    """Give each model a name of its own: its file's, or its folder's if all such files have one name."""
    return _distinct_stems(list(map(_titled, models)))


def _titled(model: Path) -> Path:
    """Return a path whose stem says which model this is, as red_car.gltf does for red_car/scene.gltf."""
    folder = Path(os.path.realpath(model.parent))
    is_nameless = model.name.lower() in _NAMELESS and folder.name
    return folder.with_name(folder.name + model.suffix) if is_nameless else model


def _distinct_stems(models: Sequence[Path]) -> list[str]:
    """Name each model by its stem. Namesakes also get the folders, or else the suffix, that differ."""
    homes = [_folders(model) for model in models]
    namesakes = defaultdict[str, Counter[_Folders]](Counter)
    for model, home in zip(models, homes):
        namesakes[casefolded(model.stem)][home] += 1
    shared = {stem: _common_depth(each) for stem, each in namesakes.items()}
    names = []
    for model, home in zip(models, homes):
        stem = casefolded(model.stem)
        own = model.name if namesakes[stem][home] > 1 else model.stem
        names.append("-".join([*home[shared[stem] :], own]))
    return names


def destinations(models: Sequence[Path], folder: Path, suffix: str, force: bool = False) -> list[Path]:
    """Choose a file in `folder` for each model: the first of its names that is free or is its own export."""
    inputs = set(map(identity, models))
    taken: set[str] = set()

    def is_free(model: Path, path: Path) -> bool:
        if _key(path) in taken:
            return False
        if not os.path.lexists(path):
            return True
        if identity(path) in inputs:
            return False
        return force or not (Destination(folder, model).objection(path) or is_read_only(path))

    paths = []
    for model, name in zip(models, _distinct_stems(models)):
        candidates = (folder / f"{stem}{suffix}" for stem in _stems(name))
        path = next(each for each in candidates if is_free(model, each))
        taken.add(_key(path))
        paths.append(path)
    return paths


def _stems(name: str) -> Iterator[str]:
    """Yield the names that an export may take, best first and without end."""
    yield name
    yield f"{name}.capsules"
    for number in count(2):
        yield f"{name}.capsules-{number}"


def _folders(model: Path) -> _Folders:
    return Path(os.path.realpath(model.parent)).parts[1:]


def _common_depth(homes: Iterable[_Folders]) -> int:
    """Return how many folders all these paths start with."""
    return len(os.path.commonprefix(list(homes)))  # noqa: RUF071 (these are tuples of names, not strings)


def _key(path: Path) -> str:
    """Return what identifies a path on any system: Windows and macOS take Car and car for one file."""
    return casefolded(os.path.realpath(path))
