"""A jointed model's export: links and joints for the simulators, and a node for each link elsewhere."""

import subprocess
from shutil import which

import mujoco
import numpy as np
import pytest
import trimesh
import yourdfpy
from pxr import Usd, UsdGeom
from scipy.spatial import cKDTree

import lorries
import oracles
import stage
from export.engines import Z_UP, glb_tree, in_mujoco, read_usd, read_web, unity_objects
from export.test_hierarchy import game_car, parents_in
from gabarites import ModelLoader
from gabarites.export.pipeline import Body
from gabarites.export.targets import export_collider, export_folder, load_for_export
from gabarites.files import Permit
from gabarites.loading.options import LoadOptions

SIMULATORS = ["mujoco", "gazebo", "ros", "godot"]
STEERING = np.radians(15)
DOOR = {"name": "door", "parts": ["door"], "kind": "hinge", "origin": (55, 70, 100), "axis": (0, -1, 0)}


def export(model, target, folder, body=None):
    return export_folder(model, target, folder / "out", "car", Permit(), body)


def steady_bend(radius):
    """The degrees between the lorry and a trailer that does not slip, when its rear axle runs on a circle."""
    return np.degrees(
        np.arcsin(lorries.REACH / np.hypot(radius, lorries.AHEAD)) - np.arctan2(lorries.AHEAD, radius)
    )


def bounds_of(pieces):
    corners = np.vstack([oracles.corners_and_radius(piece)[0] for piece in pieces])
    return corners.min(axis=0), corners.max(axis=0)


def test_a_lorry_pulls_its_trailer_round_a_corner_in_mujoco(tmp_path):
    model, data = in_mujoco(export(lorries.model("lorry"), "mujoco", tmp_path, Body("vehicle", 20_000)).main)
    assert [model.actuator(row).name for row in range(model.nu)] == ["steer", "drive"]
    assert model.body_mass.sum() == pytest.approx(20_000)
    mujoco.mj_step(model, data, 750)
    assert np.abs(data.qpos[:3]).max() < 0.01 and data.body("car").xmat[8] > np.cos(np.radians(0.3))
    while data.time < 20:
        speed = data.qvel[:3] @ data.body("car").xmat.reshape(3, 3)[:, 0]
        data.ctrl = STEERING, 4 - speed
        mujoco.mj_step(model, data, 10)
        assert all("tyre" in model.geom(row).name for row in data.contact.geom.max(axis=1))
    radius = speed / data.qvel[5]
    assert radius == pytest.approx(lorries.WHEELBASE / np.tan(STEERING), rel=0.15)
    assert -np.degrees(data.joint("hitch").qpos[0]) == pytest.approx(steady_bend(radius), abs=2)


@pytest.mark.parametrize("kind", ["static", "dynamic", "vehicle"])
def test_in_mujoco_a_joint_stays_where_it_is_told(tmp_path, kind):
    model, data = in_mujoco(export(lorries.model("van"), "mujoco", tmp_path, Body(kind)).main)
    for wanted in {"left_door": 0, "fork": 0}, {"left_door": 1, "fork": 1.2}:
        for share in np.linspace(0, 1.5, 75).clip(max=1):
            for name, value in wanted.items():
                data.actuator(name).ctrl = share * value
            mujoco.mj_step(model, data, 10)
        for name, value in (wanted | {"tip": 0, "flag": 0}).items():
            assert data.joint(name).qpos[0] == pytest.approx(value, abs=0.005)
        assert data.body("car").xmat[8] > np.cos(np.radians(1))


