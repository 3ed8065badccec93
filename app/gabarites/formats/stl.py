"""Reads STL through trimesh."""

import io
import re
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.material import Material
from gabarites.formats.mesh import ReadingLog
from gabarites.formats.surfaces import Surface
from gabarites.formats.text import blocks_of
from gabarites.late_imports import imported

_SAMPLE_BYTES = 4096


def read_stl(path: Path, _: ReadingLog) -> list[Surface]:
    with path.open("rb") as stream:
        start = stream.read(_SAMPLE_BYTES)
    count = int.from_bytes(start[80:84], "little")
    if 84 + 50 * count == path.stat().st_size or b"facet" not in start.lower().replace(b"\0", b""):
        limits.check_count(path, count * (b"\0" in start), limits.TRIANGLES, "triangles")
    content = path.read_bytes()
    promised = 84 + 50 * count
    if promised != len(content):
        text = b"".join(blocks_of(path))
        if re.search(rb"(?i)facet\s+normal", text):
            content = re.sub(rb"(?<=\d),(?=\d)", b".", text)
            if b"endsolid" not in content[-4096:].lower():
                raise GabaritesError(f"{path}: cut short: it does not end with `endsolid`")
        elif promised < len(content) < promised + 50:
            content = content[:promised]
        elif b"\0" in content:
            raise GabaritesError(
                f"{path}: damaged: its header promises {promised:,} bytes, not {len(content):,}"
            )
    loaded = imported("trimesh.exchange.stl").load_stl(io.BytesIO(content))
    solids = loaded.get("geometry", {"default": loaded})
    material = Material("default")
    return [Surface(name, material, solid["vertices"], solid["faces"]) for name, solid in solids.items()]
