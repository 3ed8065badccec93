"""Reads and writes a scene file as plain data, without loading its models."""

import math
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit, save
from gabarites.geometry.checks import unit_quaternions
from gabarites.geometry.transforms import yaw_of, yaw_rotations
from gabarites.kernels.types import Quaternion, Vector
from gabarites.loading.options import OPTION_KEYS, LoadOptions
from gabarites.loading.scenery import SCENERY_OPTIONS
from gabarites.loading.settings import options_in
from gabarites.scene.io.model_tables import (
    NamedTable,
    PinnedModel,
    model_path,
    model_text,
    pinned_sections,
    read_named_tables,
    read_pinned_tables,
)
from gabarites.toml_file import Comments, Section, Table, folder_of, read_toml, toml_content
from gabarites.wording import UniqueNames

# What else a subject may be given, with the value that it has if it is not.
TRAITS: dict[str, Any] = {
    "velocity": [0, 0, 0],
    "angular_velocity": [0, 0, 0],
    "mass": 1,
    "restitution": 0.5,
    "reaction": "push",
    "layer": 1,
    "mask": -1,
}
_TOP_KEYS = ("table", "ground", "camera", "subject", "settings", "shape", "pinned")
_SHAPE_KEYS = ("model", "box", "scenery", "shape")  # a subject has exactly one of these
_POSE_KEYS = ("position", "yaw", "rotation")
_DETAIL_KEYS = ("settings", "drawn_as", *OPTION_KEYS)  # each goes with one kind of shape
_RIG_KEYS = ("joints", "tilts", "hitch")
_SUBJECT_KEYS = ("name", *_SHAPE_KEYS, *_POSE_KEYS, "static", "paint", *_DETAIL_KEYS, *TRAITS, *_RIG_KEYS)
_YAW_DECIMALS = 6


class HitchEntry(NamedTuple):
    """A subject's `hitch`: the name of its tractor, and the other arguments of `SceneSubj.hitch`."""

    to: str
    at: Vector
    kingpin: Vector
    limit: float | None = None


@dataclass(frozen=True)
class SubjectEntry:
    """One `[[subject]]`: a model or scenery (an absolute path), a solid box, or the pieces of a shape table.

    `paint` is sRGB from 0 to 1. `yaw` is the angle as typed, written back while it still gives `rotation`.
    """

    name: str
    model: Path | None = None
    box: Vector | None = None
    position: Vector = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    static: bool = False
    options: LoadOptions = field(default_factory=LoadOptions)
    paint: Vector | None = None
    yaw: float | None = None
    is_scenery: bool = False
    drawn_as: Path | None = None  # a model that is stretched to fill its shape, for the picture
    traits: Mapping[str, Any] = field(default_factory=dict)
    joints: Mapping[str, float] = field(default_factory=dict)
    tilts: Mapping[str, Quaternion] = field(default_factory=dict)  # of the links that trail, on uneven floor
    hitch: HitchEntry | None = None
    table: NamedTable | None = field(default=None, compare=False)  # its shape, or its model's settings
    place: int | None = field(default=None, compare=False)  # in the file that it was read from
    counts_capsules: bool = field(default=False, compare=False)

    @property
    def asked(self) -> LoadOptions:
        """The options to load with. A count of `capsules` means capsules, whatever the settings name."""
        return self.options.over(LoadOptions(shapes="capsule")) if self.counts_capsules else self.options


class Viewpoint(NamedTuple):
    """The camera's pose, and the height above which scenery is cut away."""

    target: Vector
    yaw: float
    pitch: float
    distance: float
    orthographic: bool | None = None
    cut: float | None = None


@dataclass(frozen=True)
class SceneFile:
    """All that a scene file says. `table` is the width (X) and depth (Z), or None for no edges."""

    table: tuple[float, float] | None
    subjects: tuple[SubjectEntry, ...]
    ground: bool = False
    viewpoint: Viewpoint | None = None
    named_tables: tuple[NamedTable, ...] = field(default=(), compare=False)
    pinned: tuple[PinnedModel, ...] = field(default=(), compare=False)
    comments: Comments = field(default_factory=dict, compare=False)
    content: bytes | None = field(default=None, compare=False)  # as it was read


