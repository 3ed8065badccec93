"""Wheels, links and the values of joints, as flags, `ModelLoader` arguments and stored keys give them."""

import contextlib
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from gabarites.errors import GabaritesError, plain
from gabarites.geometry.checks import LARGEST
from gabarites.vehicle.joints import HINGE, MOST_JOINTS, SLIDE, UNLIMITED

MOST_WHEELS = 256

_WHEEL_FORM = "{ center = [x, y, z], radius = ..., width = ..., steers = true }"
_LINK_FORM = '{ name = "door", parts = ["door*"], kind = "hinge", origin = [x, y, z], axis = [x, y, z] }'
_LINK_NEEDS = ("name", "parts", "kind", "origin", "axis")

JointRests = tuple[tuple[str, float], ...]  # each joint's name and value; unlike a dict, it can be hashed


class StoredWheel(NamedTuple):
    """A wheel in a file's own coordinates and units. Unlike a `Wheel`, it can be compared and hashed."""

    center: tuple[float, ...]
    radius: float
    width: float
    steers: bool = False


class StoredLink(NamedTuple):
    """Parts of a mesh that move together, and their joint, in the file's own coordinates."""

    name: str
    parts: tuple[str, ...]  # names or patterns, as `exclude` takes them
    kind: str
    origin: tuple[float, ...]
    axis: tuple[float, ...]
    limits: tuple[float, float] = UNLIMITED  # degrees or metres from where the file draws it
    parent: str = ""  # the link that it is mounted on, if not the root
    joint: str = ""  # the name of its joint, if not its own

    def stored(self) -> dict[str, Any]:
        """Return the keys that a stored file gives it, without those that have their default values."""
        return {key: value for key, value in self._asdict().items() if value != self._field_defaults.get(key)}


def checked_wheels(value: Any) -> tuple[StoredWheel, ...]:
    """Return the wheels in a list of tables, or raise an error that says what is wrong with which."""
    _check_list(value, "wheels", _WHEEL_FORM, MOST_WHEELS, "wheels")
    return tuple(_checked_wheel(f"wheel {number}", each) for number, each in enumerate(value, 1))


def checked_links(value: Any) -> tuple[StoredLink, ...]:
    """Return the links in a list of tables, or raise an error that says what is wrong with which."""
    _check_list(value, "links", _LINK_FORM, MOST_JOINTS, "joints")
    return tuple(_checked_link(f"link {number}", each) for number, each in enumerate(value, 1))


def _check_list(value: Any, option: str, form: str, most: int, counted_as: str) -> None:
    if not isinstance(value, list | tuple):
        raise GabaritesError(f"{option} must be a list, each as {form}, not {value!r}")
    if len(value) > most:
        raise GabaritesError(f"a model has at most {most} {counted_as}, not {len(value)}")


def _checked_wheel(name: str, given: Any) -> StoredWheel:
    table = given._asdict() if isinstance(given, StoredWheel) else given
    if not isinstance(table, Mapping) or set(table) | {"steers"} != set(StoredWheel._fields):
        raise GabaritesError(f"{name} must be given as {_WHEEL_FORM}, not {given!r}")
    center, radius, width, steers = StoredWheel(**table)
    if not _are_numbers(center, 3):
        raise GabaritesError(f"the center of {name} must be three numbers, not {center!r}")
    for key, size in (("radius", radius), ("width", width)):
        if not (_are_numbers([size], 1) and size > 0):
            raise GabaritesError(f"the {key} of {name} must be a number above 0, not {size!r}")
    if not isinstance(steers, bool):
        raise GabaritesError(f"steers of {name} must be true or false, not {steers!r}")
    return StoredWheel(tuple(map(float, center)), float(radius), float(width), steers)


def _checked_link(called: str, given: Any) -> StoredLink:
    table = given._asdict() if isinstance(given, StoredLink) else given
    if not isinstance(table, Mapping):
        raise GabaritesError(f"{called} must be given as {_LINK_FORM}, not {given!r}")
    for key in table.keys() - set(StoredLink._fields):
        raise GabaritesError(
            f"{called} has the key {key!r}, which is none of {', '.join(StoredLink._fields)}"
        )
    for key in (key for key in _LINK_NEEDS if key not in table):
        raise GabaritesError(f"{called} has no {key}; give it as {_LINK_FORM}")
    name, parts, kind, origin, axis, limits, parent, joint = StoredLink(**table)
    for key, text in (("name", name), ("parent", parent), ("joint", joint)):
        if not isinstance(text, str) or (key == "name" and not text.strip()):
            raise GabaritesError(f"the {key} of {called} must be a name, not {text!r}")
    called = f"the link {name!r}"
    patterns: Any = (parts,) if isinstance(parts, str) else parts
    if not (
        isinstance(patterns, list | tuple) and patterns and all(isinstance(each, str) for each in patterns)
    ):
        raise GabaritesError(f"the parts of {called} must be a list of part names or patterns, not {parts!r}")
    kind = str(kind).strip().lower()
    if kind not in (HINGE, SLIDE):
        raise GabaritesError(f"the kind of {called} must be {HINGE} or {SLIDE}, not {table['kind']!r}")
    for key, vector in (("origin", origin), ("axis", axis)):
        if not _are_numbers(vector, 3):
            raise GabaritesError(f"the {key} of {called} must be three numbers, not {vector!r}")
    if not math.hypot(*axis):
        raise GabaritesError(f"the axis of {called} cannot be zero")
    is_a_pair = _are_numbers(limits, 2, largest=math.inf)
    if not (is_a_pair and limits[0] <= limits[1] and limits[0] < math.inf and limits[1] > -math.inf):
        raise GabaritesError(f"the limits of {called} must be two numbers, the lower first, not {limits!r}")
    place = tuple(map(float, origin)), tuple(map(float, axis))
    low, high = map(float, limits)
    return StoredLink(plain(name), tuple(patterns), kind, *place, (low, high), plain(parent), plain(joint))


def checked_rests(value: Any) -> JointRests:
    """Return the values of joints, which are given as a mapping, as pairs, or as texts of NAME=VALUE."""
    entries = (
        value.items() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else [value]
    )
    return tuple(sorted(dict(map(_checked_rest, entries)).items()))


def _checked_rest(entry: Any) -> tuple[str, float]:
    pair = entry
    if isinstance(entry, str):
        name, _, number = entry.rpartition("=")
        with contextlib.suppress(ValueError):
            pair = name.strip(), float(number)
    match pair:
        case (str(name), number) if name and _are_numbers([number], 1):
            return name, float(number)
    raise GabaritesError(f"a joint is posed by its name and a number, as in fork=1.2, not {entry!r}")


def _are_numbers(values: Any, count: int, largest: float = LARGEST) -> bool:
    """Return whether these are so many numbers, none of them NaN or beyond the largest."""
    return (
        hasattr(values, "__len__")
        and len(values) == count
        and all(isinstance(each, Real) and not isinstance(each, bool) for each in values)
        and all(abs(each) <= largest for each in values)
    )
