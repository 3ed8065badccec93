"""GLB: each piece as a named, translucent mesh; and for an engine, the model with its materials."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gabarites.export.body import Mass
from gabarites.export.collider import Collider, Shape
from gabarites.export.writers.glb_visuals import add_model
from gabarites.formats.gltf.data import Json
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.late_imports import imported

_RINGS, _SEGMENTS = 24, 24
_COLOUR = (0, 184, 140, 128)
_PHYSICS, _SHAPES = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"


def glb_file(collider: Collider) -> bytes:
    """With a body, the pieces are physics shapes too."""
    return _glb(
        collider,
        {f"{collider.name}_{shape.name}": shape for shape in collider.shapes},
        has_physics=collider.body is not None,
    )


def mesh_glb(collider: Collider) -> dict[str, bytes]:
    return {f"{collider.stem}.glb": _glb(replace(collider, name="mesh"), {})}


def unreal_glb(collider: Collider) -> bytes:
    """Unreal finds a mesh's collision by name, and works each shape out from its vertices."""

    def prefix(shape: Shape) -> str:
        return {Capsule: "UCP" if shape.length else "USP", Box: "UBX", Hull: "UCX"}[type(shape.piece)]

    shapes = {
        f"{prefix(shape)}_{collider.stem}_{number:02}": shape
        for number, shape in enumerate(collider.shapes, 1)
    }
    return _glb(replace(collider, name=collider.stem), shapes, is_baked=True)


def _glb(
    collider: Collider, shapes: Mapping[str, Shape], has_physics: bool = False, is_baked: bool = False
) -> bytes:
    trimesh = imported("trimesh")
    material = trimesh.visual.material.PBRMaterial(
        "gabarites", baseColorFactor=_COLOUR, metallicFactor=0.0, alphaMode="BLEND"
    )
    scene = trimesh.Scene(metadata={"mesh_file": collider.mesh_file, "mesh_scale": collider.mesh_scale})
    for name, shape in shapes.items():
        mesh, pose = _mesh_of(shape), np.eye(4)
        pose[:3, :3], pose[:3, 3] = shape.turn, shape.centre
        if has_physics:  # glTF's capsule lies along Y
            mesh.vertices, pose[:3, :3] = (
                mesh.vertices @ shape.turn.T @ shape.turn_along_y,
                shape.turn_along_y,
            )
        if is_baked:
            mesh, pose = mesh.apply_transform(pose), np.eye(4)
        mesh.visual = trimesh.visual.TextureVisuals(material=material)
        scene.add_geometry(mesh, node_name=name, geom_name=name, transform=pose)

    def finish(buffers: dict[Any, bytes], tree: Json) -> None:
        tree["asset"]["generator"] = collider.note
        if collider.body:
            nodes = [node for node in tree["nodes"] if "mesh" in node]
            mesh = add_model(tree, buffers, collider.name, collider.body)
            tree["nodes"], tree["scenes"][0]["nodes"] = (
                [{"name": collider.name, "mesh": mesh}, *nodes],
                list(range(len(nodes) + 1)),
            )
        if has_physics:
            _add_physics(tree, shapes, collider.mass)

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, buffer_postprocessor=finish)


def _mesh_of(shape: Shape) -> Any:
    trimesh = imported("trimesh")
    if isinstance(shape.piece, Capsule):
        # Made at radius 1, since trimesh drops the faces that it finds too small.
        mesh = trimesh.creation.capsule(shape.length / shape.piece.radius, 1.0, (_RINGS, _SEGMENTS))
        mesh.apply_scale(shape.piece.radius)
        mesh.metadata = {"radius": shape.piece.radius, "length": shape.length}
        return mesh
    mesh = trimesh.Trimesh(*shape.mesh, process=False)
    mesh.unmerge_vertices()
    mesh.metadata = {"size": shape.piece.size.tolist()} if isinstance(shape.piece, Box) else {}
    return mesh


def _add_physics(tree: Json, shapes: Mapping[str, Shape], mass: Mass | None) -> None:
    """The first node, which is the model, becomes the parent of the others."""
    (model, *nodes), implicit = tree["nodes"], list[Json]()
    model["children"], tree["scenes"][0]["nodes"] = list(range(1, len(nodes) + 1)), [0]
    if mass:
        motion = {
            "mass": mass.kilograms,
            "centerOfMass": mass.centre.tolist(),
            "inertiaDiagonal": mass.inertia.tolist(),
        }
        model["extensions"] = {_PHYSICS: {"motion": motion}}
    for row, node in enumerate(nodes, 1):
        shape, geometry = shapes[node["name"]], {"shape": len(implicit)}
        match shape.piece:
            case Capsule(radius=radius) if shape.length:
                implicit.append(
                    {
                        "type": "capsule",
                        "capsule": {"height": shape.length, "radiusTop": radius, "radiusBottom": radius},
                    }
                )
            case Capsule(radius=radius):
                implicit.append({"type": "sphere", "sphere": {"radius": radius}})
            case Box(size=size):
                implicit.append({"type": "box", "box": {"size": size.tolist()}})
            case Hull():
                geometry = {"node": row, "convexHull": True}
        node["extensions"] = {_PHYSICS: {"collider": {"geometry": geometry}}}
    tree["extensionsUsed"] = [*tree.get("extensionsUsed", ()), _PHYSICS, *[_SHAPES] * bool(implicit)]
    if implicit:
        tree["extensions"] = {_SHAPES: {"shapes": implicit}}
