"""A Godot 4 scene: a body with a `CollisionShape3D` for each capsule."""

import re

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.loading.model import Model


def godot_file(model: Model) -> bytes:
    collider = Collider.of(model)
    node = re.sub(r'[.:@/"%]', "_", collider.name)  # Godot forbids these in a node's name
    body = f"""[node name={quoted(node)} type="StaticBody3D"]
editor_description = {quoted(collider.note)}
metadata/mesh_file = {quoted(collider.mesh_file)}
metadata/mesh_scale = {collider.mesh_scale!r}
"""
    header = f"[gd_scene load_steps={len(collider.shapes) + 1} format=3]\n"
    return "\n".join([header, *map(_resource, collider.shapes), body, *map(_node, collider.shapes)]).encode()


def _resource(shape: Shape) -> str:
    return f"""[sub_resource type="CapsuleShape3D" id="{shape.name}"]
radius = {shape.radius!r}
height = {shape.length + 2 * shape.radius!r}
"""


def _node(shape: Shape) -> str:
    basis = shape.turn[:, [1, 2, 0]]  # Godot's capsule lies along Y; its basis is written row by row
    return f"""[node name="{shape.name}" type="CollisionShape3D" parent="."]
transform = Transform3D({numbers([*basis.round(15).flat, *shape.centre], ", ")})
shape = SubResource("{shape.name}")
"""
