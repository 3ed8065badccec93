"""One step of a scene: steer, move with CCD, note the contacts, push apart, follow the floor, and react."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from gabarites.collision.tables import DRIVEN, KINEMATIC, STATIC, Bodies, has_walls, with_own_poses
from gabarites.errors import GabaritesError
from gabarites.kernels.registry import unnamed
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.ccd.events import (
    BEGAN,
    FIRST,
    LASTS,
    NORMAL,
    POINT,
    REPEATS,
    SPEED,
    TIME,
    split_contacts,
    track_contacts,
)
from gabarites.motion.ccd.impacts import advance
from gabarites.motion.ccd.swept_pairs import plan_step, with_pairs_met
from gabarites.motion.driving import LONGEST_STRIDE, drag_over_floor, follow_floor, highest_speed, steer
from gabarites.motion.rigs.joints import TOWED
from gabarites.motion.rigs.towing import Moves, pass_on_bounces, rejoin, tow
from gabarites.motion.solver.iterations import EASING_ITERATIONS, iterate
from gabarites.motion.standing import Place
from gabarites.motion.walls.depenetration import free_stuck
from gabarites.motion.walls.lists import NO_WALLS, SUBJECT, walls_near
from gabarites.scene.contacts import PairFilter, subject_pairs
from gabarites.scene.queries.results import StepEvents
from gabarites.scene.rigs import free_stuck_rigs
from gabarites.scene.storage.state import NO_PAIRS, SceneState

_SOLVER_ITERATIONS = 8  # what these leave of a deep overlap, the next step takes up
# The first try has room for two impacts a pair and a few more. Each retry has four times as much.
_SPARE_EVENTS = 64
_GROWTH = 4
_LONGEST_DRIVE = 10_000  # metres in one step


class _Impacts(NamedTuple):
    """The impacts of a step, in order of time, and the contacts that it ended."""

    pairs: Ints
    events: Floats
    statuses: Ints  # as `track_contacts` gives them
    depths: Floats
    ended: Ints
    links: Ints | None = None  # of each pair, in a scene that has any


def step_scene(state: SceneState, duration: float) -> StepEvents:
    """Advance the scene by `duration` seconds, and return the contacts that began and ended."""
    store = state.store
    pair_filter = PairFilter(state)
    if store.may_drive and duration:
        impacts = _drive(state, pair_filter, duration)
    else:
        impacts = _substep(state, pair_filter, duration, is_driving=False)
    began = (impacts.statuses == BEGAN).nonzero()[0]
    new = impacts.events.take(began, axis=0)
    result = StepEvents(
        impacts.pairs.take(began, axis=0),
        new[:, TIME],
        new[:, POINT : POINT + 3],
        new[:, NORMAL : NORMAL + 3],
        new[:, SPEED],
        impacts.ended,
        state.subjects,
        None if impacts.links is None else impacts.links.take(began, axis=0),
    )
    if len(began):
        state.impacts.append((store["ids"][result.began], result.point, result.hit_speed))
    if np.count_nonzero(store["reacts"]):
        _react(state, impacts)
    return result


def _drive(state: SceneState, pair_filter: PairFilter, duration: float) -> _Impacts:
    """Take a step with driven subjects, in as many substeps as keep each one's strides short."""
    distance = highest_speed(unnamed(state.store.bodies), state.store["controls"]) * duration
    if distance > _LONGEST_DRIVE:
        raise GabaritesError(f"a step may drive a car {_LONGEST_DRIVE:,} m at most, not {distance:,.0f} m")
    count = max(math.ceil(distance / LONGEST_STRIDE), 1)
    parts = [_substep(state, pair_filter, duration / count, is_driving=True) for _ in range(count)]
    if count == 1:
        return parts[0]
    for index, part in enumerate(parts):
        part.events[:, TIME] += index * duration / count
    columns: list[Any] = [None if each[0] is None else np.concatenate(each) for each in zip(*parts)]
    return _once_a_pair(state, _Impacts(*columns))


def _once_a_pair(state: SceneState, impacts: _Impacts) -> _Impacts:
    """Return the impacts so that only a pair's first counts, and a contact ends only if it is over now."""
    _, firsts = np.unique(impacts.pairs, axis=0, return_index=True)
    statuses = np.full_like(impacts.statuses, REPEATS)
    statuses[firsts] = impacts.statuses[firsts]
    return impacts._replace(statuses=statuses, ended=_not_in_contact(state, impacts.ended))


