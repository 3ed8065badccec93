"""Opens an export's folder as its engine would.

A reader gives what it found in the standing frame, by way of the engine's own conventions: the mesh's
vertices, each piece as the corners of a core and a radius, and the mass with its centre and inertia, or None.
"""

import io
import json
import re
import struct
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np
import trimesh
import yaml
import yourdfpy
from pxr import Usd, UsdGeom, UsdPhysics, UsdValidation
from scipy.spatial.transform import Rotation

from export.readers import godot_sections
from oracles import CORNERS

# Columns: where an engine's X, Y and Z lie in the standing frame.
Y_UP, Z_UP, MIRRORED = np.eye(3), np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]]), np.diag([-1, 1, 1])
# Unreal swaps glTF's Y and Z, and its vehicles face +X.
UNREAL = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]])


class Found(NamedTuple):
    vertices: np.ndarray
    pieces: list
    mass: tuple | None
    textures: int

    def standing(self, axes):
        mass = self.mass and (self.mass[0], axes @ self.mass[1], np.abs(axes) @ self.mass[2])
        return Found(
            self.vertices @ axes.T, [(corners @ axes.T, r) for corners, r in self.pieces], mass, self.textures
        )


def piece(centre, turn, *, size=None, points=None, radius=0.0, length=0.0, axis=2):
    own = (
        points
        if points is not None
        else CORNERS * size
        if size is not None
        else np.outer((-0.5, 0.5), np.eye(3)[axis]) * length
    )
    return own @ np.transpose(turn) + centre, radius


def mesh_of(path):
    """Its vertices, and how many of its materials have an image."""
    parts = trimesh.load_scene(path).dump()
    materials = [getattr(part.visual, "material", None) for part in parts]
    images = [getattr(each, "image", None) or getattr(each, "baseColorTexture", None) for each in materials]
    return np.vstack([part.vertices for part in parts]), sum(
        bool(image) and image.width > 2 for image in images
    )


def in_mujoco(path):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    model = spec.compile()
    mujoco.mj_forward(model, data := mujoco.MjData(model))
    return model, data


def shoved_in_mujoco(path):
    """The most degrees of tilt, and metres of rise or fall, after a push sideways at 1 m/s."""
    (model, data), tilts, rises = in_mujoco(path), [], []
    start, data.qvel[1] = data.qpos[2], 1.0
    while data.time < 3:
        mujoco.mj_step(model, data)
        tilts.append(np.degrees(np.arccos(min(data.xmat[1, 8], 1))))
        rises.append(abs(data.qpos[2] - start))
    return max(tilts), max(rises)


def read_mujoco(path):
    (model, data), seen, pieces = in_mujoco(path), [], []
    for geom in map(model.geom, range(1, model.ngeom)):
        centre, turn = data.geom_xpos[geom.id] - data.xpos[1], data.geom_xmat[geom.id].reshape(3, 3)
        if geom.type == mujoco.mjtGeom.mjGEOM_MESH.value:
            points = model.mesh_vert[model.mesh_vertadr[geom.dataid[0]] :][
                : model.mesh_vertnum[geom.dataid[0]]
            ]
            (pieces if geom.contype else seen).append(piece(centre, turn, points=points))
        elif geom.type == mujoco.mjtGeom.mjGEOM_BOX.value:
            pieces.append(piece(centre, turn, size=2 * geom.size))
        else:
            pieces.append(piece(centre, turn, radius=geom.size[0], length=2 * geom.size[1]))
    mass = (model.body_mass[1], model.body_ipos[1], model.body_inertia[1]) if model.njnt else None
    return Found(np.vstack([points for points, _ in seen]), pieces, mass, model.ntex).standing(Z_UP)


