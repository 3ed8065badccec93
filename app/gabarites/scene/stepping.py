"""One step of a scene: move with CCD, note which contacts began and ended, push apart, and then react."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gabarites.kernels.registry import unnamed
from gabarites.kernels.types import Floats, Ints
from gabarites.motion.ccd.contact_events import track_contacts
from gabarites.motion.ccd.impacts_in_order import (
    FIRST,
    NORMAL,
    POINT,
    SPEED,
    TIME,
    advance,
)
from gabarites.motion.ccd.responses import Intent
from gabarites.motion.ccd.swept_pairs import plan_step
from gabarites.motion.solver.collide_and_slide import held_by_walls
from gabarites.motion.solver.iterations import EASING_ITERATIONS, iterate
from gabarites.scene.contacts import PairFilter
from gabarites.scene.queries.results import StepEvents
from gabarites.scene.storage.state import SceneState

# What these leave of a deep overlap, the next step takes up.
_SOLVER_ITERATIONS = 8
# The first try has room for two impacts a pair and a few more. Each retry has four times as much.
_SPARE_EVENTS = 64
_GROWTH = 4
# What `track_contacts` says of an event.
_BEGAN = 1
_LASTS = 0


class _Moved(NamedTuple):
    """What moving the subjects through a step found."""

    neighbours: Ints  # the pairs that end up near each other
    gaps: Floats  # a lower bound on the gap of each of them
    events: Floats  # a row for each impact
    touched: Ints  # the pair of each event


def step_scene(state: SceneState, duration: float) -> StepEvents:
    """Advance the scene by `duration` seconds, and return the contacts that began and ended."""
    store = state.store
    pair_filter = PairFilter(state)
    shapes = unnamed(store.moving_shapes)
    bodies = unnamed(store.bodies)
    intent = Intent(store["velocities"], store["spins"], store["restitutions"], state.edges)
    held = pair_filter.wanted(state.in_contact)
    neighbours, gaps, events, touched = _move(state, intent, pair_filter, duration)

    by_pair = touched.dot((store.count, 1)).argsort(kind="stable")
    lasting, ended, status, depths = track_contacts(shapes, bodies, held, touched, by_pair)
    if len(held) < len(state.in_contact):  # a contact also ends when its pair comes to be ignored
        ended = np.concatenate([ended, state.in_contact[pair_filter.ignored_rows(state.in_contact)]])
    state.in_contact = lasting
    with held_by_walls(store.shapes, store.bodies, state.edges, pair_filter.ignored_rows):
        iterate(shapes, bodies, neighbours, gaps, state.edges, EASING_ITERATIONS, _SOLVER_ITERATIONS)

    new_rows = (status == _BEGAN).nonzero()[0]
    new = events.take(new_rows, axis=0)
    point, normal = new[:, POINT : POINT + 3], new[:, NORMAL : NORMAL + 3]
    result = StepEvents(
        touched.take(new_rows, axis=0), new[:, TIME], point, normal, new[:, SPEED], ended, state.subjects
    )
    if np.count_nonzero(store["reacts"]):
        rows = (status >= _LASTS) & store["reacts"][touched].any(axis=1)
        _react(state, touched[rows], depths[rows], events[rows])
    return result


def _move(state: SceneState, intent: Intent, pair_filter: PairFilter, duration: float) -> _Moved:
    """Move the subjects through the step, handling impacts in order of time.

    The move is taken back and tried again if it runs out of room for events, or meets a pair to ignore.
    """
    store = state.store
    room = 0
    tables = unnamed(store.shapes), unnamed(store.bodies), unnamed(intent)
    changing = store.bodies.positions, store.bodies.rotations, intent.velocities
    before = [column.copy() for column in changing]
    while True:
        motion, boxes, pairs, gaps = plan_step(*tables, duration)
        ignored = pair_filter.ignored_rows(pairs)
        if ignored:
            pairs = np.delete(pairs, ignored, axis=0)
            gaps = np.delete(gaps, ignored)
        room = max(_GROWTH * room, 2 * len(pairs) + _SPARE_EVENTS)
        is_final = False
        try:
            events, had_room = advance(
                *tables, motion, boxes, pairs, gaps, pair_filter.ignored_so_far(), duration, room
            )
            if had_room:
                touched = events[:, FIRST : FIRST + 2].astype(np.int64)
                is_final = not pair_filter.ignored_rows(touched)
        finally:
            if not is_final:  # also where a filter has raised
                for column, values in zip(changing, before):
                    column[:] = values
        if is_final:
            return _Moved(pairs, gaps, events, touched)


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


def _react(state: SceneState, pairs: Ints, depths: Floats, events: Floats) -> None:
    """Call `process_collision` on both subjects of each pair.

    A reaction that raises does not rob the others of theirs: the first error is raised at the end.
    """
    subjects = state.subjects
    errors = []
    with state.running("process_collision"):
        for (i, j), depth, event in zip(pairs.tolist(), depths.tolist(), events):
            if not (subjects[i].alive and subjects[j].alive):
                continue
            point, normal = event[POINT : POINT + 3], event[NORMAL : NORMAL + 3]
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
