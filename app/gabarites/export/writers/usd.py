"""USD as text: a prim with the collision API for each piece."""

import numpy as np

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.export.visuals import identifier
from gabarites.export.writers.usd_visuals import look_prims
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats


def usd_file(collider: Collider) -> bytes:
    # A prim's name is an identifier; the model's own is kept as its display name.
    prim, up_axis = (
        identifier(collider.name),
        "Z" if abs(collider.up).argmax() == 2 else "Y",
    )  # USD allows no other
    lines, schemas = [], ""
    if collider.body is None:
        lines.append(f"custom string gabarites:meshFile = {quoted(collider.mesh_file)}")
        lines.append(f"custom double gabarites:meshScale = {numbers([collider.mesh_scale])}")
    if mass := collider.mass:
        schemas = '\n    prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]'
        lines.append(f"float physics:mass = {numbers([mass.kilograms])}")
        lines.append(f"point3f physics:centerOfMass = ({numbers(mass.centre, ', ')})")
        lines.append(f"float3 physics:diagonalInertia = ({numbers(mass.inertia, ', ')})")
        lines.append("quatf physics:principalAxes = (1, 0, 0, 0)")
    prims = [_prim(shape, is_guide=collider.body is not None) for shape in collider.shapes]
    prims += [look_prims(look, f"/{prim}") for look in collider.body.looks] if collider.body else []
    own = "".join(f"    {line}\n" for line in lines)
    return f"""#usda 1.0
(
    doc = {quoted(collider.note)}
    defaultPrim = "{prim}"
    metersPerUnit = 1
    upAxis = "{up_axis}"
)

def Xform "{prim}" (
    displayName = {quoted(collider.name)}{schemas}
)
{{
{own}{"".join(prims)}}}
""".encode()


def _prim(shape: Shape, is_guide: bool) -> str:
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
    own = "\n        ".join(lines + ['uniform token purpose = "guide"'] * is_guide)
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
