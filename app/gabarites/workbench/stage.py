"""What the viewer is asked to open, and the stage that comes of it: a scene, and what moves it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.demos.demo import Controls
from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.loading.options import LoadOptions
from gabarites.loading.sidecar import inputs_of
from gabarites.overlays.sketch import Sketch
from gabarites.runs.flags import RunFlags
from gabarites.runs.readers.reading import is_run
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.scene import Scene, on_show, record_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import models_of, scenery_of
from gabarites.workbench.notices import Notices
from gabarites.workbench.places.cutting import cut_over_cars
from gabarites.workbench.selection import Selection
from gabarites.workbench.tasks import Tasks


@dataclass(frozen=True)
class Request:
    """What to open. The fields are the command line's arguments of the same names."""

    files: tuple[Path, ...] = ()
    count: int | None = None
    seed: int = 0
    demo: str | None = None
    options: LoadOptions = field(default_factory=LoadOptions)
    scenery: Path | None = None
    exact: bool = False
    run_flags: RunFlags = RunFlags()  # noqa: RUF009 (a named tuple cannot change)

    @property
    def run_path(self) -> Path | None:
        """The recorded run that it names, or None if it names none."""
        if not any(map(is_run, self.files)):
            return None
        if len(self.files) > 1 or self.demo or self.count:
            raise GabaritesError(
                "a run opens alone: with no other file, --demo or --count;"
                " --model gives it models, and --types takes SUMO's files of types"
            )
        return self.files[0]

    @property
    def scene_path(self) -> Path | None:
        """The scene file that it names, or None if it names only models."""
        if not any(path.suffix.lower() == ".toml" for path in self.files):
            return None
        if len(self.files) > 1 or self.demo or self.count or self.scenery:
            raise GabaritesError("a scene file opens alone: with no other file, --demo, --count or --scenery")
        return self.files[0]


class Rewind(Enum):
    """How a mover's time is wound back."""

    RESUME = auto()  # the viewer restores a recorded moment, and the next step goes on from there
    LOOK = auto()  # a recorded moment is only shown, and the next step goes on from the present
    SEEK = auto()  # it has a clock of its own, and `seek` shows any time


class Mover:
    """Whatever moves a stage's scene. A new source of motion is a subclass, which `opening` puts on a stage.

    A subclass gives `step`, and overrides the attributes that are not true of it. That is enough to play it;
    only controls of its own, as a run's timeline, need code in `ui`.
    """

    can_edit = True  # whether the user may add, move and refit subjects
    rewind = Rewind.RESUME
    simulates = True  # whether the scene moves by itself, so that its poses are no arrangement to be saved
    lets_keys_drive = True  # whether the arrow keys may drive the selected car
    steps_scene = True  # whether its `step` calls the scene's, which is what moves a driven car
    is_exact = False  # whether it goes by the meshes, and has no use for the colliders
    pitch: float | None = None  # how steeply to look down on it, in degrees
    focus: SceneSubj | None = None  # selected at the start
    follows = False  # whether the camera keeps to the selected subject
    has_begun = True  # whether what it moves is there; the camera is framed anew once it is

    def start(self, stage: Stage, selection: Selection, tasks: Tasks, notices: Notices) -> None:
        """Take up work on a stage that has just come into view."""
        self.stage = stage
        self.selection = selection
        self.tasks = tasks
        self.notices = notices

    def stop(self) -> None:
        """End its work, since another stage has come into view."""

    def poll(self, is_paused: bool) -> bool:
        """Take in what has come from outside, at every frame, and return whether time is to be paused."""
        return is_paused

    @property
    def has_news(self) -> bool:
        """Whether something has just come from outside, which even a paused window must draw."""
        return False

    def step(self, dt: float, controls: Controls) -> bool:
        """Let `dt` seconds pass, and return whether that is a step for the timeline to record."""
        raise NotImplementedError

    @property
    def at_rest(self) -> bool:
        """Whether a step would move nothing."""
        return False

    @property
    def time(self) -> float | None:
        """The time on its own clock, if it has one."""
        return None

    @property
    def has_ended(self) -> bool:
        """Whether its clock has run out, which pauses the viewer."""
        return False

    @property
    def inputs(self) -> list[Path]:
        """The files that it was read from."""
        return []

    def seek(self, time: float) -> None:
        """Show a time on its own clock."""

    def resume(self) -> None:
        """Get ready to go on after a pause."""

    def hurry(self) -> None:
        """Cut short any wait before its first move."""

    def forget_plans(self) -> None:
        """Forget what it had worked out, since the scene has been changed behind its back."""

    def make_room(self, held: Sequence[SceneSubj]) -> None:
        """Move others out of the way of subjects that the user holds, if its steps do not."""

    def saved_state(self) -> Any:
        """Return a copy of what it keeps outside the scene, for undo and the timeline."""

    def restore_state(self, state: Any) -> None:
        """Go back to what `saved_state` gave."""

    def sketch(self, sketch: Sketch) -> None:
        """Add its own marks to the picture."""

    def extent(self) -> Floats:
        """Return points that the camera is to frame, beside the subjects."""
        return np.empty((0, 3))


@dataclass
class Stage:
    """A scene, with what moves it and where it came from."""

    scene: Scene
    mover: Mover
    request: Request = field(default_factory=Request)
    cars: list[Model] = field(default_factory=list)  # the models to drop again or to add
    path: Path | None = None  # of its scene file
    listed: Sequence[Path] = ()  # the models of the folder that it was opened from

    def __post_init__(self) -> None:
        on_show(self.scene)
        self.is_exact = self.request.exact or self.mover.is_exact
        self.viewpoint: Viewpoint | None = record_of(self.scene).viewpoint
        self.cut = opening_cut(self.scene)  # the height above which scenery is not drawn

    @property
    def models(self) -> list[Model]:
        """The models that can be edited: its cars and any others in its scene, each once."""
        return list(dict.fromkeys(self.cars + models_of(self.scene))) if self.mover.can_edit else []

    @property
    def inputs(self) -> list[Path]:
        """Every file that went into its models, its scenery and its mover, which nothing may replace."""
        return self.mover.inputs + inputs_of([*self.models, *scenery_of(self.scene)])


def opening_cut(scene: Scene) -> float:
    """Return the height above which scenery is hidden at first: as it was saved, or just over the cars."""
    viewpoint = record_of(scene).viewpoint
    cut = viewpoint.cut if viewpoint else cut_over_cars(scene)
    return math.inf if cut is None else cut
