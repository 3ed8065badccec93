import json
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
import trimesh
from pxr import Usd, UsdGeom
from scipy.spatial.transform import Rotation

from export.readers import READERS, godot_sections
from gabarites import GabaritesError, ModelLoader, Scene
from gabarites.export.storing import is_export
from gabarites.export.targets import FORMATS, export_collider
from gabarites.files import Permit
from loading.vehicles import CAR, write_obj
from oracles import capsule_rows
from stage import capsules_of

# In the standing frame: along and against each axis, slanted, and a sphere.
CAPSULES = np.array(
    [
        [-0.4, 0.5, -1.6, -0.4, 0.5, 1.6, 0.45],
        [0.4, 0.5, 1.6, 0.4, 0.5, -1.6, 0.4],
        [0.6, 0.4, 1.9, -0.6, 0.4, 1.9, 0.3],
        [0, 1.2, -2, 0, 0.3, -2, 0.2],
        [-0.3, 0.8, 0.9, 0.2, 1.1, -0.7, 0.35],
        [0.1, 1.3, -0.2, 0.1, 1.3, -0.2, 0.25],
    ]
)
OFFSET = np.array([3.0, -2.0, 0.5])
# The rows of a turn are where the standing X, Y and Z lie in the file.
STANCES = {
    "y_up_metres": (np.eye(3), 1.0, {"up": "y", "forward": "z", "units": "m"}),
    "z_up_centimetres": (np.eye(3)[[1, 2, 0]], 0.01, {"up": "z", "forward": "x", "units": "cm"}),
}
ODD_NAMES = ["a\"b<c>&d'e", 'x\\"]\n[node --> \x1b', "Жигули 車.v2", "2cv", "world", "caf\udce9\uffff"]


def car(folder, stance="y_up_metres", name="car"):
    turn, scale, options = STANCES[stance]
    path = write_obj(folder / f"{name}.obj", CAR, lambda vertices: (vertices @ turn + OFFSET) / scale)
    return ModelLoader(**options).load_model_standard(path).with_pieces(capsules_of(CAPSULES))


def on_the_mesh(stance):
    ends = CAPSULES[:, :6].reshape(-1, 3) @ STANCES[stance][0] + OFFSET
    return np.column_stack([ends.reshape(-1, 6), CAPSULES[:, 6]])


def exported(model, format_name, folder, name="export"):
    path = folder / (name + FORMATS[format_name].suffix)
    export_collider(model, format_name, path, Permit(force=True))
    return path


def assert_same_capsules(found, expected, within):
    assert len(found) == len(expected)
    for row, wanted in zip(np.array(found), expected):
        off = min(np.abs(row[order] - wanted).max() for order in ([*range(7)], [3, 4, 5, 0, 1, 2, 6]))
        assert off < within, (row, wanted)


@pytest.mark.parametrize("stance", STANCES)
@pytest.mark.parametrize("format_name", FORMATS)
def test_reads_back_on_the_mesh_in_metres(tmp_path, format_name, stance):
    path = exported(car(tmp_path, stance), format_name, tmp_path)
    rows, scale = READERS[format_name](path)
    assert_same_capsules(rows, on_the_mesh(stance), 1e-6 if format_name == "glb" else 1e-9)
    assert scale == STANCES[stance][1]
    assert is_export(path)


@pytest.mark.parametrize(("stance", "axis"), list(zip(STANCES, "YZ")))
def test_usd_states_the_up_axis(tmp_path, stance, axis):
    stage = Usd.Stage.Open(str(exported(car(tmp_path, stance), "usd", tmp_path)))
    assert stage.HasAuthoredMetadata("upAxis") and UsdGeom.GetStageUpAxis(stage) == axis


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_radius_of_zero_still_loads(tmp_path, format_name):
    capsules = CAPSULES.copy()
    capsules[4, 6] = 0
    rows, _ = READERS[format_name](
        exported(car(tmp_path).with_pieces(capsules_of(capsules)), format_name, tmp_path)
    )
    assert 0 <= rows[4][6] < 2e-6


