"""Finds the files that a model names, wherever its exporter thought they were.

A path is followed as it is written. Any looser search stays within the model's own package, since a file
of the same name elsewhere may be another model's, or private. Nothing in an archive reaches outside it.
"""

import contextlib
import os
import re
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import platformdirs

from gabarites.formats import limits
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.text import casefolded

UNPACKED = "gabarites-archive"  # the name of the temporary folder that holds an archive's files

# The bounds of a search: folders above and below the model's, folders in all, and entries in each.
_LEVELS_UP = 4
_LEVELS_DOWN = 3
_MOST_FOLDERS = 200
_MOST_ENTRIES = 20_000
_MOST_STEPS = 8  # how much of the end of a written path is matched
_AT_THE_ROOT = ("package.xml", "urdf", "model.config", "project.godot")  # of a ROS, Gazebo or Godot package
# The folders into which a package sorts its files, such as meshes/ or "OBJ format"/, and textures/.
_MODEL_FOLDER = re.compile(
    r"(mesh(es)?|models?|source|exports?|scenes?|robots?|visuals?|collisions?"
    r"|obj|fbx|gltf|glb|dae|collada|3ds|stl|ply|urdf|xacro|sdf|mjcf)( format| files)?"
)
_TEXTURE_FOLDER = re.compile(r"(textures?|tex|maps?|images?|img|materials?|mtl|skins?)(\W|_|\d|$)")
_PERSONAL_NAMES = {"desktop", "documents", "downloads", "pictures", "photos"}
_NAMES_A_PACKAGE = re.compile(r"(model|package)://")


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
        """Return the folders that a search may enter. A link may lead anywhere, so it is not one."""
        folders = (entry for entry in self._entries if entry.is_dir(follow_symlinks=False))
        return [Path(entry) for entry in folders if entry.name[0] != "."][:_MOST_FOLDERS]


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
        self._stem = casefolded(model.stem)
        self._listings = next(iter(_shared), {})
        self._misses = 0
        above = reversed([self.folder, *self.folder.parents])
        self._archive = next((folder for folder in above if folder.name == UNPACKED), None)

    def may_read(self, path: Path) -> bool:
        """Return False if the model came from an archive, and this path leads out of that."""
        return self._archive is None or Path(os.path.realpath(path)).is_relative_to(self._archive)

    @cached_property
    def package(self) -> Path:
        """Return the folder that holds all of this model, which bounds a search by name.

        That is its archive, or the root of its engine's package, or the folder that holds its meshes/
        folder or the like. Failing those it is the model's own folder.
        """
        if self._archive:
            return self._archive
        folders = [self.folder]
        for parent in self.folder.parents[:_LEVELS_UP]:
            if self._is_personal(folders[-1]) or self._is_personal(parent):
                break
            folders.append(parent)
        marked = (folder for folder in folders if self._listing(folder).paths.keys() & _AT_THE_ROOT)
        unsorted = (folder for folder in folders if not _MODEL_FOLDER.fullmatch(casefolded(folder.name)))
        return next(marked, None) or next(unsorted, folders[-1])

    def find(self, spellings: Sequence[str], beside: Path, stand_ins: Sequence[str] = ()) -> Path | None:
        """Return the file that a path means, or None.

        `spellings` are readings of the path, which was written in a file in the folder `beside`. As a last
        resort, a file with the same stem and one of the suffixes `stand_ins` will do.
        """
        for path in self._candidates(spellings, beside, stand_ins):
            if path and os.path.isfile(path) and self.may_read(path):  # noqa: PTH113 (Path.is_file raises on overlong names)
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
        for text in texts:
            if _NAMES_A_PACKAGE.match(text):  # which may be a sibling of the model's own
                yield from (
                    self._follow(start, _steps(text)[1:]) for start in self.folder.parents[:_LEVELS_UP]
                )
            elif is_local(text) and not text.startswith("/"):  # as written, but in another letter case
                yield self._follow(beside, _steps(text))
        routes = [route[-_MOST_STEPS:] for route in map(_steps, texts) if route]
        for length in range(_MOST_STEPS, 1, -1):
            ends = [route[-length:] for route in routes if len(route) >= length]
            for start in self._way_up:
                paths = (self._follow(start, end) for end in ends)
                yield from (path for path in paths if path and self.is_in_package(path))
        names = [route[-1] for route in routes]
        folders = [beside, *self._nearby_folders]
        yield from (self._listing(folder).paths.get(name) for name in names for folder in folders)
        folders = [folder for folder in folders if not self._is_personal(folder)]
        for name in (name.rpartition(".")[0] + suffix for name in names for suffix in stand_ins):
            yield from (self._listing(folder).paths.get(name) for folder in folders)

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

    @cached_property
    def _way_up(self) -> list[Path]:
        """Return the model's folder, and those above it as far as its package."""
        return [self.folder, *(each for each in self.folder.parents if each.is_relative_to(self.package))]

    def is_in_package(self, file: Path) -> bool:
        """Return whether a file lies in the package, and in no folder there that is kept for other things."""
        folders = [folder for folder in file.parents if self.package in folder.parents]
        return file.is_relative_to(self.package) and all(map(self._may_enter, folders))

    def _may_enter(self, folder: Path) -> bool:
        """Return whether a search may go down into a folder. Few of those in ~/Downloads are a model's."""
        if self._is_personal(folder):
            return False
        return not self._is_personal(folder.parent) or self._is_for_textures(folder)

    def _is_for_textures(self, folder: Path) -> bool:
        """Return whether a folder is named for textures, or after the model, as car.fbm is."""
        name = casefolded(folder.name)
        return bool(_TEXTURE_FOLDER.match(name) or re.match(rf"{re.escape(self._stem)}(\W|_|$)", name))

    def _is_personal(self, folder: Path) -> bool:
        """Return whether a folder holds a person's files of all kinds, and so is no model's package."""
        return not self._archive and (casefolded(folder.name) in _PERSONAL_NAMES or folder in _user_folders())

    @cached_property
    def _nearby_folders(self) -> list[Path]:
        """Return the package's folders in which to look for a bare name, nearest first.

        A folder with a model of its own is passed over: its car.png is another car's.
        """
        nearby = [self.folder]
        waiting = deque((folder, 1) for folder in self._listing(self.folder).subfolders)
        for parent in self._way_up[1:]:
            waiting += ((sub, 1) for sub in filter(self._is_for_textures, self._listing(parent).subfolders))
        for _ in range(_MOST_FOLDERS):
            if not waiting:
                break
            folder, depth = waiting.popleft()
            if self._may_enter(folder) and not self._listing(folder).has_model:
                nearby.append(folder)
                if depth < _LEVELS_DOWN:
                    waiting += ((sub, depth + 1) for sub in self._listing(folder).subfolders)
        return nearby + self._way_up[1:2]


def _steps(path: str) -> list[str]:
    """Split a written path into the case-folded names of its folders and its file."""
    return [step for step in re.split("[/:]", casefolded(path)) if step]


@cache
def _user_folders() -> set[Path]:
    """Return the home folder and those above it, and the system's own places for a person's files."""
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path.home raises if there is none)
    places = (
        platformdirs.user_desktop_dir(),
        platformdirs.user_documents_dir(),
        platformdirs.user_downloads_dir(),
        platformdirs.user_pictures_dir(),
        tempfile.gettempdir(),
    )
    return {home, *home.parents, *(Path(place).resolve() for place in places)}
