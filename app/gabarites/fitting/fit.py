"""Fits gabarites to a mesh that stands in its own frame: metres, Y up, facing +Z."""

from gabarites.errors import GabaritesError
from gabarites.fitting.single import classic_capsule, enclosing_capsule
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.vectors import Floats, Ints

FITS = ("enclose", "snug", "classic")
MOST_CAPSULES = 16


def fit_gabarites(vertices: Floats, faces: Ints, fit: str, capsules: int) -> Gabarites:
    """At most `capsules` capsules: fewer where more would not help."""
    if fit not in FITS:
        raise GabaritesError(f"fit must be one of {', '.join(FITS)}, not {fit!r}")
    if capsules not in range(1, MOST_CAPSULES + 1):
        raise GabaritesError(f"capsules must be a whole number from 1 to {MOST_CAPSULES}, not {capsules!r}")
    mesh = unit_mesh(vertices, faces)
    capsule = classic_capsule(mesh.size) if fit == "classic" else enclosing_capsule(mesh.vertices)
    return mesh.to_metres(capsule[None])
