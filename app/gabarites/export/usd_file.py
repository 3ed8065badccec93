"""USD as text: a `Capsule` prim with the collision API for each capsule."""

import re

from gabarites.export.collider import Collider, Shape, numbers, quoted
from gabarites.geometry.transforms import rotation_of
from gabarites.loading.model import Model


def usd_file(model: Model) -> bytes:
    collider = Collider.of(model)
    # A prim's name is an identifier; the model's own is kept as its display name.
    prim = re.sub(r"^(?=\d)|\W", "_", collider.name, flags=re.ASCII)
    up_axis = "Z" if abs(collider.up).argmax() == 2 else "Y"  # USD allows no other
    capsules = "".join(map(_capsule, collider.shapes))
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
{capsules}}}
""".encode()


def _capsule(shape: Shape) -> str:
    x, y, z, w = rotation_of(shape.turn)
    corner = shape.radius, shape.radius, shape.length / 2 + shape.radius
    return f"""
    def Capsule "{shape.name}" (
        prepend apiSchemas = ["PhysicsCollisionAPI"]
    )
    {{
        uniform token axis = "Z"
        double height = {numbers([shape.length])}
        double radius = {numbers([shape.radius])}
        float3[] extent = [({numbers((-side for side in corner), ", ")}), ({numbers(corner, ", ")})]
        double3 xformOp:translate = ({numbers(shape.centre, ", ")})
        quatd xformOp:orient = ({numbers((w, x, y, z), ", ")})
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]
    }}
"""
