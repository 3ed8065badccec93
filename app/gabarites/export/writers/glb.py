"""A GLB scene: each piece as a named, translucent mesh; and for an engine, the model with its materials.

trimesh would split a mesh by material, and drop its clear coat, its samplers and its vertex colours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import plain
from gabarites.export.asset import Asset, Files
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.visuals import Visual, png_of
from gabarites.formats.gltf.data import Json
from gabarites.formats.material import Material, Pixels, to_linear
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.late_imports import imported

_CAPSULE_FACETS = (24, 24)  # rings and segments
_RIGID_BODIES = "KHR_physics_rigid_bodies"
_IMPLICIT_SHAPES = "KHR_implicit_shapes"

# OpenGL's constants, which glTF uses.
_UNSIGNED_INT = 5125
_FLOAT = 5126
_NEAREST = 9728
_LINEAR = 9729
_REPEAT = 10497
_CLAMP_TO_EDGE = 33071

_CLEARCOAT = "KHR_materials_clearcoat"


def glb_files(asset: Asset) -> Files:
    """Write the pieces as meshes. Beside the model's own mesh they are physics shapes too."""
    shapes = {f"{asset.name}_{shape.name}": shape for shape in asset.shapes}
    return Files(_glb(asset, shapes, has_physics=not asset.is_collider_alone))


def unreal_files(asset: Asset) -> Files:
    """Write a GLB for Unreal, which finds collision meshes by name, and each shape from their vertices."""
    shapes = {
        f"{_unreal_prefix(shape)}_{asset.stem}_{number:02}": shape
        for number, shape in enumerate(asset.shapes)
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
        *colour, opacity = shape.rgba
        material = trimesh.visual.material.PBRMaterial(
            shape.name, baseColorFactor=[*to_linear(colour), opacity], metallicFactor=0.0, alphaMode="BLEND"
        )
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


class MeshWriter:
    """Adds meshes to the tree that trimesh is exporting. `buffers` holds its buffer views, in order."""

    def __init__(self, tree: Json, buffers: dict[Any, bytes], images: Mapping[str, Pixels]) -> None:
        self._tree = tree
        self._buffers = buffers
        self._images = images
        self._image_indices: dict[str, int] = {}

    def add(self, name: str, visuals: Sequence[Visual]) -> int:
        """Add one mesh with a primitive for each visual, and return its index."""
        if any(visual.pbr.coat for visual in visuals):
            self._tree["extensionsUsed"] = [_CLEARCOAT]
        return self._append("meshes", {"name": name, "primitives": list(map(self._primitive, visuals))})

    def _primitive(self, visual: Visual) -> Json:
        job = visual.job
        attributes = {"POSITION": self._accessor(job.vertices), "NORMAL": self._accessor(job.normals)}
        if job.uvs is not None:
            attributes["TEXCOORD_0"] = self._accessor(job.uvs * (1, -1) + (0, 1))  # glTF's v runs down
        if job.colours is not None:
            attributes["COLOR_0"] = self._accessor(to_linear(job.colours))
        textures = {use: self._texture(file, job.material) for use, file in visual.images.items()}
        material = self._append("materials", _material(visual, textures))
        return {"attributes": attributes, "indices": self._accessor(job.faces.ravel()), "material": material}

    def _texture(self, file: str, material: Material) -> Json:
        """Add a texture, and return a reference to it. Each image is stored once."""
        if file not in self._image_indices:
            image = {"bufferView": self._view(png_of(self._images[file])), "mimeType": "image/png"}
            self._image_indices[file] = self._append("images", image)
        across, down = (_REPEAT if repeats else _CLAMP_TO_EDGE for repeats in material.repeats)
        sampler = {
            "wrapS": across,
            "wrapT": down,
            "magFilter": _NEAREST if material.is_pixelated else _LINEAR,
        }
        texture = {"source": self._image_indices[file], "sampler": self._append("samplers", sampler)}
        return {"index": self._append("textures", texture)}

    def _accessor(self, rows: NDArray[Any]) -> int:
        """Store a flat array of indices or a table of vectors, and return its accessor's index."""
        rows = rows.astype("<u4" if rows.ndim == 1 else "<f4")
        entry: Json = {"bufferView": self._view(rows.tobytes()), "count": len(rows)}
        if rows.ndim == 1:
            entry |= {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
        else:
            entry |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            entry |= {"componentType": _FLOAT, "type": f"VEC{rows.shape[1]}"}
        # At this stage trimesh keeps accessors, like buffers, in an ordered dict whose keys mean nothing.
        accessors = self._tree.setdefault("accessors", {})
        accessors[object()] = entry
        return len(accessors) - 1

    def _view(self, content: bytes) -> int:
        """Store bytes, padded to a multiple of four, and return their buffer view's index."""
        self._buffers[object()] = content + bytes(-len(content) % 4)
        return len(self._buffers) - 1

    def _append(self, key: str, entry: Json) -> int:
        """Add an entry to one of the tree's lists, and return its index."""
        entries = self._tree.setdefault(key, [])
        entries.append(entry)
        return len(entries) - 1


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


def _material(visual: Visual, textures: Mapping[str, Json]) -> Json:
    """Return a visual's glTF material. `textures` has a reference to each of its images, by use."""
    material = visual.job.material
    pbr = visual.pbr
    metallic_roughness = {
        "baseColorFactor": [*material.base_colour, material.opacity],
        "roughnessFactor": pbr.roughness,
        "metallicFactor": pbr.metallic,
        "baseColorTexture": textures.get("colour"),
        "metallicRoughnessTexture": textures.get("surface"),
    }
    coat = {"clearcoatFactor": pbr.coat, "clearcoatRoughnessFactor": pbr.coat_roughness}
    entry = {
        "name": plain(material.name),
        "pbrMetallicRoughness": _without_none(metallic_roughness),
        "emissiveFactor": np.minimum(pbr.glow, 1).tolist(),
        "alphaMode": "BLEND" if material.transparent else "OPAQUE",
        "doubleSided": True,
        "normalTexture": {**textures["normal"], "scale": pbr.relief} if "normal" in textures else None,
        "occlusionTexture": textures.get("surface") if "occlusion" in pbr.maps else None,
        "emissiveTexture": textures.get("glow"),
        "extensions": {_CLEARCOAT: coat} if pbr.coat else None,
    }
    return _without_none(entry)


def _without_none(entry: Json) -> Json:
    return {key: value for key, value in entry.items() if value is not None}
