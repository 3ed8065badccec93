import base64

import numpy as np
import pytest

from formats.mutating import check_mutations
from formats.shapes import TETRAHEDRON, kinds, part_bounds, shape_bounds, write
from formats.writers import Gltf
from gabarites import GabaritesError
from gabarites.formats.reading import read_model

HEAD = "[gd_scene format=3]\n"
TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 2, 0)], "<f4")
# The basis is written row by row: this one takes X to Y.
BASE = f"""{HEAD}
[ext_resource type="Script" path="res://car.gd" id="1"]
[ext_resource type="ArrayMesh" path="res://art/body.obj" id="2"]
[ext_resource type="Shape3D" path="res://art/cab.tres" id="3"]
[sub_resource type="BoxShape3D" id="box"]
size = Vector3(4, 2, 2) ; a comment
[sub_resource type="StandardMaterial3D" id="red"]
albedo_color = Color(1, 0, 0, 1)
[node name="Car" type="StaticBody3D" groups=["cars"]]
script = ExtResource("1")
metadata/notes = {{"a \\"b\\"": Array[int]([1, -2e-3]), &"c": [null, inf, "[node]\nx"]}}
[node name="Body" type="MeshInstance3D" parent="."]
mesh = ExtResource("2")
surface_material_override/0 = SubResource("red")
[node name="Hull" type="CollisionShape3D" parent="."]
transform = Transform3D(0, -1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5)
shape = SubResource("box")
[node name="Cab" type="CollisionShape3D" parent="."]
transform = Transform3D(0, -1, 0, 1, 0, 0, 0, 0, 1, 0, 3, 5)
shape = ExtResource("3")
[node name="Off" type="CollisionShape3D" parent="."]
shape = SubResource("box")
disabled = true
[node name="Sensor" type="Area3D" parent="."]
[node name="Reach" type="CollisionShape3D" parent="Sensor"]
shape = SubResource("box")
[node name="Label" type="Label" parent="."]
position = Vector2(3, 4)
rotation = 0.5
"""
PROJECT = {
    "scenes/base.tscn": BASE,
    "art/body.obj": TETRAHEDRON,
    "art/cab.tres": '[gd_resource type="CapsuleShape3D" format=3]\n[resource]\nheight = 3.0\n',
    "project.godot": "",
}


def test_a_scene_has_its_meshes_and_the_shapes_that_collide(tmp_path):
    source = read_model(write(tmp_path, PROJECT))
    assert shape_bounds(source) == {
        "Hull": [[-1, -2, 4], [1, 2, 6]],
        "Cab": [[-1.5, 2.5, 4.5], [1.5, 3.5, 5.5]],
    }
    assert kinds(source) == {"Hull": "Box", "Cab": "Capsule"}
    assert part_bounds(source) == {"Body": [[0, 0, 0], [1, 2, 3]]}
    assert source.mesh.materials[0].diffuse == (1, 0, 0) and not source.warnings


def test_an_inherited_scene_overrides_its_base(tmp_path):
    text = f"""{HEAD}[ext_resource type="PackedScene" path="res://scenes/base.tscn" id="1"]
[node name="Van" instance=ExtResource("1")]
scale = Vector3(1, 1, 2)
[node name="Off" parent="." index="2"]
disabled = false
"""
    source = read_model(write(tmp_path, {"van.tscn": text} | PROJECT))
    assert kinds(source) == {"Hull": "Box", "Cab": "Hull", "Off": "Box"}
    assert shape_bounds(source)["Hull"] == [[-1, -2, 8], [1, 2, 12]]


