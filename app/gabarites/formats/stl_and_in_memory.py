"""Reads what trimesh holds: a mesh or a scene that is already in memory, or an STL file."""

import io
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.material import WHITE, Material, Pbr, colour_of
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.surfaces import Surface, placed_surface
from gabarites.formats.text import blocks_of
from gabarites.late_imports import imported

_SAMPLE_BYTES = 4096
# A binary STL has 80 bytes of text, a count of triangles, and then a record for each.
_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50


def is_trimesh(value: object) -> bool:
    """Return whether a value is a trimesh mesh or scene, without importing trimesh."""
    trimesh = sys.modules.get("trimesh")  # whoever has one has imported it
    return trimesh is not None and isinstance(value, trimesh.Trimesh | trimesh.Scene)


def read_trimesh(where: Path, value: Any, log: ReadingLog) -> list[Surface]:
    """Return a surface for each node that holds triangles. `where` names the model in errors."""
    trimesh = imported("trimesh")
    scene = value if isinstance(value, trimesh.Scene) else trimesh.Scene({"default": value})
    nodes = [(node, *scene.graph[node]) for node in scene.graph.nodes_geometry]
    nodes = [
        (node, matrix, name)
        for node, matrix, name in nodes
        if isinstance(scene.geometry[name], trimesh.Trimesh)
    ]
    count = sum(len(scene.geometry[name].faces) for *_, name in nodes)
    limits.check_count(where, count, limits.TRIANGLES, "triangles")
    surface = cache(lambda name: _surface(scene.geometry[name]))
    log.convention = Convention(is_in_metres=value.units in ("m", "meters"))
    return [
        placed_surface(surface(name)._replace(part=str(node)), matrix[None]) for node, matrix, name in nodes
    ]


def _surface(mesh: Any) -> Surface:
    visual = mesh.visual
    vertices = np.array(mesh.vertices)
    faces = np.array(mesh.faces, np.int32)
    if visual.kind == "texture":
        return Surface("", _material(visual.material), vertices, faces, uvs=visual.uv)
    colours = np.array(visual.vertex_colors[:, :3]) / 255 if visual.kind else None
    return Surface("", Material("default"), vertices, faces, colours=colours)


def _material(theirs: Any) -> Material:
    """Convert either of trimesh's kinds of material."""
    name = theirs.name or "default"
    picture = getattr(theirs, "baseColorTexture", None) or getattr(theirs, "image", None)
    *colour, opacity = np.resize(theirs.main_color, 4) / 255
    pbr = None
    if getattr(theirs, "roughnessFactor", None) is not None:
        pbr = Pbr(float(theirs.roughnessFactor), float(theirs.metallicFactor or 0))
    if picture is None:
        return Material(
            name,
            colour_of(colour),
            opacity,
            base_colour=colour_of(colour),
            transparent=opacity < 1,
            _pbr=pbr,
        )
    return Material(
        name,
        colour_of(colour),
        base_colour=WHITE,
        image=np.asarray(picture.convert("RGB").convert("RGBA")),
        _pbr=pbr,
    )


def read_stl(path: Path, _: ReadingLog) -> list[Surface]:
    """Read a binary or text STL. Each solid is a part."""
    loaded = imported("trimesh.exchange.stl").load_stl(io.BytesIO(_clean_content(path)))
    solids = loaded.get("geometry", {"default": loaded})
    material = Material("default")
    return [Surface(name, material, solid["vertices"], solid["faces"]) for name, solid in solids.items()]


def _clean_content(path: Path) -> bytes:
    """Return the file as trimesh can read it: with no padding, wide encoding or decimal commas."""
    with path.open("rb") as stream:
        start = stream.read(_SAMPLE_BYTES)
    count = int.from_bytes(start[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    promised = _HEADER_BYTES + _TRIANGLE_BYTES * count
    looks_like_text = b"facet" in start.lower().replace(b"\0", b"")
    if b"\0" in start and (promised == path.stat().st_size or not looks_like_text):
        limits.check_count(path, count, limits.TRIANGLES, "triangles")
    content = path.read_bytes()
    if promised == len(content):
        return content
    text = b"".join(blocks_of(path))
    if re.search(rb"(?i)facet\s+normal", text):
        if b"endsolid" not in text[-_SAMPLE_BYTES:].lower():
            raise GabaritesError(f"{path}: cut short: it does not end with `endsolid`")
        return re.sub(rb"(?<=\d),(?=\d)", b".", text)
    if promised < len(content) < promised + _TRIANGLE_BYTES:
        return content[:promised]
    if b"\0" in content:
        raise GabaritesError(f"{path}: damaged: its header promises {promised:,} bytes, not {len(content):,}")
    return content
