"""The named lines that a program draws over its scene."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gabarites.errors import GabaritesError
from gabarites.geometry.checks import finite, numbers
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import YELLOW, Sketch
from gabarites.scene.subject import checked_paint

_WIDTH = 2.5  # pixels
_DOT_WIDTH = 8
_LINES_A_SHEET = 64


@dataclass(frozen=True, eq=False)
class Line:
    """A line through (N, 3) points, in an sRGB colour. With one point it is a dot."""

    points: Floats
    colour: Floats


@dataclass(frozen=True, eq=False)
class Sheet:
    """A few lines. Drawings share their sheets, so a path that changes costs little among a town's lanes."""

    lines: tuple[Line, ...]


@dataclass(frozen=True, eq=False)
class Drawing:
    """A program's lines at one moment."""

    sheets: tuple[Sheet, ...] = ()

    @property
    def lines(self) -> list[Line]:
        """The lines, in the order in which they were first drawn."""
        return [line for sheet in self.sheets for line in sheet.lines]

    @property
    def points(self) -> Floats:
        """The points of all the lines."""
        return np.vstack([np.empty((0, 3)), *(line.points for line in self.lines)])

    def sketch(self, sketch: Sketch) -> None:
        """Add the lines to a sketch, in one block however many they are."""
        lines = self.lines
        if not lines:
            return
        starts = [line.points[: max(len(line.points) - 1, 1)] for line in lines]
        ends = [line.points[-len(each) :] for line, each in zip(lines, starts)]
        counts = list(map(len, starts))
        colours = np.repeat([line.colour for line in lines], counts, axis=0)
        widths = np.repeat([_WIDTH if len(line.points) > 1 else _DOT_WIDTH for line in lines], counts)
        sketch.add_ground_lines(np.vstack(starts), np.vstack(ends), colours, widths, 1)


class NamedLines:
    """The lines that a program has drawn so far, by their names."""

    def __init__(self) -> None:
        self._sheets: dict[int, Sheet] = {}  # by their numbers
        self._lines_on: defaultdict[int, dict[str, Line]] = defaultdict(dict)
        self._sheet_of: dict[str, int] = {}
        self._places = itertools.count()
        self._drawing: Drawing | None = None

    @property
    def drawing(self) -> Drawing:
        """The lines as they are now. It is the same object until one changes."""
        if self._drawing is None:
            self._drawing = Drawing(tuple(self._sheets.values()))
        return self._drawing

    def draw(
        self, name: str, points: ArrayLike | None, color: ArrayLike | None, plan: ArrayLike | None
    ) -> None:
        """Put a line in place of the one with this name. With no points, remove that one."""
        if not isinstance(name, str):
            raise GabaritesError(f"a line's name must be text, not {name!r:.40}")
        line = Line(
            _points_of(points, plan), checked_paint("color", YELLOW if color is None else color).copy()
        )
        if name not in self._sheet_of:
            self._sheet_of[name] = next(self._places) // _LINES_A_SHEET
        number = self._sheet_of[name]
        lines = self._lines_on[number]
        lines[name] = line
        if not len(line.points):
            del lines[name], self._sheet_of[name]
        self._sheets[number] = Sheet(tuple(lines.values()))
        if not lines:
            del self._sheets[number], self._lines_on[number]
        self._drawing = None


def _points_of(points: ArrayLike | None, plan: ArrayLike | None) -> Floats:
    """Return a copy of points that are given on our axes, or in plan with or without headings."""
    if points is not None and plan is None:
        given = numbers("points", points)
        return finite("points", given, None, 3).copy() if given.size else np.empty((0, 3))
    if points is not None or plan is None:
        raise GabaritesError("give a line either points or plan; [] removes it")
    given = numbers("plan", plan)
    if not given.size:
        return np.empty((0, 3))
    has_headings = given.shape[-1:] == (3,)
    x, y = finite("plan", given, None, 3 if has_headings else 2).T[:2]
    return np.column_stack([x, np.zeros(len(x)), -y])
