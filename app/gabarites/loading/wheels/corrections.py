"""Wheels that were corrected by hand, as a model's settings keep them: in its file's own coordinates."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

from gabarites.errors import GabaritesError

MOST_WHEELS = 256
_FARTHEST = 1e15  # beyond this, squares of lengths lose all meaning
_FORM = "{ center = [x, y, z], radius = ..., width = ..., steers = true }"


class StoredWheel(NamedTuple):
    """A wheel in a file's own coordinates and units. Unlike a `Wheel`, it can be compared and hashed."""

    center: tuple[float, ...]
    radius: float
    width: float
    steers: bool = False


def checked_wheels(value: Any) -> tuple[StoredWheel, ...]:
    """Return the wheels in a list of tables, or raise an error that says what is wrong with which."""
    if not isinstance(value, list | tuple):
        raise GabaritesError(f"wheels must be a list, each as {_FORM}, not {value!r}")
    if len(value) > MOST_WHEELS:
        raise GabaritesError(f"a model has at most {MOST_WHEELS} wheels, not {len(value)}")
    return tuple(_checked_wheel(f"wheel {number}", each) for number, each in enumerate(value, 1))


def _checked_wheel(name: str, given: Any) -> StoredWheel:
    table = given._asdict() if isinstance(given, StoredWheel) else given
    if not isinstance(table, Mapping) or set(table) | {"steers"} != set(StoredWheel._fields):
        raise GabaritesError(f"{name} must be given as {_FORM}, not {given!r}")
    center, radius, width, steers = StoredWheel(**table)
    if not (hasattr(center, "__len__") and len(center) == 3 and all(map(_is_number, center))):
        raise GabaritesError(f"the center of {name} must be three numbers, not {center!r}")
    for key, size in (("radius", radius), ("width", width)):
        if not (_is_number(size) and size > 0):
            raise GabaritesError(f"the {key} of {name} must be a number above 0, not {size!r}")
    if not isinstance(steers, bool):
        raise GabaritesError(f"steers of {name} must be true or false, not {steers!r}")
    return StoredWheel(tuple(map(float, center)), float(radius), float(width), steers)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.fabs(value) < _FARTHEST
