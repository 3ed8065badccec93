"""A GLB scene: each piece as a named, translucent mesh; and for an engine, the model with its materials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.mass import Mass
from gabarites.export.shapes import Shape
from gabarites.export.visuals.meshes import Visual
from gabarites.export.writers.glb.visuals import MeshWriter
from gabarites.formats.gltf.data import Json
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.late_imports import imported

_CAPSULE_FACETS = (24, 24)  # rings and segments
_PIECE_COLOUR = (0, 184, 140, 128)
_RIGID_BODIES = "KHR_physics_rigid_bodies"
_IMPLICIT_SHAPES = "KHR_implicit_shapes"


def glb_files(asset: Asset) -> Files:
    """Write the pieces as meshes. Beside the model's own mesh they are physics shapes too."""
    shapes = {f"{asset.name}_{shape.name}": shape for shape in asset.shapes}
    return Files(_glb(asset, shapes, has_physics=not asset.is_collider_alone))


def unreal_files(asset: Asset) -> Files:
    """Write a GLB for Unreal, which finds collision meshes by name, and each shape from their vertices."""
    shapes = {
        f"{_unreal_prefix(shape)}_{asset.stem}_{number:02}": shape
        for number, shape in enumerate(asset.shapes, 1)
    }
    return Files(_glb(replace(asset, name=asset.stem), shapes, is_baked=True))


def mesh_glb(asset: Asset, visuals: Sequence[Visual]) -> bytes:
    """Write some of an asset's visuals as a GLB that holds one mesh and nothing else."""
    return _glb(replace(asset, name="mesh", visuals=tuple(visuals), vehicle=None), {})


def _unreal_prefix(shape: Shape) -> str:
    match shape.piece:
        case Capsule():
            return "UCP" if shape.length else "USP"
        case Box():
            return "UBX"
        case Hull():
            return "UCX"


def _glb(
    asset: Asset, shapes: Mapping[str, Shape], has_physics: bool = False, is_baked: bool = False
) -> bytes:
    """Write the visuals, and the shapes under the given names. Baked shapes have their pose applied."""
    trimesh = imported("trimesh")
    material = trimesh.visual.material.PBRMaterial(
        "gabarites", baseColorFactor=_PIECE_COLOUR, metallicFactor=0.0, alphaMode="BLEND"
    )
    scene = trimesh.Scene(metadata={"mesh_file": asset.mesh_file, "mesh_scale": asset.mesh_scale})
    for name, shape in shapes.items():
        mesh = _mesh_of(shape)
        pose = np.eye(4)
        pose[:3, :3] = shape.rotation
        pose[:3, 3] = shape.centre
        if has_physics:  # glTF's capsule lies along Y
            mesh.vertices = mesh.vertices @ shape.rotation.T @ shape.rotation_along_y
            pose[:3, :3] = shape.rotation_along_y
        if is_baked:
            mesh.apply_transform(pose)
            pose = np.eye(4)
        mesh.visual = trimesh.visual.TextureVisuals(material=material)
        scene.add_geometry(mesh, node_name=name, geom_name=name, transform=pose)

    def complete(buffers: dict[Any, bytes], tree: Json) -> None:
        tree["asset"]["generator"] = asset.note
        if not asset.is_collider_alone:
            _add_model(tree, MeshWriter(tree, buffers, asset.images), asset)
        if has_physics:
            _add_physics(tree, shapes, asset.mass)

    return trimesh.exchange.gltf.export_glb(scene, include_normals=True, buffer_postprocessor=complete)


def _mesh_of(shape: Shape) -> Any:
    """Return a piece as a trimesh mesh in its local frame, with its exact size as metadata."""
    trimesh = imported("trimesh")
    if isinstance(shape.piece, Capsule):
        # Made at radius 1, since trimesh drops the faces that it finds too small.
        mesh = trimesh.creation.capsule(shape.length / shape.piece.radius, 1.0, _CAPSULE_FACETS)
        mesh.apply_scale(shape.piece.radius)
        mesh.metadata = {"radius": shape.piece.radius, "length": shape.length}
        return mesh
    mesh = trimesh.Trimesh(*shape.mesh, process=False)
    mesh.unmerge_vertices()
    mesh.metadata = {"size": shape.piece.size.tolist()} if isinstance(shape.piece, Box) else {}
    return mesh


def _add_model(tree: Json, meshes: MeshWriter, asset: Asset) -> None:
    """List the model's node, the pieces' and any wheels', in that order, all at the top of the scene."""
    pieces = [node for node in tree["nodes"] if "mesh" in node]
    model = {"name": asset.name, "mesh": meshes.add(asset.name, asset.visuals)}
    wheels = [
        {
            "name": f"{asset.name}_{wheel.name}",
            "mesh": meshes.add(f"{asset.name}_{wheel.name}", asset.wheel_visuals[wheel.name]),
            "translation": wheel.hub.tolist(),
            "extras": {"radius": wheel.radius, "width": wheel.width, "steers": wheel.steers},
        }
        for wheel in asset.wheels
    ]
    tree["nodes"] = [model, *pieces, *wheels]
    tree["scenes"][0]["nodes"] = list(range(len(tree["nodes"])))


def _add_physics(tree: Json, shapes: Mapping[str, Shape], mass: Mass | None) -> None:
    """Make the first node, which is the model, a rigid body and the parent of all the others."""
    model = tree["nodes"][0]
    model["children"] = list(range(1, len(tree["nodes"])))
    tree["scenes"][0]["nodes"] = [0]
    if mass:
        motion = {
            "mass": mass.kilograms,
            "centerOfMass": mass.centre.tolist(),
            "inertiaDiagonal": mass.inertia.tolist(),
        }
        model["extensions"] = {_RIGID_BODIES: {"motion": motion}}
    implicit_shapes: list[Json] = []
    for index, node in enumerate(tree["nodes"][1 : 1 + len(shapes)], 1):
        implicit = _implicit_shape(shapes[node["name"]])
        if implicit:
            geometry = {"shape": len(implicit_shapes)}
            implicit_shapes.append(implicit)
        else:
            geometry = {"node": index, "convexHull": True}
        node["extensions"] = {_RIGID_BODIES: {"collider": {"geometry": geometry}}}
    tree["extensionsUsed"] = [*tree.get("extensionsUsed", ()), _RIGID_BODIES]
    if implicit_shapes:
        tree["extensionsUsed"].append(_IMPLICIT_SHAPES)
        tree["extensions"] = {_IMPLICIT_SHAPES: {"shapes": implicit_shapes}}


def _implicit_shape(shape: Shape) -> Json | None:
    """Describe a piece by its sizes, or return None for a hull, which only its mesh describes."""
    match shape.piece:
        case Capsule(radius=radius) if shape.length:
            sizes = {"height": shape.length, "radiusTop": radius, "radiusBottom": radius}
            return {"type": "capsule", "capsule": sizes}
        case Capsule(radius=radius):
            return {"type": "sphere", "sphere": {"radius": radius}}
        case Box(size=size):
            return {"type": "box", "box": {"size": size.tolist()}}
        case Hull():
            return None
