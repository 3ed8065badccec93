"""Reads STL through trimesh."""

import io
import re
from pathlib import Path

from gabarites.errors import GabaritesError
from gabarites.formats.material import Material
from gabarites.formats.surfaces import Surface
from gabarites.formats.text import blocks_of


def read_stl(path: Path) -> list[Surface]:
    from trimesh.exchange.stl import load_stl  # slow to import

    content = path.read_bytes()
    promised = 84 + 50 * int.from_bytes(content[80:84], "little")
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
    loaded = load_stl(io.BytesIO(content))
    solids = loaded.get("geometry", {"default": loaded})
    material = Material("default")
    return [Surface(name, material, solid["vertices"], solid["faces"]) for name, solid in solids.items()]
