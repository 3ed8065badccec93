"""Tells longitude and latitude from metres, and projects them."""

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.kernels.types import Floats, Ints
from gabarites.runs.recording import Agent

_EQUATOR = 6_378_137.0  # the radius in metres, and the square of the eccentricity, of WGS 84
_ECCENTRICITY = 0.00669438
_METRES_IN_A_DEGREE = (2e4, 2e5)  # with room for high latitudes and for noise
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
    rates = np.hypot(x[rows] - x[rows - 1], y[rows] - y[rows - 1]) / (times[rows] - times[rows - 1])
    if speeds is not None and (is_moving := (speeds[rows] > 0.5) & (rates > 0)).any():
        scale = np.median(speeds[rows][is_moving] / rates[is_moving])
        if _METRES_IN_A_DEGREE[0] < scale < _METRES_IN_A_DEGREE[1] and np.abs(y).max() < 90:
            return True
    is_slow = np.quantile(rates, 0.9) < _FASTEST if len(rates) else True
    is_huddled = extent < (0.5 if rates.any() else _ONE_SPOT) and not any(
        each.size.length < 2 * extent for each in agents
    )
    if len(agents) > 1 and is_slow and is_huddled and np.hypot(x[0], y[0]) > 1:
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
