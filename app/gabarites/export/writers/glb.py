"""A GLB scene: the model with its hierarchy and materials, and each piece as a named, translucent mesh."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import plain
from gabarites.export.asset import Asset, Files, Link
from gabarites.export.drawings import Drawing
from gabarites.export.rigid_body import Mass
from gabarites.export.shapes import Shape
from gabarites.export.text import distinct
from gabarites.export.vehicle import SprungWheel
from gabarites.export.visuals import Visual
from gabarites.export.writers.glb_copy import QUANTIZATION, SPECULAR_GLOSSINESS, WEBP, Copier, can_copy
from gabarites.export.writers.glb_document import Document
from gabarites.formats.gltf.data import Json
from gabarites.formats.gltf.nodes import IMPLICIT_SHAPES, RIGID_BODIES
from gabarites.formats.gltf.reader import PIECE_MATERIAL
from gabarites.formats.material import Material, to_linear
from gabarites.formats.surfaces import refusing_damage
from gabarites.geometry.arrays import affine
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.kernels.types import Floats, Ints
from gabarites.late_imports import imported

_CAPSULE_FACETS = (24, 24)  # rings and segments
_CLEARCOAT = "KHR_materials_clearcoat"
_BLENDER_READS = (WEBP, QUANTIZATION, SPECULAR_GLOSSINESS)

# OpenGL's constants, which glTF uses.
_NEAREST = 9728
_LINEAR = 9729
_REPEAT = 10497
_CLAMP_TO_EDGE = 33071


def glb_files(asset: Asset) -> Files:
    """Write the pieces as meshes. Under the model they are physics shapes too."""
    glb = GlbWriter(asset, _BLENDER_READS)
    if asset.is_collider_alone:
        glb.document.tree["scenes"][0]["extras"] = {
            "mesh_file": asset.mesh_file,
            "mesh_scale": asset.mesh_scale,
        }
        for shape in asset.shapes:
            glb.add_shape(f"{asset.name}_{shape.name}", shape, None, shape.rotation)
        return Files(glb.document.content())
    nodes = glb.add_model({"extensions": _motion(asset.mass)} if asset.mass else {})
    for link, parent in zip(asset.links, nodes):
        for shape in link.shapes:  # glTF's capsule lies along Y
            node = glb.add_shape(f"{asset.name}_{shape.name}", shape, parent, shape.rotation_along_y)
            geometry = _geometry(glb.document.tree, shape, node["mesh"])
            node["extensions"] = {RIGID_BODIES: {"collider": {"geometry": geometry}}}
    return Files(glb.document.content())


def unreal_files(asset: Asset) -> Files:
    """Write a GLB for Unreal, where a link is one static mesh, whose collisions and sockets go by name."""
    glb = GlbWriter(replace(asset, name=asset.stem))
    document = glb.document
    nodes: list[int] = []
    markers = [marker for link in asset.links for marker in link.drawing.markers]
    sockets = iter(distinct(marker.name for marker in markers))
    for link in asset.links:
        entry = glb.link_entry(link)
        if link.drawing.visuals:
            entry["mesh"] = glb.add_mesh(entry["name"], link.drawing.visuals)
        nodes.append(document.node(entry, nodes[link.joint.parent] if link.joint else None))
        holder = nodes[-1] if link.joint else None
        for shape in link.shapes:
            glb.add_shape(f"{_unreal_prefix(shape)}_{entry['name']}_{shape.number:02}", shape, holder)
        for wheel in link.wheels:
            hub = glb.wheel_entry(wheel)
            hub["mesh"] = glb.add_mesh(hub["name"], asset.wheel_drawings[wheel.name].visuals)
            document.node(hub, holder)
        for marker in link.drawing.markers:
            document.node({"name": f"SOCKET_{next(sockets)}"}, nodes[-1], marker.pose)
    return Files(document.content())


def _unreal_prefix(shape: Shape) -> str:
    match shape.piece:
        case Capsule():
            return "UCP" if shape.length else "USP"
        case Box():
            return "UBX"
        case Hull():
            return "UCX"


class GlbWriter:
    """Adds the parts of an asset to a document, for an engine that `reads` some of glTF's extensions."""

    def __init__(self, asset: Asset, reads: Collection[str] = ()) -> None:
        self.document = Document(asset.note)
        self._asset = asset
        self._reads = reads
        self._materials: dict[str, int] = {}
        self._image = cache(self._add_image)

    def add_model(self, fields: Json) -> list[int]:
        """Add and return a node for each link, with its drawing and its wheels. The root has these fields."""
        nodes: list[int] = []
        for link in self._asset.links:
            entry = self.link_entry(link) | ({} if link.joint else fields)
            nodes.append(self.document.node(entry, nodes[link.joint.parent] if link.joint else None))
            self.add_drawing(link.drawing, nodes[-1])
            for wheel in link.wheels:
                hub = self.document.node(self.wheel_entry(wheel), nodes[-1])
                self.add_drawing(self._asset.wheel_drawings[wheel.name], hub)
        return nodes

    def link_entry(self, link: Link) -> Json:
        """Return a node whose origin is a link's joint, which its extras describe."""
        joint = link.joint
        if joint is None:
            return {"name": self._asset.name}
        limits = [limit if math.isfinite(limit) else None for limit in joint.limits]
        return {
            "name": f"{self._asset.name}_{link.name}",
            "translation": link.offset.tolist(),
            "extras": {
                "joint": joint.name,
                "kind": joint.kind,
                "axis": joint.axis.tolist(),
                "limits": limits,
            },
        }

    def wheel_entry(self, wheel: SprungWheel) -> Json:
        """Return a node whose origin is a wheel's hub."""
        return {
            "name": f"{self._asset.name}_{wheel.name}",
            "translation": wheel.hub.tolist(),
            "extras": {"radius": wheel.radius, "width": wheel.width, "steers": wheel.steers},
        }

    def add_drawing(self, drawing: Drawing, parent: int | None) -> None:
        """Add a drawing's nodes under one. If the model's file is a glTF, they are copied from that."""
        source = self._asset.model.source
        if source.gltf and can_copy(source.gltf, drawing, self._reads):
            with refusing_damage(source.path):  # loading did not read its animations
                self._copier.add(drawing, parent)
            return
        # By its row, each node's index and the inverse of its pose.
        holders: dict[int | None, tuple[int | None, Floats]] = {None: (parent, np.eye(4))}
        for row, node in enumerate(drawing.nodes):
            holder, to_holder = holders[row] = holders[node.parent]
            if node.name or node.visuals:
                entry: Json = {"name": plain(node.name)}
                if node.visuals:
                    entry["mesh"] = self.add_mesh(entry["name"], node.local_visuals)
                holders[row] = self.document.node(entry, holder, to_holder @ node.pose), node.to_local

    @cached_property
    def _copier(self) -> Copier:
        source = self._asset.model.source
        assert source.gltf
        return Copier(self.document, source.gltf, source.mesh.nodes, self._reads)

    def add_shape(self, name: str, shape: Shape, parent: int | None, axes: Floats | None = None) -> Json:
        """Add a piece as a node with these axes, and return its entry. With none, its pose is baked in."""
        vertices, normals, faces, sizes = _surface_of(shape)
        vertices = vertices @ shape.rotation.T
        normals = normals @ shape.rotation.T
        if axes is None:
            vertices = vertices + shape.centre
        else:
            vertices = vertices @ axes
            normals = normals @ axes
        document = self.document
        primitive = {
            "attributes": {"POSITION": document.accessor(vertices), "NORMAL": document.accessor(normals)},
            "indices": document.indices(faces),
            "material": document.add("materials", _piece_material(shape)),
        }
        entry = {
            "name": name,
            "mesh": document.add("meshes", {"name": name, "primitives": [primitive], **sizes}),
        }
        document.node(entry, parent, None if axes is None else affine(shape.centre, axes))
        return entry

    def add_mesh(self, name: str, visuals: Sequence[Visual]) -> int:
        """Add one mesh with a primitive for each visual, and return its index."""
        return self.document.add("meshes", {"name": name, "primitives": list(map(self._primitive, visuals))})

    def _primitive(self, visual: Visual) -> Json:
        job = visual.job
        arrays: dict[str, NDArray[Any]] = {"POSITION": job.vertices, "NORMAL": job.normals}
        if job.uvs is not None:
            arrays["TEXCOORD_0"] = job.uvs * (1, -1) + (0, 1)  # glTF's v runs down
        if job.colours is not None:
            arrays["COLOR_0"] = to_linear(job.colours)
        if visual.name not in self._materials:
            textures = {use: self._texture(file, job.material) for use, file in visual.images.items()}
            self._materials[visual.name] = self.document.add("materials", _material(visual, textures))
        return {
            "attributes": {name: self.document.accessor(rows) for name, rows in arrays.items()},
            "indices": self.document.indices(job.faces),
            "material": self._materials[visual.name],
        }

    def _texture(self, file: str, material: Material) -> Json:
        """Add a texture, and return a reference to it."""
        across, down = (_REPEAT if repeats else _CLAMP_TO_EDGE for repeats in material.repeats)
        sampler = {
            "wrapS": across,
            "wrapT": down,
            "magFilter": _NEAREST if material.is_pixelated else _LINEAR,
        }
        texture = {"source": self._image(file), "sampler": self.document.add("samplers", sampler)}
        return {"index": self.document.add("textures", texture)}

    def _add_image(self, file: str) -> int:
        return self.document.image(self._asset.images[file].content, PurePosixPath(file).suffix)


