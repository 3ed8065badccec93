"""`export --body vehicle`: every target has the wheels where the model has them, and MuJoCo drives it."""

import json
from functools import cache
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import oracles
import stage
from export.engines import in_mujoco
from export.vehicles import VEHICLES
from gabarites import Box, Capsule, GabaritesError, Hull, ModelLoader, Scene
from gabarites.cli.main import main
from gabarites.export.pipeline import Body
from gabarites.export.rigid_body import trimmed
from gabarites.export.targets import TARGETS, export_folder
from gabarites.files import Permit

# Each axle is its z, its radius, and the x of each of its wheels.
PAIR = (0.8, -0.8)
LAYOUTS = {
    "car": [(1.4, 0.32, PAIR), (-1.3, 0.32, PAIR)],
    "lorry": [(2.2, 0.45, PAIR), (-1.2, 0.5, PAIR), (-2.25, 0.5, PAIR)],
    "tricycle": [(1.4, 0.3, (0,)), (-1.0, 0.3, PAIR)],
    "twin steer": [(z, 0.3, PAIR) for z in (2.5, 1.7, -1.7, -2.5)],
    "stubby": [(0.5, 0.3, PAIR), (-0.5, 0.3, PAIR)],
    "lopsided": [(1.4, 0.3, (0.8,)), (-1.0, 0.3, PAIR)],
    "motorbike": [(0.8, 0.3, (0,)), (-0.7, 0.3, (0,))],
    "trailer": [(0.0, 0.3, PAIR)],
    "crate": [],
}


def parts_of(layout, steered_degrees=0):
    """A hull, a cabin to one side so that a mirrored export shows, and the wheels."""
    parts = {
        "hull": trimesh.creation.box(bounds=[(-0.6, 0.7, -2.9), (0.6, 1.1, 2.9)]),
        "cabin": trimesh.creation.box(bounds=[(-0.1, 1.1, 0.2), (0.55, 1.5, 1.4)]),
    }
    for row, (z, radius, places) in enumerate(LAYOUTS[layout]):
        axle = Rotation.from_euler("y", 0 if row else steered_degrees, degrees=True).apply((0.1, 0, 0))
        for x in places:
            hub = np.array([x, radius, z])
            parts[f"part_{row}_{x}"] = trimesh.creation.cylinder(
                radius, segment=[hub - axle, hub + axle], sections=24
            )
    return parts


@cache
def model_of(layout, steered_degrees=0):
    return stage.model_of(trimesh.Scene(parts_of(layout, steered_degrees)), shapes="box")


def crate_on(layout):
    """A body with no wheels in its mesh, which has been told of those of a layout."""
    wheels = [
        {"center": (x, radius + 0.3, z), "radius": radius, "width": 0.2, "steers": z > 0}
        for z, radius, places in LAYOUTS[layout]
        for x in places
    ]
    return stage.model_of(trimesh.Scene(parts_of("crate")), shapes="box", wheels=wheels)


def exported(model, target, folder, kilograms=None):
    return export_folder(model, target, folder, "car", Permit(), Body("vehicle", kilograms))


@pytest.mark.parametrize("layout", ["lorry", "tricycle"])
@pytest.mark.parametrize("target", TARGETS)
def test_every_target_has_the_hubs_and_radii_of_the_model(tmp_path, target, layout):
    model = model_of(layout)
    found = VEHICLES[target](exported(model, target, tmp_path, 2500).main)
    assert len(found.wheels) == len(model.wheels) == sum(len(places) for _, _, places in LAYOUTS[layout])
    for got, wheel in zip(found.wheels, model.wheels):
        np.testing.assert_allclose(got.hub, wheel.center, atol=1e-5)
        assert got.radius == pytest.approx(wheel.radius) and got.steers == wheel.steers
        assert np.linalg.norm(got.vertices[:, 1:], axis=1).max() == pytest.approx(wheel.radius, rel=0.01)
    together = np.vstack([found.body, *(wheel.vertices + wheel.hub for wheel in found.wheels)])
    own = stage.triangles_of(model).reshape(-1, 3)
    assert max(cKDTree(own).query(together)[0].max(), cKDTree(together).query(own)[0].max()) < 2e-4
    assert found.body[:, 1].min() == pytest.approx(0.7, abs=0.01)
    assert target in ("blender", "unreal", "web") or found.kilograms == pytest.approx(2500)


