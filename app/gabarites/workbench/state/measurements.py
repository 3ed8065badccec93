"""What is worked out about the scene for the panels and overlays, kept until the scene changes."""

import math
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from gabarites.fitting.error import ContactError, ErrorGauge
from gabarites.fitting.faults import Faults, faults_of
from gabarites.fitting.snags import Snag, snag_of
from gabarites.formats.mesh import Mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.draw_jobs import DrawnMesh
from gabarites.loading.model import Model
from gabarites.loading.only import vehicles_in
from gabarites.loading.options import OWN
from gabarites.loading.stance.packs import Vehicle
from gabarites.overlays.section import draw_section, section_of
from gabarites.scene.audit import recommended_error
from gabarites.scene.forms import ShapeSource
from gabarites.scene.scene import Scene
from gabarites.scene.snapshots import twin_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation, Score, compare_tests, findings
from gabarites.scene.view import can_collide, leaders_of, pose_bytes, scenery_mask, sources_of
from gabarites.workbench.state.part_finder import PartFinder
from gabarites.workbench.tasks import Tasks

_CANDIDATES = 12  # the subjects with the nearest origins, among which the nearest neighbour is sought
_SECTION_SIZE = 280, 150  # pixels


class _Fingerprint(NamedTuple):
    """A value that stays equal for as long as a scene's subjects, shapes and poses do."""

    subjects: tuple[SceneSubj, ...]
    sources: list[ShapeSource]
    poses: bytes

    @classmethod
    def of(cls, scene: Scene) -> "_Fingerprint":
        return cls(scene.subjects, sources_of(scene), pose_bytes(scene))


class _Errors(NamedTuple):
    """What was measured of one model's pieces."""

    gabarites: Gabarites
    own: ContactError
    fitted: ContactError | None  # of the last fit that was measured, before any edit
    faults: Faults | None  # only of a collider that the model brought
    snag: Snag


def _nearest_to(scene: Scene, row: int, exact: bool) -> int | None:
    """Return the row of the subject with the least clearance to this one, or None if it is alone."""
    distances = np.linalg.norm(scene.positions - scene.positions[row], axis=1)
    distances[scenery_mask(scene)] = 0  # its origin says nothing of where its walls are
    leaders = leaders_of(scene)
    rows = np.flatnonzero(can_collide(scene) & (leaders != leaders[row]))
    others = rows[np.argsort(distances[rows])[:_CANDIDATES]].tolist()
    return min(others, key=lambda other: scene.closest(row, other, exact).clearance, default=None)


