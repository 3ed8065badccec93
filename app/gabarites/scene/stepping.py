"""The order of a step: sweep, note what began and ended, push apart, and only then call the reactions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from gabarites.collision.planning import plan_step
from gabarites.collision.responses import Drive
from gabarites.collision.separation import EASING_SWEEPS, sweep
from gabarites.collision.stepping import (
    FIRST,
    NORMAL,
    POINT,
    SPEED,
    TIME,
    advance,
)
from gabarites.collision.tracking import track_contacts
from gabarites.geometry.vectors import Floats, Ints
from gabarites.scene.filtering import PairFilter, running_hook
from gabarites.scene.results import StepEvents

if TYPE_CHECKING:
    from gabarites.scene.scene import Scene

# What these leave of a deep overlap, the next step takes up.
_SWEEPS_A_STEP = 8


def step_scene(scene: Scene, duration: float) -> StepEvents:
    store, pair_filter = scene._store, PairFilter(scene)
    shapes, bodies = store.shapes, store.bodies
    drive = Drive(store["velocities"], store["spins"], store["restitutions"], scene._edges)
    held = pair_filter.wanted(scene._in_contact)
    neighbours, gaps, events, touched = _move(scene, drive, pair_filter, duration)

    order = touched.dot((len(scene), 1)).argsort(kind="stable")
    lasting, ended, news, depths = track_contacts(shapes, bodies, held, touched, order)
    if len(held) < len(scene._in_contact):
        ended = np.concatenate([ended, scene._in_contact[pair_filter.ignored_rows(scene._in_contact)]])
    scene._in_contact = lasting
    sweep(shapes, bodies, neighbours, gaps, scene._edges, EASING_SWEEPS, _SWEEPS_A_STEP)

    new_rows = (news == 1).nonzero()[0]
    new = events.take(new_rows, axis=0)
    point, normal = new[:, POINT : POINT + 3], new[:, NORMAL : NORMAL + 3]
    result = StepEvents(
        touched.take(new_rows, axis=0), new[:, TIME], point, normal, new[:, SPEED], ended, scene.subjects
    )
    if np.count_nonzero(store["reacts"]):
        rows = (news >= 0) & store["reacts"][touched].any(axis=1)
        _react(scene, touched[rows], depths[rows], events[rows])
    return result


def _move(
    scene: Scene, drive: Drive, pair_filter: PairFilter, duration: float
) -> tuple[Ints, Floats, Floats, Ints]:
    """Gives the pairs that end up near each other with their least gaps, and the events with their pairs."""
    shapes, bodies, room = scene._store.shapes, scene._store.bodies, 0
    changing = bodies.positions, bodies.rotations, drive.velocities
    before = [column.copy() for column in changing]
    # The run is taken back and repeated if it lacks room or meets a pair to ignore. A filter may raise, too.
    while True:
        motion, boxes, pairs, gaps = plan_step(shapes, bodies, drive, duration)
        if ignored := pair_filter.ignored_rows(pairs):
            pairs, gaps = np.delete(pairs, ignored, axis=0), np.delete(gaps, ignored)
        room, stands = max(4 * room, 2 * len(pairs) + 64), False
        try:
            events, had_room = advance(
                shapes,
                bodies,
                drive,
                motion,
                boxes,
                pairs,
                gaps,
                pair_filter.ignored_so_far(),
                duration,
                room,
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
def _removals_put_off(scene: Scene) -> Iterator[None]:
    """So that both subjects of a pair hear of a hit and can look at each other, whichever is told first."""
    scene._leaving = []
    try:
        yield
    finally:
        leaving, scene._leaving = scene._leaving, None
        for subject in leaving:
            if subject.alive:
                scene.remove(subject)


def _react(scene: Scene, pairs: Ints, depths: Floats, events: Floats) -> None:
    """A reaction that raises does not rob the others of theirs: the first error is raised at the end."""
    subjects, errors = scene.subjects, []
    with running_hook(scene, "process_collision"):
        for (i, j), depth, event in zip(pairs.tolist(), depths.tolist(), events):
            if not (subjects[i].alive and subjects[j].alive):
                continue
            point, normal = event[POINT : POINT + 3], event[NORMAL : NORMAL + 3]
            with _removals_put_off(scene):
                for subject, other, sign in ((subjects[i], subjects[j], 1), (subjects[j], subjects[i], -1)):
                    try:
                        subject.process_collision(
                            depth, other, point.copy(), sign * normal, float(event[SPEED])
                        )
                    except Exception as error:
                        errors.append(error)
    if errors:
        raise errors[0]