def drive(model, data, seconds, steer, throttle):
    """Step MuJoCo, with `throttle` as a function of the speed. The chassis must never touch anything."""
    for _ in range(round(seconds / model.opt.timestep)):
        data.ctrl = steer, throttle(data.qvel[:3] @ data.xmat[1].reshape(3, 3)[:, 0])
        mujoco.mj_step(model, data)
        assert not (model.geom_bodyid[data.contact.geom] == 1).any()


@pytest.mark.parametrize(
    ("layout", "kilograms", "wheelbase"),
    [("car", 40, 2.7), ("car", 11_000, 2.7), ("lorry", None, 3.925), ("tricycle", None, 2.4)],
)
@pytest.mark.parametrize("integrator", ["mjINT_IMPLICITFAST", "mjINT_EULER"])
def test_it_rests_accelerates_and_turns_in_mujoco(tmp_path, layout, kilograms, wheelbase, integrator):
    model, data = in_mujoco(exported(model_of(layout), "mujoco", tmp_path, kilograms).main)
    model.opt.integrator = getattr(mujoco.mjtIntegrator, integrator)  # a world that it joins chooses this
    assert [model.actuator(row).name for row in range(model.nu)] == ["steer", "drive"]
    drive(model, data, 1.5, 0, lambda _: 0)
    assert np.abs(data.qpos[:3]).max() < 0.01 and data.xmat[1, 8] > np.cos(np.radians(0.3))
    drive(model, data, 1, 0, lambda _: 1)
    assert data.qvel[0] == pytest.approx(3, rel=0.1) and abs(data.qpos[1]) < 0.02
    drive(model, data, 3, 0.3, lambda speed: 2 - speed)
    speed = data.qvel[:3] @ data.xmat[1].reshape(3, 3)[:, 0]
    assert speed / data.qvel[5] == pytest.approx(wheelbase / np.tan(0.3), rel=0.15)


@pytest.mark.parametrize("layout", ["car", "lorry", "twin steer"])
def test_it_turns_as_tightly_here_as_in_its_export(tmp_path, layout):
    scene = Scene(ground=True)
    car = scene.add(model_of(layout))
    car.drive(speed=1, steering=np.degrees(0.3))
    for _ in range(60):
        scene.step(1 / 60)
    root = ElementTree.parse(exported(model_of(layout), "gazebo", tmp_path).main)
    assert np.radians(car.yaw) == pytest.approx(np.tan(0.3) / float(root.findtext(".//wheel_base")), rel=0.01)


def test_the_body_bounces_as_a_road_cars_does(tmp_path):
    """A damping ratio of 0.4 overshoots by a quarter."""
    model, data = in_mujoco(exported(model_of("car"), "mujoco", tmp_path).main)
    drive(model, data, 2, 0, lambda _: 0)
    rest = data.qpos[2]
    data.xfrc_applied[1, 2] = -3 * model.body_mass[1]
    dips = []
    for _ in range(300):
        drive(model, data, 0.01, 0, lambda _: 0)
        dips.append(rest - data.qpos[2])
    assert max(dips) / dips[-1] == pytest.approx(1.25, abs=0.07)


def test_a_long_overhang_does_not_pitch_onto_the_road(tmp_path):
    blade = Box(np.array([0, 0.3, 0]), np.eye(3), np.array([1, 0.6, 4.0]))
    wheels = [each._replace(steers=bool(each.center[2] > 0))._asdict() for each in model_of("stubby").wheels]
    stubby = stage.model_of(trimesh.Scene(parts_of("stubby")), shapes="box", wheels=wheels)
    model, data = in_mujoco(exported(stubby.with_pieces([blade]), "mujoco", tmp_path).main)
    drive(model, data, 1.5, 0, lambda _: 1)
    assert data.qvel[0] > 3


def test_in_gazebo_every_steered_axle_can_follow_the_first(tmp_path):
    sdf = ElementTree.parse(exported(model_of("twin steer"), "gazebo", tmp_path).main)
    joints = [joint for joint in sdf.iter("joint") if joint.get("name").endswith("_steering")]
    limits = [float(joint.findtext("axis/limit/upper")) for joint in joints]
    assert limits == [limits[0]] * 4 and limits[0] > np.radians(35)


