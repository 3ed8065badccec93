"""Fits gabarites to a mesh that stands in its own frame: metres, Y up, facing +Z."""

from numbers import Integral

from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.fitting.cache import FitCache
from gabarites.fitting.search import ladder
from gabarites.fitting.single import classic_capsule
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats

FITS = ("enclose", "snug", "classic")
MOST_CAPSULES = 16


def checked_count(capsules: object) -> int:
    if (
        isinstance(capsules, bool)
        or not isinstance(capsules, Integral)
        or not 1 <= int(capsules) <= MOST_CAPSULES
    ):
        raise GabaritesError(f"capsules must be a whole number from 1 to {MOST_CAPSULES}, not {capsules!r}")
    return int(capsules)


def fit_gabarites(vertices: Floats, faces: ArrayLike, fit: str, capsules: int) -> Gabarites:
    """At most `capsules` capsules: fewer where more would not help, and always one for `classic`."""
    return Fitter(vertices, faces, fit).gabarites(capsules)


class Fitter:
    """One mesh and fit at any count. Each count builds on the smaller ones, which then cost nothing."""

    def __init__(self, vertices: Floats, faces: ArrayLike, fit: str) -> None:
        if fit not in FITS:
            raise GabaritesError(f"fit must be one of {', '.join(FITS)}, not {fit!r}")
        self._fit, self._mesh = fit, unit_mesh(vertices, faces)
        self._cache = FitCache(self._mesh, fit)
        self._ladder = ladder(self._mesh, enclose=fit == "enclose")
        self._rungs: list[Floats] = []

    def gabarites(self, capsules: int) -> Gabarites:
        count = checked_count(capsules)
        if self._fit == "classic":
            return self._mesh.to_metres(classic_capsule(self._mesh.size)[None])
        if (cached := self._cache.load(count)) is not None:
            return self._mesh.to_metres(cached)
        while len(self._rungs) < count:
            self._rungs.append(next(self._ladder))
            self._cache.save(len(self._rungs), self._rungs[-1])
        return self._mesh.to_metres(self._rungs[count - 1])
