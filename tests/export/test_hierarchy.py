"""An export is still the user's asset: its nodes, markers, materials, images and origin."""

import io
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
import yourdfpy
from PIL import Image
from pxr import Usd, UsdGeom
from scipy.spatial import cKDTree

import oracles
import stage
from export.engines import ENGINES, MIRRORED, UNREAL, Z_UP, glb_tree, in_mujoco, unity_objects
from export.test_engines import PIECES, reaches, vehicle
from export.test_formats import STANCES
from export.test_vehicles import parts_of
from gabarites import ModelLoader
from gabarites.cli.main import main
from gabarites.export.pipeline import Body
from gabarites.export.targets import TARGETS, export_folder
from gabarites.files import Permit

SEAT = (0.3, 1.0, 0.5)
PAINT = {
    "name": "paint",
    "alphaMode": "MASK",
    "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
    "extensions": {"KHR_materials_sheen": {"sheenColorFactor": [1, 0, 0]}},
}


def photograph(kind):
    stream = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)).save(
        stream, kind
    )
    return stream.getvalue()


def game_car(folder, kind="JPEG", body_name="body", **options):
    """A glTF in centimetres: a painted body, a door that opens, markers, fused wheels, and a collider."""
    hull, cabin, *wheels = parts_of("car").values()
    door = trimesh.creation.box(bounds=[(0, 0, -1), (0.05, 0.4, 0)])
    binary, accessors, views = bytearray(), [], []

    def accessor(rows):
        rows = np.asarray(rows, "<f4")
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": rows.nbytes})
        binary.extend(rows.tobytes())
        width = {1: "SCALAR"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        accessors.append(
            {"bufferView": len(accessors), "componentType": 5126, "count": len(rows), "type": width}
        )
        return len(accessors) - 1

    def mesh(parts):
        points = 100 * trimesh.util.concatenate(parts).triangles.reshape(-1, 3)
        attributes = {"POSITION": accessor(points), "TEXCOORD_0": accessor(points[:, :2] / 100)}
        return {"primitives": [{"attributes": attributes, "material": 0}]}

    opening = {"input": accessor([[0], [1]]), "output": accessor([[0, 0, 0, 1], [0, -0.6, 0, 0.8]])}
    tree = {
        "asset": {"version": "2.0", "copyright": "Someone"},
        "scenes": [{"nodes": [0, 5, 6]}],
        "nodes": [
            {"name": body_name, "mesh": 0, "children": [1, 3, 4]},
            {"name": "door", "mesh": 1, "translation": [55, 70, 100], "children": [2]},
            {"name": "handle", "translation": [5, 30, -90]},
            {"name": "seat", "translation": [100 * each for each in SEAT], "extras": {"driver": True}},
            {"name": "camera mount", "translation": [0, 150, 0]},
            {"name": "wheels", "mesh": 2},
            {"name": "UCX_body_01", "mesh": 0},
        ],
        "meshes": [mesh([hull, cabin]), mesh([door]), mesh(wheels)],
        "materials": [PAINT],
        "textures": [
            {"extensions": {"EXT_texture_webp": {"source": 0}}} if kind == "WEBP" else {"source": 0}
        ],
        "images": [{"uri": f"paint.{kind.lower()}"}],
        "animations": [
            {"samplers": [opening], "channels": [{"sampler": 0, "target": {"node": 1, "path": "rotation"}}]}
        ],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": "car.bin", "byteLength": len(binary)}],
    }
    (folder / "car.bin").write_bytes(binary)
    (folder / f"paint.{kind.lower()}").write_bytes(photograph(kind))
    (folder / "car.gltf").write_text(json.dumps(tree))
    loader = ModelLoader(shapes="box", units="cm", up="y", forward="z", **options)
    return loader.load_model_standard(folder / "car.gltf")


def export(model, target, folder, body=None):
    return export_folder(model, target, folder / "out", "car", Permit(), body).main


def parents_in(tree):
    above = {child: node["name"] for node in tree["nodes"] for child in node.get("children", [])}
    return {node["name"]: above.get(number) for number, node in enumerate(tree["nodes"])}


@pytest.mark.parametrize("kind", ["dynamic", "vehicle"])
@pytest.mark.parametrize("target", ["blender", "godot", "web"])
def test_a_gltf_keeps_its_nodes_materials_and_animations(tmp_path, target, kind):
    model = game_car(tmp_path, "WEBP")
    path = export(model, target, tmp_path, Body(kind))
    tree = glb_tree(path.with_suffix(".glb"))
    parents = parents_in(tree)
    assert [parents[name] for name in ("handle", "door", "seat")] == ["door", "body", "body"]
    assert "UCX_body_01" not in parents and tree["asset"]["copyright"] == "Someone"
    nodes = {node["name"]: node for node in tree["nodes"]}
    assert nodes["seat"]["extras"] == {"driver": True} and tree["materials"][0] == PAINT
    assert tree["nodes"][tree["animations"][0]["channels"][0]["target"]["node"]] is nodes["door"]
    assert path.with_suffix(".glb").read_bytes().count(photograph("WEBP")) == 1
    assert tree["extensionsRequired"] == ["EXT_texture_webp"]
    # Opened again it is the same mesh, though the wheels of a vehicle have been taken out of one.
    again = stage.triangles_of(ModelLoader().load_model_standard(path)).mean(axis=1)
    own = stage.triangles_of(model).mean(axis=1)
    assert len(again) == len(own) and cKDTree(own).query(again)[0].max() < 1e-3


def seat_in(target, path):
    """Where the marker is, on our axes."""
    match target:
        case "mujoco":
            _, data = in_mujoco(path)
            return Z_UP @ data.site("car_seat").xpos
        case "ros":
            return Z_UP @ yourdfpy.URDF.load(str(path), load_meshes=False).get_transform("seat")[:3, 3]
        case "gazebo":
            pose = ElementTree.parse(path).findtext("model/frame[@name='seat']/pose")
            return Z_UP @ np.array(pose.split()[:3], float)
        case "usd":
            stage = Usd.Stage.Open(str(path))
            assert stage.GetPrimAtPath("/car/mesh/body/door/handle")
            prim = UsdGeom.Xformable(stage.GetPrimAtPath("/car/mesh/body/seat"))
            return Z_UP @ prim.ComputeLocalToWorldTransform(0).ExtractTranslation()
        case "unity":
            objects, _ = unity_objects(path)
            (number,) = (number for number, (_, fields) in objects.items() if fields.get("m_Name") == "seat")
            return MIRRORED @ list(objects[number + 1][1]["m_LocalPosition"].values())
    graph = trimesh.load_scene(path.with_suffix(".glb")).graph
    return UNREAL @ graph["SOCKET_seat"][0][:3, 3] if target == "unreal" else graph["seat"][0][:3, 3]


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_has_the_markers_and_any_jpeg_that_it_reads(tmp_path, target):
    path = export(game_car(tmp_path), target, tmp_path)
    np.testing.assert_allclose(seat_in(target, path), SEAT, atol=1e-5)
    content = b"".join(each.read_bytes() for each in path.parent.rglob("*") if each.is_file())
    assert content.count(photograph("JPEG")) == (target != "mujoco")


def test_an_archive_keeps_its_images_and_a_lost_one_is_left_out(tmp_path):
    game_car(tmp_path)
    with zipfile.ZipFile(tmp_path / "car.zip", "w") as archive:
        for name in "car.gltf", "car.bin", "paint.jpeg":
            archive.write(tmp_path / name, name)
    packed = ModelLoader().load_model_standard(tmp_path / "car.zip")
    for target in "web", "unreal":
        assert photograph("JPEG") in export(packed, target, tmp_path / target).read_bytes()
    (tmp_path / "paint.jpeg").write_text("no picture, but a private note")
    path = export(ModelLoader().load_model_standard(tmp_path / "car.gltf"), "web", tmp_path)
    assert b"private" not in path.read_bytes() and "textures" not in glb_tree(path)


def test_only_the_chosen_parts_are_copied(tmp_path):
    path = export(game_car(tmp_path, only=["door"]), "web", tmp_path)
    assert parents_in(glb_tree(path)).keys() == {"car", "model", "body", "door", "handle"}
    np.testing.assert_allclose(trimesh.load_scene(path).extents, (0.05, 0.4, 1), atol=1e-5)


def test_an_obj_keeps_its_objects_and_groups(tmp_path):
    faces = "o body\ng roof\nf 1 2 3\ng floor\nf 1 2 4\no aerial\nf 1 3 4\n"
    (tmp_path / "car.obj").write_text(f"v 0 0 0\nv 2 0 0\nv 0 1 0\nv 0 0 4\n{faces}")
    model = ModelLoader().load_model_standard(tmp_path / "car.obj")
    parents = parents_in(glb_tree(export(model, "web", tmp_path)))
    assert parents == {"car": None, "body": "car", "roof": "body", "floor": "body", "aerial": "car"}
    assert "\ng roof\n" in export(model, "ros", tmp_path).with_suffix(".obj").read_text()


@pytest.mark.parametrize(
    "file",
    ["police/car_police.fbx", "pickup/meshes/pickup.dae", "converted/meshopt.glb", "converted/draco.glb"],
)
@pytest.mark.parametrize("target", ["godot", "web"])
def test_public_models_keep_their_named_nodes(tmp_path, shared, file, target):
    model = ModelLoader(shapes="box").load_model_standard(shared / "downloads" / file)
    path = export(model, target, tmp_path).with_suffix(".glb")
    names = {node.get("name") for node in glb_tree(path)["nodes"]}
    assert names >= {node.name for node in model.source.mesh.nodes} - {""} and len(names) > 2
    again = ModelLoader(up="y", forward="z", units="m").load_model_standard(path)
    own, found = (stage.triangles_of(each).mean(axis=1) for each in (model, again))
    assert len(found) == len(own) and cKDTree(own).query(found)[0].max() < 1e-3


@pytest.mark.parametrize("target", TARGETS)
def test_the_files_own_origin_can_be_kept(tmp_path, target):
    model = vehicle(tmp_path, "z_up_centimetres")
    usual = ENGINES[target](export(model, target, tmp_path / "usual"))
    found = ENGINES[target](export(model, target, tmp_path, Body(keeps_origin=True)))
    turn, _, _ = STANCES["z_up_centimetres"]
    shift = np.array([3, -2, 0.5]) @ turn.T  # as `vehicle` writes its file
    np.testing.assert_allclose(found.vertices.min(axis=0), (-0.9, 0, -2.2) + shift, atol=2e-4)
    expected = [
        reaches(corners + shift, radius) for corners, radius in map(oracles.corners_and_radius, PIECES)
    ]
    np.testing.assert_allclose([reaches(*piece) for piece in found.pieces], expected, atol=2e-3)
    if usual.mass:
        np.testing.assert_allclose(found.mass[1], usual.mass[1] + shift, atol=1e-5)


def test_a_tolerance_gives_as_many_pieces_as_in_fit(tmp_path, capsys):
    flags = ["builtin:pickup.obj", "--fit", "snug", "--shapes", "box", "--tolerance", "9", "--json"]
    assert main(["fit", *flags]) == 0
    fitted = json.loads(capsys.readouterr().out)
    assert main(["export", *flags, "--to", "web", "--body", "static", "-o", str(tmp_path)]) == 0
    assert (
        fitted["tolerance"]["met"]
        and json.loads(capsys.readouterr().out)["pieces"] == len(fitted["boxes"]) > 1
    )
    assert main(["export", *flags, "--pieces", "3", "--to", "web", "-o", str(tmp_path)]) == 2
