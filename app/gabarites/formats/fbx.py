"""Reads FBX through ufbx, which turns it to Y up and metres."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding.decoded import FbxNode, Phong, Polygons
from gabarites.formats.decoding.fbx import decode_fbx
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.finder import Finder
from gabarites.formats.material import Material
from gabarites.formats.mesh import Convention, Node, ReadingLog
from gabarites.formats.phong import material_of
from gabarites.formats.polygons import triangulate
from gabarites.formats.surfaces import Surface, placed_surface
from gabarites.formats.textures import Textures
from gabarites.geometry.mesh.topology import distinct_rows

# Unity makes an LOD group of nodes that are named so.
_COARSE_LEVEL = re.compile(r"(?i)(?<=_LOD)0*[1-9][0-9]*$")


def read_fbx(path: Path, log: ReadingLog) -> list[Surface]:
    """Return a surface for each material of each node. Hidden nodes are logged as helpers."""
    scene = isolated(path, decode_fbx, path.absolute(), size=path.stat().st_size)
    if scene.has_nurbs:
        message = f"{path.name}: its NURBS surfaces are not read; convert them to polygons"
        if not scene.nodes:
            raise GabaritesError(message)
        log.warn(message)
    textures = Textures(Finder(path), log)
    material = cache(
        lambda phong: material_of(path, Phong() if phong is None else scene.materials[phong], textures)
    )
    by_slot = cache(lambda mesh: dict(_surfaces(path, scene.meshes[mesh])))
    surfaces = []
    for node, name in zip(scene.nodes, _part_names(scene.nodes, log)):
        for slot, surface in by_slot(node.mesh).items():
            number = node.materials[slot] if slot < len(node.materials) else None
            surface = surface._replace(part=name, material=material(number), node=node.row)
            surfaces.append(placed_surface(surface, node.matrix[None]))
    log.nodes = [Node(name.decode(), parent, matrix) for name, parent, matrix in scene.hierarchy]
    log.convention = Convention(
        is_in_metres=True, is_y_up=True, declared_up=scene.up, declared_unit=scene.unit
    )
    return surfaces


def _part_names(nodes: list[FbxNode], log: ReadingLog) -> Iterator[str]:
    """Yield each node's part name, and log those that are hidden or are a coarser level of detail."""
    names = [node.name.decode() or "default" for node in nodes]
    shown = {name for name, node in zip(names, nodes) if not node.is_hidden}
    for name, node in zip(names, nodes):
        finest = _COARSE_LEVEL.sub("0", name)
        if node.is_hidden and name in shown:
            name = f"{name} (hidden)"
        if node.is_hidden or (finest != name and finest in shown):
            log.helpers.add(name)
        yield name


def _surfaces(path: Path, mesh: Polygons) -> Iterator[tuple[int, Surface]]:
    """Triangulate a mesh, and yield each of its material slots with the surface that uses it."""
    limits.check_count(path, int(mesh.sizes.max()), limits.CORNERS_IN_A_FACE, "corners in a face")
    is_face = mesh.sizes >= 3  # else it is a line or a point
    sizes = mesh.sizes[is_face]
    corners = np.arange(sizes.sum()) + np.repeat(mesh.starts[is_face] - (np.cumsum(sizes) - sizes), sizes)
    triangles = corners[triangulate(mesh.positions.values, mesh.positions.indices[corners], sizes)]
    slots = np.repeat(mesh.material_slots[is_face], sizes - 2)
    attributes = (mesh.positions, mesh.normals, mesh.uvs, mesh.colours)
    indices = np.column_stack([each.indices for each in attributes if each is not None])
    for slot in dict.fromkeys(slots.tolist()):
        used = triangles[slots == slot].ravel()
        faces, firsts = distinct_rows(indices[used])
        vertices, normals, uvs, colours = (
            None if each is None else each.values[each.indices[used[firsts]], :3] for each in attributes
        )
        assert vertices is not None
        yield slot, Surface("", Material(""), vertices, faces.reshape(-1, 3), normals, uvs, colours)
