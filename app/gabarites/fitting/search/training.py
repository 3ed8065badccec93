"""Prepares what a search learns from: approaches and surface points of a coarse copy of the mesh."""

import numpy as np

from gabarites.fitting.approaches import (
    BEHIND,
    LEAST,
    SHARP,
    TRUTH,
    Y_RANGE,
    Approaches,
    Views,
    outermost,
    planned_rotations,
    shuffled_together,
    surface_points,
)
from gabarites.fitting.first_touch import first_touches
from gabarites.fitting.piece_table import PieceTable
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search.clearance import Clearance, clearance_of, feet_of
from gabarites.fitting.search.coarse_mesh import coarsened, mirror_plane
from gabarites.fitting.search.descent import Objective
from gabarites.fitting.search.flanks import Flanks, flanks_of
from gabarites.fitting.unit_mesh import UnitMesh

# The mesh is seen at this many attitudes on the ground, and this many turned freely, in maps this wide.
_HEADINGS = 52
_TUMBLES = 280
_PIXELS = 161

# How many approaches there are of each kind.
_COPIES = 14_000
_UNSEEN_COPIES = 3000
_NOSES = 1500
_GROUNDS = 90  # under each end and side
# The weight of as many again, once pieces must keep clear of the ground elsewhere. Capsules need the most.
_FOOT_PULLS = {"capsule": 6.0, "box": 1.0, "mixed": 1.0, "hull": 1.0}
_NEEDLES = 600
_LOW_NEEDLES = 0.06  # below this, a level box cannot stop a needle at a wheel's rim without scraping
_MOST_LEARNED_NEEDLES = 120  # from each fit that had holes
# Of each obstacle: how many, and the weight of each.
_OBSTACLES = {"wall": (500, 0.3), "kerb": (900, 0.7), "post": (800, 0.3), "rod": (1800, 0.2)}
# Capsules do worst against obstacles, and boxes against cars: each is drilled in what it lacks.
_OBSTACLE_WEIGHTS = {"capsule": 1.7, "box": 0.8, "mixed": 0.8, "hull": 1.0}
# Copies come in off centre, as a vehicle of another shape would: by these shares of the girth in Y and Z,
# on the ground and turned freely.
_SPREAD = (0.03, 0.02), (0.02, 0.02)
_BLUR = 0.1
_SLANT_BIAS = 0.001  # coarse maps of a mesh that is turned freely touch this much too early
# How far pieces are set in from the one that owns a flank. An engine lets bodies sink in by about a
# centimetre, and hulls, whose flanks lean, then catch most readily.
_INSETS = {"capsule": 0.004, "box": 0.004, "mixed": 0.004, "hull": 0.008}

_PLUG_BLUR = 1e-3
_PLUG_WEIGHT = 0.6
_PLUG_MARGIN = 0.0012  # a plug is this much thinner than its needle, so that pieces overlap the needle

# Surface points are this far apart: those that a descent keeps inside, and those to guess pieces from.
_COARSE_SPACING = 1 / 24
_FINE_SPACING = 1 / 128
_SNUG_SLACK = 0.025  # a snug fit leaves this much of the mesh out for free
_SNUG_STIFFNESS = 0.2
_SNUG_POINTS_A_STEP = 8
_CAPSULE_STIFFNESS = 12.0  # they would leave the middle of a flat panel bare
_FREE_SINKING = 0.015  # an enclosing fit must sink a little to hold the tyres


