"""Yields the ladder of fits: the best found with 1, 2, 3... pieces, each grown from those below it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from gabarites.fitting.search.tournament import RECOMMENDED_COUNT, Fit, Search
from gabarites.fitting.single_capsule import enclosing_capsule
from gabarites.fitting.unit_mesh import UnitMesh
from gabarites.geometry.pieces import Box, Piece

# A further piece must take this share off the contact error; less may be luck.
_LEAST_GAIN = 0.005
# The depth maps cannot tell better from worse below this error, nor on a mesh thinner than this.
_LEAST_ERROR = 0.0022
_LEAST_THICKNESS = 0.015


def ladder(
    mesh: UnitMesh,
    enclose: bool,
    shapes: str,
    locked: Sequence[Piece] = (),
    clear_from: int = RECOMMENDED_COUNT,
) -> Iterator[list[Piece]]:
    """Yield the pieces for each count in turn, besides the locked ones.

    A fit with lesser faults wins whatever its error. A count that is no better than the last repeats it.
    From the count `clear_from` up, snug pieces reach the ground only at the feet. The later that rule comes
    in, the better the layouts that it starts from.
    """
    first: Fit | None = None
    if enclose and shapes in ("capsule", "box") and not locked:
        is_capsule = shapes == "capsule"
        piece = enclosing_capsule(mesh.vertices) if is_capsule else Box(np.zeros(3), np.eye(3), mesh.size)
        first = Fit([piece], has_holes=False)
        yield first.pieces  # before any search: the default fit stops here, and compiles nothing
    search = Search(mesh, enclose, shapes, locked)
    layouts = search.best_layouts(clear_from)
    lone = next(layouts)
    if first is None:
        (first,) = search.finished(lone)
        yield first.pieces
    best = first
    can_be_judged = np.median(mesh.size) > _LEAST_THICKNESS
    while can_be_judged and (search.faults(best) or search.error(best.pieces) > _LEAST_ERROR):
        for fit in search.finished(next(layouts)):
            to_beat = search.faults(best), search.error(best.pieces) * (1 - _LEAST_GAIN)
            if (search.faults(fit), search.error(fit.pieces)) < to_beat:
                best = fit
        yield best.pieces
    yield from itertools.repeat(best.pieces)
