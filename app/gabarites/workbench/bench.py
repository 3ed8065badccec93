"""The workbench: the stage in view, and the parts of the viewer's state that go with it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.formats.reading import absolute
from gabarites.loading.model import Loaded, Model
from gabarites.overlays.odometer import Odometer
from gabarites.runs.flags import RunFlags
from gabarites.scene.edits import swap_source
from gabarites.scene.io.library import Library
from gabarites.scene.scene import Scene
from gabarites.scene.verdicts import Explanation
from gabarites.scene.view import scenery_of
from gabarites.workbench.history import Undo
from gabarites.workbench.movers import Resolver
from gabarites.workbench.notices import Notices
from gabarites.workbench.opening import is_likely_a_place, load_cars, open_stage, set_stage
from gabarites.workbench.places.clearances import Clearances
from gabarites.workbench.places.swept_path import SweptPath
from gabarites.workbench.playback import Playback
from gabarites.workbench.selection import Selection
from gabarites.workbench.stage import Request, Stage
from gabarites.workbench.state.fit_request import FitRequest
from gabarites.workbench.state.gallery import Entry, Gallery
from gabarites.workbench.state.measurements import Measurements
from gabarites.workbench.state.modes import Modes
from gabarites.workbench.state.readiness import Readiness
from gabarites.workbench.state.recent import remember
from gabarites.workbench.state.saving import Saving
from gabarites.workbench.state.watching import Watcher
from gabarites.workbench.tasks import Tasks


class Confirmation(NamedTuple):
    """An action that would lose work, and the question that the window must ask first."""

    title: str
    text: str
    verb: str
    action: Callable[[], None]
    drops_layout: bool = False  # so the window offers to save one that was edited


class Workbench:
    """Everything that the viewer holds, apart from what it needs to draw.

    If it `has_window`, a person is there: files are watched, time can be wound back, and no frame waits for a
    compile. If it works `in_background`, slow tasks run on other threads, and `poll` takes in their results.
    """

    def __init__(
        self,
        notices: Notices,
        overlays: Collection[str] | None = None,
        *,
        has_window: bool = False,
        in_background: bool = False,
    ) -> None:
        self.notices = notices
        self.has_window = has_window
        self.tasks = Tasks(notices, in_background)
        self.library = Library()
        self.selection = Selection()
        self.modes = Modes(overlays)
        self.gallery = Gallery(self.tasks.another())
        self.measurements = Measurements(self.tasks, draws_sections=has_window)
        self.readiness = Readiness(self.tasks) if has_window else None
        self._watcher = Watcher(self.library, self.tasks, notices, self.swap_model) if has_window else None
        self.confirmation: Confirmation | None = None
        self.last_fit_request: FitRequest | None = None
        self.is_loaded = False
        self.failure: GabaritesError | None = None  # of the first load, which leaves nothing to show
        self._earlier_cars: list[Model] = []  # while the only model open may turn out to be a place
        self.stage = Stage(Scene(), Resolver())
        self._show(self.stage)

    @property
    def scene(self) -> Scene:
        """The scene of the stage in view."""
        return self.stage.scene

    @property
    def models(self) -> list[Model]:
        """The models in use, apart from scenery."""
        return self.stage.models

    @property
    def model(self) -> Model | None:
        """The model to inspect: that of the selected subject, or else the one that was inspected last."""
        models = self.models
        selected = self.selection.subject
        if selected and selected.model in models:
            return selected.model
        return models[self._inspected % len(models)] if models else None

    @property
    def entries(self) -> list[Entry]:
        """The gallery's entries, brought up to date with the models in use."""
        return self.gallery.entries(self.models)

    @property
    def fit_request(self) -> FitRequest | None:
        """The fit that was asked of this stage's models, until it is over."""
        request = self.last_fit_request
        return request if request and request.stage is self.stage and not request.is_over else None

    @property
    def pair(self) -> Explanation | None:
        """Why the selected subject collides with its partner or does not, if just one is selected."""
        selected = self.selection.subject
        if selected is None or not self.is_ready or len(self.selection.subjects) > 1:
            return None
        return self.measurements.pair(selected, self.selection.partner, self.stage.is_exact)

    @property
    def is_ready(self) -> bool:
        """Whether there is a stage, and it can be collided without freezing a window."""
        return self.is_loaded and (self.readiness is None or self.readiness.is_ready(self.stage))

    @property
    def can_arrange(self) -> bool:
        """Whether subjects may be added, moved and removed, which those of a recorded run may not."""
        return self.is_loaded and self.stage.mover.can_edit

    @property
    def has_driving_kernels(self) -> bool:
        """Whether cars can be stood on a floor and driven without freezing a window."""
        return self.is_ready and (self.readiness is None or self.readiness.can_drive(self.stage))

    @property
    def time_runs(self) -> bool:
        """Whether the scene is stepped. It waits while a model is inspected, or a demo could destroy it."""
        return self.is_ready and self.modes.shows_scene

    @property
    def is_still(self) -> bool:
        """Whether nothing in the scene is about to move."""
        is_stopped = self.playback.paused or self.playback.at_rest or not self.time_runs
        return is_stopped and not self.stage.mover.has_news

    @property
    def is_working(self) -> bool:
        """Whether a task or a compile is under way."""
        if self.readiness and self.readiness.progress is not None:
            return True
        return not (self.is_ready and self.tasks.idle and self.gallery.idle and self.measurements.idle)

    def open(self, request: Request) -> None:
        """Read the files of a request, and show them in place of the present stage."""
        names = ", ".join(path.name for path in request.files[:3]) or "the cars"
        make = partial(open_stage, request, self.library, self.notices, self.has_window)
        self.load(f"Loading {names}", make)

    def restart(self, demo: str | None, seed: int, place: Path | None = None) -> None:
        """Start a demo, or drop the cars again in a place or on a table, once any fit is in."""
        stage = self.stage

        def start() -> None:
            if self.stage is not stage:  # a file was opened meanwhile, and must not be dropped unseen
                return
            request = replace(
                stage.request, files=(), demo=demo, seed=seed, scenery=place, run_flags=RunFlags()
            )
            other_than_place = [car for car in stage.cars if place is None or car.path != absolute(place)]
            cars = other_than_place or self._earlier_cars

            def make() -> Stage:
                return set_stage(
                    request, cars or load_cars(request, self.library, self.notices), self.notices
                )

            self.load("Setting up", make)

        self.tasks.afterwards(start)

    def open_place(self, path: Path) -> None:
        """Drop the cars in the scenery of this file. If it is open as the only model, earlier cars return."""
        self.restart(None, self.stage.request.seed, path)

    def offer_as_place(self, model: Model) -> None:
        """Ask whether to open this model's file as a place."""
        text = (
            f"{model.path.name} does not look like a vehicle. Open it as a place, with cars to drive in it?"
        )
        action = partial(self.open_place, model.path)
        self.confirmation = Confirmation("Is it a place?", text, "Open as a place", action, drops_layout=True)

    def load(self, label: str, make: Callable[[], Stage | None]) -> None:
        """Make a stage in a task, and then show it, if there is one."""

        def work() -> Stage | None:
            try:
                return make()
            except GabaritesError as error:
                if self.is_loaded or not self.has_window:
                    raise
                self.failure = error
                return None

        def show(stage: Stage | None) -> None:
            if stage:
                self._show(stage)
                self.is_loaded = True

        self.tasks.submit(label, work, show)

    def inspect(self, model: Model) -> None:
        """Make this the model to inspect."""
        self._inspected = self.models.index(model)
        self.selection.select(None)

    def swap_model(self, old: Loaded, new: Loaded) -> None:
        """Put a model in the place of another, wherever that is in use."""
        self.playback.timeline.leave_the_past()
        swap_source(self.scene, old, new)
        self.stage.cars = [new if car is old and isinstance(new, Model) else car for car in self.stage.cars]
        self.playback.disturb()

    def toggle_exact(self) -> None:
        """Switch between colliding the gabarites and colliding the meshes."""
        self.stage.is_exact = not self.stage.is_exact
        self.playback.disturb()

    def poll(self) -> None:
        """Take in the results of finished tasks, and start any that have become due."""
        self.tasks.poll()
        self.measurements.poll()
        self.gallery.poll()
        self.playback.poll()
        if self.readiness and self.is_loaded:
            self.readiness.prepare(self.stage)
        self.playback.has_kernels = self.has_driving_kernels
        if self.has_window and self.playback.has_kernels and self.can_arrange:
            self.clearances.measure(self.selection.subject)
            self.swept_path.is_ready_for(self.selection.subject)  # so that it is, when the rig sets off
        if self._watcher:
            self._watcher.poll([*self.models, *scenery_of(self.scene)])

    def close(self) -> None:
        """Stop the processes that work for it, and hand a program its scene as the program left it."""
        self.playback.timeline.leave_the_past()
        if self.readiness:
            self.readiness.close()

    def _show(self, stage: Stage) -> None:
        """Make this the stage in view, with a fresh history and selection."""
        is_lone = len(stage.cars) == 1 and not stage.cars[0].is_vehicle
        self._earlier_cars = [car for car in self.stage.cars if car.is_vehicle] if is_lone else []
        if self.has_window and stage.request.files and is_likely_a_place(stage.cars):
            self.offer_as_place(stage.cars[0])
        self.stage.mover.stop()
        self.stage = stage
        self.undo = Undo(stage)
        self.saving = Saving(stage, self.undo, self.library, self.notices)
        self.playback = Playback(stage, self.selection, self.undo, records=self.has_window)
        self.odometer = Odometer()
        self.clearances = Clearances(self.tasks)
        self.swept_path = SweptPath(self.tasks)
        self.playback.after_step = self.swept_path.follow
        if self.has_window:
            self.playback.after_driving = self.clearances.measure
        self._inspected = 0
        self.selection.select(stage.mover.focus)
        self.modes.suit(stage, self.has_window)
        self.gallery.awaited = None
        if stage.request.files or stage.path or not self.is_loaded:  # else the same models are dropped again
            self.gallery.start_with(stage.listed, stage.request.options)
        if self.has_window:
            remember(stage.request.files)
        stage.mover.start(stage, self.selection, self.tasks, self.notices)
