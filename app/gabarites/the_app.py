"""TheApp: the frame."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gabarites.demos.demo import Controls, Demo
from gabarites.errors import GabaritesError
from gabarites.files import Permit, check_writable
from gabarites.loading.sidecar import inputs_of
from gabarites.overlays.subjects import checked_overlays
from gabarites.render.camera import PITCH, VIEWS, Camera, Rect
from gabarites.render.framing import Aim, frame_gap, take_viewpoint
from gabarites.render.image_files import RECORDINGS, image_format, save_images, unless_a_picture
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import explain
from gabarites.scene.view import scenery_of
from gabarites.workbench.bench import Workbench
from gabarites.workbench.floors import cut_over_cars
from gabarites.workbench.jobs import Notice, Notices
from gabarites.workbench.pictures import outline_of, scene_picture
from gabarites.workbench.playback import STEP
from gabarites.workbench.stage import Request, Stage

# OpenGL is imported only when something is drawn.
if TYPE_CHECKING:
    from PIL.Image import Image

    from gabarites.render.offscreen import Offscreen
    from gabarites.ui.interface import Interface

_STEPS_A_RECORDED_FRAME, _RECORDED_STEPS, _RECORDING_BYTES = 3, 240, 2 << 30


class _OwnSimulation(Demo):
    def __init__(self, scene: Scene, on_step: Callable[[float], object] | None) -> None:
        super().__init__(scene)
        self._on_step = on_step or scene.step

    def step(self, dt: float, controls: Controls) -> None:
        self._on_step(dt)


class TheApp:
    """Shows a scene, or with none the built-in cars.

    Sixty times a second it calls `on_step(dt)`, which by default is `scene.step`.
    `overlays` are of capsules, axes, boxes, aabbs, contacts, error and alone.
    """

    def __init__(
        self,
        scene: Scene | None = None,
        *,
        on_step: Callable[[float], object] | None = None,
        overlays: Collection[str] = ("capsules",),
        size: tuple[int, int] = (1280, 720),
    ) -> None:
        if len(size) != 2 or not all(isinstance(side, int) and side > 0 for side in size):
            raise GabaritesError(f"size must be a width and a height in whole pixels, not {size!r}")
        self._overlays, self._size = checked_overlays(overlays), size
        self._stage = None if scene is None else Stage(scene, demo=_OwnSimulation(scene, on_step))
        self._request, self._permit = Request(), Permit()
        self._echo: Callable[[Notice], None] | None = None
        self._camera = Camera(rect=Rect(0, 0, *size))
        self._bench: Workbench | None = None
        self._interface: Interface | None = None
        self._offscreen: Offscreen | None = None
        self._framed: object = None
        self._aim: Aim | None = None
        self._pair: Callable[[Scene], Sequence[SceneSubj]] | None = None  # to explain, once there is a scene

    def run(self) -> None:
        """Opens the window, and returns when it is closed."""
        self.close()
        try:
            bench = self._open_bench(in_background=True)
            from gabarites.ui.interface import Interface  # only now, while the cars are being read

            self._interface = interface = Interface(bench, self._camera, self._size)
            last = time.monotonic()
            while interface.is_open:
                elapsed, last = time.monotonic() - last, time.monotonic()
                self.draw_frame(elapsed)
                interface.finish_frame(last)
                if bench.failure:
                    raise bench.failure
        finally:
            self.close()

    def look_at(
        self,
        subjects: SceneSubj | Iterable[SceneSubj] | None = None,
        view: str | None = None,
        follow: bool = False,
    ) -> None:
        """Frames these subjects, or everything.

        `view` is 3d, top, side or front. With `follow`, at every frame.
        """
        if view is not None and view not in VIEWS:
            raise GabaritesError(f"view must be one of {', '.join(VIEWS)}, not {view!r}")
        chosen = (
            None
            if subjects is None
            else self._own(subjects if isinstance(subjects, Iterable) else [subjects])
        )
        self._aim = Aim(chosen, view, follow)

    def explain(self, first: SceneSubj, second: SceneSubj) -> None:
        """Shows why these two collide, or do not.

        Unless `look_at` says otherwise, the camera follows them.
        """
        pair = self._own([first, second])
        first.scene.closest(first, second)  # which refuses a subject that is given twice
        self._pair = lambda _: pair

    def _own(self, subjects: Iterable[SceneSubj]) -> list[SceneSubj]:
        chosen = list(subjects)
        for each in chosen:
            if not (isinstance(each, SceneSubj) and self._stage and each.scene is self._stage.scene):
                raise GabaritesError(f"{each!r} is not a subject of the scene that is shown")
        return chosen

    def draw_frame(self, dt: float = STEP) -> Image | None:
        """Lets `dt` seconds pass and draws. Outside `run` it needs no display, and gives the picture."""
        interface, contacts = self._interface, None
        bench = self._bench or self._open_bench(in_background=False)
        # In the window a fault is told, and the frame goes on: it may hold edits that are not saved.
        surviving = bench.notices.reporting if interface else contextlib.nullcontext
        with surviving("Reloading"):
            bench.poll()
        if interface and interface.is_asleep():
            return None
        if interface:
            interface.read_input(dt)
        with surviving("The step"):
            if bench.time_runs:
                bench.playback.advance(dt)
        with surviving("Colliding"):
            self._point_camera(bench)
            contacts = bench.scene.check_collisions(exact=bench.stage.is_exact) if bench.is_ready else None

        if interface is None:
            from gabarites.render.offscreen import still_of

            return still_of(self._still_renderer(), scene_picture(bench, contacts), self._camera)
        with surviving("Drawing"):
            interface.draw_views(contacts)
        interface.draw_panels(len(contacts or ()))
        return None

    def render(self, path: str | os.PathLike[str], frames: int | None = None) -> None:
        """Saves the picture after this many steps. A .gif or .webp records them: 240 unless told."""
        records = image_format(Path(path)) in RECORDINGS
        steps = _RECORDED_STEPS * records if frames is None else frames
        shots = steps // _STEPS_A_RECORDED_FRAME * records
        if shots * self._size[0] * self._size[1] * 4 > _RECORDING_BYTES:
            raise GabaritesError(
                f"a recording of {steps} steps at this size needs over 2 GB: use fewer or a smaller size"
            )
        self._still_renderer()
        bench = self._bench or self._open_bench(in_background=False)
        permit = self._permit.sparing(inputs_of(bench.models + scenery_of(bench.scene)))
        check_writable(Path(path), permit, unless_a_picture)
        images = [self.draw_frame(0)] if records else []
        for _ in range(steps - shots * _STEPS_A_RECORDED_FRAME):
            bench.playback.step()
        images += (
            [self.draw_frame(_STEPS_A_RECORDED_FRAME * STEP) for _ in range(shots)]
            if records
            else [self.draw_frame(0)]
        )
        save_images(Path(path), [image for image in images if image], permit, _STEPS_A_RECORDED_FRAME * STEP)

    def close(self) -> None:
        """Frees the window or the offscreen context."""
        for surface in (self._bench, self._interface, self._offscreen):
            if surface:
                surface.close()
        self._interface = self._offscreen = self._bench = self._framed = None

    def _point_camera(self, bench: Workbench) -> None:
        camera, stage = self._camera, bench.stage
        if self._framed != (
            framing := (bench.scene.table or bench.scene, stage.request.demo, stage.viewpoint)
        ):
            self._framed = framing
            camera.pitch, camera.is_orthographic = (stage.demo and stage.demo.pitch) or PITCH, False
            camera.frame(outline_of(bench))
            if stage.viewpoint:
                take_viewpoint(camera, stage.viewpoint)
        if self._pair and bench.is_ready:
            (first, second), self._pair = self._pair(bench.scene), None
            bench.select(second, first)
            if self._aim is None or self._aim.subjects is None:
                view = self._aim.view if self._aim else None
                stage.cut = min(stage.cut, cut_over_cars(stage.scene, (first, second)))
                if not view:
                    frame_gap(camera, explain(first, second), stage.cut)
                self._aim = Aim(
                    (first, second), view, follows=not bench.jobs.in_background or bool(stage.demo)
                )
        if self._aim and bench.is_loaded:
            self._aim.point(camera, partial(outline_of, bench))

    def _open_bench(self, in_background: bool) -> Workbench:
        bench, stage = Workbench(Notices(self._echo), in_background, self._overlays), self._stage
        if stage:
            bench.load("Preparing the scene", lambda: stage)
        else:
            bench.open(self._request)
        # With nobody there to switch it on, the steps of a saved scene pull it apart.
        bench.playback.resolving |= not in_background
        self._bench = bench
        return bench

    def _still_renderer(self) -> Offscreen:
        from gabarites.render.offscreen import Offscreen

        self._offscreen = self._offscreen or Offscreen()
        return self._offscreen
