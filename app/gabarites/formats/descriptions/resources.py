"""Reads the files that a description names."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats import limits
from gabarites.formats.descriptions.locating import Locator
from gabarites.formats.descriptions.values import NO_IMAGE, DescriptionError, Unreadable, pose
from gabarites.formats.folders import MESH_SUFFIXES
from gabarites.formats.images.textures import Textures
from gabarites.formats.material import Pixels
from gabarites.formats.mesh import Mesh, ReadingLog
from gabarites.formats.mesh_files import read_mesh
from gabarites.formats.meshing.solids import Solid, transformed
from gabarites.formats.meshing.surfaces import surfaces_of
from gabarites.formats.xml import parse_xml

_Result = TypeVar("_Result")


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
        return solid if obeys_up_axis else transformed(solid, pose(turn=log.convention.declared_turn))


def parse_numbered(path: Path) -> Element:
    """Return the root of a description in XML, with the number of each element's line."""
    return parse_xml(path, numbered=True)


def _parts_called(mesh: Mesh, wanted: str) -> list[bool]:
    """Mark the parts that have this name, as their own, as another name, or as an OBJ's object or group."""
    return [wanted in (name, *name.split("/"), *mesh.part_aliases.get(name, ())) for name in mesh.part_names]
