"""Finds and reads the files that a description names. Nothing is fetched from a network."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, pose
from gabarites.formats.finder import Finder, is_local
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import Pixels
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.mesh_files import read_mesh
from gabarites.formats.meshing.solids import Solid, transformed
from gabarites.formats.meshing.surfaces import surfaces_of

_IN_A_PACKAGE = re.compile(r"(?:(?:package|model)://|\$\(find +)(?P<package>[^/)]+)\)?/?(?P<rest>.*)")
# The variables in which ROS and Gazebo list the folders that hold packages.
_SEARCH_PATHS = ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH", "GZ_SIM_RESOURCE_PATH", "GAZEBO_MODEL_PATH")

_Result = TypeVar("_Result")


class Resources:
    """The files of one description. Each is read once, and one that cannot be had gets a warning."""

    def __init__(self, path: Path, log: ReadingLog) -> None:
        self._path = path
        self._log = log
        self._finder = Finder(path)
        self._textures = Textures(self._finder, log)
        self._found: dict[tuple[str, Path], Path | None] = {}
        self._read: dict[tuple[object, Path], object] = {}
        self._solids: dict[tuple[Path, bool, str | None], Solid | None] = {}

    def warn(self, message: str) -> None:
        """Give a warning under the description's name."""
        self._log.warn(f"{self._path.name}: {message}")

    def find(self, uri: str, folder: Path) -> Path | None:
        """Return the file that a URI in a file of this folder means, or None."""
        if (uri, folder) not in self._found:
            exact = _first_file(_exact_places(uri, folder))
            self._found[uri, folder] = exact or self._finder.find([uri], folder.absolute())
        return self._found[uri, folder]

    def find_in_folder(self, uri: str, name: str, folder: Path) -> Path | None:
        """Return the file of this name in the very folder that a URI means, or None.

        Every model has a model.sdf, so a looser search would find the wrong one.
        """
        sibling = f"model://{uri.rpartition('/')[2]}"
        return _first_file(
            place for each in (uri, sibling) for place in _exact_places(f"{each}/{name}", folder)
        )

    def needed(self, uri: str, folder: Path) -> Path | None:
        """Return the file that a URI means and log it as used, or warn and return None."""
        file = self.find(uri, folder)
        if file is None:
            self.warn(f"cannot find {uri}, so it is left out")
        else:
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

    def model(
        self, file: Path, read: Callable[[Path, ReadingLog], _Result]
    ) -> tuple[_Result, ReadingLog] | None:
        """Return what a reader makes of a mesh file, and its log, or warn and return None."""
        if (read, file) not in self._read:
            log = ReadingLog()
            self._read[read, file] = None
            try:
                if file.suffix.lower() not in MESH_SUFFIXES:
                    raise GabaritesError(f"{file.name}: its format is not read; export it as GLB or OBJ")
                limits.check_readable(file, limits.MODEL_BYTES)
                self._read[read, file] = read(file, log), log
            except GabaritesError as error:
                self.warn(f"mesh left out: {error}")
            self._log.files += log.files
            for warning in log.warnings:
                self._log.warn(warning)
        return self._read[read, file]  # type: ignore[return-value]

    def mesh(
        self, uri: str, folder: Path, obeys_up_axis: bool = False, part: str | None = None
    ) -> Solid | None:
        """Return a mesh file, or one part of it, as a solid. ROS and Gazebo ignore its declared up axis."""
        file = self.needed(uri, folder)
        if file is None:
            return None
        key = file, obeys_up_axis, part
        if key not in self._solids:
            self._solids[key] = self._solid(file, obeys_up_axis, part)
        return self._solids[key]

    def image(self, uri: str, folder: Path) -> tuple[Path | None, Pixels | None]:
        """Return an image's file and its pixels, made opaque, or two Nones."""
        file = self.needed(uri, folder)
        pixels = self._textures.decoded(file, str(file)) if file else None
        return NO_IMAGE if pixels is None else (file, self._textures.combined(pixels, None))

    def _solid(self, file: Path, obeys_up_axis: bool, part: str | None) -> Solid | None:
        read = self.model(file, read_mesh)
        if read is None:
            return None
        mesh, log = read
        chosen = _parts_called(mesh, part) if part else [name not in log.helpers for name in mesh.part_names]
        if part and not any(chosen):
            self.warn(f"{file.name} has no submesh {part!r}, so it is left out")
            return None
        faces = np.array(chosen)[mesh.face_parts] if any(chosen) else np.ones(len(mesh.faces), bool)
        solid = Solid(surfaces_of(mesh, faces))
        return solid if obeys_up_axis else transformed(solid, pose(turn=log.convention.declared_turn))


def _parts_called(mesh: Mesh, wanted: str) -> list[bool]:
    """Mark the parts that have this name, as their own, as another name, or as an OBJ's object or group."""
    return [wanted in (name, *name.split("/"), *mesh.part_aliases.get(name, ())) for name in mesh.part_names]


def _first_file(paths: Iterable[Path]) -> Path | None:
    files = (path for path in paths if os.path.isfile(path))  # noqa: PTH113 (Path.is_file raises on overlong names)
    return next((Path(os.path.realpath(file)) for file in files), None)


def _exact_places(uri: str, folder: Path) -> Iterator[Path]:
    """Yield the places where an engine would look for a path that is written in a file of this folder."""
    folder = folder.resolve()
    above = [folder, *folder.parents]
    uri = uri.replace("\\", "/").removeprefix("file://")
    in_package = _IN_A_PACKAGE.fullmatch(uri)
    if uri.startswith("res://"):
        projects = [each for each in above if _first_file([each / "project.godot"])]
        yield from (root / uri.removeprefix("res://").lstrip("/") for root in projects[:1] or above)
    elif in_package:
        listed = (
            entry for name in _SEARCH_PATHS for entry in os.environ.get(name, "").split(os.pathsep) if entry
        )
        roots = [*above, *(Path(entry, share) for entry in listed for share in ("", "share"))]
        yield from (root / in_package["package"] / in_package["rest"].lstrip("/") for root in roots)
    elif is_local(uri):
        yield folder / uri
