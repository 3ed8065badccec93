"""Fits gabarites to a mesh that stands in its own frame: metres, Y up, facing +Z."""

from collections.abc import Sequence
from itertools import islice
from numbers import Integral

from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.fitting.cache import FitCache
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.recipe import HULL_VERTICES, Recipe
from gabarites.fitting.search.ladder import ladder
from gabarites.fitting.search.tournament import Search
from gabarites.fitting.single_capsule import classic_capsule
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.checks import not_negative
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Hull, Piece
from gabarites.kernels.types import Floats

FITS = ("enclose", "snug", "classic")
SHAPES = ("capsule", "box", "mixed", "hull")
MOST_PIECES = 16


def checked_count(count: object, name: str = "pieces") -> int:
    """Return a count of pieces as an int, or raise an error that calls it `name`."""
    if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= int(count) <= MOST_PIECES:
        raise GabaritesError(f"{name} must be a whole number from 1 to {MOST_PIECES}, not {count!r}")
    return int(count)


def fit_gabarites(
    vertices: Floats,
    faces: ArrayLike,
    fit: str,
    count: int,
    shapes: str = "capsule",
    mirror: bool = True,
    hull_vertices: int = HULL_VERTICES,
) -> Gabarites:
    """Fit at most `count` pieces: fewer where more would not help, and one capsule for `classic`."""
    return Fitter(vertices, faces, Recipe(fit, shapes, mirror, hull_vertices)).gabarites(count)


def refitted(
    vertices: Floats, faces: ArrayLike, recipe: Recipe, locked: Sequence[Piece], count: int
) -> list[Piece]:
    """Return at most `count` snug pieces that make up for what the locked pieces leave out."""
    mesh = unit_mesh(vertices, faces)
    rungs = ladder(mesh, recipe._replace(fit="snug"), mesh.to_units(locked))
    return list(mesh.to_metres(next(islice(rungs, count - 1, None))).pieces)


def polished(
    vertices: Floats, faces: ArrayLike, locked: Sequence[Piece], pieces: Sequence[Piece], mirror: bool = True
) -> list[Piece]:
    """Return the pieces in their order, moved to the nearest snug fit. The locked ones stay as they are."""
    mesh = unit_mesh(vertices, faces)
    shapes = "hull" if any(isinstance(piece, Hull) for piece in pieces) else "mixed"
    search = Search(mesh, Recipe("snug", shapes, mirror), mesh.to_units(locked))
    return list(mesh.to_metres(search.polished(mesh.to_units(pieces))).pieces)


class Fitter:
    """Fits one mesh with any count of pieces. Each count builds on the smaller ones, which are then free."""

    def __init__(self, vertices: Floats, faces: ArrayLike, recipe: Recipe) -> None:
        if recipe.fit not in FITS:
            raise GabaritesError(f"fit must be one of {', '.join(FITS)}, not {recipe.fit!r}")
        self._fit = recipe.fit
        self._mesh = unit_mesh(vertices, faces)
        self._cache = FitCache(self._mesh, "-".join(map(str, recipe)))
        self._ladder = ladder(self._mesh, recipe)
        self._rungs: list[list[Piece]] = []

    def gabarites(self, count: int) -> Gabarites:
        """Return the fit of at most this many pieces, from the cache if it is there."""
        count = checked_count(count)
        if self._fit == "classic":
            return self._mesh.to_metres([classic_capsule(self._mesh.size)])
        cached = self._cache.load(count)
        if cached is not None:
            return self._mesh.to_metres(cached)
        while len(self._rungs) < count:
            self._rungs.append(next(self._ladder))
            self._cache.save(len(self._rungs), self._rungs[-1])
        return self._mesh.to_metres(self._rungs[count - 1])


def fewest_pieces(fitter: Fitter, tolerance_metres: float, gauge: ErrorGauge) -> tuple[Gabarites, int, bool]:
    """Return the fit with the fewest pieces whose mean error is within the tolerance, or else the truest.

    Also return the count that was asked of the fit, and whether the tolerance was met.
    """
    tolerance = float(not_negative("the tolerance", tolerance_metres))
    tried = []
    for count in range(1, MOST_PIECES + 1):
        gabarites = fitter.gabarites(count)
        error = gauge.mean(gabarites.pieces)
        if error <= tolerance:
            return gabarites, count, True
        tried.append((error, count, gabarites))
    _, count, gabarites = min(tried)
    return gabarites, count, False
