"""The workbench: the stage in view, what is selected and shown, and opening and saving."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.files import Permit, WouldReplace, check_writable, identity, unless_as_seen
from gabarites.kernels.registry import Job, all_kernels, is_ready
from gabarites.kernels.workers import Workers
from gabarites.loading.model import Model
from gabarites.scene.bulk_edits import swap_source
from gabarites.scene.comparison import BOXES
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation
from gabarites.scene.view import any_solids, any_static, models_of
from gabarites.workbench.documents import save_scene
from gabarites.workbench.history import Undo
from gabarites.workbench.jobs import Jobs, Notices
from gabarites.workbench.library import Library
from gabarites.workbench.measurements import Measurements
from gabarites.workbench.playback import Playback
from gabarites.workbench.stage import Request, Stage, load_cars, open_stage, set_stage
from gabarites.workbench.watching import Watcher

# What the side panel is about, which decides what is drawn.
SCENE, COMPARE, MODEL = MODES = ("Scene", "Compare", "Model")


class Confirmation(NamedTuple):
    """Something that would lose work, waiting for the user to say so."""

    title: str
    text: str
    verb: str
    action: Callable[[], None]


class Workbench:
    def __init__(
        self, notices: Notices, in_background: bool, overlays: Collection[str] | None = None
    ) -> None:
        self.notices, self.jobs = notices, Jobs(notices, in_background)
        self.library, self.measurements, self._watcher = Library(), Measurements(self.jobs), Watcher()
        self.overlays = {"capsules"} if overlays is None else set(overlays)
        self.mode, self.test = SCENE, BOXES
        self.x_ray = self.wireframe = False
        self.is_loaded = False
        self.confirmation: Confirmation | None = None
        self.failure: GabaritesError | None = None  # of the first load, which leaves nothing to show
        self.workers = Workers(all_kernels(), takes_part=False) if in_background else None
        self._show(Stage(Scene()))

    @property
    def scene(self) -> Scene:
        return self.stage.scene

    @property
    def is_ready(self) -> bool:
        """Whether time can run. A frame that called a kernel before it was compiled would freeze."""
        if self.workers is None or is_ready(*Job):
            return self.is_loaded
        jobs = (
            [Job.COLLIDE, Job.RESOLVE]
            + [Job.SOLIDS] * any_solids(self.scene)
            + [Job.WALLS] * any_static(self.scene)
        )
        return self.is_loaded and is_ready(*jobs, *[Job.SOLIDS, Job.WALLS, Job.STEP] * bool(self.stage.demo))

    @property
    def can_explain(self) -> bool:
        return self.is_ready and (self.workers is None or is_ready(Job.QUERY))

    def close(self) -> None:
        if self.workers:
            self.workers.close()

    @property
    def selected(self) -> SceneSubj | None:
        return self._selected if self._selected and self._selected.alive else None

    @property
    def partner(self) -> SceneSubj | None:
        return self._partner if self._partner and self._partner.alive else None

    def select(self, subject: SceneSubj | None, partner: SceneSubj | None = None) -> None:
        self._selected, self._partner = subject, None if partner is subject else partner
        self.playback.controls.selected = subject

    @property
    def pair(self) -> Explanation | None:
        return (
            self.measurements.pair(self.selected, self.partner)
            if self.selected and self.can_explain
            else None
        )

    @property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(self.stage.cars + models_of(self.scene)))

    @property
    def model(self) -> Model | None:
        """The one to inspect."""
        models = self.models
        return (self.selected and self.selected.model) or (
            models[self._inspected % len(models)] if models else None
        )

    def inspect(self, model: Model) -> None:
        self._inspected = self.models.index(model)
        self.select(None)

    @property
    def layout_is_unsaved(self) -> bool:
        """A demo is a game, and playing with it loses nothing."""
        return self.undo.layout is not self._saved_layout and self.stage.demo is None

    @property
    def is_unsaved(self) -> bool:
        return self.layout_is_unsaved or any(map(self.library.is_unsaved, self.models))

    def open(self, request: Request) -> None:
        names = ", ".join(path.name for path in request.files[:3]) or "the cars"
        self.load(f"Loading {names}", partial(open_stage, request, self.library, self.notices))

    def restart(self, demo: str | None, seed: int) -> None:
        """With the models as they will be once any fit is in, edits and all."""
        stage = self.stage

        def start() -> None:
            if self.stage is stage:  # else a file was opened meanwhile, and must not be dropped unseen
                request, cars = replace(stage.request, files=(), demo=demo, seed=seed), stage.cars
                loaded = partial(load_cars, request, self.library, self.notices)
                self.load("Setting up", lambda: set_stage(request, cars or loaded()))

        self.jobs.afterwards(start)

    def load(self, label: str, make: Callable[[], Stage]) -> None:
        def prepare() -> Stage | None:
            try:
                return make()
            except GabaritesError as error:
                if self.is_loaded or not self.jobs.in_background:
                    raise
                self.failure = error
                return None

        def show(stage: Stage | None) -> None:
            if stage is None:
                return
            self._show(stage)
            if self.workers and not self.is_loaded:
                self.workers.load_behind()
            self.is_loaded = True

        self.jobs.submit(label, prepare, show)

    def _show(self, stage: Stage) -> None:
        self.stage, self.undo, self._inspected = stage, Undo(stage), 0
        self.playback, self._saved_layout = Playback(stage, self.jobs, self.notices), self.undo.layout
        self.mode = COMPARE if stage.request.demo == "compare" else SCENE
        self.select(stage.demo.focus if stage.demo else None)

    @property
    def needs_scene_file(self) -> bool:
        """Whether there are edits that no model's own settings file can hold."""
        models = self.models
        return self.layout_is_unsaved or not all(
            self.library.has_own_file(model, models) for model in filter(self.library.is_unsaved, models)
        )

    def save_models(self, permit: Permit) -> None:
        models = self.models
        for model in filter(self.library.is_unsaved, models):
            if self.library.has_own_file(model, models):
                self.notices.add(f"Saved {self.library.save(model, permit)}")

    def save(self, path: Path, permit: Permit) -> None:
        """Where a model's folder is read-only, the scene file holds its edits."""
        stage = self.stage
        is_open_file = stage.path is not None and identity(stage.path) == identity(path)
        objection = unless_as_seen(stage.record.content if is_open_file else None)
        check_writable(path, permit, objection)
        try:
            self.save_models(permit)
        except WouldReplace:
            raise
        except GabaritesError as error:
            self.notices.add(f"{error}; the scene file holds its settings", "warning")
        stage.record = save_scene(path, self.scene, stage.record, self.library, permit, objection)
        stage.path, self._saved_layout = path, self.undo.layout
        self.library.note_saved(self.models)
        self.notices.add(f"Saved {path}")

    def swap_model(self, old: Model, new: Model) -> None:
        swap_source(self.scene, old, new)
        self.stage.cars = [new if car is old else car for car in self.stage.cars]
        self.playback.disturb()

    def poll(self) -> None:
        self.jobs.poll()
        if self.jobs.in_background:
            for model in self._watcher.changed(self.models):
                work = partial(self.library.reload, model)
                self.jobs.submit(f"Reloading {model.path.name}", work, partial(self._reloaded, model))

    def _reloaded(self, old: Model, new: Model) -> None:
        self.swap_model(old, new)
        self.notices.add(f"Reloaded {new.path.name}")
        for warning in new.warnings:
            self.notices.add(warning, "warning")