def _surface_of(shape: Shape) -> tuple[Floats, Floats, Ints, Json]:
    """Return a piece's vertices, normals and triangles in its own frame, and its exact size as extras."""
    if isinstance(shape.piece, Capsule):
        radius = shape.piece.radius
        # Made at radius 1, since trimesh drops the faces that it finds too small.
        mesh = imported("trimesh").creation.capsule(shape.length / radius, 1.0, _CAPSULE_FACETS)
        extras = {"extras": {"radius": radius, "length": shape.length}}
        return radius * np.array(mesh.vertices), np.array(mesh.vertex_normals), np.array(mesh.faces), extras
    vertices, faces = shape.mesh
    normals, areas = face_normals_and_areas(vertices, faces.astype(np.int32))
    corners = vertices[faces[areas > 0]].reshape(-1, 3)
    sizes = {"extras": {"size": shape.piece.size.tolist()}} if isinstance(shape.piece, Box) else {}
    return corners, normals[areas > 0].repeat(3, axis=0), np.arange(len(corners)).reshape(-1, 3), sizes


def _piece_material(shape: Shape) -> Json:
    *colour, opacity = shape.rgba
    look = {"baseColorFactor": [*to_linear(colour).tolist(), opacity], "metallicFactor": 0}
    return {"name": PIECE_MATERIAL, "pbrMetallicRoughness": look, "alphaMode": "BLEND"}


def _motion(mass: Mass) -> Json:
    motion = {
        "mass": mass.kilograms,
        "centerOfMass": mass.centre.tolist(),
        "inertiaDiagonal": mass.inertia.tolist(),
    }
    return {RIGID_BODIES: {"motion": motion}}


def _geometry(tree: Json, shape: Shape, mesh: int) -> Json:
    """Return a collider's geometry: an implicit shape, which is added to the tree, or the hull of a mesh."""
    implicit = _implicit_shape(shape)
    if implicit is None:
        return {"mesh": mesh, "convexHull": True}
    shapes = tree.setdefault("extensions", {}).setdefault(IMPLICIT_SHAPES, {"shapes": []})["shapes"]
    shapes.append(implicit)
    return {"shape": len(shapes) - 1}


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
