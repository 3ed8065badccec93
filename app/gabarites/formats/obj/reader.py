"""Reads a Wavefront OBJ, a block at a time."""

from collections import defaultdict
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.obj.materials import read_materials
from gabarites.formats.obj.scanner import ABSENT, BAD_INDEX, FACE, NORMAL, OTHER, POSITION, UV, Scan, Scanner
from gabarites.formats.obj.statements import Statements
from gabarites.formats.polygons import triangulate
from gabarites.formats.text import blocks_of, decoded_name
from gabarites.geometry.checks import LARGEST
from gabarites.geometry.mesh.topology import keep_used
from gabarites.kernels.types import Indices, Singles

_MOST_QUOTED = 120  # characters of a line, in an error


def read_obj(path: Path, log: ReadingLog) -> Mesh:
    """Read an OBJ and its material libraries."""
    reader = _Reader(path, log)
    scanner = Scanner()
    for block in blocks_of(path):
        reader.take(block, scanner.scan(block))
    return reader.finish()


class _Reader:
    """Gathers the scans of a file's blocks, and then joins them into a mesh."""

    def __init__(self, path: Path, log: ReadingLog) -> None:
        self._path = path
        self._log = log
        self._statements = Statements()
        self._blocks: defaultdict[str, list[NDArray[Any]]] = defaultdict(list)
        self._faces = 0
        self._triangles = 0
        self._rows = 0

    def take(self, block: bytes, scan: Scan) -> None:
        """Keep what one block holds, since the next scan overwrites its arrays."""
        is_face = scan.kinds == FACE
        is_other = scan.kinds == OTHER
        faces_before = self._faces + np.cumsum(is_face)[is_other]
        for (start, end), line, face in zip(
            scan.spans.tolist(), scan.lines[is_other].tolist(), faces_before.tolist()
        ):
            self._statements.take(block[start:end], line, face)

        face_lines = scan.lines[is_face]
        row_kinds = scan.kinds[scan.kinds < FACE]
        self._check_faces(scan.sizes, face_lines)
        self._rows += len(row_kinds)
        limits.check_count(self._path, self._rows, 3 * limits.VERTICES, "v, vt and vn lines")
        positions = scan.numbers[row_kinds == POSITION]
        with np.errstate(over="ignore"):  # too large is as broken as NaN, and is dealt with alike
            kept = {
                "vertices": positions[:, :3].copy(),
                "extras": positions[:, 3:].astype(np.float32),
                "vertex_lines": scan.lines[scan.kinds == POSITION],
                "uvs": scan.numbers[row_kinds == UV, :2].astype(np.float32),
                "normals": scan.numbers[row_kinds == NORMAL, :3].astype(np.float32),
                "sizes": scan.sizes.copy(),
                "face_lines": face_lines,
            }
        for column, name in enumerate(("corner_vertices", "corner_uvs", "corner_normals")):
            kept[name] = scan.corners[:, column].copy()
        for name, array in kept.items():
            self._blocks[name].append(array)

    def _check_faces(self, sizes: Indices, lines: Indices) -> None:
        if (sizes == BAD_INDEX).any():
            self._refuse(lines[sizes.argmin()], "a face's corners must be whole numbers, such as 7 or 7/2/5")
        if len(sizes):
            where = f"{self._path}, line {lines[sizes.argmax()]}"
            limits.check_count(where, int(sizes.max()), limits.CORNERS_IN_A_FACE, "corners in one face")
        self._faces += len(sizes)
        self._triangles += int(np.maximum(sizes - 2, 0).sum())
        limits.check_count(self._path, self._triangles, limits.TRIANGLES, "triangles")

    def _whole(self, name: str) -> NDArray[Any]:
        """Join the blocks of one array, and let go of them."""
        return np.concatenate(self._blocks.pop(name))

    def finish(self) -> Mesh:
        """Check and triangulate the faces, and return the mesh."""
        if not self._triangles:
            raise GabaritesError(f"{self._path}: no faces{self._statements.why_no_faces()}")
        for line, problem in self._statements.problems():
            self._warn(line, problem)
        self._sizes = self._whole("sizes")
        self._face_lines = self._whole("face_lines")
        proper = self._sizes >= 3
        if not proper.all():
            count = np.count_nonzero(~proper)
            self._warn(self._face_lines[proper.argmin()], f"skipped {count} faces of under three corners")
        counted = slice(None) if proper.all() else np.repeat(proper, self._sizes)
        each_face = np.maximum(self._sizes - 2, 0)
        self._sizes = self._sizes[proper]
        self._face_lines = self._face_lines[proper]

        vertices = self._whole("vertices")
        corners = self._whole("corner_vertices")[counted]
        if bad_line := self._first_line((corners < 0) | (corners >= len(vertices))):
            self._refuse(bad_line, f"a face uses a vertex that is not among the file's {len(vertices)}")
        used, corners = keep_used(corners, len(vertices))
        vertices = vertices[used]
        usable = (np.abs(vertices) <= LARGEST).all(axis=1)
        if not usable.all():
            line = self._whole("vertex_lines")[used][usable.argmin()]
            self._refuse(line, f"a vertex in use must be three finite numbers within {LARGEST:g}")
        triangles = triangulate(vertices, corners, self._sizes)
        faces = corners[triangles]
        del corners

        uvs = np.nan_to_num(self._whole("uvs"), posinf=0, neginf=0)
        normals = self._whole("normals")
        face_uvs = self._checked(self._whole("corner_uvs")[counted], len(uvs), "vt")[triangles]
        face_normals = self._checked(self._whole("corner_normals")[counted], len(normals), "vn")[triangles]
        part_names, face_parts = self._statements.parts(each_face)
        material_names, face_materials = self._statements.materials(each_face)
        return Mesh(
            vertices=vertices,
            faces=faces,
            part_names=part_names,
            face_parts=face_parts,
            materials=read_materials(self._path, self._statements.libraries, material_names, self._log),
            face_materials=face_materials,
            face_smoothing=self._statements.smoothing(each_face),
            uvs=uvs,
            face_uvs=face_uvs,
            normals=normals,
            face_normals=face_normals,
            colours=_colours(self._whole("extras")[used]),
            part_aliases=self._statements.part_aliases,
        )

    def _checked(self, indices: Indices, count: int, keyword: str) -> Indices:
        """Mark references to missing `vt` or `vn` lines as absent, with a warning.

        Exporters often leave these lines out and still point at them. The shape is whole without them.
        """
        wrong = (indices == BAD_INDEX) | (indices >= count)
        if line := self._first_line(wrong):
            self._warn(line, f"ignored references to `{keyword}` lines that are not among the file's {count}")
            indices[wrong] = ABSENT
        return indices

    def _first_line(self, corners: NDArray[np.bool_]) -> int | None:
        """Return the line of the first face that has one of the marked corners, or None."""
        if not corners.any():
            return None
        return int(self._face_lines[np.searchsorted(np.cumsum(self._sizes), corners.argmax(), "right")])

    def _warn(self, line: int, problem: str) -> None:
        self._log.warn(f"{self._path.name}, line {line}: {problem}")

    def _refuse(self, line: int, problem: str) -> NoReturn:
        raise GabaritesError(f"{self._path}, line {line}: {problem}: {_quote(self._path, line)}")


def _quote(path: Path, line: int) -> str:
    """Read the file again, and return one of its lines for an error message."""
    for block in blocks_of(path):
        lines = block.splitlines()
        if line <= len(lines):
            text = decoded_name(b" ".join(lines[line - 1].split()))
            return repr(text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}...")
        line -= len(lines)
    return "the file has changed"


def _colours(extras: Singles) -> Singles | None:
    """Return vertex colours from the numbers after x y z: `w`, `r g b`, `r g b a` or `w r g b`."""
    after_w = (extras[:, 0] == 1).all() and np.isfinite(extras[:, 3]).all() and (extras[:, 3] != 1).any()
    colours = extras[:, 1:] if after_w else extras[:, :3]
    given = np.asarray(np.isfinite(colours).all(axis=1))
    if not given.any():
        return None
    full = 255 if colours[given].max() > 2 else 1
    return np.where(given[:, None], np.clip(colours / full, 0, 1), np.nan).astype(np.float32)