def read_ros(path):
    urdf, pieces = (
        yourdfpy.URDF.load(str(path), build_collision_scene_graph=True, load_collision_meshes=True),
        [],
    )
    assert urdf.validate() and ElementTree.parse(path).getroot().get("version") == "1.0"
    link = urdf.link_map["base_link"]
    for collision in link.collisions:
        shape, place = collision.geometry, (collision.origin[:3, 3], collision.origin[:3, :3])
        if shape.cylinder:
            pieces.append(piece(*place, radius=shape.cylinder.radius, length=shape.cylinder.length))
        elif shape.sphere and re.search("_[ab]$", collision.name):  # the caps of the cylinder before
            assert (
                np.abs(pieces[-1][0] - place[0]).max(axis=1).min() < 1e-9
                and shape.sphere.radius == pieces[-1][1]
            )
        elif shape.sphere:
            pieces.append(piece(*place, radius=shape.sphere.radius))
        else:
            points = shape.mesh and mesh_of(path.parent / shape.mesh.filename)[0]
            pieces.append(piece(*place, size=shape.box and shape.box.size, points=points))
    mass = link.inertial.mass, link.inertial.origin[:3, 3], link.inertial.inertia.diagonal()
    vertices, textures = mesh_of(path.parent / link.visuals[0].geometry.mesh.filename)
    return Found(vertices, pieces, None if urdf.robot.joints else mass, textures).standing(Z_UP)


def read_gazebo(path):
    def numbers(element, tag):
        return None if element.find(tag) is None else np.array(element.findtext(tag).split(), float)

    assert ElementTree.parse(path.with_name("model.config")).findtext("sdf") == path.name
    link, pieces, mass = ElementTree.parse(path).find("model/link"), [], None
    for collision in link.iter("collision"):
        (shape,), pose = collision.find("geometry"), numbers(collision, "pose")
        points = mesh_of(path.parent / shape.findtext("uri"))[0] if shape.tag == "mesh" else None
        sizes = {name: float(shape.findtext(name, 0)) for name in ("radius", "length")}
        pieces.append(
            piece(
                pose[:3],
                Rotation.from_euler("xyz", pose[3:]).as_matrix(),
                size=numbers(shape, "size"),
                points=points,
                **sizes,
            )
        )
    if ElementTree.parse(path).findtext("model/static") == "false":
        inertia = [float(link.findtext(f"inertial/inertia/{name}")) for name in ("ixx", "iyy", "izz")]
        mass = float(link.findtext("inertial/mass")), numbers(link, "inertial/pose")[:3], inertia
    vertices, textures = mesh_of(path.parent / link.findtext("visual/geometry/mesh/uri"))
    return Found(vertices, pieces, mass, textures).standing(Z_UP)


def read_usd(path):
    stage, registry, seen, pieces = Usd.Stage.Open(str(path)), UsdValidation.ValidationRegistry(), [], []
    # usd-core has no shader definitions of its own to hold ours to.
    validators = [each for each in registry.GetOrLoadAllValidators() if "Sdr" not in each.GetMetadata().name]
    assert [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)] == []
    assert UsdGeom.GetStageUpAxis(stage) == "Z" and UsdGeom.GetStageMetersPerUnit(stage) == 1
    for prim in filter(lambda each: each.IsA(UsdGeom.Gprim), stage.Traverse()):
        pose, value = (
            np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0)).T,
            lambda name, prim=prim: prim.GetAttribute(name).Get(),
        )
        points = np.array(value("points")) if prim.IsA(UsdGeom.Mesh) else None
        sizes = {"size": value("size"), "radius": value("radius") or 0.0, "length": value("height")}
        (pieces if prim.HasAPI(UsdPhysics.CollisionAPI) else seen).append(
            piece(pose[:3, 3], pose[:3, :3], points=points, **sizes)
        )
    root, files = (
        stage.GetDefaultPrim(),
        (prim.GetAttribute("inputs:file") for prim in stage.Traverse() if prim.GetName() == "colour"),
    )
    mass = tuple(
        np.array(root.GetAttribute(f"physics:{name}").Get())
        for name in ("mass", "centerOfMass", "diagonalInertia")
    )
    textures = sum(bool(file.Get().resolvedPath) for file in files)
    return Found(
        np.vstack([each for each, _ in seen]),
        pieces,
        mass if root.HasAPI(UsdPhysics.RigidBodyAPI) else None,
        textures,
    ).standing(Z_UP)


def glb_tree(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + int.from_bytes(content[12:16], "little")])


