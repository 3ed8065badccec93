"""Spells numbers and users' names so that every text format reads them back."""

import re
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from gabarites.errors import plain

_LONGEST_NAME = 60  # characters, since a name may go into that of a file


def number(value: float) -> str:
    """Write a number to 15 digits, which keeps those of a far-off model and drops those of rounding."""
    return f"{value + 0.0:.15g}"


def numbers(values: Iterable[float], between: str = " ") -> str:
    return between.join(map(number, values))


def rows_text(row: str, values: NDArray[Any]) -> str:
    """Write every row of a table with the %-format `row`."""
    return row * len(values) % tuple(values.ravel().tolist())


def quoted(text: str) -> str:
    """Write a string literal, as USD, Godot and YAML take it."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def printable(text: str) -> str:
    """Spell out the control characters, and the two others that XML forbids."""
    return plain(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """Return an identifier for each name, such that no file system takes two for one, or one as reserved."""
    taken = {name.lower() for name in reserved}
    found = []
    for row, given in enumerate(names):
        name = identifier(given[:_LONGEST_NAME])
        while name.lower() in taken:
            name += f"_{row}"
        taken.add(name.lower())
        found.append(name)
    return found


def identifier(name: str) -> str:
    """Return a name that any format takes: ASCII letters, digits and underscores, with no digit first."""
    return re.sub(r"^(?=\d|$)|\W", "_", name, flags=re.ASCII)
