"""Finds the header of a table, and what each of its columns holds."""

import csv
import math
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.loading.options import METRES_IN

QUATERNION = ("qx", "qy", "qz", "qw")
SIDES = ("length", "width", "height")

_SEPARATORS = ",\t;| "
_FEWEST_KNOWN = 2  # columns: a line that names fewer is no header
_DEGREES = ("deg", "degrees", "°")
# For each field, the units that its title may name.
_UNITS: dict[str, dict[str, float]] = {
    "time": {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 0.001},
    "heading": {"rad": 1.0, "radians": 1.0, **dict.fromkeys(_DEGREES, math.pi / 180)},
    "speed": {"m/s": 1.0, "mps": 1.0, "km/h": 1 / 3.6, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704},
    **dict.fromkeys(("longitude", "latitude"), dict.fromkeys(_DEGREES, 1.0)),
    **dict.fromkeys(("x", "y", "z", *SIDES), METRES_IN),
    **{name: {} for name in ("id", "type", *QUATERNION)},
}
# Other names for the fields. Of two in one table, the earlier here is read.
_OTHER_NAMES = {
    **dict.fromkeys(("t", "timestamp"), "time"),
    **dict.fromkeys(("psi", "yaw", "theta", "orientation", "bearing", "angle"), "heading"),
    **{"track_id": "id", "agent_type": "type", "lon": "longitude", "lng": "longitude", "lat": "latitude"},
}
_NAMES = (*_UNITS, *_OTHER_NAMES)
_BRACKETED_UNIT = re.compile(r"(.*?)_?[(\[](.*)[)\]]")
_SUMO_PREFIX = re.compile("^(timestep_)?(vehicle_|person_|container_)?")


class Column(NamedTuple):
    """A column that we read: its position, its title as typed, and its unit in SI units."""

    position: int
    title: str
    unit: float | None  # None if the title names a unit that we do not know


class Header(NamedTuple):
    """The header of a table in text. `line` is the last that it takes, counted from 1."""

    line: int
    separator: str
    titles: list[str]


def find_header(where: object, lines: Sequence[str]) -> Header:
    """Return the header: the line that, split at one of the usual separators, names the most columns."""
    texts = [line.lstrip("\ufeff#").strip(" \n") for line in lines]
    candidates = [
        Header(number, separator, _split(text, separator))
        for number, text in enumerate(texts, 1)
        for separator in _SEPARATORS
        if separator in text
    ]
    line, separator, titles = max(
        candidates, key=lambda each: _known(each.titles), default=Header(1, ",", [])
    )
    if _known(titles) < _FEWEST_KNOWN:
        raise GabaritesError(f"{where}: no header was found; a run needs the columns time, id, x and y")
    units = [cell.strip(" ()[]-") for cell in _split("".join(texts[line : line + 1]), separator)]
    pairs = list(zip_longest(titles, units[: len(titles)]))
    if any(title.strip().casefold() == "x" and unit in METRES_IN for title, unit in pairs):
        return Header(line + 1, separator, [f"{title} ({unit})" if unit else title for title, unit in pairs])
    return Header(line, separator, titles)


def columns_of(where: object, titles: Sequence[str]) -> dict[str, Column]:
    """Return the columns that a run is read from, by our name for each. Raise if one is missing."""
    found = _columns(titles)
    needed = ["time", "id", "x", "y"]
    if found.keys() >= {"longitude", "latitude"} and not found.keys() & {"x", "y"}:
        needed[2:] = "longitude", "latitude"
    if found.keys() >= {"z", *QUATERNION} or (found.keys() & QUATERNION and "heading" not in found):
        needed += "z", *QUATERNION
    missing = [name for name in needed if name not in found]
    if missing:
        raise GabaritesError(
            f"{where}: there is no column {' or '.join(missing)}; a run needs {', '.join(needed)},"
            f" and this has {', '.join(filter(None, titles)):.200}"
        )
    optional = ["type", *SIDES] if "qw" in needed else ["type", *SIDES, "z", "heading"]
    columns = {name: _chosen(where, name, found[name]) for name in needed + optional if name in found}
    if "speed" in found and found["speed"][0].unit:  # it is only a help, so a strange one is no fault
        columns["speed"] = found["speed"][0]
    return columns


def sumo_columns(titles: Sequence[str]) -> dict[str, list[int]]:
    """Return the positions of each attribute in a table that SUMO wrote, or nothing for any other table."""
    found: dict[str, list[int]] = {}
    for position, title in enumerate(titles):
        found.setdefault(_SUMO_PREFIX.sub("", title), []).append(position)
    is_sumos = "timestep_time" in titles or found.keys() >= {"time", "angle", "pos", "slope"}
    return found if is_sumos else {}


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _known(titles: list[str]) -> int:
    return len(sumo_columns(titles) or _columns(titles))


def _columns(titles: Sequence[str]) -> dict[str, list[Column]]:
    """Return the columns that could hold each field, with the likeliest first."""
    named = [(position, *_name_and_unit(title)) for position, title in enumerate(titles)]
    found: dict[str, list[Column]] = {}
    known = [(_NAMES.index(name), position, name, unit) for position, name, unit in named if name in _NAMES]
    for _, position, name, unit in sorted(known):
        field = _OTHER_NAMES.get(name, name)
        scale = _UNITS[field].get(unit) if unit and _UNITS[field] else 1.0
        found.setdefault(field, []).append(Column(position, titles[position].strip(), scale))
    return found


def _name_and_unit(title: str) -> tuple[str, str]:
    """Split a title such as `Heading (deg)` or `timestamp_ms` into a name and a unit, which may be empty."""
    text = "_".join(title.casefold().replace("-", " ").split())
    bracketed = _BRACKETED_UNIT.fullmatch(text)
    if bracketed:
        return bracketed[1], bracketed[2]
    name, _, unit = text.rpartition("_")
    return (name, unit) if unit in _UNITS.get(_OTHER_NAMES.get(name, name), ()) else (text, "")


def _chosen(where: object, field: str, columns: list[Column]) -> Column:
    """Return the likeliest column for a field, unless it has a twin or an unknown unit."""
    column = columns[0]
    if [each.title.casefold() for each in columns].count(column.title.casefold()) > 1:
        raise GabaritesError(f"{where}: two columns are called {column.title!r}")
    if column.unit is None:
        units = ", ".join(_UNITS[field])
        raise GabaritesError(f"{where}: the unit of {column.title!r:.60} is none of {units}")
    return column
