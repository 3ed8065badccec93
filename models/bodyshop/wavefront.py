"""Write a model as OBJ and MTL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bodyshop.materials import PAINT, Material
from bodyshop.mesh import NOISE, Mesh, Model, moved

_HEADER = "# Written by make_models.py. Metres, Y up, facing +Z."


def write(model: Model, path: Path) -> None:
    """Write `path` and its MTL, with the model centred along Z."""
    faces = [face for mesh in model.parts.values() for face in mesh]
    z = np.concatenate([face.points[:, 2] for face in faces])
    library = path.with_suffix(".mtl")

    obj = [_HEADER, f"mtllib {library.name}"]
    known: dict[str, dict[str, int]] = {"v": {}, "vn": {}}
    for name, mesh in model.parts.items():
        obj += [f"o {name}", *_part(moved(mesh, (0, 0, -(z.min() + z.max()) / 2)), known)]
    mtl = [_HEADER]
    for material in dict.fromkeys(face.material for face in faces):
        mtl += _material(replace(material, colour=model.paint) if material == PAINT else material)

    path.parent.mkdir(parents=True, exist_ok=True)
    for file, lines in ((path, obj), (library, mtl)):
        file.write_text("\n".join(lines) + "\n", encoding="ascii", newline="\n")


def _part(mesh: Mesh, known: dict[str, dict[str, int]]) -> list[str]:
    """A part's lines. `known` numbers the positions and normals written so far, and gains this part's."""
    vertices: list[str] = []

    def index(keyword: str, text: str) -> int:
        if text not in known[keyword]:
            known[keyword][text] = len(known[keyword]) + 1
            vertices.append(f"{keyword} {text}")
        return known[keyword][text]

    triangles: dict[str, list[str]] = {}
    for face in mesh:
        points = [index("v", _numbers(point, 4)) for point in face.points]
        normals = [index("vn", _numbers(normal, 3)) for normal in face.normals]
        for last in range(2, len(points)):
            fan = (0, last - 1, last)
            if len({points[i] for i in fan}) == 3:  # rounding can collapse a sliver
                line = "f " + " ".join(f"{points[i]}//{normals[i]}" for i in fan)
                triangles.setdefault(face.material.name, []).append(line)
    faces = [line for name, lines in triangles.items() for line in (f"usemtl {name}", *lines)]
    return sorted(vertices, key=lambda line: line.startswith("vn")) + faces


def _material(material: Material) -> Iterator[str]:
    yield f"\nnewmtl {material.name}"
    yield f"Kd {_numbers(material.colour, 3)}"
    yield f"Ks {_numbers([material.specular] * 3, 3)}"
    yield f"Ns {material.shininess:g}"
    for keyword, share in (("Pr", material.roughness), ("Pm", material.metallic), ("Pc", material.coat)):
        if share:
            yield f"{keyword} {share:g}"
    if any(material.glow):
        yield f"Ke {_numbers(material.glow, 3)}"
    if material.opacity < 1:
        yield f"d {material.opacity:g}"


def _numbers(values: Iterable[float], decimals: int) -> str:
    """Ties round away from zero despite noise, so that mirror images and other processors agree."""
    return " ".join(f"{round(float(value) * (1 + NOISE), decimals):zg}" for value in values)
