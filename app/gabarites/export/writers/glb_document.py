"""A GLB as it is put together: its JSON, and the binary chunk that holds its arrays and images."""

import json
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.export.text import identifier
from gabarites.formats.gltf.data import COMPONENT_TYPES, WIDTHS, Json
from gabarites.kernels.types import Floats

_CODES = {np.dtype(name): code for code, name in COMPONENT_TYPES.items()}
_TYPES = {width: name for name, width in WIDTHS.items()}
_VERTEX_BUFFER = 34962
_INDEX_BUFFER = 34963


class Document:
    """A glTF with one scene. `required` gathers the extensions without which it cannot be drawn."""

    def __init__(self, note: str) -> None:
        self.tree: Json = {"asset": {"version": "2.0", "generator": note}, "scene": 0, "scenes": [{}]}
        self.required: set[str] = set()
        self._binary = bytearray()

    def add(self, key: str, entry: Json) -> int:
        """Add an entry to one of the tree's lists, and return its index."""
        entries = self.tree.setdefault(key, [])
        entries.append(entry)
        return len(entries) - 1

    def node(self, entry: Json, parent: int | None, matrix: Floats | None = None) -> int:
        """Add a node under another, or else at the top of the scene, and return its index."""
        if matrix is not None and not np.allclose(matrix, np.eye(4), rtol=0, atol=1e-12):
            entry["matrix"] = matrix.T.ravel().tolist()
        index = self.add("nodes", entry)
        if parent is None:
            self.tree["scenes"][0].setdefault("nodes", []).append(index)
        else:
            self.tree["nodes"][parent].setdefault("children", []).append(index)
        return index

    def accessor(self, rows: NDArray[Any], is_normalized: bool = False, is_attribute: bool = True) -> int:
        """Store a table, and return its accessor's index."""
        rows = np.ascontiguousarray(rows, "<f4" if rows.dtype.kind == "f" else None)
        entry: Json = {"componentType": _CODES[rows.dtype], "type": _TYPES[rows.shape[1]], "count": len(rows)}
        entry |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        if is_normalized:
            entry["normalized"] = True
        view = {}
        if is_attribute:  # each row must start at a multiple of four bytes
            rows = np.pad(rows.view(np.uint8), [(0, 0), (0, -rows[0].nbytes % 4)])
            view = {"target": _VERTEX_BUFFER, "byteStride": rows.shape[1]}
        return self.add("accessors", {"bufferView": self._view(rows.tobytes(), view), **entry})

    def indices(self, faces: NDArray[Any]) -> int:
        """Store triangles, and return their accessor's index."""
        corners = faces.astype("<u2" if faces.max() < np.iinfo(np.uint16).max else "<u4")
        entry = {"componentType": _CODES[corners.dtype], "type": "SCALAR", "count": corners.size}
        view = self._view(corners.tobytes(), {"target": _INDEX_BUFFER})
        return self.add("accessors", {"bufferView": view, **entry})

    def image(self, content: bytes, suffix: str, name: str = "") -> int:
        """Store an image file, and return its index. Godot makes a file's name of an image's."""
        kind = "jpeg" if suffix == ".jpg" else suffix[1:]
        entry = {"bufferView": self._view(content, {}), "mimeType": f"image/{kind}"}
        return self.add("images", entry | ({"name": identifier(name)} if name else {}))

    def _view(self, content: bytes, fields: Json) -> int:
        entry = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(content), **fields}
        self._binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", entry)

    def content(self) -> bytes:
        """Return the file."""
        lists = {
            "buffers": [{"byteLength": len(self._binary)}] if self._binary else [],
            "extensionsUsed": sorted({*_extensions_in(self.tree), *self.required}),
            "extensionsRequired": sorted(self.required),
        }
        tree = self.tree | {key: entries for key, entries in lists.items() if entries}
        text = json.dumps(tree, separators=(",", ":")).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", bytes(self._binary))]
        body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for kind, chunk in chunks if chunk)
        return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body


def _extensions_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value.get("extensions", ())
        value = [each for key, each in value.items() if key != "extras"]
    if isinstance(value, list):
        for each in value:
            yield from _extensions_in(each)
