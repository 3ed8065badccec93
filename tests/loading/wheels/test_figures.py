import math

import pytest

from gabarites.loading.meshes.moving_parts import profile_of_mesh
from loading.vehicles import VEHICLES, box, wheels

AS_BUILT = {"up": "y", "forward": "z", "units": "m"}


def ramp(run, height, radius):
    """Return the slope of the tangent from under a wheel through a point, by the half-angle formula.

    The ramp leaves the ground at radius * t from the contact, where t = tan(slope / 2), which gives
    height / (run - radius * t) = 2t / (1 - t^2), or (2 radius - height) t^2 - 2 run t + height = 0.
    """
    a = 2 * radius - height
    return math.degrees(2 * math.atan((run - math.sqrt(run**2 - a * height)) / a))


def test_the_figures_of_a_box_on_wheels_are_those_worked_out_by_hand(load):
    parts = {"body": box((-0.9, 0.25, -2.4), (0.9, 1.5, 2.0)), **wheels(0.8, (1.3, 0.35), (-1.3, 0.35))}
    figures = profile_of_mesh(load(parts, **AS_BUILT)._info.mesh).figures
    assert figures._asdict() == pytest.approx(
        {
            "wheelbase": 2.6,
            "front_track": 1.6,
            "rear_track": 1.6,
            "front_wheel_radius": 0.35,
            "rear_wheel_radius": 0.35,
            "front_overhang": 0.7,
            "rear_overhang": 1.1,
            "ground_clearance": 0.25,
            "approach_angle": ramp(0.7, 0.25, 0.35),
            "breakover_angle": 2 * ramp(1.3, 0.25, 0.35),
            "departure_angle": ramp(1.1, 0.25, 0.35),
        },
        abs=1e-3,
    )
    assert figures.approach_angle == pytest.approx(21.54, abs=0.01)


def test_a_motorbike_has_no_track_and_a_bare_body_no_figures(load):
    figures = profile_of_mesh(load(VEHICLES["motorcycle"])._info.mesh).figures
    assert (figures.front_track, figures.rear_track) == (None, None)
    assert figures.wheelbase == pytest.approx(1.45)
    assert profile_of_mesh(load(VEHICLES["wheelless"])._info.mesh) is None
