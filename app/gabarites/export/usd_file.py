"""USD as text: a prim with the collision API for each piece."""

import re

import numpy as np

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats


def usd_file(collider: Collider) -> bytes:
    # A prim's name is an identifier; the model's own is kept as its display name.
    prim = re.sub(r"^(?=\d)|\W", "_", collider.name, flags=re.ASCII)
    up_axis = "Z" if abs(collider.up).argmax() == 2 else "Y"  # USD allows no other
    prims = "".join(map(_prim, collider.shapes))
    return f"""#usda 1.0
(
    doc = {quoted(collider.note)}
    defaultPrim = "{prim}"
    metersPerUnit = 1
    upAxis = "{up_axis}"
)

def Xform "{prim}" (
    displayName = {quoted(collider.name)}
)
{{
    custom string gabarites:meshFile = {quoted(collider.mesh_file)}
    custom double gabarites:meshScale = {numbers([collider.mesh_scale])}
{prims}}}
""".encode()


def _prim(shape: Shape) -> str:
    x, y, z, w = rotation_of(shape.turn)
    schemas, steps = '"PhysicsCollisionAPI"', '"xformOp:translate", "xformOp:orient"'
    match shape.piece:
        case Capsule(radius=radius):
            kind, extent = "Capsule", np.outer((-1, 1), (radius, radius, shape.length / 2 + radius))
            lines = [
                'uniform token axis = "Z"',
                f"double height = {numbers([shape.length])}",
                f"double radius = {numbers([radius])}",
            ]
        case Box(size=size):
            kind, extent, steps = "Cube", np.outer((-0.5, 0.5), np.ones(3)), f'{steps}, "xformOp:scale"'
            lines = ["double size = 1", f"double3 xformOp:scale = ({numbers(size, ', ')})"]
        case Hull():
            (vertices, faces), schemas = shape.mesh, f'{schemas}, "PhysicsMeshCollisionAPI"'
            kind, extent = "Mesh", np.array([vertices.min(axis=0), vertices.max(axis=0)])
            lines = [
                'uniform token physics:approximation = "convexHull"',
                'uniform token subdivisionScheme = "none"',
                f"point3f[] points = {_points(vertices)}",
                f"int[] faceVertexCounts = {[3] * len(faces)}",
                f"int[] faceVertexIndices = {faces.ravel().tolist()}",
            ]
    own = "\n        ".join(lines)
    return f"""
    def {kind} "{shape.name}" (
        prepend apiSchemas = [{schemas}]
    )
    {{
        {own}
        float3[] extent = {_points(extent)}
        double3 xformOp:translate = ({numbers(shape.centre, ", ")})
        quatd xformOp:orient = ({numbers((w, x, y, z), ", ")})
        uniform token[] xformOpOrder = [{steps}]
    }}
"""


def _points(rows: Floats) -> str:
    return "[" + ", ".join(f"({numbers(row, ', ')})" for row in rows) + "]"
