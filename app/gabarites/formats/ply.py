"""Reads PLY. trimesh's reader refuses binary files that mix triangles and quads, as Blender's do."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.finder import Finder
from gabarites.formats.material import WHITE, Material
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.polygons import triangulate
from gabarites.formats.surfaces import Surface, check_indices
from gabarites.formats.text import decodings
from gabarites.formats.textures import Textures
from gabarites.kernels.types import Floats, Indices

# The `struct` code of each PLY type.
_CODES = dict(zip(("char", "uchar", "short", "ushort", "int", "uint", "float", "double"), "bBhHiIfd"))
_CODES |= zip(("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"), "bBhHiIfd")


class _Property(NamedTuple):
    """A property in the header, with the struct codes of its values and, for a list, of its length."""

    name: str
    code: str
    length_code: str | None


class _Column(NamedTuple):
    """All the values of one property, end to end, and how many of them each element has."""

    values: Floats
    sizes: Indices


_Table = dict[str, _Column]


def read_ply(path: Path, log: ReadingLog) -> list[Surface]:
    """Read a binary or text PLY as one surface."""
    header, *body = re.split(rb"end_header[ \t]*(?:\r\n?|\n)", path.read_bytes(), maxsplit=1)
    tables = _tables(path, header, body[0]) if body else {}
    vertex = tables.get("vertex", {})
    face = tables.get("face", {})
    vertices = _columns(vertex, "x y z")
    polygons = face.get("vertex_indices") or face.get("vertex_index")
    if vertices is None or polygons is None:
        raise GabaritesError(f"{path}: no faces" + ("; a point cloud must be meshed first" if vertex else ""))
    corners = polygons.values.astype(np.int32)
    sizes = polygons.sizes
    check_indices(path, corners, len(vertices))
    limits.check_count(path, int(sizes.max()), limits.CORNERS_IN_A_FACE, "corners in one face")
    proper = np.flatnonzero(np.repeat(sizes >= 3, sizes))
    triangles = proper[triangulate(vertices, corners[proper], sizes[sizes >= 3])]

    normals = _columns(vertex, "nx ny nz")
    colours = _columns(vertex, "red green blue", "r g b")
    uvs = _columns(vertex, "s t", "u v", "texture_u texture_v")
    corner_uvs = face.get("texcoord")
    face_colours = _columns(face, "red green blue")
    if corner_uvs or face_colours is not None:  # then each corner needs a vertex of its own
        normals, colours, uvs = (None if rows is None else rows[corners] for rows in (normals, colours, uvs))
        vertices = vertices[corners]
        corners = np.arange(len(corners), dtype=np.int32)
        uvs = corner_uvs.values.reshape(len(corners), 2) if corner_uvs else uvs
        colours = colours if face_colours is None else face_colours.repeat(sizes, axis=0)
    if colours is not None and colours.max() > 1:
        colours = colours / 255
    material = _material(path, header, log)
    return [Surface("default", material, vertices, corners[triangles], normals, uvs, colours)]


def _material(path: Path, header: bytes, log: ReadingLog) -> Material:
    """Return a material with the texture that MeshLab names in a comment, or a plain one."""
    if named := re.search(rb"(?i)comment\s+TextureFile\s+([^\r\n]+)", header):
        textures = Textures(Finder(path), log)
        texture, image = textures.named(decodings(named[1].strip()), path)
        if image is not None:
            return Material(
                "default", texture=texture, base_colour=WHITE, image=textures.combined(image, None)
            )
    return Material("default")


def _columns(table: _Table, *spellings: str) -> Floats | None:
    """Return, side by side, the first of these lists of properties that the table has in full."""
    for names in map(str.split, spellings):
        if all(name in table for name in names):
            return np.column_stack([table[name].values for name in names])
    return None


def _tables(path: Path, header: bytes, body: bytes) -> dict[str, _Table]:
    """Return a table for each kind of element that the header declares."""
    lines = [line.decode("latin-1").split() for line in header.splitlines() if line.strip()]
    form = next((words[1] for words in lines if words[0] == "format"), "ascii")
    order = ">" if form == "binary_big_endian" else "<"
    codes = _CODES
    if form == "ascii":  # the same as a binary file of doubles
        body = np.array(body.replace(b",", b".").split(), "<f8").tobytes()
        codes = dict.fromkeys(_CODES, "d")
    elements: list[tuple[str, int, list[_Property]]] = []
    for keyword, *words in lines:
        if keyword == "element":
            limits.check_count(path, int(words[1]), limits.VERTICES, f"{words[0]} elements")
            elements.append((words[0], int(words[1]), []))
        elif keyword == "property":
            length_code = codes[words[1]] if words[0] == "list" else None
            elements[-1][2].append(_Property(words[-1], codes[words[-2]], length_code))
    tables = {}
    at = 0
    for name, count, properties in elements:
        if count > 0 and properties:
            tables[name], at = _table(body, at, count, properties, order)
    return tables


def _table(body: bytes, at: int, count: int, properties: list[_Property], order: str) -> tuple[_Table, int]:
    """Read `count` rows from the offset `at`, and return them with the offset of their end.

    They are read at one go if every list is as long as in the first row, and else one by one.
    """
    first, end = _rows(body, at, 1, properties, order)
    if at + count * (end - at) <= len(body):
        fields: list[tuple[str, str, tuple[int, ...]]] = []
        for name, code, length_code in properties:
            fields += [(f"length of {name}", order + length_code, ())] if length_code else []
            fields.append((name, order + code, (len(first[name].values),)))
        rows = np.frombuffer(body, np.dtype(fields), count, at)
        if all(
            (rows[f"length of {name}"] == first[name].sizes).all() for name, _, listed in properties if listed
        ):
            table = {
                name: _Column(rows[name].astype(np.float64).ravel(), column.sizes.repeat(count))
                for name, column in first.items()
            }
            return table, at + rows.nbytes
    return _rows(body, at, count, properties, order)


def _rows(body: bytes, at: int, count: int, properties: list[_Property], order: str) -> tuple[_Table, int]:
    """Read rows one by one, and return them with the offset of their end."""
    values: dict[str, list[float]] = {each.name: [] for each in properties}
    sizes: dict[str, list[int]] = {each.name: [] for each in properties}
    for _ in range(count):
        for name, code, length_code in properties:
            size = 1
            if length_code:
                size = int(struct.unpack_from(order + length_code, body, at)[0])
                at += struct.calcsize(order + length_code)
            values[name].extend(struct.unpack_from(f"{order}{size}{code}", body, at))
            sizes[name].append(size)
            at += size * struct.calcsize(order + code)
    columns = {
        name: _Column(np.array(values[name], float), np.array(sizes[name], np.int32)) for name in values
    }
    return columns, at
