"""NAME.gabarites.toml: the corrections and edited capsules kept beside a model."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.formats.reading import Source
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, making_of
from gabarites.loading.options import OPTION_NAMES, LoadOptions
from gabarites.toml_file import Table, read_toml, write_toml

_SUFFIX = ".gabarites.toml"


class Settings(NamedTuple):
    """`capsules` are edited ones, in the model file's coordinates; None where the model is to be fitted."""

    options: LoadOptions
    capsules: Floats | None
    warnings: tuple[str, ...]


def sidecar_path(model_path: str | os.PathLike[str]) -> Path:
    """car.gabarites.toml; or car.glb.gabarites.toml, where a car.obj beside it has taken the shorter name."""
    model = Path(model_path)
    short, full = model.with_name(model.stem + _SUFFIX), model.with_name(model.name + _SUFFIX)
    if _exists(full):
        return full
    owner = _read(short).path_text("model") if _exists(short) else None
    suffix = Path(owner).suffix if owner else model.suffix
    return full if suffix.lower() != model.suffix.lower() and _exists(model.with_suffix(suffix)) else short


def save_sidecar(model: Model) -> Path:
    rows = (
        making_of(model).stance.capsules_to_file(model.gabarites.array).tolist()
        if making_of(model).is_edited
        else []
    )
    path = sidecar_path(model.path)
    write_toml(
        path,
        {
            "model": model.path.name,
            "mesh": making_of(model).source.mesh.digest,
            **making_of(model).options.given(),
        },
        [("[[capsule]]", {"a": row[:3], "b": row[3:6], "radius": row[6]}) for row in rows],
    )
    return path


def apply_sidecar(source: Source, explicit: LoadOptions) -> Settings:
    """The options in effect: `explicit`, over those saved beside the model, over the defaults."""
    path = sidecar_path(source.path)
    if not _exists(path):
        return Settings(explicit.filled(), None, ())
    table = _read(path)
    saved = options_in(table)
    options = explicit.over(saved).filled()
    rows = [_capsule(entry) for entry in table.tables("capsule", ("a", "b", "radius"))]
    warnings = []
    if table.text("mesh") not in (None, source.mesh.digest):
        warnings.append(
            f"{source.path.name} has changed since {path.name} was saved; check it and save again"
        )
    if rows and not options.fits_like(saved.filled()):
        rows = []
        warnings.append(f"{path.name}: its edited capsules are set aside, as another fit was asked for")
    return Settings(options, np.array(rows) if rows else None, tuple(map(plain, warnings)))


def options_in(table: Table) -> LoadOptions:
    try:
        return LoadOptions(**{name: table.values.get(name) for name in OPTION_NAMES})
    except GabaritesError as error:
        raise table.error(str(error)) from error


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on overlong names)


def _read(path: Path) -> Table:
    return read_toml(path, ("model", "mesh", *OPTION_NAMES, "capsule"))


def _capsule(table: Table) -> list[float]:
    a, b, radius = table.numbers("a", 3), table.numbers("b", 3), table.number("radius")
    if a is None or b is None or radius is None:
        raise table.error("a capsule needs a, b and radius")
    if radius < 0:
        raise table.error(f"radius must not be negative, but is {radius}")
    return [*a, *b, radius]
