"""The railway's oval. A place on it is a distance along the rail, in metres."""

import numpy as np

STRAIGHT = 22.0  # metres
RADIUS = 11.0
_HALF_LAP = STRAIGHT + np.pi * RADIUS
LAP = 2 * _HALF_LAP


def point_at(place: np.ndarray) -> np.ndarray:
    """Return the point of the rail at each place."""
    half_laps, along = np.divmod(place, _HALF_LAP)
    angle = np.maximum(along - STRAIGHT, 0) / RADIUS
    x = np.minimum(along, STRAIGHT) - STRAIGHT / 2 + RADIUS * np.sin(angle)
    z = RADIUS * np.cos(angle)
    # The second half of a lap is the first, turned about the middle.
    return np.stack([x, np.zeros_like(x), z], axis=-1) * (-1.0) ** half_laps[..., None]


def poses_at(places: np.ndarray, wheelbases: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and rotations of vehicles whose two axles are both on the rail."""
    back, front = point_at(places + np.outer((-0.5, 0.5), wheelbases))
    x, _, z = (front - back).T
    half_yaws = np.arctan2(x, z) / 2
    rotations = np.zeros((len(places), 4))
    rotations[:, 1], rotations[:, 3] = np.sin(half_yaws), np.cos(half_yaws)
    return (back + front) / 2, rotations


def nearest_place(point: np.ndarray) -> float:
    """Return the place on the rail that is nearest to a point."""
    places = np.linspace(0, LAP, 2000)
    return float(places[np.linalg.norm(point_at(places) - point, axis=1).argmin()])


def lead(place: float, over: float) -> float:
    """Return how far one place is ahead of another, the short way round."""
    return (place - over + LAP / 2) % LAP - LAP / 2
