"""From a scene file to a Scene, and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box
from gabarites.loading.model import Model, is_scenery
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import Settings
from gabarites.loading.sidecar import inputs_of
from gabarites.scene.forms import ShapeSource
from gabarites.scene.io.library import Library
from gabarites.scene.io.scene_file import (
    TRAITS,
    SceneFile,
    SubjectEntry,
    Viewpoint,
    read_scene_file,
    with_names,
    write_scene_file,
)
from gabarites.scene.storage.state import SceneState
from gabarites.scene.subject import SceneSubj
from gabarites.toml_comments import Comments


@dataclass(frozen=True)
class Record:
    """What a scene file said, beyond its Scene: each subject's entry, its comments and its bytes."""

    entries: Mapping[SceneSubj, SubjectEntry] = field(default_factory=dict)
    comments: Comments = field(default_factory=dict)
    content: bytes | None = None
    viewpoint: Viewpoint | None = None


def read_scene(state: SceneState, path: Path, flags: LoadOptions, library: Library) -> None:
    """Into an empty scene. Flags overrule what the file says about its models, but not about its scenery."""
    document, entries = read_scene_file(path), {}
    state.has_ground = document.ground
    state.set_table(document.table)
    shapes: dict[object, ShapeSource] = {}
    for entry in document.subjects:
        key = entry.model, entry.is_scenery, entry.box, entry.asked, id(entry.settings)
        how = {"rotation": entry.rotation, "static": entry.static, "name": entry.name, "paint": entry.paint}
        try:
            if key not in shapes:
                shapes[key] = _shape_of(entry, flags, library)
            subject = state.owner.add(shapes[key], entry.position, **how)
            for name, value in entry.traits.items():
                setattr(subject, name, value)
        except GabaritesError as error:
            raise GabaritesError(f"{path}: subject {entry.name!r}: {error}") from error
        entries[subject] = entry
    state.record = Record(entries, document.comments, document.content, document.viewpoint)


def _shape_of(entry: SubjectEntry, flags: LoadOptions, library: Library) -> ShapeSource:
    if entry.model and entry.is_scenery:
        return ModelLoader(**entry.options.given()).load_scenery(entry.model)
    if entry.model:
        return library.load(entry.model, flags.over(entry.asked), entry.settings, bool(entry.options.given()))
    return (
        Gabarites.from_pieces(entry.settings.pieces)
        if entry.settings
        else Gabarites.from_box(entry.box or ())
    )


def write_scene(
    state: SceneState, path: Path, library: Library, permit: Permit, objection: Objection
) -> None:
    if path.suffix.lower() != ".toml" or path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"cannot write {path}: a scene's name ends in .toml, but not in .gabarites.toml")
    record, written = state.record or Record(), []
    described = {source: _described(source, library) for source in state.store.sources}
    for row, subject in enumerate(state.subjects):
        paint, traits = subject.paint, {name: np.asarray(getattr(subject, name)).tolist() for name in TRAITS}
        written.append(
            replace(
                record.entries.get(subject, SubjectEntry("")),
                name=subject.name,
                position=tuple(subject.position.tolist()),
                rotation=tuple(subject.rotation.tolist()),
                static=subject.static,
                paint=None if paint is None else tuple(paint.tolist()),
                traits={name: value for name, value in traits.items() if value != TRAITS[name]},
                **described[state.store.source_of(row)],
            )
        )
    document = SceneFile(
        state.table, with_names(written), state.has_ground, record.viewpoint, record.comments
    )
    inputs = inputs_of(source for source in described if isinstance(source, Model))
    state.record = replace(
        record, content=write_scene_file(path, document, permit.sparing(inputs), objection)
    )


def _described(source: ShapeSource, library: Library) -> dict[str, Any]:
    """The fields of an entry that say what its shape is."""
    fields = {"model": None, "is_scenery": False, "box": None, "options": LoadOptions(), "settings": None}
    if isinstance(source, Gabarites):
        if is_plain_box(source):
            return fields | {"box": tuple(source.boxes[0].size.tolist())}
        return fields | {"settings": Settings(LoadOptions(), source.pieces)}
    if not source._info.source.files:
        raise GabaritesError(f"a scene file names its models' files, but {source.name!r} came from memory")
    options, settings = (source._info.options, None) if is_scenery(source) else library.for_scene(source)
    return fields | {
        "model": source.path,
        "is_scenery": is_scenery(source),
        "options": options,
        "settings": settings,
    }


def is_plain_box(gabarites: Gabarites) -> bool:
    piece, *others = gabarites.pieces
    return (
        not others
        and isinstance(piece, Box)
        and np.array_equal(piece.axes, np.eye(3))
        and not piece.center.any()
    )
