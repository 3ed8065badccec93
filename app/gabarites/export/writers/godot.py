"""A Godot 4 scene: a body with a `CollisionShape3D` for each piece."""

import re

from gabarites.export.asset import Asset, Files
from gabarites.export.shapes import Shape
from gabarites.export.text import numbers, quoted
from gabarites.export.writers.glb.scene import mesh_glb
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.kernels.types import Floats


def godot_files(asset: Asset) -> Files:
    """Write a .tscn scene and, if the model is drawn, the GLB that it instances."""
    resources = []
    nodes = [_body_node(asset)]
    companions = {}
    if not asset.is_collider_alone:
        file = f"{asset.stem}.glb"
        companions[file] = mesh_glb(asset, asset.visuals)
        resources.append(_external("PackedScene", file, "mesh"))
        nodes.append('[node name="mesh" parent="." instance=ExtResource("mesh")]\n')
    resources += map(_shape_resource, asset.shapes)
    nodes += map(_shape_node, asset.shapes)
    header = f"[gd_scene load_steps={len(resources) + 1} format=3]\n"
    return Files("\n".join([header, *resources, *nodes]).encode(), companions)


def _section(heading: str, properties: dict[str, object]) -> str:
    return f"[{heading}]\n" + "".join(f"{key} = {value}\n" for key, value in properties.items())


def _external(kind: str, path: str, name: str) -> str:
    """Refer to another file. Godot takes a path with no res:// from the scene's own folder."""
    return f'[ext_resource type="{kind}" path="{path}" id="{name}"]\n'


def _body_node(asset: Asset) -> str:
    """Write the root of the scene."""
    kind = "StaticBody3D"
    properties: dict[str, object] = {"editor_description": quoted(asset.note)}
    if asset.mass:
        kind = "RigidBody3D"
        properties["mass"] = float(asset.mass.kilograms)
        properties["center_of_mass_mode"] = 1  # custom
        properties["center_of_mass"] = _vector(asset.mass.centre)
        properties["inertia"] = _vector(asset.mass.inertia)
    if asset.is_collider_alone:
        properties["metadata/mesh_file"] = quoted(asset.mesh_file)
        properties["metadata/mesh_scale"] = asset.mesh_scale
    return _section(f'node name={_node_name(asset.name)} type="{kind}"', properties)


def _shape_resource(shape: Shape) -> str:
    properties: dict[str, object]
    match shape.piece:
        case Capsule(radius=radius):
            kind = "CapsuleShape3D"
            properties = {"radius": radius, "height": shape.length + 2 * radius}
        case Box(size=size):
            kind = "BoxShape3D"
            properties = {"size": _vector(size)}
        case Hull(vertices):
            kind = "ConvexPolygonShape3D"
            properties = {"points": f"PackedVector3Array({numbers(vertices.flat, ', ')})"}
    return _section(f'sub_resource type="{kind}" id="{shape.name}"', properties)


def _shape_node(shape: Shape) -> str:
    return _section(
        f'node name="{shape.name}" type="CollisionShape3D" parent="."',
        {
            "transform": _transform(shape.rotation_along_y, shape.centre),
            "shape": f'SubResource("{shape.name}")',
        },
    )


def _node_name(name: str) -> str:
    """Quote a node's name, without the characters that Godot forbids there."""
    return quoted(re.sub(r'[.:@/"%]', "_", name))


def _vector(values: Floats) -> str:
    return f"Vector3({numbers(values, ', ')})"


def _transform(rotation: Floats, position: Floats) -> str:
    """Write a pose. Its basis goes row by row."""
    return f"Transform3D({numbers([*rotation.round(15).flat, *position], ', ')})"
