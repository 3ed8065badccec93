"""Reads and writes the sidecar, NAME.gabarites.toml, which keeps a model's settings beside its file."""

import contextlib
import glob
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from gabarites.errors import GabaritesError, plain
from gabarites.files import Permit, save, unless_as_seen
from gabarites.formats.reading import SourceFile
from gabarites.loading.model import Loaded, Model
from gabarites.loading.options import LoadOptions
from gabarites.loading.resaving import FRAME_OPTIONS, Landmarks, landmarks_in, landmarks_of, move_to
from gabarites.loading.settings import SETTINGS_KEYS, Settings, options_in, settings_in
from gabarites.toml_file import Document, Table, read_toml, toml_content

_SUFFIX = ".gabarites.toml"


def sidecar_path(model_path: str | os.PathLike[str]) -> Path:
    """Return the path of a model's sidecar, whether or not it exists.

    For car.glb it is car.gabarites.toml, or car.glb.gabarites.toml if a car.obj has taken the shorter name.
    """
    model = Path(model_path)
    short = _as_spelled(model.parent, model.stem)
    full = _as_spelled(model.parent, model.name)
    if _exists(full):
        return full
    owner = _read(short).top.path_text("model") if _exists(short) else None
    suffix = Path(owner).suffix if owner else model.suffix
    is_taken = suffix.lower() != model.suffix.lower() and _exists(model.with_suffix(suffix))
    return full if is_taken else short


def _as_spelled(folder: Path, stem: str) -> Path:
    """Return the path of the sidecar of this stem, with its suffix in the letter case that it has on disk."""
    usual = folder / (stem + _SUFFIX)
    if _exists(usual):
        return usual
    any_case = "".join(f"[{letter}{letter.upper()}]" for letter in _SUFFIX)
    found = glob.glob(glob.escape(stem) + any_case, root_dir=folder)  # noqa: PTH207 (it ignores a bad folder)
    return folder / min(found) if found else usual


def save_sidecar(model: Model, permit: Permit, seen: bytes | None) -> Path:
    """Write the model's settings to its sidecar, keeping the comments there, and return its path.

    `seen` is what the sidecar held when the model was read: one that has changed since is not overwritten.
    """
    path = sidecar_path(model.path)
    settings = model.settings
    source = model.source
    comments = {}
    with contextlib.suppress(GabaritesError):
        comments = _read(path).comments
    options = settings.options.stored()
    said = {name: options[name] for name in FRAME_OPTIONS if name in options}
    landmarks = landmarks_of(source.mesh).stored() | said
    top = {"model": model.path.name, "mesh": source.mesh.digest, "landmarks": landmarks, **options}
    content = toml_content(path, top, settings.sections(), comments)
    save(path, content, permit.sparing(source.files), unless_as_seen(seen))
    return path


def sidecar_settings(source: SourceFile) -> Settings:
    """Return the settings that are saved beside a model, which are empty if there are none."""
    path = sidecar_path(source.path)
    if not (source.files and _exists(path)):
        return Settings(LoadOptions())
    table = _read(path).top
    saved = settings_in(table)
    if table.text("mesh") in (None, source.mesh.digest):
        return saved
    return _for_changed_mesh(saved, table, source, path.name)


def _for_changed_mesh(saved: Settings, table: Table, source: SourceFile, name: str) -> Settings:
    """Return a sidecar's settings, moved as its mesh has been since, with a warning of the change."""
    then = table.table("landmarks", (*Landmarks._fields, *FRAME_OPTIONS))
    move = move_to(source.mesh, landmarks_in(then), saved.pieces)
    said_then = (
        replace(options_in(then), wheels=saved.options.wheels, links=saved.options.links)
        if then
        else saved.options
    )
    saved = move.of_settings(saved, said_then)
    if move.moves:
        return saved._replace(warnings=(move.warning(source.path.name, name),))
    if then is None and source.path.suffix.lower() == ".fbx":
        return saved  # FBX was once read by another library, whose meshes have other digests
    warning = f"{source.path.name} has changed since {name} was saved; check it and save again"
    return saved._replace(warnings=(plain(warning),))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on overlong names)


def _read(path: Path) -> Document:
    return read_toml(path, ("model", "mesh", "landmarks", *SETTINGS_KEYS))


def inputs_of(models: Iterable[Loaded]) -> list[Path]:
    """Return every file that went into these models, so that nothing is written over one."""
    return [path for model in models for path in (*model.files, sidecar_path(model.path))]
