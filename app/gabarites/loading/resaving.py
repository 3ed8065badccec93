"""Recognises a mesh that was saved again in other units or on other axes, and moves its settings with it."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.pieces import Piece, core_of, moved
from gabarites.kernels.types import Floats
from gabarites.loading.link_options import StoredLink, StoredWheel
from gabarites.loading.options import METRES_IN, LoadOptions, axis_name, axis_vector
from gabarites.loading.settings import Settings
from gabarites.toml_file import Table

FRAME_OPTIONS = ("up", "forward", "units")  # those that speak of the file's own axes and unit
_UNIT_RATIOS = tuple(old / new for old, new in itertools.product(METRES_IN.values(), repeat=2))
# To and from metres. These lie so far apart that they can be told even if the shape was edited too.
_PLAIN_RATIOS = tuple(METRES_IN[unit] ** way for unit in ("cm", "mm", "in") for way in (1, -1))
_ROUNDING = 5e-4  # of the longest side: what saving alone may move a landmark by
_PLAINLY_BETTER = 20  # an edited mesh counts as turned if that fits this many times as well
_MOST_EDITING = 1.5  # the factor by which an edit may change a side
_LITTLE_EDITING = 1.05
_MOST_RESIZING = 2.5  # a model is made larger or smaller by up to this factor; more is a change of unit
_DIGITS = 7


class Landmarks(NamedTuple):
    """The corners of a mesh's box and the centroid of its surface, which show its unit and its axes."""

    low: Floats
    high: Floats
    centroid: Floats

    @property
    def size(self) -> Floats:
        """Return the sides of the box."""
        return self.high - self.low

    @property
    def middle(self) -> Floats:
        """Return the middle of the box."""
        return (self.low + self.high) / 2

    def stored(self) -> dict[str, Any]:
        """Return the landmarks as a file holds them, rounded to a ten-millionth of the longest side."""
        digits = _DIGITS - math.ceil(math.log10(self.size.max()))
        return {name: (point.round(digits) + 0.0).tolist() for name, point in self._asdict().items()}


def landmarks_of(mesh: Mesh) -> Landmarks:
    """Measure a mesh's landmarks. They do not depend on how its surface is cut into triangles."""
    areas = face_normals_and_areas(mesh.vertices, mesh.faces)[1]
    weights = np.bincount(mesh.faces.ravel(), np.repeat(areas, 3), len(mesh.vertices))
    centroid = np.average(mesh.vertices, axis=0, weights=weights if weights.any() else None)
    return Landmarks(mesh.vertices.min(axis=0), mesh.vertices.max(axis=0), centroid)


def landmarks_in(table: Table | None) -> Landmarks | None:
    """Read the landmarks in a TOML table, or return None if there is no table."""
    if table is None:
        return None
    low, high, centroid = (table.numbers(name, 3) for name in Landmarks._fields)
    if not (low and high and centroid) or np.subtract(high, low).max() <= 0:
        raise table.error("it needs low, a higher high, and centroid; it may be deleted whole")
    return Landmarks(np.array(low), np.array(high), np.array(centroid))


