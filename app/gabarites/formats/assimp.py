"""Reads FBX, COLLADA and 3DS through assimp, which turns them to Y up, and the first two to metres."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.formats import limits
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.finder import Finder
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import WHITE, Material, Pixels, colour_of, needs_blending
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.meshing.surfaces import Surface, placed_surface
from gabarites.formats.text import folded, shown
from gabarites.kernels.types import Floats

_DIFFUSE, _OPACITY = 1, 8  # assimp's kinds of texture
# In a binary FBX: an image's name, and then the length of its packed file.
_PACKED = re.compile(rb"RelativeFilenameS.{4}([^\0]{1,400}?).{12,24}\x07ContentR(.{4})", re.DOTALL)


def read_with_assimp(path: Path, log: ReadingLog) -> list[Surface]:
    nodes, meshes, entries = isolated(path, "assimp", str(path.absolute()), size=path.stat().st_size)
    count = sum(len(meshes[index]["faces"]) for *_, indices in nodes for index in indices)
    limits.check_count(path, count, limits.TRIANGLES, "triangles")
    textures, packed = Textures(Finder(path), log), _packed_images(path)
    material = cache(lambda index: _material(path, entries[index], textures, packed))
    surfaces, placed = [], [(np.eye(4), "")]
    for name, parent, matrix, indices in nodes:
        above, inherited = placed[parent + 1]
        placed.append((above @ matrix, inherited if "$" in name else name))  # it marks its own names with $
        for mesh in (meshes[index] for index in indices if len(meshes[index]["faces"])):
            rows = (mesh[key] for key in ("vertices", "faces", "normals", "uvs", "colours"))
            surface = Surface(
                _text(placed[-1][1] or mesh["name"] or "default"), material(mesh["material"]), *rows
            )
            surfaces.append(placed_surface(surface, placed[-1][0][None]))
    log.convention = _convention(path)
    return surfaces


def _convention(path: Path) -> Convention:
    """Return the frame that assimp gives the mesh in, and the one that the file declared."""
    if path.suffix.lower() == ".3ds":
        return Convention(is_y_up=True, declared_up="z")
    with path.open("rb") as stream:
        start = stream.read(1 << 16)
    up = re.search(rb"<up_axis>\s*([XYZ])_UP", start)
    unit = re.search(rb"""<unit[^>]*meter=["']([\d.]+(?:[eE]-?\d+)?)""", start)
    return Convention(
        is_in_metres=True,
        is_y_up=True,
        declared_up=up[1].decode().lower() if up else None,
        declared_unit=float(unit[1]) if unit else None,
    )


def _packed_images(path: Path) -> dict[str, bytes]:
    """By file name. assimp's Python binding does not hand these on."""
    content = path.read_bytes() if path.suffix.lower() == ".fbx" else b""
    return {
        _file_name(shown(match[1])): content[match.end() : match.end() + size]
        for match in _PACKED.finditer(content)
        if (size := int.from_bytes(match[2], "little"))
    }


def _text(name: str) -> str:
    return shown(name.encode(errors="surrogateescape"))


def _file_name(text: str) -> str:
    return folded(re.split(r"[/\\]", text)[-1])


def _material(path: Path, entry: dict[str, Any], textures: Textures, packed: dict[str, bytes]) -> Material:
    def image_of(kind: int) -> tuple[Path | None, Pixels | None]:
        name = next(iter(named.get(kind, ())), None)
        if name and _file_name(name) in packed:
            return None, textures.decoded(packed[_file_name(name)], f"{name} in {path.name}")
        return textures.named([name], path.absolute()) if name else (None, None)

    def share(key: str, default: float) -> Floats:
        return np.nan_to_num(np.resize(entry.get(key, default), 3)).clip(0, 1)

    named = {kind: list(map(_text, names)) for kind, names in entry.get("TEXTURES", {}).items()}
    (texture, colour_image), mask = image_of(_DIFFUSE), image_of(_OPACITY)[1]
    for name in (name for names in named.values() for name in names):
        textures.note([name], path.absolute())
    image, diffuse = textures.combined(colour_image, mask), share("COLOR_DIFFUSE", 0.8)
    opacity = float(share("OPACITY", 1)[0]) or 1.0  # exporters disagree on which way round it goes
    return Material(
        name=_text(str(entry.get("NAME") or "default")),
        diffuse=colour_of(diffuse),
        opacity=opacity,
        texture=texture,
        # A texture takes the colour's place. Blender, the usual source, writes colours as linear.
        base_colour=colour_of(diffuse) if colour_image is None else WHITE,
        specular=float((share("COLOR_SPECULAR", 0.25) * share("SHININESS_STRENGTH", 0.4)).mean()),
        shininess=float(np.nan_to_num(np.ravel(entry.get("SHININESS", Material.shininess))[0])),
        image=image,
        transparent=needs_blending(opacity, image),
    )
