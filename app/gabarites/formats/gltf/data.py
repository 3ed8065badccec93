"""Reads a glTF's binary data: its buffers, views and accessors, compressed or not."""

import base64
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.decoding import compression
from gabarites.formats.decoding.isolation import isolated
from gabarites.formats.finder import Finder
from gabarites.formats.mesh import ReadingLog
from gabarites.kernels.types import Floats

Json = dict[str, Any]

COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
TRIANGLES = 4  # the primitive modes below this are points and lines
TRIANGLE_STRIP = 5
DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_MOST_SWELLING = 1024  # meshopt cannot shrink anything by more than this


def at(entries: Sequence[Any], index: Any) -> Any:
    """Return an entry of one of a glTF's lists. A negative index is an error, unlike in Python."""
    if index < 0:
        raise IndexError(f"the index {index} is negative")
    return entries[index]


class Data:
    """The binary data of one glTF. `packed` is a GLB's binary chunk."""

    def __init__(self, path: Path, tree: Json, packed: bytes, finder: Finder, log: ReadingLog) -> None:
        self._path = path
        self._tree = tree
        buffer = cache(partial(_buffer, path, packed, finder, log))
        self._buffers = [buffer(entry.get("uri")) for entry in tree.get("buffers", [])]
        self._size = sum(len(each) for each in {id(each): each for each in self._buffers}.values())
        self._views = self._unpacked_views()
        self._accessors: dict[int, NDArray[Any]] = {}
        self._read_draco()

    def view(self, index: int) -> memoryview:
        """Return the bytes of a buffer view, unpacked."""
        if index in self._views:
            return memoryview(self._views[index])
        return self._slice(at(self._tree["bufferViews"], index))

    def rows(self, index: int, chosen: Any = slice(None)) -> Floats:
        """Return the chosen rows of an accessor as floats.

        Only those are converted, since many primitives may share one long accessor.
        """
        values = self.stored(index)[chosen]
        if self._tree["accessors"][index].get("normalized") and values.dtype.kind in "iu":
            return np.maximum(values / np.iinfo(values.dtype).max, -1)
        return values.astype(np.float64)

    def stored(self, index: int) -> NDArray[Any]:
        """Return the rows of an accessor in the type that they are stored in."""
        if index not in self._accessors:
            self._accessors[index] = self._accessor(at(self._tree["accessors"], index))
        return self._accessors[index]

    def _accessor(self, entry: Json) -> NDArray[Any]:
        """Read an accessor's rows, with any sparse values put in."""
        count = entry["count"]
        width = WIDTHS[entry["type"]]
        limits.check_count(self._path, count, limits.VERTICES, "values in one accessor")
        if "bufferView" in entry:
            values = self._array(entry, entry["componentType"], count, width)
        elif count > self._size + sum(map(len, self._views.values())):
            raise GabaritesError(
                f"{self._path}: damaged: it declares {count:,} values, and holds no data for them"
            )
        else:
            values = np.zeros((count, width), COMPONENT_TYPES[entry["componentType"]])
        if sparse := entry.get("sparse"):
            rows = self._array(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values = values.copy()
            values[rows[:, 0]] = self._array(sparse["values"], entry["componentType"], sparse["count"], width)
        return values

    def _array(self, entry: Json, kind: int, count: int, width: int) -> NDArray[Any]:
        """Return `count` rows of `width` numbers from a buffer view, without a copy."""
        view = self.view(entry["bufferView"])
        item = np.dtype(COMPONENT_TYPES[kind])
        stride = max(
            self._tree["bufferViews"][entry["bufferView"]].get("byteStride", 0), width * item.itemsize
        )
        return np.ndarray((count, width), item, view, entry.get("byteOffset", 0), (stride, item.itemsize))

    def _slice(self, view: Json) -> memoryview:
        start = view.get("byteOffset", 0)
        return memoryview(at(self._buffers, view["buffer"]))[start : start + view["byteLength"]]

    def _unpacked_views(self) -> dict[int, bytes]:
        """Decode the buffer views that meshopt compressed, and return them by their indices."""
        extensions = enumerate(view.get("extensions", {}) for view in self._tree.get("bufferViews", []))
        packed = {index: each[name] for index, each in extensions for name in MESHOPT if name in each}
        if not packed:
            return {}
        size = sum(abs(view["count"] * view["byteStride"]) for view in packed.values())
        limits.check_count(
            self._path, size, min(limits.MODEL_BYTES, _MOST_SWELLING * self._size), "unpacked bytes"
        )
        views = [
            (
                bytes(self._slice(view)),
                view["count"],
                view["byteStride"],
                view["mode"],
                view.get("filter", "NONE"),
            )
            for view in packed.values()
        ]
        unpacked = isolated(self._path, compression.meshopt, views, size=size)
        return dict(zip(packed, unpacked))

    def _read_draco(self) -> None:
        """Decode the primitives that Draco compressed, and give them accessors that hold the results."""
        primitives = [
            each
            for mesh in self._tree.get("meshes", [])
            for each in mesh["primitives"]
            if DRACO in each.get("extensions", {})
        ]
        views = list(dict.fromkeys(each["extensions"][DRACO]["bufferView"] for each in primitives))
        if not views:
            return
        declared = sum(
            at(self._tree["accessors"], each["indices"])["count"] for each in primitives if "indices" in each
        )
        limits.check_count(self._path, declared // 3, limits.TRIANGLES, "triangles")
        streams = [bytes(self.view(view)) for view in views]
        decoded = dict(zip(views, isolated(self._path, compression.draco, streams, size=self._size)))
        accessors = self._tree["accessors"]
        for primitive in primitives:
            faces, attributes = decoded[primitive["extensions"][DRACO]["bufferView"]]
            # Exporters share one accessor among primitives of like counts, so each is given its own.
            for name, number in primitive["extensions"][DRACO]["attributes"].items():
                accessors.append(at(accessors, primitive["attributes"][name]))
                primitive["attributes"][name] = len(accessors) - 1
                self._accessors[len(accessors) - 1] = attributes[number]
            accessors.append({"count": faces.size})
            primitive["indices"] = len(accessors) - 1
            primitive["mode"] = TRIANGLES
            self._accessors[len(accessors) - 1] = faces.reshape(-1, 1)


def _buffer(path: Path, packed: bytes, finder: Finder, log: ReadingLog, uri: str | None) -> bytes:
    """Return a buffer's bytes, from the GLB's own chunk, a data URI or a file."""
    if uri is None:
        return packed
    if uri.startswith("data:"):
        return base64.b64decode(uri.partition(",")[2])
    file = finder.find([uri], finder.folder)
    if file is None:
        raise GabaritesError(f"{path}: cannot find {uri}, which holds its geometry")
    limits.check_readable(file, limits.MODEL_BYTES)
    log.files.append(file)
    return file.read_bytes()
