"""Finds the files that a description names: in its own package, and in those that it names.

Nothing is fetched from a network, and nothing in an archive reaches outside it.
"""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gabarites.formats.finder import Finder, is_local

_IN_A_PACKAGE = re.compile(r"(?:(?:package|model)://|\$\(find +)(?P<package>[^/)]+)\)?/*(?P<rest>.*)")
# The variables in which ROS and Gazebo list the folders that hold packages.
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH", "GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH")
_MARKS_OF_A_PACKAGE = ("package.xml", "model.config", "urdf")
_DECLARED_NAME = re.compile(rb"<name>\s*([\w-]+)\s*</name>")
_LEVELS_UP = 4  # in which the root of a Godot project is sought, if no project.godot marks it


class Locator:
    """Says which file a path or a URI in a description means."""

    def __init__(self, path: Path) -> None:
        self.finder = Finder(path)
        self._found: dict[tuple[str, Path], Path | None] = {}
        self._named: set[Path] = set()  # the packages that `in_packages` has been led into

    def find(self, uri: str, folder: Path) -> Path | None:
        """Return the file that a URI in a file of this folder means, or None."""
        if (uri, folder) not in self._found:
            exact = self._first_file(self._exact_places(uri, folder))
            self._found[uri, folder] = exact or self._search(uri, folder)
        return self._found[uri, folder]

    def find_in_folder(self, uri: str, name: str, folder: Path) -> Path | None:
        """Return the file of this name in the very folder that a URI means, or None.

        Every model has a model.sdf, so a looser search would find the wrong one.
        """
        sibling = f"model://{uri.rpartition('/')[2]}"
        return self._first_file(
            place for each in (uri, sibling) for place in self._exact_places(f"{each}/{name}", folder)
        )

    def in_packages(self, pattern: str, folder: Path) -> list[Path]:
        """Return the files that a xacro file may read by a path, whose last step may have wildcards."""
        places = list(self._exact_places(pattern, folder))
        if named := _IN_A_PACKAGE.fullmatch(_normalised(pattern)):
            packages = self._packages(named["package"], folder)
            is_xacro = pattern.endswith(".xacro")  # which, unlike YAML, is nobody's private file
            self._named.update(each.resolve() for each in packages if is_xacro or _is_marked(each))
            if self._may_be_own(named["package"], folder):
                places.append(self.finder.package / named["rest"])
        for place in places:
            matches = sorted(place.parent.glob(place.name)) if re.search(r"[*?\[]", place.name) else [place]
            files = filter(None, (self._first_file([each]) for each in matches))
            if allowed := [file for file in files if self._is_in_a_package(file)]:
                return allowed
        return []

    def project_of(self, folder: Path) -> Path:
        """Return the root of the Godot project that a folder is in, or failing that the model's package."""
        return self._project(folder) or self.finder.package

    def _is_in_a_package(self, file: Path) -> bool:
        return self.finder.is_in_package(file) or any(map(file.is_relative_to, self._named))

    def _search(self, uri: str, folder: Path) -> Path | None:
        """Search the model's own package for a file, unless its URI places it in another."""
        if named := _IN_A_PACKAGE.fullmatch(_normalised(uri)):
            if not self._may_be_own(named["package"], folder):
                return None
            uri = f"{named['package']}/{named['rest']}"
        return self.finder.find([uri], folder.absolute())

    def _may_be_own(self, name: str, folder: Path) -> bool:
        """Return whether a name may be that of the model's package, whose folder a download often renames."""
        own = self.finder.package
        if packages := self._packages(name, folder):
            return any(each.is_relative_to(own) or own.is_relative_to(each) for each in packages)
        if self._declared_name is None and own.name.endswith("_description"):  # which no one has renamed
            return name.removesuffix("_description") in own.name
        return self._declared_name is None

    @cached_property
    def _declared_name(self) -> str | None:
        """The name in the package.xml of the model's package, if it has one."""
        manifest = self._first_file([self.finder.package / "package.xml"])
        with contextlib.suppress(OSError):
            if manifest and (match := _DECLARED_NAME.search(manifest.read_bytes())):
                return match[1].decode()
        return None

    def _packages(self, name: str, folder: Path) -> list[Path]:
        """Return the folders that may be the package of this name, nearest first."""
        own = self.finder.package
        above = [folder.resolve(), *folder.resolve().parents]
        listed = (entry for each in _SEARCH_PATHS for entry in os.environ.get(each, "").split(os.pathsep))
        roots = [
            *above,
            *(repository for each in above if each.name == "src" for repository in sorted(each.glob("*/"))),
            *(Path(entry, share) for entry in filter(None, listed) for share in ("", "share")),
        ]
        found = (root / name for root in roots if name.strip(".") and os.path.isdir(root / name))  # noqa: PTH112
        # A folder such as meshes/ is no package: beyond the model's own, it is another robot's.
        packages = [
            each
            for each in filter(self.finder.may_read, found)
            if each.is_relative_to(own) or _is_marked(each) or Finder(each / name).package == each.resolve()
        ]
        return [own, *packages] if name == self._declared_name else packages

    def _project(self, folder: Path) -> Path | None:
        above = folder.resolve(), *folder.resolve().parents
        return next((each for each in above if self._first_file([each / "project.godot"])), None)

    def _exact_places(self, uri: str, folder: Path) -> Iterator[Path]:
        """Yield the places where an engine would look for a path that is written in a file of this folder."""
        folder = folder.resolve()
        uri = _normalised(uri)
        if uri.startswith("res://"):
            project = self._project(folder)
            roots = [project] if project else [folder, *folder.parents[:_LEVELS_UP]]
            yield from (root / uri.removeprefix("res://").lstrip("/") for root in roots)
        elif named := _IN_A_PACKAGE.fullmatch(uri):
            yield from (package / named["rest"] for package in self._packages(named["package"], folder))
        elif is_local(uri):
            yield folder / uri

    def _first_file(self, paths: Iterable[Path]) -> Path | None:
        files = (path for path in paths if os.path.isfile(path))  # noqa: PTH113 (Path.is_file raises on overlong names)
        return next((Path(os.path.realpath(file)) for file in files if self.finder.may_read(file)), None)


def _normalised(uri: str) -> str:
    return uri.replace("\\", "/").removeprefix("file://")


def _is_marked(folder: Path) -> bool:
    """Return whether a folder has what only the root of a package has."""
    return any(os.path.exists(folder / mark) for mark in _MARKS_OF_A_PACKAGE)  # noqa: PTH110
