"""What is worked out about the scene for the panels and overlays, kept until the scene changes."""

from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gabarites.fitting.error import ContactError, ErrorGauge
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.draw_jobs import DrawJob
from gabarites.loading.model import Model, making_of, triangles_of
from gabarites.scene.comparison import Score, compare_tests
from gabarites.scene.scene import Scene
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation, explain
from gabarites.scene.view import can_collide, sources_of
from gabarites.workbench.jobs import Jobs

_CANDIDATES = 12


class _Errors(NamedTuple):
    gabarites: Gabarites
    own: ContactError
    fitted: ContactError | None  # of the last fit that was measured, before any edit


def nearest_to(subject: SceneSubj) -> SceneSubj | None:
    scene = subject.scene
    rows = np.flatnonzero(can_collide(scene) & (np.arange(len(scene)) != subject.index))
    distances = np.linalg.norm(scene.positions[rows] - subject.position, axis=1)
    others = [scene.subjects[row] for row in rows[np.argsort(distances)[:_CANDIDATES]]]
    return min(others, key=lambda other: scene.closest(subject, other).clearance, default=None)


def _fingerprint(scene: Scene) -> tuple[object, ...]:
    return scene.subjects, sources_of(scene), scene.positions.tobytes(), scene.rotations.tobytes()


class Measurements:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._pair: tuple[object, Explanation | None] = None, None
        self._scores: tuple[tuple[object, ...], dict[str, Score]] | None = None
        self._gauges: WeakKeyDictionary[DrawJob, ErrorGauge] = WeakKeyDictionary()
        self._errors: WeakKeyDictionary[DrawJob, _Errors] = WeakKeyDictionary()
        self._measured: object = None

    def pair(self, selected: SceneSubj, partner: SceneSubj | None) -> Explanation | None:
        """With the nearest other subject, if no partner was chosen. The selected one is the one to push."""
        key = selected, partner, _fingerprint(selected.scene)
        if key != self._pair[0]:
            other = partner or nearest_to(selected)
            self._pair = key, explain(other, selected) if other else None
        return self._pair[1]

    def scores(self, scene: Scene) -> dict[str, Score] | None:
        """They may be a few frames old, but are never of another set of subjects."""
        key = _fingerprint(scene)
        if (self._scores is None or key != self._scores[0]) and self._jobs.idle:
            work = partial(compare_tests, twin_of(scene))
            self._jobs.submit("", work, lambda scores: setattr(self, "_scores", (key, scores)))
        return self._scores[1] if self._scores and self._scores[0][0] is scene.subjects else None

    def errors(self, model: Model) -> dict[str, ContactError] | None:
        """Of its pieces, its box and its hull; and once edited, of the fit before. Edits may lag a little."""
        mesh, is_edited = model.draw_jobs[0], making_of(model).is_edited
        if self._measured is not model.gabarites and self._jobs.idle:
            self._measured, label = model.gabarites, "" if mesh in self._gauges else f"Measuring {model.name}"
            self._jobs.submit(label, partial(self._measure, model), partial(self._errors.__setitem__, mesh))
        found = self._errors.get(mesh)
        if found is None or not (is_edited or found.gabarites is model.gabarites):
            return None
        before = {"Before": found.fitted} if is_edited and found.fitted else {}
        return {"Pieces": found.own, **before, "Box": self._gauges[mesh].box, "Hull": self._gauges[mesh].hull}

    def _measure(self, model: Model) -> _Errors:
        mesh = model.draw_jobs[0]
        if mesh not in self._gauges:
            self._gauges[mesh] = ErrorGauge(*triangles_of(model, fitted_only=True))
        gauge, earlier = self._gauges[mesh], self._errors.get(mesh)
        own, _, _ = gauge.measure(model.gabarites), gauge.box, gauge.hull  # on this thread, not the window's
        fitted = own if not making_of(model).is_edited else earlier.fitted if earlier else None
        return _Errors(model.gabarites, own, fitted)
