"""The most that a run may hold, and the checks of its numbers."""

import math

from gabarites.errors import GabaritesError
from gabarites.formats.limits import STREAMED_BYTES

FILE_BYTES = STREAMED_BYTES
SAMPLES = 20_000_000  # one pose of one agent each
AGENTS = 200_000
LARGEST_COORDINATE = 1e9  # metres: a float still holds a micrometre here
LARGEST_TIME = 1e11  # seconds: room for a clock that counts from 1970
LARGEST_SIZE = 1000  # metres
ENCOUNTERS = 1_000_000


def number_in(text: str | None, what: str, largest: float = LARGEST_COORDINATE) -> float:
    """Return the number that an attribute or element holds, or raise an error that calls it `what`."""
    if text is None:
        raise GabaritesError(f"{what} is missing")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= largest:
        raise GabaritesError(f"{what} must be a number within {largest:g} of 0, not {text!r:.40}")
    return number


def side_in(text: str | None, what: str) -> float:
    """Return a length, width, height or radius, which must be above 0."""
    side = number_in(text, what, LARGEST_SIZE)
    if side <= 0:
        raise GabaritesError(f"{what} must be above 0, not {text!r:.40}")
    return side
