"""A model's options and edited pieces, as a `.gabarites.toml` or a scene file holds them."""

from itertools import zip_longest
from typing import Any, NamedTuple, get_args

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.geometry.pieces import Capsule, Piece, checked_piece, fields_of
from gabarites.loading.options import OPTION_KEYS, LoadOptions
from gabarites.toml_file import Section, Table

_KINDS: tuple[Any, ...] = get_args(Piece)
_MARKS = "name", "link", "locked"  # the keys that a piece of any kind may have
SETTINGS_KEYS = (*OPTION_KEYS, "capsule", "piece")


class Settings(NamedTuple):
    """A model's options, with the pieces that were edited by hand and any warnings about them.

    `pieces` are in the model file's coordinates. With none, the model is fitted as `options` ask.
    `names` has a name for each piece, which may be empty, or else is empty itself. So has `links`, which
    names the link that each piece moves with. `locks` are the rows of those that a polish leaves alone.
    """

    options: LoadOptions
    pieces: tuple[Piece, ...] = ()
    warnings: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    locks: frozenset[int] = frozenset()

    @property
    def _are_capsules(self) -> bool:
        return all(isinstance(piece, Capsule) for piece in self.pieces)

    def gives_same(self, other: "Settings") -> bool:
        """Return whether both give the same model, allowing for the rounding of a change of coordinates."""
        if self.locks != other.locks or (self.names != other.names and any(self.names + other.names)):
            return False
        if self.links != other.links and all((self.links, other.links)):
            return False
        if self.options != other.options or list(map(type, self.pieces)) != list(map(type, other.pieces)):
            return False
        pairs: list[Any] = [pair for both in zip(self.pieces, other.pieces) for pair in zip(*both)]
        return all(np.shape(a) == np.shape(b) and np.allclose(a, b, rtol=1e-13, atol=1e-12) for a, b in pairs)

    def sections(self, within: str = "") -> list[Section]:
        """Return a TOML table for each edited piece. `within` is a prefix for their headings."""
        heading = f"[[{within}{'capsule' if self._are_capsules else 'piece'}]]"
        return [
            Section(
                heading,
                {"name": name or None, "link": link or None, "locked": place in self.locks or None}
                | fields_of(piece),
                place,
            )
            for place, (piece, name, link) in enumerate(zip_longest(self.pieces, self.names, self.links))
        ]


def resolved(given: LoadOptions, saved: Settings, usual: LoadOptions, saved_in: str) -> Settings:
    """Return the settings in effect: what was given, over what was saved, over what is usual.

    This is the one place where options are resolved. Edited pieces are dropped if another fit is given, with
    a warning about the file `saved_in`.
    """
    said = saved.options
    if saved.pieces:
        usual = LoadOptions()
    elif said.fit or said.pieces or said.shapes or said.collider:
        usual = LoadOptions(chassis=usual.chassis)
    options = given.over(said.over(usual)).filled()
    if not saved.pieces or options.fits_like(said.filled()):
        return saved._replace(options=options)
    warning = plain(f"{saved_in}: its edited pieces are set aside, as another fit was asked for")
    return Settings(options, (), (*saved.warnings, warning))


def options_in(table: Table) -> LoadOptions:
    """Read the load options from a TOML table."""
    values = {name: table.values.get(name) for name in OPTION_KEYS} | {"collider": table.path("collider")}
    try:
        return LoadOptions.of(**values)
    except GabaritesError as error:
        raise table.error(str(error)) from error


def settings_in(table: Table) -> Settings:
    """Read the load options and the edited pieces from a TOML table."""
    any_field = [name for kind in _KINDS for name in kind._fields]
    entries = [
        *table.tables("capsule", (*_MARKS, *Capsule._fields)),
        *table.tables("piece", (*_MARKS, *any_field)),
    ]
    names = tuple(plain(entry.text("name") or "") for entry in entries)
    links = tuple(entry.text("link") or "" for entry in entries)
    locks = frozenset(row for row, entry in enumerate(entries) if entry.flag("locked"))
    pieces = tuple(map(_piece, entries))
    return Settings(
        options_in(table),
        pieces,
        names=names if any(names) else (),
        links=links if any(links) else (),
        locks=locks,
    )


def _piece(table: Table) -> Piece:
    """Read one piece, whose kind is told by its keys."""
    kind = next((kind for kind in _KINDS if set(kind._fields) == set(table.values) - {*_MARKS}), None)
    if kind is None:
        raise table.error("a capsule needs a, b and radius; a box center, axes and size; and a hull vertices")
    readers = {"radius": table.number, "axes": table.rows, "vertices": table.rows}
    values = [readers[name](name) if name in readers else table.numbers(name, 3) for name in kind._fields]
    return checked_piece(table.where, kind(*values))
