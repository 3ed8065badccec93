"""Fits gabarites to a mesh that stands in its own frame: metres, Y up, facing +Z."""

from collections.abc import Sequence
from itertools import islice
from numbers import Integral

from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.fitting.cache import FitCache
from gabarites.fitting.search.clearance import FEWEST_TO_KEEP_CLEAR, scrapes
from gabarites.fitting.search.tournament import RECOMMENDED_COUNT, Search, ladder
from gabarites.fitting.single_capsule import classic_capsule
from gabarites.fitting.unit_mesh import unit_mesh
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
    vertices: Floats, faces: ArrayLike, fit: str, count: int, shapes: str = "capsule"
) -> Gabarites:
    """Fit at most `count` pieces: fewer where more would not help, and one capsule for `classic`."""
    return Fitter(vertices, faces, fit, shapes).gabarites(count)


def refitted(
    vertices: Floats, faces: ArrayLike, shapes: str, locked: Sequence[Piece], count: int
) -> list[Piece]:
    """Return at most `count` snug pieces that make up for what the locked pieces leave out."""
    mesh = unit_mesh(vertices, faces)
    rungs = ladder(
        mesh, enclose=False, shapes=shapes, locked=mesh.to_units(locked), clear_from=FEWEST_TO_KEEP_CLEAR
    )
    return list(mesh.to_metres(next(islice(rungs, count - 1, None))).pieces)


def polished(
    vertices: Floats, faces: ArrayLike, locked: Sequence[Piece], pieces: Sequence[Piece]
) -> list[Piece]:
    """Return the pieces in their order, moved to the nearest snug fit. The locked ones stay as they are."""
    mesh = unit_mesh(vertices, faces)
    shapes = "hull" if any(isinstance(piece, Hull) for piece in pieces) else "mixed"
    search = Search(mesh, enclose=False, shapes=shapes, locked=mesh.to_units(locked))
    return list(mesh.to_metres(search.polished(mesh.to_units(pieces))).pieces)


class Fitter:
    """Fits one mesh with any count of pieces. Each count builds on the smaller ones, which are then free."""

    def __init__(self, vertices: Floats, faces: ArrayLike, fit: str, shapes: str = "capsule") -> None:
        if fit not in FITS:
            raise GabaritesError(f"fit must be one of {', '.join(FITS)}, not {fit!r}")
        self._fit = fit
        self._shapes = shapes
        self._mesh = unit_mesh(vertices, faces)
        self._cache = FitCache(self._mesh, f"{fit}-{shapes}")
        self._ladder = ladder(self._mesh, fit == "enclose", shapes)
        self._rungs: list[list[Piece]] = []
        self._lifted_cache = self._cache.variant("lifted")

    def gabarites(self, count: int) -> Gabarites:
        """Return the fit of at most this many pieces, from the cache if it is there."""
        count = checked_count(count)
        if self._fit == "classic":
            return self._mesh.to_metres([classic_capsule(self._mesh.size)])
        if self._fit == "snug" and FEWEST_TO_KEEP_CLEAR <= count < RECOMMENDED_COUNT:
            return self._mesh.to_metres(self._clear_of_the_ground(count))
        return self._mesh.to_metres(self._rung(count))

    def _rung(self, count: int) -> list[Piece]:
        """Return the ladder's pieces for this count."""
        cached = self._cache.load(count)
        if cached is not None:
            return cached
        while len(self._rungs) < count:
            self._rungs.append(next(self._ladder))
            self._cache.save(len(self._rungs), self._rungs[-1])
        return self._rungs[count - 1]

    def _clear_of_the_ground(self, count: int) -> list[Piece]:
        """Return the ladder's pieces, lifted if they come near the ground away from the feet."""
        pieces = self._lifted_cache.load(count)
        if pieces is None:
            pieces = self._rung(count)
            if scrapes(self._mesh, pieces):
                rungs = [self._rung(count - 2), self._rung(count - 1), pieces]
                pieces = Search(self._mesh, enclose=False, shapes=self._shapes).lifted(rungs, count)
            self._lifted_cache.save(count, pieces)
        return pieces