def _substep(state: SceneState, pair_filter: PairFilter, duration: float, is_driving: bool) -> _Impacts:
    """Steer, move with CCD, note the contacts, push apart and follow the floor, once."""
    store = state.store
    rigging = store.rigging
    moving = store.moving_bodies()
    shapes = unnamed(store.moving_shapes)
    bodies = unnamed(moving)
    intent = store.intent
    in_contact = state.in_contact
    if rigging and rigging.has_links and len(in_contact):
        in_contact = np.unique(rigging.by_subject.pairs_between(in_contact)[0], axis=0)
    in_contact, forgotten, _ = pair_filter.split(in_contact)  # a contact ends if its pair comes to be ignored
    if state.was_edited and len(in_contact):  # or if a program has parted it
        in_contact, parted = split_contacts(shapes, bodies, in_contact)
        forgotten = np.concatenate([forgotten, parted])
    if is_driving or rigging:
        before = with_own_poses(moving)
    if is_driving:
        steer(shapes, bodies, store["controls"], intent, duration)
    any_static = has_walls(moving)
    towing = _Towing(state, pair_filter, before, duration, any_static) if rigging else None

    neighbours, gaps, events, touched = _move(state, moving, pair_filter, duration)
    in_contact, ended, statuses, depths = track_contacts(shapes, bodies, in_contact, touched)
    state.was_edited = False
    impacts = _Impacts(touched, events, statuses, depths, ended)
    if rigging and rigging.has_links:
        impacts = _by_subject(state, in_contact, impacts._replace(ended=np.concatenate([ended, forgotten])))
    else:
        state.in_contact = in_contact
        if len(forgotten):
            impacts = impacts._replace(ended=_not_in_contact(state, np.concatenate([ended, forgotten])))

    try:
        walls = walls_near(shapes, bodies, pair_filter.ignored_rows) if any_static else NO_WALLS
    except BaseException:  # a filter has raised
        store.place_members()
        raise
    bounds = unnamed(state.bounds)
    _, _, any_stuck = iterate(
        shapes, bodies, neighbours, gaps, any_static, walls, bounds, EASING_ITERATIONS, _SOLVER_ITERATIONS
    )
    if is_driving:
        follow_floor(shapes, unnamed(before), bodies, walls, store.has_floor)
    if towing:
        if towing.rejoin(moving, touched) or any_stuck:
            free_stuck_rigs(state)
    elif any_stuck:
        free_stuck(store.shapes, store.bodies, state.bounds, pair_filter.ignored_rows)
    return impacts


class _Towing:
    """Sets the members of rigs off after their leaders, and remembers what joining them up again needs."""

    def __init__(
        self, state: SceneState, pair_filter: PairFilter, before: Bodies, duration: float, any_static: bool
    ) -> None:
        store = state.store
        assert store.rigging
        if store.rigging.has_links:
            store.intent[2][store.count :] = store["restitutions"][store.rigging.owners[store.count :]]
        self._state = state
        self._rigs = unnamed(store.rigging.rigs)
        self._before = before
        self._planned = with_own_poses(before)
        tow(unnamed(self._planned), self._rigs, store.intent, duration)
        self._velocities = store.intent[0].copy()
        self._any_static = any_static
        self._walls = NO_WALLS
        if any_static:
            strides = np.linalg.norm(self._planned.positions - before.positions, axis=1)
            self._walls = walls_near(store.shapes, before, pair_filter.ignored_rows, strides)

    def rejoin(self, bodies: Bodies, touched: Ints) -> bool:
        """Join up the rigs, whose bodies have moved as if free, and return whether any is stuck in a wall."""
        store = self._state.store
        pass_on_bounces(self._rigs, self._velocities, store.intent[0])
        is_pushed = np.zeros(len(bodies.shape), bool)
        if len(touched):
            is_pushed[touched[~bodies.traits[touched, STATIC].any(axis=1)]] = True
        moves = Moves(
            self._before, self._planned, with_own_poses(bodies), store.joints.rows.copy(), is_pushed
        )
        return rejoin(
            unnamed(store.shapes),
            unnamed(bodies),
            self._rigs,
            unnamed(moves),
            self._any_static,
            self._walls,
            store.has_floor,
            unnamed(self._state.bounds),
        )


def drag_rig(state: SceneState, leader: int, shift: Floats) -> None:
    """Move a rig's leader over the floor by a level shift, as far as walls and floor let the whole rig go."""
    store = state.store
    assert store.rigging
    shapes = store.moving_shapes
    bodies = store.moving_bodies()
    own = store.rigging.by_rig[leader]
    bodies.traits[own, STATIC] = bodies.traits[own, KINEMATIC] = False
    bodies.traits[own, DRIVEN] = TOWED
    bodies.traits[leader, DRIVEN] = True
    any_static = has_walls(bodies)
    strides = int(2 * np.linalg.norm(shift) / LONGEST_STRIDE) + 1
    for _ in range(strides):
        before = with_own_poses(bodies)
        walls = NO_WALLS
        if any_static:
            leashes = np.full(len(bodies.shape), LONGEST_STRIDE)
            walls = walls_near(shapes, bodies, PairFilter(state).ignored_rows, leashes)
        place = Place(shapes, bodies, walls[walls[:, SUBJECT] == leader], store.has_floor)
        drag_over_floor(place, leader, tuple(shift / strides))
        moved = with_own_poses(bodies)
        moves = Moves(before, moved, moved, store.joints.rows.copy(), np.zeros(len(bodies.shape), bool))
        rejoin(shapes, bodies, store.rigging.rigs, moves, any_static, walls, store.has_floor, state.bounds)


