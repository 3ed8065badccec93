"""Reads each export as its engine would. A reader gives rows of (a, b, radius), and the mesh's scale."""

import json
import re
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh
from pxr import Usd, UsdGeom, UsdPhysics


def row(centre, direction, length, radius):
    half = np.multiply(direction, length / 2)
    return [*(centre - half), *(centre + half), radius]


def read_json(path):
    export = json.loads(path.read_text())
    return [[*c["a"], *c["b"], c["radius"]] for c in export["capsules_in_metres"]], export["metres_per_unit"]


def in_mujoco(path):
    model = mujoco.MjModel.from_xml_string(path.read_text("utf-8"))
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    rows = []
    for kind, centre, turn, size in zip(model.geom_type, data.geom_xpos, data.geom_xmat, model.geom_size):
        is_capsule = kind == mujoco.mjtGeom.mjGEOM_CAPSULE.value
        assert is_capsule or kind == mujoco.mjtGeom.mjGEOM_SPHERE.value
        rows.append(row(centre, turn.reshape(3, 3)[:, 2], 2 * size[1] * is_capsule, size[0]))
    return rows, model


def read_mjcf(path):
    rows, model = in_mujoco(path)
    return rows, model.numeric_data[0]


def read_urdf(path):
    assert ElementTree.parse(path).getroot().get("version") == "1.1"
    return in_mujoco(path)[0], float(re.search(r"Scale the mesh by (\S+)", path.read_text("utf-8"))[1])


def read_usd(path):
    stage, rows = Usd.Stage.Open(str(path)), []
    assert UsdGeom.GetStageMetersPerUnit(stage) == 1
    for prim in stage.GetDefaultPrim().GetChildren():
        assert prim.IsA(UsdGeom.Capsule) and prim.HasAPI(UsdPhysics.CollisionAPI)
        capsule = UsdGeom.Capsule(prim)
        pose = np.array(capsule.ComputeLocalToWorldTransform(Usd.TimeCode.Default()))
        along = pose["XYZ".index(capsule.GetAxisAttr().Get()), :3]
        rows.append(row(pose[3, :3], along, capsule.GetHeightAttr().Get(), capsule.GetRadiusAttr().Get()))
        extent = UsdGeom.Boundable.ComputeExtentFromPlugins(capsule, Usd.TimeCode.Default())
        np.testing.assert_allclose(capsule.GetExtentAttr().Get(), extent, rtol=1e-6)
    return rows, stage.GetDefaultPrim().GetAttribute("gabarites:meshScale").Get()


def godot_sections(path):
    """Each is a dict of its tag, attributes and properties. Every line must parse."""
    value, sections = r'"(?:[^"\\]|\\["\\])*"|[-+.e\d]+|ExtResource\("\w+"\)', []
    for line in filter(None, path.read_text("utf-8").split("\n")):
        if heading := re.fullmatch(rf"\[(\w+)((?: \w+=(?:{value}))*)\]", line):
            pairs = re.findall(rf" (\w+)=({value})", heading[2])
            sections.append(
                {"tag": heading[1]}
                | {key: json.loads(re.sub(r"^ExtResource\((.*)\)$", r"[\1]", text)) for key, text in pairs}
            )
        else:
            key, text = re.fullmatch(r"([\w/]+) = (.*)", line).groups()
            call = re.fullmatch(
                r"(?:Transform3D|SubResource|ExtResource|Color|Vector3|PackedVector3Array)\((.*)\)", text
            )
            sections[-1][key] = json.loads(f"[{call[1]}]" if call else text)
    return sections


def read_godot(path):
    header, *sections = godot_sections(path)
    assert (header["tag"], header["format"]) == ("gd_scene", 3)
    shapes = {section["id"]: section for section in sections if section["type"] == "CapsuleShape3D"}
    body, *nodes = (section for section in sections if section["tag"] == "node")
    rows = []
    for node in nodes:
        assert (node["type"], node["parent"]) == ("CollisionShape3D", ".")
        shape, (*basis, origin) = shapes[node["shape"][0]], np.reshape(node["transform"], (4, 3))
        np.testing.assert_allclose(np.cross(basis[0], basis[1]), basis[2], atol=1e-12)
        rows.append(
            row(origin, np.array(basis)[:, 1], shape["height"] - 2 * shape["radius"], shape["radius"])
        )
    return rows, body["metadata/mesh_scale"]


def read_glb(path):
    """From the vertices alone."""
    scene, rows = trimesh.load_scene(path), []
    for node in sorted(scene.graph.nodes_geometry):
        pose, name = scene.graph[node]
        mesh = scene.geometry[name]
        assert mesh.is_volume
        radius = np.linalg.norm(mesh.vertices[:, :2], axis=1).max()
        centre = trimesh.transform_points([mesh.bounds.mean(axis=0)], pose)[0]
        rows.append(row(centre, pose[:3, 2], mesh.extents[2] - 2 * radius, radius))
    return rows, scene.metadata["mesh_scale"]


READERS = {
    "json": read_json,
    "mjcf": read_mjcf,
    "urdf": read_urdf,
    "usd": read_usd,
    "godot": read_godot,
    "glb": read_glb,
}
