import math

import numpy as np
import pytest
import trimesh

from gabarites import ModelLoader
from loading.vehicles import CAR, VEHICLES, box, wheel, wheels, write_obj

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
    figures = load(parts, **AS_BUILT).mesh.profile.figures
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
    figures = load(VEHICLES["motorcycle"]).mesh.profile.figures
    assert (figures.front_track, figures.rear_track) == (None, None)
    assert figures.wheelbase == pytest.approx(1.45)
    assert load(VEHICLES["wheelless"]).mesh.profile is None


@pytest.mark.parametrize("gap", [0, 0.1])
def test_twin_tyres_that_are_welded_to_half_axles_are_wheels_and_not_body(load, gap):
    outline = [(0, gap), (0.1, gap), (0.1, 0.5), (0.5, 0.5), (0.5, 0.8), (0, 0.8)]
    lathed = trimesh.creation.revolve(outline, sections=16)
    parts = {"body": box((-1.2, 1.1, -4), (1.2, 3, 4)), **wheels(1, (3, 0.5))}
    for side in (-1, 1):
        parts[f"outer{side}"] = wheel(side, -2.5, 0.5, 0.3)
        half_axle = lathed.vertices[:, ::-1] * (side, 1, 1) + (0, 0.5, -2.5)
        parts[f"inner{side}"] = (np.round(half_axle, 9), lathed.faces.tolist())
    model = load(parts, **AS_BUILT)
    figures = model.mesh.profile.figures
    assert (figures.ground_clearance, figures.rear_track) == pytest.approx((0.4, 1.65), abs=1e-3)
    assert model.wheels[-1].width == pytest.approx(0.65)


def test_a_nearly_invisible_disc_is_neither_a_wheel_nor_the_belly(tmp_path):
    path = write_obj(tmp_path / "car.obj", {**CAR, "helper": wheel(0, 1.4, 0.33)})
    path.write_text("mtllib car.mtl\n" + path.read_text().replace("o helper\n", "o helper\nusemtl faint\n"))
    path.with_suffix(".mtl").write_text("newmtl faint\nd 0.01\n")
    model = ModelLoader(fit="classic").load_model_standard(path)
    assert len(model.wheels) == 4
    assert model.mesh.profile.figures.ground_clearance == pytest.approx(0.2)