class Training:
    """Holds the objective of a search, and the approaches that judge it.

    The mesh is moved by -`shift`, so that its mirror plane is x = 0.
    """

    def __init__(self, mesh: UnitMesh, recipe: Recipe) -> None:
        enclose = recipe.encloses
        shapes = recipe.shapes
        random = np.random.default_rng(1)
        vertices, faces = coarsened(mesh.vertices, mesh.faces)
        plane = mirror_plane(vertices, faces) if recipe.mirror else None
        self.symmetric = plane is not None
        self.shift = np.array([plane or 0.0, 0, 0])
        vertices = vertices - self.shift
        self.size = np.ptp(vertices, axis=0)
        self.floor = float(vertices[:, 1].min())
        self.points = surface_points(vertices, faces, _FINE_SPACING)
        self.flanks = Flanks.at([]) if enclose else flanks_of(self.points, _INSETS[shapes])
        if self.symmetric:  # what holds one side holds the other
            self.points[:, 0] = np.abs(self.points[:, 0])

        views = Views(vertices, faces, planned_rotations(random, _HEADINGS, _TUMBLES), _HEADINGS, _PIXELS)
        self._needles = views.needles()
        if shapes in ("box", "mixed"):
            is_high = self._needles.rows[:, Y_RANGE] > self.floor + min(_LOW_NEEDLES, self.size[1] / 5)
            self._needles = self._needles.picked(np.flatnonzero(is_high))
        self._ground = views.ground()
        self._foot_pull = _FOOT_PULLS[shapes]
        girth = np.sort(self.size)[:2].mean()
        copies = views.copies(random, _COPIES, np.multiply(_SPREAD, girth))
        copies.rows[1::2, TRUTH] -= _SLANT_BIAS
        seen = [copies.weighted(1, 1, 2 * _BLUR)]
        unseen = [views.copies(random, _UNSEEN_COPIES)]
        seen.append(views.obstacles(random, "nose", _NOSES).weighted(1, 1, _BLUR))
        for kind, (count, share) in _OBSTACLES.items():
            weight = share * _OBSTACLE_WEIGHTS[shapes]
            seen.append(views.obstacles(random, kind, count).weighted(weight, weight, _BLUR))
            unseen.append(views.obstacles(random, kind, count // 4).weighted(weight, weight, SHARP))
        if not enclose:
            ground = self._ground.weighted(early=0.5, late=2.5, blur=_BLUR)
            seen.append(ground.picked(np.arange(len(ground.rows)).repeat(_GROUNDS)))
            some = random.permutation(len(self._needles.rows))[:_NEEDLES]
            seen.append(plugs(self._needles.picked(some)))
        self.unseen = shuffled_together(random, unseen)

        points = random.permutation(outermost(self.points, _COARSE_SPACING))
        stiffness = (_CAPSULE_STIFFNESS if shapes == "capsule" else _SNUG_STIFFNESS) / len(points)
        points_a_step = len(points) if enclose else _SNUG_POINTS_A_STEP
        if shapes == "hull":  # the distance from a point is known only to capsules and boxes
            points = points[:0]
            points_a_step = 0
        self.objective = Objective(
            shuffled_together(random, seen),
            points,
            points_a_step,
            slack=0.0 if enclose else _SNUG_SLACK,
            stiffness=stiffness,
            floor=self.floor - _FREE_SINKING if enclose else self.floor,
            sinking=1.0 if enclose else 10.0,
            thinnest=max(0.06 * float(self.size.min()), 0.002),  # wires would pass through each other
            clearance=Clearance.none(),
            # Capsules seldom catch, so they are held to the flanks only once they have.
            flanks=Flanks.at([]) if shapes == "capsule" else self.flanks,
        )
        self.scraping_objective = self.objective  # which `keep_clear` leaves as it is
        self.feet = [] if enclose else feet_of(self.points, self.floor)

    def keep_clear(self, random: np.random.Generator) -> None:
        """From now on, let pieces reach the ground only at the feet."""
        if not self.feet:
            return
        # Pieces that are lifted off the ground must be pulled down into the feet all the harder.
        ground = self._ground.weighted(early=0.5, late=self._foot_pull, blur=_BLUR)
        ground = ground.picked(np.arange(len(ground.rows)).repeat(_GROUNDS))
        self.objective = self.objective._replace(
            approaches=shuffled_together(random, [self.objective.approaches, ground]),
            clearance=clearance_of(self.points, self.feet, self.floor),
        )

    def learn(self, random: np.random.Generator, needles: Approaches) -> None:
        """Add some needles that found holes to the objective, so that later fits grow around those places."""
        if len(needles.rows) == 0:
            return
        some = needles.picked(random.permutation(len(needles.rows))[:_MOST_LEARNED_NEEDLES])
        self.objective, self.scraping_objective = (
            each._replace(approaches=shuffled_together(random, [each.approaches, plugs(some)]))
            for each in (self.objective, self.scraping_objective)
        )

    def holes(self, table: PieceTable, suspects: Approaches | None = None) -> Approaches:
        """Return the needles that pass right through some pieces: of the suspects if any do, else of all."""
        for needles in filter(None, (suspects, self._needles)):
            missed = np.flatnonzero(first_touches(table, needles) <= needles.rows[:, TRUTH])
            if len(missed):
                break
        return needles.picked(missed)


def plugs(needles: Approaches, weight: float = _PLUG_WEIGHT) -> Approaches:
    """Turn needles into approaches that pull the nearest piece a little way across their path."""
    rows = needles.rows.copy()
    rows[:, :TRUTH] += np.tile([_PLUG_MARGIN, -_PLUG_MARGIN], 2)
    rows[:, LEAST] = BEHIND
    return needles._replace(rows=rows).weighted(0, weight, _PLUG_BLUR)
