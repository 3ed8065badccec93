"""The scene file, as plain data."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from gabarites.assets import BUILT_IN, MODELS, built_in_or
from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit, save
from gabarites.formats.reading import absolute
from gabarites.geometry.checks import unit_quaternions
from gabarites.geometry.transforms import yaw_of, yaw_rotations
from gabarites.kernels.types import Quaternion, Vector
from gabarites.loading.options import OPTION_KEYS, LoadOptions
from gabarites.loading.scenery import SCENERY_OPTIONS
from gabarites.loading.settings import SETTINGS_KEYS, Settings, options_in, settings_in
from gabarites.toml_comments import Comments
from gabarites.toml_file import Section, Table, read_toml, toml_content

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
_SHAPE_KEYS = "model", "box", "scenery", "shape"
_SUBJECT_KEYS = (
    "name",
    *_SHAPE_KEYS,
    "position",
    "yaw",
    "rotation",
    "static",
    "paint",
    "settings",
    *OPTION_KEYS,
    *TRAITS,
)


@dataclass(frozen=True)
class SubjectEntry:
    """A model or scenery (an absolute path), a solid box centred on its position, or only `settings.pieces`.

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
    traits: Mapping[str, Any] = field(default_factory=dict)
    settings: Settings | None = field(default=None, compare=False)  # in place of those beside the model
    place: int | None = field(default=None, compare=False)  # in the file that it was read from
    counts_capsules: bool = field(default=False, compare=False)

    @property
    def asked(self) -> LoadOptions:
        """A count of `capsules` stays one, whatever kind the model's settings come to name."""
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
    """`table` is the width (X) and depth (Z), or None for no edges."""

    table: tuple[float, float] | None
    subjects: tuple[SubjectEntry, ...]
    ground: bool = False
    viewpoint: Viewpoint | None = None
    comments: Comments = field(default_factory=dict, compare=False)
    content: bytes | None = field(default=None, compare=False)  # as it was read


def read_scene_file(path: str | os.PathLike[str]) -> SceneFile:
    path = Path(path)
    if path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"{path}: this holds a model's settings, not a scene; open the model beside it")
    top, content, comments = read_toml(path, ("table", "ground", "camera", "subject", "settings", "shape"))
    if not top.values:
        raise top.error("the file is empty; a scene starts with `version = 1`")
    size = None
    if table := top.table("table", ("size",)):
        size = table.numbers("size", 2)
        if size is None or min(size) <= 0:
            raise table.error("size must be a width and a depth above 0, such as [40, 30]")
    folder, named = (
        _folder_of(path),
        {
            (kind, each.text("name")): settings_in(each)
            for kind, keys in (("settings", SETTINGS_KEYS), ("shape", ("capsule", "piece")))
            for each in top.tables(kind, ("name", *keys))
        },
    )
    subjects = [
        _subject(entry, place, folder, named)
        for place, entry in enumerate(top.tables("subject", _SUBJECT_KEYS))
    ]
    _check_names(path, subjects)
    return SceneFile(size, with_names(subjects), bool(top.flag("ground")), _viewpoint(top), comments, content)


def write_scene_file(path: Path, scene_file: SceneFile, permit: Permit, objection: Objection) -> bytes:
    """Gives what it wrote."""
    _check_names(path, scene_file.subjects)
    folder, names, places = _folder_of(path), dict[int, str](), Counter[str]()
    sections = [Section("[table]", {"size": _floats(scene_file.table)})] if scene_file.table else []
    sections += [Section("[camera]", scene_file.viewpoint._asdict())] if scene_file.viewpoint else []
    shared: list[Section] = []
    for entry in scene_file.subjects:
        if entry.settings and id(entry.settings) not in names:  # they take the name of their first subject
            heading = "settings" if entry.model else "shape"
            values = {"name": entry.name, **entry.settings.options.stored()}
            shared += (
                Section(f"[[{heading}]]", values, places[heading]),
                *entry.settings.sections(f"{heading}."),
            )
            places[heading] += 1
            names[id(entry.settings)] = entry.name
        sections.append(
            Section("[[subject]]", _values(entry, folder, names.get(id(entry.settings))), entry.place)
        )
    top = {"ground": scene_file.ground or None}
    content = toml_content(path, _version_of(scene_file), top, sections + shared, scene_file.comments)
    save(path, content, permit, objection)
    return content


def _version_of(scene_file: SceneFile) -> int:
    """Return the oldest version of the format that can hold the scene."""
    versions = [2 if scene_file.ground or scene_file.viewpoint else 1]
    for entry in scene_file.subjects:
        versions.append(entry.options.version)
        if entry.is_scenery or entry.traits:
            versions.append(2)
        if entry.settings:
            versions.append(max(2, entry.settings.version))
    return max(versions)


def unless_a_scene(path: Path) -> str | None:
    try:
        read_scene_file(path)
    except GabaritesError:
        return "it is not a scene file"
    return None


