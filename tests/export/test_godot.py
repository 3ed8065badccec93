"""Exports in the real Godot, with each of its physics engines."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import trimesh

import lorries
import stage
from export.test_hierarchy import game_car
from export.test_joints import STEERING, steady_bend
from export.test_vehicles import parts_of
from gabarites import ModelLoader
from gabarites.export.pipeline import Body
from gabarites.export.targets import export_folder
from gabarites.files import Permit
from gabarites.geometry.transforms import rotated
from gabarites.vehicle.joints import link_poses

GODOT = os.environ.get("GODOT") or shutil.which("godot")
pytestmark = pytest.mark.skipif(not GODOT, reason="needs Godot 4, on PATH or named by GODOT")
ENGINES = ["GodotPhysics3D", "Jolt Physics"]

SCRIPT = """extends SceneTree

func _initialize():
	var ground := StaticBody3D.new()
	var shape := CollisionShape3D.new()
	shape.shape = BoxShape3D.new()
	shape.shape.size = Vector3(2000, 2, 2000)
	shape.position.y = -1
	ground.add_child(shape)
	root.add_child(ground)
	run.call_deferred()

func listed(v: Vector3):
	return [v.x, v.y, v.z]

func run():
	var found = {}
	for name in DirAccess.get_directories_at("res://models"):
		var scene = load("res://models/%s/%s.tscn" % [name, name]).instantiate()
		scene.position.y = JSON.parse_string(FileAccess.get_file_as_string("res://lifts.txt")).get(name, 0)
		root.add_child(scene)
		found[name] = await trial(scene)
		scene.free()
	print("RESULT ", JSON.stringify(found))
	quit()
"""
# From rest; then flat out for 8 s; and then at full lock, to one side and to the other.
CORNERING = """
func trial(model):
	var car = model if model is VehicleBody3D else model.get_child(0)
	var found = {"upright": 1.0, "turned": 0.0}
	var start = car.position
	for step in 60:
		await physics_frame
	found.rest = listed(car.position - start)
	Input.action_press("ui_up")
	for step in 480:
		await physics_frame
	found.speed = car.linear_velocity.z
	for key in ["ui_left", "ui_right"]:
		Input.action_press(key)
		for step in 600:
			await physics_frame
			found.upright = min(found.upright, car.global_basis.y.y)
			found.turned += car.angular_velocity.y / 60 * (1 if key == "ui_left" else -1)
		Input.action_release(key)
	Input.action_release("ui_up")
	return found
"""
# The lorry drives in a circle at 4 m/s. The van, which stands still, has its door and fork moved.
JOINTED = """
func trial(model):
	var found = {"upright": 1.0}
	var cars = model.find_children("*", "VehicleBody3D")
	var start = cars[0].position
	for step in 90:
		await physics_frame
	found.rest = listed(cars[0].position - start)
	if model.name == "van":
		found.before = places(model)
		var tween = model.create_tween().set_parallel().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
		tween.tween_property(model.get_node("left_door"), "value", 60.0, 1)
		tween.tween_property(model.get_node("fork"), "value", 1.2, 1)
		for step in 150:
			await physics_frame
		found.after = places(model)
		return found
	cars[0].steering_lock = deg_to_rad(15)
	Input.action_press("ui_left")
	for step in 1500:
		Input.action_press("ui_up", clamp(4 - cars[0].linear_velocity.length(), 0, 1))
		await physics_frame
		found.upright = min(found.upright, cars[0].global_basis.y.y, cars[1].global_basis.y.y)
	found.bend = cars[1].global_basis.z.signed_angle_to(cars[0].global_basis.z, Vector3.UP)
	found.speed = cars[0].linear_velocity.length()
	found.turning = cars[0].angular_velocity.y
	found.after = places(model)
	Input.action_release("ui_left")
	Input.action_release("ui_up")
	return found

func places(model):
	var found = []
	var frame = model.get_child(0).get_node("mesh").global_transform
	for body in model.find_children("*", "RigidBody3D"):
		var pose = frame.affine_inverse() * body.get_node("mesh").global_transform
		found.append([listed(pose.origin), listed(pose.basis.z)])
	return found
"""
LISTING = """
func trial(body):
	for step in 60:
		await physics_frame
	var found = {"bodies": body.find_children("*", "CollisionObject3D", true, false).size()}
	for node in body.find_children("*", "Node3D", true, false):
		found[node.name] = [node.get_parent().name, listed(node.global_position)]
	return found