class Move(NamedTuple):
    """How a mesh was moved as it was saved again: each point p went to `scale * p @ turn + shift`.

    `is_resized` says that its size changed so much that its former unit means nothing, and no other is known.
    """

    turn: Floats = np.eye(3)
    shift: Floats = np.zeros(3)
    scale: float = 1.0
    is_resized: bool = False

    @property
    def moves(self) -> bool:
        """Return whether any point is moved."""
        return bool(self.scale != 1 or self.shift.any() or np.trace(self.turn) < 3)

    @property
    def converts_units(self) -> bool:
        """Return whether the scale is that from one unit to another, so that the true size is as it was."""
        return self.scale != 1 and self.scale in _UNIT_RATIOS + _PLAIN_RATIOS

    def warning(self, model: str, saved: str) -> str:
        """Return the warning that the file `model` has moved since what is called `saved` was saved."""
        return plain(
            f"{model} has changed its scale, axes or origin since {saved} was saved, "
            "which was adjusted to match; check it and save again"
        )

    def of_settings(self, settings: Settings, said_then: LoadOptions) -> Settings:
        """Return settings with their pieces, wheels, joints and their options moved."""
        pieces = tuple(moved(piece, self.turn, self.shift, self.scale) for piece in settings.pieces)
        return settings._replace(options=self.of_options(settings.options, said_then), pieces=pieces)

    def of_options(self, options: LoadOptions, said_then: LoadOptions) -> LoadOptions:
        """Return the options for the moved mesh. Any that has been typed since `said_then` is left alone."""
        changes: dict[str, Any] = {}
        for name in ("up", "forward"):
            axis = getattr(options, name)
            if axis and axis == getattr(said_then, name) and np.trace(self.turn) < 3:
                changes[name] = axis_name(axis_vector(axis) @ self.turn).removeprefix("+")
        axes = [changes.get(name, getattr(options, name)) for name in ("up", "forward")]
        if all(axes) and axes[0][-1] == axes[1][-1]:  # the one that was typed since is right
            changes = dict.fromkeys(changes)
        has_other_unit = self.converts_units or (self.is_resized and self.scale != 1)
        if options.units and options.units == said_then.units and has_other_unit:
            metres = METRES_IN[options.units] / self.scale
            units = (name for name, unit in METRES_IN.items() if math.isclose(unit, metres))
            changes["units"] = next(units, None)
        if options.wheels and options.wheels == said_then.wheels:
            changes["wheels"] = tuple(map(self._of_wheel, options.wheels))
        if options.links and options.links == said_then.links:
            changes["links"] = tuple(map(self._of_link, options.links))
        return replace(options, **changes)

    def _of_link(self, link: StoredLink) -> StoredLink:
        origin = self.scale * np.array(link.origin) @ self.turn + self.shift
        return link._replace(origin=tuple(origin.tolist()), axis=tuple((link.axis @ self.turn).tolist()))

    def _of_wheel(self, wheel: StoredWheel) -> StoredWheel:
        center = self.scale * np.array(wheel.center) @ self.turn + self.shift
        return wheel._replace(
            center=tuple(center.tolist()), radius=self.scale * wheel.radius, width=self.scale * wheel.width
        )


def move_to(mesh: Mesh, before: Landmarks | None, pieces: Sequence[Piece] = ()) -> Move:
    """Work out how a mesh that has changed was moved. One that was only edited has not moved.

    With no landmarks from `before`, the `pieces` that it had in its file's coordinates show its rough size.
    """
    now = landmarks_of(mesh)
    if not now.size.any():
        return Move()
    if before is not None:
        return _same_shape(before, now) or _other_shape(before.size, now.size)
    if not pieces:
        return Move()
    corners = np.vstack([core + way * radius for core, radius in map(core_of, pieces) for way in (-1, 1)])
    return _other_shape(np.ptp(corners, axis=0), now.size)


def _same_shape(before: Landmarks, now: Landmarks) -> Move | None:
    """Return the quarter turns, scale and shift that take one set of landmarks to the other, if any do."""
    longest = now.size.max()
    scale = float(longest / before.size.max())
    signed = (
        np.diag(signs)[list(order)]
        for order in itertools.permutations(range(3))
        for signs in itertools.product((1.0, -1.0), repeat=3)
    )
    turns = np.array([turn for turn in signed if np.linalg.det(turn) > 0])  # the first turns nothing
    sides = scale * before.size @ np.abs(turns) - now.size
    offsets = scale * (before.centroid - before.middle) @ turns - (now.centroid - now.middle)
    misses = np.abs(np.hstack([sides, offsets])).max(axis=1) / longest
    best = 0 if misses[0] < _ROUNDING else int(misses.argmin())
    if misses[best] > max(_ROUNDING, misses[0] / _PLAINLY_BETTER):
        return None
    slack = _ROUNDING if misses[best] < _ROUNDING else 1 / _PLAINLY_BETTER
    scale = next((ratio for ratio in _UNIT_RATIOS if abs(scale / ratio - 1) < slack), scale)
    shift = now.middle - scale * before.middle @ turns[best]
    move = Move(turns[best], np.where(np.abs(shift) < slack * longest, 0, shift), scale)
    return move._replace(is_resized=not (move.converts_units or _is_within(scale, _MOST_RESIZING)))


def _other_shape(before: Floats, now: Floats) -> Move:
    """Return the change of unit between two sizes of a mesh that was also edited, if there is a plain one."""
    old, new = np.sort(before)[1:], np.sort(now)[1:]  # a capsule is far thicker than the thinnest side
    if not old.all():
        return Move()
    for ratios, most in ((_UNIT_RATIOS, _LITTLE_EDITING), (_PLAIN_RATIOS, _MOST_EDITING)):
        for ratio in ratios:
            if all(_is_within(factor, most) for factor in new / (ratio * old)):
                return Move(scale=ratio)
    return Move(is_resized=not _is_within(new[-1] / old[-1], _MOST_RESIZING))


def _is_within(ratio: float, factor: float) -> bool:
    return bool(1 / factor <= ratio <= factor)
