"""Splits the lines of OBJ and MTL files into statements, and follows those of an OBJ that name things."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

import numpy as np

from gabarites.formats.mesh import FLAT, NO_SMOOTHING_GROUP
from gabarites.formats.text import decodings
from gabarites.kernels.types import Indices

Value = TypeVar("Value", bound=Hashable)

_NO_NAME = (b"", b"default", b"(null)", b"off")
# Keywords of the format that add no faces, and are skipped in silence.
_NOT_SURFACE = {
    *("l", "p", "vp", "vw", "vc", "t", "mg", "lod", "bevel", "c_interp", "d_interp", "maplib", "usemap"),
    *("shadow_obj", "trace_obj", "cstype", "deg", "bmat", "step", "curv", "curv2", "parm", "trim", "hole"),
    *("scrv", "sp", "end", "con", "ctech", "stech"),
}

# 3ds Max names materials `Material #25`, and others name them for a colour, `#ff8800`.
_COMMENT = re.compile(rb"\s+#(?![0-9]|[0-9a-fA-F]{6}\b).*", re.DOTALL)
# After a byte above 127, a backslash may be the second half of a Shift JIS character.
_CONTINUATION = re.compile(rb"(?<![\x80-\xff])\\[ \t]*(?:\r\n?|\n)")


class _Setting(Generic[Value]):
    """A state, such as the material, whose value holds for all faces until it is set again."""

    def __init__(self, value: Value) -> None:
        self._from_face = {0: value}
        self.current = value

    def set(self, face: int, value: Value) -> None:
        self._from_face[face] = value
        self.current = value

    def spread(self, each_face: Indices) -> tuple[list[Value], Indices]:
        """Return the values in use, and each triangle's index into them.

        `each_face` is the number of triangles in each face.
        """
        before = np.concatenate([[0], np.cumsum(each_face)])
        counts = np.diff(before[[*self._from_face, len(each_face)]])
        numbers: dict[Value, int] = {}
        runs = [
            numbers.setdefault(value, len(numbers)) if count else 0
            for value, count in zip(self._from_face.values(), counts.tolist())
        ]
        return list(numbers), np.repeat(np.array(runs, np.int32), counts)


class Statements:
    """The state that an OBJ's statements build up, other than its vertices and faces."""

    def __init__(self) -> None:
        self.libraries: list[bytes] = []
        self.part_aliases: dict[str, list[str]] = {}
        self._part = _Setting((b"", b""))  # the object and the group
        self._material = _Setting(b"")
        self._smoothing = _Setting(NO_SMOOTHING_GROUP)
        self._smoothing_groups = {b"": FLAT, b"0": FLAT, b"off": FLAT}
        self._first_surface: int | None = None
        self._first_unknown: tuple[int, str] | None = None
        self._unknown = 0

    def take(self, text: bytes, line: int, face: int) -> None:
        """Apply one statement, given its line number and the number of faces before it."""
        keyword, rest = _split_statement(text)
        if keyword == "s":
            name = rest.partition(b"#")[0].strip().lower()
            self._smoothing.set(face, self._smoothing_groups.setdefault(name, len(self._smoothing_groups)))
        elif keyword == "usemtl":
            self._material.set(face, rest)
        elif keyword == "o":
            self._part.set(face, (uncommented(rest), b""))
        elif keyword == "g":
            name = b" ".join(uncommented(rest).split())
            self._part.set(face, (self._part.current[0], b"" if name in _NO_NAME else name))
        elif keyword == "mtllib":
            self.libraries.append(uncommented(rest))
        elif keyword == "surf":
            self._first_surface = self._first_surface or line
        elif keyword not in _NOT_SURFACE:
            self._first_unknown = self._first_unknown or (line, keyword[:20])
            self._unknown += 1

    def problems(self) -> Iterator[tuple[int, str]]:
        """Yield a line number and a warning for each kind of statement that was skipped."""
        if self._first_surface:
            yield self._first_surface, "skipped free-form surfaces; export them as a polygon mesh"
        if self._first_unknown:
            line, keyword = self._first_unknown
            yield line, f"skipped {self._unknown} lines that are not OBJ, the first starting {keyword!r}"

    def why_no_faces(self) -> str:
        """Return the end of the error for a file with no faces, which may be empty."""
        if self._first_surface:
            return ", only free-form surfaces; export them as a polygon mesh"
        return "; it does not look like a Wavefront OBJ" if self._unknown else ""

    def parts(self, each_face: Indices) -> tuple[tuple[str, ...], Indices]:
        """Return the names of the parts, and each triangle's part.

        A part is named for its object, or for its group where that tells more.
        """
        pairs, face_pairs = self._part.spread(each_face)
        groups_in = Counter(owner for owner, _ in pairs)
        numbers: dict[str, int] = {}
        parts = []
        for owner, group in pairs:
            if not group or (owner and groups_in[owner] == 1):
                name = owner
            else:
                name = owner + b"/" + group if owner and len(groups_in) > 1 else group
            spellings = decodings(name or b"default")
            self.part_aliases[spellings[0]] = spellings[1:]
            parts.append(numbers.setdefault(spellings[0], len(numbers)))
        return tuple(numbers), np.array(parts, np.int32)[face_pairs]

    def materials(self, each_face: Indices) -> tuple[list[bytes], Indices]:
        """Return the names of the materials in use, and each triangle's material."""
        return self._material.spread(each_face)

    def smoothing(self, each_face: Indices) -> Indices:
        """Return each triangle's smoothing group."""
        groups, face_groups = self._smoothing.spread(each_face)
        return np.array(groups, np.int32)[face_groups]


def _split_statement(line: bytes) -> tuple[str, bytes]:
    """Return a statement's keyword in lower case, and the rest of it with continued lines joined."""
    keyword, *rest = _CONTINUATION.sub(b" ", line).strip(b"\0\x1a \t\r\n").split(None, 1) or [b""]
    return keyword.lower().decode("latin-1"), b"".join(rest)


def statements_of(text: bytes) -> Iterator[tuple[int, str, bytes]]:
    """Yield the line number, the keyword and the rest of each statement."""
    begun = b""
    for number, line in enumerate(text.splitlines(keepends=True), 1):
        if line.lstrip().startswith(b"#"):
            continue
        begun += line
        if not _CONTINUATION.search(line):
            yield number, *_split_statement(begun)
            begun = b""


def uncommented(name: bytes) -> bytes:
    """Return a name without its trailing comment or its quotes."""
    name = b"" if name.startswith(b"# ") else _COMMENT.sub(b"", name)
    return name[1:-1] if len(name) > 1 and name[0] == name[-1] == ord('"') else name
