"""The railway's oval: places are metres along the rail."""

import numpy as np

STRAIGHT, RADIUS = 22.0, 11.0
_HALF_LAP = STRAIGHT + np.pi * RADIUS
LAP = 2 * _HALF_LAP


def point_at(place: np.ndarray) -> np.ndarray:
    laps, along = np.divmod(place, _HALF_LAP)
    angle = np.maximum(along - STRAIGHT, 0) / RADIUS
    x, z = np.minimum(along, STRAIGHT) - STRAIGHT / 2 + RADIUS * np.sin(angle), RADIUS * np.cos(angle)
    return np.stack([x, 0 * x, z], axis=-1) * (-1.0) ** laps[..., None]


def poses_at(places: np.ndarray, wheelbases: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The positions and rotations of things whose two axles are both on the rail."""
    back, front = point_at(places + np.outer((-0.5, 0.5), wheelbases))
    half_yaws, rotations = np.arctan2(*(front - back).T[::2]) / 2, np.zeros((len(places), 4))
    rotations[:, 1], rotations[:, 3] = np.sin(half_yaws), np.cos(half_yaws)
    return (back + front) / 2, rotations


def nearest_place(point: np.ndarray) -> float:
    places = np.linspace(0, LAP, 2000)
    return float(places[np.linalg.norm(point_at(places) - point, axis=1).argmin()])


def lead(place: float, over: float) -> float:
    """How far one place is ahead of another, the short way round."""
    return (place - over + LAP / 2) % LAP - LAP / 2
