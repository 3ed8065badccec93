"""A visual as a USD mesh, with its UsdPreviewSurface."""

from textwrap import indent
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.export.text import numbers, rows_text
from gabarites.export.visuals.meshes import Visual
from gabarites.formats.material import to_linear


def visual_prims(visual: Visual, parent: str) -> str:
    """Write a mesh and its material, as children of the prim whose path is `parent`."""
    job = visual.job
    path = f"{parent}/material_{visual.name}"
    lines = [
        f"float3[] extent = {_rows(np.array([job.vertices.min(axis=0), job.vertices.max(axis=0)]))}",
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
    mesh = prim(f'Mesh "mesh_{visual.name}" (prepend apiSchemas = ["MaterialBindingAPI"])', lines)
    output = f"token outputs:surface.connect = <{path}/preview.outputs:surface>"
    material = prim(f'Material "material_{visual.name}"', [output, *_shaders(visual, path)])
    return indent("\n" + mesh + material, "    ")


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
