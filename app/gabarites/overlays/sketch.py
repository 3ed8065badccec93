"""A sketch: capsules, lines and labels to draw over a scene."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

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
# The mesh inside its capsules, on their surface, and sticking out.
ERROR_COLOURS: tuple[Colour, ...] = ((0.10, 0.40, 0.80), (0.97, 0.97, 0.97), (0.92, 0.36, 0.0))

_BOX_EDGES = np.array([(k, k | bit) for bit in (1, 2, 4) for k in range(8) if not k & bit])


class Label(NamedTuple):
    point: Floats
    text: str
    colour: Colour = WHITE
    lift: float = 0.0  # lines of text above the point


@dataclass
class Sketch:
    """Rows of capsules are a, b, radius, outline, RGBA; of lines, a, b, width, RGBA. Widths are in pixels."""

    capsules: list[Floats] = field(default_factory=list)
    lines: list[Floats] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    # Rows of position, rotation, RGBA and outline; and whether they show through other volumes.
    volumes: list[tuple[Volume, Floats, bool]] = field(default_factory=list)

    def add_volume(
        self,
        volume: Volume,
        poses: ArrayLike,
        colour: ArrayLike,
        fill: ArrayLike,
        outline: ArrayLike,
        in_front: bool = False,
    ) -> None:
        """At (N, 7) poses. `outline` is 1 to 3 pixels, or 0 for a faint one."""
        placed = np.reshape(poses, (-1, 7))
        block = np.empty((len(placed), 12))
        block[:, :7], block[:, 7:10], block[:, 10], block[:, 11] = placed, colour, fill, outline
        self.volumes.append((volume, block, in_front))

    def add_capsules(self, rows: Floats, colour: ArrayLike, fill: ArrayLike, outline: ArrayLike) -> None:
        block = np.empty((len(rows), 12))
        block[:, :7], block[:, 7], block[:, 8:11], block[:, 11] = rows, outline, colour, fill
        self.capsules.append(block)

    def add_lines(
        self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: ArrayLike, opacity: float = 1
    ) -> None:
        starts = np.reshape(a, (-1, 3))
        block = np.empty((len(starts), 11))
        block[:, :3], block[:, 3:6], block[:, 7:10] = starts, np.reshape(b, (-1, 3)), colour
        block[:, 6], block[:, 10] = width, opacity
        self.lines.append(block)

    def add_strokes(self, a: ArrayLike, b: ArrayLike, colour: ArrayLike, width: float) -> None:
        """Lines with a dark border, which read against any paint."""
        self.add_lines(a, b, INK, width + 2, 0.7)
        self.add_lines(a, b, colour, width)

    def add_span(self, ends: Floats, colour: Colour, width: float) -> None:
        self.add_strokes(ends[0], ends[1], colour, width)

    def add_dots(self, points: ArrayLike, colour: ArrayLike, width: float) -> None:
        self.add_strokes(points, points, colour, width)

    def add_arrows(self, starts: ArrayLike, vectors: ArrayLike, colour: Colour, width: float) -> None:
        runs = np.reshape(vectors, (-1, 3))
        tips = np.reshape(starts, (-1, 3)) + runs
        lengths = np.linalg.norm(runs, axis=1, keepdims=True) + 1e-12
        across = np.cross(runs, (1e-3, 1, 0))
        across *= lengths / (np.linalg.norm(across, axis=1, keepdims=True) + 1e-12)
        head = np.minimum(0.3, 0.25 / lengths)
        tails = [tips - runs, tips - head * (runs + across / 2), tips - head * (runs - across / 2)]
        self.add_strokes(tails, [tips] * 3, colour, width)

    def add_boxes(self, corners: Floats, colour: ArrayLike, width: float) -> None:
        """From (N, 8, 3) corners, with one colour or one for each."""
        colours = np.broadcast_to(colour, (len(corners), 3)).repeat(len(_BOX_EDGES), axis=0)
        self.add_lines(corners[:, _BOX_EDGES[:, 0]], corners[:, _BOX_EDGES[:, 1]], colours, width)

    def add_brackets(self, corners: Floats, colour: Colour) -> None:
        """Only the corners of one box."""
        ends = corners[np.vstack([_BOX_EDGES, _BOX_EDGES[:, ::-1]])]
        self.add_strokes(ends[:, 0], 0.88 * ends[:, 0] + 0.12 * ends[:, 1], colour, 1.4)
