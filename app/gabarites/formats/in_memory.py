"""Reads a trimesh mesh or scene that is already in memory."""

import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from gabarites.formats import limits
from gabarites.formats.material import WHITE, Material, Pbr, colour_of
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.meshing.surfaces import Surface, placed_surface
from gabarites.late_imports import imported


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
