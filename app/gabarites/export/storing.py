"""Stores the files of an export, under one rule.

A file is replaced or removed only if a receipt shows that the same export of the same model wrote it, and
that nobody has changed it since. A collider alone carries its receipt inside it, as a seal. An engine's
files cannot all hold one, so theirs are listed in a hidden manifest. Each engine has its own, and so exports
that run at once share no file that they must lock.
"""

import contextlib
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gabarites.files import Permit, check_writable, content_of, write_together
from gabarites.formats.reading import absolute

SIGNATURE = "Collider fitted by Gabarites"
# Each format writes this. The digits are filled in afterwards, so that no offset in a binary file moves.
BLANK_SEAL = f"Seal {'0' * 16}-{'0' * 16}."

_SEAL = re.compile(rb"Seal (?P<model>[0-9a-f]{16})-(?P<content>[0-9a-f]{16})\.")
_SIGNATURES = re.compile(rb"(Collider|Capsules) fitted by Gabarites")  # the second, up to version 0.2
_SIGNED_WITHIN = 16_384  # bytes from the start
_MANIFEST = ".gabarites-export"


class _Receipt(NamedTuple):
    """Who wrote a file, and what it may hold if it is untouched."""

    model: str  # a hash of the model's relative path, which survives a project's move
    engine: str  # or "" for a collider alone
    digests: tuple[str, ...]


class Destination:
    """A folder, as one model's export for one engine sees it. With no engine, it is the collider alone."""

    def __init__(self, folder: Path, model: Path, engine: str = "") -> None:
        self._folder = folder
        self._engine = engine
        self._model = _hash_of_route(folder, model)
        self._listed = _read_manifests(folder) if engine else {}

    def store(self, files: Mapping[str, bytes], permit: Permit) -> None:
        """Write files, which are named from the folder, and remove those that an earlier export left over.

        Nothing is written unless all may be. Every other file in the folder stays where it is.
        """
        contents = {name: self._sealed(content) for name, content in files.items()}
        changed = {name: content for name, content in contents.items() if self._differs(name, content)}
        for name, content in sorted(changed.items()):
            check_writable(self._folder / name, permit, partial(self._objection_to, content))
        untouched = [name for name in self._listed if not self.objection(self._folder / name)]
        # The manifest goes first and lists the old files too, so an export that is killed can be run again.
        manifest = (
            {f"{_MANIFEST}-{self._engine}": self._manifest(contents, untouched)} if self._engine else {}
        )
        write_together({self._folder / name: content for name, content in (manifest | changed).items()})
        for path in (self._folder / name for name in untouched if name not in files):
            with contextlib.suppress(OSError, ValueError):
                check_writable(path, permit, self.objection)
                path.unlink()

    def objection(self, path: Path) -> str | None:
        """Say why a file that exists may not be replaced, or return None if it may."""
        receipts, digest = self._receipts(path)
        if not receipts:
            return "it already exists"
        current = [receipt for receipt in receipts if digest in receipt.digests]
        for receipt in current or receipts:
            if receipt.model != self._model:
                return "it is the export of another model"
            if receipt.engine != self._engine:
                return f"it is part of the export for {receipt.engine}"
        return None if current else "it has been edited since it was exported"

    def _objection_to(self, content: bytes, path: Path) -> str | None:
        """Say why a file may not be given this content. An export beside this one may just have done so."""
        return None if content_of(path) == content else self.objection(path)

    def _receipts(self, path: Path) -> tuple[list[_Receipt], str]:
        """Return the receipts for a file, and the hash of what it holds now."""
        if self._engine:
            listed = self._listed.get(path.relative_to(self._folder).as_posix(), [])
            return listed, digest_of(content_of(path) or b"") if listed else ""
        content = content_of(path) if is_export(path) else None
        seal = _SEAL.search(content or b"")
        if content is None or seal is None:
            return [], ""
        receipt = _Receipt(seal["model"].decode(), "", (seal["content"].decode(),))
        return [receipt], digest_of(content.replace(seal.group(), BLANK_SEAL.encode(), 1))

    def _differs(self, name: str, content: bytes) -> bool:
        """Return whether a file has to be written. Unity keeps the user's import settings in a .meta file."""
        path = self._folder / name
        is_as_before = any(digest_of(content) in receipt.digests for receipt in self._listed.get(name, ()))
        if name.endswith(".meta") and is_as_before and path.exists():
            return False
        return not os.path.isfile(path) or content_of(path) != content  # noqa: PTH113 (Path.is_file raises on overlong names)

    def _sealed(self, content: bytes) -> bytes:
        """Return the content with its blank seal filled in, if it has one."""
        return content.replace(BLANK_SEAL.encode(), f"Seal {self._model}-{digest_of(content)}.".encode(), 1)

    def _manifest(self, contents: Mapping[str, bytes], untouched: list[str]) -> bytes:
        """List the hashes of the new contents, and of the untouched files that they take the place of."""
        digests = defaultdict(set, {name: {digest_of(content)} for name, content in contents.items()})
        for name in untouched:
            digests[name].add(digest_of(content_of(self._folder / name) or b""))
        entries = {name: [self._model, self._engine, *sorted(each)] for name, each in digests.items()}
        return json.dumps(entries, indent=0, sort_keys=True).encode()


def _read_manifests(folder: Path) -> dict[str, list[_Receipt]]:
    """Return the receipts of all engines by the names of their files. A damaged manifest lists nothing."""
    listed = defaultdict(list)
    with contextlib.suppress(OSError):
        for manifest in sorted(folder.glob(f"{_MANIFEST}*")):
            with contextlib.suppress(ValueError, TypeError, AttributeError):
                for name, (model, engine, *digests) in json.loads(content_of(manifest) or b"{}").items():
                    if ".." not in Path(name).parts and not Path(name).anchor:
                        listed[name].append(_Receipt(model, engine, tuple(digests)))
    return dict(listed)


def _hash_of_route(folder: Path, model: Path) -> str:
    """Return a hash of the model's path, as seen from a folder."""
    route = absolute(model)
    with contextlib.suppress(ValueError):  # on another Windows drive
        route = Path(os.path.relpath(route, os.path.realpath(folder)))
    return digest_of(os.fsencode(route.as_posix()))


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


def digest_of(content: bytes) -> str:
    """Return a short hash of some bytes."""
    return hashlib.sha256(content).hexdigest()[:16]
