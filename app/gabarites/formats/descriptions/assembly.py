"""Gathers a description's visuals, collision shapes and joints, placed in its own frame."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.formats import limits
from gabarites.formats.descriptions.resources import Resources
from gabarites.formats.descriptions.values import DescriptionError, Unreadable, unit
from gabarites.formats.material import Material
from gabarites.formats.mesh import FileJoint, IgnoredShape, Mesh, ReadingLog, UnreadPart
from gabarites.formats.solids import Solid, collision_shape, transformed
from gabarites.formats.surfaces import Surface, assembled
from gabarites.kernels.types import Floats
from gabarites.wording import errors_about

_STAND_IN_MATERIALS = ("default", "DefaultMaterial")  # what our readers, and assimp, call the lack of one


class _Collider(NamedTuple):
    """A placed collision shape, with the names of its link and of itself. Either may be empty."""

    link: str
    name: str
    solid: Solid
    moves_with: int


class Assembly:
    """What has been read of one description, with the files that it includes."""

    def __init__(self, path: Path, log: ReadingLog) -> None:
        self.resources = Resources(path, log)
        self._path = path
        self._log = log
        self._surfaces: list[Surface] = []
        self._surface_links: list[int] = []
        self._colliders: list[_Collider] = []
        self._elements = 0
        self._triangles = 0

    def count(self, elements: int = 1) -> None:
        """Count elements against the limit. A few files that include each other can stand for billions."""
        self._elements += elements
        limits.check_count(self._path, self._elements, limits.DESCRIPTION_ELEMENTS, "elements")

    @contextlib.contextmanager
    def reading(self, place: str = "", is_drawn: bool = True, collides: bool = True) -> Iterator[None]:
        """Run a block that reads one part. If that cannot be read, it is left out, and the rest goes on.

        `place` says where in the file the part is, for the message if it is malformed.
        """
        try:
            yield
        except Unreadable as error:
            self.leave_out(str(error), is_drawn, collides)
        except DescriptionError as error:
            raise DescriptionError(f"{place}: {error}" if place else str(error)) from error

    def leave_out(self, cause: str, is_drawn: bool = True, collides: bool = True) -> None:
        """Warn of a part that cannot be read, and log whether the mesh or the collider may lack it."""
        self.resources.warn(f"{cause}, so it is left out")
        self._log.unread.append(UnreadPart(cause, is_drawn, collides))

    def ignore_shape(self, name: str, reason: str) -> None:
        """Log a collision shape that the engine does not use."""
        self._log.ignored_shapes.append(IgnoredShape(name, reason))

    def add_joint(
        self,
        name: str,
        link: str,
        parent: int,
        kind: str,
        frame: Floats,
        axis: Floats,
        limits: tuple[float, float] = (-math.inf, math.inf),
        value: float = 0.0,
    ) -> int:
        """Add a joint on the link numbered `parent`, and return the number of the link that it moves.

        It lies at the origin of `frame`, in which `axis` is given. Its values are in radians or metres.
        `kind` is as a `FileJoint` has it, and the axis of a ball is upright.
        """
        low, high = limits
        if low > high:
            raise DescriptionError(f"its lower limit, {low:g}, is above its upper limit, {high:g}")
        if low == high == value:
            return parent
        per_unit = 1.0 if kind == "slide" else math.degrees(1)
        self._log.joints.append(
            FileJoint(
                name=name or link,
                link=link,
                parent=parent,
                kind=kind,
                origin=frame[:3, 3],
                axis=unit("its axis", (0.0, 0.0, 1.0) if kind == "ball" else frame[:3, :3] @ axis),
                limits=(float(low * per_unit), float(high * per_unit)),
                value=float(value * per_unit),
            )
        )
        return len(self._log.joints)

    @contextlib.contextmanager
    def reading_joint(self, name: str) -> Iterator[None]:
        """Run a block that reads a joint. If that is malformed, it stays still, and the rest goes on."""
        try:
            yield
        except DescriptionError as error:
            self.resources.warn(f"the joint {name!r} is held still, as {error}")

    def name_root(self, name: str, moves_with: int) -> None:
        """Offer a link's name for the root link, which takes the first that no joint moves."""
        if not (moves_with or self._log.root_link):
            self._log.root_link = name

    def add_visual(self, name: str, solid: Solid, matrix: Floats, moves_with: int = 0) -> None:
        """Draw a solid as the part `name`. If it has parts of its own, they keep their names after that.

        `moves_with` is the number of its link, as `add_joint` gave it.
        """
        has_parts = len({surface.part for surface in solid.surfaces}) > 1
        for surface in self._placed(solid, matrix).surfaces:
            self._surfaces.append(surface._replace(part=f"{name}/{surface.part}" if has_parts else name))
            self._surface_links.append(moves_with)

    def add_collider(self, link: str, name: str, solid: Solid, matrix: Floats, moves_with: int = 0) -> None:
        """Add a collision shape. It is called `name` if no other is, and else by its link too."""
        if any(len(surface.vertices) for surface in solid.surfaces):
            self._colliders.append(_Collider(link, name, self._placed(solid, matrix), moves_with))

    def finish(self) -> Mesh:
        """Log the collision shapes, and return the visuals. With no visuals, the shapes are drawn."""
        names = _distinct_names(self._colliders)
        with errors_about(self._path):
            self._log.collision_shapes = [
                collision_shape(name, each.solid)._replace(link=each.moves_with)
                for name, each in zip(names, self._colliders)
            ]
        if not any(len(surface.faces) for surface in self._surfaces):
            self._draw_colliders(names)
        mesh = assembled(self._path, self._surfaces)
        joints = self._log.joints
        if not joints:
            return mesh
        joint_names = _numbered([joint.name for joint in joints])
        root, *link_names = _numbered(
            [self._log.root_link or self._path.stem, *(each.link for each in joints)]
        )
        self._log.root_link = plain(root)
        self._log.joints = [
            joint._replace(name=plain(name), link=plain(link))
            for joint, name, link in zip(joints, joint_names, link_names)
        ]
        counts = [len(surface.faces) for surface in self._surfaces]
        return replace(mesh, face_links=np.array(self._surface_links, np.int32).repeat(counts))

    def _draw_colliders(self, names: list[str]) -> None:
        if not self._colliders:
            causes = "".join(
                f"; {warning.removeprefix(f'{self._path.name}: ')}" for warning in self._log.warnings[:1]
            )
            for name, reason in self._log.ignored_shapes[:1]:
                causes += f"; its engine ignores {name!r}, as {reason}"
            raise GabaritesError(f"{self._path}: it has no visuals and no collision shapes{causes}")
        self.resources.warn("it has no visuals, so its collision shapes are drawn as its mesh")
        for name, collider in zip(names, self._colliders):
            self._surfaces += [surface._replace(part=name) for surface in collider.solid.surfaces]
            self._surface_links += [collider.moves_with] * len(collider.solid.surfaces)

    def _placed(self, solid: Solid, matrix: Floats) -> Solid:
        self.count(max(len(solid.surfaces) - 1, 0))  # a mesh of many parts counts as many
        self._triangles += sum(len(surface.faces) for surface in solid.surfaces)
        limits.check_count(self._path, self._triangles, limits.TRIANGLES, "triangles")
        if not np.isfinite(matrix).all():
            raise GabaritesError(f"{self._path}: a shape's transform is not finite")
        return transformed(solid, matrix)


def painted(solid: Solid, material: Material | None, overrides: bool = False) -> Solid:
    """Return a solid with a material on the surfaces that have none or, if it `overrides`, on them all."""

    def is_bare(surface: Surface) -> bool:
        own = surface.material
        return own.name in _STAND_IN_MATERIALS and own.image is None and surface.colours is None

    if material is None:
        return solid
    surfaces = [
        each._replace(material=material) if overrides or is_bare(each) else each for each in solid.surfaces
    ]
    return solid._replace(surfaces=surfaces)


def _distinct_names(colliders: list[_Collider]) -> list[str]:
    """Return the shapes' own names, with their links' where they repeat, and then with numbers."""
    counts = Counter(each.name for each in colliders)
    names = [
        each.name if each.name and counts[each.name] == 1 else "/".join(filter(None, (each.link, each.name)))
        for each in colliders
    ]
    return _numbered(names)


def _numbered(names: list[str]) -> list[str]:
    """Return the names, with a number after each that repeats or is empty."""
    names = list(names)
    counts = Counter(names)
    numbers: Counter[str] = Counter()
    for place, name in enumerate(names):
        if counts[name] > 1 or not name:
            numbers[name] += 1
            names[place] = f"{name or 'shape'} {numbers[name]}"
    return names
