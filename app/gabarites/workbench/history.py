"""Earlier moments of a stage: those before each edit, and those of the last few seconds."""

from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

from gabarites.loading.model import Model
from gabarites.scene.snapshots import Snapshot, snapshot_bytes
from gabarites.workbench.stage import Rewind, Stage

_BYTES = 64 << 20  # of memory for the undos, and as much again for the timeline
_MOST_UNDOS = 200
_MOST_STEPS = 600  # in the timeline: ten seconds


@dataclass(frozen=True, eq=False)
class _Checkpoint:
    """Everything about a stage that an edit or a step can change."""

    snapshot: Snapshot
    cars: tuple[Model, ...]
    mover_state: Any

    @classmethod
    def of(cls, stage: Stage) -> "_Checkpoint":
        """Return the stage's present moment."""
        return cls(Snapshot.of(stage.scene), tuple(stage.cars), stage.mover.saved_state())

    def restore(self, stage: Stage) -> None:
        """Put the stage back as it was at this moment."""
        self.snapshot.restore(stage.scene)
        stage.cars = list(self.cars)
        stage.mover.restore_state(self.mover_state)


def _room_for(stage: Stage) -> int:
    """Return how many moments of this stage may be kept."""
    return max(_BYTES // (snapshot_bytes(stage.scene) + 1), 2)


class _Edit(NamedTuple):
    """The stage as it was before an edit, with the token of its arrangement."""

    moment: _Checkpoint
    layout: object


class Undo:
    """The stacks for undo and redo.

    `layout` is a token for the arrangement of subjects, so that undoing back to a saved one is no change.
    """

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.done: list[_Edit] = []
        self.undone: list[_Edit] = []
        self.layout = object()

    def before_edit(self, changes_layout: bool) -> None:
        """Remember the present, and forget what could have been redone."""
        self.done.append(_Edit(_Checkpoint.of(self._stage), self.layout))
        del self.done[: -min(_MOST_UNDOS, _room_for(self._stage))]
        self.undone.clear()
        if changes_layout:
            self.layout = object()

    def undo(self) -> None:
        """Go back to before the last edit, if there was one."""
        self._move(self.done, self.undone)

    def redo(self) -> None:
        """Go forward to before the last undo, if there was one."""
        self._move(self.undone, self.done)

    def clear(self) -> None:
        """Forget every edit."""
        self.done.clear()
        self.undone.clear()

    def _move(self, source: list[_Edit], sink: list[_Edit]) -> None:
        if source:
            sink.append(_Edit(_Checkpoint.of(self._stage), self.layout))
            edit = source.pop()
            self.layout = edit.layout
            edit.moment.restore(self._stage)


class Recorded(NamedTuple):
    """A moment of the timeline, and the number of the step that led to it."""

    step: int
    moment: _Checkpoint


class Timeline:
    """The last ten seconds in which something moved. A large scene is recorded at longer intervals."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.moments: deque[Recorded] = deque()
        self.shown: int | None = None  # the index of the moment to which it is wound back
        self._present: _Checkpoint | None = None  # kept aside while the past is only looked at
        self._steps = 0

    def record(self) -> None:
        """Note that a step was taken. Going on from an earlier moment forgets what came after it."""
        if self.shown is not None:
            while len(self.moments) > self.shown + 1:
                self.moments.pop()
            self._steps = self.moments[-1].step
            self.shown = None
        self._steps += 1
        room = _room_for(self._stage)
        if not self.moments or self._steps - self.moments[-1].step >= _MOST_STEPS / room:
            self.moments.append(Recorded(self._steps, _Checkpoint.of(self._stage)))
        while self._steps - self.moments[0].step > _MOST_STEPS or len(self.moments) > room:
            self.moments.popleft()

    def show(self, index: int) -> None:
        """Put the stage back to the moment with this index."""
        if self._stage.mover.rewind is Rewind.LOOK and self.shown is None:
            self._present = _Checkpoint.of(self._stage)
        self.shown = min(max(index, 0), len(self.moments) - 1)
        self.moments[self.shown].moment.restore(self._stage)

    def leave_the_past(self) -> None:
        """Come back to the present, if the mover cannot go on from an earlier moment."""
        if self._present:
            self._present.restore(self._stage)
            self._present = None
            self.shown = None

    def clear(self) -> None:
        """Forget every moment."""
        self.leave_the_past()
        self.moments.clear()
        self.shown = None
