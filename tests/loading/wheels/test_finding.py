import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gabarites import ModelLoader
from gabarites.loading.draw_jobs import joined
from loading.vehicles import CAR, VEHICLES, body_and_wheels, box, prism, wheel, wheels

LABELS = Path(__file__).parents[4] / "shared/downloads/wheels.json"
AS_BUILT = {"up": "y", "forward": "z", "units": "m"}


def hubs_in_file(model):
    return model.stance.to_file([wheel.center for wheel in model.wheels])


def one_part(parts):
    """Join parts into one, as an STL file has them."""
    vertices, polygons = [], []
    for points, faces in parts.values():
        polygons += [[len(vertices) + corner for corner in face] for face in faces]
        vertices += points.tolist()
    return {"all": (np.array(vertices), polygons)}


def disc(x, y, z, radius, width):
    points, polygons = wheel(x, z, radius, width)
    return points + np.array([0, y - radius, 0]), polygons


def triangles(jobs):
    return sum(len(job.faces) for job in jobs)


def random_lorry(rng):
    """Return a lorry's parts, and each wheel's hub, radius and width from front left to rear right."""
    count = rng.integers(2, 6)
    radii = rng.uniform(0.35, 0.6, count)
    places = -np.cumsum(2.6 * radii.max() + np.append([0, 2], rng.uniform(0, 1.5, count - 2)))
    front, rear = places[0] + 1.2, places[-1] - 1.5
    cab = [(front - 2, 0.7), (front, 0.7), (front, 1.8), (front - 0.5, 2.7), (front - 2, 2.7)]
    parts = {"cab": prism(cab, -1.1, 1.1), "deck": box((-1.25, 1.25, rear), (1.25, 1.5, front - 2))}
    expected = []
    for axle, (z, radius) in enumerate(zip(places, radii)):
        is_twin = axle > 0 and rng.random() < 0.5
        for side in (1, -1):
            for x in (1.1, 0.8)[: 1 + is_twin]:
                parts[f"part{len(parts)}"] = wheel(side * x, z, radius)
            parts[f"part{len(parts)}"] = disc(side * 1.2, radius, z, 0.6 * radius, 0.1)
            expected.append((side * (0.95 if is_twin else 1.1), radius, z, radius, 0.55 if is_twin else 0.25))
    return parts, np.array(expected)


@pytest.mark.parametrize("seed", range(8))
def test_random_axles_are_found_again_after_turning_and_rescaling(load, seed):
    rng = np.random.default_rng(seed)
    parts, expected = random_lorry(rng)
    turn = Rotation.random(rng=rng).as_matrix()
    scale = 10 ** rng.uniform(-2, 3)
    model = load(one_part(parts), lambda points: (points @ turn.T + 5) * scale)

    metres = model.stance.metres_per_unit * scale
    hubs = (hubs_in_file(model) / scale - 5) @ turn
    found = np.column_stack([hubs, [(wheel.radius / metres, wheel.width / metres) for wheel in model.wheels]])
    assert len(found) == len(expected)
    assert np.abs(found[:, None] - expected).max(axis=2).min(axis=0).max() < 0.02


def test_wheels_run_from_front_left_to_rear_right_and_the_front_ones_steer(load):
    model = load(CAR)
    expected = [(0.8, 0.33, 1.4), (-0.8, 0.33, 1.4), (0.8, 0.33, -1.3), (-0.8, 0.33, -1.3)]
    assert np.allclose([wheel.center for wheel in model.wheels], expected, atol=1e-5)
    assert np.allclose([(wheel.radius, wheel.width) for wheel in model.wheels], (0.33, 0.25), atol=1e-5)
    assert [wheel.steers for wheel in model.wheels] == [True, True, False, False]


@pytest.mark.parametrize(
    ("kind", "count"), [("wheelless", 0), ("tank", 0), ("motorcycle", 2), ("tractor", 4), ("lorry", 6)]
)
def test_each_kind_has_its_count_of_wheels(load, kind, count):
    assert len(load(VEHICLES[kind]).wheels) == count


def test_a_spare_wheel_and_a_steering_wheel_are_no_wheels(load):
    extras = {"spare": disc(0.95, 0.75, 0.2, 0.33, 0.25), "steering": disc(0.3, 0.9, 0.5, 0.18, 0.03)}
    assert np.allclose(hubs_in_file(load(CAR | extras, **AS_BUILT))[:, 2], [1.4, 1.4, -1.3, -1.3])


ROUND_THINGS = {
    "brake discs": [disc(x, 0.33, z, 0.17, 0.03) for x in (-0.8, 0.8) for z in (1.4, -1.3)],
    "brake drums": [disc(x, 0.3, z, 0.14, 0.08) for x in (-0.8, 0.8) for z in (1.4, -1.3)],
    "silencer": [disc(0, 0.22, -1.8, 0.1, 1.2)],
    "differentials": [disc(0.2, 0.25, 1.4, 0.14, 0.2), disc(-0.1, 0.25, -1.3, 0.14, 0.2)],
}


@pytest.mark.parametrize("kind", ROUND_THINGS)
def test_a_bare_body_does_not_stand_on_its_other_round_things(load, kind):
    parts = {f"part{number}": part for number, part in enumerate(ROUND_THINGS[kind])}
    assert load({"body": CAR["body"], **parts}, **AS_BUILT).wheels == ()