@pytest.mark.parametrize("target", SIMULATORS)
@pytest.mark.parametrize(("name", "kind"), [("lorry", "vehicle"), ("van", "dynamic"), ("van", "static")])
def test_an_export_opens_again_with_its_joints(tmp_path, target, name, kind):
    model = lorries.model(name)
    result = export(model, target, tmp_path, Body(kind))
    again = ModelLoader(forward="z" if target == "godot" else "x").load_model_standard(result.main)
    assert not result.remarks and len(again.joints) == len(model.joints)
    joints = {joint.name: (joint, link) for joint, link in zip(again.joints, again.links[1:])}
    for own, link in zip(model.joints, model.links[1:]):
        joint, found = joints[own.name.replace(" ", "_")]
        assert (joint.kind, joint.rest, found.collides) == (own.kind, 0, link.collides)
        assert (joint.parent == 0) == (own.parent == 0) and joint.limits == pytest.approx(own.limits)
        np.testing.assert_allclose([joint.origin, joint.axis], [own.origin, own.axis], atol=0.002)
        np.testing.assert_allclose(found.model.mesh.bounds, link.model.mesh.bounds, atol=0.002)
        if kind != "vehicle":
            pieces = (each.model.gabarites.pieces for each in (found, link))
            np.testing.assert_allclose(*map(bounds_of, pieces), atol=0.002)
    assert [len(each.model.wheels) for each in again.links] == [
        len(each.model.wheels) for each in model.links
    ]


def test_ros_reads_the_lorry(tmp_path):
    path = export(lorries.model("lorry"), "ros", tmp_path, Body("vehicle")).main
    urdf = yourdfpy.URDF.load(str(path), load_meshes=False)
    assert urdf.validate()
    urdf.update_cfg({"hitch": np.pi / 2})
    kingpin, hub = (Z_UP @ urdf.get_transform(name)[:3, 3] for name in ("trailer", "trailer_wheel_rear_left"))
    np.testing.assert_allclose(hub - kingpin, (-lorries.REACH, 0.5 - lorries.HEIGHT, -1.05), atol=0.002)
    if which("check_urdf"):
        subprocess.run(["check_urdf", path], check=True, capture_output=True)


@pytest.mark.parametrize("target", ["mujoco", "godot", "web"])
def test_a_posed_door_of_a_plain_mesh_is_exported_where_it_rests(tmp_path, target):
    model = game_car(tmp_path, links=[DOOR | {"limits": (0, 80)}], joint={"door": 30})
    result = export(model, target, tmp_path)
    again = ModelLoader(up="y" if target != "mujoco" else None).load_model_standard(result.main)
    own, found = (stage.triangles_of(each).reshape(-1, 3) for each in (model, again))
    middles = ((each.min(axis=0) + each.max(axis=0)) / 2 for each in (own, found))
    assert cKDTree(found).query(own - np.subtract(*middles))[0].max() < 1e-3
    if target == "web":
        assert "held still" in result.remarks[-1]
        assert parents_in(glb_tree(result.main))["handle"] == "door"
    else:
        assert "30 degrees, which is 0 there" in result.remarks[-1]
        assert again.joints[0].limits == pytest.approx((-30, 50))


def test_a_trailer_is_straight_in_a_vehicle(tmp_path):
    bent = ModelLoader(forward="x", joint={"hitch": 40}).load_model_standard(
        lorries.written("lorry", tmp_path)
    )
    result = export(bent, "mujoco", tmp_path, Body("vehicle"))
    _, data = in_mujoco(result.main)
    assert "not posed" in result.remarks[0]
    assert data.body("car_trailer_wheel_rear_left").xpos[1] == pytest.approx(1.05, abs=0.002)
    assert "will not follow" in export(bent, "web", tmp_path / "web", Body("vehicle")).remarks[-1]


def test_a_lorry_in_one_mesh_is_given_its_hitch(tmp_path):
    boxes = [
        [(-1.2, 1, 4.2), (1.2, 3.2, 6.3)],
        [(-0.5, 0.6, 0.7), (0.5, 1, 6)],
        [(-1.2, 1.2, -6.4), (1.2, 3.9, 3.5)],
    ]
    hubs = [np.array([x, 0.5, z]) for z in (5, 1.4, -3, -4.3) for x in (1.05, -1.05)]
    tyres = [trimesh.creation.cylinder(0.5, segment=hub + np.outer((-1, 1), (0.15, 0, 0))) for hub in hubs]
    trimesh.Scene([trimesh.creation.box(bounds=each) for each in boxes] + tyres).export(
        tmp_path / "lorry.glb"
    )
    flags = LoadOptions.of(forward="z", fit="enclose", shapes="box", pieces=1)
    assert not load_for_export(tmp_path / "lorry.glb", flags, Body()).joints
    model = load_for_export(tmp_path / "lorry.glb", flags, Body("vehicle"))
    assert len(model.warnings) == 1 and "given a hitch" in model.warnings[0]
    engine, _ = in_mujoco(export(model, "mujoco", tmp_path, Body("vehicle")).main)
    assert (engine.body_parentid == engine.joint("hitch").bodyid).sum() == 4
    assert sum(engine.joint(row).name.endswith("steering") for row in range(engine.njnt)) == 2


