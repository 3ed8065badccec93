"""The options that say how a model loads, as flags, `ModelLoader` arguments and stored keys give them."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import FITS, SHAPES, checked_count
from gabarites.fitting.recipe import HULL_VERTICES, HULL_VERTICES_RANGE, Recipe
from gabarites.formats.reading import absolute
from gabarites.kernels.types import Floats
from gabarites.loading.link_options import (
    JointRests,
    StoredLink,
    StoredWheel,
    checked_links,
    checked_rests,
    checked_wheels,
)

Axis = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]
Unit = Literal["m", "cm", "mm", "in", "ft"]
Fit = Literal["enclose", "snug", "classic", "own"]
PieceKinds = Literal["capsule", "box", "mixed", "hull"]

AXES: tuple[str, ...] = get_args(Axis)
METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
OWN = "own"  # the fit that is none: the collider that the file brings
_SHORTEST = 0.001  # metres: the limits of `length`
_LONGEST = 10_000


@dataclass(frozen=True)
class LoadOptions:
    """How to load a model. Each field is None where it was not given, and is checked when it is set.

    `length` is in metres, and overrules `units`.
    `collider` is made absolute, and means the fit "own" unless another is given.
    `wheels` were corrected by hand, and replace those that are found. An empty tuple means none.
    `links` give parts of the mesh joints, and `joint` has the values at which joints rest.
    """

    fit: str | None = None
    pieces: int | None = None
    up: str | None = None
    forward: str | None = None
    units: str | None = None
    length: float | None = None
    exclude: tuple[str, ...] | None = None
    keep: tuple[str, ...] | None = None
    shapes: str | None = None
    ignore_thin: bool | None = None
    only: tuple[str, ...] | None = None
    align: bool | None = None
    collider: Path | None = None
    chassis: bool | None = None
    wheels: tuple[StoredWheel, ...] | None = None
    links: tuple[StoredLink, ...] | None = None
    joint: JointRests | None = None
    mirror: bool | None = None
    hull_vertices: int | None = None

    @classmethod
    def of(cls, *, pieces: Any = None, capsules: Any = None, **others: Any) -> LoadOptions:
        """Make options from keywords, among which `capsules` is another name for `pieces`."""
        if pieces is not None and capsules not in (None, pieces):
            raise GabaritesError(f"pieces ({pieces}) and capsules ({capsules}) are one option; give only one")
        return cls(pieces=pieces if capsules is None else checked_count(capsules, "capsules"), **others)

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            object.__setattr__(self, name, _checked(name, value))
        if self.fit == "classic" and (self.pieces or 1) > 1:
            raise GabaritesError(f"the classic fit has one capsule, not {self.pieces}; try enclose or snug")
        if self.fit == "classic" and self.shapes not in (None, "capsule"):
            raise GabaritesError(f"the classic fit has one capsule; for {self.shapes}, try enclose or snug")
        if self._is_own and self._asks_for_a_search:
            raise GabaritesError(
                "a model's own collider comes with its pieces; to fit others, give --fit snug"
            )
        if _same_line(self.up, self.forward):
            raise GabaritesError(f"up ({self.up}) and forward ({self.forward}) must be different axes")

    @property
    def _is_own(self) -> bool:
        return self.fit == OWN or (self.fit is None and self.collider is not None)

    @property
    def _asks_for_a_search(self) -> bool:
        return (self.pieces or 1) > 1 or self.shapes not in (None, "capsule")

    @property
    def recipe(self) -> Recipe:
        """The kind of fit that these options ask for, with defaults for those that are not given."""
        shapes = self.shapes or "capsule"
        return Recipe(
            self.fit or "enclose", shapes, self.mirror is not False, self.hull_vertices or HULL_VERTICES
        )

    def given(self) -> dict[str, Any]:
        """Return the options that are not None, by name."""
        return {name: getattr(self, name) for name in OPTION_NAMES if getattr(self, name) is not None}

    def stored(self) -> dict[str, Any]:
        """Return the options that are not None, under the keys that a stored file uses."""
        given = self.given()
        if self.wheels:
            given["wheels"] = [wheel._asdict() for wheel in self.wheels]
        if self.links:
            given["links"] = [link.stored() for link in self.links]
        if self.joint:
            given["joint"] = dict(self.joint)
        # In a scene file, a count of `capsules` means capsules, whatever shapes the model's settings name.
        count_key = "pieces" if self.shapes else "capsules"
        return {count_key if name == "pieces" else name: value for name, value in given.items()}

    def over(self, other: LoadOptions) -> LoadOptions:
        """Return these options, with the gaps filled by those of `other` that do not contradict them."""
        has_no_choice = self.fit == "classic" or self._is_own
        leaves_own = other._is_own and not self._is_own and bool(self.pieces or self.shapes)
        contradicts = {
            "pieces": has_no_choice,
            "shapes": has_no_choice,
            "fit": self._is_own or (other.fit == "classic" and self._asks_for_a_search),
            "up": _same_line(self.forward, other.up),
            "forward": _same_line(self.up, other.forward),
            "length": self.units is not None,
        }
        kept = {name: value for name, value in other.given().items() if not contradicts.get(name)}
        if leaves_own:
            kept["fit"] = "enclose"
        merged = kept | self.given()
        if self.joint and other.joint:
            merged["joint"] = other.joint + self.joint
        return LoadOptions(**merged)

    def filled(self) -> LoadOptions:
        """Return the options in a normal form, so that two sets which mean the same are equal.

        The fit and the count are always set. Any other option is None if it has its default value.
        """
        return replace(
            self,
            fit=OWN if self._is_own else self.fit or "enclose",
            pieces=self.pieces or 1,
            shapes=None if self.shapes == "capsule" else self.shapes,
            ignore_thin=self.ignore_thin or None,
            only=self.only or None,
            joint=self.joint or None,
            chassis=self.chassis or None,
            align=False if self.align is False else None,
            mirror=False if self.mirror is False else None,
            hull_vertices=None if self.hull_vertices == HULL_VERTICES else self.hull_vertices,
        )

    def stands_like(self, other: LoadOptions) -> bool:
        """Return whether both give the same standing mesh, whatever their fit, wheels and joints."""
        of_the_fit = "fit", "pieces", "shapes", "collider", "chassis", "mirror", "hull_vertices"
        names = *of_the_fit, "wheels", "links", "joint"
        return replace(self, **{name: getattr(other, name) for name in names}) == other

    def fits_like(self, other: LoadOptions) -> bool:
        """Return whether both ask for the same fit to the same parts, so that edited pieces suit both."""
        return self._fit_request() == other._fit_request()

    @property
    def _link_parts(self) -> list[tuple[str, set[str]]]:
        return [(link.name, set(link.parts)) for link in self.links or ()]

    def _fit_request(self) -> tuple[object, ...]:
        parts = set(self.exclude or ()), set(self.keep or ()), set(self.only or ()), self._link_parts
        if self.fit == OWN:  # it is the same whichever parts are fitted
            return self.fit, self.collider, self.chassis, set(self.only or ())
        return self.recipe, self.pieces, self.ignore_thin, self.chassis, parts


OPTION_NAMES = tuple(field.name for field in fields(LoadOptions))
OPTION_KEYS = (*OPTION_NAMES, "capsules")
RECOMMENDED = "--fit snug --shapes hull --pieces 6"


def recommended(options: LoadOptions) -> LoadOptions:
    """Return the options with their fit replaced by the recommended one."""
    return replace(options, fit="snug", shapes="hull", pieces=6)


def axis_vector(name: str) -> Floats:
    """Return the unit vector that a name such as "-y" stands for."""
    return np.eye(3)["xyz".index(name[-1])] * (-1 if name[0] == "-" else 1) + 0.0


def axis_name(direction: ArrayLike) -> str:
    """Return a direction's name, such as "-y", or its three components if it lies along no axis."""
    vector = np.asarray(direction, np.float64)
    if np.count_nonzero(vector) > 1:
        return "({:.3f}, {:.3f}, {:.3f})".format(*vector.round(3) + 0.0)
    return ("+" if vector.sum() > 0 else "-") + "xyz"[np.abs(vector).argmax()]