def glb_parts(path):
    """Its JSON; the vertices of each node in the world, by its index; and how many materials are textured."""
    content, tree = path.read_bytes(), glb_tree(path)
    # trimesh wants distinct names, so it is given a copy whose nodes are numbered.
    numbered = [node | {"name": str(number)} for number, node in enumerate(tree["nodes"])]
    text = json.dumps(tree | {"nodes": numbered}).encode()
    text += b" " * (-len(text) % 4)
    body = (
        struct.pack("<I", len(text)) + b"JSON" + text + content[20 + struct.unpack("<I", content[12:16])[0] :]
    )
    copy = io.BytesIO(b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body)
    scene, nodes = trimesh.load_scene(copy, "glb", merge_primitives=True), {}
    for node in scene.graph.nodes_geometry:
        pose, name = scene.graph[node]
        nodes[int(node)] = trimesh.transform_points(scene.geometry[name].vertices, pose)
    return tree, nodes, mesh_of(path)[1]


def drawn_under(tree, nodes, number, but=()):
    """The vertices of a node and of all below it, but for the children that are to be passed over."""
    node = tree["nodes"][number]
    below = [drawn_under(tree, nodes, child) for child in node.get("children", []) if child not in but]
    return np.vstack([nodes.get(number, np.zeros((0, 3))), *below])


def read_blender(path):
    (tree, nodes, textures), pieces = glb_parts(path), []
    model = tree["nodes"][0]
    children = [number for number in model["children"] if "extensions" in tree["nodes"][number]]
    for number in children:
        node = tree["nodes"][number]
        geometry = node["extensions"]["KHR_physics_rigid_bodies"]["collider"]["geometry"]
        pose = np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T
        if "shape" in geometry:
            entry = tree["extensions"]["KHR_implicit_shapes"]["shapes"][geometry["shape"]]
            own = entry[entry["type"]]
            radius = own.get("radiusTop", own.get("radius", 0.0))
            pieces.append(
                piece(
                    pose[:3, 3],
                    pose[:3, :3],
                    size=own.get("size"),
                    radius=radius,
                    length=own.get("height", 0),
                    axis=1,
                )
            )
        else:
            assert geometry == {"mesh": node["mesh"], "convexHull": True}
            pieces.append((nodes[number], 0.0))
        corners, radius = pieces[-1]  # the object that an artist sees is the same shape
        np.testing.assert_allclose(
            nodes[number].max(axis=0), corners.max(axis=0) + radius, atol=0.02 * radius + 1e-5
        )
    motion = model.get("extensions", {}).get("KHR_physics_rigid_bodies", {}).get("motion")
    mass = motion and (motion["mass"], motion["centerOfMass"], motion["inertiaDiagonal"])
    return Found(drawn_under(tree, nodes, 0, children), pieces, mass, textures).standing(Y_UP)


def read_unreal(path):
    """As Unreal does, from names and vertices alone: a capsule's tips are its two furthest vertices."""
    (tree, nodes, textures), pieces = glb_parts(path), []
    model, *others = (node["name"] for node in tree["nodes"])
    for number, name in enumerate(others, 1):
        kind, points = re.fullmatch(rf"(UCP|USP|UBX|UCX)_{model}_\d\d", name)[1], nodes[number]
        assert kind != "UBX" or len(np.unique(points.round(5), axis=0)) == 8
        if kind in ("UCP", "USP"):
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            tip = max(points - middle, key=np.linalg.norm)
            along = tip / np.linalg.norm(tip)
            radius = (
                np.linalg.norm(np.cross(points - middle, along), axis=1).max()
                if kind == "UCP"
                else np.linalg.norm(tip)
            )
            pieces.append((middle + np.outer((-1, 1), tip - radius * along), radius))
        else:
            pieces.append((points, 0.0))
    return Found(nodes[0], pieces, None, textures).standing(UNREAL)


def read_web(path):
    collider, pieces = json.loads(next(path.parent.glob("*.json")).read_text()), []
    for each in collider["pieces"]:
        sizes = {key: each[key] for key in ("size", "radius", "length") if key in each}
        turn = Rotation.from_quat(each["rotation"]).as_matrix()
        pieces.append(piece(each["position"], turn, points=each.get("vertices"), axis=1, **sizes))
    vertices, textures = mesh_of(path)
    return Found(vertices, pieces, collider["mass"] and tuple(collider["mass"].values()), textures).standing(
        Y_UP
    )


