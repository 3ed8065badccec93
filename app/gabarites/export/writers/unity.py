"""A Unity prefab: the model's own prefab as a child, and a turned child with a collider for each piece.

Unity mirrors X as it imports a mesh, so everything else is mirrored to match.
"""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from string import Template
from typing import NamedTuple

from gabarites.export.asset import Asset, Files
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, printable, quoted
from gabarites.export.vehicle import ACCELERATION, STEERING_LOCK, SprungWheel, Vehicle
from gabarites.export.writers.obj import hull_name, mesh_name, obj_files, wheel_name
from gabarites.geometry.arrays import affine
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats

_CLASS_IDS = {
    "GameObject": 1,
    "Transform": 4,
    "Rigidbody": 54,
    "MeshCollider": 64,
    "BoxCollider": 65,
    "MonoBehaviour": 114,
    "SphereCollider": 135,
    "CapsuleCollider": 136,
    "WheelCollider": 146,
    "PrefabInstance": 1001,
}
# File IDs within an imported model. Its .meta file fixes all but the first, which every model has.
_MODEL_PREFAB = 100100000
_MODEL_OBJECT = 100000
_MODEL_TRANSFORM = 400000
_MODEL_MESH = 4300000
_MESH_CLASS_ID = 43
_SCRIPT_CLASS = 11500000  # the file ID of the class within any script
# File IDs within the prefab. An object's transform has the next ID, and its other components follow.
_ROOT = 10
_IDS_AN_OBJECT = 10
_NOTHING = 0

_MIRROR = (-1, 1, 1)
_MIRROR_QUATERNION = (1, -1, -1, 1)
_Z_AXIS = 2

# Unity's own defaults for a tyre, as the slip and the grip at the peak of its curve and then at its end.
_FORWARD_FRICTION = (0.4, 1, 0.8, 0.5)
_SIDEWAYS_FRICTION = (0.2, 1, 0.5, 0.75)
_DAMPING_A_KILOGRAM = 0.0125  # of a wheel's spin; Unity's default wheel has 0.25 at 20 kg

SCRIPT_FILE = "ArrowKeys.cs"  # Unity wants the class's name

_SCRIPT = Template("""\
// Drives the vehicle with the arrow keys, and brakes with the space bar.
using UnityEngine;

// Each exported vehicle has a namespace of its own, so that several can share a project.
namespace $namespace
{
    public class ArrowKeys : MonoBehaviour
    {
        public float acceleration = ${acceleration}f;
        public float braking = 7f;
        public float steeringDegrees = ${degrees}f;
        public float steeringDegreesASecond = 90f;

        // These three lists are in the same order. A ratio is 0 for a wheel that does not steer.
        public WheelCollider[] wheels;
        public Transform[] meshes;
        public float[] steeringRatios;

        float steering;

        void FixedUpdate()
        {
            ReadKeys(out float throttle, out float right, out bool brakes);
            float step = steeringDegreesASecond * Time.fixedDeltaTime;
            steering = Mathf.MoveTowards(steering, right * steeringDegrees, step);
            float massAWheel = GetComponent<Rigidbody>().mass / wheels.Length;
            for (int i = 0; i < wheels.Length; i++)
            {
                WheelCollider wheel = wheels[i];
                wheel.steerAngle = steering * steeringRatios[i];
                wheel.motorTorque = brakes ? 0f : throttle * acceleration * massAWheel * wheel.radius;
                wheel.brakeTorque = brakes ? braking * massAWheel * wheel.radius : 0f;
            }
        }

        void Update()
        {
            for (int i = 0; i < wheels.Length; i++)
            {
                wheels[i].GetWorldPose(out Vector3 position, out Quaternion rotation);
                meshes[i].SetPositionAndRotation(position, rotation);
            }
        }

        static void ReadKeys(out float throttle, out float right, out bool brakes)
        {
#if ENABLE_LEGACY_INPUT_MANAGER || !ENABLE_INPUT_SYSTEM
            throttle = Input.GetAxisRaw("Vertical");
            right = Input.GetAxisRaw("Horizontal");
            brakes = Input.GetKey(KeyCode.Space);
#else
            var keys = UnityEngine.InputSystem.Keyboard.current;
            throttle = keys == null ? 0f : keys.upArrowKey.ReadValue() - keys.downArrowKey.ReadValue();
            right = keys == null ? 0f : keys.rightArrowKey.ReadValue() - keys.leftArrowKey.ReadValue();
            brakes = keys != null && keys.spaceKey.isPressed;
#endif
        }
    }
}
""")