def nearest_axis(direction: Floats) -> str:
    """Return the name of the file's axis that is nearest to a direction."""
    return axis_name(np.sign(direction) * (np.arange(3) == np.abs(direction).argmax()))


def _same_line(first: str | None, second: str | None) -> bool:
    return first is not None and second is not None and first[-1] == second[-1]


def _checked(name: str, value: Any) -> Any:
    """Return an option's value in its normal form, or raise an error that says what it may be."""
    if name == "pieces":
        return checked_count(value)
    checks = {"wheels": checked_wheels, "links": checked_links, "joint": checked_rests}
    if name in checks:
        return checks[name](value)
    if name == "hull_vertices":
        least, most = HULL_VERTICES_RANGE
        if not isinstance(value, Integral) or not least <= int(value) <= most:
            raise GabaritesError(
                f"hull_vertices must be a whole number from {least} to {most}, not {value!r}"
            )
        return int(value)
    if name == "collider":
        if not isinstance(value, str | os.PathLike) or not str(value).strip() or "\0" in str(value):
            raise GabaritesError(f"collider must name a file, not {value!r}")
        return absolute(Path(value))
    if name in ("ignore_thin", "align", "chassis", "mirror"):
        if not isinstance(value, bool):
            raise GabaritesError(f"{name} must be true or false, not {value!r}")
        return value
    if name == "length":
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (is_number and _SHORTEST <= value <= _LONGEST):
            raise GabaritesError(f"length must be from {_SHORTEST} to {_LONGEST} metres, not {value!r}")
        return float(value)
    if name in ("exclude", "keep", "only"):
        globs = (value,) if isinstance(value, str) else value
        if not isinstance(globs, list | tuple) or not all(isinstance(glob, str) for glob in globs):
            raise GabaritesError(f"{name} must be a list of part names or patterns, not {value!r}")
        return tuple(globs)
    choices = {"fit": (*FITS, OWN), "shapes": SHAPES, "units": tuple(METRES_IN)}.get(name, AXES)
    if not isinstance(value, str) or value.strip().lower() not in choices:
        raise GabaritesError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value.strip().lower()
