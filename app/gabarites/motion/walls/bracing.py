"""A subject with its back to a wall yields no further that way, so a push comes back on whoever gives it.

This is shock propagation: without it, a lorry would take thousands of iterations to notice that the bin
it presses is against a wall. `braces` has a row for each subject, with the last two directions in which it
has been pushed back, or zeros.
"""

from gabarites.collision.tables import ZERO
from gabarites.geometry.vectors import along, dot, lesser, put_vector, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.types import Floats, Vector

BRACE_COLUMNS = 6
_LATEST, _EARLIER = 0, 3
_SAME_WAY = 0.95  # the cosine above which two directions are one wall's
_ROUNDING = 1e-6


@inlined
def brace(braces: Floats, i: int, direction: Vector) -> None:
    """Note that something which does not yield pushes a subject in this unit direction."""
    if dot(vector_at(braces, i, _LATEST), direction) < _SAME_WAY:
        put_vector(braces, i, _EARLIER, vector_at(braces, i, _LATEST))
    put_vector(braces, i, _LATEST, direction)


@inlined
def open_part(braces: Floats, i: int, direction: Vector) -> Vector:
    """Return the part of a direction that a subject can follow, which is zero in a corner."""
    latest = vector_at(braces, i, _LATEST)
    earlier = vector_at(braces, i, _EARLIER)
    way = along(direction, latest, -lesser(dot(direction, latest), 0.0))
    way = along(way, earlier, -lesser(dot(way, earlier), 0.0))
    return way if dot(way, latest) > -_ROUNDING else ZERO
