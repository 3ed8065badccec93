"""Plays a recorded run, and finds its encounters in the background."""

from functools import partial
from pathlib import Path

from gabarites.demos.demo import Controls
from gabarites.kernels.types import Floats
from gabarites.overlays.ground_marks import sketch_roads, sketch_swept_outline
from gabarites.overlays.sketch import Sketch
from gabarites.runs.encounters import Encounter, find_encounters, moment_to_show, place_in_words
from gabarites.runs.opening import RunInfo
from gabarites.runs.replay import Replay
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import distance_text
from gabarites.scene.view import scenery_of
from gabarites.workbench.notices import Notices
from gabarites.workbench.player import Player
from gabarites.workbench.selection import Selection
from gabarites.workbench.stage import Stage
from gabarites.workbench.tasks import Tasks


class RunPlayer(Player):
    """Poses the scene from a recorded run. Its encounters were found for the models as they are."""

    def __init__(self, run: RunInfo, near: float, time: float) -> None:
        super().__init__()
        self.run = run
        self.near = near
        self.replay = Replay(run, recentred=True)
        self._away: list[str] = []  # the selected agent and any partner, while the first is not in the scene
        self.replay.seek(time)

    @property
    def time(self) -> float:
        return self.replay.time

    @property
    def span(self) -> tuple[float, float]:
        return self.run.start, self.run.end

    @property
    def text_for_none(self) -> str:
        return f"No two agents come within {distance_text(self.near)} of each other."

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
        if subject := self.selection.subject:
            sketch_swept_outline(sketch, subject, self.time, partial(self.replay.poses_of, subject))

    def extent(self) -> Floats:
        return self.replay.extent()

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

    def place_of(self, encounter: Encounter) -> str:
        return place_in_words(self.run, encounter)

    def show(self, encounter: Encounter) -> tuple[SceneSubj, SceneSubj]:
        self.seek(moment_to_show(self.run, encounter))
        return self.replay.pair(encounter.a, encounter.b)
