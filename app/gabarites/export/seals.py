"""How an export is known again: it names the model that it was made from, and holds its own checksum."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

from gabarites.files import content_of
from gabarites.formats.reading import absolute

SIGNATURE = "Capsules fitted by Gabarites"
# Each format writes this. The digits are filled in afterwards, so that no offset in a binary file moves.
BLANK_SEAL = f"Seal {'0' * 16}-{'0' * 16}."

_SEAL = re.compile(rb"Seal ([0-9a-f]{16})-[0-9a-f]{16}\.")
_SIGNED_WITHIN = 16_384  # bytes from the start, in every format


def sealed(content: bytes, model: Path, export: Path) -> bytes:
    seal = f"Seal {origin_of(model, export)}-{digest_of(content)}."
    return content.replace(BLANK_SEAL.encode(), seal.encode(), 1)


def is_export(path: Path) -> bool:
    """Whether Gabarites exported this file, whatever has become of it since."""
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return SIGNATURE.encode() in stream.read(_SIGNED_WITHIN)
    except OSError:
        return False


def objection_to(model: Path, export: Path) -> str | None:
    """Why a file is not this model's own export, as it was written."""
    content = (is_export(export) and content_of(export)) or b""
    seal = _SEAL.search(content)
    if seal is None:
        return "it already exists"
    if seal[1].decode() != origin_of(model, export):
        return "it is the export of another model"
    is_whole = sealed(content.replace(seal[0], BLANK_SEAL.encode(), 1), model, export) == content
    return None if is_whole else "it has been edited since it was exported"


def origin_of(model: Path, export: Path) -> str:
    """By the way from one to the other, which still holds when a whole project is moved."""
    route = model = absolute(model)
    with contextlib.suppress(ValueError):  # on another Windows drive
        route = Path(os.path.relpath(model, os.path.realpath(export.parent)))
    return digest_of(os.fsencode(route.as_posix()))


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
