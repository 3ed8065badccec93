"""The order of a step: sweep, note what began and ended, push apart, and only then call the reactions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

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
from gabarites.scene.filtering import PairFilter
from gabarites.scene.queries.results import StepEvents
from gabarites.scene.state import SceneState

# What these leave of a deep overlap, the next step takes up.
_SWEEPS_A_STEP = 8


def step_scene(state: SceneState, duration: float) -> StepEvents:
    store, pair_filter = state.store, PairFilter(state)
    shapes, bodies = unnamed(store.moving_shapes), unnamed(store.bodies)
    drive = Intent(store["velocities"], store["spins"], store["restitutions"], state.edges)
    held = pair_filter.wanted(state.in_contact)
    neighbours, gaps, events, touched = _move(state, drive, pair_filter, duration)

    order = touched.dot((store.count, 1)).argsort(kind="stable")
    lasting, ended, news, depths = track_contacts(shapes, bodies, held, touched, order)
    if len(held) < len(state.in_contact):
        ended = np.concatenate([ended, state.in_contact[pair_filter.ignored_rows(state.in_contact)]])
    state.in_contact = lasting
    with held_by_walls(store.shapes, store.bodies, state.edges, pair_filter.ignored_rows):
        iterate(shapes, bodies, neighbours, gaps, state.edges, EASING_ITERATIONS, _SWEEPS_A_STEP)

    new_rows = (news == 1).nonzero()[0]
    new = events.take(new_rows, axis=0)
    point, normal = new[:, POINT : POINT + 3], new[:, NORMAL : NORMAL + 3]
    result = StepEvents(
        touched.take(new_rows, axis=0), new[:, TIME], point, normal, new[:, SPEED], ended, state.subjects
    )
    if np.count_nonzero(store["reacts"]):
        rows = (news >= 0) & store["reacts"][touched].any(axis=1)
        _react(state, touched[rows], depths[rows], events[rows])
    return result


def _move(
    state: SceneState, drive: Intent, pair_filter: PairFilter, duration: float
) -> tuple[Ints, Floats, Floats, Ints]:
    """Gives the pairs that end up near each other with their least gaps, and the events with their pairs."""
    store, room = state.store, 0
    tables = unnamed(store.shapes), unnamed(store.bodies), unnamed(drive)
    changing = store.bodies.positions, store.bodies.rotations, drive.velocities
    before = [column.copy() for column in changing]
    # The run is taken back and repeated if it lacks room or meets a pair to ignore. A filter may raise, too.
    while True:
        motion, boxes, pairs, gaps = plan_step(*tables, duration)
        if ignored := pair_filter.ignored_rows(pairs):
            pairs, gaps = np.delete(pairs, ignored, axis=0), np.delete(gaps, ignored)
        room, stands = max(4 * room, 2 * len(pairs) + 64), False
        try:
            events, had_room = advance(
                *tables, motion, boxes, pairs, gaps, pair_filter.ignored_so_far(), duration, room
            )
            if had_room:
                touched = events[:, FIRST : FIRST + 2].astype(np.int64)
                stands = not pair_filter.ignored_rows(touched)
        finally:
            if not stands:
                for column, values in zip(changing, before):
                    column[:] = values
        if stands:
            return pairs, gaps, events, touched


@contextmanager
def _removals_put_off(state: SceneState) -> Iterator[None]:
    """So that both subjects of a pair hear of a hit and can look at each other, whichever is told first."""
    state.leaving = []
    try:
        yield
    finally:
        leaving, state.leaving = state.leaving, None
        for subject in leaving:
            if subject.alive:
                state.remove(subject.index)


def _react(state: SceneState, pairs: Ints, depths: Floats, events: Floats) -> None:
    """A reaction that raises does not rob the others of theirs: the first error is raised at the end."""
    subjects, errors = state.subjects, []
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
