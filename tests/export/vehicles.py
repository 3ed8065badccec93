"""Reads the wheels of an exported vehicle as its engine would place them, in the standing frame."""

import re
from typing import NamedTuple
from xml.etree import ElementTree

import mujoco
import numpy as np
import yaml
import yourdfpy
from gdtoolkit.parser import parser as gdscript
from pxr import Usd, UsdGeom

from export.engines import (
    MIRRORED,
    UNREAL,
    Y_UP,
    Z_UP,
    drawn_under,
    glb_parts,
    in_mujoco,
    mesh_of,
    read_usd,
    unity_objects,
)
from export.readers import godot_sections


class FoundWheel(NamedTuple):
    hub: np.ndarray
    radius: float
    steers: bool
    vertices: np.ndarray  # from the hub


class FoundVehicle(NamedTuple):
    body: np.ndarray  # its vertices
    wheels: list
    kilograms: float | None

    def standing(self, axes):
        wheels = [each._replace(hub=axes @ each.hub, vertices=each.vertices @ axes.T) for each in self.wheels]
        return FoundVehicle(self.body @ axes.T, wheels, self.kilograms)


def read_mujoco(path):
    model, data = in_mujoco(path)

    def drawn(body):
        parts = []
        for geom in np.flatnonzero((model.geom_bodyid == body) & (model.geom_contype == 0)):
            mesh = model.mesh(model.geom_dataid[geom])
            points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
            parts.append(
                points @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom] - data.xpos[body]
            )
        return np.vstack(parts)

    assert model.jnt_type[0] == mujoco.mjtJoint.mjJNT_FREE
    wheels = []
    for body in range(2, model.nbody):
        tyre = model.geom(model.body(body).name + "_tyre")
        wheels.append(FoundWheel(data.xpos[body], tyre.size[2], model.body_jntnum[body] == 3, drawn(body)))
    return FoundVehicle(drawn(1), wheels, model.body_mass.sum()).standing(Z_UP)


def check_plugin(plugin, joints):
    named = [each for each in plugin if each.tag.endswith("_joint")]
    assert {each.tag for each in named} == {
        f"{side}{use}_joint" for side in ("left", "right") for use in ("", "_steering")
    }
    assert {each.text for each in named} <= set(joints)


def read_ros(path):
    urdf = yourdfpy.URDF.load(str(path), load_meshes=False)
    assert urdf.validate()
    check_plugin(ElementTree.parse(path).find("gazebo/plugin"), urdf.joint_map)

    def drawn(link):
        return mesh_of(path.parent / urdf.link_map[link].visuals[0].geometry.mesh.filename)[0]

    kinds = {joint.child: joint.type for joint in urdf.robot.joints}
    wheels = []
    for joint in urdf.robot.joints:
        if joint.type == "continuous":
            (tyre,) = urdf.link_map[joint.child].collisions
            assert abs(tyre.origin[:3, 2] @ joint.axis) > 0.999
            hub = urdf.get_transform(joint.child, "base_link")[:3, 3]
            steers = kinds[joint.parent] == "revolute"
            wheels.append(FoundWheel(hub, tyre.geometry.cylinder.radius, steers, drawn(joint.child)))
    kilograms = sum(link.inertial.mass for link in urdf.robot.links)
    return FoundVehicle(drawn("base_link"), wheels, kilograms).standing(Z_UP)


def read_gazebo(path):
    model = ElementTree.parse(path).find("model")
    check_plugin(model.find("plugin"), [joint.get("name") for joint in model.iter("joint")])
    joints = {joint.findtext("child"): joint for joint in model.iter("joint")}

    def drawn(link):
        return mesh_of(path.parent / link.findtext("visual/geometry/mesh/uri"))[0]

    chassis, *links = model.iter("link")
    wheels = []
    for link in links:
        if link.find("visual") is not None:
            hub = np.array(link.findtext("pose").split()[:3], float)
            carrier = joints[link.get("name")].findtext("parent")
            radius = float(link.findtext("collision/geometry/cylinder/radius"))
            wheels.append(FoundWheel(hub, radius, joints[carrier].get("type") == "revolute", drawn(link)))
    kilograms = sum(float(mass.text) for mass in model.iter("mass"))
    return FoundVehicle(drawn(chassis), wheels, kilograms).standing(Z_UP)


