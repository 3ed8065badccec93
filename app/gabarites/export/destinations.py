"""Where exports go, so that they replace neither one another nor a file of the user's."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.export.collider import SIGNATURE
from gabarites.formats.text import folded

_SIGNED_WITHIN = 16_384  # bytes from the start, in every format


def is_export(path: Path) -> bool:
    """Whether Gabarites exported this file."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return SIGNATURE.encode() in stream.read(_SIGNED_WITHIN)
    except OSError:
        return False


def refuse_to_replace(path: Path, inputs: Iterable[Path]) -> None:
    if (identity := _identity(path)) is not None:
        for file in inputs:
            if _identity(file) == identity:
                raise GabaritesError(f"cannot write {path}: it would replace the input {file}")


def distinct_names(models: Sequence[Path]) -> list[str]:
    """Each model's stem; for namesakes, with the folders or else the suffix that tell them apart."""
    namesakes = defaultdict(list)
    for model in models:
        namesakes[folded(model.stem)].append(_folders(model))
    names = []
    for model in models:
        folders, others = _folders(model), namesakes[folded(model.stem)]
        shared = next((at for at, level in enumerate(zip(*others)) if len(set(level)) > 1), None)
        own = folders[min(map(len, others)) if shared is None else shared :]
        names.append("-".join([*own, model.name if others.count(folders) > 1 else model.stem]))
    return names


def destinations(models: Sequence[Path], folder: Path, suffix: str) -> list[Path]:
    """A file in `folder` for each model. Only earlier exports that are not among `models` are reused."""
    inputs, taken, paths = set(map(_identity, models)), set(), []

    def is_free(path: Path) -> bool:
        identity = _identity(path)
        return _key(path) not in taken and (identity is None or (identity not in inputs and is_export(path)))

    for name in distinct_names(models):
        endings = chain(["", ".capsules"], (f".capsules-{number}" for number in count(2)))
        paths.append(next(filter(is_free, (folder / f"{name}{ending}{suffix}" for ending in endings))))
        taken.add(_key(paths[-1]))
    return paths


def _identity(path: Path) -> tuple[int, int] | str | None:
    """The same for every link to a file and every spelling of its name; None if there is no file."""
    real = os.path.realpath(path)
    try:
        status = Path(real).stat()
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else real  # some network drives number no files


def _folders(model: Path) -> tuple[str, ...]:
    return Path(os.path.realpath(model.parent)).parts[1:]


def _key(path: Path) -> str:
    """Windows and macOS take Car and car for one file."""
    return folded(os.path.realpath(path))