class _Component(NamedTuple):
    """A component of a game object: its class in Unity, and its serialised fields."""

    kind: str
    fields: Mapping[str, object]


class _GameObject(NamedTuple):
    """An object of the prefab. Its pose is not mirrored yet, and `parent` is an object's ID."""

    file_id: int
    name: str
    parent: int | None
    components: list[_Component]
    position: Floats
    rotation: Floats

    @property
    def transform_id(self) -> int:
        return self.file_id + 1

    @property
    def first_component_id(self) -> int:
        return self.file_id + 2


def unity_files(asset: Asset) -> Files:
    """Write the prefab, its meshes, and the .meta files that fix the IDs by which it finds them."""
    files = obj_files(asset)
    meshes = {file: "" for link in asset.links if (file := mesh_name(asset, link))}
    meshes |= {wheel_name(asset, wheel): "" for wheel in asset.wheels}
    meshes |= {hull_name(asset, shape): shape.name for shape in asset.shapes if isinstance(shape.piece, Hull)}
    for file, mesh in meshes.items():
        files[f"{file}.meta"] = _model_meta(_guid(asset, file), mesh)
    if asset.vehicle:
        files |= _script_files(_guid(asset, SCRIPT_FILE))
    return Files(_prefab(asset), files)


def _prefab(asset: Asset) -> bytes:
    """Write the prefab: an object for each link, over its mesh, pieces, markers and wheels."""
    file_ids = count(_ROOT, _IDS_AN_OBJECT)
    objects: list[_GameObject] = []
    instances = []
    children = defaultdict[int | None, list[int]](list)

    def add(name: str, parent: int | None, *parts: _Component, pose: Floats) -> _GameObject:
        own = _GameObject(next(file_ids), name, parent, list(parts), pose[:3, 3], pose[:3, :3])
        objects.append(own)
        children[parent].append(own.file_id)
        return own

    def add_mesh(file: str, parent: int) -> None:
        children[parent].append(next(file_ids))
        instances.append(_instance(children[parent][-1], parent, _guid(asset, file)))

    holders: list[int] = []
    colliders = []
    pivots = []
    for link in asset.links:
        name, parent = (link.name, holders[link.joint.parent]) if link.joint else (asset.name, None)
        holder = add(name, parent, pose=affine(link.offset)).file_id
        holders.append(holder)
        if file := mesh_name(asset, link):
            add_mesh(file, holder)
        for shape in link.shapes:
            add(shape.name, holder, _collider(asset, shape), pose=affine(shape.centre, shape.rotation))
        for marker in link.drawing.markers:
            add(printable(marker.name), holder, pose=marker.pose)
        # A collider must stay still, so each wheel's mesh is in an object beside it, which the script moves.
        for wheel in link.wheels:
            assert asset.vehicle
            hub = affine(wheel.hub)
            collider = _wheel_collider(asset.vehicle, wheel)
            colliders.append(add(f"{wheel.name}_collider", holder, collider, pose=hub))
            pivots.append(add(wheel.name, holder, pose=hub))
            add_mesh(wheel_name(asset, wheel), pivots[-1].file_id)
    if asset.mass:
        objects[0].components.append(_rigidbody(asset.mass))
    if asset.vehicle:
        objects[0].components.append(_script(asset, asset.vehicle, colliders, pivots))
    header = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
    return "".join([header, *(_object(own, children[own.file_id]) for own in objects), *instances]).encode()


