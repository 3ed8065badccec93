"""Tells a model's wheels from its chassis: in its mesh, in its settings, and among its pieces."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.geometry.pieces import Piece, core_of
from gabarites.loading.draw_jobs import DrawJob, DrawnMesh, joined
from gabarites.loading.link_options import StoredWheel
from gabarites.loading.stance.standing import Stance, Standing
from gabarites.loading.wheels.parts import WheelParts, wheel_parts
from gabarites.vehicle.wheels import Wheel

_STORED_DIGITS = 6  # after the point, in metres
_ROUND_A_WHEEL = 1.1  # of its radius
_LARGEST_WHEEL_PIECE = 3.0  # radii across
_NEAR_A_HUB = 2.0  # radii


def wheels_of(mesh: Mesh, standing: Standing, stored: Sequence[StoredWheel] | None) -> WheelParts:
    """Find the wheels of a mesh that has been stood up, or take the `stored` ones in their place."""
    stance = standing.stance
    scale = stance.metres_per_unit
    corrected = None
    if stored is not None:
        corrected = [
            Wheel(stance.to_standing(center), radius * scale, width * scale, steers)
            for center, radius, width, steers in stored
        ]
    return wheel_parts(mesh, stance.to_standing(mesh.vertices), standing.fitted, standing.drawn, corrected)


def stored_wheels(wheels: Sequence[Wheel], stance: Stance) -> tuple[StoredWheel, ...]:
    """Return wheels of the standing frame as settings keep them, rounded to under a micrometre."""
    scale = stance.metres_per_unit
    digits = _STORED_DIGITS + math.ceil(math.log10(scale))
    return tuple(
        StoredWheel(
            tuple((stance.to_file(center).round(digits) + 0.0).tolist()),
            round(radius / scale, digits),
            round(width / scale, digits),
            steers,
        )
        for center, radius, width, steers in wheels
    )


def jobs_to_fit(mesh: DrawnMesh, is_chassis: bool | None) -> tuple[DrawJob, ...]:
    """Return the draw jobs that pieces are fitted to, which for a chassis leave the wheels out.

    Axles and springs that hang low between the wheels move with those, so they are pressed up into the
    body. The fit then keeps the clearance of the body itself.
    """
    if not (is_chassis and mesh.wheels):
        return mesh.fitted_jobs
    jobs = mesh.chassis_jobs
    points, _ = joined(jobs)
    is_away = np.ones(len(points), bool)
    for wheel in mesh.wheels:
        is_away &= np.hypot(*(points - wheel.center)[:, 1:].T) > _ROUND_A_WHEEL * wheel.radius
    belly = points[is_away, 1].min() if is_away.any() else -np.inf
    return tuple(replace(job, vertices=np.maximum(job.vertices, (-np.inf, belly, -np.inf))) for job in jobs)


def is_at_an_axle(piece: Piece, wheels: Sequence[Wheel]) -> bool:
    """Return whether a piece stands for a wheel or a whole axle: from the side, it keeps near a hub."""
    corners, radius = core_of(piece)
    return any(
        np.abs(corners - wheel.center)[:, 1:].max() + radius < _NEAR_A_HUB * wheel.radius for wheel in wheels
    )


def is_in_a_wheel(piece: Piece, wheels: Sequence[Wheel]) -> bool:
    """Return whether a piece stands for a wheel, or for those of one axle.

    It is centred on a hub, or passes through a wheel; and from the side it is about as large as that wheel.
    """
    corners, radius = core_of(piece)
    low, high = corners.min(axis=0) - radius, corners.max(axis=0) + radius
    for wheel in wheels:
        ends = (np.array([low, high]) - wheel.center) / wheel.radius
        is_centred = np.linalg.norm(ends.mean(axis=0)) < 0.5
        if is_centred and np.ptp(ends[:, 1:], axis=0).max() < _LARGEST_WHEEL_PIECE:
            return True
        if ends[0, 0] < 0 < ends[1, 0] and np.abs(ends[:, 1:]).max() < _LARGEST_WHEEL_PIECE / 2:
            return True
    return False
