"""Time: a fixed step, whatever the frame rate; pause, slow motion, and winding back."""

from dataclasses import replace
from functools import partial

from gabarites.demos.demo import Controls
from gabarites.scene.snapshots import twin_of
from gabarites.workbench.history import Timeline
from gabarites.workbench.jobs import Jobs, Notices
from gabarites.workbench.resolve_animation import ResolveAnimation
from gabarites.workbench.stage import Stage

STEP = 1 / 60
_PAUSE_STEPS = 45  # after a drop, so that the overlaps can be seen
_MOST_STEPS_A_FRAME = 8
_RESOLVED_IN_A_FRAME = 300  # subjects


class Playback:
    def __init__(self, stage: Stage, jobs: Jobs, notices: Notices) -> None:
        self._stage, self._jobs, self._notices = stage, jobs, notices
        self.timeline, self.controls = Timeline(stage), Controls()
        self.paused = self.slow = False
        # A saved scene opens as it was saved.
        self.resolving = stage.demo is None and stage.path is None
        self._glide: ResolveAnimation | None = None
        self._planning: object | None = None
        self._waiting, self._owed = _PAUSE_STEPS, 0.0

    @property
    def at_rest(self) -> bool:
        return self._stage.demo is None and (not self.resolving or bool(self._glide and self._glide.finished))

    def disturb(self) -> None:
        """After an edit, the plan and the recording no longer lead to the present."""
        self._glide = self._planning = None
        self._waiting = 0
        self.timeline.clear()

    def toggle_resolving(self) -> None:
        self.resolving = not self.resolving
        self._glide = self._planning = None

    def wind_to(self, index: int) -> None:
        if self.timeline.moments:  # a fit may have come in, and cleared them, since the slider was drawn
            self.paused, self._glide, self._planning = True, None, None
            self.timeline.show(index)

    def advance(self, seconds: float) -> None:
        if not self.paused:
            self._owed = min(self._owed + seconds * (0.2 if self.slow else 1), _MOST_STEPS_A_FRAME * STEP)
            while self._owed >= STEP * (1 - 1e-9):
                self._owed -= STEP
                self.paused = True  # and so it stays if the step fails, or it would fail at every frame
                self.step()
                self.paused = False

    def step(self, skip_pause: bool = False) -> None:
        if self.at_rest or self._planning:
            return
        if self._jobs.in_background and not self.timeline.moments:
            self.timeline.record()
        if self._stage.demo:
            self._step_demo()
        elif self._waiting and not skip_pause:
            self._waiting -= 1
            return
        elif not self._step_glide():
            return
        if self._jobs.in_background:
            self.timeline.record()

    def _step_demo(self) -> None:
        assert self._stage.demo
        self._stage.demo.cars = self._stage.cars
        selected = self.controls.selected if self.controls.selected and self.controls.selected.alive else None
        held = selected if self.controls.dragging and selected and not selected.static else None
        if held:
            held.static = True
        try:
            self._stage.demo.step(STEP, replace(self.controls, selected=selected))
        finally:
            if held and held.alive:
                held.static = False
        self.controls.fire = False

    def _step_glide(self) -> bool:
        if self.controls.dragging:
            return False
        if self._glide is None:
            self._plan()
        if self._glide is None or self._glide.finished:
            return False
        self._glide.step(self._stage.scene)
        return True

    def _plan(self) -> None:
        twin = self._planning = twin_of(self._stage.scene)

        def follow(glide: ResolveAnimation) -> None:
            if self._planning is twin:
                self._glide, self._planning = glide, None
                if not glide.resolution.converged:
                    self._notices.add("There is no room to pull every car clear", "warning")

        plan = partial(ResolveAnimation, twin, self._stage.is_exact)
        if len(twin) <= _RESOLVED_IN_A_FRAME / (10 if self._stage.is_exact else 1):
            follow(plan())
        else:
            self._jobs.submit("Pulling apart", plan, follow)
