"""The scene file, as plain data."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gabarites.assets import BUILT_IN, MODELS, built_in_or
from gabarites.errors import GabaritesError
from gabarites.files import Objection, Permit, save
from gabarites.formats.reading import absolute
from gabarites.geometry.checks import unit_quaternions
from gabarites.geometry.transforms import yaw_of, yaw_rotations
from gabarites.kernels.types import Quaternion, Vector
from gabarites.loading.options import OPTION_KEYS, LoadOptions
from gabarites.loading.settings import SETTINGS_KEYS, Settings, options_in, settings_in
from gabarites.toml_comments import Comments
from gabarites.toml_file import Section, Table, read_toml, toml_content

_SUBJECT_KEYS = (
    "name",
    "model",
    "box",
    "position",
    "yaw",
    "rotation",
    "static",
    "paint",
    "settings",
    *OPTION_KEYS,
)


@dataclass(frozen=True)
class SubjectEntry:
    """A model (an absolute path), or a solid box of the size `box` centred on its position.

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
    settings: Settings | None = field(default=None, compare=False)  # in place of those beside the model
    place: int | None = field(default=None, compare=False)  # in the file that it was read from


@dataclass(frozen=True)
class SceneFile:
    """`table` is the width (X) and depth (Z), or None for no edges."""

    table: tuple[float, float] | None
    subjects: tuple[SubjectEntry, ...]
    comments: Comments = field(default_factory=dict, compare=False)
    content: bytes | None = field(default=None, compare=False)  # as it was read


def read_scene_file(path: str | os.PathLike[str]) -> SceneFile:
    path = Path(path)
    if path.name.lower().endswith(".gabarites.toml"):
        raise GabaritesError(f"{path}: this holds a model's settings, not a scene; open the model beside it")
    top, content, comments = read_toml(path, ("table", "subject", "settings"))
    if not top.values:
        raise top.error("the file is empty; a scene starts with `version = 1`")
    size = None
    if table := top.table("table", ("size",)):
        size = table.numbers("size", 2)
        if size is None or min(size) <= 0:
            raise table.error("size must be a width and a depth above 0, such as [40, 30]")
    folder, named = (
        _folder_of(path),
        {each.text("name"): settings_in(each) for each in top.tables("settings", ("name", *SETTINGS_KEYS))},
    )
    subjects = [
        _subject(entry, place, folder, named)
        for place, entry in enumerate(top.tables("subject", _SUBJECT_KEYS))
    ]
    _check_names(path, subjects)
    return SceneFile(size, with_names(subjects), comments, content)


def write_scene_file(path: Path, scene_file: SceneFile, permit: Permit, objection: Objection) -> bytes:
    """Gives what it wrote."""
    _check_names(path, scene_file.subjects)
    folder, names = _folder_of(path), dict[int, str]()
    sections = [Section("[table]", {"size": _floats(scene_file.table)})] if scene_file.table else []
    shared: list[Section] = []
    for entry in scene_file.subjects:
        if entry.settings and id(entry.settings) not in names:  # they take the name of their first subject
            shared.append(
                Section("[[settings]]", {"name": entry.name, **entry.settings.options.stored()}, len(names))
            )
            shared += entry.settings.sections("settings.")
            names[id(entry.settings)] = entry.name
        sections.append(
            Section("[[subject]]", _values(entry, folder, names.get(id(entry.settings))), entry.place)
        )
    version = 2 if shared else max((entry.options.version for entry in scene_file.subjects), default=1)
    content = toml_content(path, version, {}, sections + shared, scene_file.comments)
    save(path, content, permit, objection)
    return content


def unless_a_scene(path: Path) -> str | None:
    try:
        read_scene_file(path)
    except GabaritesError:
        return "it is not a scene file"
    return None


def _folder_of(path: Path) -> Path:
    return Path(os.path.realpath(path)).parent


def _subject(table: Table, place: int, folder: Path, named: Mapping[str | None, Settings]) -> SubjectEntry:
    model, box, paint = table.path_text("model"), table.numbers("box", 3), table.numbers("paint", 3)
    yaw, rotation, options = table.number("yaw"), table.numbers("rotation", 4), options_in(table)
    if (model is None) == (box is None):
        raise table.error("give either model or box")
    if (settings := table.text("settings")) is not None and (box or settings not in named):
        raise table.error(
            "settings is for a model, not a box" if box else f"no [[settings]] has the name {settings!r}"
        )
    if box and min(box) < 0:
        raise table.error(f"box must not have a negative size, but is {list(box)}")
    if box and options.given():
        raise table.error(f"{next(iter(options.given()))} is for a model, not a box")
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
        static=bool(table.flag("static")),
        options=options,
        paint=paint,
        yaw=yaw,
        settings=None if settings is None else named[settings],
        place=place,
    )


def _check_names(path: Path, subjects: Sequence[SubjectEntry]) -> None:
    for name, count in Counter(entry.name for entry in subjects).items():
        if name and count > 1:
            raise GabaritesError(f"{path}: {count} subjects have the name {name!r}; each needs its own")


def with_names(subjects: list[SubjectEntry]) -> tuple[SubjectEntry, ...]:
    """Those with no name take their model's: sedan, sedan-2, sedan-3."""
    taken = {entry.name for entry in subjects}
    tried: Counter[str] = Counter()
    named = []
    for entry in subjects:
        name, stem = entry.name, entry.model.stem if entry.model else "box"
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
        "model": _model_text(entry.model, folder) if entry.model else None,
        "box": _floats(entry.box),
        "position": _floats(entry.position),
        "yaw": None if yaw == 0 and entry.yaw is None else yaw,
        "rotation": rotation if yaw is None else None,
        "static": True if entry.static else None,
        "paint": _floats(entry.paint),
        "settings": settings,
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
        return Path(os.path.relpath(model, folder)).as_posix()
    except ValueError:  # on another Windows drive
        return model.as_posix()
