"""The tables of a scene file that describe its shapes: `[[shape]]`, `[[settings]]` and `[[pinned]]`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.assets import BUILT_IN, MODELS, built_in_or
from gabarites.errors import GabaritesError
from gabarites.formats.reading import absolute
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, checked_piece, fields_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.resaving import Landmarks, landmarks_in
from gabarites.loading.settings import SETTINGS_KEYS, Settings, settings_in
from gabarites.toml_file import Section, Table

_KEYS = {"settings": ("name", *SETTINGS_KEYS), "shape": ("name", "plan", "box", "capsule", "piece")}
_SUBTABLES = ("box", "capsule", "piece")

_PINNED_KEYS = ("model", "mesh", "landmarks", "axes", "metres_per_unit", "origin", *SETTINGS_KEYS)
_SQUARE_WITHIN = 1e-3  # axes that were typed to three decimals pass


@dataclass(frozen=True, eq=False)
class NamedTable:
    """A `[[shape]]` or a `[[settings]]` table. One that was read is written back as it was typed."""

    kind: str  # "shape" or "settings"
    name: str | None
    settings: Settings  # of a shape, only the pieces
    sections: tuple[Section, ...]  # the table and its subtables, to be written
    box: Box | None = None  # a shape's oriented box, where it is not simply the box round its pieces
    is_in_plan: bool = False

    def gabarites(self) -> Gabarites:
        """Return the gabarites that a shape table describes."""
        return replace(Gabarites.from_pieces(self.settings.pieces, box=self.box), is_in_plan=self.is_in_plan)


def read_named_tables(top: Table) -> tuple[NamedTable, ...]:
    """Return all the settings and shape tables of a scene file, whether or not a subject uses them."""
    seen: Counter[str] = Counter()
    return tuple(
        NamedTable(
            kind,
            table.text("name"),
            settings_in(table),
            tuple(_as_typed(kind, table, seen)),
            _box(table),
            bool(table.flag("plan")),
        )
        for kind, keys in _KEYS.items()
        for table in top.tables(kind, keys)
    )


def _as_typed(kind: str, table: Table, seen: Counter[str]) -> Iterator[Section]:
    """Yield a table and its subtables, each with its place among those of its heading in `seen`."""
    own = {key: value for key, value in table.values.items() if key not in _SUBTABLES}
    if "collider" in own:  # the scene may be saved to another folder
        own["collider"] = table.path("collider")
    parts = [(f"[[{kind}]]", own)]
    for key, value in table.values.items():
        if key == "box":
            parts.append((f"[{kind}.box]", value))
        elif key in _SUBTABLES:
            parts += [(f"[[{kind}.{key}]]", piece) for piece in value]
    for heading, values in parts:
        yield Section(heading, values, seen[heading])
        seen[heading] += 1


def _box(table: Table) -> Box | None:
    box = table.table("box", Box._fields)
    if box is None:
        return None
    if len(box.values) < len(Box._fields):
        raise box.error("a box needs center, axes and size")
    fields = [np.array(each) for each in (box.numbers("center", 3), box.rows("axes"), box.numbers("size", 3))]
    checked = checked_piece(box.where, Box(*fields))
    assert isinstance(checked, Box)
    return checked


def shape_table(name: str, gabarites: Gabarites) -> NamedTable:
    """Return a new table that describes bare gabarites."""
    settings = Settings(LoadOptions(), gabarites.pieces)
    box = gabarites.box if has_own_box(gabarites) else None
    sections = [Section("[[shape]]", {"name": name, "plan": gabarites.is_in_plan or None}, None)]
    if box is not None:
        sections.append(Section("[shape.box]", fields_of(box), None))
    sections += [piece._replace(place=None) for piece in settings.sections("shape.")]
    return NamedTable("shape", name, settings, tuple(sections), box, gabarites.is_in_plan)


def settings_table(name: str | None, settings: Settings, place: int | None = None) -> NamedTable:
    """Return a new table of a model's settings. With a `place`, it takes over the comments of that table."""
    sections = [Section("[[settings]]", {"name": name, **settings.options.stored()}, place)]
    sections += [piece._replace(place=None) for piece in settings.sections("settings.")]
    return NamedTable("settings", name, settings, tuple(sections))


def has_own_box(gabarites: Gabarites) -> bool:
    """Return whether the gabarites were given another box than the one that their pieces imply."""
    implied = Gabarites.from_pieces(gabarites.pieces).box
    return not all(np.allclose(a, b, rtol=0, atol=1e-12) for a, b in zip(gabarites.box, implied))


class PinnedModel(NamedTuple):
    """The pins of one model file under one set of options."""

    path: Path
    pins: Pins


def read_pinned_tables(top: Table, folder: Path) -> tuple[PinnedModel, ...]:
    """Return the pins in a scene file, whose paths are relative to `folder`."""
    return tuple(_pinned_model(table, folder) for table in top.tables("pinned", _PINNED_KEYS))


def _pinned_model(table: Table, folder: Path) -> PinnedModel:
    """Read and check one `[[pinned]]` table."""
    model = table.path_text("model")
    digest = table.text("mesh")
    axes = table.rows("axes")
    scale = table.number("metres_per_unit")
    origin = table.numbers("origin", 3)
    if model is None or digest is None or axes is None or scale is None or origin is None:
        raise table.error(
            "it needs model, mesh, axes, metres_per_unit and origin; delete the whole table to guess again"
        )
    if not _is_rotation(axes):
        raise table.error("axes must be three unit rows at right angles: left, up and forward")
    if scale <= 0:
        raise table.error(f"metres_per_unit must be above 0, not {scale}")
    settings = settings_in(table)
    pins = Pins(
        options=settings.options.filled(),
        digest=digest,
        axes=np.array(axes, float),
        metres_per_unit=scale,
        origin=np.array(origin),
        pieces=settings.pieces,
        links=settings.links,
        landmarks=landmarks_in(table.table("landmarks", Landmarks._fields)),
    )
    return PinnedModel(model_path(model, folder), pins)


def _is_rotation(rows: list[list[float]]) -> bool:
    if len(rows) != 3:
        return False
    matrix = np.array(rows, float)
    return np.allclose(matrix @ matrix.T, np.eye(3), atol=_SQUARE_WITHIN) and np.linalg.det(matrix) > 0


def pinned_sections(pinned: Sequence[PinnedModel], folder: Path) -> list[Section]:
    """Return the tables to write for these pins."""
    sections = []
    for place, (path, pins) in enumerate(pinned):
        values = {
            "model": model_text(path, folder),
            "mesh": pins.digest,
            "landmarks": pins.landmarks.stored() if pins.landmarks else None,
            **pins.options.stored(),
            "axes": (pins.axes + 0.0).tolist(),  # adding zero turns -0.0 into 0.0
            "metres_per_unit": float(pins.metres_per_unit),
            "origin": (pins.origin + 0.0).tolist(),
        }
        sections.append(Section("[[pinned]]", values, place))
        pieces = Settings(pins.options, pins.pieces, links=pins.links).sections("pinned.")
        sections += [piece._replace(place=None) for piece in pieces]
    return sections


def model_path(text: str, folder: Path) -> Path:
    """Return the absolute path of a model that a scene file in this folder names."""
    return absolute(built_in_or(text, folder))


def model_text(model: Path, folder: Path) -> str:
    """Return the name by which a scene file in this folder finds a model again."""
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
