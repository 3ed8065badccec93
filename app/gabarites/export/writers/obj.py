"""OBJ files, for the formats that hold no mesh themselves."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from gabarites.export.asset import Asset
from gabarites.export.shapes import Shape
from gabarites.export.text import numbers, rows_text
from gabarites.export.visuals import Visual, png_of
from gabarites.formats.material import Pixels, to_srgb
from gabarites.geometry.pieces import Hull
from gabarites.loading.draw_jobs import DrawJob


class _Map(NamedTuple):
    """A statement of an MTL file that names an image."""

    keyword: str
    use: str  # a key of `Visual.images`
    channel: int | None = None  # for a single number, which gets a grey image of its own


_MAPS = (
    _Map("map_Kd", "colour"),
    _Map("map_d", "colour"),
    _Map("map_Pr", "surface", 1),
    _Map("map_Pm", "surface", 2),
    _Map("norm", "normal"),
    _Map("map_Ke", "glow"),
)


def mesh_name(asset: Asset) -> str:
    """Return the name of the OBJ file that holds the model's mesh."""
    return f"{asset.stem}.obj"


def hull_name(asset: Asset, shape: Shape) -> str:
    """Return the name of the OBJ file that holds a hull."""
    return f"{asset.stem}.{shape.name}.obj"


def obj_files(asset: Asset) -> dict[str, bytes]:
    """Write each hull as an OBJ file; and the model, if it is drawn, as one with its MTL and its images."""
    hulls = [shape for shape in asset.shapes if isinstance(shape.piece, Hull)]
    files = {hull_name(asset, shape): _hull_text(asset, shape) for shape in hulls}
    if not asset.is_collider_alone:
        files[mesh_name(asset)] = _mesh_text(asset, asset.visuals)
        files |= _material_files(asset)
    return files


def obj_text(jobs: Mapping[str, DrawJob], heading: str) -> bytes:
    """Write draw jobs, which are keyed by the names of their materials. An empty name means no material."""
    parts = [heading]
    first_vertex = 1
    for material, job in jobs.items():
        if material:
            parts.append(f"usemtl {material}\n")
        uvs = np.zeros((len(job.vertices), 2)) if job.uvs is None else job.uvs
        parts += [
            rows_text("v %.7g %.7g %.7g\n", job.vertices),
            rows_text("vn %.4f %.4f %.4f\n", job.normals),
            rows_text("vt %.7g %.7g\n", uvs),
            rows_text("f %d/%d/%d %d/%d/%d %d/%d/%d\n", (job.faces + first_vertex).repeat(3, axis=1)),
        ]
        first_vertex += len(job.vertices)
    return "".join(parts).encode()


def _mesh_text(asset: Asset, visuals: Iterable[Visual]) -> bytes:
    heading = f"# {asset.note}\nmtllib {asset.stem}.mtl\ng mesh\n"
    return obj_text({visual.name: visual.job for visual in visuals}, heading)


def _hull_text(asset: Asset, shape: Shape) -> bytes:
    vertices, faces = shape.mesh
    lines = [f"# {asset.note}", f"g {shape.name}"]
    lines += [f"v {numbers(row)}" for row in vertices]
    lines += [f"f {numbers(row)}" for row in faces + 1]
    return "".join(f"{line}\n" for line in lines).encode()


def _material_files(asset: Asset) -> dict[str, bytes]:
    """Write the MTL file and the images that it names."""
    lines = [f"# {asset.note}"]
    images: dict[str, Pixels] = {}
    for visual in asset.visuals:
        lines += _material_lines(visual)
        for keyword, use, channel in _MAPS:
            if use not in visual.images or (keyword == "map_d" and not visual.job.material.transparent):
                continue
            name = visual.images[use]
            pixels = asset.images[name]
            if channel is not None:
                name = name.replace(use, keyword.lower())
                pixels = pixels[..., [channel, channel, channel, 3]]
            lines.append(f"{keyword} {name}")
            images[name] = pixels
    files = {name: png_of(pixels) for name, pixels in images.items()}
    return files | {f"{asset.stem}.mtl": "\n".join([*lines, ""]).encode()}


def _material_lines(visual: Visual) -> list[str]:
    """Return the statements of a material that hold its numbers."""
    material = visual.job.material
    lines = [
        f"\nnewmtl {visual.name}",
        f"Kd {numbers(to_srgb(visual.colour).round(4))}",
        f"d {material.opacity:.4g}",
        f"Ks {numbers([round(material.specular, 4)] * 3)}",
        f"Ns {material.shininess:.4g}",
        f"Pr {visual.pbr.roughness:.4g}",
        f"Pm {visual.pbr.metallic:.4g}",
        f"Pc {visual.pbr.coat:.4g}",
    ]
    if any(visual.pbr.glow):
        lines.append(f"Ke {numbers(to_srgb(visual.pbr.glow).round(4))}")
    return lines
