"""One step of a scene: steer, move with CCD, note the contacts, push apart, follow the floor, and react."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gabarites.collision.tables import has_walls, with_own_poses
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
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.ccd.swept_pairs import plan_step, with_pairs_met
from gabarites.motion.driving import LONGEST_STRIDE, follow_floor, highest_speed, steer
from gabarites.motion.solver.iterations import EASING_ITERATIONS, iterate
from gabarites.motion.walls.depenetration import free_stuck
from gabarites.motion.walls.lists import NO_WALLS, walls_near
from gabarites.scene.contacts import PairFilter
from gabarites.scene.queries.results import StepEvents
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
    )
    if len(began):
        state.impacts.append((store["ids"][result.began], result))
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
    impacts = _Impacts(*map(np.concatenate, zip(*parts)))
    # As in any step, a pair has one impact that counts, and its contact has ended only if it is over now.
    _, firsts = np.unique(impacts.pairs, axis=0, return_index=True)
    statuses = np.full_like(impacts.statuses, REPEATS)
    statuses[firsts] = impacts.statuses[firsts]
    return impacts._replace(statuses=statuses, ended=_not_in_contact(state, impacts.ended))


def _substep(state: SceneState, pair_filter: PairFilter, duration: float, is_driving: bool) -> _Impacts:
    """Steer, move with CCD, note the contacts, push apart and follow the floor, once."""
    store = state.store
    shapes = unnamed(store.moving_shapes)
    bodies = unnamed(store.bodies)
    intent = unnamed((store["velocities"], store["spins"], store["restitutions"]))
    in_contact = pair_filter.wanted(state.in_contact)
    forgotten = NO_PAIRS
    if len(in_contact) < len(state.in_contact):  # a contact also ends when its pair comes to be ignored
        forgotten = state.in_contact[pair_filter.ignored_rows(state.in_contact)]
    if state.was_edited and len(in_contact):  # or when a program has parted it
        in_contact, parted = split_contacts(shapes, bodies, in_contact)
        forgotten = np.concatenate([forgotten, parted])
    if is_driving:
        before = with_own_poses(store.bodies)
        steer(shapes, bodies, store["controls"], intent, duration)

    neighbours, gaps, events, touched = _move(state, intent, pair_filter, duration)
    state.in_contact, ended, statuses, depths = track_contacts(shapes, bodies, in_contact, touched)
    state.was_edited = False
    if len(forgotten):
        ended = _not_in_contact(state, np.concatenate([ended, forgotten]))

    any_static = has_walls(store.bodies)
    walls = walls_near(shapes, bodies, pair_filter.ignored_rows) if any_static else NO_WALLS
    bounds = unnamed(state.bounds)
    _, _, any_stuck = iterate(
        shapes, bodies, neighbours, gaps, any_static, walls, bounds, EASING_ITERATIONS, _SOLVER_ITERATIONS
    )
    if is_driving:
        follow_floor(shapes, unnamed(before), bodies, walls, store.has_floor)
    if any_stuck:
        free_stuck(store.shapes, store.bodies, state.bounds, pair_filter.ignored_rows)
    return _Impacts(touched, events, statuses, depths, ended)


def _not_in_contact(state: SceneState, pairs: Ints) -> Ints:
    """Return, sorted and once each, those of the pairs that are not in contact now."""
    as_number = state.store.count, 1
    keys = np.setdiff1d(pairs.dot(as_number), state.in_contact.dot(as_number))
    return np.column_stack(np.divmod(keys, state.store.count))


def _move(
    state: SceneState, intent: Intent, pair_filter: PairFilter, duration: float
) -> tuple[Ints, Floats, Floats, Ints]:
    """Move the subjects through a step, handling their impacts in order of time.

    Return the pairs that end up near each other, lower bounds on their gaps, the events, and their pairs.
    The move is taken back and tried again if it runs out of room for events, or meets a pair to ignore.
    """
    store = state.store
    tables = unnamed(store.shapes), unnamed(store.bodies), intent
    changing = store.bodies.positions, store.bodies.rotations, store["velocities"]
    before = [column.copy() for column in changing]
    capacity = 0
    while True:
        motion, boxes, pairs, gaps = plan_step(*tables, duration)
        ignored = pair_filter.ignored_rows(pairs)
        if ignored:
            pairs = np.delete(pairs, ignored, axis=0)
            gaps = np.delete(gaps, ignored)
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
                pair_filter.ignored_so_far(),
                duration,
                capacity,
            )
            if had_room:
                touched = events[:, FIRST : FIRST + 2].astype(np.int64)
                is_final = not pair_filter.ignored_rows(touched)
        finally:
            if not is_final:  # also where a filter has raised
                for column, values in zip(changing, before):
                    column[:] = values
        if is_final:
            break
    if any_changed:  # a new path may have led to a subject that was no neighbour
        pairs, gaps = with_pairs_met(pairs, gaps, touched, store.count)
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
