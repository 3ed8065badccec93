"""A Unity prefab: the model's own prefab as a child, and a turned child with a collider for each piece.

Unity mirrors X as it imports a mesh, so the colliders are mirrored to match.
"""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.export.writers.obj import hull_name, mesh_files
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats

_CLASSES = {
    "GameObject": 1,
    "Transform": 4,
    "Rigidbody": 54,
    "MeshCollider": 64,
    "BoxCollider": 65,
    "SphereCollider": 135,
    "CapsuleCollider": 136,
    "PrefabInstance": 1001,
}
# Within an imported model. Its .meta file pins all but the first, which every model has.
_MODEL_PREFAB, _MODEL_OBJECT, _MODEL_TRANSFORM, _MODEL_MESH = 100100000, 100000, 400000, 4300000
_ROOT, _INSTANCE, _FIRST_PIECE = 10, 20, 30  # an object's transform and its third component follow it


def prefab_file(collider: Collider) -> bytes:
    model, mass = _guid(collider, f"{collider.stem}.obj"), collider.mass
    pieces = range(_FIRST_PIECE, _FIRST_PIECE + 10 * len(collider.shapes), 10)
    children = [_INSTANCE + 1, *(each + 1 for each in pieces)]
    body = mass and (
        "Rigidbody",
        {
            "serializedVersion": 4,
            "m_Mass": numbers([mass.kilograms]),
            "m_CenterOfMass": _vector(mass.centre * (-1, 1, 1)),
            "m_InertiaTensor": _vector(mass.inertia),
            "m_InertiaRotation": _vector((0, 0, 0, 1)),
            "m_ImplicitCom": 0,
            "m_ImplicitTensor": 0,
            "m_UseGravity": 1,
        },
    )
    parts = [
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n",
        _object(_ROOT, collider.name, np.zeros(3), np.eye(3), 0, children, body),
        _component(
            "PrefabInstance",
            _INSTANCE,
            serializedVersion=2,
            m_Modification=f"\n    m_TransformParent: {_link(_ROOT + 1)}\n    m_Modifications: []",
            m_SourcePrefab=_link(_MODEL_PREFAB, model),
        ),
        _component(
            "Transform",
            f"{_INSTANCE + 1} stripped",
            m_CorrespondingSourceObject=_link(_MODEL_TRANSFORM, model),
            m_PrefabInstance=_link(_INSTANCE),
        ),
    ]
    for number, shape in zip(pieces, collider.shapes):
        parts.append(
            _object(number, shape.name, shape.centre, shape.turn, _ROOT + 1, [], _collider(collider, shape))
        )
    return "".join(parts).encode()


def unity_files(collider: Collider) -> dict[str, bytes]:
    files = mesh_files(collider)
    meshes = {hull_name(collider, shape): shape.name for shape in collider.shapes} | {
        f"{collider.stem}.obj": "mesh"
    }
    for file in sorted(meshes.keys() & files.keys()):
        files[f"{file}.meta"] = f"""fileFormatVersion: 2
guid: {_guid(collider, file)}
ModelImporter:
  serializedVersion: 23
  fileIDToRecycleName:
    {_MODEL_OBJECT}: //RootNode
    {_MODEL_TRANSFORM}: //RootNode
    {_MODEL_MESH}: {meshes[file]}
""".encode()
    return files


def _collider(collider: Collider, shape: Shape) -> tuple[str, dict[str, object]]:
    match shape.piece:
        case Capsule(radius=radius) if shape.length:
            return "CapsuleCollider", {
                "m_Radius": numbers([radius]),
                "m_Height": numbers([shape.length + 2 * radius]),
                "m_Direction": 2,
            }
        case Capsule(radius=radius):
            return "SphereCollider", {"serializedVersion": 2, "m_Radius": numbers([radius])}
        case Box(size=size):
            return "BoxCollider", {"serializedVersion": 2, "m_Size": _vector(size)}
        case Hull():
            mesh = _link(_MODEL_MESH, _guid(collider, hull_name(collider, shape)))
            return "MeshCollider", {"serializedVersion": 4, "m_Convex": 1, "m_Mesh": mesh}


def _object(
    number: int,
    name: str,
    centre: Floats,
    turn: Floats,
    parent: int,
    children: list[int],
    third: tuple[str, Mapping[str, object]] | None,
) -> str:
    components = "".join(f"\n  - component: {_link(number + k)}" for k in (1, 2)[: 1 + bool(third)])
    return (
        _component(
            "GameObject",
            number,
            serializedVersion=6,
            m_Component=components,
            m_Name=quoted(name),
            m_IsActive=1,
        )
        + _component(
            "Transform",
            number + 1,
            m_GameObject=_link(number),
            m_LocalRotation=_vector(rotation_of(turn) * (1, -1, -1, 1)),
            m_LocalPosition=_vector(centre * (-1, 1, 1)),
            m_LocalScale=_vector((1, 1, 1)),
            m_Children="".join(f"\n  - {_link(child)}" for child in children) or "[]",
            m_Father=_link(parent),
        )
        + (
            _component(third[0], number + 2, m_GameObject=_link(number), m_Enabled=1, **third[1])
            if third
            else ""
        )
    )


def _component(kind: str, number: object, **fields: object) -> str:
    lines = "".join(f"  {key}: {value}\n" for key, value in fields.items()).replace(": \n", ":\n")
    return f"--- !u!{_CLASSES[kind]} &{number}\n{kind}:\n{lines}"


def _link(number: int, guid: str | None = None) -> str:
    return f"{{fileID: {number}, guid: {guid}, type: 3}}" if guid else f"{{fileID: {number}}}"


def _vector(values: Iterable[float]) -> str:
    return "{" + ", ".join(f"{name}: {value + 0.0:.9f}" for name, value in zip("xyzw", values)) + "}"


def _guid(collider: Collider, file: str) -> str:
    """The same at every export, so that scenes which use the prefab keep it."""
    return hashlib.sha256(f"{collider.name}/{collider.mesh_file}/{file}".encode()).hexdigest()[:32]