def read_usd_vehicle(path):
    kilograms, _, _ = read_usd(path).mass  # which also runs the validators
    stage = Usd.Stage.Open(str(path))

    def drawn(parent):
        meshes = [UsdGeom.Mesh(each) for each in Usd.PrimRange(parent) if each.IsA(UsdGeom.Mesh)]
        return np.vstack([each.GetPointsAttr().Get() for each in meshes])

    wheels = []
    for prim in stage.GetDefaultPrim().GetChildren():
        if prim.HasAttribute("gabarites:radius"):
            hub = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(0).ExtractTranslation())
            radius, steers = (prim.GetAttribute(f"gabarites:{name}").Get() for name in ("radius", "steers"))
            wheels.append(FoundWheel(hub, radius, steers, drawn(prim)))
    return FoundVehicle(drawn(stage.GetDefaultPrim().GetChild("mesh")), wheels, kilograms).standing(Z_UP)


def read_glb(path):
    tree, nodes, _ = glb_parts(path)
    wheels = []
    for number, node in enumerate(tree["nodes"]):
        if "steers" in node.get("extras", {}):
            hub, extras = np.array(node["translation"]), node["extras"]
            wheels.append(
                FoundWheel(hub, extras["radius"], extras["steers"], drawn_under(tree, nodes, number) - hub)
            )
    others = [number for number, node in enumerate(tree["nodes"]) if node.keys() & {"extras", "extensions"}]
    return FoundVehicle(drawn_under(tree, nodes, 0, others), wheels, None)


def read_godot(path):
    """A spring pushes with stiffness x compression x the body's mass. The hub hangs from the node."""
    header, *sections = godot_sections(path)
    files = {each["id"]: path.parent / each["path"] for each in sections if each["tag"] == "ext_resource"}
    body, *nodes = (each for each in sections if each["tag"] == "node")
    assert body["type"] == "VehicleBody3D" and header["load_steps"] == len(sections) - len(nodes)
    gdscript.parse(files[body["script"][0]].read_text())
    drawn = {node["parent"]: mesh_of(files[node["instance"][0]])[0] for node in nodes if "instance" in node}
    springs = [node for node in nodes if node.get("type") == "VehicleWheel3D"]
    sag = 9.81 / sum(node["suspension_stiffness"] for node in springs)
    assert sum(node["suspension_max_force"] for node in springs) > 3 * 9.81 * body["mass"]
    wheels = []
    for node in springs:
        assert node["parent"] == "." and node["use_as_traction"]
        hub = np.array(node["transform"][9:]) - (0, node["wheel_rest_length"] - sag, 0)
        wheels.append(FoundWheel(hub, node["wheel_radius"], node["use_as_steering"], drawn[node["name"]]))
    return FoundVehicle(drawn["."], wheels, body["mass"]).standing(Y_UP)


def read_unity(path):
    """A WheelCollider's hub rests below its centre, by the part of its travel that the target leaves."""
    objects, imported = unity_objects(path)
    of_kind = dict(objects.values())
    script = of_kind["MonoBehaviour"]
    meta = yaml.safe_load(path.with_name("ArrowKeys.cs.meta").read_text())
    assert meta["guid"] == script["m_Script"]["guid"]
    lists = re.findall(r"public \w+\[\] (\w+);", path.with_name("ArrowKeys.cs").read_text())
    drawn = {
        fields["m_Modification"]["m_TransformParent"]["fileID"]: imported(fields["m_SourcePrefab"])[0]
        for kind, fields in objects.values()
        if kind == "PrefabInstance"
    }

    def target(link, kind):
        assert objects[link["fileID"]][0] == kind
        return objects[link["fileID"]][1]

    def vector(fields):
        return np.array(list(fields.values()), float)

    wheels = []
    for wheel, mesh, ratio in zip(*(script[name] for name in lists), strict=True):
        collider = target(wheel, "WheelCollider")
        place = target(
            target(collider["m_GameObject"], "GameObject")["m_Component"][0]["component"], "Transform"
        )
        hang = collider["m_SuspensionDistance"] * (1 - collider["m_SuspensionSpring"]["targetPosition"])
        hub = vector(place["m_LocalPosition"]) + vector(collider["m_Center"]) - (0, hang, 0)
        np.testing.assert_allclose(vector(target(mesh, "Transform")["m_LocalPosition"]), hub, atol=1e-6)
        wheels.append(FoundWheel(hub, collider["m_Radius"], bool(ratio), drawn.pop(mesh["fileID"])))
    (body,) = drawn.values()
    return FoundVehicle(body, wheels, of_kind["Rigidbody"]["m_Mass"]).standing(MIRRORED)


VEHICLES = {
    "godot": read_godot,
    "unity": read_unity,
    "unreal": lambda path: read_glb(path).standing(UNREAL),
    "blender": lambda path: read_glb(path).standing(Y_UP),
    "web": lambda path: read_glb(path).standing(Y_UP),
    "mujoco": read_mujoco,
    "gazebo": read_gazebo,
    "ros": read_ros,
    "usd": read_usd_vehicle,
}
