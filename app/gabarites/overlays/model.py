"""The overlays of one model seen alone: its dimensions, and the handles of its pieces."""

from collections.abc import Sequence

import numpy as np

from gabarites.geometry.pieces import Box, Capsule, Hull, Piece
from gabarites.geometry.surfaces import edges_of
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import CLEAR, ORANGE, WHITE, YELLOW, Label, Sketch


def sketch_dimensions(sketch: Sketch, box: Box, right: Floats, up: Floats) -> None:
    """Along the bottom and the right of a view with these axes."""
    for across, outward in ((right, -up), (up, right)):
        span, gap = np.abs(across) @ box.size, 0.09 * box.size.max()
        edge = box.center + outward * (np.abs(outward) @ box.size) / 2
        ends = edge + np.outer([-0.5, 0.5], across) * span
        sketch.add_lines(ends + outward * gap * 0.2, ends + outward * gap * 1.2, WHITE, 1, 0.6)
        sketch.add_span(ends + outward * gap, WHITE, 1.2)
        sketch.labels.append(Label(edge + outward * gap, f"{span:.2f} m"))


def sketch_pieces(
    sketch: Sketch, pieces: Sequence[Piece], chosen: int | None = None, filled: bool = True
) -> None:
    for index, piece in enumerate(pieces):
        colour, width = (YELLOW, 2.2) if index == chosen else (CLEAR, 1.4)
        if isinstance(piece, Capsule):
            sketch.add_capsules(np.hstack(piece)[None], colour, filled * 0.14 / len(pieces) ** 0.7, width)
        else:
            starts, ends = edges_of(piece).swapaxes(0, 1)
            sketch.add_lines(starts, ends, colour, width * (0.7 if isinstance(piece, Hull) else 1))


def sketch_handles(sketch: Sketch, handles: Sequence[Floats], chosen: int) -> None:
    """Each piece's first handle moves it whole. Only the chosen piece shows the others."""
    sketch.add_dots([points[0] for points in handles], WHITE, 6)
    middle, others = handles[chosen][0], handles[chosen][1:]
    sketch.add_lines(others, np.broadcast_to(middle, others.shape), ORANGE, 1.2, 0.6)
    sketch.add_dots(others, ORANGE, 10)
    sketch.add_dots(middle, YELLOW, 11)
