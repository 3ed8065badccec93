"""Runs a stage's time: a fixed step whatever the frame rate, pause, slow motion, and winding back."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gabarites.demos.demo import Controls, Demo
from gabarites.scene.edits import kinematic
from gabarites.scene.scene import Scene
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.workbench.notices import Notices
from gabarites.workbench.places.driving import Driver, is_drivable
from gabarites.workbench.places.moving import colliding_by_hulls
from gabarites.workbench.selection import Selection
from gabarites.workbench.stage import Stage
from gabarites.workbench.tasks import Tasks
from gabarites.workbench.time.history import Timeline, Undo
from gabarites.workbench.time.resolve_animation import ResolveAnimation

STEP = 1 / 60  # seconds
_SLOW_MOTION = 0.2  # of real time
_PAUSE_STEPS = 45  # after a drop, so that the overlaps can be seen
_MOST_STEPS_A_FRAME = 8  # beyond this time slows down, or a slow frame would make the next one slower
_LONGEST_FRAME = 0.5  # seconds: after a longer hitch a run goes on, and does not skip ahead
# As many subjects as can be resolved between two frames. More are resolved in a task.
_RESOLVED_IN_A_FRAME = 300
_EXACTLY_RESOLVED_IN_A_FRAME = 30


class Playback:
    """Steps a stage: by its demo's rules or its recorded run, or else by gliding overlapping cars apart.

    If it `records`, its timeline keeps the last seconds, to which it can be wound back.
    """

    def __init__(
        self, stage: Stage, selection: Selection, undo: Undo, tasks: Tasks, notices: Notices, records: bool
    ) -> None:
        self._stage = stage
        self._selection = selection
        self._undo = undo
        self._tasks = tasks
        self._notices = notices
        self._records = records
        self.timeline = Timeline(stage)
        self.controls = Controls()
        self.paused = stage.player is not None and stage.request.run_flags.at is not None
        self.slow = False
        self.driver = Driver()
        self.has_kernels = True  # whether those for driving are loaded
        self.after_driving: Callable[[SceneSubj], None] = lambda _: None  # called at each step of a drive
        self.resolving = not (stage.demo or stage.path or stage.player)  # what was saved opens as it was
        self._glide: ResolveAnimation | None = None
        self._planning: Scene | None = None  # the twin that a task is resolving
        self._steps_to_wait = _PAUSE_STEPS
        self._seconds_owed = 0.0

    @property
    def at_rest(self) -> bool:
        """Whether a step would move nothing."""
        if self._is_driving:
            return False
        if self._stage.demo or self._stage.player:
            return False
        return not self.resolving or bool(self._glide and self._glide.finished)

    @property
    def can_drive(self) -> bool:
        """Whether the arrow keys would drive the selected subject. A demo may have its own use for them."""
        demo = self._stage.demo
        if self._stage.player or (demo and (demo.drives or not demo.lets_viewer_drive)):
            return False
        return is_drivable(self._selection.subject)

    @property
    def _is_driving(self) -> bool:
        return (
            self.has_kernels and self.can_drive and self.driver.wants(self._selection.subject, self.controls)
        )

    def disturb(self) -> None:
        """Forget the glide and the recording, which after an edit no longer lead to the present."""
        self._drop_glide()
        self.driver.stop()
        self._steps_to_wait = 0
        self.timeline.clear()

    def toggle_resolving(self) -> None:
        """Switch the pulling apart of overlapping cars on or off."""
        self.resolving = not self.resolving
        self._drop_glide()

    def toggle_pause(self) -> None:
        """Stop time or let it run. A run that has ended starts again."""
        self.paused = not self.paused
        player = self._stage.player
        if player and player.has_ended and not self.paused:
            player.seek(player.run.start, self._selection)

    def scrub_to(self, time: float) -> None:
        """Pause a recorded run at this time."""
        if self._stage.player:
            self.paused = True
            self._stage.player.seek(time, self._selection)

    def wind_to(self, index: int) -> None:
        """Pause at this moment of the timeline."""
        if self.timeline.moments:  # a fit may have come in, and cleared them, since the slider was drawn
            self.paused = True
            self._drop_glide()
            self.driver.stop()
            self.timeline.show(index)

    def advance(self, seconds: float) -> None:
        """Take as many whole steps as fit into this much real time, and carry the rest over."""
        if self.paused:
            return
        if player := self._stage.player:  # which can be shown at any time, and needs no fixed step
            player.seek(player.time + min(seconds, _LONGEST_FRAME) * player.speed, self._selection)
            self.paused = player.has_ended
            return
        if self.slow:
            seconds *= _SLOW_MOTION
        self._seconds_owed = min(self._seconds_owed + seconds, _MOST_STEPS_A_FRAME * STEP)
        while self._seconds_owed >= STEP * (1 - 1e-9):
            self._seconds_owed -= STEP
            self.paused = True  # and so it stays if the step fails, or it would fail at every frame
            self.step()
            self.paused = False

    def step(self, skip_pause: bool = False) -> None:
        """Take one step. With `skip_pause`, cars that were just dropped start to part at once."""
        if player := self._stage.player:
            player.seek(player.time + STEP, self._selection)
            return
        if self.at_rest or self._planning is not None:
            return
        if self._stage.has_hidden_state:
            self.timeline.leave_the_past()
            self._undo.clear()  # an undo would put subjects back behind the program's back
        if self._records and not self.timeline.moments:
            self.timeline.record()
        car = self._selection.subject
        if car and self._is_driving:
            self._step_driving(car)
        elif self._stage.demo:
            self._step_demo(self._stage.demo)
        elif self._steps_to_wait and not skip_pause:
            self._steps_to_wait -= 1
            return
        elif not self._step_glide():
            return
        if self._records:
            self.timeline.record()

    def _step_driving(self, car: SceneSubj) -> None:
        """Take a step in which the keys drive this car. Outside a demo, a drive is one edit."""
        stage = self._stage
        if car is not self.driver.car and stage.demo is None:
            self._undo.before_edit(changes_layout=True)
        self._drop_glide()
        self._steps_to_wait = 0
        with self.driver.driving(car, self.controls, STEP):
            if stage.demo:
                self._step_demo(stage.demo)
            if stage.demo is None or not stage.demo.steps_scene:
                with colliding_by_hulls(stage.scene, stage.is_exact):
                    stage.scene.step(STEP)
        if car.alive:
            self.after_driving(car)
        if not self._is_driving:
            self.driver.stop()

    def _step_demo(self, demo: Demo) -> None:
        demo.cars = self._stage.cars
        with kinematic(self._selection.subjects if self.controls.dragging else ()):
            demo.step(STEP, replace(self.controls, selected=self._selection.subject))
        self.controls.fire = False

    def _step_glide(self) -> bool:
        """Move the cars a step along their glide, and return whether there was one to take."""
        if self.controls.dragging:
            return False
        if self._glide is None:
            self._plan_glide()
        if self._glide is None or self._glide.finished:
            return False
        self._glide.step(self._stage.scene)
        return True

    def _plan_glide(self) -> None:
        """Work out where the cars are to glide to: at once for a few, and in a task for many."""
        twin = twin_of(self._stage.scene)
        self._planning = twin

        def follow(glide: ResolveAnimation) -> None:
            if self._planning is not twin:  # the scene was edited meanwhile
                return
            self._glide = glide
            self._planning = None
            if not glide.resolution.converged:
                self._notices.add("There is no room to pull every car clear", "warning")

        plan = partial(ResolveAnimation, twin, self._stage.is_exact)
        if len(twin) <= (_EXACTLY_RESOLVED_IN_A_FRAME if self._stage.is_exact else _RESOLVED_IN_A_FRAME):
            follow(plan())
        else:
            self._tasks.submit("Pulling apart", plan, follow)

    def _drop_glide(self) -> None:
        self._glide = None
        self._planning = None
