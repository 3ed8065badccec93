"""What a run's file says: its agents and their tracks, before any is given a shape."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats, Ints
from gabarites.runs.tracks import Tracks

Progress = Callable[[float], object]  # is told the share of a long job that is done, from 0 to 1
_MOST_NAMED = 3


class Size(NamedTuple):
    """The sides of an agent's box, in metres. One that was not logged is NaN."""

    length: float = math.nan
    width: float = math.nan
    height: float = math.nan


CAR = Size(4.5, 1.8, 1.5)
# SUMO's defaults for its vehicle classes, which are fair guesses for any other run too.
CLASS_SIZES = {
    "passenger": Size(5.0, 1.8, 1.5),
    "pedestrian": Size(0.215, 0.478, 1.719),
    "wheelchair": Size(1.2, 0.72, 1.2),
    "bicycle": Size(1.6, 0.65, 1.7),
    "scooter": Size(1.2, 0.5, 1.7),
    "moped": Size(2.1, 0.78, 1.7),
    "motorcycle": Size(2.2, 0.9, 1.5),
    "delivery": Size(6.5, 2.16, 2.86),
    "emergency": Size(6.5, 2.16, 2.86),
    "truck": Size(7.1, 2.4, 2.4),
    "trailer": Size(16.5, 2.55, 4.0),
    "bus": Size(12.0, 2.5, 3.4),
    "coach": Size(14.0, 2.6, 4.0),
    "tram": Size(22.0, 2.4, 3.2),
    "rail_urban": Size(109.5, 3.0, 3.6),
    "subway": Size(109.5, 3.0, 3.6),
    "rail": Size(135.0, 2.84, 3.75),
    "rail_electric": Size(200.0, 2.95, 3.89),
    "rail_fast": Size(200.0, 2.95, 3.89),
    "ship": Size(17.0, 4.0, 4.0),
    "container": Size(6.096, 2.438, 2.591),
    "cable_car": Size(2.4, 1.5, 2.2),
    "aircraft": Size(72.7, 79.8, 1.5),
    "drone": Size(0.5, 0.5, 1.5),
}
_OTHER_WORDS = {
    "person": "pedestrian",
    "bike": "bicycle",
    "cyclist": "bicycle",
    "lorry": "truck",
    "van": "delivery",
}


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


class Agent(NamedTuple):
    """One stay of one vehicle or person in a run. One that leaves and comes back is two of the same id."""

    id: str
    type: str = ""
    size: Size = Size()
    outline: Gabarites | None = None  # its logged shape, if that is not a box round its position
    is_static: bool = False
    vehicle_class: str = ""  # SUMO's, which says more about what it is than its type does
    carriages: tuple[tuple[float, float], ...] = ()  # of one that bends: each one's ends, behind its nose


@dataclass(frozen=True, eq=False)
class Recording:
    """The agents of a run, with a track for each, on our axes."""

    agents: list[Agent]
    tracks: Tracks
    warnings: list[str]
    speeds: Floats  # for each sample, as logged, in metres a second; NaN where none was
    lane_changes: Ints  # the samples at which SUMO's lane has changed within one edge
    to_log: Floats  # 4x4, from our axes to the log's own
    has_heights: bool  # whether a run in plan logged the height of the ground under its agents
    is_planar: bool
    reference: str  # the point of an agent that this format logs
    size_advice: str  # how to give the sizes that are missing
    road_edges: tuple[Floats, ...]  # lines of (N, 3) points on the ground, for the picture


def some_of(names: Iterable[str]) -> str:
    """Return the first few names for a message, with a count of the rest."""
    distinct = list(dict.fromkeys(names))
    named = ", ".join(f"{name!r:.40}" for name in distinct[:_MOST_NAMED])
    rest = len(distinct) - _MOST_NAMED
    return f"{named} and {rest:,} more" if rest > 0 else named


def usual_size(type_name: str) -> Size:
    """Return the size of the first kind of agent that a type's name mentions, or else that of a car."""
    words = [type_name, *re.findall("[a-z]+", type_name.lower())]
    classes = [_OTHER_WORDS.get(word, word) for word in words]
    return next((CLASS_SIZES[each] for each in classes if each in CLASS_SIZES), CAR)
