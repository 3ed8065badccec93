"""Shows a program that runs in another process: its present, its recent past, and its collisions."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from time import monotonic

import numpy as np

from gabarites.demos.demo import Controls
from gabarites.files import Permit, save, unless_as_seen
from gabarites.kernels.types import Floats
from gabarites.live.pipe import Opening, Order
from gabarites.live.run_table import run_table
from gabarites.live.syncs import MOST_HITS, Backlog, Hit, Latest, Sync
from gabarites.overlays.ground_marks import sketch_swept_outline
from gabarites.overlays.sketch import Sketch
from gabarites.runs.encounters import Encounter
from gabarites.scene.mirroring import Mirror
from gabarites.scene.subject import SceneSubj
from gabarites.workbench.player import Player

PAST_BYTES = 100_000_000
_NEWS_LASTS = 0.3  # seconds after a sync for which the window stays awake for the next


@dataclass(eq=False)
class _Collision:
    """A hit, the sync at which it came, and its row of the list."""

    hit: Hit
    sync: Sync
    encounter: Encounter


class LivePlayer(Player):
    """Shows the syncs that arrive in a backlog, and gives the program its orders through `tell`.

    The program is held while the window is paused or shows the past.
    """

    def __init__(self, opening: Opening, arrivals: Backlog, tell: Callable[[Order], object]) -> None:
        super().__init__()
        self.mirror = Mirror(opening.ground)
        self.stops_at_hit = opening.stops_at_hit
        self.has_begun = False
        self._arrivals = arrivals
        self._tell = tell
        self._past = Latest(PAST_BYTES)
        self._syncs = [opening.sync]  # the past as a list; until the first sync, the scene at the launch
        self._time_in_past: float | None = None
        self._collisions: deque[_Collision] = deque(maxlen=MOST_HITS)
        self._ongoing: dict[int, _Collision] = {}  # by the key of the pair
        self._stop_to_show: _Collision | None = None
        self._is_paused = False
        self._holds_program = False
        self._last_arrival = monotonic()
        self._show(opening.sync)
        self.take_encounters([])

    @property
    def time(self) -> float:
        return self._shown.time if self._time_in_past is None else self._time_in_past

    @property
    def span(self) -> tuple[float, float]:
        return self._syncs[0].time, self._syncs[-1].time

    @property
    def text_for_none(self) -> str:
        return "Nothing has collided in the time that is kept."

    @property
    def row_to_show(self) -> int | None:
        return self._row_of(self._stop_to_show) if self._stop_to_show else None

    @property
    def state_in_words(self) -> str:
        """What is shown, and whether the program is held."""
        if not self._past.syncs:
            return "Waiting for the program's first sync."
        if self._time_in_past is not None:
            return f"{self.span[1] - self.time:.2f} s ago. The program is held."
        return "The program is held." if self._holds_program else "Live."

    @property
    def at_rest(self) -> bool:
        return self._time_in_past is None and not self._is_paused  # the program then moves by itself

    @property
    def has_news(self) -> bool:
        return monotonic() < self._last_arrival + _NEWS_LASTS

    def poll(self, is_paused: bool) -> bool:
        stop = self._take_in(self._arrivals.take())
        if stop:
            self._stop_to_show = stop
        self._is_paused = is_paused or stop is not None
        if not self._is_paused:
            self._stop_to_show = None
        self._hold_program(self._is_paused or self._time_in_past is not None)
        return self._is_paused

    def resume(self) -> None:
        self._is_paused = False

    def stop(self) -> None:
        self._tell(Order.PASS_HITS)
        self._tell(Order.GO_ON)

    def step(self, dt: float, controls: Controls) -> bool:
        if self._time_in_past is None:
            if self._is_paused:
                self._tell(Order.STEP)
        elif self._is_paused:  # a single step, which is from one sync to the next whatever their times
            self.seek(self._syncs[min(self._row_at(self.time) + 1, len(self._syncs) - 1)].time)
        else:
            self.seek(self.time + dt)
        return True

    def seek(self, time: float) -> None:
        start, end = self.span
        self._time_in_past = max(time, start) if max(time, start) < end else None
        self.current = None
        self._show(self._syncs[self._row_at(time)])

    def toggle_stop_at_hit(self) -> None:
        """Switch whether the program is held at each first touch."""
        self.stops_at_hit = not self.stops_at_hit
        self._tell(Order.STOP_AT_HIT if self.stops_at_hit else Order.PASS_HITS)

    def place_of(self, encounter: Encounter) -> str:
        return f"at ({', '.join(f'{value:z.2f}' for value in encounter.point)})"

    def show(self, encounter: Encounter) -> tuple[SceneSubj, SceneSubj]:
        collision = self._collision_of(encounter)
        self._stop_to_show = None
        self._time_in_past = None if collision.sync is self._syncs[-1] else collision.sync.time
        self._show(collision.sync._replace(moment=collision.hit.moment))
        first, second = map(self.mirror.subject, collision.hit.ids)
        return first, second

    def sketch(self, sketch: Sketch) -> None:
        self._shown.drawing.sketch(sketch)
        if subject := self.selection.subject:
            sketch_swept_outline(sketch, subject, self._shown.time, partial(self._poses_of, subject))

    def extent(self) -> Floats:
        return self._shown.drawing.points

    def save_past(self, path: Path, permit: Permit) -> None:
        """Write the past as the table of a run. This is no task, which the program's end would cut short."""
        save(path, run_table(self._syncs), permit.sparing(self.stage.inputs), unless_as_seen(None))
        self.notices.add(f"Saved {path}")

    def _hold_program(self, holds: bool) -> None:
        if holds != self._holds_program:
            self._holds_program = holds
            self._tell(Order.HOLD if holds else Order.GO_ON)

    def _take_in(self, syncs: list[Sync]) -> _Collision | None:
        """Add syncs to the past and their hits to the list. Return any hit that stopped the program."""
        if not syncs:
            return None
        if syncs[-1].has_restarted and not self._syncs[-1].has_restarted:
            self.notices.add(
                "The program's time went back, so the window's clock counts on from where it was"
            )
        current = None if self.current is None else self._collision_of(self.listed[self.current])
        had_collisions = bool(self._collisions)
        stop = None
        for sync in syncs:
            self._note_collisions(sync)
            if sync.is_stop:
                stop = self._collisions[-1]
            for dropped in self._past.add(sync):
                while self._collisions and self._collisions[0].sync is dropped:
                    self._collisions.popleft()
        self._syncs = list(self._past.syncs)
        self._last_arrival = monotonic()
        if self._time_in_past is None:
            current = None
            self._show(self._syncs[-1])
        self.has_begun |= bool(len(self.mirror.scene) or self._shown.drawing.sheets)
        if had_collisions or self._collisions:
            self._list_collisions()
            self.current = self._row_of(current) if current else None
        return stop

    def _note_collisions(self, sync: Sync) -> None:
        """End the collisions that are over at a sync, and begin those that it brings."""
        last = self._past.syncs[-1] if self._past.syncs else sync
        if not sync.hits and sync.touching == last.touching:
            return
        touching = set(np.frombuffer(sync.touching, np.int64).tolist())
        going_on = touching.difference(hit.key for hit in sync.hits)
        for key in self._ongoing.keys() - going_on:
            _lengthen(self._ongoing.pop(key), last.time)
        time = sync.time
        for hit in sorted(sync.hits, key=attrgetter("closing_speed")):  # so that the hardest is the last
            encounter = Encounter(
                *hit.names, time, time, 0.0, time, hit.closing_speed, hit.point, sampled=True
            )
            self._collisions.append(_Collision(hit, sync, encounter))
            if hit.key in touching:  # as it is not after a bounce
                self._ongoing[hit.key] = self._collisions[-1]

    def _list_collisions(self) -> None:
        kept = set(self._collisions)
        self._ongoing = {key: each for key, each in self._ongoing.items() if each in kept}
        for collision in self._ongoing.values():
            _lengthen(collision, self.span[1])
        encounters = [each.encounter for each in self._collisions]
        self.take_encounters(sorted(encounters, key=attrgetter("closing_speed"), reverse=True))

    def _collision_of(self, encounter: Encounter) -> _Collision:
        return next(each for each in self._collisions if each.encounter is encounter)

    def _row_of(self, collision: _Collision) -> int | None:
        """Return a collision's row of the list, or None if it has been dropped."""
        return next((row for row, each in enumerate(self.listed) if each is collision.encounter), None)

    def _show(self, sync: Sync) -> None:
        self._shown = sync
        self.mirror.show(sync.moment, np.frombuffer(sync.touching, np.int64))

    def _row_at(self, time: float) -> int:
        """Return the row of the last sync up to a time, or of the first if there is none."""
        return max(bisect_right(self._syncs, time, key=attrgetter("time")) - 1, 0)

    def _poses_of(self, subject: SceneSubj, times: Floats) -> tuple[Floats, Floats]:
        """Return a subject's poses at falling times. Before it came, it is where it was first."""
        identity = self.mirror.id_of(subject)
        pose = subject.position, subject.rotation
        poses = []
        for time in times.tolist():
            moment = self._syncs[self._row_at(time)].moment
            if (row := moment.row_of(identity)) is not None:
                pose = moment.positions[row], moment.rotations[row]
            poses.append(pose)
        positions, rotations = map(np.array, zip(*poses))
        return positions, rotations


def _lengthen(collision: _Collision, end: float) -> None:
    collision.encounter = replace(collision.encounter, end=end)
