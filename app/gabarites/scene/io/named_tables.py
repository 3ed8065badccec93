"""The `[[shape]]` and `[[settings]]` tables of a scene file, which subjects refer to by name."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, checked_piece, fields_of
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import SETTINGS_KEYS, Settings, settings_in
from gabarites.toml_file import Section, Table

_KEYS = {"settings": ("name", *SETTINGS_KEYS), "shape": ("name", "box", "capsule", "piece")}
_SUBTABLES = ("box", "capsule", "piece")


@dataclass(frozen=True, eq=False)
class NamedTable:
    """A `[[shape]]` or a `[[settings]]` table. One that was read is written back as it was typed."""

    kind: str  # "shape" or "settings"
    name: str | None
    settings: Settings  # of a shape, only the pieces
    sections: tuple[Section, ...]  # the table and its subtables, to be written
    box: Box | None = None  # a shape's oriented box, where it is not simply the box round its pieces

    def gabarites(self) -> Gabarites:
        """Return the gabarites that a shape table describes."""
        return Gabarites.from_pieces(self.settings.pieces, box=self.box)


def read_named_tables(top: Table) -> tuple[NamedTable, ...]:
    """Return all the settings and shape tables of a scene file, whether or not a subject uses them."""
    seen: Counter[str] = Counter()
    return tuple(
        NamedTable(
            kind, table.text("name"), settings_in(table), tuple(_as_typed(kind, table, seen)), _box(table)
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
    sections = [Section("[[shape]]", {"name": name}, None)]
    if box is not None:
        sections.append(Section("[shape.box]", fields_of(box), None))
    sections += [piece._replace(place=None) for piece in settings.sections("shape.")]
    return NamedTable("shape", name, settings, tuple(sections), box)


def settings_table(name: str | None, settings: Settings, place: int | None = None) -> NamedTable:
    """Return a new table of a model's settings. With a `place`, it takes over the comments of that table."""
    sections = [Section("[[settings]]", {"name": name, **settings.options.stored()}, place)]
    sections += [piece._replace(place=None) for piece in settings.sections("settings.")]
    return NamedTable("settings", name, settings, tuple(sections))


def has_own_box(gabarites: Gabarites) -> bool:
    """Return whether the gabarites were given another box than the one that their pieces imply."""
    implied = Gabarites.from_pieces(gabarites.pieces).box
    return not all(np.allclose(a, b, rtol=0, atol=1e-12) for a, b in zip(gabarites.box, implied))