"""


def in_godot(folder, trial, engine=ENGINES[0], lifts=None):
    """Run a trial on each export in the folder's `models`, and return what it found by their names."""
    (folder / "project.godot").write_text(f'config_version=5\n[physics]\n3d/physics_engine="{engine}"\n')
    (folder / "trial.gd").write_text(SCRIPT + trial)
    (folder / "lifts.txt").write_text(json.dumps(lifts or {}))
    godot = [GODOT, "--headless", "--path", folder]
    if not (folder / ".godot").exists():
        subprocess.run([*godot, "--import"], check=True, capture_output=True, timeout=300)
    flags = ["--fixed-fps", "60", "--quit-after", "50000", "-s", "trial.gd"]
    done = subprocess.run([*godot, *flags], capture_output=True, text=True, timeout=300)
    assert "ERROR" not in done.stderr, done.stderr
    return json.loads(re.search("RESULT (.*)", done.stdout)[1])


@pytest.fixture(scope="module")
def vehicles(tmp_path_factory):
    """Tall and narrow ones, and one whose own origin is far from its centre of mass."""
    folder = tmp_path_factory.mktemp("godot")
    for name in "sedan", "van", "bus":
        model = ModelLoader(shapes="box").load_model_standard(f"builtin:{name}.obj")
        export_folder(model, "godot", folder / "models", name, Permit(), Body("vehicle"))
    moved = trimesh.Scene(parts_of("lorry")).apply_translation((0.8, -1.1, 2.3))
    model = stage.model_of(moved, shapes="box")
    export_folder(model, "godot", folder / "models", "moved", Permit(), Body("vehicle", keeps_origin=True))
    return folder


@pytest.mark.parametrize("engine", ENGINES)
def test_vehicles_rest_as_drawn_and_stay_on_their_wheels(vehicles, engine):
    found = in_godot(vehicles, CORNERING, engine, lifts={"moved": 1.1})
    assert len(found) == 4
    for name, each in found.items():
        assert np.abs(each["rest"]).max() < 0.04 and each["speed"] > 14, (name, each)
        assert each["upright"] > 0.98 and each["turned"] > 6, (name, each)


@pytest.fixture(scope="module")
def jointed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("godot")
    for name in "lorry", "van":
        export_folder(lorries.model(name), "godot", folder / "models", name, Permit(), Body("vehicle"))
    return folder


@pytest.mark.parametrize("engine", ENGINES)
def test_a_lorry_pulls_its_trailer_round_a_corner_and_joints_go_where_they_are_told(jointed, engine):
    found = in_godot(jointed, JOINTED, engine)
    lorry = found["lorry"]
    assert np.abs(lorry["rest"]).max() < 0.04 and lorry["upright"] > 0.995, lorry
    assert lorry["speed"] / lorry["turning"] == pytest.approx(lorries.WHEELBASE / np.tan(STEERING), rel=0.15)
    assert np.degrees(lorry["bend"]) == pytest.approx(steady_bend(lorry["speed"] / lorry["turning"]), abs=4)
    np.testing.assert_allclose(lorry["after"][1][0], lorries.model("lorry").joints[0].origin, atol=0.02)

    joints = lorries.model("van").joints
    for when, door, fork in ("before", 0, 0), ("after", 60, 1.2):
        positions, rotations = link_poses(
            joints, [{"left door": door, "fork": fork}.get(j.name, 0) for j in joints]
        )
        poses = found["van"][when][1:]
        for joint, position, rotation, pose in zip(joints, positions[1:], rotations[1:], poses, strict=True):
            expected = position + rotated(rotation, joint.origin), rotated(rotation, (0, 0, 1))
            np.testing.assert_allclose(pose[0], expected[0], atol=0.02, err_msg=f"{joint.name}, {when}")
            # Godot Physics finds a hinge's angle by an arctangent that is up to 4 degrees out.
            np.testing.assert_allclose(pose[1], expected[1], atol=0.07, err_msg=f"{joint.name}, {when}")


def test_the_nodes_are_there_and_no_name_makes_a_second_body(tmp_path):
    model = game_car(tmp_path, body_name="body-col")
    export_folder(model, "godot", tmp_path / "godot/models", "car", Permit())
    found = in_godot(tmp_path / "godot", LISTING)["car"]
    assert found["bodies"] == 0 and found["handle"][0] == "door" and found["door"][0] == "body col"
    np.testing.assert_allclose(found["seat"][1], (0.3, 1.0, 0.5), atol=0.02)
