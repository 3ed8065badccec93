"""A Unity prefab: the model's own prefab as a child, and a turned child with a collider for each piece.

Unity mirrors X as it imports a mesh, so everything else is mirrored to match.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.mass import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import number, quoted
from gabarites.export.writers.obj import hull_name, mesh_name, obj_files
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats

_CLASS_IDS = {
    "GameObject": 1,
    "Transform": 4,
    "Rigidbody": 54,
    "MeshCollider": 64,
    "BoxCollider": 65,
    "SphereCollider": 135,
    "CapsuleCollider": 136,
    "PrefabInstance": 1001,
}
# File IDs within an imported model. Its .meta file pins all but the first, which every model has.
_MODEL_PREFAB = 100100000
_MODEL_OBJECT = 100000
_MODEL_TRANSFORM = 400000
_MODEL_MESH = 4300000
# File IDs within the prefab. An object's transform has the next ID, and its other components follow.
_ROOT = 10
_MODEL_INSTANCE = 20
_FIRST_CHILD = 30
_IDS_AN_OBJECT = 10
_NOTHING = 0

_MIRROR = (-1, 1, 1)
_MIRROR_QUATERNION = (1, -1, -1, 1)
_Z_AXIS = 2


class _Component(NamedTuple):
    kind: str
    fields: Mapping[str, object]


class _GameObject(NamedTuple):
    """An object of the prefab. Its pose is not mirrored yet, and `parent` and `children` are objects' IDs."""

    file_id: int
    name: str
    parent: int | None
    components: Sequence[_Component] = ()
    children: Sequence[int] = ()
    position: Floats = np.zeros(3)
    rotation: Floats = np.eye(3)


def unity_files(asset: Asset) -> Files:
    """Write the prefab, its meshes, and the .meta files that fix the IDs by which it finds them."""
    files = obj_files(asset)
    meshes = {mesh_name(asset): "mesh"}
    meshes |= {hull_name(asset, shape): shape.name for shape in asset.shapes if isinstance(shape.piece, Hull)}
    for file, mesh in meshes.items():
        files[f"{file}.meta"] = _model_meta(_guid(asset, file), mesh)
    return Files(_prefab(asset), files)


def _prefab(asset: Asset) -> bytes:
    children = []
    parts = []
    file_id = _FIRST_CHILD
    for shape in asset.shapes:
        collider = _collider(asset, shape)
        parts.append(
            _object(_GameObject(file_id, shape.name, _ROOT, [collider], (), shape.centre, shape.rotation))
        )
        children.append(file_id)
        file_id += _IDS_AN_OBJECT
    components = [_rigidbody(asset.mass)] if asset.mass else []
    root = _object(_GameObject(_ROOT, asset.name, None, components, [_MODEL_INSTANCE, *children]))
    model = _instance(_MODEL_INSTANCE, _ROOT, _guid(asset, mesh_name(asset)))
    return "".join(["%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n", root, model, *parts]).encode()


def _model_meta(guid: str, mesh: str) -> bytes:
    return f"""fileFormatVersion: 2
guid: {guid}
ModelImporter:
  serializedVersion: 23
  fileIDToRecycleName:
    {_MODEL_OBJECT}: //RootNode
    {_MODEL_TRANSFORM}: //RootNode
    {_MODEL_MESH}: {mesh}
""".encode()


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


def _object(own: _GameObject) -> str:
    """Write a game object, its transform and its other components."""
    transform_id = own.file_id + 1
    component_ids = range(transform_id + 1, transform_id + 1 + len(own.components))
    listed = "".join(f"\n  - component: {_link(each)}" for each in (transform_id, *component_ids))
    documents = [
        _document(
            "GameObject",
            own.file_id,
            serializedVersion=6,
            m_Component=listed,
            m_Name=quoted(own.name),
            m_IsActive=1,
        ),
        _document(
            "Transform",
            transform_id,
            m_GameObject=_link(own.file_id),
            m_LocalRotation=_vector(rotation_of(own.rotation) * _MIRROR_QUATERNION),
            m_LocalPosition=_vector(own.position * _MIRROR),
            m_LocalScale=_vector((1, 1, 1)),
            m_Children="".join(f"\n  - {_link(child + 1)}" for child in own.children) or "[]",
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
        m_Modification=f"\n    m_TransformParent: {_link(parent + 1)}\n    m_Modifications: []",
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


def _link(file_id: int, guid: str | None = None) -> str:
    """Refer to an object in the prefab, or in the imported file that has this GUID."""
    return f"{{fileID: {file_id}, guid: {guid}, type: 3}}" if guid else f"{{fileID: {file_id}}}"


def _vector(values: Iterable[float]) -> str:
    return "{" + ", ".join(f"{name}: {value + 0.0:.9f}" for name, value in zip("xyzw", values)) + "}"


def _guid(asset: Asset, file: str) -> str:
    """Return a file's GUID. It is the same at every export, so scenes that use the prefab keep it."""
    return hashlib.sha256(f"{asset.name}/{asset.mesh_file}/{file}".encode()).hexdigest()[:32]