def _viewpoint(top: Table) -> Viewpoint | None:
    if (table := top.table("camera", Viewpoint._fields)) is None:
        return None
    target, yaw, pitch, distance = (
        table.numbers("target", 3),
        *map(table.number, ("yaw", "pitch", "distance")),
    )
    if target is None or yaw is None or pitch is None or distance is None:
        raise table.error("a camera needs its target, yaw, pitch and distance")
    if distance <= 0 or abs(pitch) > 90:
        raise table.error(f"distance must be above 0 and pitch from -90 to 90, not {distance} and {pitch}")
    return Viewpoint(target, yaw, pitch, distance, table.flag("orthographic"), table.number("cut"))


def _folder_of(path: Path) -> Path:
    return Path(os.path.realpath(path)).parent


def _subject(
    table: Table, place: int, folder: Path, named: Mapping[tuple[str, str | None], Settings]
) -> SubjectEntry:
    given = [key for key in _SHAPE_KEYS if key in table.values]
    if len(given) != 1:
        raise table.error(f"give either {' or '.join(given or _SHAPE_KEYS)}")
    kind, is_scenery = given[0], given == ["scenery"]
    model, box, paint = (
        table.path_text("scenery" if is_scenery else "model"),
        table.numbers("box", 3),
        table.numbers("paint", 3),
    )
    yaw, rotation, options = table.number("yaw"), table.numbers("rotation", 4), options_in(table)
    for key in () if kind == "model" else ("settings", *OPTION_KEYS):
        if key in table.values and not (is_scenery and key in SCENERY_OPTIONS):
            raise table.error(f"{key} is for a model, not {'scenery' if is_scenery else f'a {kind}'}")
    heading = "shape" if kind == "shape" else "settings"
    if (name := table.text(heading)) is not None and (heading, name) not in named:
        raise table.error(f"no [[{heading}]] has the name {name!r}")
    if box and min(box) < 0:
        raise table.error(f"box must not have a negative size, but is {list(box)}")
    if paint and not all(0 <= channel <= 1 for channel in paint):
        raise table.error(f"paint must be red, green and blue from 0 to 1, not {list(paint)}")
    if rotation and yaw is not None:
        raise table.error("give either yaw or rotation")
    turn = unit_quaternions(f"{table.where}: rotation", rotation, 4) if rotation else yaw_rotations(yaw or 0)
    return SubjectEntry(
        name=table.text("name") or "",
        model=absolute(built_in_or(model, folder)) if model else None,
        box=box,
        position=table.numbers("position", 3) or (0.0, 0.0, 0.0),
        rotation=tuple(turn.tolist()),
        static=is_scenery if table.flag("static") is None else bool(table.flag("static")),
        options=options,
        paint=paint,
        yaw=yaw,
        is_scenery=is_scenery,
        traits={key: _trait(table, key) for key in TRAITS if key in table.values},
        settings=None if name is None else named[heading, name],
        place=place,
        counts_capsules="capsules" in table.values,
    )


def _trait(table: Table, key: str) -> Any:
    if key in ("reaction", "layer", "mask"):  # a subject checks these itself
        return table.values[key]
    return table.numbers(key, 3) if isinstance(TRAITS[key], list) else table.number(key)


def _check_names(path: Path, subjects: Sequence[SubjectEntry]) -> None:
    for name, count in Counter(entry.name for entry in subjects).items():
        if name and count > 1:
            raise GabaritesError(f"{path}: {count} subjects have the name {name!r}; each needs its own")


def with_names(subjects: list[SubjectEntry]) -> tuple[SubjectEntry, ...]:
    """Those with no name take their model's, and namesakes are numbered: sedan, sedan-2, sedan-3."""
    taken, seen = {entry.name for entry in subjects}, set[str]()
    tried: Counter[str] = Counter()
    named = []
    for entry in subjects:
        stem = entry.name or (entry.model.stem if entry.model else "box" if entry.box else "shape")
        name = "" if entry.name in seen else entry.name
        seen.add(entry.name)
        while not name:
            tried[stem] += 1
            candidate = stem if tried[stem] == 1 else f"{stem}-{tried[stem]}"
            name = "" if candidate and candidate in taken else candidate
        taken.add(name)
        named.append(replace(entry, name=name))
    return tuple(named)


def _values(entry: SubjectEntry, folder: Path, settings: str | None) -> dict[str, Any]:
    rotation = _floats(entry.rotation)
    yaws = (entry.yaw, round(yaw_of(entry.rotation), 6))
    yaw = next(
        (float(yaw) for yaw in yaws if yaw is not None and yaw_rotations(yaw).tolist() == rotation), None
    )
    return {
        "name": entry.name,
        "scenery" if entry.is_scenery else "model": _model_text(entry.model, folder) if entry.model else None,
        "box": _floats(entry.box),
        "position": _floats(entry.position),
        "yaw": None if yaw == 0 and entry.yaw is None else yaw,
        "rotation": rotation if yaw is None else None,
        "static": True if entry.static else None,
        "paint": _floats(entry.paint),
        "settings" if entry.model else "shape": settings,
        **entry.traits,
        **entry.options.stored(),
    }


def _floats(values: Sequence[float] | None) -> list[float] | None:
    if values is not None and not all(map(math.isfinite, values)):
        raise GabaritesError(f"a scene file holds finite numbers, not {list(values)}")
    return None if values is None else [float(value) for value in values]


def _model_text(model: Path, folder: Path) -> str:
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
