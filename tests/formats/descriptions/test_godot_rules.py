"""Holds what a scene draws and collides with to the real Godot."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh

from formats.shapes import TETRAHEDRON, part_bounds, shape_bounds, write
from gabarites.formats.reading import read_model

GODOT = os.environ.get("GODOT") or shutil.which("godot")
RESOURCES = """[sub_resource type="BoxMesh" id="mesh"]
size = Vector3(2, 1, 4)
[sub_resource type="BoxShape3D" id="box"]
size = Vector3(1, 2, 3)
"""
STRETCHED = "transform = Transform3D(0, 0, 4, 0, 3, 0, -2, 0, 0, 1, 2, 3)"


def node(name, kind, parent, *properties, x=0):
    moved = [f"transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, {x}, 0, 0)"] if x else []
    fields = (f' type="{kind}"' if kind else "") + (f' parent="{parent}"' if parent else "")
    return "\n".join([f'[node name="{name}"{fields}]', *moved, *properties, ""])


def shape(name, parent, *properties, x=0):
    return node(name, "CollisionShape3D", parent, 'shape = SubResource("box")', *properties, x=x)


def mesh(name, parent, *properties, x=0):
    return node(name, "MeshInstance3D", parent, 'mesh = SubResource("mesh")', *properties, x=x)


def scene(*nodes, root="StaticBody3D", properties=(), external=""):
    top = node("Car", root, None, *properties) + mesh("Body", ".") + shape("Hull", ".")
    return f"[gd_scene format=3]\n{external}\n{RESOURCES}{top}{''.join(nodes)}"


def with_model(name, *nodes):
    instance = '[node name="Model" parent="." instance=ExtResource("1")]\n'
    return scene(
        instance, *nodes, external=f'[ext_resource type="PackedScene" path="res://{name}.glb" id="1"]'
    )


def node_settings(**nodes):
    listed = ", ".join(f'"PATH:world/{name}": {{{settings}}}' for name, settings in nodes.items())
    return f'_subresources={{"nodes": {{{listed}}}}}'


PHYSICS = '"generate/physics": true, "physics/shape_type": '
HINTED = [
    "a-col",
    "b-convcol",
    "c-colonly",
    "d_convcolonly.001",
    "e-rigid",
    "f-navmesh",
    "g-occonly",
    "h-noimp",
]
PRIMITIVES = node_settings(
    a=f"{PHYSICS}1",
    b=f'{PHYSICS}2, "physics/body_type": 2',
    c=f'{PHYSICS}3, "primitive/size": Vector3(1, 2, 3), "primitive/position": Vector3(0, 1, 0), '
    '"primitive/rotation": Vector3(90, 0, 90)',
    d=f'{PHYSICS}4, "physics/body_type": 1',
    e=f'{PHYSICS}5, "primitive/height": 3.0',
    f=f'{PHYSICS}6, "primitive/radius": 0.25, "primitive/height": 3.0',
    g='"import/skip_import": true',
    h='"generate/physics": true',
)
# The nodes of each model, and the settings of its import.
MODELS = {
    "hints": ([*HINTED, "h-noimp>under", "i$col j", "k-occ", "l-vehicle", "m-wheel"], ""),
    "no_suffixes": (HINTED, "nodes/use_name_suffixes=false"),
    "no_type_suffixes": (HINTED, "nodes/use_node_type_suffixes=false"),
    "generated": (list("abcdefgh"), PRIMITIVES),
    "generated_and_scaled": (list("abcdefgh"), f"nodes/root_scale=2.0\n{PRIMITIVES}"),
    "scaled_root": (["a-col"], "nodes/root_scale=2.0\nnodes/apply_root_scale=false"),
    "body_as_root": (["a"], 'nodes/root_type="StaticBody3D"'),
}
SCENES = {
    "children": scene(
        node("Group", "Node3D", "."),
        shape("Grouped", "Group", x=3),
        shape("Nested", "Hull", x=6),
        shape("Off", ".", "disabled = true", x=9),
        node("Empty", "CollisionShape3D", "."),
        node("Sensor", "Area3D", "."),
        shape("Reach", "Sensor", x=12),
        shape("Hidden", ".", "visible = false", x=15),
        node("Paused", "StaticBody3D", ".", "process_mode = 4"),
        shape("Removed", "Paused", x=18),
    ),
    "no_body": scene(root="Node3D"),
    "inheritance": scene(
        node("Hidden", "Node3D", ".", "visible = false", x=5),
        mesh("Unseen", "Hidden"),
        node("Timer", "Timer", "Hidden"),
        mesh("Loose", "Timer", x=-5),
        mesh("Top", ".", "top_level = true", x=9),
        shape("TopShape", ".", "top_level = true", x=9),
        properties=["position = Vector3(0, 7, 0)"],
    ),
    "scaled_static": scene(properties=[STRETCHED]),
    "scaled_rigid": scene(root="RigidBody3D", properties=[STRETCHED]),
    "scaled_frozen": scene(root="RigidBody3D", properties=[STRETCHED, "freeze = true"]),
    "scaled_character": scene(root="CharacterBody3D", properties=[STRETCHED]),
    "scaled_parent": scene(
        node("Inner", "VehicleBody3D", ".", x=9),
        shape("Own", "Inner"),
        mesh("Seen", "Inner"),
        properties=[STRETCHED],
    ),
    "scaled_wheel": scene(
        node("Wheel", "VehicleWheel3D", ".", "scale = Vector3(3, 3, 3)", "wheel_rest_length = 0.0"),
        mesh("Tyre", "Wheel", x=4),
        root="VehicleBody3D",
    ),
    "csg": scene(
        node("Solid", "CSGCombiner3D", ".", "use_collision = true"),
        node("Child", "CSGBox3D", "Solid", x=3),
        node("Grandchild", "CSGPolygon3D", "Solid/Child", "depth = 9.0", x=3),
        node("Hidden", "CSGBox3D", "Solid", "visible = false", x=20),
        node("Group", "Node3D", "Solid"),
        node("Apart", "CSGBox3D", "Solid/Group", x=-9),
        node("Wishful", "CSGBox3D", "Solid/Group/Apart", "use_collision = true", x=-3),
    ),
    "obj": scene(
        node("Imported", "MeshInstance3D", ".", 'mesh = ExtResource("1")'),
        external='[ext_resource type="ArrayMesh" path="res://part.obj" id="1"]',
    ),
    "uid": scene(
        node("Moved", "CollisionShape3D", ".", 'shape = ExtResource("1")'),
        external='[ext_resource type="Shape3D" uid="uid://b7cart0hull01" path="res://stale.tres" id="1"]',
    ),
    **{name: with_model(name) for name in MODELS},
    "body_as_root": with_model("body_as_root", shape("Added", "Model", x=9)),
    "overridden": with_model(
        "hints",
        node("CollisionShape3D", None, "Model/world/c", "disabled = true"),
        node("CollisionShape3D", None, "Model/world/a/StaticBody3D", "disabled = true"),
        shape("OnMesh", "Model/world/b"),
        shape("OnVehicle", "Model/world/l"),
    ),
}
BALL = '[gd_resource type="SphereShape3D" format=3{}]\n[resource]\nradius = {}\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    files = {
        "project.godot": "config_version=5\n[physics]\n3d/default_gravity=0.0\n",
        "part.obj": TETRAHEDRON,
        "part.obj.import": "[params]\nscale_mesh=Vector3(2, 3, 4)\noffset_mesh=Vector3(5, 0, 0)\n",
        "stale.tres": BALL.format("", 1.0),
        "moved/ball.tres": BALL.format(' uid="uid://b7cart0hull01"', 5.0),
    }
    write(folder, files | {f"{name}.tscn": text for name, text in SCENES.items()})
    for name, (nodes, settings) in MODELS.items():
        model = trimesh.Scene()
        for number, path in enumerate(nodes, 1):
            parent, _, own = path.rpartition(">")
            place = trimesh.transformations.translation_matrix((10 * number, 0, 0))
            box = trimesh.creation.box((1, 2, 1 + number))
            model.add_geometry(box, own, f"mesh{number}", parent or None, place)
        model.graph.update("world", "top")
        model.graph.base_frame = "top"
        model.export(folder / f"{name}.glb")
        (folder / f"{name}.glb.import").write_text(f"[params]\n{settings}\n")
    return folder


@pytest.fixture(scope="module")
def in_godot(project, tmp_path_factory):
    if not GODOT:
        pytest.skip("Godot is not installed: set GODOT, or put it on PATH")
    copy = shutil.copytree(project, tmp_path_factory.mktemp("godot") / "project")
    shutil.copy(Path(__file__).with_name("report_scenes.gd"), copy)
    homes = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(copy.parent))
    for arguments in (["--import"], ["--script", "report_scenes.gd"]):
        command = [GODOT, "--headless", "--path", copy, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=200, env=os.environ | homes)
    assert "REPORT " in done.stdout, done.stderr
    return json.loads(done.stdout.partition("REPORT ")[2].splitlines()[0])


def in_order(boxes):
    return np.array(sorted(np.round(list(boxes), 2).reshape(-1, 6).tolist()))


def around(boxes):
    return [np.min(list(boxes), axis=(0, 1)), np.max(list(boxes), axis=(0, 1))]


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_draws_and_collides_as_in_godot(project, in_godot, name):
    source = read_model(project / f"{name}.tscn")
    ours = {"shapes": shape_bounds(source).values(), "meshes": part_bounds(source).values()}
    for kind, theirs in in_godot[f"{name}.tscn"].items():
        tidy = around if name == "csg" else in_order  # Godot joins CSG nodes into one
        np.testing.assert_allclose(tidy(ours[kind]), tidy(theirs), atol=0.02, err_msg=kind)


def test_each_ignored_shape_is_named_with_its_reason(project):
    reasons = dict(read_model(project / "children.tscn").ignored_shapes)
    words = {
        "Grouped": "Node3D",
        "Nested": "'Hull'",
        "Off": "disabled",
        "Empty": "no shape",
        "Removed": "mode",
    }
    assert reasons.keys() == words.keys() and all(words[name] in reasons[name] for name in words)
    assert list(dict(read_model(project / "csg.tscn").ignored_shapes)) == ["Wishful"]


def test_lens_effects_and_far_levels_of_detail_are_no_part_of_the_car(tmp_path):
    text = scene(
        node("Camera", "Camera3D", ".", x=9),
        mesh("Blur", "Camera"),
        mesh("Far", ".", "visibility_range_begin = 50.0"),
        mesh("NoLayer", ".", "layers = 0"),
    )
    assert list(part_bounds(read_model(write(tmp_path, {"car.tscn": text})))) == ["Body"]
