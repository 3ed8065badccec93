"""Boxes and hulls, as each format's reader sees their corners."""

import json

import mujoco
import numpy as np
import pytest
import trimesh
from pxr import Usd, UsdGeom, UsdPhysics
from scipy.spatial.transform import Rotation

from export.readers import godot_sections
from export.test_formats import OFFSET, STANCES, car, exported
from gabarites import Box, Hull
from gabarites.export.storing import is_export
from gabarites.export.targets import FORMATS
from gabarites.geometry.pieces import CORNERS, core_of

PIECES = [
    Box(np.array([0.1, 0.5, -1]), Rotation.random(random_state=1).as_matrix(), np.array([0.3, 0.7, 1.9])),
    Box(np.array([0.0, 1, 1]), np.eye(3)[[2, 0, 1]], np.array([1, 0.2, 0.5])),
    Hull(np.array([[0.0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3], [0.9, 0.9, 0.9]])),
]


def in_json(path):
    export = json.loads(path.read_text())
    assert export["version"] == 2
    boxes = [box["center"] + (CORNERS * box["size"]) @ box["axes"] for box in export["boxes_in_metres"]]
    return boxes + [hull["vertices"] for hull in export["hulls_in_metres"]]


def in_mujoco(path):
    model = mujoco.MjModel.from_xml_path(str(path))
    mujoco.mj_kinematics(model, data := mujoco.MjData(model))
    owns = (
        model.mesh_vert if mesh >= 0 else 2 * CORNERS * size
        for mesh, size in zip(model.geom_dataid, model.geom_size)
    )
    return [
        centre + own @ turn.reshape(3, 3).T for own, centre, turn in zip(owns, data.geom_xpos, data.geom_xmat)
    ]


def in_usd(path):
    stage, found = Usd.Stage.Open(str(path)), []
    for prim in stage.GetDefaultPrim().GetChildren():
        assert prim.HasAPI(UsdPhysics.CollisionAPI)
        pose = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(Usd.TimeCode.Default()))
        own = (
            CORNERS * UsdGeom.Cube(prim).GetSizeAttr().Get()
            if prim.IsA(UsdGeom.Cube)
            else UsdGeom.Mesh(prim).GetPointsAttr().Get()
        )
        found.append(trimesh.transform_points(own, pose.T))
    return found


def in_godot(path):
    sections = godot_sections(path)
    for shape, node in zip(sections[1:4], sections[5:]):
        own = (
            CORNERS * shape["size"] if shape["type"] == "BoxShape3D" else np.reshape(shape["points"], (-1, 3))
        )
        yield own @ np.reshape(node["transform"][:9], (3, 3)).T + node["transform"][9:]


def in_glb(path):
    return [
        mesh.vertices
        for mesh in sorted(trimesh.load_scene(path).dump(), key=lambda mesh: mesh.metadata["name"])
    ]


READERS = {
    "json": in_json,
    "mjcf": in_mujoco,
    "urdf": in_mujoco,
    "usd": in_usd,
    "godot": in_godot,
    "glb": in_glb,
}


@pytest.mark.parametrize("stance", STANCES)
@pytest.mark.parametrize("format_name", FORMATS)
def test_their_corners_lie_on_the_mesh_in_metres(tmp_path, format_name, stance):
    model = car(tmp_path, stance).with_pieces(PIECES)
    for piece, found in zip(
        PIECES, READERS[format_name](exported(model, format_name, tmp_path)), strict=True
    ):
        apart = np.linalg.norm(
            core_of(piece)[0] @ STANCES[stance][0] + OFFSET - np.array(found)[:, None], axis=2
        )
        assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5
    assert all(map(is_export, tmp_path.glob("export*")))


@pytest.mark.parametrize("format_name", ["mjcf", "urdf"])
def test_flat_ones_still_load(tmp_path, format_name):
    flat = [Box(np.zeros(3), np.eye(3), np.array([1.0, 0, 1])), Hull(np.eye(3))]
    assert len(in_mujoco(exported(car(tmp_path).with_pieces(flat), format_name, tmp_path))) == 2
