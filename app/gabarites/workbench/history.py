"""Earlier moments of a stage: those before each edit, and those of the last few seconds."""

import copy
from collections import deque
from dataclasses import dataclass
from typing import Any

from gabarites.loading.model import Model
from gabarites.scene.snapshots import Snapshot, snapshot_bytes
from gabarites.workbench.stage import Stage

_BYTES = 64 << 20  # for each of the two
_UNDOS, _STEPS = 200, 600


@dataclass(frozen=True, eq=False)
class Moment:
    snapshot: Snapshot
    cars: tuple[Model, ...]
    demo_state: Any

    @classmethod
    def of(cls, stage: Stage) -> "Moment":
        return cls(
            Snapshot.of(stage.scene), tuple(stage.cars), copy.deepcopy(stage.demo and stage.demo.state)
        )

    def restore(self, stage: Stage) -> None:
        self.snapshot.restore(stage.scene)
        stage.cars = list(self.cars)
        if stage.demo:
            stage.demo.state = copy.deepcopy(self.demo_state)


def _room_for(stage: Stage) -> int:
    return max(_BYTES // (snapshot_bytes(stage.scene) + 1), 2)


class Undo:
    """`layout` names the arrangement of subjects, so that undoing back to a saved one is no change."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.done: list[tuple[Moment, object]] = []
        self.undone: list[tuple[Moment, object]] = []
        self.layout = object()

    def before_edit(self, changes_layout: bool) -> None:
        self.done.append((Moment.of(self._stage), self.layout))
        del self.done[: -min(_UNDOS, _room_for(self._stage))]
        self.undone.clear()
        if changes_layout:
            self.layout = object()

    def travel(self, back: bool) -> None:
        source, sink = (self.done, self.undone) if back else (self.undone, self.done)
        if source:
            sink.append((Moment.of(self._stage), self.layout))
            moment, self.layout = source.pop()
            moment.restore(self._stage)


class Timeline:
    """The last ten seconds in which something moved. A large scene is recorded at longer intervals."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.moments: deque[tuple[int, Moment]] = deque()  # with the count of steps at each
        self.shown: int | None = None  # while wound back
        self._steps = 0

    def record(self) -> None:
        """Going on from an earlier moment forgets what came after it."""
        if self.shown is not None:
            while len(self.moments) > self.shown + 1:
                self.moments.pop()
            self._steps, self.shown = self.moments[-1][0], None
        self._steps += 1
        room = _room_for(self._stage)
        if not self.moments or self._steps - self.moments[-1][0] >= _STEPS / room:
            self.moments.append((self._steps, Moment.of(self._stage)))
        while self._steps - self.moments[0][0] > _STEPS or len(self.moments) > room:
            self.moments.popleft()

    def show(self, index: int) -> None:
        self.shown = min(max(index, 0), len(self.moments) - 1)
        self.moments[self.shown][1].restore(self._stage)

    def clear(self) -> None:
        self.moments.clear()
        self.shown = None
