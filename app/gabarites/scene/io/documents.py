"""Turns a scene file into a scene, and a scene back into its file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit
from gabarites.geometry.checks import unit_quaternions
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box
from gabarites.loading.model import Loaded, Model, Scenery, StandIn
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.sidecar import inputs_of
from gabarites.scene.forms import ShapeSource, gabarites_of, joints_of
from gabarites.scene.io.library import Library
from gabarites.scene.io.model_tables import NamedTable, PinnedModel, has_own_box, settings_table, shape_table
from gabarites.scene.io.scene_file import (
    TRAITS,
    HitchEntry,
    SceneFile,
    SubjectEntry,
    Viewpoint,
    read_scene_file,
    with_names,
    write_scene_file,
)
from gabarites.scene.rigs import hitch_of, joint_tilts, joint_values, set_tilt
from gabarites.scene.storage.state import SceneState
from gabarites.scene.storage.store import Store
from gabarites.scene.subject import HITCH_LIMIT, SceneSubj
from gabarites.toml_file import Comments
from gabarites.wording import UniqueNames, errors_about


@dataclass(frozen=True)
class Record:
    """What a scene file said beyond its scene, which a save must not lose."""

    entries: Mapping[SceneSubj, SubjectEntry] = field(default_factory=dict)
    named_tables: tuple[NamedTable, ...] = ()
    shape_tables: Mapping[ShapeSource, NamedTable] = field(default_factory=dict)  # by what was made of each
    comments: Comments = field(default_factory=dict)
    content: bytes | None = None  # as it was last read or written
    viewpoint: Viewpoint | None = None


def read_scene(state: SceneState, path: Path, flags: LoadOptions, library: Library) -> None:
    """Fill an empty scene from a file. Flags overrule what it says about its models, but not its scenery."""
    document = read_scene_file(path)
    state.has_ground = document.ground
    state.set_table(document.table)
    pins = defaultdict(list)
    for pinned in document.pinned:
        pins[pinned.path].append(pinned.pins)
    shapes: dict[object, ShapeSource] = {}
    load_vehicle = cache(ModelLoader(fit="classic").load_model_standard)
    entries = {}
    shape_tables = {}
    for entry in document.subjects:
        key = entry.model, entry.is_scenery, entry.box, entry.asked, entry.table, entry.drawn_as
        with errors_about(f"{path}: subject {entry.name!r}"):
            if key not in shapes and entry.drawn_as and entry.table:
                shapes[key] = load_vehicle(entry.drawn_as).standing_in_for(entry.table.gabarites())
            elif key not in shapes:
                shapes[key] = _shape_of(entry, flags, library, pins[entry.model] if entry.model else [])
            entries[_add_subject(state, shapes[key], entry)] = entry
        if entry.table and not entry.model:
            shape_tables[shapes[key]] = entry.table
    by_name = {subject.name: subject for subject in entries}
    for rig_up in _pose_joints, partial(_hitch, by_name):  # a hitch may be on a link
        for subject, entry in entries.items():
            with errors_about(f"{path}: subject {entry.name!r}"):
                rig_up(state, subject, entry)
    state.record = Record(
        entries, document.named_tables, shape_tables, document.comments, document.content, document.viewpoint
    )


def _shape_of(entry: SubjectEntry, flags: LoadOptions, library: Library, pins: list[Pins]) -> ShapeSource:
    """Load or build the shape that an entry describes."""
    if entry.model and entry.is_scenery:
        return ModelLoader.of(entry.options).load_scenery(entry.model)
    if entry.model:
        settings = entry.table.settings if entry.table else None
        is_variant = bool(entry.options.given())
        return library.load(entry.model, flags.over(entry.asked), settings, is_variant, pins)
    return entry.table.gabarites() if entry.table else Gabarites.from_box(entry.box or ())


def _add_subject(state: SceneState, shape: ShapeSource, entry: SubjectEntry) -> SceneSubj:
    subject = state.owner.add(
        shape,
        entry.position,
        rotation=entry.rotation,
        static=entry.static,
        name=entry.name,
        paint=entry.paint,
    )
    for name, value in entry.traits.items():
        setattr(subject, name, value)
    return subject


def _pose_joints(state: SceneState, subject: SceneSubj, entry: SubjectEntry) -> None:
    for name, value in entry.joints.items():
        subject.joints[name] = value
    for name, tilt in entry.tilts.items():
        quaternion = unit_quaternions(f"the tilt of {name!r}", tilt, 4)
        set_tilt(state.store, subject.index, subject.joints.number_of(name), quaternion)


def _hitch(by_name: Mapping[str, SceneSubj], _: SceneState, subject: SceneSubj, entry: SubjectEntry) -> None:
    if entry.hitch:
        to, at, kingpin, limit = entry.hitch
        if to not in by_name:
            raise GabaritesError(f"it is hitched to {to!r}, but no subject has that name")
        subject.hitch(by_name[to], at, kingpin, HITCH_LIMIT if limit is None else limit)


def _with_rigs(store: Store, entries: tuple[SubjectEntry, ...]) -> Iterator[SubjectEntry]:
    """Yield the entries, whose names are final, with their subjects' joints and hitches as they now are."""
    for row, entry in enumerate(entries):
        rests = {joint.name: joint.rest for joint in joints_of(store.source_of(row))}
        joints = {name: value for name, value in joint_values(store, row).items() if value != rests[name]}
        tilts = {name: tuple(tilt.tolist()) for name, tilt in joint_tilts(store, row).items()}
        hitch = None
        if found := hitch_of(store, row):
            tractor, (at, kingpin, limit) = found
            hitch = HitchEntry(entries[tractor].name, tuple(at.tolist()), tuple(kingpin.tolist()), limit)
        yield replace(entry, joints=joints, tilts=tilts, hitch=hitch)


