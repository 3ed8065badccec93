"""Audits a model's collider: how true it is beside the recommended fit, and where it is worst."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import plain
from gabarites.fitting.error import ContactError, ErrorGauge
from gabarites.fitting.faults import EarlyStop, Faults, faults_of
from gabarites.fitting.snags import Snag, snag_of
from gabarites.formats.mesh import IgnoredShape
from gabarites.geometry.mesh.sampling import sample_surface
from gabarites.geometry.transforms import rotation_matrix
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, require_whole
from gabarites.loading.model_loader import revised
from gabarites.loading.options import recommended
from gabarites.scene.scene import Scene, on_show
from gabarites.scene.verdicts import Explanation, distance_text

_SKIN = 0.001  # metres left between the colliders, so that resolving leaves the pair where it is
_WORTH_TELLING = 0.005  # metres: a smaller gap or stick-out is within the grain of the measurement
_SAMPLES = 100_000  # on a car, these lie about 2 cm apart
_AS_TRUE = 1.15  # a mean error within this many times another's is about the same


class WorstGap(NamedTuple):
    """The phantom hit in which the meshes are furthest apart, and by how many metres."""

    stop: EarlyStop
    gap: float


@dataclass(frozen=True, eq=False)
class Audit:
    """What is known of a model's collider. `worst` is None if it never touches early.

    A jointed model is audited at rest as a whole, and `links` has an audit of each link by itself.
    """

    model: Model
    own: ContactError
    recommended: ContactError
    faults: Faults
    worst: WorstGap | None
    snag: Snag
    links: tuple["Audit", ...] = ()

    @property
    def worst_piece(self) -> str | None:
        """The name of the piece that causes the worst phantom hit."""
        return self.model.piece_names[self.worst.stop.piece] if self.worst else None

    @property
    def sticks_out(self) -> bool:
        """Whether the mesh reaches out of the collider by enough to speak of."""
        return self.faults.stick_out >= _WORTH_TELLING

    @property
    def stick_out_part(self) -> str:
        """The name of the part that sticks out of the collider furthest."""
        drawn = self.model.mesh
        fitted = [(job, rows) for job, rows in zip(drawn.jobs, drawn.rows) if job.fitted]
        point = self.faults.stick_out_point
        gaps = [np.linalg.norm(job.vertices - point, axis=1)[job.faces].min(axis=1) for job, _ in fitted]
        nearest = np.concatenate([rows for _, rows in fitted])[np.concatenate(gaps).argmin()]
        mesh = self.model.file_mesh
        return mesh.part_names[mesh.face_parts[nearest]]

    @property
    def verdict(self) -> str:
        """A sentence that says how true the collider is beside the recommended fit."""
        own = f"On average it touches {distance_text(self.own.mean)} too early or too late"
        other = distance_text(self.recommended.mean)
        if self.own.mean > _AS_TRUE * self.recommended.mean:
            return f"{own}. The recommended fit is truer, at {other}."
        if _AS_TRUE * self.own.mean < self.recommended.mean:
            return f"{own}, which beats the recommended fit's {other}."
        return f"{own}, about as true as the recommended fit's {other}."

    @property
    def obstacles_sentence(self) -> str:
        """A sentence on the mean errors against street furniture."""
        wall, kerb, post = map(distance_text, (self.own.wall, self.own.kerb, self.own.post))
        return f"It is {wall} out at a wall, {kerb} at a kerb, and {post} at a post."

    @property
    def gap_sentence(self) -> str:
        """A sentence on the worst phantom hit."""
        if self.worst is None:
            return "It never stops a car early."
        finding = f"the piece {self.worst_piece!r} stops two cars {distance_text(self.worst.gap)} apart"
        if self.worst.stop.is_on_ground:
            return f"At worst on the ground, {finding}."
        return f"On the ground it never stops a car early. When they tumble, {finding}."

    @property
    def stick_out_sentence(self) -> str:
        """A sentence on where the mesh sticks out furthest."""
        if not self.sticks_out:
            return "It holds all of the mesh."
        place = place_in_words(self.model, self.faults.stick_out_point)
        distance = distance_text(self.faults.stick_out)
        return f"The mesh sticks out {distance} {place}, in the part {self.stick_out_part!r}."


def audit_of(model: Model) -> Audit:
    """Audit the collider that a model has. This fits the recommended one too, which takes a while."""
    require_whole([model], needs_mesh=True)
    best = _with_recommended_fit(model)
    pairs = zip(model.links, best.links) if model.joints else ()
    links = (_audit(own.model, other.model) for own, other in pairs if own.collides and other.collides)
    return replace(_audit(model, best), links=tuple(links))


def _audit(model: Model, best: Model) -> Audit:
    """Audit a model beside the same one with the recommended fit."""
    vertices, faces = model.fitted_triangles
    gauge = ErrorGauge(vertices, faces)
    faults = faults_of(vertices, faces, gauge.approaches, model.gabarites)
    errors = gauge.measure(model.gabarites), gauge.measure(best.gabarites)
    return Audit(model, *errors, faults, worst_gap(model, faults), snag_of(model.gabarites))


def snag_sentence(model: Model, snag: Snag) -> str:
    """Return a sentence on how often a model's collider catches on its copy, and on which edge."""
    if snag.piece is None or snag.edge is None:
        return "Door to door, it slides past its copy with no snag."
    place = place_in_words(model, snag.edge.mean(axis=0))
    name = model.piece_names[snag.piece]
    return f"It snags in {snag.percent} of door-to-door passes, most on an edge of {name!r} {place}."


