"""Tells longitude and latitude from metres, and projects them."""

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Ints
from gabarites.runs.recording import Agent

_EQUATOR = 6_378_137.0  # the radius in metres, and the square of the eccentricity, of WGS 84
_ECCENTRICITY = 0.00669438
_CREEP = 0.5  # metres a second
_SAME_SPEED_WITHIN = 0.2  # as a share
_FASTEST = 0.003  # degrees a second
_ONE_SPOT = 0.05  # degrees
_MOST_STRETCH = 0.01  # of lengths at the edge of the projection


def are_degrees(
    agents: list[Agent], firsts: Ints, times: Floats, x: Floats, y: Floats, speeds: Floats | None
) -> bool:
    """Return whether logged speeds show x and y to be longitude and latitude. Refuse if only they look so."""
    extent = max(np.ptp(x), np.ptp(y))
    if max(np.abs(x).max(), np.abs(y).max()) > 180 or not 0 < extent < 2:
        return False
    rows = np.setdiff1d(np.arange(len(times)), firsts, assume_unique=True)
    dx, dy, steps = (each[rows] - each[rows - 1] for each in (x, y, times))
    moves = np.hypot(dx, dy)
    if speeds is not None and (is_moving := (speeds[rows] > _CREEP) & (moves > 0)).any():
        metres = _EQUATOR * np.radians(np.hypot(dx * np.cos(np.radians(y[rows])), dy))
        ratio = np.median(metres[is_moving] / (speeds[rows] * steps)[is_moving])
        if abs(ratio - 1) < _SAME_SPEED_WITHIN and np.abs(y).max() < 90:
            return True
    is_slow = not len(rows) or np.quantile(moves / steps, 0.9) < _FASTEST
    progress = np.hypot(*(each[firsts[1:] - 1] - each[firsts[:-1]] for each in (x, y))).sum()
    is_huddled = extent < _ONE_SPOT or progress > moves.sum() / 3  # parked cars may jitter, but get nowhere
    is_small = any(each.size.length < 2 * extent for each in agents)
    if len(agents) > 1 and is_slow and is_huddled and not is_small and np.hypot(x[0], y[0]) > 1:
        raise GabaritesError(
            "all of it happens on one spot, as if x and y were degrees; log metres,"
            " or call the columns longitude and latitude"
        )
    return False


def projection(longitudes: Floats, latitudes: Floats) -> Floats:
    """Return the 4x4 matrix from metres east and north of a run's middle to longitude and latitude."""
    middle = [(each.min() + each.max()) / 2 for each in (longitudes, latitudes)]
    latitude = np.radians(middle[1])
    stretch = np.abs(np.cos(np.radians([latitudes.min(), latitudes.max()])) / np.cos(latitude) - 1).max()
    if stretch > _MOST_STRETCH or np.ptp(longitudes) > 180:
        raise GabaritesError(
            "its longitudes and latitudes span too much of the Earth for one flat map; log metres"
        )
    flattening = 1 - _ECCENTRICITY * np.sin(latitude) ** 2
    radii = _EQUATOR * np.array([np.cos(latitude) / flattening**0.5, (1 - _ECCENTRICITY) / flattening**1.5])
    matrix = np.diag([*np.degrees(1 / radii), 1, 1])
    matrix[:2, 3] = middle
    return matrix
