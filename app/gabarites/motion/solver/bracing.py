"""A subject with its back to a wall yields no further that way, so a push comes back on whoever gives it.

`braces` has a row for each subject, with the last two directions in which it has been held: 0 for none.
"""

from gabarites.geometry.vectors import along, dot, lesser, put_vector, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.types import Floats, Vector

BRACE_COLUMNS = 6
_LATEST, _EARLIER = 0, 3
_SAME_WAY = 0.95


@inlined
def brace(braces: Floats, i: int, direction: Vector) -> None:
    if dot(vector_at(braces, i, _LATEST), direction) < _SAME_WAY:
        put_vector(braces, i, _EARLIER, vector_at(braces, i, _LATEST))
    put_vector(braces, i, _LATEST, direction)


@inlined
def way_open(braces: Floats, i: int, direction: Vector) -> Vector:
    """The part of a direction that the subject can follow."""
    latest, earlier = vector_at(braces, i, _LATEST), vector_at(braces, i, _EARLIER)
    way = along(direction, latest, -lesser(dot(direction, latest), 0.0))
    way = along(way, earlier, -lesser(dot(way, earlier), 0.0))
    return way if dot(way, latest) > -1e-6 else (0.0, 0.0, 0.0)