def test_a_speck_that_an_export_stands_on_is_no_wheel(tmp_path):
    text = lorries.box("body", "4 2 1", "0 0 1") + lorries.box("arm", "0.2 0.2 0.9", "0 0 -0.45")
    text += lorries.joint("arm", "body", "arm", "2 0 1", "0 1 0", "revolute", (-1, 1))
    text += lorries.box("end", "0.001 0.001 0.001", "0 0 0")
    text += lorries.joint("end", "arm", "end", "0 0 -1", "0 1 0", "revolute", (-1, 1))
    (tmp_path / "digger.urdf").write_text(f'<robot name="digger">{text}</robot>')
    path = export(ModelLoader().load_model_standard(tmp_path / "digger.urdf"), "ros", tmp_path).main
    assert [joint.name for joint in ModelLoader().load_model_standard(path).joints] == ["arm", "end"]


def tip_in(target, path):
    """The names of the nodes above the fork tip's piece, and where the middle of that is."""
    if target == "usd":
        read_usd(path)  # which runs the validators
        opened = Usd.Stage.Open(str(path))
        (prim,) = (each for each in opened.Traverse() if each.GetName() == "prong")
        middle = UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0).ExtractTranslation()
        return str(prim.GetPath()).split("/")[-2:0:-1], Z_UP @ middle
    if target == "unity":
        objects, _ = unity_objects(path)
        (number,) = (number + 1 for number, (_, fields) in objects.items() if fields.get("m_Name") == "prong")
        names, middle = [], np.zeros(3)
        while number:
            names.append(objects[number - 1][1]["m_Name"])
            middle += list(objects[number][1]["m_LocalPosition"].values())
            number = objects[number][1]["m_Father"]["fileID"]
        return names[1:], middle * (-1, 1, 1)
    parents = parents_in(glb_tree(path))
    (name,) = (name for name in parents if name == "car_prong" or name.startswith("UBX_car_tip_link_"))
    scene = trimesh.load_scene(path)
    pose, mesh = scene.graph[name]
    x, y, z = trimesh.transform_points(scene.geometry[mesh].bounds, pose).mean(axis=0)
    names = []
    while name := parents[name]:
        names.append(name.removeprefix("car_"))
    return names, (-z, y, x) if target == "unreal" else (x, y, z)


@pytest.mark.parametrize("target", ["blender", "unreal", "unity", "usd"])
def test_the_others_get_each_links_pieces_under_its_node(tmp_path, target):
    van = lorries.model("van")
    row = van.link_names.index("tip")
    names = ["prong" if each == row else "" for each in range(len(van.piece_links))]
    path = export(van.with_pieces(van.gabarites.pieces, names), target, tmp_path).main
    above, middle = tip_in(target, path)
    assert above == ["tip_link", "fork_link", "car"]
    np.testing.assert_allclose(middle, van.gabarites.pieces[row].center, atol=1e-5)


def test_the_web_and_a_collider_alone_are_one_body_as_it_rests(tmp_path):
    van = lorries.model("van")
    corners = np.vstack([corners for corners, _ in read_web(export(van, "web", tmp_path).main).pieces])
    assert corners[:, 2].max() == pytest.approx(bounds_of(van.gabarites.pieces)[1][2])
    alone = export_collider(van, "mjcf", tmp_path / "van.xml", Permit())
    assert in_mujoco(alone.main)[0].nbody == 2 and "held still" in alone.remarks[0]


def test_a_tolerance_fits_each_link_by_itself(tmp_path):
    flags = LoadOptions.of(forward="x", fit="enclose", shapes="box")
    model = load_for_export(lorries.written("van", tmp_path), flags, Body(tolerance=100))
    assert model.piece_links == (0, 1, 2, 3, 4)
    for link in model.links:
        np.testing.assert_allclose(bounds_of(link.model.gabarites.pieces), link.model.mesh.bounds, atol=0.15)
