"""Recognises our own exports. A seal in the file names the model that it came from, and holds a checksum."""

import contextlib
import hashlib
import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gabarites.files import Permit, check_writable, content_of, save
from gabarites.formats.reading import absolute

SIGNATURE = "Collider fitted by Gabarites"
# Each format writes this. The digits are filled in afterwards, so that no offset in a binary file moves.
BLANK_SEAL = f"Seal {'0' * 16}-{'0' * 16}."

_SEAL = re.compile(rb"Seal (?P<origin>[0-9a-f]{16})-[0-9a-f]{16}\.")
_SIGNATURES = re.compile(rb"(Collider|Capsules) fitted by Gabarites")  # the second, up to version 0.2
_SIGNED_WITHIN = 16_384  # bytes from the start


def write_sealed(folder: Path, files: Mapping[str, bytes], model: Path, permit: Permit) -> None:
    """Seal and save some files, unless any would replace what is not this model's untouched export."""
    objection = partial(objection_to, model)
    for name in files:
        check_writable(folder / name, permit, objection)
    for name, content in files.items():
        save(folder / name, _sealed(content, model, folder / name), permit, objection)


def _sealed(content: bytes, model: Path, export: Path) -> bytes:
    """Return the content with its blank seal filled in."""
    seal = f"Seal {origin_of(model, export)}-{digest_of(content)}."
    return content.replace(BLANK_SEAL.encode(), seal.encode(), 1)


def is_export(path: Path) -> bool:
    """Return whether Gabarites exported this file, whatever has become of it since."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            # A Godot scene has its header after its shapes, which may be long.
            start = stream.read(-1 if path.suffix == ".tscn" else _SIGNED_WITHIN)
        return bool(_SIGNATURES.search(start))
    except OSError:
        return False


def objection_to(model: Path, export: Path) -> str | None:
    """Say why a file may not be replaced, or return None if it is this model's export, as it was written."""
    content = content_of(export) if is_export(export) else None
    seal = _SEAL.search(content or b"")
    if content is None or seal is None:
        return "it already exists"
    if seal["origin"].decode() != origin_of(model, export):
        return "it is the export of another model"
    unsealed = content.replace(seal.group(), BLANK_SEAL.encode(), 1)
    if _sealed(unsealed, model, export) != content:
        return "it has been edited since it was exported"
    return None


def origin_of(model: Path, export: Path) -> str:
    """Return a digest of the relative path from an export to its model, which survives a project's move."""
    route = absolute(model)
    with contextlib.suppress(ValueError):  # on another Windows drive
        route = Path(os.path.relpath(route, os.path.realpath(export.parent)))
    return digest_of(os.fsencode(route.as_posix()))


def digest_of(content: bytes) -> str:
    """Return a short hash of some bytes."""
    return hashlib.sha256(content).hexdigest()[:16]
