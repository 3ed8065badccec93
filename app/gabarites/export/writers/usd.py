"""A USD stage: one root prim, under which each piece is a prim with the collision API."""

from collections import defaultdict
from textwrap import indent
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.export.asset import Asset, Files
from gabarites.export.drawings import Drawing
from gabarites.export.shapes import Shape
from gabarites.export.text import distinct, identifier, number, numbers, printable, quoted, rows_text
from gabarites.export.vehicle import SprungWheel
from gabarites.export.visuals import Visual
from gabarites.formats.material import to_linear
from gabarites.geometry.arrays import bounds_of
from gabarites.geometry.pieces import Box, Capsule, Hull
from gabarites.geometry.transforms import rotation_of
from gabarites.kernels.types import Floats
from gabarites.loading.draw_jobs import DrawJob


def usd_files(asset: Asset) -> Files:
    """Write the stage and its textures."""
    root = identifier(asset.name)  # the model's own name is kept as the display name
    up_axis = "Z" if abs(asset.up).argmax() == 2 else "Y"  # USD allows no other
    schemas = '\n    prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]' if asset.mass else ""
    attributes = "".join(f"    {line}\n" for line in _root_attributes(asset))
    looks = f"/{root}/mesh_materials"
    prims = _link_prims(asset, looks)
    if not asset.is_collider_alone:
        materials = [_material_prim(visual, f"{looks}/{visual.name}") for visual in asset.materials]
        prims.append(prim('Scope "mesh_materials"', materials))
    contents = "".join(indent(f"\n{each}", "    ") for each in prims)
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
{attributes}{contents}}}
"""
    return Files(stage.encode(), {name: image.content for name, image in asset.images.items()})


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


def _link_prims(asset: Asset, looks: str) -> list[str]:
    """Return the prims of the root link. Each other link is an Xform at its joint, under its parent."""
    children = defaultdict[int, list[str]](list)
    for row, link in reversed(list(enumerate(asset.links))):
        prims = [_shape_prim(shape, is_guide=not asset.is_collider_alone) for shape in link.shapes]
        if link.drawing.nodes:
            prims.append(prim('Xform "mesh"', _node_prims(link.drawing, looks)))
        prims += (_wheel_prim(wheel, asset.wheel_drawings[wheel.name], looks) for wheel in link.wheels)
        prims += reversed(children[row])
        if joint := link.joint:
            lines = [
                f"custom string gabarites:joint = {quoted(joint.name)}",
                f"custom string gabarites:kind = {quoted(joint.kind)}",
                f"custom double3 gabarites:axis = ({numbers(joint.axis, ', ')})",
                f"custom double2 gabarites:limits = ({numbers(joint.limits, ', ')})",
                *_translation(link.offset),
            ]
            children[joint.parent].append(prim(f'Xform "{link.name}"', lines + prims))
    return prims


def _translation(offset: Floats) -> list[str]:
    return [
        f"double3 xformOp:translate = ({numbers(offset, ', ')})",
        'uniform token[] xformOpOrder = ["xformOp:translate"]',
    ]


def _wheel_prim(wheel: SprungWheel, drawing: Drawing, looks: str) -> str:
    """Write a wheel as a prim whose origin is its hub, and which holds its meshes."""
    lines = [
        f"custom double gabarites:radius = {number(wheel.radius)}",
        f"custom double gabarites:width = {number(wheel.width)}",
        f"custom bool gabarites:steers = {int(wheel.steers)}",
        *_translation(wheel.hub),
        *_node_prims(drawing, looks),
    ]
    return prim(f'Xform "{wheel.name}"', lines)


def _node_prims(drawing: Drawing, looks: str) -> list[str]:
    """Write each node as an Xform that holds its meshes and its children, and return those at the top."""
    names = distinct(node.name or "node" for node in drawing.nodes)
    children = defaultdict[int | None, list[str]](list)
    for row, node in reversed(list(enumerate(drawing.nodes))):
        to_parent = np.eye(4) if node.parent is None else drawing.nodes[node.parent].to_local
        matrix = ", ".join(f"({numbers(each, ', ')})" for each in (to_parent @ node.pose).T)
        meshes = distinct((f"mesh_{each.name}" for each in node.visuals), names)
        lines = [
            f"matrix4d xformOp:transform = ({matrix})",
            'uniform token[] xformOpOrder = ["xformOp:transform"]',
            *(
                _mesh_prim(name, visual.job, f"{looks}/{visual.name}")
                for name, visual in zip(meshes, node.local_visuals)
            ),
            *reversed(children.pop(row, [])),
        ]
        heading = f'Xform "{names[row]}" (displayName = {quoted(printable(node.name))})'
        children[node.parent].append(prim(heading, lines))
    return children[None][::-1]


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
            extent = bounds_of(vertices)
            schemas.append("PhysicsMeshCollisionAPI")
            lines = [
                'uniform token physics:approximation = "convexHull"',
                'uniform token subdivisionScheme = "none"',
                f"point3f[] points = {_points(vertices)}",
                f"int[] faceVertexCounts = {[3] * len(faces)}",
                f"int[] faceVertexIndices = {faces.ravel().tolist()}",
            ]
    lines.append(f"color3f[] primvars:displayColor = {_rows(to_linear([shape.rgba[:3]]))}")
    if is_guide:
        lines.append('uniform token purpose = "guide"')
    x, y, z, w = rotation_of(shape.rotation)
    lines += [
        f"float3[] extent = {_points(extent)}",
        f"double3 xformOp:translate = ({numbers(shape.centre, ', ')})",
        f"quatd xformOp:orient = ({numbers((w, x, y, z), ', ')})",
        f"uniform token[] xformOpOrder = [{', '.join(map(quoted, operations))}]",
    ]
    return prim(f'{kind} "{shape.name}" (prepend apiSchemas = [{", ".join(map(quoted, schemas))}])', lines)


def _points(rows: Floats) -> str:
    return "[" + ", ".join(f"({numbers(row, ', ')})" for row in rows) + "]"


def _mesh_prim(name: str, job: DrawJob, path: str) -> str:
    """Write a mesh, whose material is the prim at `path`."""
    lines = [
        f"float3[] extent = {_rows(bounds_of(job.vertices))}",
        f"int[] faceVertexCounts = {[3] * len(job.faces)}",
        f"int[] faceVertexIndices = {job.faces.ravel().tolist()}",
        f"point3f[] points = {_rows(job.vertices)}",
        f'normal3f[] normals = {_rows(job.normals)} (interpolation = "vertex")',
        'uniform token subdivisionScheme = "none"',
        "uniform bool doubleSided = 1",
        f"rel material:binding = <{path}>",
    ]
    if job.uvs is not None:
        lines.append(f'texCoord2f[] primvars:st = {_rows(job.uvs)} (interpolation = "vertex")')
    if job.colours is not None:
        colours = _rows(to_linear(job.colours) * job.material.base_colour)
        lines.append(f'color3f[] primvars:displayColor = {colours} (interpolation = "vertex")')
    return prim(f'Mesh "{name}" (prepend apiSchemas = ["MaterialBindingAPI"])', lines)


def _material_prim(visual: Visual, path: str) -> str:
    output = f"token outputs:surface.connect = <{path}/preview.outputs:surface>"
    return prim(f'Material "{visual.name}"', [output, *_shaders(visual, path)])


def prim(heading: str, lines: list[str]) -> str:
    """Write the definition of a prim that holds these lines."""
    return f"def {heading}\n{{\n" + indent("\n".join(lines).rstrip(), "    ") + "\n}\n"


def _shaders(visual: Visual, path: str) -> list[str]:
    """Write the surface shader of the material at `path`, and the shaders that feed it."""
    pbr = visual.pbr
    inputs = [
        f"color3f inputs:diffuseColor = ({numbers(visual.colour, ', ')})",
        f"color3f inputs:emissiveColor = ({numbers(pbr.glow, ', ')})",
        f"float inputs:opacity = {visual.job.material.opacity:.4g}",
        f"float inputs:roughness = {pbr.roughness:.4g}",
        f"float inputs:metallic = {pbr.metallic:.4g}",
        f"float inputs:clearcoat = {pbr.coat:.4g}",
        f"float inputs:clearcoatRoughness = {pbr.coat_roughness:.4g}",
    ]
    shaders = []
    for use in visual.images:
        for channel, target in _inputs_fed(visual, use).items():
            inputs.append(f"{target}.connect = <{path}/{use}.outputs:{channel}>")
        shaders.append(_texture_shader(visual, use, path))
    if visual.images:
        shaders.append(_primvar_reader("place", "float2", "st"))
    if visual.job.colours is not None and "colour" not in visual.images:
        inputs.append(f"color3f inputs:diffuseColor.connect = <{path}/tint.outputs:result>")
        shaders.append(_primvar_reader("tint", "float3", "displayColor"))
    return [_shader("preview", "UsdPreviewSurface", [*inputs, "token outputs:surface"]), *shaders]


def _inputs_fed(visual: Visual, use: str) -> dict[str, str]:
    """Return the input of the surface shader that each channel of an image feeds."""
    alpha = {"a": "float inputs:opacity"} if visual.job.material.transparent else {}
    return {
        "colour": {"rgb": "color3f inputs:diffuseColor", **alpha},
        "surface": {
            "r": "float inputs:occlusion",
            "g": "float inputs:roughness",
            "b": "float inputs:metallic",
        },
        "normal": {"rgb": "normal3f inputs:normal"},
        "glow": {"rgb": "color3f inputs:emissiveColor"},
    }[use]


def _texture_shader(visual: Visual, use: str, path: str) -> str:
    """Write the UsdUVTexture that reads one of a visual's images."""
    material = visual.job.material
    scales = {
        "colour": (*visual.colour, material.opacity),
        "surface": (1, visual.pbr.roughness, visual.pbr.metallic, 1),
        "normal": (2, 2, 2, 1),  # with the bias, from 0..1 to -1..1
        "glow": (*visual.pbr.glow, 1),
    }
    lines = [
        f"asset inputs:file = @./{visual.images[use]}@",
        f"float2 inputs:st.connect = <{path}/place.outputs:result>",
        f"float4 inputs:scale = ({numbers(scales[use], ', ')})",
        f"float4 inputs:bias = {(-1, -1, -1, 0) if use == 'normal' else (0, 0, 0, 0)}",
        f'token inputs:sourceColorSpace = "{"sRGB" if use in ("colour", "glow") else "raw"}"',
    ]
    for direction, repeats in zip("ST", material.repeats):
        lines.append(f'token inputs:wrap{direction} = "{"repeat" if repeats else "clamp"}"')
    for channel in _inputs_fed(visual, use):
        lines.append(f"{'float3' if channel == 'rgb' else 'float'} outputs:{channel}")
    return _shader(use, "UsdUVTexture", lines)


def _primvar_reader(name: str, kind: str, primvar: str) -> str:
    lines = [f'string inputs:varname = "{primvar}"', f"{kind} outputs:result"]
    return _shader(name, f"UsdPrimvarReader_{kind}", lines)


def _shader(name: str, kind: str, lines: list[str]) -> str:
    return prim(f'Shader "{name}"', [f'uniform token info:id = "{kind}"', *lines])


def _rows(values: NDArray[Any]) -> str:
    """Write a table as an array of tuples, in single precision."""
    row = "(" + ", ".join(["%.7g"] * values.shape[1]) + "), "
    return f"[{rows_text(row, values).removesuffix(', ')}]"
