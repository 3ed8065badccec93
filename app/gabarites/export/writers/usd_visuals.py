"""A draw job as a USD mesh, with its UsdPreviewSurface."""

from textwrap import indent
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.export.collider import Collider, numbers
from gabarites.export.visuals import Visual, png_of, rows_text
from gabarites.formats.material import to_linear


def look_prims(look: Visual, root: str) -> str:
    job, path = look.job, f"{root}/material_{look.name}"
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
    mesh = _prim(f'Mesh "mesh_{look.name}" (prepend apiSchemas = ["MaterialBindingAPI"])', lines)
    material = [f"token outputs:surface.connect = <{path}/preview.outputs:surface>", *_shaders(look, path)]
    return indent("\n" + mesh + _prim(f'Material "material_{look.name}"', material), "    ")


def _shaders(look: Visual, path: str) -> list[str]:
    finish, material, shaders = look.finish, look.job.material, []
    inputs = [
        f"color3f inputs:diffuseColor = ({numbers(look.colour, ', ')})",
        f"color3f inputs:emissiveColor = ({numbers(finish.glow, ', ')})",
        f"float inputs:opacity = {material.opacity:.4g}",
        f"float inputs:roughness = {finish.roughness:.4g}",
        f"float inputs:metallic = {finish.metallic:.4g}",
        f"float inputs:clearcoat = {finish.coat:.4g}",
        f"float inputs:clearcoatRoughness = {finish.coat_roughness:.4g}",
    ]
    # For each image: what multiplies it, and the input that each of its channels feeds.
    uses = {
        "colour": (
            (*look.colour, material.opacity),
            {"rgb": "color3f inputs:diffuseColor"}
            | ({"a": "float inputs:opacity"} if material.transparent else {}),
        ),
        "surface": (
            (1, finish.roughness, finish.metallic, 1),
            {"r": "float inputs:occlusion", "g": "float inputs:roughness", "b": "float inputs:metallic"},
        ),
        "normal": ((2, 2, 2, 1), {"rgb": "normal3f inputs:normal"}),
        "glow": ((*finish.glow, 1), {"rgb": "color3f inputs:emissiveColor"}),
    }
    for use, file in look.images.items():
        scale, feeds = uses[use]
        inputs += [
            f"{target}.connect = <{path}/{use}.outputs:{channel}>" for channel, target in feeds.items()
        ]
        lines = [
            f"asset inputs:file = @./{file}@",
            f"float2 inputs:st.connect = <{path}/place.outputs:result>",
            f"float4 inputs:scale = ({numbers(scale, ', ')})",
            f"float4 inputs:bias = {(-1, -1, -1, 0) if use == 'normal' else (0, 0, 0, 0)}",
            f'token inputs:sourceColorSpace = "{"sRGB" if use in ("colour", "glow") else "raw"}"',
            *(
                f'token inputs:wrap{way} = "{"repeat" if repeats else "clamp"}"'
                for way, repeats in zip("ST", material.repeats)
            ),
            *(f"float{'3' * (channel == 'rgb')} outputs:{channel}" for channel in feeds),
        ]
        shaders.append(_shader(use, "UsdUVTexture", lines))
    if look.images:
        shaders.append(
            _shader(
                "place", "UsdPrimvarReader_float2", ['string inputs:varname = "st"', "float2 outputs:result"]
            )
        )
    if look.job.colours is not None and "colour" not in look.images:
        inputs.append(f"color3f inputs:diffuseColor.connect = <{path}/tint.outputs:result>")
        shaders.append(
            _shader(
                "tint",
                "UsdPrimvarReader_float3",
                ['string inputs:varname = "displayColor"', "float3 outputs:result"],
            )
        )
    return [_shader("preview", "UsdPreviewSurface", [*inputs, "token outputs:surface"]), *shaders]


def _shader(name: str, kind: str, lines: list[str]) -> str:
    return _prim(f'Shader "{name}"', [f'uniform token info:id = "{kind}"', *lines])


def _prim(heading: str, lines: list[str]) -> str:
    return f"def {heading}\n{{\n" + indent("\n".join(lines).rstrip(), "    ") + "\n}\n"


def _rows(values: NDArray[Any]) -> str:
    return f"[{rows_text('(' + ', '.join(['%.7g'] * values.shape[1]) + '), ', values)[:-2]}]"


def usd_images(collider: Collider) -> dict[str, bytes]:
    return {name: png_of(pixels) for name, pixels in collider.body.images.items()} if collider.body else {}