def test_the_nodes_of_an_instanced_gltf_can_be_hidden_moved_and_added_to(tmp_path):
    gltf = Gltf()
    primitive = {"attributes": {"POSITION": gltf.accessor(TRIANGLE)}}
    for name in ("Wheel.001", "Door", "Bumper-convcolonly", "Roof"):
        gltf.node(primitive, name=name, translation=[0, 0, 1])
    gltf.save(tmp_path / "car.gltf")
    text = f"""{HEAD}[ext_resource type="PackedScene" path="car.gltf" id="1"]
[sub_resource type="SphereShape3D" id="ball"]
[node name="Car" type="Node3D"]
[node name="Model" parent="." instance=ExtResource("1")]
[node name="Wheel_001" parent="Model" index="0"]
visible = false
[node name="Door" parent="Model" index="1"]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 7)
[node name="Mount" type="StaticBody3D" parent="Model/Roof"]
[node name="Lamp" type="CollisionShape3D" parent="Model/Roof/Mount"]
shape = SubResource("ball")
"""
    source = read_model(write(tmp_path, {"car.tscn": text, "car.gltf.import": "nodes/root_scale=2.0\n"}))
    assert part_bounds(source) == {"Door": [[0, 0, 7], [2, 4, 7]], "Roof": [[0, 0, 2], [2, 4, 2]]}
    assert shape_bounds(source) == {
        "Bumper": [[0, 0, 2], [2, 4, 2]],
        "Lamp": [[-0.5, -0.5, 1.5], [0.5, 0.5, 2.5]],
    }


def embedded(flags, data):
    return f"""{HEAD}[sub_resource type="ArrayMesh" id="m"]
_surfaces = [{{
"aabb": AABB(0, 0, 0, 1, 2, 0),
"format": {flags},
"index_data": PackedByteArray(0, 0, 2, 0, 1, 0),
"primitive": 3,
"vertex_count": 3,
"vertex_data": PackedByteArray("{base64.b64encode(data).decode()}")
}}]
[node name="Body" type="MeshInstance3D"]
mesh = SubResource("m")
"""


@pytest.mark.parametrize(
    ("flags", "data"),
    [
        (4099, np.pad(TRIANGLE, [(0, 0), (0, 1)]).tobytes()),
        (4099 | 1 << 35, TRIANGLE.tobytes() + bytes(12)),
        (
            4099 | 1 << 35 | 1 << 29,
            (65535 * (np.pad(TRIANGLE, [(0, 0), (0, 1)]) > 0)).astype("<u2").tobytes() + bytes(12),
        ),
    ],
    ids=["interleaved", "apart", "compressed"],
)
def test_an_embedded_mesh_is_read_in_each_layout(tmp_path, flags, data):
    mesh = read_model(write(tmp_path, {"car.tscn": embedded(flags, data)})).mesh
    assert sorted(mesh.vertices.tolist()) == sorted(TRIANGLE.tolist())


def test_a_vehicle_wheel_hangs_where_its_spring_holds_the_weight(tmp_path):
    text = f"""{HEAD}[sub_resource type="BoxMesh" id="m"]
[node name="Car" type="VehicleBody3D"]
[node name="Wheel" type="VehicleWheel3D" parent="."]
wheel_rest_length = 0.3
suspension_stiffness = 98.0
[node name="MeshInstance3D" type="MeshInstance3D" parent="Wheel"]
mesh = SubResource("m")
"""
    assert part_bounds(read_model(write(tmp_path, {"car.tscn": text})))["Wheel"][0] == [-0.5, -0.7, -0.5]


SELF = '[ext_resource type="PackedScene" path="car.tscn" id="1"]\n[node name="a" instance=ExtResource("1")]'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[gd_scene format=2]", "Godot 3"),
        (HEAD + '[node name="a" type="CollisionShape3D"]', "ignores 'a', as it has been given no shape"),
        (HEAD + SELF, "may include itself"),
        (HEAD + '[node name="a"]\nsize = Vector3(1, ', "damaged at line 3"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, text, words):
    with pytest.raises(GabaritesError, match=words):
        read_model(write(tmp_path, {"car.tscn": text}))


def test_mutated_files_give_a_model_or_our_error(tmp_path):
    assert check_mutations(write(tmp_path, PROJECT), 70) == {"model", "error"}
    assert check_mutations(write(tmp_path, {"a.tscn": embedded(4097, TRIANGLE.tobytes())}), 60) == {
        "model",
        "error",
    }
