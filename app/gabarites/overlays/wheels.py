"""The overlays of a model's wheels: their outlines and handles, and the vehicle's figures."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gabarites.geometry.pieces import Box
from gabarites.kernels.types import Floats
from gabarites.loading.wheels.figures import Circle, Profile
from gabarites.overlays.sketch import (
    DIMENSION_GAP,
    ORANGE,
    SKY,
    WHITE,
    YELLOW,
    Label,
    Sketch,
    sketch_dimension,
)
from gabarites.vehicle.wheels import Wheel, axles_of

_ANGLES = np.linspace(0, 2 * np.pi, 41)
_RING = np.column_stack([np.zeros_like(_ANGLES), np.sin(_ANGLES), np.cos(_ANGLES)])
_SEAMS = slice(0, 40, 10)  # the points of the ring at which a wheel's two faces are joined
_DOWN = np.array([0.0, -1.0, 0.0])
_RAMP_BEYOND = 0.05  # of the length: how far a ramp is drawn past the end of the vehicle
_LONGEST_RAMP = 0.3
_ALIKE = 0.02  # radii that differ by less than this share are labelled once


def sketch_handles(sketch: Sketch, handles: Sequence[Floats], chosen: int) -> None:
    """Draw the handles of the wheels. Each one's first moves it, and only the chosen one shows its others."""
    sketch.add_dots([points[0] for points in handles], WHITE, 6)
    middle = handles[chosen][0]
    others = handles[chosen][1:]
    sketch.add_lines(others, np.broadcast_to(middle, others.shape), ORANGE, 1.2, 0.6)
    sketch.add_dots(others, ORANGE, 10)
    sketch.add_dots(middle, YELLOW, 11)


def sketch_wheels(sketch: Sketch, wheels: Sequence[Wheel], chosen: int | None = None) -> None:
    """Outline each wheel as a cylinder, with the chosen one in yellow."""
    for row in sorted(range(len(wheels)), key=lambda row: row == chosen):
        center, radius, width, _ = wheels[row]
        left, right = (center + radius * _RING + (side * width / 2, 0, 0) for side in (1, -1))
        starts = np.vstack([left[:-1], right[:-1], left[_SEAMS]])
        ends = np.vstack([left[1:], right[1:], right[_SEAMS]])
        sketch.add_lines(starts, ends, YELLOW if row == chosen else SKY, 1.6)


def sketch_side_figures(sketch: Sketch, profile: Profile, box: Box) -> None:
    """Draw the overhangs, the wheelbase, the radius and the three angles, for a view from the side."""
    figures = profile.figures
    front, rear = profile.front, profile.rear
    gap = DIMENSION_GAP * box.size.max()
    stations = dict.fromkeys(
        [rear.z - figures.rear_overhang, rear.z, front.z, front.z + figures.front_overhang]
    )
    for behind_z, ahead_z in pairwise(stations):
        sketch_dimension(sketch, np.array([(0, 0, behind_z), (0, 0, ahead_z)]), _DOWN * gap)
    for wheel in (front,) if math.isclose(front.radius, rear.radius, rel_tol=_ALIKE) else (front, rear):
        ends = np.array([(0, wheel.y, wheel.z), (0, wheel.y + wheel.radius, wheel.z)])
        sketch.add_span(ends, WHITE, 1.2)
        sketch.labels.append(Label(ends[1], f"r {wheel.radius:.2f} m", lift=0.9))

    length = float(box.size[2])
    ramps = (
        (front, 1, figures.approach_angle, profile.pitch, figures.front_overhang),
        (rear, -1, figures.departure_angle, -profile.pitch, figures.rear_overhang),
    )
    for wheel, way, angle, pitch, overhang in ramps:
        slope = math.radians(angle + pitch)
        start = _tangent_point(wheel, way, slope)
        run = min((overhang + _RAMP_BEYOND * length) / max(math.cos(slope), 1e-6), _LONGEST_RAMP * length)
        end = start + max(run, overhang) * np.array([0, math.sin(slope), way * math.cos(slope)])
        sketch.add_span(np.array([start, end]), ORANGE, 1.4)
        sketch.labels.append(Label(end, f"{angle:.0f}°", ORANGE, lift=0.8))
    if profile.ridge:
        ahead, (y, z), behind = profile.ridge
        crest = np.array([0, y, z])
        feet = [
            _tangent_point(wheel, way, _slope_to(wheel, y, z)) for wheel, way in ((ahead, -1), (behind, 1))
        ]
        sketch.add_strokes(feet, [crest, crest], ORANGE, 1.4)
        sketch.labels.append(Label(crest, f"{figures.breakover_angle:.0f}°", ORANGE, lift=0.9))


def sketch_front_figures(sketch: Sketch, profile: Profile, wheels: Sequence[Wheel], box: Box) -> None:
    """Draw the front track and the ground clearance, for a view from the front."""
    axle = axles_of(wheels)[0]
    if len(axle) > 1:
        ends = np.array([axle[0].center, axle[-1].center]) * (1, 0, 0)
        sketch_dimension(sketch, ends, _DOWN * DIMENSION_GAP * box.size.max())
    clearance = profile.figures.ground_clearance
    height = profile.lowest[0]
    ends = np.array([(0, height - clearance, 0), (0, height, 0)])
    sketch.add_span(ends, ORANGE, 1.4)
    sketch.labels.append(Label(ends[1], f"{100 * clearance:.0f} cm", ORANGE, lift=0.9))


def _tangent_point(wheel: Circle, way: int, slope: float) -> Floats:
    """Return where a ramp that rises `way` along Z, at this slope in radians, touches a wheel."""
    return np.array(
        [0, wheel.y - wheel.radius * math.cos(slope), wheel.z + way * wheel.radius * math.sin(slope)]
    )


def _slope_to(wheel: Circle, y: float, z: float) -> float:
    """Return the slope in radians of the tangent from under a wheel to a point outside it."""
    rise, run = y - wheel.y, abs(z - wheel.z)
    return math.atan2(rise, run) + math.asin(min(wheel.radius / math.hypot(rise, run), 1))