def _model_meta(guid: str, mesh: str) -> bytes:
    """Write a model's .meta file, which fixes the IDs of its root and of the mesh of this name, if any."""
    pinned = (
        f"  - first:\n      {_MESH_CLASS_ID}: {_MODEL_MESH}\n    second: {quoted(mesh)}\n" if mesh else ""
    )
    return f"""fileFormatVersion: 2
guid: {guid}
ModelImporter:
  serializedVersion: 21300
  internalIDToNameTable:
  - first:
      {_CLASS_IDS["GameObject"]}: {_MODEL_OBJECT}
    second: //RootNode
  - first:
      {_CLASS_IDS["Transform"]}: {_MODEL_TRANSFORM}
    second: //RootNode
{pinned}  externalObjects: {{}}
""".encode()


def _wheel_collider(vehicle: Vehicle, wheel: SprungWheel) -> _Component:
    """Describe a wheel's collider, whose centre is the top of its travel. At rest the hub is halfway down."""
    spring = {"spring": number(wheel.spring), "damper": number(wheel.damper), "targetPosition": 0.5}
    fields = {
        "m_Center": _vector((0, vehicle.sag, 0)),
        "m_Radius": number(wheel.radius),
        "m_SuspensionSpring": _nested(spring),
        "m_SuspensionDistance": number(2 * vehicle.sag),
        # The tyre's force acts near the centre of mass, so that the body rolls little.
        "m_ForceAppPointDistance": number(wheel.radius),
        "m_Mass": number(wheel.kilograms),
        "m_WheelDampingRate": number(_DAMPING_A_KILOGRAM * wheel.kilograms),
        "m_ForwardFriction": _friction_curve(_FORWARD_FRICTION),
        "m_SidewaysFriction": _friction_curve(_SIDEWAYS_FRICTION),
    }
    return _Component("WheelCollider", fields)


def _friction_curve(points: Sequence[float]) -> str:
    names = ("m_ExtremumSlip", "m_ExtremumValue", "m_AsymptoteSlip", "m_AsymptoteValue")
    return _nested({**dict(zip(names, points)), "m_Stiffness": 1})


def _script(
    asset: Asset, vehicle: Vehicle, colliders: Sequence[_GameObject], pivots: Sequence[_GameObject]
) -> _Component:
    """Describe the component that runs the script, with its references to the wheels."""
    ratios = [vehicle.steering_ratio(wheel) for wheel in vehicle.wheels]
    fields = {
        "m_Script": _link(_SCRIPT_CLASS, _guid(asset, SCRIPT_FILE)),
        "wheels": _listed(_link(each.first_component_id) for each in colliders),
        "meshes": _listed(_link(each.transform_id) for each in pivots),
        "steeringRatios": _listed(map(number, ratios)),
    }
    return _Component("MonoBehaviour", fields)


def _rigidbody(mass: Mass) -> _Component:
    fields = {
        "serializedVersion": 4,
        "m_Mass": number(mass.kilograms),
        "m_CenterOfMass": _vector(mass.centre * _MIRROR),
        "m_InertiaTensor": _vector(mass.inertia),
        "m_InertiaRotation": _vector((0, 0, 0, 1)),
        "m_ImplicitCom": 0,
        "m_ImplicitTensor": 0,
        "m_UseGravity": 1,
    }
    return _Component("Rigidbody", fields)


def _collider(asset: Asset, shape: Shape) -> _Component:
    match shape.piece:
        case Capsule(radius=radius) if shape.length:
            sizes = {"m_Radius": number(radius), "m_Height": number(shape.length + 2 * radius)}
            return _Component("CapsuleCollider", {**sizes, "m_Direction": _Z_AXIS})
        case Capsule(radius=radius):
            return _Component("SphereCollider", {"serializedVersion": 2, "m_Radius": number(radius)})
        case Box(size=size):
            return _Component("BoxCollider", {"serializedVersion": 2, "m_Size": _vector(size)})
        case Hull():
            mesh = _link(_MODEL_MESH, _guid(asset, hull_name(asset, shape)))
            return _Component("MeshCollider", {"serializedVersion": 4, "m_Convex": 1, "m_Mesh": mesh})


