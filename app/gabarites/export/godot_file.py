"""A Godot 4 scene: a body with a `CollisionShape3D` for each piece."""

import re

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.geometry.pieces import Box, Capsule, Hull


def godot_file(collider: Collider) -> bytes:
    node = re.sub(r'[.:@/"%]', "_", collider.name)  # Godot forbids these in a node's name
    body = f"""[node name={quoted(node)} type="StaticBody3D"]
editor_description = {quoted(collider.note)}
metadata/mesh_file = {quoted(collider.mesh_file)}
metadata/mesh_scale = {collider.mesh_scale!r}
"""
    header = f"[gd_scene load_steps={len(collider.shapes) + 1} format=3]\n"
    return "\n".join([header, *map(_resource, collider.shapes), body, *map(_node, collider.shapes)]).encode()


def _resource(shape: Shape) -> str:
    match shape.piece:
        case Capsule(radius=radius):
            kind, lines = "Capsule", f"radius = {radius!r}\nheight = {shape.length + 2 * radius!r}"
        case Box(size=size):
            kind, lines = "Box", f"size = Vector3({numbers(size, ', ')})"
        case Hull(vertices):
            kind, lines = "ConvexPolygon", f"points = PackedVector3Array({numbers(vertices.flat, ', ')})"
    return f'[sub_resource type="{kind}Shape3D" id="{shape.name}"]\n{lines}\n'


def _node(shape: Shape) -> str:
    # Godot's capsule lies along Y. A basis is written row by row.
    basis = shape.turn[:, [1, 2, 0]] if isinstance(shape.piece, Capsule) else shape.turn
    return f"""[node name="{shape.name}" type="CollisionShape3D" parent="."]
transform = Transform3D({numbers([*basis.round(15).flat, *shape.centre], ", ")})
shape = SubResource("{shape.name}")
"""
