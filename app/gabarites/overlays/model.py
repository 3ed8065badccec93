"""The overlays of one model seen alone: its dimensions, and the handles of its capsules."""

import numpy as np

from gabarites.geometry.pieces import Box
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


def sketch_capsules(sketch: Sketch, capsules: Floats, chosen: int | None = None, filled: bool = True) -> None:
    is_chosen = np.arange(len(capsules)) == chosen
    colours = np.where(is_chosen[:, None], YELLOW, CLEAR)
    sketch.add_capsules(
        capsules, colours, filled * 0.14 / len(capsules) ** 0.7, np.where(is_chosen, 2.2, 1.4)
    )


def sketch_handles(sketch: Sketch, capsules: Floats, chosen: int, radius_handle: Floats) -> None:
    sketch.add_lines(capsules[:, :3], capsules[:, 3:6], WHITE, 1, 0.5)
    sketch.add_dots(capsules[:, :6], WHITE, 6)
    ends = capsules[chosen, :6].reshape(2, 3)
    sketch.add_lines(ends.mean(axis=0), radius_handle, ORANGE, 1.5)
    sketch.add_span(ends, YELLOW, 2)
    sketch.add_dots(ends, YELLOW, 11)
    sketch.add_dots(radius_handle, ORANGE, 11)