def _object(own: _GameObject, children: Sequence[int]) -> str:
    """Write a game object, its transform and its other components."""
    component_ids = range(own.first_component_id, own.first_component_id + len(own.components))
    documents = [
        _document(
            "GameObject",
            own.file_id,
            serializedVersion=6,
            m_Component=_listed(f"component: {_link(each)}" for each in (own.transform_id, *component_ids)),
            m_Name=quoted(own.name),
            m_IsActive=1,
        ),
        _document(
            "Transform",
            own.transform_id,
            m_GameObject=_link(own.file_id),
            m_LocalRotation=_vector(rotation_of(own.rotation) * _MIRROR_QUATERNION),
            m_LocalPosition=_vector(own.position * _MIRROR),
            m_LocalScale=_vector((1, 1, 1)),
            m_Children=_listed(_link(child + 1) for child in children),
            m_Father=_link(_NOTHING if own.parent is None else own.parent + 1),
        ),
    ]
    for file_id, (kind, fields) in zip(component_ids, own.components):
        documents.append(_document(kind, file_id, m_GameObject=_link(own.file_id), m_Enabled=1, **fields))
    return "".join(documents)


def _instance(file_id: int, parent: int, guid: str) -> str:
    """Write an instance of an imported model, and the stand-in for its transform that its parent lists."""
    instance = _document(
        "PrefabInstance",
        file_id,
        serializedVersion=2,
        m_Modification=_nested({"m_TransformParent": _link(parent + 1), "m_Modifications": "[]"}),
        m_SourcePrefab=_link(_MODEL_PREFAB, guid),
    )
    transform = _document(
        "Transform",
        f"{file_id + 1} stripped",
        m_CorrespondingSourceObject=_link(_MODEL_TRANSFORM, guid),
        m_PrefabInstance=_link(file_id),
    )
    return instance + transform


def _document(kind: str, anchor: object, **fields: object) -> str:
    """Write one YAML document of the prefab."""
    lines = "".join(f"  {key}: {value}\n" for key, value in fields.items()).replace(": \n", ":\n")
    return f"--- !u!{_CLASS_IDS[kind]} &{anchor}\n{kind}:\n{lines}"


def _listed(items: Iterable[str]) -> str:
    """Write the value of a field that is a list."""
    return "".join(f"\n  - {item}" for item in items) or "[]"


def _nested(fields: Mapping[str, object]) -> str:
    """Write the value of a field that has fields of its own."""
    return "".join(f"\n    {key}: {value}" for key, value in fields.items())


def _link(file_id: int, guid: str | None = None) -> str:
    """Refer to an object in the prefab, or in the imported file that has this GUID."""
    return f"{{fileID: {file_id}, guid: {guid}, type: 3}}" if guid else f"{{fileID: {file_id}}}"


def _vector(values: Iterable[float]) -> str:
    return "{" + ", ".join(f"{name}: {value + 0.0:.9f}" for name, value in zip("xyzw", values)) + "}"


def _guid(asset: Asset, file: str) -> str:
    """Return a file's GUID. It is the same at every export, so scenes that use the prefab keep it."""
    return hashlib.sha256(f"{asset.name}/{asset.mesh_file}/{file}".encode()).hexdigest()[:32]


def _script_files(guid: str) -> dict[str, bytes]:
    """Write the script, and the .meta file that gives it this GUID."""
    script = _SCRIPT.substitute(
        namespace=f"Vehicle_{guid[:8]}",
        acceleration=f"{ACCELERATION:g}",
        degrees=f"{math.degrees(STEERING_LOCK):g}",
    )
    meta = f"fileFormatVersion: 2\nguid: {guid}\n"
    return {SCRIPT_FILE: script.encode(), f"{SCRIPT_FILE}.meta": meta.encode()}