def read_scene_file(path: str | os.PathLike[str]) -> SceneFile:
    """Read and check a scene file."""
    path = Path(path)
    if path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"{path}: this holds a model's settings, not a scene; open the model beside it")
    top, content, comments = read_toml(path, _TOP_KEYS)
    if not top.values:
        raise top.error("the file is empty; a scene starts with `version = 4`")
    size = _table_size(top)
    folder = folder_of(path)
    named_tables = read_named_tables(top)
    by_name = {(each.kind, each.name): each for each in named_tables}
    subjects = [
        _subject(entry, place, folder, by_name)
        for place, entry in enumerate(top.tables("subject", _SUBJECT_KEYS))
    ]
    _check_names(path, subjects)
    return SceneFile(
        table=size,
        subjects=with_names(subjects),
        ground=bool(top.flag("ground")),
        viewpoint=_viewpoint(top),
        named_tables=named_tables,
        pinned=read_pinned_tables(top, folder),
        comments=comments,
        content=content,
    )


def write_scene_file(path: Path, scene_file: SceneFile, permit: Permit, objection: Objection) -> bytes:
    """Write a scene file, and return its bytes."""
    _check_names(path, scene_file.subjects)
    folder = folder_of(path)
    sections = []
    if scene_file.table:
        sections.append(Section("[table]", {"size": _floats(scene_file.table)}))
    if scene_file.viewpoint:
        sections.append(Section("[camera]", scene_file.viewpoint._asdict()))
    sections += [Section("[[subject]]", _values(entry, folder), entry.place) for entry in scene_file.subjects]
    for table in scene_file.named_tables:
        sections += table.sections
    sections += pinned_sections(scene_file.pinned, folder)
    top = {"ground": scene_file.ground or None}
    content = toml_content(path, top, sections, scene_file.comments)
    save(path, content, permit, objection)
    return content


def unless_a_scene(path: Path) -> str | None:
    """Return an objection to replacing the file, unless it is a scene file."""
    try:
        read_scene_file(path)
    except GabaritesError:
        return "it is not a scene file"
    return None


def with_names(subjects: Sequence[SubjectEntry]) -> tuple[SubjectEntry, ...]:
    """Return the subjects with unique names.

    Those with no name take their model's, and namesakes are numbered: sedan, sedan-2, sedan-3.
    """
    names = UniqueNames({entry.name for entry in subjects})
    seen = {""}
    named = []
    for entry in subjects:
        name = names.like(entry.name or _usual_name(entry)) if entry.name in seen else entry.name
        seen.add(entry.name)
        named.append(replace(entry, name=name))
    return tuple(named)


def _usual_name(entry: SubjectEntry) -> str:
    if entry.model:
        return entry.model.stem
    return "box" if entry.box else "shape"


def _table_size(top: Table) -> tuple[float, float] | None:
    table = top.table("table", ("size",))
    if table is None:
        return None
    size = table.numbers("size", 2)
    if size is None or min(size) <= 0:
        raise table.error("size must be a width and a depth above 0, such as [40, 30]")
    return size


def _viewpoint(top: Table) -> Viewpoint | None:
    table = top.table("camera", Viewpoint._fields)
    if table is None:
        return None
    target = table.numbers("target", 3)
    yaw = table.number("yaw")
    pitch = table.number("pitch")
    distance = table.number("distance")
    if target is None or yaw is None or pitch is None or distance is None:
        raise table.error("a camera needs its target, yaw, pitch and distance")
    if distance <= 0 or abs(pitch) > 90:
        raise table.error(f"distance must be above 0 and pitch from -90 to 90, not {distance} and {pitch}")
    return Viewpoint(target, yaw, pitch, distance, table.flag("orthographic"), table.number("cut"))


def _subject(
    table: Table, place: int, folder: Path, by_name: Mapping[tuple[str, str | None], NamedTable]
) -> SubjectEntry:
    """Read and check one `[[subject]]`."""
    kind = _shape_key(table)
    is_scenery = kind == "scenery"
    model = table.path_text("scenery" if is_scenery else "model")
    heading = "shape" if kind == "shape" else "settings"
    table_name = table.text(heading)
    if table_name is not None and (heading, table_name) not in by_name:
        raise table.error(f"no [[{heading}]] has the name {table_name!r}")
    box = table.numbers("box", 3)
    if box and min(box) < 0:
        raise table.error(f"box must not have a negative size, but is {list(box)}")
    paint = table.numbers("paint", 3)
    if paint and not all(0 <= channel <= 1 for channel in paint):
        raise table.error(f"paint must be red, green and blue from 0 to 1, not {list(paint)}")
    static = table.flag("static")
    drawn_as = table.path_text("drawn_as")
    if drawn_as and kind != "shape":
        raise table.error("drawn_as is for a subject that has a shape")
    return SubjectEntry(
        name=table.text("name") or "",
        model=model_path(model, folder) if model else None,
        box=box,
        position=table.numbers("position", 3) or (0.0, 0.0, 0.0),
        rotation=_rotation(table),
        static=is_scenery if static is None else static,
        options=options_in(table),
        paint=paint,
        yaw=table.number("yaw"),
        is_scenery=is_scenery,
        drawn_as=model_path(drawn_as, folder) if drawn_as else None,
        traits={key: _trait(table, key) for key in TRAITS if key in table.values},
        joints=_by_joint(table, "joints", Table.number),
        tilts=_by_joint(table, "tilts", lambda tilts, name: tilts.numbers(name, 4)),
        hitch=_hitch(table),
        table=None if table_name is None else by_name[heading, table_name],
        place=place,
        counts_capsules="capsules" in table.values,
    )


