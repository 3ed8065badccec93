"""The figures that people look up for a vehicle: wheelbase, track, overhangs, clearance and ramp angles."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gabarites.geometry.mesh.topology import keep_used
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.wheels.outline import underside_of
from gabarites.vehicle.wheels import Wheel, axles_of


class Figures(NamedTuple):
    """A vehicle's figures, in metres and degrees. Those that need two axles or two sides may be None.

    Attributes:
        wheelbase: From the first axle to the last.
        front_track, rear_track: Between the middles of the outer wheels of those axles.
        front_overhang, rear_overhang: From those axles to the ends of the vehicle.
        ground_clearance: From the ground to the lowest point of the body.
        approach_angle, departure_angle: The steepest ramps that the body clears, ahead and behind.
        breakover_angle: The sharpest ridge that it clears between two axles, as the change of slope.
    """

    wheelbase: float | None
    front_track: float | None
    rear_track: float | None
    front_wheel_radius: float
    rear_wheel_radius: float
    front_overhang: float
    rear_overhang: float
    ground_clearance: float
    approach_angle: float
    breakover_angle: float | None
    departure_angle: float


class Circle(NamedTuple):
    """An axle's wheels, seen from the side."""

    y: float
    z: float
    radius: float

    @classmethod
    def of(cls, axle: Sequence[Wheel]) -> "Circle":
        """Return the mean circle of an axle's wheels."""
        return cls(*np.mean([(*wheel.center[1:], wheel.radius) for wheel in axle], axis=0).tolist())


class Profile(NamedTuple):
    """A vehicle seen from the side: its figures, and the places that decide them, each as y and z."""

    figures: Figures
    front: Circle
    rear: Circle
    pitch: float  # of the ground under the wheels, in degrees, rising to the front
    lowest: Floats
    ridge: tuple[Circle, Floats, Circle] | None  # the crest of the sharpest ridge, between its two axles


def profile_of(wheels: Sequence[Wheel], points: Floats, body: Indices) -> Profile | None:
    """Measure a standing vehicle whose body has these triangles. Return None if it has no wheels."""
    if not wheels:
        return None
    axles = axles_of(wheels)
    circles = [Circle.of(axle) for axle in axles]
    front, rear = circles[0], circles[-1]
    corners = points[keep_used(body, len(points))[0], 1:]
    start, end = corners[:, 1].min(), corners[:, 1].max()
    # A ridge meets a flat belly in the middle of an edge, where there is no corner.
    places, heights = underside_of(points, body, start, end)
    outline = np.vstack([corners, np.column_stack([heights, places])[np.isfinite(heights)]])

    wheelbase = front.z - rear.z
    slope = ((front.y - front.radius) - (rear.y - rear.radius)) / wheelbase if wheelbase else 0.0
    pitch = math.degrees(math.atan(slope))
    clearances = corners[:, 0] - (rear.y - rear.radius) - slope * (corners[:, 1] - rear.z)
    breakover, ridge = _sharpest_ridge(circles, outline)
    figures = Figures(
        wheelbase=wheelbase or None,
        front_track=_track(axles[0]),
        rear_track=_track(axles[-1]),
        front_wheel_radius=front.radius,
        rear_wheel_radius=rear.radius,
        front_overhang=max(float(end) - front.z, front.radius),
        rear_overhang=max(rear.z - float(start), rear.radius),
        ground_clearance=max(float(clearances.min()), 0.0),
        approach_angle=float(np.clip(_ramp_angles(front, outline, 1).min() - pitch, 0, 90)),
        breakover_angle=breakover,
        departure_angle=float(np.clip(_ramp_angles(rear, outline, -1).min() + pitch, 0, 90)),
    )
    return Profile(figures, front, rear, pitch, corners[clearances.argmin()], ridge)


def _track(axle: Sequence[Wheel]) -> float | None:
    return float(axle[0].center[0] - axle[-1].center[0]) or None


def _ramp_angles(wheel: Circle, outline: Floats, way: int) -> Floats:
    """Return the slope, in degrees, of the tangent from under a wheel to each point that lies `way` along Z.

    It is infinite for points on the other side and within the wheel, which no ramp reaches.
    """
    rises = outline[:, 0] - wheel.y
    runs = way * (outline[:, 1] - wheel.z)
    distances = np.hypot(rises, runs)
    angles = np.arctan2(rises, runs) + np.arcsin(wheel.radius / np.maximum(distances, wheel.radius))
    return np.where((runs > 0) & (distances > wheel.radius), np.degrees(angles), np.inf)


def _sharpest_ridge(
    circles: Sequence[Circle], outline: Floats
) -> tuple[float | None, tuple[Circle, Floats, Circle] | None]:
    """Return the least breakover angle between neighbouring axles, and where it is."""
    least = math.inf
    ridge = None
    for ahead, behind in pairwise(circles):
        angles = _ramp_angles(ahead, outline, -1) + _ramp_angles(behind, outline, 1)
        if angles.min() < least:
            least = float(angles.min())
            ridge = (ahead, outline[angles.argmin()], behind)
    return (max(least, 0.0) if ridge else None), ridge
