"""What a search learns from: a coarse copy of the mesh, moved so that its mirror plane is x = 0."""

import numpy as np

from gabarites.fitting.measure.approaches import BEHIND, LEAST, TRUTH, Approaches, Views, mixed, planned_turns
from gabarites.fitting.measure.first_touch import first_touches
from gabarites.fitting.measure.surface import coarsened, mirror_plane, outermost, surface_points
from gabarites.fitting.piece_table import PieceTable
from gabarites.fitting.search.descent import Goal
from gabarites.fitting.unit_mesh import UnitMesh

_HEADINGS, _TUMBLES, _PIXELS = 52, 360, 161
# Copies come in off centre, as a vehicle of another shape would: by these shares of the girth in Y and Z,
# on the ground and turned freely.
_SPREAD = (0.03, 0.02), (0.02, 0.02)
_COPIES, _CENTRED, _NOSES = 14_000, 3000, 1500
# Of each obstacle: how many, and the weight of each.
_OBSTACLES = {"wall": (500, 0.3), "kerb": (900, 0.7), "post": (800, 0.3), "rod": (1800, 0.2)}
# Capsules do worst against obstacles, and boxes against cars: each is drilled in what it lacks.
_OBSTACLE_WEIGHTS = {"capsule": 1.7, "box": 0.8, "mixed": 0.45, "hull": 1.0}
_GROUNDS, _PIERCINGS, _MOST_LEARNED = 90, 600, 120
_BLUR, _PIERCING_BLUR, _PIERCING_WEIGHT = 0.1, 1e-3, 0.6
_SLANT_BIAS = 0.001  # coarse maps of a mesh that is turned freely touch this much too early
_PLUG_MARGIN = 0.0012
_COARSE_SPACING, _FINE_SPACING = 1 / 24, 1 / 128
# A snug fit leaves this much of the mesh out for free.
_SLACK, _SNUG_STIFFNESS, _SNUG_POINTS_A_STEP = 0.025, 0.2, 8
_CAPSULE_STIFFNESS = 12.0  # they would leave the middle of a flat panel bare
_FREE_SINKING = 0.015


class Training:
    def __init__(self, mesh: UnitMesh, enclose: bool, shapes: str) -> None:
        random, has_hulls = np.random.default_rng(1), shapes == "hull"
        vertices, faces = coarsened(mesh.vertices, mesh.faces)
        plane = mirror_plane(vertices, faces)
        self.symmetric, self.shift = plane is not None, np.array([plane or 0.0, 0, 0])
        vertices = vertices - self.shift
        self.size, self.floor = np.ptp(vertices, axis=0), float(vertices[:, 1].min())
        self.points = surface_points(vertices, faces, _FINE_SPACING)
        if self.symmetric:  # what holds one side holds the other
            self.points[:, 0] = np.abs(self.points[:, 0])

        views = Views(vertices, faces, planned_turns(random, _HEADINGS, _TUMBLES), _HEADINGS, _PIXELS)
        self._piercings = views.piercings()
        copies = views.copies(random, _COPIES, np.multiply(_SPREAD, np.sort(self.size)[:2].mean()))
        copies.rows[1::2, TRUTH] -= _SLANT_BIAS
        sets = [copies.weighted(1, 1, 2 * _BLUR)]
        unseen = [views.copies(random, _CENTRED)]
        sets.append(views.obstacles(random, "nose", _NOSES).weighted(1, 1, _BLUR))
        for kind, (count, share) in _OBSTACLES.items():
            weight = share * _OBSTACLE_WEIGHTS[shapes]
            sets.append(views.obstacles(random, kind, count).weighted(weight, weight, _BLUR))
            unseen.append(views.obstacles(random, kind, count // 4).weighted(weight, weight, 1e-6))
        if not enclose:
            ground = views.ground().weighted(0.5, 2.5, _BLUR)
            sets.append(ground.picked(np.arange(len(ground.rows)).repeat(_GROUNDS)))
            sets.append(
                plugs(self._piercings.picked(random.permutation(len(self._piercings.rows))[:_PIERCINGS]))
            )
        self.unseen = mixed(random, unseen)
        points = random.permutation(outermost(self.points, _COARSE_SPACING))
        self.goal = Goal(
            mixed(random, sets),
            points[: 0 if has_hulls else None],
            points_a_step=0 if has_hulls else len(points) if enclose else _SNUG_POINTS_A_STEP,
            slack=0.0 if enclose else _SLACK,
            stiffness=(_CAPSULE_STIFFNESS if shapes == "capsule" else _SNUG_STIFFNESS) / len(points),
            floor=self.floor - _FREE_SINKING * enclose,
            sinking=1.0 if enclose else 10.0,
            thinnest=max(0.06 * float(self.size.min()), 0.002),  # wires would pass through each other
        )

    def learn(self, random: np.random.Generator, needles: Approaches) -> None:
        """Later fits then grow around the places where these found holes."""
        some = needles.picked(random.permutation(len(needles.rows))[:_MOST_LEARNED])
        self.goal = self.goal._replace(approaches=mixed(random, [self.goal.approaches, plugs(some)]))

    def holes(self, table: PieceTable, suspects: Approaches | None = None) -> Approaches:
        """The needles that pass right through these pieces: of the suspects if any do, else of all."""
        for needles in filter(None, (suspects, self._piercings)):
            missed = np.flatnonzero(first_touches(table, needles) <= needles.rows[:, TRUTH])
            if len(missed):
                break
        return needles.picked(missed)


def plugs(needles: Approaches, weight: float = _PIERCING_WEIGHT) -> Approaches:
    """As approaches that pull the nearest piece a little way across their path."""
    rows = needles.rows.copy()
    rows[:, :4] += np.tile([_PLUG_MARGIN, -_PLUG_MARGIN], 2)
    rows[:, LEAST] = BEHIND
    return needles._replace(rows=rows).weighted(0, weight, _PIERCING_BLUR)
