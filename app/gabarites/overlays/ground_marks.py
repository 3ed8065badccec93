"""Marks on the ground: a run's roads, the outline that a car has swept, and where it has scraped."""

import itertools
import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import COLLIDING, SKY, WHITE, Colour, Label, Sketch
from gabarites.runs.opening import RunInfo
from gabarites.runs.replay import Replay
from gabarites.scene.subject import SceneSubj

_ROAD: Colour = (0.30, 0.33, 0.38)
_MOST_ROAD_LINES = 20_000
_MOST_LINES_AN_AGENT = 400
_SHORTEST_ROAD_LINE = 2.0  # metres
_LONGEST_ROAD_LINE = 40.0  # a longer one would cut across the bends
_TRAIL = 8  # seconds
_TRAIL_STEP = 0.05
_STEPS_A_FOOTPRINT = 10
_FOOTPRINT = np.array([(1, -1, 1), (1, -1, -1), (-1, -1, -1), (-1, -1, 1)]) / 2  # of a unit box, in a ring

_ONE_SCRAPE = 2.5  # metres: marks that follow each other this closely share a label
_STOREY = 4.0  # metres
_MOST_LABELS = 6


def sketch_roads(sketch: Sketch, replay: Replay) -> None:
    """Draw the edges of the run's lanes or, if it has none, the ways that its agents take."""
    lines = _road_lines(replay.run) - replay.origin
    sketch.add_ground_lines(lines[:, 0], lines[:, 1], _ROAD, 1.2, 0.6 if replay.run.road_edges else 0.25)


@lru_cache(1)
def _road_lines(run: RunInfo) -> Floats:
    """Return lines as (N, 2, 3) ends. Of a long run, they are those of only some agents."""
    if run.road_edges:
        return np.concatenate([np.stack([edge[:-1], edge[1:]], axis=1) for edge in run.road_edges])
    found = [np.empty((0, 2, 3))]
    room = _MOST_ROAD_LINES
    for first, last in itertools.pairwise(run.tracks.firsts[: len(run.agents) + 1]):
        points = run.tracks.positions[first:last]
        travelled = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1).cumsum()
        _, rows = np.unique(travelled // _SHORTEST_ROAD_LINE, return_index=True)
        lines = np.stack([points[rows[:-1]], points[rows[1:]]], axis=1)
        found.append(lines[np.diff(travelled[rows]) < _LONGEST_ROAD_LINE][:_MOST_LINES_AN_AGENT])
        room -= len(found[-1])
        if room <= 0:
            break
    return np.concatenate(found)


def sketch_swept_outline(
    sketch: Sketch, subject: SceneSubj, time: float, poses_at: Callable[[Floats], tuple[Floats, Floats]]
) -> None:
    """Draw the paths of a subject's four corners in the seconds before a time, and some of its footprints."""
    last_step = np.floor(time / _TRAIL_STEP)
    # The steps are on a fixed grid, so that the marks hold still.
    steps = last_step - np.arange(round(_TRAIL / _TRAIL_STEP))
    positions, rotations = poses_at(np.append(time, steps * _TRAIL_STEP))
    box = subject.gabarites_on_load.box
    corners = positions[:, None] + rotated(rotations[:, None], box.center + _FOOTPRINT * box.size @ box.axes)
    has_moved = (corners[1:] != corners[:-1]).any(axis=(1, 2))
    sketch.add_ground_lines(corners[:-1][has_moved], corners[1:][has_moved], SKY, 2, 0.9)
    footprints = corners[1:][has_moved & (steps % _STEPS_A_FOOTPRINT == 0)]
    sketch.add_ground_lines(footprints, np.roll(footprints, 1, axis=1), SKY, 1.2, 0.55)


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