def read_godot(path):
    header, outside, *sections = godot_sections(path)
    shapes = {each["id"]: each for each in sections if each["tag"] == "sub_resource"}
    (body, mesh, *nodes), pieces = (each for each in sections if each["tag"] == "node"), []
    assert header["load_steps"] == len(shapes) + 2 and mesh["instance"] == [outside["id"]]
    for node in nodes:
        shape, (*basis, origin) = shapes[node["shape"][0]], np.reshape(node["transform"], (4, 3))
        radius, points = (
            shape.get("radius", 0.0),
            shape.get("points") and np.reshape(shape["points"], (-1, 3)),
        )
        pieces.append(
            piece(
                origin,
                basis,
                size=shape.get("size"),
                points=points,
                radius=radius,
                length=shape.get("height", 0) - 2 * radius,
                axis=1,
            )
        )
    mass = (body["mass"], body["center_of_mass"], body["inertia"]) if body["type"] == "RigidBody3D" else None
    vertices, textures = mesh_of(path.parent / outside["path"])
    return Found(vertices, pieces, mass, textures).standing(Y_UP)


def unity_objects(path):
    """The kind and fields of each object of a prefab by its ID, and a function that imports a linked mesh."""

    def imported(link):
        """Unity mirrors X."""
        meta = next(
            each
            for each in path.parent.glob("*.meta")
            if yaml.safe_load(each.read_text())["guid"] == link["guid"]
        )
        table = yaml.safe_load(meta.read_text())["ModelImporter"]["internalIDToNameTable"]
        pinned = [pair for entry in table for pair in entry["first"].items()]
        assert link["fileID"] == 100100000 or (43, link["fileID"]) in pinned  # the prefab, or a mesh
        vertices, textures = mesh_of(meta.with_suffix(""))
        return vertices * (-1, 1, 1), textures

    _, *documents = re.split(r"--- !u!\d+ &(\d+).*\n", path.read_text("utf-8"))
    objects = {
        int(number): next(iter(yaml.safe_load(text).items()))
        for number, text in zip(documents[::2], documents[1::2])
    }
    assert all(
        int(number) in (0, *objects) for number in re.findall(r"\{fileID: (\d+)\}", path.read_text("utf-8"))
    )
    return objects, imported


def read_unity(path):
    def vector(fields):
        return np.array(list(fields.values()), float)

    objects, imported = unity_objects(path)
    pieces, mass = [], None
    for kind, fields in objects.values():
        if kind == "PrefabInstance":
            vertices, textures = imported(fields["m_SourcePrefab"])
        elif kind == "Rigidbody":
            mass = fields["m_Mass"], vector(fields["m_CenterOfMass"]), vector(fields["m_InertiaTensor"])
        elif kind.endswith("Collider"):
            transform = objects[
                objects[fields["m_GameObject"]["fileID"]][1]["m_Component"][0]["component"]["fileID"]
            ][1]
            place = (
                vector(transform["m_LocalPosition"]),
                Rotation.from_quat(vector(transform["m_LocalRotation"])).as_matrix(),
            )
            radius, size = (
                float(fields.get("m_Radius", 0)),
                vector(fields["m_Size"]) if "m_Size" in fields else None,
            )
            points = imported(fields["m_Mesh"])[0] if "m_Mesh" in fields else None
            pieces.append(
                piece(
                    *place,
                    size=size,
                    points=points,
                    radius=radius,
                    length=fields.get("m_Height", 2 * radius) - 2 * radius,
                    axis=fields.get("m_Direction", 0),
                )
            )
    return Found(vertices, pieces, mass, textures).standing(MIRRORED)


ENGINES = {
    "godot": read_godot,
    "unity": read_unity,
    "unreal": read_unreal,
    "blender": read_blender,
    "web": read_web,
    "mujoco": read_mujoco,
    "gazebo": read_gazebo,
    "ros": read_ros,
    "usd": read_usd,
}
