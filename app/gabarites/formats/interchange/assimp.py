"""Reads COLLADA and 3DS through assimp, which turns both to Y up, and COLLADA to metres."""

import tempfile
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import ElementTree

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding.assimp import decode_with_assimp
from gabarites.formats.decoding.decoded import AssimpScene
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.finder import Finder
from gabarites.formats.images.textures import Textures
from gabarites.formats.interchange import collada
from gabarites.formats.interchange.phong import material_of
from gabarites.formats.mesh import Convention, ReadingLog
from gabarites.formats.meshing.surfaces import Surface, placed_surface
from gabarites.formats.names import decoded_name
from gabarites.formats.xml import MalformedXml, parse_xml


def read_3ds(path: Path, log: ReadingLog) -> list[Surface]:
    """Read a 3DS file. The format is always Z up."""
    log.convention = Convention(is_y_up=True, declared_up="z")
    return _surfaces(path, _decoded(path, path), log)


def read_collada(path: Path, log: ReadingLog) -> list[Surface]:
    """Read a DAE file. assimp is given a copy in UTF-8, without what it would refuse."""
    try:
        root = parse_xml(path)
    except MalformedXml as malformed:
        # assimp forgives more, such as the `<` that some exporters leave in names.
        log.convention = collada.convention_of(None)
        try:
            return _surfaces(path, _decoded(path, path), log)
        except GabaritesError:
            raise malformed from None
    log.convention = collada.convention_of(root)
    log.part_aliases = collada.name_nodes(root)
    collada.keep_only_faces(path, root)
    with tempfile.TemporaryDirectory(prefix="gabarites-") as folder:
        copy = Path(folder, "model.dae")
        ElementTree(root).write(copy, "utf-8", xml_declaration=True)
        return _surfaces(path, _decoded(path, copy), log)


def _decoded(path: Path, file: Path) -> AssimpScene:
    """Decode `file`, and name `path` in any error."""
    return isolated(path, decode_with_assimp, str(file.absolute()), size=file.stat().st_size)


def _surfaces(path: Path, scene: AssimpScene, log: ReadingLog) -> list[Surface]:
    """Return a surface for each mesh of each node, placed in the world."""
    count = sum(len(scene.meshes[index].faces) for node in scene.nodes for index in node.meshes)
    limits.check_count(path, count, limits.TRIANGLES, "triangles")
    textures = Textures(Finder(path), log)
    material = cache(lambda index: material_of(path, scene.materials[index], textures))
    surfaces = []
    placed = {-1: (np.eye(4), b"")}
    for number, node in enumerate(scene.nodes):
        parent_matrix, parent_name = placed[node.parent]
        matrix = parent_matrix @ node.matrix
        name = parent_name if b"$" in node.name else node.name  # assimp marks the names it made up with $
        placed[number] = matrix, name
        for mesh in (scene.meshes[index] for index in node.meshes):
            if len(mesh.faces):
                part = decoded_name(name or mesh.name or b"default")
                arrays = (mesh.vertices, mesh.faces, mesh.normals, mesh.uvs, mesh.colours)
                surfaces.append(placed_surface(Surface(part, material(mesh.material), *arrays), matrix[None]))
    return surfaces
