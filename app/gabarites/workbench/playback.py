"""Runs a stage's time: a fixed step whatever the frame rate, pause, slow motion, and winding back."""

from collections.abc import Callable
from dataclasses import replace

from gabarites.demos.demo import Controls
from gabarites.scene.edits import colliding_by_hulls, kinematic
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import rig_of
from gabarites.workbench.history import Timeline, Undo
from gabarites.workbench.places.driving import Driver, is_drivable
from gabarites.workbench.selection import Selection
from gabarites.workbench.stage import Rewind, Stage

STEP = 1 / 60  # seconds
_SLOW_MOTION = 0.2  # of real time
_MOST_STEPS_A_FRAME = 8  # beyond this time slows down, or a slow frame would make the next one slower
_LONGEST_FRAME = 0.5  # seconds: after a longer hitch a run goes on, and does not skip ahead


class Playback:
    """Steps a stage's mover, and with it any car that the keys drive.

    If it `records`, its timeline keeps the last seconds, to which it can be wound back.
    """

    def __init__(self, stage: Stage, selection: Selection, undo: Undo, records: bool) -> None:
        self._stage = stage
        self._mover = stage.mover
        self._selection = selection
        self._undo = undo
        self._records = records and stage.mover.rewind is not Rewind.SEEK
        self.timeline = Timeline(stage)
        self.controls = Controls()
        self.paused = stage.request.run_flags.at is not None
        self.speed: float = 1  # times real time
        self.driver = Driver()
        self.has_kernels = True  # whether those for driving are loaded
        self.after_driving: Callable[[SceneSubj], None] = lambda _: None  # called at each step of a drive
        # It is given the selected subject, and whether the step was travel rather than a rearrangement.
        self.after_step: Callable[[SceneSubj | None, bool], None] = lambda *_: None
        self._seconds_owed = 0.0

    @property
    def at_rest(self) -> bool:
        """Whether a step would move nothing."""
        return self._mover.at_rest and not self._is_driving

    @property
    def car(self) -> SceneSubj | None:
        """What the arrow keys are for: the selected subject, or whatever leads its rig."""
        selected = self._selection.subject
        return rig_of(selected)[0] if selected and selected.tractor else selected

    @property
    def can_drive(self) -> bool:
        """Whether the arrow keys would drive the selected subject."""
        return self._mover.lets_keys_drive and is_drivable(self.car)

    @property
    def _is_driving(self) -> bool:
        return self.has_kernels and self.can_drive and self.driver.wants(self.car, self.controls)

    def poll(self) -> None:
        """Let the mover take in what has come from outside, which may pause time."""
        self.paused = self._mover.poll(self.paused)

    def disturb(self) -> None:
        """Forget the mover's plans and the recording, which after an edit no longer lead to the present."""
        self._mover.forget_plans()
        self.driver.stop()
        self.timeline.clear()

    def toggle_pause(self) -> None:
        """Stop time or let it run."""
        self.paused = not self.paused
        if not self.paused:
            self._mover.resume()

    def toggle_slow(self) -> None:
        """Switch between slow motion and real time."""
        self.speed = 1 if self.speed < 1 else _SLOW_MOTION

    def scrub_to(self, time: float) -> None:
        """Pause at this time on the mover's own clock."""
        self.paused = True
        self._mover.seek(time)

    def wind_to(self, index: int) -> None:
        """Pause at this moment of the timeline."""
        if self.timeline.moments:  # a fit may have come in, and cleared them, since the slider was drawn
            self.paused = True
            self._mover.forget_plans()
            self.driver.stop()
            self.timeline.show(index)

    def advance(self, seconds: float) -> None:
        """Take as many whole steps as fit into this much real time, and carry the rest over."""
        if self.paused:
            return
        if self._mover.rewind is Rewind.SEEK:  # it can be shown at any time, and needs no fixed step
            self._step_mover(min(seconds, _LONGEST_FRAME) * self.speed)
            self.paused = self._mover.has_ended
            return
        self._seconds_owed = min(self._seconds_owed + seconds * self.speed, _MOST_STEPS_A_FRAME * STEP)
        while self._seconds_owed >= STEP * (1 - 1e-9):
            self._seconds_owed -= STEP
            self.paused = True  # and so it stays if the step fails, or it would fail at every frame
            self.step()
            self.paused = False

    def step(self, skip_pause: bool = False) -> None:
        """Take one step. With `skip_pause`, cars that were just dropped start to part at once."""
        if self.at_rest:
            return
        if skip_pause:
            self._mover.hurry()
        if self._mover.rewind is Rewind.LOOK:
            self.timeline.leave_the_past()
            self._undo.clear()  # an undo would put subjects back behind the program's back
        if self._records and not self.timeline.moments:
            self.timeline.record()
        car = self.car
        is_driving = self._is_driving
        if car and is_driving:
            self._step_driving(car)
        elif not self._step_mover(STEP):
            return
        self.after_step(self._selection.subject, is_driving or self._mover.simulates)
        if self._records:
            self.timeline.record()

    def _step_driving(self, car: SceneSubj) -> None:
        """Take a step in which the keys drive this car. Outside a simulation, a drive is one edit."""
        mover = self._mover
        if car is not self.driver.car and not mover.simulates:
            self._undo.before_edit(changes_layout=True)
        mover.forget_plans()
        with self.driver.driving(car, self.controls, STEP):
            if mover.simulates:
                self._step_mover(STEP)
            if not mover.steps_scene:
                with colliding_by_hulls(self._stage.scene, self._stage.is_exact):
                    self._stage.scene.step(STEP)
        if self._selection.subject:
            self.after_driving(self._selection.subject)
        if not self._is_driving:
            self.driver.stop()

    def _step_mover(self, seconds: float) -> bool:
        """Step the mover, with whatever the mouse holds kept still. Return whether it took a step."""
        controls = replace(self.controls, selected=self._selection.subject)
        with kinematic(self._selection.subjects if controls.dragging else ()):
            has_moved = self._mover.step(seconds, controls)
        self.controls.fire = False
        return has_moved
