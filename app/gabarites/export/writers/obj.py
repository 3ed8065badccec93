"""OBJ files, for the formats that hold no mesh themselves."""

from collections.abc import Mapping

import numpy as np

from gabarites.export.collider import Collider, Shape, numbers
from gabarites.export.visuals import png_of, rows_text
from gabarites.formats.material import Pixels, to_srgb
from gabarites.geometry.pieces import Hull
from gabarites.loading.draw_jobs import DrawJob

# An MTL keyword, the image that it takes, and the one channel of that, if it is a number.
_MAPS = (
    ("map_Kd", "colour", None),
    ("map_d", "colour", None),
    ("map_Pr", "surface", 1),
    ("map_Pm", "surface", 2),
    ("norm", "normal", None),
    ("map_Ke", "glow", None),
)


def hull_name(collider: Collider, shape: Shape) -> str:
    return f"{collider.stem}.{shape.name}.obj"


def hull_files(collider: Collider) -> dict[str, bytes]:
    files = {}
    for shape in (shape for shape in collider.shapes if isinstance(shape.piece, Hull)):
        vertices, faces = shape.mesh
        lines = [
            f"# {collider.note}",
            f"g {shape.name}",
            *(f"v {numbers(row)}" for row in vertices),
            *(f"f {numbers(row)}" for row in faces + 1),
        ]
        files[hull_name(collider, shape)] = "".join(f"{line}\n" for line in lines).encode()
    return files


def obj_text(jobs: Mapping[str, DrawJob], heading: str) -> bytes:
    """By the names of their materials."""
    parts, first = [heading], 1
    for name, job in jobs.items():
        uvs = np.zeros((len(job.vertices), 2)) if job.uvs is None else job.uvs
        parts += [
            f"usemtl {name}\n" * bool(name),
            rows_text("v %.7g %.7g %.7g\n", job.vertices),
            rows_text("vn %.4f %.4f %.4f\n", job.normals),
            rows_text("vt %.7g %.7g\n", uvs),
            rows_text("f %d/%d/%d %d/%d/%d %d/%d/%d\n", (job.faces + first).repeat(3, axis=1)),
        ]
        first += len(job.vertices)
    return "".join(parts).encode()


def mesh_files(collider: Collider) -> dict[str, bytes]:
    """The model as one OBJ, with its MTL and its images; and its hulls."""
    assert collider.body
    (looks, images, _), stem, lines = collider.body, collider.stem, [f"# {collider.note}"]
    used: dict[str, Pixels] = {}
    for look in looks:
        finish, material = look.finish, look.job.material
        lines += [
            f"\nnewmtl {look.name}",
            f"Kd {numbers(to_srgb(look.colour).round(4))}",
            f"d {material.opacity:.4g}",
        ]
        lines += [f"Ks {numbers([round(material.specular, 4)] * 3)}", f"Ns {material.shininess:.4g}"]
        lines += [f"Pr {finish.roughness:.4g}", f"Pm {finish.metallic:.4g}", f"Pc {finish.coat:.4g}"]
        lines += [f"Ke {numbers(to_srgb(finish.glow).round(4))}"] * any(finish.glow)
        for keyword, use, channel in _MAPS:
            if (name := look.images.get(use)) and (keyword != "map_d" or material.transparent):
                pixels = images[name] if channel is None else images[name][..., [channel] * 3 + [3]]
                name = name if channel is None else name.replace(use, keyword.lower())
                lines.append(f"{keyword} {name}")
                used[name] = pixels
    heading = f"# {collider.note}\nmtllib {stem}.mtl\ng mesh\n"
    return {
        f"{stem}.obj": obj_text({look.name: look.job for look in looks}, heading),
        f"{stem}.mtl": "\n".join([*lines, ""]).encode(),
        **{name: png_of(pixels) for name, pixels in used.items()},
        **hull_files(collider),
    }