def write_scene(
    state: SceneState, path: Path, library: Library, permit: Permit, objection: Objection
) -> None:
    """Write a scene to a file, with all that its earlier file said beyond it."""
    if path.suffix.lower() != ".toml" or path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"cannot write {path}: a scene's name ends in .toml, but not in .gabarites.toml")
    record = state.record or Record()
    describer = _ShapeDescriber(record, library)
    entries = []
    for row, subject in enumerate(state.subjects):
        entry = _updated(record.entries.get(subject, SubjectEntry("")), subject)
        entries.append(replace(entry, **describer.fields_for(state.store.source_of(row), entry)))
    models = [source for source in describer.described if isinstance(source, Loaded)]
    document = SceneFile(
        table=state.table,
        subjects=tuple(_with_rigs(state.store, with_names(entries))),
        ground=state.has_ground,
        viewpoint=record.viewpoint,
        named_tables=tuple(describer.tables),
        pinned=_pinned([model for model in models if isinstance(model, Model)]),
        comments=record.comments,
    )
    content = write_scene_file(path, document, permit.sparing(inputs_of(models)), objection)
    state.record = replace(record, content=content)


def _updated(entry: SubjectEntry, subject: SceneSubj) -> SubjectEntry:
    """Return an entry with the subject's present name, pose and traits."""
    paint = subject.paint
    traits = {name: np.asarray(getattr(subject, name)).tolist() for name in TRAITS}
    return replace(
        entry,
        name=subject.name,
        position=tuple(subject.position.tolist()),
        rotation=tuple(subject.rotation.tolist()),
        static=subject.static,
        paint=None if paint is None else tuple(paint.tolist()),
        traits={name: value for name, value in traits.items() if value != TRAITS[name]},
    )


