"""Plays a recorded run: its clock, its list of encounters, and the choice among them."""

from bisect import bisect_left, bisect_right
from functools import partial
from pathlib import Path

import numpy as np

from gabarites.demos.demo import Controls
from gabarites.kernels.types import Floats
from gabarites.overlays.ground_marks import sketch_roads, sketch_swept_outline
from gabarites.overlays.sketch import Sketch
from gabarites.runs.encounters import Encounter, find_encounters, moment_to_show
from gabarites.runs.opening import RunInfo
from gabarites.runs.replay import Replay
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import scenery_of
from gabarites.workbench.notices import Notices
from gabarites.workbench.selection import Selection
from gabarites.workbench.stage import Mover, Rewind, Stage
from gabarites.workbench.tasks import Tasks

SPEEDS = 0.1, 0.25, 0.5, 1, 2, 4, 10, 60  # times real time


class RunPlayer(Mover):
    """Poses the scene from a recorded run. Its encounters were found for the models as they are."""

    can_edit = False
    rewind = Rewind.SEEK
    lets_keys_drive = False
    steps_scene = False

    def __init__(self, run: RunInfo, near: float, time: float) -> None:
        self.run = run
        self.near = near
        self.replay = Replay(run, recentred=True)
        self.is_worst_first = False
        self.current: int | None = None  # the row of `listed` that was last gone to, until time moves on
        self.encounters: list[Encounter] | None = None  # worst first; None while they are being found
        self._by_time: list[Encounter] = []
        self.marks = np.empty((0, 2))  # each encounter's time and gap
        self._away: list[str] = []  # the selected agent and any partner, while the first is not in the scene
        self.replay.seek(time)

    @property
    def time(self) -> float:
        """The time that is shown."""
        return self.replay.time

    @property
    def has_ended(self) -> bool:
        """Whether the last moment of the run is shown."""
        return self.time >= self.run.end

    @property
    def inputs(self) -> list[Path]:
        return self.run.inputs

    def start(self, stage: Stage, selection: Selection, tasks: Tasks, notices: Notices) -> None:
        super().start(stage, selection, tasks, notices)
        if tasks.in_background:  # a picture has no list of them
            search = partial(find_encounters, self.run, self.near)
            tasks.submit("Finding the encounters", search, self.take_encounters)

    def step(self, dt: float, controls: Controls) -> bool:
        self.seek(self.time + dt)
        return True

    def resume(self) -> None:
        if self.has_ended:
            self.seek(self.run.start)

    def sketch(self, sketch: Sketch) -> None:
        if not scenery_of(self.replay.scene):
            sketch_roads(sketch, self.replay)
        if self.selection.subject:
            sketch_swept_outline(sketch, self.replay, self.selection.subject)

    def extent(self) -> Floats:
        return self.replay.extent()

    @property
    def listed(self) -> list[Encounter]:
        """The encounters in the order that was chosen: by time, or worst first."""
        return (self.encounters or []) if self.is_worst_first else self._by_time

    def take_encounters(self, found: list[Encounter]) -> None:
        """Keep the encounters that a search has found."""
        self.encounters = found
        self._by_time = sorted(found, key=_time_of)
        self.marks = np.array([(each.time, each.gap) for each in found]).reshape(-1, 2)

    def toggle_order(self) -> None:
        """Switch between listing the encounters by time and worst first."""
        current = None if self.current is None else self.listed[self.current]
        self.is_worst_first = not self.is_worst_first
        self.current = None if current is None else self.listed.index(current)

    def seek(self, time: float) -> None:
        """Show a time. A selected agent that leaves is selected again when it is back."""
        selection = self.selection
        if selection.subject:
            self._away = [each.name for each in (selection.subject, selection.partner) if each]
        self.replay.seek(time)
        self.current = None
        if self._away and not selection.subject:
            subject, *partner = map(self.replay.subject, self._away)
            selection.select(subject, partner[0] if partner else None)
        if selection.subject:
            self._away = []

    def row_beside(self, by: int) -> int | None:
        """Return the row of the next encounter if `by` is 1, or of the previous if it is -1, or None."""
        if self.current is not None:
            row = self.current + by
        elif self.is_worst_first or (by > 0 and self.has_ended):  # as Play does, Next starts again
            row = 0
        elif by > 0:
            row = bisect_left(self._by_time, self.time, key=_time_of)
        else:
            row = bisect_right(self._by_time, self.time, key=_time_of) - 1
        return row if 0 <= row < len(self.listed) else None

    def go_to(self, row: int) -> tuple[SceneSubj, SceneSubj]:
        """Show the encounter in this row of the list, and select and return its pair."""
        encounter = self.listed[row]
        self.seek(moment_to_show(self.run, encounter))
        self.current = row
        first = self.replay.subject(encounter.a)
        second = self.replay.subject(encounter.b)
        assert first and second
        if second.static:  # the one that moves is the one to follow
            first, second = second, first
        self.selection.select(second, first)
        return first, second


def _time_of(encounter: Encounter) -> float:
    return encounter.time
