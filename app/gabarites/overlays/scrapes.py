"""Marks the places where a car has scraped the scenery."""

import math

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import COLLIDING, WHITE, Label, Sketch

_ONE_SCRAPE = 2.5  # metres: marks that follow each other this closely share a label
_STOREY = 4.0  # metres
_MOST_LABELS = 6


def sketch_scrapes(sketch: Sketch, points: Floats, cut: float) -> None:
    """Draw a dot at each of these points, of which the oldest is first, and label the latest scrapes.

    Marks show through floors, so in scenery that is cut only those of the storey under the cut are drawn.
    """
    if cut < math.inf:
        points = points[(points[:, 1] <= cut) & (points[:, 1] > cut - _STOREY)]
    if not len(points):
        return
    sketch.add_dots(points, COLLIDING, 7)
    is_far_from_last = np.linalg.norm(np.diff(points, axis=0), axis=1) > _ONE_SCRAPE
    firsts = points[np.concatenate([[True], is_far_from_last])]
    sketch.labels += [Label(point, "scrape", WHITE, lift=-1.2) for point in firsts[-_MOST_LABELS:]]
