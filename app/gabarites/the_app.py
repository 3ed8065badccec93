"""TheApp: the frame loop, in a window or without one."""

from __future__ import annotations

import contextlib
import os
import time
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.files import Permit, check_writable
from gabarites.geometry.checks import amount, path_of, switch
from gabarites.live.pipe import Opening
from gabarites.live.syncs import Recorder
from gabarites.live.viewer import LiveViewer
from gabarites.loading.model import Loaded, Scenery
from gabarites.overlays.drawing import NamedLines
from gabarites.overlays.subjects import checked_overlays
from gabarites.render.camera import PITCH, VIEWS, Camera, Rect, View
from gabarites.render.framing import Aim, frame_gap, take_viewpoint
from gabarites.render.image_files import RECORDINGS, encoded, image_format, save_images, unless_a_picture
from gabarites.runs.encounters import closest_encounter, moment_to_show
from gabarites.scene.scene import Scene, shown_for_now
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import explain
from gabarites.scene.view import subject_named
from gabarites.ui.display import require_display
from gabarites.workbench.bench import Workbench
from gabarites.workbench.movers import Program
from gabarites.workbench.notices import Notice, Notices
from gabarites.workbench.pictures import outline_of, scene_picture
from gabarites.workbench.places.cutting import cut_to_show
from gabarites.workbench.playback import STEP
from gabarites.workbench.run_player import RunPlayer
from gabarites.workbench.stage import Request, Rewind, Stage
from gabarites.workbench.state.modes import Mode

# OpenGL is imported only when something is drawn.
if TYPE_CHECKING:
    from PIL.Image import Image

    from gabarites.render.offscreen import Offscreen
    from gabarites.ui.interface import Interface

_RECORDED_STEPS = 240  # unless another number is asked for: four seconds
_MOST_STEPS_OF_A_RUN = 720  # likewise: twelve seconds
_LEAD_IN = 2  # seconds of a run that are recorded before a pair's encounter
_STEPS_A_RECORDED_FRAME = 3  # twenty frames a second, which a GIF can time exactly
_MOST_RECORDING_BYTES = 2 << 30
_BYTES_A_PIXEL = 4
_NOTEBOOK_SIZE = 720, 405


class Launch(NamedTuple):
    """What the command line has `TheApp` open in place of a scene. It is not part of the public API."""

    request: Request = Request()
    pair: Sequence[str] = ()  # the names of two subjects to explain
    permit: Permit = Permit()  # which files a picture may replace
    on_notice: Callable[[Notice], None] | None = None
    stage: Stage | None = None  # to show in place of the request


