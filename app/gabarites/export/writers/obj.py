"""OBJ files, for the formats that hold no mesh themselves."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from gabarites.export.asset import Asset, Link
from gabarites.export.drawings import Drawing
from gabarites.export.shapes import Shape
from gabarites.export.text import distinct, numbers, rows_text
from gabarites.export.vehicle import SprungWheel
from gabarites.export.visuals import Image, Visual, image_name
from gabarites.formats.material import to_srgb
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.pieces import Hull
from gabarites.loading.draw_jobs import DrawJob


class _SurfaceChannel(NamedTuple):
    """One of the numbers that a visual's "surface" image holds."""

    keyword: str  # in an MTL file
    quantity: str  # a field of `Pbr`
    channel: int


_SURFACE = (_SurfaceChannel("Pr", "roughness", 1), _SurfaceChannel("Pm", "metallic", 2))


def mesh_name(asset: Asset, link: Link) -> str | None:
    """Return the name of the OBJ file that holds a link's mesh, or None if it has none."""
    if not link.drawing.visuals:
        return None
    return f"{asset.stem}-{link.name}.obj" if link.joint else f"{asset.stem}.obj"


def wheel_name(asset: Asset, wheel: SprungWheel) -> str:
    """Return the name of the OBJ file that holds a wheel's mesh."""
    return f"{asset.stem}-{wheel.name}.obj"


def hull_name(asset: Asset, shape: Shape) -> str:
    """Return the name of the OBJ file that holds a hull."""
    return f"{asset.stem}.{shape.name}.obj"


def obj_files(asset: Asset) -> dict[str, bytes]:
    """Write each hull as an OBJ file; and the model, if it is drawn, as one with its MTL and its images.

    Links and a vehicle's wheels get a file each, and share the MTL.
    """
    hulls = [shape for shape in asset.shapes if isinstance(shape.piece, Hull)]
    files = {hull_name(asset, shape): _hull_text(asset, shape) for shape in hulls}
    if not asset.is_collider_alone:
        for link in asset.links:
            if file := mesh_name(asset, link):
                files[file] = _mesh_text(asset, link.drawing)
        for wheel in asset.wheels:
            files[wheel_name(asset, wheel)] = _mesh_text(asset, asset.wheel_drawings[wheel.name])
        files |= _material_files(asset)
    return files


def obj_text(jobs: Iterable[tuple[str, DrawJob]], heading: str) -> bytes:
    """Write draw jobs, each after the statements that come with it."""
    parts = [heading]
    first_vertex = 1
    for statements, job in jobs:
        parts.append(statements)
        uvs = np.zeros((len(job.vertices), 2)) if job.uvs is None else job.uvs
        parts += [
            rows_text("v %.7g %.7g %.7g\n", job.vertices),
            rows_text("vn %.4f %.4f %.4f\n", job.normals),
            rows_text("vt %.7g %.7g\n", uvs),
            rows_text("f %d/%d/%d %d/%d/%d %d/%d/%d\n", (job.faces + first_vertex).repeat(3, axis=1)),
        ]
        first_vertex += len(job.vertices)
    return "".join(parts).encode()


def _mesh_text(asset: Asset, drawing: Drawing) -> bytes:
    """Write a drawing, with a group for each node that has triangles."""
    nodes = [node for node in drawing.nodes if node.visuals]
    jobs = [
        (f"g {name}\nusemtl {visual.name}\n", visual.job)
        for name, node in zip(distinct(node.name for node in nodes), nodes)
        for visual in node.visuals
    ]
    return obj_text(jobs, f"# {asset.note}\nmtllib {asset.stem}.mtl\n")


def _hull_text(asset: Asset, shape: Shape) -> bytes:
    """Write a hull, with a normal for each face, since Gazebo crashes on a collision mesh that has none."""
    vertices, faces = shape.mesh
    normals, _ = face_normals_and_areas(vertices, faces.astype(np.int32))
    lines = [f"# {asset.note}", f"g {shape.name}"]
    lines += [f"v {numbers(row)}" for row in vertices]
    lines += [f"vn {numbers(row)}" for row in normals.round(6)]
    lines += [f"f {a}//{face} {b}//{face} {c}//{face}" for face, (a, b, c) in enumerate(faces + 1, 1)]
    return "".join(f"{line}\n" for line in lines).encode()


def _material_files(asset: Asset) -> dict[str, bytes]:
    """Write the MTL file and the images that it names."""

    @cache
    def grey_image(quantity: str, file: str, channel: int, factor: float) -> str:
        """Add one channel of an image as an image of its own, and return that one's name."""
        grey = (asset.images[file].pixels[..., channel] * factor).round().astype(np.uint8)
        image = Image(np.dstack([grey, grey, grey, np.full_like(grey, 255)]))
        name = image_name(quantity, image)
        images[name] = image
        return name

    lines = [f"# {asset.note}"]
    images: dict[str, Image] = {}
    for visual in asset.materials:
        lines += _material_lines(visual)
        for keyword, file in _whole_maps(visual).items():
            lines.append(f"{keyword} {file}")
            images[file] = asset.images[file]
        # Readers differ on a number beside a map: Gazebo takes `Pm 1` for the value. So each has only one.
        for keyword, quantity, channel in _SURFACE:
            factor = getattr(visual.pbr, quantity)
            if "surface" in visual.images and quantity in visual.pbr.maps:
                lines.append(
                    f"map_{keyword} {grey_image(quantity, visual.images['surface'], channel, factor)}"
                )
            else:
                lines.append(f"{keyword} {factor:.4g}")
    files = {name: image.content for name, image in images.items()}
    return files | {f"{asset.stem}.mtl": "\n".join([*lines, ""]).encode()}


def _whole_maps(visual: Visual) -> dict[str, str]:
    """Return the images that a material uses as they are, by the keywords that name them."""
    uses = {"map_Kd": "colour", "norm": "normal", "map_Ke": "glow"}
    if visual.job.material.transparent:
        uses["map_d"] = "colour"
    return {keyword: visual.images[use] for keyword, use in uses.items() if use in visual.images}


def _material_lines(visual: Visual) -> list[str]:
    """Return the statements of a material that never have a map in their place."""
    material = visual.job.material
    lines = [
        f"\nnewmtl {visual.name}",
        f"Kd {numbers(to_srgb(visual.colour).round(4))}",
        f"d {material.opacity:.4g}",
        f"Ks {numbers([round(material.specular, 4)] * 3)}",
        f"Ns {material.shininess:.4g}",
        f"Pc {visual.pbr.coat:.4g}",
    ]
    if any(visual.pbr.glow):
        lines.append(f"Ke {numbers(to_srgb(visual.pbr.glow).round(4))}")
    return lines
