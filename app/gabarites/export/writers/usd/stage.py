"""A USD stage: one root prim, under which each piece is a prim with the collision API."""

from textwrap import dedent, indent

import numpy as np

from gabarites.export.asset import Asset, Files
from gabarites.export.physics.vehicle import SprungWheel
from gabarites.export.shapes import Shape
from gabarites.export.text import identifier, number, numbers, quoted
from gabarites.export.visuals.meshes import png_of
from gabarites.export.writers.usd.visuals import prim, visual_prims
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats


def usd_files(asset: Asset) -> Files:
    """Write the stage and its textures."""
    root = identifier(asset.name)  # the model's own name is kept as the display name
    up_axis = "Z" if abs(asset.up).argmax() == 2 else "Y"  # USD allows no other
    schemas = '\n    prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]' if asset.mass else ""
    attributes = "".join(f"    {line}\n" for line in _root_attributes(asset))
    prims = [_shape_prim(shape, is_guide=not asset.is_collider_alone) for shape in asset.shapes]
    prims += [visual_prims(visual, f"/{root}") for visual in asset.visuals]
    prims += [_wheel_prim(asset, wheel, f"/{root}") for wheel in asset.wheels]
    stage = f"""#usda 1.0
(
    doc = {quoted(asset.note)}
    defaultPrim = "{root}"
    metersPerUnit = 1
    upAxis = "{up_axis}"
)

def Xform "{root}" (
    displayName = {quoted(asset.name)}{schemas}
)
{{
{attributes}{"".join(prims)}}}
"""
    return Files(stage.encode(), {name: png_of(pixels) for name, pixels in asset.images.items()})


def _root_attributes(asset: Asset) -> list[str]:
    if asset.is_collider_alone:
        return [
            f"custom string gabarites:meshFile = {quoted(asset.mesh_file)}",
            f"custom double gabarites:meshScale = {number(asset.mesh_scale)}",
        ]
    if asset.mass:
        return [
            f"float physics:mass = {number(asset.mass.kilograms)}",
            f"point3f physics:centerOfMass = ({numbers(asset.mass.centre, ', ')})",
            f"float3 physics:diagonalInertia = ({numbers(asset.mass.inertia, ', ')})",
            "quatf physics:principalAxes = (1, 0, 0, 0)",
        ]
    return []


def _wheel_prim(asset: Asset, wheel: SprungWheel, parent: str) -> str:
    """Write a wheel as a prim whose origin is its hub, and which holds its meshes."""
    lines = [
        f"custom double gabarites:radius = {number(wheel.radius)}",
        f"custom double gabarites:width = {number(wheel.width)}",
        f"custom bool gabarites:steers = {int(wheel.steers)}",
        f"double3 xformOp:translate = ({numbers(wheel.hub, ', ')})",
        'uniform token[] xformOpOrder = ["xformOp:translate"]',
        *(
            dedent(visual_prims(visual, f"{parent}/{wheel.name}"))
            for visual in asset.wheel_visuals[wheel.name]
        ),
    ]
    return indent("\n" + prim(f'Xform "{wheel.name}"', lines), "    ")


def _shape_prim(shape: Shape, is_guide: bool) -> str:
    """Write a piece as a prim that collides. A guide is left out of renders."""
    schemas = ["PhysicsCollisionAPI"]
    operations = ["xformOp:translate", "xformOp:orient"]
    match shape.piece:
        case Capsule(radius=radius):
            kind = "Capsule"
            extent = np.outer((-1, 1), (radius, radius, shape.length / 2 + radius))
            lines = [
                'uniform token axis = "Z"',
                f"double height = {number(shape.length)}",
                f"double radius = {number(radius)}",
            ]
        case Box(size=size):
            kind = "Cube"
            extent = np.outer((-0.5, 0.5), np.ones(3))
            operations.append("xformOp:scale")
            lines = ["double size = 1", f"double3 xformOp:scale = ({numbers(size, ', ')})"]
        case Hull():
            kind = "Mesh"
            vertices, faces = shape.mesh
            extent = np.array([vertices.min(axis=0), vertices.max(axis=0)])
            schemas.append("PhysicsMeshCollisionAPI")
            lines = [
                'uniform token physics:approximation = "convexHull"',
                'uniform token subdivisionScheme = "none"',
                f"point3f[] points = {_points(vertices)}",
                f"int[] faceVertexCounts = {[3] * len(faces)}",
                f"int[] faceVertexIndices = {faces.ravel().tolist()}",
            ]
    if is_guide:
        lines.append('uniform token purpose = "guide"')
    attributes = "\n        ".join(lines)
    x, y, z, w = rotation_of(shape.rotation)
    return f"""
    def {kind} "{shape.name}" (
        prepend apiSchemas = [{", ".join(map(quoted, schemas))}]
    )
    {{
        {attributes}
        float3[] extent = {_points(extent)}
        double3 xformOp:translate = ({numbers(shape.centre, ", ")})
        quatd xformOp:orient = ({numbers((w, x, y, z), ", ")})
        uniform token[] xformOpOrder = [{", ".join(map(quoted, operations))}]
    }}
"""


def _points(rows: Floats) -> str:
    return "[" + ", ".join(f"({numbers(row, ', ')})" for row in rows) + "]"
