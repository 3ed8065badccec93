"""The workbench: the stage in view, what is selected and shown, and opening and saving."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.errors import GabaritesError
from gabarites.files import Permit, WouldReplace, check_writable, identity, unless_as_seen
from gabarites.kernels.registry import KernelGroup, all_kernels, is_ready, prepare
from gabarites.kernels.types import Floats
from gabarites.kernels.workers import Workers
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Model, is_scenery
from gabarites.scene.comparison import BOXES
from gabarites.scene.edits import swap_source
from gabarites.scene.forms import Form
from gabarites.scene.io.documents import Record, write_scene
from gabarites.scene.io.library import Library
from gabarites.scene.io.scene_file import Viewpoint
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation
from gabarites.scene.view import any_solids, any_static, models_of, scenery_of
from gabarites.workbench.gallery import Entry, Gallery
from gabarites.workbench.history import Undo
from gabarites.workbench.jobs import Jobs, Notices
from gabarites.workbench.measurements import Measurements
from gabarites.workbench.playback import Playback
from gabarites.workbench.recent import remember
from gabarites.workbench.stage import Request, Stage, load_cars, open_stage, set_stage
from gabarites.workbench.watching import Watcher

# What the side panel is about, which decides what is drawn.
SCENE, MODEL, GALLERY, COMPARE = MODES = ("Scene", "Model", "Gallery", "Compare")
_ON_DEMAND = KernelGroup.SCENERY, KernelGroup.BATCHES  # the window compiles the others ahead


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
        self.library, self.measurements, self._watcher = (
            Library(),
            Measurements(self.jobs, notices),
            Watcher(),
        )
        self.gallery_jobs = Jobs(notices, in_background)
        self.viewpoint: Viewpoint | None = None  # the window's, for the scene file
        self.overlays = {"capsules"} if overlays is None else set(overlays)
        self.mode, self.test = SCENE, BOXES
        self.x_ray = self.wireframe = False
        self.is_loaded = False
        self.confirmation: Confirmation | None = None
        self.failure: GabaritesError | None = None  # of the first load, which leaves nothing to show
        ahead = [each for each in all_kernels() if each.group not in _ON_DEMAND] if in_background else None
        self.workers = Workers(ahead, takes_part=False) if ahead else None
        self._preparing = self._prepared = set[tuple[DrawnMesh, bool]]()
        self.stage = Stage(Scene())
        self._show(self.stage)

    @property
    def scene(self) -> Scene:
        return self.stage.scene

    @property
    def is_ready(self) -> bool:
        """Whether time can run. A frame that compiled a kernel or built a tree would freeze."""
        if self.workers is None or not self.is_loaded:
            return self.is_loaded
        if not self._meshes_in_use() <= self._prepared:
            return False
        if is_ready(*set(KernelGroup).difference(_ON_DEMAND)):
            return True
        jobs = [KernelGroup.SOLIDS] * any_solids(self.scene) + [KernelGroup.WALLS] * any_static(self.scene)
        return is_ready(
            KernelGroup.COLLIDE,
            KernelGroup.RESOLVE,
            *jobs,
            *[KernelGroup.SOLIDS, KernelGroup.WALLS, KernelGroup.STEP] * bool(self.stage.demo),
        )

    def close(self) -> None:
        if self.workers:
            self.workers.close()

    @property
    def selected(self) -> SceneSubj | None:
        return self._selected if self._selected and self._selected.alive else None

    @property
    def partner(self) -> SceneSubj | None:
        return self._partner if self._partner and self._partner.alive else None

    @property
    def selection(self) -> list[SceneSubj]:
        """The selected one last, after any that were selected with it."""
        return (
            [each for each in (*self._companions, self.selected) if each and each.alive]
            if self.selected
            else []
        )

    def select(
        self,
        subject: SceneSubj | None,
        partner: SceneSubj | None = None,
        companions: Iterable[SceneSubj] = (),
    ) -> None:
        self._selected, self._partner = subject, None if partner is subject else partner
        self._companions = [each for each in companions if each is not subject]
        self.playback.controls.selected = subject

    def toggle_selected(self, subject: SceneSubj) -> None:
        chosen = [each for each in self.selection if each is not subject] + [subject] * (
            subject not in self.selection
        )
        self.select(chosen[-1] if chosen else None, None, chosen)

    @property
    def pair(self) -> Explanation | None:
        return (
            self.measurements.pair(self.selected, self.partner, self.stage.is_exact)
            if self.selected and self.is_ready and len(self.selection) == 1
            else None
        )

    @property
    def models(self) -> list[Model]:
        return list(dict.fromkeys(self.stage.cars + models_of(self.scene)))

    @property
    def model(self) -> Model | None:
        """The one to inspect."""
        models = self.models
        if self.selected and self.selected.model in models:
            return self.selected.model
        return models[self._inspected % len(models)] if models else None

    @property
    def entries(self) -> list[Entry]:
        return self.gallery.entries(self.models)

    @property
    def time_runs(self) -> bool:
        """It stands still for the inspector, or a demo could destroy the car in it."""
        return self.is_ready and self.mode in (SCENE, COMPARE)

    @property
    def is_still(self) -> bool:
        return self.playback.paused or self.playback.at_rest or not self.time_runs

    @property
    def is_working(self) -> bool:
        is_compiling = self.workers is not None and self.workers.progress is not None
        return is_compiling or not (
            self.is_ready and self.jobs.idle and self.gallery_jobs.idle and self.measurements.idle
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
        self.load(
            f"Loading {names}",
            partial(open_stage, request, self.library, self.notices, self.jobs.in_background),
        )

    def restart(self, demo: str | None, seed: int) -> None:
        """With the models as they will be once any fit is in, edits and all."""
        stage = self.stage

        def start() -> None:
            if self.stage is stage:  # else a file was opened meanwhile, and must not be dropped unseen
                request, cars = replace(stage.request, files=(), demo=demo, seed=seed), stage.cars
                loaded = partial(load_cars, request, self.library, self.notices)
                self.load("Setting up", lambda: set_stage(request, cars or loaded(), self.notices))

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
        if (has_meshes := bool(stage.demo and stage.demo.is_exact)) != bool(
            self.stage.demo and self.stage.demo.is_exact
        ):
            (self.overlays.discard if has_meshes else self.overlays.add)("capsules")
        self.stage, self.undo, self._inspected = stage, Undo(stage), 0
        self.playback, self._saved_layout = Playback(stage, self.jobs, self.notices), self.undo.layout
        self.ruler: list[Floats] = []
        self.coming: Entry | None = None  # of the gallery, while it is being read
        if stage.request.files or stage.path or not self.is_loaded:  # else the same models are dropped again
            self.gallery = Gallery(stage.listed, stage.request.options, self.gallery_jobs)
        if self.jobs.in_background:
            remember(stage.request.files)
        self.mode = (
            COMPARE if stage.request.demo == "compare" else GALLERY if len(stage.listed) > 1 else SCENE
        )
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
        objection = unless_as_seen(state_of(self.scene).record.content if is_open_file else None)
        check_writable(path, permit, objection)
        try:
            self.save_models(permit)
        except WouldReplace:
            raise
        except GabaritesError as error:
            self.notices.add(f"{error}; the scene file holds its settings", "warning")
        state = state_of(self.scene)
        state.record = replace(state.record or Record(), viewpoint=self.viewpoint or stage.viewpoint)
        write_scene(state, path, self.library, permit, objection)
        stage.path, self._saved_layout = path, self.undo.layout
        self.library.note_saved(self.models)
        self.notices.add(f"Saved {path}")

    def swap_model(self, old: Model, new: Model) -> None:
        swap_source(self.scene, old, new)
        self.stage.cars = [new if car is old else car for car in self.stage.cars]
        self.playback.disturb()

    def poll(self) -> None:
        self.jobs.poll()
        self.measurements.poll()
        self.gallery_jobs.poll()
        if self.jobs.in_background:
            self._prepare_meshes()
            for model in self._watcher.changed(self.models + scenery_of(self.scene)):
                work = partial(self.library.reload, model)
                self.jobs.submit(f"Reloading {model.path.name}", work, partial(self._reloaded, model))

    def _prepare_meshes(self) -> None:
        """Trees are built on the other thread, and so are the kernels that were not compiled ahead."""
        if (meshes := self._meshes_in_use()) <= self._preparing:
            return
        store, is_exact, self._preparing = state_of(twin_of(self.scene)).store, self.stage.is_exact, meshes

        def work() -> None:
            for form in (Form.PIECES, Form.MESH, Form.HULL)[: 3 if is_exact else 1]:
                store.shapes_in(form)
            prepare(
                *[KernelGroup.SCENERY] * any(map(is_scenery, store.sources)),
                *[KernelGroup.BATCHES] * is_exact,
            )

        self.jobs.submit("Preparing the meshes", work, lambda _: setattr(self, "_prepared", meshes))

    def _meshes_in_use(self) -> set[tuple[DrawnMesh, bool]]:
        models = scenery_of(self.scene) + (models_of(self.scene) if self.stage.is_exact else [])
        return {(model._info.mesh, self.stage.is_exact) for model in models}

    def toggle_exact(self) -> None:
        self.stage.is_exact = not self.stage.is_exact
        self.playback.disturb()

    def _reloaded(self, old: Model, new: Model) -> None:
        self.swap_model(old, new)
        self.notices.add(f"Reloaded {new.path.name}")
        for warning in new.warnings:
            self.notices.add(warning, "warning")
