"""What a program sends at each sync, and the queues that hold syncs within a budget of memory."""

import threading
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gabarites.overlays.drawing import Drawing
from gabarites.scene.mirroring import Moment, Original, pair_keys
from gabarites.scene.scene import Scene, shown_for_now

MOST_HITS = 1000  # that are listed
_BACKLOG_BYTES = 16_000_000
# What Python's own objects take, beside their arrays.
_BYTES_A_SYNC = 700
_BYTES_A_HIT = 600
_BYTES_A_LINE = 2000
_BYTES_A_REFERENCE = 8


class Hit(NamedTuple):
    """The first touch of two subjects."""

    key: int  # of the pair
    ids: tuple[int, int]
    names: tuple[str, str]
    point: tuple[float, float, float]
    closing_speed: float  # metres a second
    moment: Moment  # that shows the pair: its sync's, or the one before if a reaction has removed either


class Sync(NamedTuple):
    """A program's scene and lines at one time."""

    time: float
    moment: Moment
    drawing: Drawing
    touching: bytes = b""  # the keys of the pairs that touch
    hits: tuple[Hit, ...] = ()  # since the sync before
    is_stop: bool = False  # whether the program has stopped here for a hit
    has_restarted: bool = False  # whether the program's own time has ever gone back


class Recorder:
    """Makes the syncs of a scene. It runs in the program, so it sees every hit, and the program's filters."""

    def __init__(self, scene: Scene, drawing: Drawing) -> None:
        self._original = Original(scene)
        self.last = Sync(0.0, self._original.moment(), drawing)  # until the first, as at the launch
        self.has_recorded = False

    def record(self, time: float, drawing: Drawing, stops_at_hit: bool, has_restarted: bool) -> Sync:
        """Return the sync of the scene as it is now."""
        last = self.last
        colliding = self._original.colliding()
        in_contact = self._original.in_contact()
        moment = self._original.moment()
        hits = {hit.key: hit for hit in self._hits_in_steps(moment)}
        touching = b""
        if len(colliding) or len(in_contact):
            keys = pair_keys(moment.ids[np.concatenate([colliding, in_contact])])
            touching = keys.tobytes()
            if touching != last.touching:
                is_old = np.isin(keys[: len(colliding)], np.frombuffer(last.touching, np.int64))
                for row in np.flatnonzero(~is_old)[:MOST_HITS].tolist():
                    hit = self._hit(moment, time, int(keys[row]), colliding[row].tolist())
                    hits.setdefault(hit.key, hit)
        is_stop = stops_at_hit and bool(hits)
        self.last = Sync(time, moment, drawing, touching, tuple(hits.values()), is_stop, has_restarted)
        self.has_recorded = True
        return self.last

    def _hits_in_steps(self, moment: Moment) -> Iterator[Hit]:
        """Yield the hits that `Scene.step` has found since the last sync, which leave no overlap to be seen.

        A pair that neither of the two syncs has cannot be shown, and is left out.
        """
        for pairs, points, speeds in self._original.new_impacts():
            for row, key in enumerate(pair_keys(pairs[:MOST_HITS]).tolist()):
                a, b = pairs[row].tolist()
                for shown in moment, self.last.moment:
                    first, second = shown.row_of(a), shown.row_of(b)
                    if first is not None and second is not None:
                        names = shown.roster.names[first], shown.roster.names[second]
                        yield Hit(key, (a, b), names, tuple(points[row].tolist()), float(speeds[row]), shown)
                        break

    def _hit(self, moment: Moment, time: float, key: int, rows: list[int]) -> Hit:
        """Return the hit of a pair that has just come to overlap."""
        first, second = rows
        with shown_for_now(self._original.scene) as scene:
            closest = scene.closest(first, second)
        point = closest.points.mean(axis=0)
        ids = int(moment.ids[first]), int(moment.ids[second])
        moves = [self._original.move_of(point, *each) for each in zip(ids, closest.links)]
        closed = max(float((moves[0] - moves[1]) @ closest.normal), 0.0)
        seconds = time - self.last.time
        speed = closed / seconds if seconds > 0 and self.has_recorded else 0.0
        names = moment.roster.names[first], moment.roster.names[second]
        return Hit(key, ids, names, tuple(point.tolist()), speed, moment)


def _bytes_added(sync: Sync, before: Sync | None) -> int:
    """Return the memory that a sync takes beside the one before, with which it may share much."""
    total = _BYTES_A_SYNC + _BYTES_A_HIT * len(sync.hits)
    total += len(sync.touching) + sync.moment.nbytes
    if before is None or sync.moment.roster is not before.moment.roster:
        total += sync.moment.roster.nbytes
    if before is None or sync.drawing is not before.drawing:
        total += _bytes_drawn(sync.drawing, before.drawing if before else Drawing())
    return total


def _bytes_drawn(drawing: Drawing, before: Drawing) -> int:
    """Return the memory that a drawing takes beside the one before."""
    sheets, old_sheets = set(drawing.sheets), set(before.sheets)
    lines = [line for sheet in sheets - old_sheets for line in sheet.lines]
    fresh = set(lines).difference(*(sheet.lines for sheet in old_sheets - sheets))
    references = _BYTES_A_REFERENCE * (len(sheets) + len(lines))
    return references + sum(_BYTES_A_LINE + line.points.nbytes for line in fresh)


class Latest:
    """The latest syncs that fit in a budget of bytes. The newest is kept whatever its size."""

    def __init__(self, budget: int) -> None:
        self.syncs: deque[Sync] = deque()
        self._sizes: deque[int] = deque()
        self._budget = budget
        self._nbytes = 0

    def add(self, sync: Sync) -> list[Sync]:
        """Add a sync, and return those that are dropped to make room."""
        self._sizes.append(_bytes_added(sync, self.syncs[-1] if self.syncs else None))
        self.syncs.append(sync)
        self._nbytes += self._sizes[-1]
        dropped = []
        while self._nbytes > self._budget and len(self.syncs) > 1:
            dropped.append(self.syncs.popleft())
            self._nbytes -= self._sizes.popleft()
        return dropped


class Backlog:
    """The syncs that wait for a slower thread. The oldest are dropped, but those with a hit much later."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent = Latest(_BACKLOG_BYTES)
        self._with_hits = Latest(_BACKLOG_BYTES)

    def put(self, sync: Sync) -> None:
        """Add a sync."""
        with self._lock:
            for dropped in self._recent.add(sync):
                if dropped.hits:
                    self._with_hits.add(dropped)

    def take(self) -> list[Sync]:
        """Remove and return all that wait, oldest first."""
        with self._lock:
            waiting = [*self._with_hits.syncs, *self._recent.syncs]
            self._recent = Latest(_BACKLOG_BYTES)
            self._with_hits = Latest(_BACKLOG_BYTES)
        return waiting
