"""Finds a Godot resource by its uid, which stays the same when its file is moved."""

import contextlib
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from gabarites.formats.descriptions.resources import Locator

_OWN_UID = re.compile(rb'(?m)^(?:\[gd_(?:scene|resource)\b[^\n]*\b)?uid="(uid://\w+)"')
_HEAD_BYTES = 1024
_TEXT_SUFFIXES = (".tscn", ".tres")
_MOST_FILES = 100_000  # of a project, that are looked through


class Uids:
    """The uids of the projects that one description uses."""

    def __init__(self, locator: Locator) -> None:
        self._locator = locator
        self._projects: dict[Path, dict[str | None, Path]] = {}

    def moved_file(self, uid: str, uri: str, folder: Path) -> Path | None:
        """Return the project's file that has this uid, unless that is the one at `uri` or there is none."""
        file = self._locator.find(uri, folder)
        if file and _uid_of(file) == uid:
            return None
        project = self._locator.project_of(folder)
        if project not in self._projects:
            self._projects[project] = {_uid_of(each): each for each in _resources_in(project)}
        return self._projects[project].get(uid)


def _uid_of(file: Path) -> str | None:
    """Return the uid in a text resource's heading, or in an imported file's .import file."""
    holder = file if file.suffix in _TEXT_SUFFIXES else file.with_name(f"{file.name}.import")
    with contextlib.suppress(OSError):
        if holder.is_file():
            with holder.open("rb") as stream:
                match = _OWN_UID.search(stream.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf"))
            return match[1].decode() if match else None
    return None


def _resources_in(project: Path) -> Iterator[Path]:
    """Yield the files of a project that can have a uid."""
    for file in islice(_files_in(project), _MOST_FILES):
        if file.suffix in _TEXT_SUFFIXES:
            yield file
        elif file.suffix == ".import" and file.with_suffix("").is_file():
            yield file.with_suffix("")


def _files_in(project: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(project):
        is_ignored = ".gdignore" in names
        folders[:] = sorted(name for name in folders if name[0] != "." and not is_ignored)
        yield from (Path(parent, name) for name in sorted(names) if not is_ignored)