def test_a_wheel_that_is_missing_on_one_side_gets_a_warning(tmp_path):
    assert "one side" in " ".join(exported(crate_on("lopsided"), "usd", tmp_path / "three").remarks)
    assert not exported(model_of("tricycle"), "usd", tmp_path / "tricycle").remarks


def test_a_wheel_that_was_saved_steered_is_straightened(tmp_path):
    found = VEHICLES["blender"](exported(model_of("car", 20), "blender", tmp_path).main)
    assert [np.ptp(wheel.vertices[:, 0]) for wheel in found.wheels] == pytest.approx([0.2] * 4, abs=0.01)


def test_wheels_that_the_mesh_lacks_are_drawn_as_plain_tyres(tmp_path):
    model = crate_on("car")
    result = exported(model, "mujoco", tmp_path)
    assert "plain tyres" in " ".join(result.remarks)
    for wheel in VEHICLES["mujoco"](result.main).wheels:
        assert np.ptp(wheel.vertices, axis=0) == pytest.approx([0.2, 0.64, 0.64], abs=1e-3)


def test_edited_pieces_are_kept_but_for_those_of_the_wheels(tmp_path):
    model = model_of("car")
    hub = model.wheels[0].center
    sill = Box(np.array([0, 0.5, 0]), np.eye(3), np.array([1, 1, 4.0]))
    result = exported(
        model.with_pieces([Capsule(hub, hub, 0.32), sill], ["tyre", "sill"]), "mujoco", tmp_path
    )
    geom = in_mujoco(result.main)[0].geom("car_sill")
    assert (geom.pos[2] - geom.size[1], geom.pos[2] + geom.size[1]) == pytest.approx((0.08, 1), abs=0.005)
    assert result.collider == "1 box, edited, on 4 wheels"
    assert result.pieces == 1 and "left out" in result.remarks[0] and "trimmed by 8 cm" in result.remarks[1]


def test_an_edited_piece_under_both_tyres_of_an_axle_is_left_out_and_a_bumper_is_not(tmp_path):
    model = model_of("car")
    z = model.wheels[0].center[2]
    treads = Box(np.array([0, 0.1, z]), np.eye(3), np.array([1.8, 0.2, 0.6]))
    bumper = Box(np.array([0, 0.3, z + 0.5]), np.eye(3), np.array([1.8, 0.2, 0.2]))
    result = exported(model.with_pieces([treads, bumper], ["treads", "bumper"]), "mujoco", tmp_path)
    assert result.pieces == 1
    assert in_mujoco(result.main)[0].geom("car_bumper")


def test_a_trimmed_piece_just_clears_the_height():
    random = np.random.default_rng(0)
    for turn in Rotation.random(50, random_state=0).as_matrix():
        points = random.uniform(-0.3, 1, (6, 3))
        size = random.uniform(0.05, 2, 3)
        for piece in (Box(points[0], turn, size), Capsule(points[0], points[1], size[0]), Hull(points)):
            before, after = (
                corners[:, 1].min() - radius
                for corners, radius in map(oracles.corners_and_radius, (piece, trimmed(piece, 0.1)))
            )
            assert after == pytest.approx(max(before, 0.1))


@pytest.mark.parametrize(
    ("layout", "cause"), [("crate", "no wheels"), ("motorbike", "single track"), ("trailer", "one axle")]
)
def test_what_cannot_drive_is_refused(tmp_path, layout, cause):
    with pytest.raises(GabaritesError, match=cause):
        exported(crate_on(layout), "mujoco", tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_command_mentions_vehicles_and_says_what_is_left_to_do(tmp_path, capsys):
    def said(*flags):
        command = ["export", "builtin:sedan.obj", "--to", "usd", "-o", str(tmp_path), "--pieces", "1", *flags]
        assert main(command) == 0
        return capsys.readouterr().out

    assert "--body vehicle" in said() and "--body vehicle" not in said("--body", "static")
    assert "does not drive yet" in said("--body", "vehicle")
    assert json.loads(said("--body", "vehicle", "--mass", "900", "--json"))["mass"] == 900


@pytest.mark.parametrize("target", ["mujoco", "ros", "gazebo", "godot", "blender"])
def test_an_exported_vehicle_opens_again_with_its_wheels(tmp_path, target):
    model = model_of("lorry")
    again = ModelLoader(fit="own").load_model_standard(exported(model, target, tmp_path).main)
    np.testing.assert_allclose(
        [each.center for each in again.wheels], [each.center for each in model.wheels], atol=0.01
    )
