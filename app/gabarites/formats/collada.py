"""Reads COLLADA and 3DS through assimp, which turns both to Y up, and COLLADA to metres."""

import tempfile
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding.assimp import decode_with_assimp
from gabarites.formats.decoding.decoded import AssimpScene
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.finder import Finder
from gabarites.formats.mesh import Convention, Node, ReadingLog
from gabarites.formats.phong import material_of
from gabarites.formats.polygons import triangulate_with_holes
from gabarites.formats.surfaces import Surface, placed_surface
from gabarites.formats.text import decoded_name
from gabarites.formats.textures import Textures
from gabarites.formats.xml import MalformedXml, parse_xml
from gabarites.kernels.types import Floats, Ints

_LINES = ("lines", "linestrips")
_FACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")
_UP_AXES = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}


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
        log.convention = _convention_of(None)
        try:
            return _surfaces(path, _decoded(path, path), log)
        except GabaritesError:
            raise malformed from None
    log.convention = _convention_of(root)
    log.part_aliases = _name_nodes(root)
    _keep_only_faces(path, root)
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
    own_names = {part: name for part, (name,) in log.part_aliases.items()}
    surfaces = []
    placed = {-1: (np.eye(4), b"")}
    for number, node in enumerate(scene.nodes):
        parent_matrix, parent_name = placed[node.parent]
        matrix = parent_matrix @ node.matrix
        name = parent_name if b"$" in node.name else node.name  # assimp marks the names it made up with $
        placed[number] = matrix, name
        label = "" if b"$" in node.name else decoded_name(node.name)
        log.nodes.append(Node(own_names.get(label, label), None if node.parent < 0 else node.parent, matrix))
        for mesh in (scene.meshes[index] for index in node.meshes):
            if len(mesh.faces):
                part = decoded_name(name or mesh.name or b"default")
                arrays = (mesh.vertices, mesh.faces, mesh.normals, mesh.uvs, mesh.colours)
                surface = Surface(part, material(mesh.material), *arrays, node=number)
                surfaces.append(placed_surface(surface, matrix[None]))
    return surfaces


def _convention_of(root: Element | None) -> Convention:
    """Return the frame that assimp gives a document's mesh in, and the one that the document declared."""
    root = Element("COLLADA") if root is None else root
    unit = root.find("asset/unit[@meter]")
    return Convention(
        is_in_metres=True,
        is_y_up=True,
        declared_up=_UP_AXES.get(root.findtext("asset/up_axis", "").strip()),
        declared_unit=None if unit is None else float(unit.attrib["meter"].replace(",", ".")),
    )


def _name_nodes(root: Element) -> dict[str, list[str]]:
    """Return each node's name by its id, which is what assimp calls its part.

    A node with no name has its parent's. One with no id, and none above it, is given its name as one.
    """
    names = {}
    tops = [*root.iterfind("*/node"), *root.iterfind("*/visual_scene/node")]
    waiting = [(node, "", False) for node in tops]
    while waiting:
        node, parent_name, is_under_an_id = waiting.pop()
        name = node.get("name") or parent_name
        own_id = node.get("id") or node.get("sid")
        if name and own_id:
            names[own_id] = [name]
        elif name and not is_under_an_id:
            node.set("sid", name)
        waiting += [(child, name, is_under_an_id or bool(own_id)) for child in node.iterfind("node")]
    return names


def _keep_only_faces(path: Path, root: Element) -> None:
    """Take the lines and points out of a document's meshes, and cut polygons with holes into triangles."""
    if root.tag != "COLLADA":
        raise GabaritesError(f"{path}: not a COLLADA file: it begins with <{root.tag}>")
    meshes = root.findall("library_geometries/geometry/mesh")
    for mesh in meshes:
        for primitive in list(mesh):
            if primitive.tag == "polygons":
                _tidy_polygons(path, mesh, primitive)
            elif primitive.tag == "polylist":
                _tidy_polylist(primitive)
            has_faces = any((corners.text or "").strip() for corners in primitive.iterfind("p"))
            if primitive.tag in _LINES or (primitive.tag in _FACES and not has_faces):
                mesh.remove(primitive)
    if not any(primitive.tag in _FACES for mesh in meshes for primitive in mesh):
        raise GabaritesError(
            f"{path}: no faces: lines, splines and B-reps are not read; export it as a mesh of triangles"
        )


def _tidy_polylist(polylist: Element) -> None:
    """Drop the polygons that have fewer than three corners."""
    counts = polylist.find("vcount")
    corners = polylist.find("p")
    if counts is None or corners is None:
        return
    sizes = np.array((counts.text or "").split(), np.int64)
    if (sizes < 3).any():
        rows = _corners(polylist, corners)
        if sizes.sum() != len(rows):
            raise ValueError(f"a polylist counts {sizes.sum()} corners, and has {len(rows)}")
        corners.text = _text(rows[np.repeat(sizes >= 3, sizes)])
        counts.text = _text(sizes[sizes >= 3])
        polylist.set("count", str((sizes >= 3).sum()))


def _tidy_polygons(path: Path, mesh: Element, polygons: Element) -> None:
    """Replace each polygon that has holes by triangles, and drop those with fewer than three corners."""
    faces = [_corners(polygons, each) for each in polygons.iterfind("p")]
    holed = polygons.findall("ph")
    if holed:
        offset = int(polygons.findall("input[@semantic='VERTEX']")[0].attrib["offset"])
        positions = _positions(mesh)
        for polygon in holed:
            rings = [_corners(polygons, ring) for ring in [*polygon.findall("p"), *polygon.findall("h")]]
            corners = np.vstack(rings)
            limits.check_count(path, len(corners), limits.CORNERS_IN_A_FACE, "corners in a face")
            triangles = triangulate_with_holes(positions[corners[:, offset]], list(map(len, rings)))
            faces += list(corners[triangles])
    faces = [face for face in faces if len(face) >= 3]
    polygons[:] = polygons.findall("input")
    polygons.set("count", str(len(faces)))
    for face in faces:
        SubElement(polygons, "p").text = _text(face)


def _corners(primitive: Element, indices: Element) -> Ints:
    """Return a list of indices as a row for each corner, with a column for each offset of the inputs."""
    width = 1 + max(int(each.get("offset", 0)) for each in primitive.iterfind("input"))
    return np.array((indices.text or "").split(), np.int64).reshape(-1, width)


def _positions(mesh: Element) -> Floats:
    """Return the positions of a mesh's vertices."""
    sources = {source.get("id"): source for source in mesh.iterfind("source")}
    source = sources[mesh.findall("vertices/input[@semantic='POSITION']")[0].attrib["source"].lstrip("#")]
    accessor = source.findall("technique_common/accessor")[0]
    values = np.array(source.findtext("float_array", "").replace(",", ".").split(), np.float64)
    return values[int(accessor.get("offset", 0)) :].reshape(-1, int(accessor.get("stride", 3)))[:, :3]


def _text(indices: Ints) -> str:
    return " ".join(map(str, indices.ravel().tolist()))
