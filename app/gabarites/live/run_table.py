"""Writes a program's past as the table of a run in space."""

import csv
import io
import itertools
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from gabarites.geometry.gabarites import Gabarites, balls_of
from gabarites.geometry.pieces import box_on
from gabarites.geometry.transforms import rotated, rotation_matrix, yaw_rotations
from gabarites.kernels.types import Floats, Mask
from gabarites.live.syncs import Sync
from gabarites.loading.model import Loaded, Scenery, StandIn, upright_box
from gabarites.scene.forms import ShapeSource, gabarites_of
from gabarites.scene.mirroring import Moment, Roster

_TITLES = "time", "id", "type", "x", "y", "z", "qx", "qy", "qz", "qw", "length", "width", "height"
_DECIMALS = 6


def run_table(syncs: Sequence[Sync]) -> bytes:
    """Return a CSV file with each subject's box at each sync. Scenery is left out.

    Of syncs at one time the last counts. A standstill has rows only at its start and its end.
    """
    table = io.BytesIO()
    text = io.TextIOWrapper(table, "utf-8", newline="", write_through=True)
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)  # or an id that starts with # would be a comment
    writer.writerow(_TITLES)
    distinct = {sync.time: sync for sync in syncs}.values()
    agents = _Agents()
    for roster, group in itertools.groupby(distinct, lambda sync: sync.moment.roster):
        writer.writerows(agents.rows(roster, list(group)))
    return table.getvalue()


class _Agents:
    """Gives subjects the ids and boxes that they have in the table."""

    def __init__(self) -> None:
        self._ids: dict[int, str] = {}
        self._taken: set[str] = set()
        self._box_of = cache(_logged_box)

    def rows(self, roster: Roster, syncs: list[Sync]) -> Iterator[list[object]]:
        """Yield the rows of syncs that share a roster."""
        store = roster.unpacked()
        sources = list(map(store.source_of, range(len(roster.names))))
        if not sources:
            return
        ids = list(map(self._id_of, syncs[0].moment.ids.tolist(), roster.names))
        types = [source.name if isinstance(source, Loaded) else "" for source in sources]
        is_agent = np.array([not isinstance(source, Scenery) for source in sources])
        feet, turns, sizes = map(np.array, zip(*map(self._box_of, sources)))
        has_moved = np.ones(len(sources), bool)
        for sync, following in itertools.zip_longest(syncs, syncs[1:]):
            moment = sync.moment
            will_move = _differ(moment, following.moment) if following else np.ones(len(sources), bool)
            rows = np.flatnonzero((has_moved | will_move) & is_agent)
            has_moved = will_move
            if len(rows):
                rotations = moment.rotations[rows]
                positions = moment.positions[rows] + rotated(rotations, feet[rows])
                figures = np.hstack([positions, _yawed(rotations, turns[rows]), sizes[rows]])
                for row, numbers in zip(rows.tolist(), figures.round(_DECIMALS).tolist()):
                    yield [sync.time, ids[row], types[row], *numbers]

    def _id_of(self, identity: int, name: str) -> str:
        """Return the name that a subject had first, with a number if another has had that too."""
        if identity not in self._ids:
            unique = name.strip()
            while not unique or unique in self._taken:
                unique = f"{unique} ({identity})".strip()
            self._ids[identity] = unique
            self._taken.add(unique)
        return self._ids[identity]


def _differ(moment: Moment, other: Moment) -> Mask:
    """Return which subjects have another pose at the other moment."""
    has_moved = (moment.positions != other.positions).any(axis=1)
    return has_moved | (moment.rotations != other.rotations).any(axis=1)


def _logged_box(source: ShapeSource) -> tuple[Floats, Floats, Floats]:
    """Return the point under the middle of a shape's box, its turn, and its length, width and height."""
    gabarites = gabarites_of(source)
    box = upright_box(gabarites) if isinstance(source, Gabarites | StandIn) else gabarites.box
    turn = yaw_rotations(0)
    if isinstance(source, Gabarites):  # an obstacle is often given where it lies, and askew
        x, _, z = gabarites.box.axes[np.abs(gabarites.box.axes[:, 1]).argmin()]
        least_turn = yaw_rotations((np.degrees(np.arctan2(x, z)) + 45) % 90 - 45)
        turned = box_on(rotation_matrix(least_turn).T, *balls_of(gabarites.pieces))
        if turned.size.prod() < box.size.prod():
            box, turn = turned, least_turn
    width, height, length = box.size
    return box.center - (0, height / 2, 0), turn, np.array([length, width, height])


def _yawed(rotations: Floats, turns: Floats) -> Floats:
    """Return quaternions after turns about their own Y axes."""
    x, y, z, w = rotations.T
    _, sine, _, cosine = turns.T
    return np.column_stack(
        [x * cosine - z * sine, y * cosine + w * sine, z * cosine + x * sine, w * cosine - y * sine]
    )
