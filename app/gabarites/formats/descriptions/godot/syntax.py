"""Parses Godot's text scenes and resources, and holds the nodes and resources that they describe."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.values import numbers
from gabarites.formats.text import whole_text
from gabarites.kernels.types import Floats

_FIRST_FORMAT = 3  # of Godot 4
_SPACE = re.compile(r"(?:\s+|;[^\n]*)*+")
_STRING = re.compile(r'[&^@]?"((?:[^"\\]+|\\.)*+)"', re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?inf(?:_neg)?\b|nan\b")
_WORD = re.compile(r"\w+")
_KEY = re.compile(r'[^\s="\[\]][^=\n\]]*')
# Meshes and sounds fill megabytes with these, so their text is only read when it is wanted.
_PACKED = re.compile(r'Packed(?!String)\w+Array\(\s*("[^"]*"|[^()"]*)\s*\)')
_CALL = re.compile(r"(\w+)(?:\[[^\n]{0,400}?\])?\(")  # a typed array or dictionary has its types in brackets
_CONSTANTS = {"true": True, "false": False, "null": None}

MISSING = "missing scene"  # the type of a node that comes from a scene which could not be read
# The subclasses of Node3D whose names do not end in 3D.
_OTHER_3D_TYPES = (
    "Decal",
    "FogVolume",
    "GridMap",
    "LightmapGI",
    "LightmapProbe",
    "ReflectionProbe",
    "VoxelGI",
)


class Call(NamedTuple):
    """A value such as `Vector3(1, 2, 3)` or `SubResource("box")`."""

    name: str
    arguments: list[Any]


class Packed(NamedTuple):
    """A packed array, as the text between its brackets."""

    text: str

    def floats(self) -> Floats:
        """Return its numbers."""
        return numbers("a packed array", self.text.replace(",", " "))

    def content(self) -> bytes:
        """Return the bytes of a PackedByteArray, which Godot 4.3 and later write in base64."""
        if self.text.startswith('"'):
            return base64.b64decode(self.text.strip('"'))
        return self.floats().astype(np.uint8).tobytes()


class Section(NamedTuple):
    """A `[heading key=value]`, and the properties that follow it."""

    heading: str
    fields: dict[str, Any]
    properties: dict[str, Any]


def parse_sections(path: Path) -> list[Section]:
    """Return the sections of a .tscn or .tres file."""
    text = whole_text(path)
    if not re.match(r"\[gd_(scene|resource)\b", text[_skip(text, 0) :][:20]):
        raise GabaritesError(f"{path}: not a Godot text scene or resource")
    sections = _Parser(path, text).sections()
    if sections[0].fields.get("format", _FIRST_FORMAT) < _FIRST_FORMAT:
        raise GabaritesError(f"{path}: it is from Godot 3, which is not read; open and save it in Godot 4")
    return sections


def parse_import_settings(path: Path) -> dict[str, Any]:
    """Return the settings in an .import file, of all its sections."""
    sections = _Parser(path, "[top]" + whole_text(path)).sections()
    return {key: value for section in sections for key, value in section.properties.items()}


def _skip(text: str, at: int) -> int:
    """Return the offset past any spaces and comments."""
    match = _SPACE.match(text, at)
    return match.end() if match else at


class _Parser:
    """A recursive-descent parser of one file."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        self._at = 0

    def sections(self) -> list[Section]:
        sections: list[Section] = []
        while _skip(self._text, self._at) < len(self._text):
            if self._takes("["):
                section = Section(self._expect(_WORD)[0], {}, {})
                while not self._takes("]"):
                    section.fields.update([self._assignment(_WORD)])
                sections.append(section)
            else:
                sections[-1].properties.update([self._assignment(_KEY)])
        return sections

    def _assignment(self, key_pattern: re.Pattern[str]) -> tuple[str, Any]:
        quoted = self._match(_STRING)
        key = quoted[1] if quoted else self._expect(key_pattern)[0].strip()
        if not self._takes("="):
            raise self._error()
        return key, self._value(0)

    def _value(self, depth: int) -> Any:
        """Parse the value that comes next, which lies inside `depth` others."""
        limits.check_count(self._path, depth, limits.NESTING // 2, "levels of nesting")
        if match := self._match(_NUMBER):
            return int(match[0]) if match[0].isdigit() else float(match[0].replace("inf_neg", "-inf"))
        if match := self._match(_STRING):
            return _ESCAPE.sub(_unescaped, match[1])
        if match := self._match(_PACKED):
            return Packed(match[1])
        if match := self._match(_CALL):
            arguments = self._items(")", depth)
            is_typed_container = match[1] in ("Array", "Dictionary") and arguments
            return arguments[0] if is_typed_container else Call(match[1], arguments)
        if self._takes("["):
            return self._items("]", depth)
        if self._takes("{"):
            items = self._items("}", depth)
            return {key: value for key, value in zip(items[::2], items[1::2]) if isinstance(key, str)}
        word = self._expect(_WORD)[0]
        return _CONSTANTS.get(word, word)

    def _items(self, closer: str, depth: int) -> list[Any]:
        """Return the values up to a closing bracket. A dictionary's keys and values come in turn."""
        items: list[Any] = []
        while not self._takes(closer):
            if items and not (self._takes(",") or self._takes(":")):
                raise self._error()
            if self._takes(closer):
                break
            items.append(self._value(depth + 1))
        return items

    def _takes(self, mark: str) -> bool:
        """Step over a mark if it comes next, and return whether it did."""
        self._at = _skip(self._text, self._at)
        if not self._text.startswith(mark, self._at):
            return False
        self._at += len(mark)
        return True

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._at = _skip(self._text, self._at)
        match = pattern.match(self._text, self._at)
        if match:
            self._at = match.end()
        return match

    def _expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = self._match(pattern)
        if match is None:
            raise self._error()
        return match

    def _error(self) -> GabaritesError:
        line = self._text.count("\n", 0, self._at) + 1
        found = self._text[self._at : self._at + 20]
        return GabaritesError(
            f"{self._path}: damaged at line {line}: did not expect {repr(found) if found else 'the end'}"
        )


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)


@dataclass(eq=False)
class Resource:
    """A resource that a scene holds, or one in the file `uri`. `folder` is that of the file that gives it."""

    type: str
    folder: Path
    properties: dict[str, Any] = field(default_factory=dict)
    uri: str | None = None
    uid: str | None = None


@dataclass(eq=False)
class Node:
    """A node. If it was imported from a model, `transform` is a matrix, and `mesh` and `shape` are solids."""

    name: str
    type: str
    properties: dict[str, Any] = field(default_factory=dict)
    children: dict[str, "Node"] = field(default_factory=dict)
    is_imported: bool = False
    has_known_pivot: bool = True
    label: str = ""  # for a shape that the importer made, the name of the mesh that it was made of
    unread: str = ""  # why the scene that it instances could not be read

    @property
    def is_3d(self) -> bool:
        """Whether it has a place in the world."""
        is_named_3d = self.type.endswith("3D") and self.type != "NavigationAgent3D"
        return is_named_3d or self.type in (MISSING, *_OTHER_3D_TYPES)

    @property
    def is_body(self) -> bool:
        """Whether the shapes that are its children collide. A missing scene is taken for a body."""
        is_named_body = self.type.endswith("Body3D") and self.type != "SoftBody3D"
        return is_named_body or self.type in (MISSING, "PhysicalBone3D")

    def add(self, child: "Node") -> None:
        """Add a child, even if another has its name."""
        key = child.name if child.name not in self.children else f"{child.name}@{len(self.children)}"
        self.children[key] = child
