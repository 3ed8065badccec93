"""Writes an export's folder. A hidden list in it says which files are ours, and what they held."""

import contextlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from gabarites.export.seals import digest_of, origin_of
from gabarites.files import Permit, check_writable, content_of, replace_in_folder

_LIST = ".gabarites-export"


def write_folder(folder: Path, files: Mapping[str, bytes], model: Path, target: str, permit: Permit) -> None:
    """Files of the user's stay, and so do those for other engines. What this export no longer needs goes."""
    earlier, origin = _listed(folder), origin_of(model, folder / _LIST)

    def objection(path: Path) -> str | None:
        name = known.get(os.path.realpath(path), "")
        if name == _LIST or (name in files and content_of(path) == files[name]):
            return None
        if name not in earlier:
            return "it already exists"
        if earlier[name][0] != origin:
            return "it is the export of another model"
        if earlier[name][1] != target:
            return f"it is part of the export for {earlier[name][1]}"
        return (
            None
            if earlier[name][2] == digest_of(content_of(path) or b"")
            else "it has been edited since it was exported"
        )

    known = {os.path.realpath(folder / name): name for name in (*earlier, *files, _LIST)}
    entries = {name: [origin, target, digest_of(content)] for name, content in files.items()}
    # Unity rewrites a .meta file with the user's import settings.
    kept = {
        name
        for name in files
        if name.endswith(".meta") and earlier.get(name) == entries[name] and (folder / name).exists()
    }
    stale = [
        name
        for name in earlier.keys() - files.keys()
        if earlier[name][:2] == [origin, target] and not objection(folder / name)
    ]
    listed = {name: entry for name, entry in earlier.items() if name not in stale} | entries
    contents = {name: files[name] for name in files.keys() - kept} | {
        _LIST: json.dumps(listed, indent=0, sort_keys=True).encode()
    }
    for name in sorted(contents):
        check_writable(folder / name, permit, objection)
    replace_in_folder(folder, contents, stale)


def _listed(folder: Path) -> dict[str, list[str]]:
    """For each file: where its model is, its engine, and a digest of its content.

    A damaged list lists nothing.
    """
    with contextlib.suppress(ValueError, TypeError, AttributeError):
        entries = json.loads(content_of(folder / _LIST) or b"{}").items()
        return {
            name: [*map(str, (a, b, c))]
            for name, (a, b, c) in entries
            if ".." not in Path(name).parts and not Path(name).anchor
        }
    return {}