def _by_subject(state: SceneState, in_contact: Ints, impacts: _Impacts) -> _Impacts:
    """Note which subjects are in contact, and return their impacts, given those of their bodies."""
    store = state.store
    if not len(impacts.pairs) + len(impacts.ended) + len(in_contact):
        state.in_contact = NO_PAIRS
        return impacts._replace(links=NO_PAIRS)
    state.in_contact = np.unique(subject_pairs(store, in_contact)[0], axis=0)
    pairs, links, is_swapped = subject_pairs(store, impacts.pairs)
    impacts.events[is_swapped, NORMAL : NORMAL + 3] *= -1
    ended, _, _ = subject_pairs(store, impacts.ended)
    return _once_a_pair(state, impacts._replace(pairs=pairs, links=links, ended=ended))


def _not_in_contact(state: SceneState, pairs: Ints) -> Ints:
    """Return, sorted and once each, those of the pairs that are not in contact now."""
    as_number = state.store.count, 1
    keys = np.setdiff1d(pairs.dot(as_number), state.in_contact.dot(as_number))
    return np.column_stack(np.divmod(keys, state.store.count))


def _move(
    state: SceneState, bodies: Bodies, pair_filter: PairFilter, duration: float
) -> tuple[Ints, Floats, Floats, Ints]:
    """Move the subjects through a step, handling their impacts in order of time.

    Return the pairs that end up near each other, lower bounds on their gaps, the events, and their pairs.
    The move is taken back and tried again if it runs out of room for events, or meets a pair to ignore.
    """
    store = state.store
    tables = unnamed(store.shapes), unnamed(bodies), store.intent
    changing = bodies.positions, bodies.rotations, store.intent[0]
    before = [column.copy() for column in changing]
    capacity = 0
    met_in_vain = NO_PAIRS
    while True:
        motion, boxes, pairs, gaps = plan_step(*tables, duration)
        pairs, ignored, is_kept = pair_filter.split(pairs)
        if is_kept is not None:
            gaps = gaps[is_kept]
        capacity = max(_GROWTH * capacity, 2 * len(pairs) + _SPARE_EVENTS)
        is_final = False
        try:
            events, had_room, any_changed = advance(
                *tables,
                unnamed(state.bounds),
                motion,
                boxes,
                pairs,
                gaps,
                np.concatenate([ignored, met_in_vain]) if len(met_in_vain) else ignored,
                duration,
                capacity,
            )
            if had_room:
                touched = events[:, FIRST : FIRST + 2].astype(np.int64)
                _, ignored, is_kept = pair_filter.split(touched)
                is_final = is_kept is None
                if not is_final:
                    met_in_vain = np.concatenate([met_in_vain, ignored])
        finally:
            if not is_final:  # also where a filter has raised
                for column, values in zip(changing, before):
                    column[:] = values
        if is_final:
            break
    if any_changed:  # a new path may have led to a subject that was no neighbour
        pairs, gaps = with_pairs_met(pairs, gaps, touched, len(bodies.shape))
    return pairs, gaps, events, touched


@contextmanager
def _removals_put_off(state: SceneState) -> Iterator[None]:
    """Hold removals back until the block ends, so that both subjects of a pair can look at each other."""
    state.leaving = []
    try:
        yield
    finally:
        leaving = state.leaving
        state.leaving = None
        for subject in leaving:
            if subject.alive:
                state.remove(subject.index)


def _react(state: SceneState, impacts: _Impacts) -> None:
    """Call `process_collision` on both subjects of each pair that has one, once a step.

    A reaction that raises does not rob the others of theirs: the first error is raised at the end.
    """
    subjects = state.subjects
    rows = np.isin(impacts.statuses, (BEGAN, LASTS)) & state.store["reacts"][impacts.pairs].any(axis=1)
    errors = []
    with state.running("process_collision"):
        for (i, j), depth, event in zip(
            impacts.pairs[rows].tolist(), impacts.depths[rows].tolist(), impacts.events[rows]
        ):
            if not (subjects[i].alive and subjects[j].alive):
                continue
            point = event[POINT : POINT + 3]
            normal = event[NORMAL : NORMAL + 3]
            with _removals_put_off(state):
                for subject, other, sign in ((subjects[i], subjects[j], 1), (subjects[j], subjects[i], -1)):
                    try:
                        subject.process_collision(
                            depth, other, point.copy(), sign * normal, float(event[SPEED])
                        )
                    except Exception as error:
                        errors.append(error)
    if errors:
        raise errors[0]
