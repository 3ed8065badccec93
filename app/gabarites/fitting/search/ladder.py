"""Climbs from one piece to more, and keeps a larger fit only where it is better than the last."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search.tournament import Result, Search
from gabarites.fitting.single_capsule import enclosing_capsule
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Piece

_LEAST_GAIN = 0.01  # the share of the contact error that each further piece must take off
# The depth maps cannot tell better from worse below this error, nor on a mesh thinner than this.
_LEAST_ERROR = 0.0022
_LEAST_THICKNESS = 0.015


def ladder(mesh: UnitMesh, recipe: Recipe, locked: Sequence[Piece] = ()) -> Iterator[list[Piece]]:
    """Yield the pieces for each count in turn, besides the locked ones.

    A count repeats the last unless it has lesser faults, or is truer by enough to be worth its pieces.
    In either case the mean error that is reported must fall, and the snags must not rise.
    """
    first: Result | None = None
    if recipe.encloses and recipe.shapes in ("capsule", "box") and not locked:
        is_capsule = recipe.shapes == "capsule"
        piece = enclosing_capsule(mesh.vertices) if is_capsule else Box(np.zeros(3), np.eye(3), mesh.size)
        first = Result([piece], has_holes=False)
        yield first.pieces  # before any search: the default fit stops here, and compiles nothing
    search = Search(mesh, recipe, locked)
    layouts = search.best_layouts()
    lone = next(layouts)
    if first is None:
        (first,) = search.finished(lone)
        yield first.pieces
    best = first
    gauge = ErrorGauge(mesh.vertices, mesh.faces)

    def is_better(fit: Result) -> bool:
        added = max(len(fit.pieces) - len(best.pieces), 0)
        to_beat = search.faults(best), search.error(best.pieces) * (1 - _LEAST_GAIN) ** added
        return (
            (search.faults(fit), search.error(fit.pieces)) < to_beat
            and gauge.mean([*fit.pieces, *locked]) < gauge.mean([*best.pieces, *locked])
            and search.snag(fit.pieces) <= search.snag(best.pieces)
        )

    can_be_judged = np.median(mesh.size) > _LEAST_THICKNESS
    while can_be_judged and (search.faults(best) or search.error(best.pieces) > _LEAST_ERROR):
        for fit in search.finished(next(layouts)):
            if is_better(fit):
                best = fit
        yield best.pieces
    yield from itertools.repeat(best.pieces)