class TheApp:
    """Shows a scene, or with none the built-in cars.

    Sixty times a second it calls `on_step(dt)`, which by default is `scene.step`. With an `on_step` of your
    own, winding back only looks at the past: the next step always goes on from the present.
    `overlays` are of pieces (or capsules), axes, boxes, aabbs, contacts, error and alone. By default the
    pieces are drawn, with the axis of a lone capsule.
    """

    def __init__(
        self,
        scene: Scene | Launch | None = None,
        *,
        on_step: Callable[[float], object] | None = None,
        overlays: Collection[str] | None = None,
        size: tuple[int, int] = (1280, 720),
    ) -> None:
        if not isinstance(scene, Scene | Launch | None):
            raise GabaritesError(f"TheApp shows a Scene, not {type(scene).__name__}")
        if on_step is not None and not callable(on_step):
            raise GabaritesError(f"on_step must be a function, not {on_step!r:.60}")
        if (
            not isinstance(size, Sequence)
            or len(size) != 2
            or not all(isinstance(side, int) and side > 0 for side in size)
        ):
            raise GabaritesError(f"size must be a width and a height in whole pixels, not {size!r}")
        self._overlays = None if overlays is None else checked_overlays(overlays)
        self._size = size
        self._launch = scene if isinstance(scene, Launch) else Launch()
        self._stage = self._launch.stage
        self._scene = scene if isinstance(scene, Scene) else self._stage.scene if self._stage else None
        self._on_step = on_step
        self._lines = NamedLines()
        self._camera = Camera(rect=Rect(0, 0, *size))
        self._bench: Workbench | None = None
        self._interface: Interface | None = None
        self._offscreen: Offscreen | None = None
        self._framed: object = None  # stands for what the camera was last pointed at afresh
        self._aim: Aim | None = None
        self._has_sought = False  # whether a run has been taken to the pair that is to be explained
        self._pair_to_explain: Sequence[SceneSubj | str] = self._launch.pair

    def run(self) -> None:
        """Open the window, and return when it is closed."""
        self.close()
        try:
            bench = self._open_bench(has_window=True)
            from gabarites.ui.interface import Interface  # only now, while the cars are being read

            interface = Interface(bench, self._camera, self._size)
            self._interface = interface
            last_frame = time.monotonic()
            while interface.is_open:
                now = time.monotonic()
                self.draw_frame(now - last_frame)
                interface.finish_frame(now)
                last_frame = now
                if bench.failure:
                    raise bench.failure
        finally:
            self.close()

    def launch(self, *, stop_at_hit: bool = False) -> LiveViewer:
        """Open the window in a process of its own, and return at once. It shows the scene at each `sync`.

        With `stop_at_hit`, it opens with that switched on, so that no early hit goes by.
        """
        scene = self._own_scene("launch")
        if self._on_step:
            raise GabaritesError("launch never calls on_step: step in your own loop, and then call sync")
        require_display()
        recorder = Recorder(scene, self._lines.drawing)
        aim = None
        if self._aim:
            rows = None if self._aim.subjects is None else _rows_of(self._aim.subjects)
            aim = rows, self._aim.view, self._aim.follows
        pair = _rows_of(self._pair_to_explain)
        opening = Opening(
            recorder.last, scene.ground, bool(stop_at_hit), self._overlays, self._size, aim, pair
        )
        return LiveViewer(recorder, self._lines, opening)

    def draw(
        self,
        name: str,
        points: ArrayLike | None = None,
        color: ArrayLike | None = None,
        *,
        plan: ArrayLike | None = None,
    ) -> None:
        """Show a line through (N, 3) points, in place of the last one with this name. [] removes that.

        `plan` gives the points as x and y, with or without headings. `color` is sRGB, from 0 to 1.
        """
        self._own_scene("draw")
        self._lines.draw(name, points, color, plan)

    def look_at(
        self,
        subjects: SceneSubj | Iterable[SceneSubj] | None = None,
        view: View | None = None,
        follow: bool = False,
    ) -> None:
        """Point the camera at these subjects, or at everything.

        `view` is 3d, top, side or front. With `follow`, the camera is pointed again at every frame.
        """
        if view is not None and view not in list(VIEWS):
            raise GabaritesError(f"view must be one of {', '.join(VIEWS)}, not {view!r}")
        chosen = None
        if subjects is not None:
            chosen = self._checked_subjects(subjects if isinstance(subjects, Iterable) else [subjects])
        self._aim = Aim(chosen, view, switch("follow", follow))

    def explain(self, first: SceneSubj, second: SceneSubj) -> None:
        """Show why these two collide, or do not.

        Unless `look_at` says otherwise, the camera follows them.
        """
        pair = self._checked_subjects([first, second])
        first.scene.closest(first, second)  # which refuses a subject that is given twice
        self._pair_to_explain = pair

    def draw_frame(self, dt: float = STEP) -> Image | None:
        """Let `dt` seconds pass, and draw. Outside `run` it needs no display, and returns the picture."""
        dt = amount("dt", dt)
        interface = self._interface
        bench = self._bench or self._open_bench(has_window=False)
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
        contacts = None
        with surviving("Colliding"):
            self._point_camera(bench)
            if bench.is_ready:
                contacts = bench.scene.check_collisions(exact=bench.stage.is_exact)

        if interface is None:
            from gabarites.render.offscreen import still_of

            return still_of(self._still_renderer(), scene_picture(bench, contacts), self._camera)
        with surviving("Drawing"):
            interface.draw_views(contacts)
        interface.draw_panels(len(contacts or ()))
        return None

    def render(self, path: str | os.PathLike[str], frames: int | None = None) -> None:
        """Save the picture after this many steps. A .gif or .webp records them: 240 unless told."""
        path = path_of("path", path)
        if not isinstance(frames, Integral | None):
            raise GabaritesError(f"frames must be a whole number, not {frames!r:.60}")
        records = image_format(path) in RECORDINGS
        self._still_renderer()  # so that a lack of OpenGL is told before any model is read
        bench = self._bench or self._open_bench(has_window=False)
        mover = bench.stage.mover
        self._seek_pair(bench, self._pair_to_explain, _LEAD_IN if records else 0)
        steps = frames
        if steps is None:
            steps = _RECORDED_STEPS if records else 0
            if records and isinstance(mover, RunPlayer) and not self._pair_to_explain:
                steps = min(round((mover.run.end - mover.time) / STEP), _MOST_STEPS_OF_A_RUN)
        shots = steps // _STEPS_A_RECORDED_FRAME if records else 0
        width, height = self._size
        if shots * width * height * _BYTES_A_PIXEL > _MOST_RECORDING_BYTES:
            raise GabaritesError(
                f"a recording of {steps} steps at this size needs over 2 GB: use fewer or a smaller size"
            )
        permit = self._launch.permit.sparing(bench.stage.inputs)
        check_writable(path, permit, unless_a_picture)
        bench.playback.paused = False

        interval = _STEPS_A_RECORDED_FRAME * STEP
        images = [self.draw_frame(0)] if records else []
        for _ in range(steps - shots * _STEPS_A_RECORDED_FRAME):
            bench.playback.step()
        if records:
            images += [self.draw_frame(interval) for _ in range(shots)]
        else:
            images.append(self.draw_frame(0))
        save_images(path, [image for image in images if image], permit, interval)

    def close(self) -> None:
        """Free the window or the offscreen context."""
        for part in (self._bench, self._interface, self._offscreen):
            if part:
                part.close()
        self._bench = None
        self._interface = None
        self._offscreen = None
        self._framed = None
        self._camera.rect = Rect(0, 0, *self._size)  # the window had narrowed it to the room beside its panel

    def _own_scene(self, verb: str) -> Scene:
        """Return the scene that it was given, or raise an error that names the method which needs one."""
        if self._scene is None:
            raise GabaritesError(f"{verb} needs a scene of your own: TheApp(scene).{verb}(...)")
        return self._scene

    def _checked_subjects(self, subjects: Iterable[SceneSubj]) -> list[SceneSubj]:
        chosen = list(subjects)
        for each in chosen:
            if not (isinstance(each, SceneSubj) and each.scene is self._scene):
                raise GabaritesError(f"{each!r} is not a subject of the scene that is shown")
        return chosen

    def _point_camera(self, bench: Workbench) -> None:
        """Frame a new stage, and then look where the program or the command line asked."""
        camera = self._camera
        stage = bench.stage
        # Cars that are dropped again on the same table leave the camera where it is.
        framing = bench.scene.table or bench.scene, stage.request.demo, stage.viewpoint, stage.mover.has_begun
        if framing != self._framed:
            self._framed = framing
            camera.pitch = stage.mover.pitch or PITCH
            camera.is_orthographic = False
            camera.frame(outline_of(bench))
            if stage.viewpoint:
                take_viewpoint(camera, stage.viewpoint)
        if self._pair_to_explain and bench.is_ready and (stage.mover.can_edit or bench.tasks.idle):
            self._show_pair(bench)
        if self._aim and bench.is_loaded:
            self._aim.point(camera, partial(outline_of, bench))
        followed = bench.selection.subject
        if stage.mover.follows and followed:
            camera.target = followed.gabarites_world.box.center

    def _show_pair(self, bench: Workbench) -> None:
        """Select the pair that is to be explained, and look at it unless the camera has other orders."""
        asked = self._pair_to_explain
        self._pair_to_explain = ()
        stage = bench.stage
        self._seek_pair(bench, asked)
        first, second = (
            subject_named(stage.scene, each) if isinstance(each, str) else each for each in asked
        )
        bench.modes.current = Mode.SCENE
        if isinstance(stage.mover, RunPlayer):  # of long vehicles, it is two carriages that meet
            first, second = stage.mover.replay.pair(first.name, second.name)
        bench.selection.select(second, first)
        if self._aim and self._aim.subjects is not None:
            return
        view = self._aim.view if self._aim else None
        stage.cut = cut_to_show((first, second), stage.cut)
        if not view:
            frame_gap(self._camera, explain(first, second), stage.cut)
        is_simulated = stage.mover.simulates and stage.mover.rewind is not Rewind.SEEK
        self._aim = Aim((first, second), view, follows=not bench.has_window or is_simulated)

    def _seek_pair(self, bench: Workbench, pair: Sequence[SceneSubj | str], lead_in: float = 0) -> None:
        """Take a run to the worst encounter of two agents, or to before it, unless a time was given."""
        player = bench.stage.mover
        has_time = self._has_sought or bench.stage.request.run_flags.at is not None
        if has_time or not pair or not isinstance(player, RunPlayer):
            return
        self._has_sought = True
        run = player.run
        a, b = map(str, pair)
        time = moment_to_show(run, closest_encounter(run, a, b, player.near))
        starts, _ = run.lifetimes
        arrivals = starts[run.agents_called(a) + run.agents_called(b)]
        bench.playback.scrub_to(max(time - lead_in, arrivals[arrivals <= time].max()))

    def _open_bench(self, has_window: bool) -> Workbench:
        notices = Notices(self._launch.on_notice)
        # Without a window there is nothing to keep drawing, so each task may as well be done at once.
        bench = Workbench(notices, self._overlays, has_window=has_window, in_background=has_window)
        if self._stage is None and self._scene is not None:
            self._stage = Stage(self._scene, Program(self._on_step, self._lines))
        stage = self._stage
        if stage:
            bench.load("Preparing the scene", lambda: stage)
        else:
            bench.open(self._launch.request)
        self._bench = bench
        return bench

    def _still_renderer(self) -> Offscreen:
        from gabarites.render.offscreen import Offscreen

        self._offscreen = self._offscreen or Offscreen()
        return self._offscreen


def _rows_of(subjects: Iterable[SceneSubj | str]) -> list[int]:
    """Return the rows of those of these subjects that are still in their scene."""
    return [each.index for each in subjects if isinstance(each, SceneSubj) and each.alive]


def notebook_picture(shown: Scene | Loaded) -> bytes | None:
    """Return a PNG of a scene or a model with its colliders. With no OpenGL, warn and return None."""
    if isinstance(shown, Scene):
        scene = shown
    else:
        scene = Scene()
        scene.add(shown, static=isinstance(shown, Scenery))
    with shown_for_now(scene), contextlib.closing(TheApp(scene, size=_NOTEBOOK_SIZE)) as app:
        try:
            image = app.draw_frame(0)
        except GabaritesError as error:
            warnings.warn(str(error), stacklevel=2)
            return None
    assert image
    return encoded(Path("picture.png"), [image])
