"""What a person may say about how a model loads."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.fitting.fit import FITS, SHAPES, checked_count
from gabarites.kernels.types import Floats
from gabarites.loading.parts.names import loose_number

AXES = ("x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z")
METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
_SHORTEST, _LONGEST = 0.001, 10_000


@dataclass(frozen=True)
class LoadOptions:
    """Each field is None where it was not given. `capsules` counts pieces of any shape.

    `length` is in metres, and overrules `units`.
    """

    fit: str | None = None
    capsules: int | None = None
    up: str | None = None
    forward: str | None = None
    units: str | None = None
    length: float | None = None
    exclude: tuple[str, ...] | None = None
    keep: tuple[str, ...] | None = None
    shapes: str | None = None
    ignore_thin: bool | None = None

    @classmethod
    def of(cls, *, pieces: Any = None, capsules: Any = None, **others: Any) -> LoadOptions:
        """`pieces` is `capsules` by another name."""
        if pieces is not None and capsules not in (None, pieces):
            raise GabaritesError(f"pieces ({pieces}) and capsules ({capsules}) are one option; give only one")
        return cls(capsules=capsules if pieces is None else checked_count(pieces, "pieces"), **others)

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            object.__setattr__(self, name, _checked(name, value))
        if self.fit == "classic" and (self.capsules or 1) > 1:
            raise GabaritesError(f"the classic fit has one capsule, not {self.capsules}; try enclose or snug")
        if self.fit == "classic" and self.shapes not in (None, "capsule"):
            raise GabaritesError(f"the classic fit has one capsule; for {self.shapes}, try enclose or snug")
        if _same_line(self.up, self.forward):
            raise GabaritesError(f"up ({self.up}) and forward ({self.forward}) must be different axes")

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in OPTION_NAMES if getattr(self, name) is not None}

    def stored(self) -> dict[str, Any]:
        """Those given, under the names that a file holds them by."""
        return {
            "pieces" if name == "capsules" and self.shapes else name: value
            for name, value in self.given().items()
        }

    @property
    def version(self) -> int:
        """The oldest of our formats that can hold them."""
        names_loose = any(loose_number(pattern) is not None for pattern in self.exclude or ())
        return 1 if self.keep is self.shapes is self.ignore_thin is None and not names_loose else 2

    def over(self, other: LoadOptions) -> LoadOptions:
        """These fields where given, else the other's, less any of the other's that contradict these."""
        contradicts = {
            "capsules": self.fit == "classic",
            "shapes": self.fit == "classic",
            "fit": other.fit == "classic"
            and ((self.capsules or 1) > 1 or self.shapes not in (None, "capsule")),
            "up": _same_line(self.forward, other.up),
            "forward": _same_line(self.up, other.forward),
            "length": self.units is not None,
        }
        kept = {name: value for name, value in other.given().items() if not contradicts.get(name)}
        return LoadOptions(**kept | self.given())

    def filled(self) -> LoadOptions:
        """With the default fit and count where none is given, and None for the other defaults."""
        shapes, thin = None if self.shapes == "capsule" else self.shapes, self.ignore_thin or None
        return replace(
            self, fit=self.fit or "enclose", capsules=self.capsules or 1, shapes=shapes, ignore_thin=thin
        )

    def stands_like(self, other: LoadOptions) -> bool:
        """Whether they differ only in the fit."""
        return replace(self, fit=other.fit, capsules=other.capsules, shapes=other.shapes) == other

    def fits_like(self, other: LoadOptions) -> bool:
        """Whether both ask for the same fit to the same parts, so that edited pieces suit both."""
        first, second = (
            (
                each.fit,
                each.capsules,
                each.shapes,
                each.ignore_thin,
                set(each.exclude or ()),
                set(each.keep or ()),
            )
            for each in (self, other)
        )
        return first == second


OPTION_NAMES = tuple(field.name for field in fields(LoadOptions))
OPTION_KEYS = (*OPTION_NAMES, "pieces")
RECOMMENDED = "--fit snug --shapes mixed --pieces 8"


def recommended(options: LoadOptions) -> LoadOptions:
    return replace(options, fit="snug", shapes="mixed", capsules=8)


def axis_vector(name: str) -> Floats:
    return np.eye(3)["xyz".index(name[-1])] * (-1 if name[0] == "-" else 1) + 0.0


def axis_name(direction: ArrayLike) -> str:
    """Such as "-y"; or the three components, for a direction that lies along no axis."""
    vector = np.asarray(direction, np.float64)
    if np.count_nonzero(vector) > 1:
        return "({:.3f}, {:.3f}, {:.3f})".format(*vector.round(3) + 0.0)
    return ("+" if vector.sum() > 0 else "-") + "xyz"[np.abs(vector).argmax()]


def _same_line(first: str | None, second: str | None) -> bool:
    return first is not None and second is not None and first[-1] == second[-1]


def _checked(name: str, value: Any) -> Any:
    if name == "capsules":
        return checked_count(value)
    if name == "ignore_thin":
        if not isinstance(value, bool):
            raise GabaritesError(f"ignore_thin must be true or false, not {value!r}")
        return value
    if name == "length":
        if (
            isinstance(value, bool)
            or not isinstance(value, Real)
            or value < _SHORTEST
            or not value <= _LONGEST
        ):
            raise GabaritesError(f"length must be from {_SHORTEST} to {_LONGEST} metres, not {value!r}")
        return float(value)
    if name in ("exclude", "keep"):
        globs = (value,) if isinstance(value, str) else value
        if not isinstance(globs, list | tuple) or not all(isinstance(glob, str) for glob in globs):
            raise GabaritesError(f"{name} must be a list of part names or patterns, not {value!r}")
        return tuple(globs)
    choices = {"fit": FITS, "shapes": SHAPES, "units": tuple(METRES_IN)}.get(name, AXES)
    if not isinstance(value, str) or value.strip().lower() not in choices:
        raise GabaritesError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value.strip().lower()
