"""A sketch: capsules, lines and labels to draw over a scene."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gabarites.geometry.pieces import Box
from gabarites.kernels.types import Floats
from gabarites.overlays.volumes import Volume

Colour = tuple[float, float, float]

# After Okabe and Ito's palette for colour-blind readers. A collision's outline is also thicker.
COLLIDING: Colour = (0.90, 0.22, 0.05)
CLEAR: Colour = (0.0, 0.72, 0.55)
YELLOW: Colour = (0.98, 0.89, 0.22)
ORANGE: Colour = (0.95, 0.62, 0.0)
BLUE: Colour = (0.0, 0.45, 0.78)
SKY: Colour = (0.34, 0.71, 0.95)
PINK: Colour = (0.88, 0.45, 0.72)
WHITE: Colour = (1.0, 1.0, 1.0)
INK: Colour = (0.07, 0.08, 0.10)
AXIS_COLOURS: tuple[Colour, ...] = ((0.96, 0.42, 0.38), (0.55, 0.85, 0.3), (0.4, 0.66, 1.0))  # of X, Y and Z
# The mesh inside its pieces, on their surface, and sticking out.
ERROR_COLOURS: tuple[Colour, ...] = ((0.10, 0.40, 0.80), (0.97, 0.97, 0.97), (0.92, 0.36, 0.0))

# The first columns of a row of `Sketch.capsules`. A row of `Sketch.lines` has the same ends.
START = slice(0, 3)
END = slice(3, 6)
RADIUS = 6
OUTLINE = 7

_PULL = 0.4  # metres: a volume's own car must not hide it, but a car in front should
_ARROW_HEAD = 0.25  # metres, for an arrow that is long enough
_BRACKET_SHARE = 0.12  # of each edge
_BOX_EDGES = np.array([(k, k | bit) for bit in (1, 2, 4) for k in range(8) if not k & bit])

DIMENSION_GAP = 0.09  # between a model and its dimension lines, as a share of its length


class Label(NamedTuple):
    """A line of text that is tied to a point of the scene."""

    point: Floats
    text: str
    colour: Colour = WHITE
    lift: float = 0.0  # lines of text above the point
    gives_way: bool = False  # whether it is left out where others have taken its place


class PlacedVolume(NamedTuple):
    """A volume and its instances: rows of position, rotation, scale, RGBA and the width of the outline."""

    volume: Volume
    instances: Floats
    pull: float  # metres by which it is drawn nearer, and so shows through what is there


@dataclass
class Sketch:
    """What is drawn over the meshes.

    A capsule's row holds its two ends, its radius, the width of its outline, and RGBA. A line's holds its two
    ends, its width, and RGBA. Widths are in pixels, and a `fill` is an opacity.
    """

    capsules: list[Floats] = field(default_factory=list)
    lines: list[Floats] = field(default_factory=list)
    ground_lines: list[Floats] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    volumes: list[PlacedVolume] = field(default_factory=list)

    def add_volume(
        self,
        volume: Volume,
        poses: ArrayLike,
        colour: ArrayLike,
        fill: ArrayLike,
        outline: ArrayLike,
        pull: float = _PULL,
        scales: ArrayLike = (1, 1, 1),
    ) -> None:
        """Add a volume at each of (N, 7) poses. `outline` is 1 to 3 pixels, or 0 for a faint one."""
        placed = np.reshape(poses, (-1, 7))
        block = _rows(len(placed), (placed, 7), (scales, 3), (colour, 3), (fill, 1), (outline, 1))
        self.volumes.append(PlacedVolume(volume, block, pull))

    def add_capsules(self, rows: Floats, colour: ArrayLike, fill: ArrayLike, outline: ArrayLike) -> None:
        """Add capsules, given as rows of two ends and a radius."""
        self.capsules.append(_rows(len(rows), (rows, 7), (outline, 1), (colour, 3), (fill, 1)))

    def add_lines(
        self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: ArrayLike, opacity: float = 1
    ) -> None:
        """Add a line from each point of `a` to the same point of `b`."""
        self.lines.append(_line_rows(a, b, colour, width, opacity))

    def add_ground_lines(
        self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: ArrayLike, opacity: float
    ) -> None:
        """Add lines which, unlike all others, are hidden by the meshes in front of them."""
        self.ground_lines.append(_line_rows(a, b, colour, width, opacity))

    def add_strokes(self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: float) -> None:
        """Add lines with a dark border, which can be seen against any paint."""
        self.add_lines(a, b, INK, width + 2, 0.7)
        self.add_lines(a, b, colour, width)

    def add_span(self, ends: Floats, colour: Colour, width: float) -> None:
        """Add one stroke between two ends."""
        self.add_strokes(ends[0], ends[1], colour, width)

    def add_dots(self, points: ArrayLike, colour: ArrayLike, width: float) -> None:
        self.add_strokes(points, points, colour, width)

    def add_arrows(self, starts: ArrayLike, vectors: ArrayLike, colour: Colour, width: float) -> None:
        """Add an arrow for each vector, with a head that lies level."""
        runs = np.reshape(vectors, (-1, 3))
        tips = np.reshape(starts, (-1, 3)) + runs
        lengths = np.linalg.norm(runs, axis=1, keepdims=True) + 1e-12
        across = np.cross(runs, (1e-3, 1, 0))
        across *= lengths / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12)
        head = np.minimum(0.3, _ARROW_HEAD / lengths)
        tails = [tips - runs, tips - head * (runs + across / 2), tips - head * (runs - across / 2)]
        self.add_strokes(tails, [tips] * 3, colour, width)

    def add_boxes(self, corners: Floats, colour: ArrayLike, width: float, opacity: float = 1) -> None:
        """Add the edges of boxes with (N, 8, 3) corners, in one colour or in one for each."""
        colours = np.broadcast_to(colour, (len(corners), 3)).repeat(len(_BOX_EDGES), axis=0)
        self.add_lines(corners[:, _BOX_EDGES[:, 0]], corners[:, _BOX_EDGES[:, 1]], colours, width, opacity)

    def add_brackets(self, corners: Floats, colour: Colour) -> None:
        """Mark the eight corners of one box."""
        ends = corners[np.vstack([_BOX_EDGES, _BOX_EDGES[:, ::-1]])]
        self.add_strokes(ends[:, 0], ends[:, 0] + _BRACKET_SHARE * (ends[:, 1] - ends[:, 0]), colour, 1.4)


def _line_rows(a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: ArrayLike, opacity: float) -> Floats:
    starts, ends = np.reshape(a, (-1, 3)), np.reshape(b, (-1, 3))
    return _rows(len(starts), (starts, 3), (ends, 3), (width, 1), (colour, 3), (opacity, 1))


def _rows(count: int, *fields: tuple[ArrayLike, int]) -> Floats:
    """Return rows made of these fields side by side, each given with its number of columns.

    A field has one value for all the rows, or one for each.
    """
    return np.hstack(
        [np.broadcast_to(np.reshape(value, (-1, width)), (count, width)) for value, width in fields],
        dtype=float,
    )


def sketch_dimension(sketch: Sketch, ends: Floats, offset: Floats) -> None:
    """Draw the distance between two points, on a line that is moved away from them by `offset`."""
    sketch.add_lines(ends + offset * 0.2, ends + offset * 1.2, WHITE, 1, 0.6)
    sketch.add_span(ends + offset, WHITE, 1.2)
    sketch.labels.append(Label(ends.mean(axis=0) + offset, f"{np.linalg.norm(ends[1] - ends[0]):.2f} m"))


def sketch_dimensions(sketch: Sketch, box: Box, right: Floats, up: Floats) -> None:
    """Draw a box's size along the bottom and the right of a view that has these axes."""
    for across, outward in ((right, -up), (up, right)):
        edge = box.center + outward * (np.abs(outward) @ box.size) / 2
        ends = edge + np.outer([-0.5, 0.5], across) * (np.abs(across) @ box.size)
        sketch_dimension(sketch, ends, outward * DIMENSION_GAP * box.size.max())
