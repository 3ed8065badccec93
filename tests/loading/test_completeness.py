"""No result may rest on a model of which a part could not be read, and the viewer still opens it."""

from pathlib import Path

import pytest
import trimesh

from gabarites import GabaritesError, ModelLoader, Run, Scene
from gabarites.cli.main import main
from gabarites.scene.io.library import Library
from gabarites.workbench.notices import Notices
from gabarites.workbench.opening import open_stage
from gabarites.workbench.stage import Request

BOX = '<geometry><box size="4.4 1.8 1.4"/></geometry>'
ABSENT = '<geometry><mesh filename="absent.obj"/></geometry>'
BOTH = f"<visual>{BOX}</visual><collision>{BOX}</collision>"
SDF_BOX = "<geometry><box><size>4 2 1</size></box></geometry>"
SDF = (
    f'<sdf><model name="m"><link name="b"><collision name="c">{SDF_BOX}</collision></link>{{}}</model></sdf>'
)
MJCF = '<mujoco>{}<worldbody><body><geom type="box" size="2 1 .5"/>{}</body></worldbody></mujoco>'
GODOT = """[gd_scene format=3]
[ext_resource type="Resource" path="res://absent.tres" id="1"]
[sub_resource type="BoxShape3D" id="box"]
[node name="Car" type="StaticBody3D"]
[node name="Hull" type="CollisionShape3D" parent="."]
shape = SubResource("box")
"""


def urdf(shapes):
    return f'<robot name="r"><link name="b">{shapes}</link></robot>'


HALVES = {
    "half.urdf": urdf(f"{BOTH}<collision>{ABSENT}</collision>"),
    "none.urdf": urdf(f"<visual>{BOX}</visual><collision>{ABSENT}</collision>"),
    "kind.urdf": urdf(f"{BOTH}<collision><geometry><absent/></geometry></collision>"),
    "include.sdf": SDF.format("<include><uri>model://absent</uri></include>"),
    "include.xml": MJCF.format('<include file="absent.xml"/>', ""),
    "mesh.xml": MJCF.format('<asset><mesh file="absent.stl"/></asset>', '<geom type="mesh" mesh="absent"/>'),
    "shape.tscn": GODOT + '[node name="Cab" type="CollisionShape3D" parent="."]\nshape = ExtResource("1")',
    "scene.tscn": GODOT + '[node name="Cab" parent="." instance=ExtResource("1")]',
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def two_far_apart(name, text):
    Path(name).write_text(text)
    subject = f'[[subject]]\nmodel = "{name}"\n'
    Path("s.toml").write_text(f"version = 1\n{subject}{subject}position = [0, 0, 50]\n")


@pytest.mark.parametrize("name", HALVES)
def test_half_a_collider_gives_no_verdict(capsys, name):
    two_far_apart(name, HALVES[name])
    for command in (["check", "s.toml"], ["audit", name], ["resolve", "s.toml", "-o", "t.toml"]):
        assert main(command) == 2
        out, err = capsys.readouterr()
        assert not out and "absent" in err.splitlines()[-1]
    assert main(["inspect", name]) == 0


def test_half_a_collider_is_not_exported_or_queried_but_a_fit_to_the_whole_mesh_is():
    two_far_apart("half.urdf", HALVES["half.urdf"])
    assert main(["export", "half.urdf", "--to", "mujoco", "-o", "out"]) == 2 and not Path("out/half").exists()
    assert main(["check", "s.toml", "--fit", "classic"]) == 0
    scene = Scene.load("s.toml")
    model = scene.subjects[0].model
    Path("run.csv").write_text("time,id,x,y,heading\n0,a,0,0,0\n1,a,1,0,0\n0,b,0,9,0\n1,b,1,9,0\n")
    queries = (
        scene.check_collisions,
        scene.subjects[0].check_collisions,
        lambda: scene.step(0.1),
        lambda: scene.cast_ray((0, 9, 0), (0, -1, 0)),
        lambda: Scene().clearance(model, [(0, 0, 0)]),
        Run.load("run.csv", models={"*": model}).encounters,
    )
    for query in queries:
        with pytest.raises(GabaritesError, match=r"absent\.obj"):
            query()


def test_a_missing_visual_stops_only_what_rests_on_the_mesh():
    two_far_apart("van.urdf", urdf(f"{BOTH}<visual>{ABSENT}</visual>"))
    assert main(["check", "s.toml"]) == 0
    assert main(["check", "s.toml", "--exact"]) == main(["check", "s.toml", "--fit", "classic"]) == 2
    assert main(["audit", "van.urdf"]) == 2


def test_a_collider_from_another_file_must_be_whole_too():
    Path("half.urdf").write_text(HALVES["half.urdf"])
    trimesh.creation.box((4.4, 1.8, 1.4)).export("body.obj")
    scene = Scene()
    scene.add(ModelLoader(collider="half.urdf").load_model_standard("body.obj"))
    with pytest.raises(GabaritesError, match=r"absent\.obj"):
        scene.check_collisions()


@pytest.mark.parametrize("file", ["half.urdf", "s.toml"])
def test_the_viewer_still_opens_it(file):
    two_far_apart("half.urdf", HALVES["half.urdf"])
    stage = open_stage(Request((Path(file),)), Library(), Notices(), False)
    stage.scene.check_collisions()
    assert len(stage.scene) >= 2
