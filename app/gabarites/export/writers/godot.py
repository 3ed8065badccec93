"""A Godot 4 scene: a body with a `CollisionShape3D` for each piece."""

import re

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.geometry.pieces import Box, Capsule, Hull


def godot_file(collider: Collider) -> bytes:
    node = re.sub(r'[.:@/"%]', "_", collider.name)  # Godot forbids these in a node's name
    lines = [f'[node name={quoted(node)} type="{"Rigid" if collider.mass else "Static"}Body3D"]']
    lines.append(f"editor_description = {quoted(collider.note)}")
    if mass := collider.mass:
        lines += [f"mass = {float(mass.kilograms)!r}", "center_of_mass_mode = 1"]
        lines += [
            f"center_of_mass = Vector3({numbers(mass.centre, ', ')})",
            f"inertia = Vector3({numbers(mass.inertia, ', ')})",
        ]
    # A path with no res:// is taken from the scene's own folder.
    outside = [f'[ext_resource type="PackedScene" path="{collider.stem}.glb" id="mesh"]\n'] * bool(
        collider.body
    )
    if collider.body:
        lines.append('\n[node name="mesh" parent="." instance=ExtResource("mesh")]')
    else:
        lines += [
            f"metadata/mesh_file = {quoted(collider.mesh_file)}",
            f"metadata/mesh_scale = {collider.mesh_scale!r}",
        ]
    resources = [*outside, *map(_resource, collider.shapes)]
    header = f"[gd_scene load_steps={len(resources) + 1} format=3]\n"
    return "\n".join([header, *resources, *lines, "", *map(_node, collider.shapes)]).encode()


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
    basis = shape.turn_along_y  # which is written row by row
    return f"""[node name="{shape.name}" type="CollisionShape3D" parent="."]
transform = Transform3D({numbers([*basis.round(15).flat, *shape.centre], ", ")})
shape = SubResource("{shape.name}")
"""