def errors_as_json(**errors: ContactError) -> dict[str, Any]:
    """Return the key that reports the errors of these colliders."""
    in_cm = {
        collider: {figure: 100 * metres for figure, metres in asdict(error).items()}
        for collider, error in errors.items()
    }
    return {"contact_error_cm": in_cm}


def snag_as_json(model: Model, snag: Snag) -> dict[str, Any]:
    """Return the keys that report a snag. The edge's ends are in the coordinates of the model's file."""
    if snag.piece is None or snag.edge is None:
        return {"snag": snag.share, "snag_edge": None}
    ends = model.stance.to_file(snag.edge).tolist()
    return {"snag": snag.share, "snag_edge": {"piece": model.piece_names[snag.piece], "ends": ends}}


def ignored_shapes(model: Model) -> tuple[IgnoredShape, ...]:
    """Return the collision shapes in the model's files that their engine does not use."""
    return model.own.ignored if model.own else model.source.ignored_shapes


def ignored_sentences(model: Model) -> list[str]:
    """Return a sentence on each shape that the engine ignores. It is often the very bug that is sought."""
    return [plain(f"Its engine ignores the shape {name!r}: {why}.") for name, why in ignored_shapes(model)]


def recommended_error(model: Model, gauge: ErrorGauge) -> ContactError:
    """Return the contact error that the model would have with the recommended fit."""
    return gauge.measure(_with_recommended_fit(model).gabarites)


def _with_recommended_fit(model: Model) -> Model:
    """Return the model as it loads with the recommended fit."""
    return revised(model, recommended(model.options), keep_edits=False)


def worst_gap(model: Model, faults: Faults) -> WorstGap | None:
    """Return the early stop at which the meshes are furthest apart, or None if there is none to speak of.

    Any on the ground comes before those in the air, since that is where cars mostly meet.
    """
    for is_on_ground in (True, False):
        found = [
            WorstGap(stop, scene_of(model, stop).closest(0, 1, exact=True).clearance)
            for stop in faults.early_stops
            if stop.is_on_ground == is_on_ground
        ]
        worst = max(found, key=lambda each: each.gap, default=None)
        if worst and worst.gap >= _WORTH_TELLING:
            return worst
    return None


def culprit_of(pair: Explanation, suspects: Collection[Model]) -> tuple[Model, int]:
    """Of the two pieces that decide a pair, return the one further from its mesh there: its model and row.

    Only the `suspects` are considered, and one of the pair must be among them.
    """
    found = []
    for subject, piece, point in zip((pair.first, pair.second), pair.closest.pieces, pair.closest.points):
        if isinstance(subject.model, Model) and subject.model in suspects:
            local = (point - subject.position) @ rotation_matrix(subject.rotation)
            surface = sample_surface(*subject.model.fitted_triangles, _SAMPLES).points
            found.append((np.linalg.norm(surface - local, axis=1).min(), subject.model, int(piece)))
    _, model, row = max(found, key=lambda each: each[0])
    return model, row


def scene_of(model: Model, stop: EarlyStop) -> Scene:
    """Return a scene of two copies of the model, as they stand at an early stop."""
    scene = on_show(Scene())
    scene.add(model, stop.positions[0], rotation=stop.rotations[0], name=f"{model.name} 1")
    scene.add(model, stop.positions[1] + (_SKIN, 0, 0), rotation=stop.rotations[1], name=f"{model.name} 2")
    return scene


def place_in_words(model: Model, point: Floats) -> str:
    """Say where on a vehicle a point lies, as in "at the top rear left"."""
    box = model.gabarites.box
    x, y, z = (point - box.center) / np.maximum(box.size, 1e-9)
    outer_third = 1 / 6
    words = [
        high if share > 0 else low
        for share, high, low in ((y, "top", "bottom"), (z, "front", "rear"), (x, "left", "right"))
        if abs(share) > outer_third
    ]
    return f"at the {' '.join(words)}" if words else "in the middle"
