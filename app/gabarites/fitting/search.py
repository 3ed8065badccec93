"""The ladder of fits: the best found with 1, 2, 3... capsules, each grown from those below it."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gabarites.fitting.approaches import training_approaches
from gabarites.fitting.capsule_touches import signed_distances
from gabarites.fitting.cover import covering_radii
from gabarites.fitting.descent import Goal, Schedule, contact_loss, descend, loss
from gabarites.fitting.mirrored_sets import Kind, Layout
from gabarites.fitting.proposals import propose
from gabarites.fitting.single import classic_capsule, enclosing_capsule, longest_axis
from gabarites.fitting.surface import coarsened, mirror_plane, outermost, surface_points
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.kernels.types import Floats


class _Round(NamedTuple):
    entrants: int
    schedule: Schedule
    judged_on: int  # approaches
    stiffness: float  # of an enclosing fit's points: soft at first, so that capsules can trade places


_ROUNDS = (
    _Round(36, Schedule(80, 8, 0.014, 0.002), 400, 1.0),
    _Round(8, Schedule(180, 16, 0.003, 0.0008), 1200, 5.0),
    _Round(2, Schedule(400, 32, 0.0015, 0.0001), 4000, 25.0),
)
_TIGHTENING = (Schedule(100, 32, 0.001, 0.0003), 25.0), (Schedule(100, 32, 0.0004, 0.0001), 100.0)
_TIGHTENING_POINTS = 600
_COARSE_SPACING, _FINE_SPACING = 1 / 24, 1 / 128
# A further capsule must take this share off the contact error; less may be luck.
_LEAST_GAIN = 0.01
# The depth maps cannot tell better from worse below this error, nor on a mesh thinner than this.
_GRAIN, _NEEDLE = 0.0015, 0.015
# A snug fit leaves this much of the mesh out for free. The weight on more than that is what closes holes.
_SLACK, _SNUG_STIFFNESS, _SNUG_POINTS_A_STEP = 0.025, 20.0, 32
_FREE_SINKING = 0.015


def ladder(mesh: UnitMesh, enclose: bool) -> Iterator[Floats]:
    """The capsules for each count in turn. A count that is no truer than the last repeats it."""
    if enclose:
        best = enclosing_capsule(mesh.vertices)[None]
        yield best  # before any search: the default fit stops here, and compiles nothing
    search = _Search(mesh, enclose)
    layouts = search.best_layouts()
    lone = next(layouts)
    if not enclose:
        best = search.finished(lone)
        yield best
    least = search.error(best)
    while least > _GRAIN and np.median(mesh.size) > _NEEDLE:
        capsules = search.finished(next(layouts))
        if (error := search.error(capsules)) < least * (1 - _LEAST_GAIN):
            best, least = capsules, error
        yield best
    yield from itertools.repeat(best)


class _Search:
    """Works on a coarse copy of the mesh, moved so that its mirror plane is x = 0."""

    def __init__(self, mesh: UnitMesh, enclose: bool) -> None:
        self._mesh, self._enclose, self._random = mesh, enclose, np.random.default_rng(2)
        vertices, faces = coarsened(mesh.vertices, mesh.faces)
        plane = mirror_plane(vertices, faces)
        self._symmetric = plane is not None
        self._shift = np.array([1, 0, 0, 1, 0, 0, 0]) * (plane or 0.0)
        vertices = vertices - self._shift[:3]
        self._size = np.ptp(vertices, axis=0)
        self._points = surface_points(vertices, faces, _FINE_SPACING)
        if self._symmetric:  # what holds one side holds the other
            self._points[:, 0] = np.abs(self._points[:, 0])
        approaches, self._centred = training_approaches(vertices, faces)
        points = self._random.permutation(outermost(self._points, _COARSE_SPACING))
        self._goal = Goal(
            approaches,
            points,
            points_a_step=len(points) if enclose else _SNUG_POINTS_A_STEP,
            slack=0.0 if enclose else _SLACK,
            stiffness=_SNUG_STIFFNESS / len(points),
            floor=float(vertices[:, 1].min()) - _FREE_SINKING,
            thinnest=max(0.1 * float(self._size.min()), 0.002),  # wires would pass through each other
        )

    def best_layouts(self) -> Iterator[Layout]:
        axis = longest_axis(self._size)
        kind = Kind.FREE if not self._symmetric else Kind.ACROSS if axis == 0 else Kind.MIDDLE
        guesses = [Layout((kind,), classic_capsule(self._size)[None], axis)]
        finalists: list[list[Layout]] = []
        for count in itertools.count(2):
            finalists.append(self._tournament(guesses))
            yield finalists[-1][0]
            # The last two winners most often: one capsule more, or one mirrored pair more.
            parents = [*itertools.chain(*finalists[-3:]), *[winner for winner, *_ in finalists[-2:]] * 2]
            guesses = [
                propose(self._random, parents, count, self._size, self._symmetric)
                for _ in range(_ROUNDS[0].entrants)
            ]

    def finished(self, layout: Layout) -> Floats:
        """The capsules in the mesh's own frame; for an enclosing fit, around every one of its triangles."""
        if not self._enclose:
            return layout.capsules + self._shift
        layout = self._tightened(layout)
        capsules = layout.capsules + self._shift
        radii = covering_radii(capsules, self._mesh.vertices, self._mesh.faces)
        capsules[:, 6] = np.maximum(radii, radii[layout.mirror_images()])
        return capsules

    def error(self, capsules: Floats) -> float:
        """Of finished capsules, on approaches that the descent does not see."""
        return contact_loss(capsules - self._shift, self._centred)

    def _tournament(self, layouts: list[Layout]) -> list[Layout]:
        """Many guesses descend a little, and the best few go on."""
        for entrants, schedule, judged_on, stiffness in _ROUNDS:
            goal = self._goal._replace(stiffness=stiffness) if self._enclose else self._goal
            first = int(self._random.integers(len(goal.approaches.touches)))
            layouts = [descend(goal, layout, schedule, first) for layout in layouts[:entrants]]
            layouts.sort(key=lambda layout: loss(goal, layout.capsules, judged_on))
        return layouts

    def _tightened(self, layout: Layout) -> Layout:
        """Takes in the fine points that are nearly or wholly outside, so that covering adds little."""
        goal = self._goal
        for schedule, stiffness in _TIGHTENING:
            order = np.argsort(-signed_distances(layout.capsules, self._points), kind="stable")
            points = np.vstack([goal.points, self._points[order[:_TIGHTENING_POINTS]]])
            goal = goal._replace(points=points, points_a_step=len(points), stiffness=stiffness)
            layout = descend(goal, layout, schedule, 0)
        return layout
