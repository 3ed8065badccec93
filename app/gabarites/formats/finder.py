"""Finds the files that a model names, wherever its exporter thought they were."""

import contextlib
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from gabarites.formats import limits
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.names import casefolded

# The bounds of a search: folders above and below the model's, folders in all, and entries in each.
LEVELS_UP = 3
_LEVELS_DOWN = 3
_MOST_FOLDERS = 200
_MOST_ENTRIES = 20_000
_MOST_STEPS = 8  # how much of the end of a written path is matched
_ASSET_FOLDER = re.compile(r"tex|map|im(a?)g|mat|mtl|pic|skin|asset|resource|source")


class _Listing:
    """The entries of one folder, by their case-folded names."""

    def __init__(self, folder: Path) -> None:
        entries = []
        with contextlib.suppress(OSError), os.scandir(folder) as found:
            entries = sorted(islice(found, _MOST_ENTRIES), key=lambda entry: entry.name)
        self.paths = {casefolded(entry.name): folder / entry.name for entry in entries}
        self.has_model = any(name.endswith(MESH_SUFFIXES) for name in self.paths)
        self._entries = entries

    @cached_property
    def subfolders(self) -> list[Path]:
        return [Path(entry) for entry in self._entries if entry.name[0] != "." and os.path.isdir(entry)]  # noqa: PTH112

    @cached_property
    def asset_folders(self) -> list[Path]:
        return [folder for folder in self.subfolders if _ASSET_FOLDER.match(casefolded(folder.name))]


_shared: list[dict[Path, _Listing]] = []


@contextlib.contextmanager
def sharing_listings() -> Iterator[None]:
    """List each folder only once while the block runs, however many of its models are read."""
    _shared.append({})
    try:
        yield
    finally:
        _shared.pop()


def is_local(text: str) -> bool:
    """Return whether a path is no URL or network share. On Windows, a mere look at a share connects to it."""
    return not re.match(r"/[/?]|\w\w+:", text)


class Finder:
    """Searches the local disk around one model for the files that it names, within fixed bounds."""

    def __init__(self, model: Path) -> None:
        self.folder = model.parent.resolve()
        self._listings = next(iter(_shared), {})
        self._nearby: list[Path] | None = None
        self._misses = 0

    def find(self, spellings: Sequence[str], beside: Path, stand_ins: Sequence[str] = ()) -> Path | None:
        """Return the file that a path means, or None.

        `spellings` are readings of the path, which was written in a file in the folder `beside`. As a last
        resort, a file with the same stem and one of the suffixes `stand_ins` will do.
        """
        for path in self._candidates(spellings, beside, stand_ins):
            if path and os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on overlong names)
                return Path(os.path.realpath(path))
        self._misses += 1
        return None

    def _candidates(
        self, spellings: Sequence[str], beside: Path, stand_ins: Sequence[str]
    ) -> Iterator[Path | None]:
        """Yield the places to look: the path as written, then ever shorter ends of it, then its name."""
        texts = dict.fromkeys(form.replace("\\", "/") for text in spellings for form in (text, unquote(text)))
        yield from (beside / text for text in texts if is_local(text))
        if self._misses > limits.MISSING_FILES:
            return
        routes = [
            [step for step in re.split("[/:]", casefolded(text)) if step][-_MOST_STEPS:] for text in texts
        ]
        routes = [route for route in routes if route]
        starts = dict.fromkeys([beside, self.folder, *self.folder.parents[:LEVELS_UP]])
        for length in range(_MOST_STEPS, 0, -1):
            for start in starts if length > 1 else [beside]:
                yield from (self._follow(start, route[-length:]) for route in routes if len(route) >= length)
        names = [route[-1] for route in routes]
        for name in names + [name.rpartition(".")[0] + suffix for name in names for suffix in stand_ins]:
            yield from (self._listing(folder).paths.get(name) for folder in [beside, *self._nearby_folders()])

    def _follow(self, start: Path, route: list[str]) -> Path | None:
        """Walk a list of case-folded names down from a folder. Return None if one is not there."""
        path = start
        for step in route:
            found = {".": path, "..": path.parent}.get(step) or self._listing(path).paths.get(step)
            if found is None:
                return None
            path = found
        return path

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = _Listing(folder)
        return self._listings[folder]

    def _nearby_folders(self) -> list[Path]:
        """Return the folders in which to look for a bare name, nearest first.

        A folder with a model of its own is passed over: its car.png is another car's.
        """
        if self._nearby is None:
            self._nearby = [self.folder]
            waiting = deque((folder, 1) for folder in self._subfolders(self.folder))
            for parent in self.folder.parents[:2]:
                waiting += ((sub, 1) for sub in self._listing(parent).asset_folders[:_MOST_FOLDERS])
            for _ in range(_MOST_FOLDERS):
                if not waiting:
                    break
                folder, depth = waiting.popleft()
                if not self._listing(folder).has_model:
                    self._nearby.append(folder)
                    if depth < _LEVELS_DOWN:
                        waiting += ((sub, depth + 1) for sub in self._subfolders(folder))
            self._nearby += self.folder.parents[:1]
        return self._nearby

    def _subfolders(self, folder: Path) -> list[Path]:
        return self._listing(folder).subfolders[:_MOST_FOLDERS]
