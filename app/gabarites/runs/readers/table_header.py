"""Finds the header of a table, and what each of its columns holds."""

import csv
import math
import re
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.loading.options import METRES_IN

PLAN = ("time", "id", "x", "y", "heading")
SPACE = ("time", "id", "x", "y", "z", "qx", "qy", "qz", "qw")
SIDES = ("length", "width", "height")

_SEPARATORS = ",\t;| "
_FEWEST_KNOWN = 2  # columns: a line that names fewer is no header
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001}
_RADIANS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180, "°": math.pi / 180}
# For each field, the units that its heading may name.
_UNITS: dict[str, dict[str, float]] = {
    "time": _SECONDS,
    "heading": _RADIANS,
    **dict.fromkeys(("x", "y", "z", *SIDES), METRES_IN),
    **{name: {} for name in ("id", "type", "qx", "qy", "qz", "qw")},
}
_OTHER_NAMES = {"t": "time", "timestamp": "time", "track_id": "id", "agent_type": "type", "psi": "heading"}
_BRACKETED_UNIT = re.compile(r"(.*?)_?[(\[](.*)[)\]]")


class Column(NamedTuple):
    """A column that we read: its position, its title as typed, and its unit in SI units."""

    position: int
    title: str
    unit: float | None  # None if the title names a unit that we do not know
    is_alias: bool


class Header(NamedTuple):
    """The header of a table. `columns` holds those that we read, by our name for each."""

    line: int
    separator: str
    cells: list[str]
    columns: dict[str, Column]

    @property
    def is_planar(self) -> bool:
        """Whether it is a run in plan, rather than in space."""
        return "heading" in self.columns


def find_header(path: Path, lines: Iterable[str]) -> Header:
    """Return the header: the line that, split at one of the usual separators, names the most columns."""
    texts = [line.lstrip("\ufeff#").strip(" ") for line in lines]
    candidates = [
        (number, separator, _split(text, separator))
        for number, text in enumerate(texts, 1)
        for separator in _SEPARATORS
    ]
    line, separator, cells = max(candidates, key=lambda each: len(_columns(each[2])), default=(1, ",", []))
    found = _columns(cells)
    if len(found) < _FEWEST_KNOWN:
        raise GabaritesError(f"{path}: no header was found; a run needs the columns {', '.join(PLAN)}")
    units = [cell.strip(" ()[]-") for cell in _split(texts[line], separator)] if line < len(texts) else []
    units_follow = "x" in found and dict(enumerate(units)).get(found["x"][0].position) in METRES_IN
    if units_follow:
        pairs = zip_longest(cells, units[: len(cells)])
        found = _columns([f"{title} ({unit})" if unit else title for title, unit in pairs])
        line += 1
    has_quaternion = found.keys() & {"qx", "qy", "qz", "qw"}
    is_in_space = found.keys() >= set(SPACE) or (has_quaternion and "heading" not in found)
    needed = SPACE if is_in_space else PLAN
    where = f"{path}, line {line}"
    missing = [name for name in needed if name not in found]
    if missing:
        raise GabaritesError(
            f"{where}: there is no column {' or '.join(missing)}; a run needs {', '.join(needed)},"
            f" and this has {', '.join(filter(None, cells)):.200}"
        )
    if is_in_space:
        found.pop("heading", None)
    return Header(line, separator, cells, {name: _chosen(where, name, found[name]) for name in found})


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _columns(cells: list[str]) -> dict[str, list[Column]]:
    """Return the columns that could hold each field."""
    found: dict[str, list[Column]] = {}
    for position, title in enumerate(cells):
        name, unit = _name_and_unit(title)
        field = _OTHER_NAMES.get(name, name)
        if field in _UNITS:
            scale = _UNITS[field].get(unit) if unit and _UNITS[field] else 1.0
            found.setdefault(field, []).append(Column(position, title.strip(), scale, name != field))
    return found


def _name_and_unit(title: str) -> tuple[str, str]:
    """Split a title such as `Heading (deg)` or `timestamp_ms` into a name and a unit, which may be empty."""
    text = "_".join(title.casefold().replace("-", " ").split())
    bracketed = _BRACKETED_UNIT.fullmatch(text)
    if bracketed:
        return bracketed[1], bracketed[2]
    name, _, unit = text.rpartition("_")
    return (name, unit) if unit in _UNITS.get(_OTHER_NAMES.get(name, name), ()) else (text, "")


def _chosen(where: str, field: str, columns: list[Column]) -> Column:
    """Return the column to read a field from: the first with our own name for it, or else the first."""
    column = min(columns, key=lambda each: each.is_alias)
    if [each.title.casefold() for each in columns].count(column.title.casefold()) > 1:
        raise GabaritesError(f"{where}: two columns are called {column.title!r}")
    if column.unit is None:
        units = ", ".join(_UNITS[field])
        raise GabaritesError(f"{where}: the unit of {column.title!r:.60} is none of {units}")
    return column
