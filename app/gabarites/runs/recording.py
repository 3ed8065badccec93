"""What a run's file says: its agents and their tracks, before any is given a shape."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats, Mask
from gabarites.runs.tracks import Tracks

Progress = Callable[[float], object]  # is told the share of a long job that is done, from 0 to 1
_MOST_NAMED = 3


class Table(Protocol):
    """A table in memory, such as a mapping of columns or a data frame."""

    def __getitem__(self, title: Any, /) -> Any:
        """Return the column of this title."""


Source = Path | Table


def name_of(source: Source) -> Path:
    """Return what messages call a run."""
    return source if isinstance(source, Path) else Path("the table")


def unwatched(share: float) -> None:
    """Ignore a report of progress."""


class Size(NamedTuple):
    """The sides of an agent's box, in metres. One that was not logged is NaN."""

    length: float = math.nan
    width: float = math.nan
    height: float = math.nan


class Agent(NamedTuple):
    """One stay of one vehicle or person in a run. One that leaves and comes back is two of the same id."""

    id: str
    type: str = ""
    size: Size = Size()
    outline: Gabarites | None = None  # its logged shape, if that is not a box round its position
    is_static: bool = False
    vehicle_class: str = ""  # SUMO's, which says more about what it is than its type does


@dataclass(frozen=True, eq=False)
class Recording:
    """The agents of a run, with a track for each, on our axes.

    `speeds` and `lane_changes` have an entry for each sample of `tracks`.
    """

    agents: list[Agent]
    tracks: Tracks
    warnings: list[str]
    speeds: Floats  # as logged, in metres a second; NaN where none was
    lane_changes: Mask  # whether SUMO's lane has changed within one edge since the sample before
    to_log: Floats  # 4x4, from our axes to the log's own
    has_heights: bool = False  # whether a run in plan logged the height of the ground under its agents
    is_planar: bool = True
    reference: str = "centre"  # the point of an agent that this format logs
    size_advice: str = "add the columns length and width"  # how to give the sizes that are missing
    road_edges: tuple[Floats, ...] = ()  # lines of (N, 3) points on the ground, for the picture


def some_of(names: Iterable[str]) -> str:
    """Return the first few names for a message, with a count of the rest."""
    distinct = list(dict.fromkeys(names))
    named = ", ".join(f"{name!r:.40}" for name in distinct[:_MOST_NAMED])
    rest = len(distinct) - _MOST_NAMED
    return f"{named} and {rest:,} more" if rest > 0 else named