class Measurements:
    """Answers the panels' questions at once with what it has, and starts a task if that is out of date."""

    def __init__(self, tasks: Tasks, draws_sections: bool) -> None:
        self._tasks = tasks
        self._quick_tasks = tasks.another()  # which no fit holds up
        self._slow_tasks = tasks.another()  # which hold no edit up
        self._draws_sections = draws_sections
        self._pair: Explanation | None = None
        self.section: Image.Image | None = None  # the cross-section of that pair
        self._pair_asked_for: object = None
        self._finder: PartFinder | None = None
        self._finder_mesh: Mesh | None = None
        self._scores: dict[str, Score] | None = None
        self._scored: _Fingerprint | None = None
        self._gauges: WeakKeyDictionary[DrawnMesh, ErrorGauge] = WeakKeyDictionary()
        self._errors: WeakKeyDictionary[DrawnMesh, _Errors] = WeakKeyDictionary()
        self._vehicles: WeakKeyDictionary[Mesh, tuple[Vehicle, ...]] = WeakKeyDictionary()
        self._recommended: WeakKeyDictionary[DrawnMesh, ContactError | None] = WeakKeyDictionary()
        self._measured: Model | None = None

    @property
    def idle(self) -> bool:
        """Whether none of its own tasks is under way."""
        return self._quick_tasks.idle and self._slow_tasks.idle

    def poll(self) -> None:
        """Take in the results of its own tasks."""
        self._quick_tasks.poll()
        self._slow_tasks.poll()

    def part_finder(self, model: Model) -> PartFinder | None:
        """Return the model's part finder, or None while it is being built in the background."""
        mesh = model.file_mesh
        if self._finder_mesh is not mesh and self._quick_tasks.idle:
            self._finder_mesh = mesh
            self._finder = None
            self._quick_tasks.submit("", partial(PartFinder, model), partial(setattr, self, "_finder"))
        return self._finder if self._finder_mesh is mesh else None

    def vehicles(self, model: Model) -> tuple[Vehicle, ...]:
        """Return the vehicles of the model's file if it is a pack. They may take a task to find."""
        whole = model.source.mesh
        if model.standing.vehicles and not model.options.only:
            self._vehicles[whole] = model.standing.vehicles
        elif model.options.only and whole not in self._vehicles:
            self._vehicles[whole] = ()
            self._tasks.submit(
                "", partial(vehicles_in, model.source), partial(self._vehicles.__setitem__, whole)
            )
        return self._vehicles.get(whole, ())

    def pair(self, selected: SceneSubj, partner: SceneSubj | None, exact: bool) -> Explanation | None:
        """Explain the selected subject against its partner, or with None against its nearest neighbour.

        The answer may be a frame or two old, but is never of another pair. Its push is for the selected one.
        """
        question = selected, partner, exact, _Fingerprint.of(selected.scene)
        if question != self._pair_asked_for and self._quick_tasks.idle:
            self._pair_asked_for = question
            self._start_explaining(selected, partner, exact)
        pair = self._pair
        if pair and pair.second is selected and partner in (None, pair.first) and pair.first.alive:
            return pair
        return None

    def _start_explaining(self, selected: SceneSubj, partner: SceneSubj | None, exact: bool) -> None:
        """Start a task that explains a pair, on a copy of the scene as it is now."""
        twin = twin_of(selected.scene)
        subjects = selected.scene.subjects
        row = selected.index
        partner_row = partner.index if partner else None

        def work() -> tuple[Explanation | None, Image.Image | None]:
            other = _nearest_to(twin, row, exact) if partner_row is None else partner_row
            if other is None:
                return None, None
            pair = Explanation(subjects[other], selected, *findings(twin, other, row))
            if not self._draws_sections or pair.closest.clearance == math.inf:
                return pair, None
            return pair, draw_section(section_of(twin, (other, row), pair.closest), _SECTION_SIZE)

        def keep(found: tuple[Explanation | None, Image.Image | None]) -> None:
            self._pair, self.section = found

        self._quick_tasks.submit("", work, keep)

    def scores(self, scene: Scene) -> dict[str, Score] | None:
        """Return how each cheap test does: perhaps a few frames ago, but never for other subjects."""
        fingerprint = _Fingerprint.of(scene)

        def keep(scores: dict[str, Score]) -> None:
            self._scores = scores
            self._scored = fingerprint

        if fingerprint != self._scored and self._tasks.idle:
            self._tasks.submit("", partial(compare_tests, twin_of(scene)), keep)
        return self._scores if self._scored and self._scored.subjects is scene.subjects else None

    def errors(self, model: Model) -> dict[str, ContactError] | None:
        """Return the contact errors of a model's pieces, box and hull, or None until they are measured.

        Once the pieces are edited, the fit before is listed too, and the figures may lag a little.
        """
        mesh = model.mesh
        if self._measured is not model and self._tasks.idle:
            self._measured = model
            label = "" if mesh in self._gauges else f"Measuring {model.name}"
            self._tasks.submit(label, partial(self._measure, model), partial(self._errors.__setitem__, mesh))
        found = self._errors.get(mesh)
        if found is None or not (model.is_edited or found.gabarites is model.gabarites):
            return None
        errors = {"Pieces": found.own}
        if model.is_edited and found.fitted:
            errors["Before"] = found.fitted
        return errors | {"Box": self._gauges[mesh].box, "Hull": self._gauges[mesh].hull}

    def recommended_error(self, model: Model) -> ContactError | None:
        """Return the error that the recommended fit would have, or None while that is being fitted."""
        mesh = model.mesh
        if mesh in self._gauges and mesh not in self._recommended:
            self._recommended[mesh] = None
            work = partial(recommended_error, model, self._gauges[mesh])
            self._slow_tasks.submit("", work, partial(self._recommended.__setitem__, mesh))
        return self._recommended.get(mesh)

    def faults(self, model: Model) -> Faults | None:
        """Return the faults of a collider that the model brought, once `errors` has measured it.

        While a piece is dragged they may lag a little.
        """
        found = self._errors.get(model.mesh)
        if found is None or found.faults is None or model.options.fit != OWN:
            return None
        return found.faults if len(found.faults.proud) == len(model.gabarites.pieces) else None

    def snag(self, model: Model) -> Snag | None:
        """Return how often and where a model's pieces catch, once `errors` has measured them as they are."""
        found = self._errors.get(model.mesh)
        return found.snag if found and found.gabarites is model.gabarites else None

    def find_faults(self, model: Model) -> Faults:
        """Work out the faults of any collider. This is slow, so call it in a task."""
        approaches = self._gauge(model).approaches
        return faults_of(*model.fitted_triangles, approaches, model.gabarites)

    def _gauge(self, model: Model) -> ErrorGauge:
        mesh = model.mesh
        if mesh not in self._gauges:
            self._gauges[mesh] = ErrorGauge(*model.fitted_triangles)
        return self._gauges[mesh]

    def _measure(self, model: Model) -> _Errors:
        mesh = model.mesh
        gauge = self._gauge(model)
        faults = self.find_faults(model) if model.options.fit == OWN else None
        own = gauge.measure(model.gabarites)
        snag = snag_of(model.gabarites)
        _ = gauge.box, gauge.hull  # they are cached: work them out on this thread, not on the window's
        if not model.is_edited:
            return _Errors(model.gabarites, own, own, faults, snag)
        earlier = self._errors.get(mesh)
        return _Errors(model.gabarites, own, earlier.fitted if earlier else None, faults, snag)
