"""NAME.gabarites.toml: the corrections and edited pieces kept beside a model."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from gabarites.errors import GabaritesError, plain
from gabarites.files import Permit, save, unless_as_seen
from gabarites.formats.reading import SourceFile
from gabarites.loading.model import Model, settings_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import SETTINGS_KEYS, Settings, settings_in
from gabarites.toml_file import Document, read_toml, toml_content

_SUFFIX = ".gabarites.toml"


def sidecar_path(model_path: str | os.PathLike[str]) -> Path:
    """car.gabarites.toml; or car.glb.gabarites.toml, where a car.obj beside it has taken the shorter name."""
    model = Path(model_path)
    short, full = model.with_name(model.stem + _SUFFIX), model.with_name(model.name + _SUFFIX)
    if _exists(full):
        return full
    owner = _read(short).top.path_text("model") if _exists(short) else None
    suffix = Path(owner).suffix if owner else model.suffix
    return full if suffix.lower() != model.suffix.lower() and _exists(model.with_suffix(suffix)) else short


def save_sidecar(model: Model, permit: Permit, seen: bytes | None) -> Path:
    """`seen` is what the file held when the model was read. Its comments are kept."""
    path, settings, source, comments = (
        sidecar_path(model.path),
        settings_of(model),
        model._info.source,
        {},
    )
    with contextlib.suppress(GabaritesError):
        comments = _read(path).comments
    top = {"model": model.path.name, "mesh": source.mesh.digest, **settings.options.stored()}
    content = toml_content(path, settings.version, top, settings.sections(), comments)
    save(path, content, permit.sparing(source.files), unless_as_seen(seen))
    return path


def apply_sidecar(
    source: SourceFile, explicit: LoadOptions, usual_fit: LoadOptions | None = None
) -> Settings:
    """The options in effect: `explicit`, over those saved beside the model, over the defaults.

    `usual_fit` stands in for the defaults, unless what is saved speaks of the fit.
    """
    path = sidecar_path(source.path)
    if not (source.files and _exists(path)):
        return Settings(explicit.over(usual_fit or LoadOptions()).filled())
    table = _read(path).top
    saved = settings_in(table)
    if usual_fit and not (
        saved.pieces or saved.options.fit or saved.options.capsules or saved.options.shapes
    ):
        saved = saved._replace(options=saved.options.over(usual_fit))
    if table.text("mesh") not in (None, source.mesh.digest):
        warning = f"{source.path.name} has changed since {path.name} was saved; check it and save again"
        saved = saved._replace(warnings=(plain(warning),))
    return saved.under(explicit, path.name)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on overlong names)


def _read(path: Path) -> Document:
    return read_toml(path, ("model", "mesh", *SETTINGS_KEYS))


def inputs_of(models: Iterable[Model]) -> list[Path]:
    """Every file that went into these models."""
    return [path for model in models for path in (*model._info.source.files, sidecar_path(model.path))]