def _by_joint(table: Table, key: str, read: Callable[[Table, str], Any]) -> dict[str, Any]:
    """Return what `read` makes of each entry of a subtable whose keys are the names of joints."""
    given = table.values.get(key)
    entries = table.table(key, list(given) if isinstance(given, dict) else [])
    return {name: read(entries, name) for name in entries.values} if entries else {}


def _hitch(subject: Table) -> HitchEntry | None:
    table = subject.table("hitch", HitchEntry._fields)
    if table is None:
        return None
    to, at, kingpin = table.text("to"), table.numbers("at", 3), table.numbers("kingpin", 3)
    if to is None or at is None or kingpin is None:
        raise table.error("a hitch needs to, which names the tractor, and the points at and kingpin")
    return HitchEntry(to, at, kingpin, table.number("limit"))


def _shape_key(table: Table) -> str:
    """Return the one key that gives a subject its shape, and refuse the options that do not go with it."""
    given = [key for key in _SHAPE_KEYS if key in table.values]
    if len(given) != 1:
        raise table.error(f"give either {' or '.join(given or _SHAPE_KEYS)}")
    (kind,) = given
    if kind != "model":
        allowed = SCENERY_OPTIONS if kind == "scenery" else ()
        for key in ("settings", *OPTION_KEYS):
            if key in table.values and key not in allowed:
                raise table.error(f"{key} is for a model, not {kind if kind == 'scenery' else f'a {kind}'}")
    return kind


def _rotation(table: Table) -> Quaternion:
    yaw = table.number("yaw")
    rotation = table.numbers("rotation", 4)
    if rotation is None:
        return tuple(yaw_rotations(yaw or 0).tolist())
    if yaw is not None:
        raise table.error("give either yaw or rotation")
    return tuple(unit_quaternions(f"{table.where}: rotation", rotation, 4).tolist())


def _trait(table: Table, key: str) -> Any:
    if key in ("reaction", "layer", "mask"):  # a subject checks these itself
        return table.values[key]
    return table.numbers(key, 3) if isinstance(TRAITS[key], list) else table.number(key)


def _check_names(path: Path, subjects: Sequence[SubjectEntry]) -> None:
    for name, count in Counter(entry.name for entry in subjects).items():
        if name and count > 1:
            raise GabaritesError(f"{path}: {count} subjects have the name {name!r}; each needs its own")


def _values(entry: SubjectEntry, folder: Path) -> dict[str, Any]:
    """Return the keys and values to write for a subject. Those that are None are left out."""
    rotation = _floats(entry.rotation)
    yaw = _exact_yaw(entry)
    return {
        "name": entry.name,
        "scenery" if entry.is_scenery else "model": model_text(entry.model, folder) if entry.model else None,
        "box": _floats(entry.box),
        "position": _floats(entry.position),
        "yaw": None if yaw == 0 and entry.yaw is None else yaw,
        "rotation": rotation if yaw is None else None,
        "static": True if entry.static else None,
        "paint": _floats(entry.paint),
        "settings" if entry.model else "shape": entry.table.name if entry.table else None,
        "drawn_as": model_text(entry.drawn_as, folder) if entry.drawn_as else None,
        **entry.traits,
        "joints": dict(entry.joints) or None,
        "tilts": dict(entry.tilts) or None,
        "hitch": entry.hitch._asdict() if entry.hitch else None,
        **entry.options.stored(),
    }


def _exact_yaw(entry: SubjectEntry) -> float | None:
    """Return a yaw that gives the subject's rotation to the last bit, or None if no short one does."""
    for yaw in (entry.yaw, round(yaw_of(entry.rotation), _YAW_DECIMALS)):
        if yaw is not None and yaw_rotations(yaw).tolist() == list(entry.rotation):
            return float(yaw)
    return None


def _floats(values: Sequence[float] | None) -> list[float] | None:
    if values is None:
        return None
    if not all(map(math.isfinite, values)):
        raise GabaritesError(f"a scene file holds finite numbers, not {list(values)}")
    return [float(value) for value in values]