def test_rims_and_nuts_turn_with_their_wheel_and_a_caliper_does_not(load):
    nuts = {
        f"nut{number}": disc(0.94, 0.33 + 0.1 * np.sin(angle), 1.4 + 0.1 * np.cos(angle), 0.015, 0.03)
        for number, angle in enumerate(np.arange(5) * 2 * np.pi / 5)
    }
    caliper = box((0.7, 0.3, 1.5), (0.8, 0.4, 1.6))
    model = load(
        one_part(CAR | nuts | {"rim": disc(0.9, 0.33, 1.4, 0.2, 0.06), "caliper": caliper}), **AS_BUILT
    )
    body, own = body_and_wheels(model.mesh)
    assert list(map(triangles, own)) == [7 * 60, 60, 60, 60]
    assert triangles(body) == 28 + 12


def test_wheels_that_were_saved_steered_are_found_with_their_axles(load):
    turn = Rotation.from_euler("y", 25, degrees=True)
    parts = dict(CAR)
    for name, hub in (("wheel0", (-0.8, 0.33, 1.4)), ("wheel1", (0.8, 0.33, 1.4))):
        parts[name] = (turn.apply(CAR[name][0] - hub) + hub, CAR[name][1])
    model = load(parts, **AS_BUILT)
    assert np.allclose([(wheel.radius, wheel.width) for wheel in model.wheels], (0.33, 0.25), atol=1e-3)
    assert np.allclose(model.mesh.parts.axes[:2], turn.apply([1, 0, 0]), atol=1e-3)
    assert list(map(triangles, body_and_wheels(model.mesh)[1])) == [60] * 4


def test_a_vehicle_that_was_saved_nose_down_keeps_all_its_wheels(load):
    tilt = Rotation.from_euler("x", 3, degrees=True)
    assert len(load(VEHICLES["lorry"], tilt.apply, **AS_BUILT).wheels) == 6


def test_fused_wheels_are_reported_but_not_cut_out(load):
    def arc(z):
        return [
            (z + 0.35 * np.sin(angle), 0.35 - 0.35 * np.cos(angle)) for angle in np.linspace(-1.2, 1.2, 9)
        ]

    sill = 0.35 - 0.35 * np.cos(1.2)
    outline = [(-2.2, sill), *arc(-1.3), *arc(1.4), (2.2, sill), (2.2, 0.7), (0.3, 1.4), (-2.2, 1.3)]
    model = load({"toy": prism(outline, -0.9, 0.9)}, **AS_BUILT)
    assert np.allclose(hubs_in_file(model)[:, 1:], [(0.35, 1.4)] * 2 + [(0.35, -1.3)] * 2, atol=1e-3)
    assert [np.sign(wheel.center[0]) for wheel in model.wheels] == [1, -1, 1, -1]
    body, own = body_and_wheels(model.mesh)
    assert own == ((),) * 4
    assert body == model.draw_jobs


def test_a_railway_wheelset_is_two_wheels_and_its_axle_stays_with_the_body(load):
    rings = [(-0.8, 0.45), (-0.7, 0.45), (-0.7, 0.08), (0.7, 0.08), (0.7, 0.45), (0.8, 0.45)]
    angles = np.arange(12) * np.pi / 6
    walls = [
        [12 * i + j, 12 * i + (j + 1) % 12, 12 * i + 12 + (j + 1) % 12, 12 * i + 12 + j]
        for i in range(5)
        for j in range(12)
    ]
    points = np.array(
        [(x, 0.45 - r * np.cos(angle), r * np.sin(angle)) for x, r in rings for angle in angles]
    )
    parts = {f"set{z}": (points + np.array([0, 0, z]), walls) for z in (-3, 3)}
    model = load({"van": box((-1.4, 1, -5), (1.4, 3.5, 5)), **parts}, **AS_BUILT)
    assert np.allclose(hubs_in_file(model), [(x, 0.45, z) for z in (3, -3) for x in (0.75, -0.75)])
    body, own = body_and_wheels(model.mesh)
    assert list(map(triangles, own)) == [48] * 4
    assert triangles(body) == 12 + 2 * 24


def test_a_trailer_has_one_axle_that_does_not_steer(load):
    model = load({"box": box((-0.8, 0.4, -1.5), (0.8, 1.6, 1.5)), **wheels(0.95, (-0.2, 0.3))}, **AS_BUILT)
    assert [wheel.steers for wheel in model.wheels] == [False, False]


def test_the_chassis_is_the_body_alone(load):
    vertices, faces = joined(load(CAR).mesh.chassis_jobs)
    assert len(faces) == 28
    assert vertices[:, 1].min() == pytest.approx(0.2)


@pytest.mark.skipif(not LABELS.exists(), reason="needs the shared vehicles")
@pytest.mark.parametrize("name", ["uazbus", "tractor.stl", "WagonEmpty", "cruiser", "low-loader"])
def test_public_vehicles_have_their_labelled_axles(name):
    label = next(row for row in json.loads(LABELS.read_text()) if name in row["file"])
    model = ModelLoader(fit="classic").load_model_standard(LABELS.parent / label["file"])
    found = [
        np.array([wheel.center[2], wheel.radius]) / model.standing.size[2] for wheel in model.wheels[::-1]
    ]
    expected = np.repeat(label["axles"], 1 if label.get("single_track") else 2, axis=0)
    assert np.shape(found) == expected.shape
    assert np.allclose(found, expected, rtol=0.08, atol=0.003)