def _pinned(models: list[Model]) -> tuple[PinnedModel, ...]:
    """Return the pins of each model file under each set of options."""
    found: dict[tuple[Path, LoadOptions], PinnedModel] = {}
    for model in models:
        key = model.path, model.options
        # An edited model has no searched pieces to pin, and must not hide those of its unedited twin.
        if not (key in found and model.is_edited):
            found[key] = PinnedModel(model.path, model.pinned())
    return tuple(found.values())


class _ShapeDescriber:
    """Works out, during one save, what a subject's entry must say about its shape.

    `tables` starts as all the named tables that were read, and gains those that the shapes need.
    """

    def __init__(self, record: Record, library: Library) -> None:
        self.tables = list(record.named_tables)
        self.described: dict[ShapeSource, dict[str, Any]] = {}
        self._record = record
        self._library = library
        self._names = UniqueNames({table.name or "" for table in self.tables})
        self._spoken_for: set[NamedTable] = set()

    def fields_for(self, source: ShapeSource, entry: SubjectEntry) -> dict[str, Any]:
        """Return the fields of an entry that say what its shape is. Subjects of one shape share them."""
        if source not in self.described:
            blank = {
                "model": None,
                "is_scenery": False,
                "box": None,
                "options": LoadOptions(),
                "table": None,
                "drawn_as": None,
            }
            if isinstance(source, Gabarites):
                fields = self._fields_of_bare(source, entry)
            else:
                fields = self._fields_of_model(source, entry)
            self.described[source] = blank | fields
        return self.described[source]

    def _fields_of_bare(self, gabarites: Gabarites, entry: SubjectEntry) -> dict[str, Any]:
        """Return the fields that give bare gabarites: a size for a plain box, and else a table."""
        if gabarites not in self._record.shape_tables and is_plain_box(gabarites):
            return {"box": tuple(gabarites.boxes[0].size.tolist())}
        return {"table": self._table_of_shape(gabarites, entry.name)}

    def _table_of_shape(self, source: ShapeSource, name: str) -> NamedTable:
        """Return the table that a shape was read from, or else add one for its pieces."""
        if source in self._record.shape_tables:
            return self._record.shape_tables[source]
        self.tables.append(shape_table(self._names.like(name), gabarites_of(source)))
        return self.tables[-1]

    def _fields_of_model(self, model: Loaded, entry: SubjectEntry) -> dict[str, Any]:
        """Return the fields that give this model again: its file, with options or a table of settings."""
        if isinstance(model, StandIn):
            return {"table": self._table_of_shape(model, entry.name), "drawn_as": model.path}
        if not model.files:
            raise GabaritesError(f"a scene file names its models' files, but {model.name!r} came from memory")
        if isinstance(model, Scenery):
            return {"model": model.path, "is_scenery": True, "options": model.options}
        assert isinstance(model, Model)
        typed = entry.table if entry.model == model.path else None
        if typed in self.tables:
            assert typed
            options = self._library.options_for_scene(model, typed.settings)
            if options is not None:
                self._spoken_for.add(typed)
                return {"model": model.path, "options": options, "table": typed}
        options = self._library.options_for_scene(model)
        if options is not None:
            return {"model": model.path, "options": options}
        return {"model": model.path, "table": self._table_of_edits(model, entry.name, typed)}

    def _table_of_edits(self, model: Model, name: str, typed: NamedTable | None) -> NamedTable:
        """Return a table of a model's settings. It replaces the model's old one, unless that is in use."""
        if typed is None or typed in self._spoken_for or typed not in self.tables:
            self.tables.append(settings_table(self._names.like(name), model.settings))
            return self.tables[-1]
        table = settings_table(typed.name, model.settings, typed.sections[0].place)
        self.tables[self.tables.index(typed)] = table
        return table


def is_plain_box(gabarites: Gabarites) -> bool:
    """Return whether the gabarites are just a box on the axes round the origin, which its size describes."""
    piece, *others = gabarites.pieces
    if others or not isinstance(piece, Box):
        return False
    return np.array_equal(piece.axes, np.eye(3)) and not piece.center.any() and not has_own_box(gabarites)
