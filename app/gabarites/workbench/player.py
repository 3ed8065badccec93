"""What a recorded run and a live program have in common: a clock, and a list of encounters."""

from bisect import bisect_left, bisect_right

import numpy as np

from gabarites.runs.encounters import Encounter
from gabarites.scene.subject import SceneSubj
from gabarites.workbench.stage import Mover, Rewind

SPEEDS = 0.1, 0.25, 0.5, 1, 2, 4, 10, 60  # times real time


class Player(Mover):
    """A mover that can show any time of a span, and go from one encounter in it to the next."""

    can_edit = False
    rewind = Rewind.SEEK
    lets_keys_drive = False
    steps_scene = False

    def __init__(self) -> None:
        self.is_worst_first = False
        self.current: int | None = None  # the row of `listed` that was last gone to, until time moves on
        self.encounters: list[Encounter] | None = None  # worst first; None while they are being found
        self._by_time: list[Encounter] = []
        self.marks = np.empty((0, 2))  # each encounter's time and gap

    @property
    def time(self) -> float:
        """The time that is shown."""
        raise NotImplementedError

    @property
    def span(self) -> tuple[float, float]:
        """The first and the last time that can be shown."""
        raise NotImplementedError

    @property
    def text_for_none(self) -> str:
        """The sentence that stands in place of an empty list of encounters."""
        raise NotImplementedError

    @property
    def row_to_show(self) -> int | None:
        """The row of an encounter at which it has stopped, until the window has gone to that."""
        return None

    def place_of(self, encounter: Encounter) -> str:
        """Return in words where an encounter is."""
        raise NotImplementedError

    def show(self, encounter: Encounter) -> tuple[SceneSubj, SceneSubj]:
        """Show the moment of an encounter, and return its pair."""
        raise NotImplementedError

    @property
    def listed(self) -> list[Encounter]:
        """The encounters in the order that was chosen: by time, or worst first."""
        return (self.encounters or []) if self.is_worst_first else self._by_time

    def take_encounters(self, found: list[Encounter]) -> None:
        """Keep the encounters that have been found, which come worst first."""
        self.encounters = found
        self._by_time = sorted(found, key=_time_of)
        self.marks = np.array([(each.time, each.gap) for each in found]).reshape(-1, 2)

    def toggle_order(self) -> None:
        """Switch between listing the encounters by time and worst first."""
        current = None if self.current is None else self.listed[self.current]
        self.is_worst_first = not self.is_worst_first
        self.current = None if current is None else self.listed.index(current)

    def row_beside(self, by: int) -> int | None:
        """Return the row of the next encounter if `by` is 1, or of the previous if it is -1, or None."""
        if self.current is not None:
            row = self.current + by
        elif self.is_worst_first or (by > 0 and self.time >= self.span[1]):  # at the end, Next starts again
            row = 0
        elif by > 0:
            row = bisect_left(self._by_time, self.time, key=_time_of)
        else:
            row = bisect_right(self._by_time, self.time, key=_time_of) - 1
        return row if 0 <= row < len(self.listed) else None

    def go_to(self, row: int) -> tuple[SceneSubj, SceneSubj]:
        """Show the encounter in this row of the list, and select and return its pair."""
        first, second = self.show(self.listed[row])
        self.current = row
        if second.static:  # the one that moves is the one to follow
            first, second = second, first
        self.selection.select(second, first)
        return first, second


def _time_of(encounter: Encounter) -> float:
    return encounter.time
