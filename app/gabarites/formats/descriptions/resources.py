"""Finds and reads the files that a description names, in its own package or in those that it names.

Nothing is fetched from a network, and nothing in an archive reaches outside it.
"""

import contextlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, Unreadable
from gabarites.formats.finder import Finder, is_local
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.material import Pixels
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.mesh_files import read_mesh
from gabarites.formats.solids import Solid, transformed
from gabarites.formats.surfaces import surfaces_of
from gabarites.formats.textures import Textures
from gabarites.formats.xml import parse_xml
from gabarites.geometry.arrays import affine

_Result = TypeVar("_Result")

_IN_A_PACKAGE = re.compile(r"(?:(?:package|model)://|\$\(find +)(?P<package>[^/)]+)\)?/*(?P<rest>.*)")
# The variables in which ROS and Gazebo list the folders that hold packages.
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH", "GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH")
_MARKS_OF_A_PACKAGE = ("package.xml", "model.config", "urdf")
_DECLARED_NAME = re.compile(rb"<name>\s*([\w-]+)\s*</name>")
_LEVELS_UP = 4  # in which the root of a Godot project is sought, if no project.godot marks it


class Resources:
    """The files of one description. Each is read once, and one that cannot be had raises `Unreadable`."""

    def __init__(self, path: Path, log: ReadingLog) -> None:
        self._path = path
        self._log = log
        self.locator = Locator(path)
        self._textures = Textures(self.locator.finder, log)
        self._read: dict[tuple[object, Path], object] = {}
        self._solids: dict[tuple[Path, bool, str | None], Solid] = {}

    def warn(self, message: str) -> None:
        """Give a warning under the description's name."""
        self._log.warn(f"{self._path.name}: {message}")

    def needed(self, uri: str, folder: Path) -> Path:
        """Return the file that a URI in a file of this folder means, and log it as used."""
        file = self.locator.find(uri, folder)
        if file is None:
            raise Unreadable(f"cannot find {uri}")
        self._log.files.append(file)
        return file

    def included(self, file: Path, parse: Callable[[Path], _Result], depth: int) -> _Result:
        """Return a parsed file that `depth` others include in turn."""
        if depth > limits.INCLUDE_DEPTH:
            raise DescriptionError(
                f"its includes go over {limits.INCLUDE_DEPTH} deep at {file.name}, which may include itself"
            )
        if (parse, file) not in self._read:
            limits.check_readable(file, limits.DESCRIPTION_BYTES)
            self._log.files.append(file)
            self._read[parse, file] = parse(file)
        return self._read[parse, file]  # type: ignore[return-value]

    def model(self, file: Path, read: Callable[[Path, ReadingLog], _Result]) -> tuple[_Result, ReadingLog]:
        """Return what a reader makes of a mesh file, and its log."""
        if (read, file) not in self._read:
            log = ReadingLog()
            try:
                if file.suffix.lower() not in MESH_SUFFIXES:
                    raise GabaritesError(f"{file.name}: its format is not read; export it as GLB or OBJ")
                limits.check_readable(file, limits.MODEL_BYTES)
                self._read[read, file] = read(file, log), log
            except GabaritesError as error:
                self._read[read, file] = Unreadable(f"a mesh cannot be read ({error})")
            self._log.files += log.files
            for warning in log.warnings:
                self._log.warn(warning)
        result = self._read[read, file]
        if isinstance(result, Unreadable):
            raise result.with_traceback(None)
        return result  # type: ignore[return-value]

    def mesh(self, uri: str, folder: Path, obeys_up_axis: bool = False, part: str | None = None) -> Solid:
        """Return a mesh file, or one part of it, as a solid. ROS and Gazebo ignore its declared up axis."""
        key = self.needed(uri, folder), obeys_up_axis, part
        if key not in self._solids:
            self._solids[key] = self._solid(*key)
        return self._solids[key]

    def image(self, uri: str, folder: Path) -> tuple[Path | None, Pixels | None]:
        """Return an image's file and its pixels, made opaque, or warn and return two Nones."""
        try:
            file = self.needed(uri, folder)
        except Unreadable as error:
            self.warn(f"{error}, so it is left out")
            return NO_IMAGE
        pixels = self._textures.decoded(file, str(file))
        return NO_IMAGE if pixels is None else (file, self._textures.combined(pixels, None))

    def _solid(self, file: Path, obeys_up_axis: bool, part: str | None) -> Solid:
        mesh, log = self.model(file, read_mesh)
        chosen = _parts_called(mesh, part) if part else [name not in log.helpers for name in mesh.part_names]
        if part and not any(chosen):
            raise Unreadable(f"{file.name} has no submesh {part!r}")
        faces = np.array(chosen)[mesh.face_parts] if any(chosen) else np.ones(len(mesh.faces), bool)
        solid = Solid(surfaces_of(mesh, faces))
        return solid if obeys_up_axis else transformed(solid, affine(linear=log.convention.declared_turn))


def parse_numbered(path: Path) -> Element:
    """Return the root of a description in XML, with the number of each element's line."""
    return parse_xml(path, numbered=True)


def _parts_called(mesh: Mesh, wanted: str) -> list[bool]:
    """Mark the parts that have this name, as their own, as another name, or as an OBJ's object or group."""
    return [wanted in (name, *name.split("/"), *mesh.part_aliases.get(name, ())) for name in mesh.part_names]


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
