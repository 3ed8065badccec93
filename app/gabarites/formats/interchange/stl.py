"""Reads STL through trimesh."""

import io
import re
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.material import Material
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.meshing.surfaces import Surface
from gabarites.formats.text import blocks_of
from gabarites.late_imports import imported

_SAMPLE_BYTES = 4096
# A binary STL has 80 bytes of text, a count of triangles, and then a record for each.
_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50


def read_stl(path: Path, _: ReadingLog) -> list[Surface]:
    """Read a binary or text STL. Each solid is a part."""
    loaded = imported("trimesh.exchange.stl").load_stl(io.BytesIO(_clean_content(path)))
    solids = loaded.get("geometry", {"default": loaded})
    material = Material("default")
    return [Surface(name, material, solid["vertices"], solid["faces"]) for name, solid in solids.items()]


def _clean_content(path: Path) -> bytes:
    """Return the file as trimesh can read it: with no padding, wide encoding or decimal commas."""
    with path.open("rb") as stream:
        start = stream.read(_SAMPLE_BYTES)
    count = int.from_bytes(start[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    promised = _HEADER_BYTES + _TRIANGLE_BYTES * count
    looks_like_text = b"facet" in start.lower().replace(b"\0", b"")
    if b"\0" in start and (promised == path.stat().st_size or not looks_like_text):
        limits.check_count(path, count, limits.TRIANGLES, "triangles")
    content = path.read_bytes()
    if promised == len(content):
        return content
    text = b"".join(blocks_of(path))
    if re.search(rb"(?i)facet\s+normal", text):
        if b"endsolid" not in text[-_SAMPLE_BYTES:].lower():
            raise GabaritesError(f"{path}: cut short: it does not end with `endsolid`")
        return re.sub(rb"(?<=\d),(?=\d)", b".", text)
    if promised < len(content) < promised + _TRIANGLE_BYTES:
        return content[:promised]
    if b"\0" in content:
        raise GabaritesError(f"{path}: damaged: its header promises {promised:,} bytes, not {len(content):,}")
    return content
