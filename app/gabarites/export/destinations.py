"""Where exports go, so that they replace neither one another nor a file of the user's."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain, count, takewhile
from pathlib import Path

from gabarites.export.seals import is_export, objection_to
from gabarites.files import identity, is_read_only
from gabarites.formats.folders import models_in
from gabarites.formats.text import folded


def distinct_names(models: Sequence[Path]) -> list[str]:
    """Each model's stem; for namesakes, with the folders or else the suffix that tell them apart."""
    homes, namesakes = (
        [_folders(model) for model in models],
        defaultdict[str, Counter[tuple[str, ...]]](Counter),
    )
    for model, home in zip(models, homes):
        namesakes[folded(model.stem)][home] += 1
    shared = {
        stem: sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, zip(*each)))
        for stem, each in namesakes.items()
    }
    return [
        "-".join([*home[shared[stem] :], model.name if namesakes[stem][home] > 1 else model.stem])
        for model, home in zip(models, homes)
        for stem in [folded(model.stem)]
    ]


def destinations(models: Sequence[Path], folder: Path, suffix: str, force: bool = False) -> list[Path]:
    """A file in `folder` for each model: the first of its names that is free, or holds its own export."""
    inputs, taken, paths = set(map(identity, models)), set(), []

    def is_free(model: Path, path: Path) -> bool:
        if _key(path) in taken or not os.path.lexists(path):
            return _key(path) not in taken
        return identity(path) not in inputs and (
            force or not (objection_to(model, path) or is_read_only(path))
        )

    for model, name in zip(models, distinct_names(models)):
        endings = chain(["", ".capsules"], (f".capsules-{number}" for number in count(2)))
        paths.append(
            next(filter(partial(is_free, model), (folder / f"{name}{ending}{suffix}" for ending in endings)))
        )
        taken.add(_key(paths[-1]))
    return paths


def _folders(model: Path) -> tuple[str, ...]:
    return Path(os.path.realpath(model.parent)).parts[1:]


def _key(path: Path) -> str:
    """Windows and macOS take Car and car for one file."""
    return folded(os.path.realpath(path))


def models_to_export(files: list[Path]) -> list[Path]:
    """Exports that an earlier run left in a folder are not models, unless they are asked for by name."""
    return [
        path
        for file in files
        for path in [model for model in models_in([file]) if not is_export(model)] or [file]
    ]
