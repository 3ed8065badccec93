"""What is worked out about the scene for the panels and overlays, kept until the scene changes."""

import math
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from gabarites.fitting.error import ContactError, ErrorGauge
from gabarites.formats.mesh import Mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Model, triangles_of
from gabarites.overlays.section import draw_section, section_of
from gabarites.scene.comparison import Score, compare_tests
from gabarites.scene.scene import Scene
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation, findings
from gabarites.scene.view import can_collide, scenery_mask, sources_of
from gabarites.workbench.jobs import Jobs, Notices
from gabarites.workbench.pointing import PartFinder

_CANDIDATES, _SECTION = 12, (280, 150)


class _Errors(NamedTuple):
    gabarites: Gabarites
    own: ContactError
    fitted: ContactError | None  # of the last fit that was measured, before any edit


def _nearest_to(scene: Scene, row: int, exact: bool) -> int | None:
    """Scenery is always a candidate: its origin says nothing of where its walls are."""
    distances = np.linalg.norm(scene.positions - scene.positions[row], axis=1) * ~scenery_mask(scene)
    rows = np.flatnonzero(can_collide(scene) & (np.arange(len(scene)) != row))
    others = rows[np.argsort(distances[rows])[:_CANDIDATES]].tolist()
    return min(others, key=lambda other: scene.closest(row, other, exact).clearance, default=None)


def _fingerprint(scene: Scene) -> tuple[object, ...]:
    return scene.subjects, sources_of(scene), scene.positions.tobytes(), scene.rotations.tobytes()


class Measurements:
    def __init__(self, jobs: Jobs, notices: Notices) -> None:
        self._jobs, self._verdicts = jobs, Jobs(notices, jobs.in_background)  # which no fit holds up
        self._pair: Explanation | None = None
        self.section: Image.Image | None = None  # of that pair
        self._asked: object = None
        self._finder: tuple[Mesh | None, PartFinder | None] = None, None
        self._scores: tuple[tuple[object, ...], dict[str, Score]] | None = None
        self._gauges: WeakKeyDictionary[DrawnMesh, ErrorGauge] = WeakKeyDictionary()
        self._errors: WeakKeyDictionary[DrawnMesh, _Errors] = WeakKeyDictionary()
        self._measured: object = None

    @property
    def idle(self) -> bool:
        return self._verdicts.idle

    def part_finder(self, model: Model) -> PartFinder | None:
        """Once it has been made."""
        mesh = model._info.source.mesh
        if self._finder[0] is not mesh and self._verdicts.idle:
            self._finder = mesh, None
            self._verdicts.submit(
                "", partial(PartFinder, model), lambda made: setattr(self, "_finder", (mesh, made))
            )
        return self._finder[1] if self._finder[0] is mesh else None

    def poll(self) -> None:
        self._verdicts.poll()

    def pair(self, selected: SceneSubj, partner: SceneSubj | None, exact: bool) -> Explanation | None:
        """With the nearest other subject, if no partner was chosen. The selected one is the one to push.

        It is worked out on another thread, so it may be a frame or two old, but is never of another pair.
        """
        scene = selected.scene
        key = selected, partner, exact, _fingerprint(scene)
        if key != self._asked and self._verdicts.idle:
            self._asked, twin, subjects = key, twin_of(scene), scene.subjects
            row, partner_row = selected.index, partner.index if partner else None

            def work() -> tuple[Explanation | None, Image.Image | None]:
                other = _nearest_to(twin, row, exact) if partner_row is None else partner_row
                if other is None:
                    return None, None
                pair = Explanation(subjects[other], selected, *findings(twin, other, row))
                has_section = self._verdicts.in_background and pair.closest.clearance < math.inf
                return pair, draw_section(
                    section_of(twin, (other, row), pair.closest), _SECTION
                ) if has_section else None

            def keep(found: tuple[Explanation | None, Image.Image | None]) -> None:
                self._pair, self.section = found

            self._verdicts.submit("", work, keep)
        pair = self._pair
        is_asked = pair and pair.second is selected and partner in (None, pair.first) and pair.first.alive
        return pair if is_asked else None

    def scores(self, scene: Scene) -> dict[str, Score] | None:
        """They may be a few frames old, but are never of another set of subjects."""
        key = _fingerprint(scene)
        if (self._scores is None or key != self._scores[0]) and self._jobs.idle:
            work = partial(compare_tests, twin_of(scene))
            self._jobs.submit("", work, lambda scores: setattr(self, "_scores", (key, scores)))
        return self._scores[1] if self._scores and self._scores[0][0] is scene.subjects else None

    def errors(self, model: Model) -> dict[str, ContactError] | None:
        """Of its pieces, its box and its hull; and once edited, of the fit before. Edits may lag a little."""
        mesh, is_edited = model._info.mesh, model._info.is_edited
        if self._measured is not model.gabarites and self._jobs.idle:
            self._measured, label = model.gabarites, "" if mesh in self._gauges else f"Measuring {model.name}"
            self._jobs.submit(label, partial(self._measure, model), partial(self._errors.__setitem__, mesh))
        found = self._errors.get(mesh)
        if found is None or not (is_edited or found.gabarites is model.gabarites):
            return None
        before = {"Before": found.fitted} if is_edited and found.fitted else {}
        return {"Pieces": found.own, **before, "Box": self._gauges[mesh].box, "Hull": self._gauges[mesh].hull}

    def _measure(self, model: Model) -> _Errors:
        mesh = model._info.mesh
        if mesh not in self._gauges:
            self._gauges[mesh] = ErrorGauge(*triangles_of(model, fitted_only=True))
        gauge, earlier = self._gauges[mesh], self._errors.get(mesh)
        own, _, _ = gauge.measure(model.gabarites), gauge.box, gauge.hull  # on this thread, not the window's
        fitted = own if not model._info.is_edited else earlier.fitted if earlier else None
        return _Errors(model.gabarites, own, fitted)