def test_json_still_gives_all_that_version_1_gave(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample = json.loads(Path(__file__).with_name("version_1.json").read_text())
    export = json.loads(exported(car(Path(), "z_up_centimetres"), "json", tmp_path).read_text())
    for key in ("version", "file", "metres_per_unit", "up", "forward", "warnings"):
        assert export[key] == sample[key]
    for key, unit in (("capsules", 0.01), ("capsules_in_metres", 1)):
        for document in (export, sample):
            rows = [[*each["a"], *each["b"], each["radius"]] for each in document[key]]
            np.testing.assert_allclose(np.multiply(rows, unit), on_the_mesh("z_up_centimetres"), atol=1e-9)


@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
@pytest.mark.parametrize("format_name", FORMATS)
def test_odd_names_break_no_file(tmp_path, format_name, name):
    model = replace(car(tmp_path), name=name, path=tmp_path / f"{name}.obj")
    rows, _ = READERS[format_name](exported(model, format_name, tmp_path))
    assert_same_capsules(rows, on_the_mesh("y_up_metres"), 1e-6)


def test_odd_names_stay_text(tmp_path):
    name = "Жук \"<a>&'b' --> ]\n"
    model = replace(car(tmp_path), name=name, path=tmp_path / f"{name}.obj")
    paths = {format_name: exported(model, format_name, tmp_path) for format_name in FORMATS}
    text = name.replace("\n", "\\n")
    assert ElementTree.parse(paths["mjcf"]).find("worldbody/body").get("name") == text
    assert ElementTree.parse(paths["urdf"]).getroot().get("name") == text
    stage = Usd.Stage.Open(str(paths["usd"]))
    assert stage.GetDefaultPrim().GetMetadata("displayName") == text
    body = next(section for section in godot_sections(paths["godot"]) if section["tag"] == "node")
    assert (body["name"], body["metadata/mesh_file"]) == (text.replace('"', "_"), f"{text}.obj")
    assert set(trimesh.load_scene(paths["glb"]).geometry) == {f"{text}_capsule_{n}" for n in range(6)}


def test_mujoco_finds_the_same_collisions(tmp_path):
    models = [car(tmp_path, stance, stance) for stance in STANCES]
    fitted = ModelLoader(fit="snug", capsules=4).build_gabarites_from_draw_jobs(models[0].draw_jobs)
    models[0] = models[0].with_pieces(capsules_of(capsule_rows(fitted)))
    includes = "".join(f'<include file="{exported(m, "mjcf", tmp_path, m.name).name}"/>' for m in models)
    (tmp_path / "both.xml").write_text(f"<mujoco>{includes}</mujoco>")
    world = mujoco.MjModel.from_xml_path(str(tmp_path / "both.xml"))
    data, scene, random, hits = mujoco.MjData(world), Scene(None), np.random.default_rng(0), 0
    for model in models:
        scene.add(model)
    for _ in range(500):
        positions, rotations = random.uniform(-2, 2, (2, 3)), Rotation.from_quat(random.normal(size=(2, 4)))
        scene.set_poses(positions, rotations.as_quat())
        for index, (turn, _, _) in enumerate(STANCES.values()):
            attitude = rotations[index] * Rotation.from_matrix(turn)
            pose = [*(positions[index] - attitude.apply(OFFSET)), *attitude.as_quat(scalar_first=True)]
            data.qpos[7 * index : 7 * index + 7] = pose
        mujoco.mj_kinematics(world, data)
        mujoco.mj_collision(world, data)
        contacts = scene.check_collisions()
        assert len(contacts.pairs) == (data.ncon > 0)
        if data.ncon:
            hits += 1
            assert contacts.depth[0] == pytest.approx(-data.contact.dist.min(), abs=1e-9)
    assert 100 < hits < 400


@pytest.mark.parametrize("target", ["car.obj", "car.mtl", "sub/../car.obj", "link.json", "hard.json"])
def test_never_replaces_what_the_model_was_read_from(tmp_path, target):
    path = write_obj(tmp_path / "car.obj", CAR)
    path.write_text("mtllib car.mtl\nusemtl red\n" + path.read_text())
    (tmp_path / "car.mtl").write_text("newmtl red\nKd 1 0 0\n")
    (tmp_path / "hard.json").hardlink_to(path)
    if target == "link.json":
        if sys.platform == "win32":
            pytest.skip("symbolic links need a privilege")
        (tmp_path / target).symlink_to("car.mtl")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(GabaritesError, match="would replace the input"):
        export_collider(
            ModelLoader().load_model_standard(path), "json", tmp_path / target, Permit(force=True)
        )
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_failed_write_leaves_the_old_export_whole(tmp_path, monkeypatch):
    model = car(tmp_path)
    exported(model, "usd", tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(GabaritesError, match="No space left"):
        exported(model.with_pieces(capsules_of(CAPSULES[:1])), "usd", tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(GabaritesError, match=r"format must be one of json, .*'fbx'"):
        export_collider(car(tmp_path), "fbx", tmp_path / "car.fbx", Permit(force=True))
