"""Dimension lines, as on a drawing."""

import numpy as np

from gabarites.geometry.pieces import Box
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import WHITE, Label, Sketch

DIMENSION_GAP = 0.09  # between a model and its dimension lines, as a share of its length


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
