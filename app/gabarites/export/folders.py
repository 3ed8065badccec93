"""Writes an export's folder. A hidden manifest in it says which files are ours, and what they held."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gabarites.export.atomic_folder import recover, update_folder
from gabarites.export.seals import digest_of, origin_of
from gabarites.files import Permit, check_writable, content_of

_MANIFEST = ".gabarites-export"


class _Entry(NamedTuple):
    """What the manifest records of one file."""

    origin: str  # of the model; see `origin_of`
    target: str
    digest: str  # of the content


def write_folder(folder: Path, files: Mapping[str, bytes], model: Path, target: str, permit: Permit) -> None:
    """Write all the files or none, and remove those of an earlier export that are no longer needed.

    The user's files stay, and so do those for other engines.
    """
    recover(folder)
    earlier = _read_manifest(folder)
    origin = origin_of(model, folder / _MANIFEST)
    names = {os.path.realpath(folder / name): name for name in (*earlier, *files, _MANIFEST)}

    def objection(path: Path) -> str | None:
        name = names.get(os.path.realpath(path), "")
        if name == _MANIFEST or (name in files and content_of(path) == files[name]):
            return None
        if name not in earlier:
            return "it already exists"
        if earlier[name].origin != origin:
            return "it is the export of another model"
        if earlier[name].target != target:
            return f"it is part of the export for {earlier[name].target}"
        if earlier[name].digest != digest_of(content_of(path) or b""):
            return "it has been edited since it was exported"
        return None

    entries = {name: _Entry(origin, target, digest_of(content)) for name, content in files.items()}
    stale = [name for name in earlier.keys() - files.keys() if not objection(folder / name)]
    manifest = {name: entry for name, entry in earlier.items() if name not in stale} | entries
    contents = {**files, _MANIFEST: json.dumps(manifest, indent=0, sort_keys=True).encode()}
    for name in files:
        # Unity rewrites a .meta file with the user's import settings.
        if name.endswith(".meta") and earlier.get(name) == entries[name] and (folder / name).exists():
            del contents[name]
    for name in sorted(contents):
        check_writable(folder / name, permit, objection)
    update_folder(folder, contents, stale)


def _read_manifest(folder: Path) -> dict[str, _Entry]:
    """Return the manifest's entries by the names of their files. A damaged manifest lists nothing."""
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        entries = json.loads(content_of(folder / _MANIFEST) or b"{}")
        return {
            name: _Entry(*map(str, fields))
            for name, fields in entries.items()
            if ".." not in Path(name).parts and not Path(name).anchor
        }
    return {}
