"""The railway's oval: places are metres along the rail."""

import numpy as np

STRAIGHT, RADIUS = 22.0, 11.0
_HALF_LAP = STRAIGHT + np.pi * RADIUS
LAP = 2 * _HALF_LAP


def point_at(place: float | np.ndarray) -> np.ndarray:
    laps, along = np.divmod(place, _HALF_LAP)
    angle = np.maximum(along - STRAIGHT, 0) / RADIUS
    x, z = np.minimum(along, STRAIGHT) - STRAIGHT / 2 + RADIUS * np.sin(angle), RADIUS * np.cos(angle)
    return np.stack([x, 0 * x, z], axis=-1) * (-1.0) ** np.asarray(laps)[..., None]


def pose_at(place: float, wheelbase: float) -> tuple[np.ndarray, float]:
    """The position and yaw of something whose two axles are both on the rail."""
    back, front = point_at(np.array([place - wheelbase / 2, place + wheelbase / 2]))
    return (back + front) / 2, float(np.degrees(np.arctan2(front[0] - back[0], front[2] - back[2])))


def nearest_place(point: np.ndarray) -> float:
    places = np.linspace(0, LAP, 2000)
    return float(places[np.linalg.norm(point_at(places) - point, axis=1).argmin()])


def lead(place: float, over: float) -> float:
    """How far one place is ahead of another, the short way round."""
    return (place - over + LAP / 2) % LAP - LAP / 2
