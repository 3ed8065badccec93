"""The broad phase. Time is cut into windows, and sweep and prune pairs the agents' boxes in each."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gabarites.geometry.vectors import put_vector, vector_at
from gabarites.kernels.compiling import inlined
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats1, Floats2, Ints, Ints1, Ints2, Vector
from gabarites.runs.search.between import position_at, row_before
from gabarites.runs.tracks import Tracks, lifetimes

# A longer window has fewer boxes to sort for each sample, but larger ones, of which more overlap.
_SAMPLES_IN_A_WINDOW = 16  # of each agent
_FEWEST_AGENTS = 16  # a window of fewer is made as long as if it had these, to spread the cost of its calls
_LOW, _HIGH = 0, 3  # the columns of a box


class Window(NamedTuple):
    """A stretch of time, and the agents that are present at some moment of it."""

    start: float
    end: float
    agents: Ints
    done: float  # the share of all samples that lie before its end


def windows_of(tracks: Tracks, agents: Ints) -> Iterator[Window]:
    """Yield windows that cover the time of these agents. Each holds a few samples of each who is present.

    So the work follows the count of samples, however unevenly they are spread over time.
    """
    starts, ends = lifetimes(tracks)
    waiting = agents[starts[agents].argsort(kind="stable")]
    arrivals = starts[waiting]
    some_times = [
        tracks.times[tracks.firsts[each] : tracks.firsts[each + 1] : _SAMPLES_IN_A_WINDOW] for each in agents
    ]
    marks = np.sort(np.concatenate([*some_times, [ends[agents].max()]]))
    present = waiting[:0]
    mark = 0
    arrived = 0
    while mark < len(marks) - 1:
        start = float(marks[mark])
        present = present[ends[present] >= start]
        mark = min(mark + max(len(present), _FEWEST_AGENTS), len(marks) - 1)
        mark = int(marks.searchsorted(marks[mark], "right")) - 1
        end = float(marks[mark])
        newcomers = waiting[arrived : arrivals.searchsorted(end, "right")]
        arrived += len(newcomers)
        present = np.concatenate([present, newcomers])
        yield Window(start, end, present, (mark + 1) / len(marks))


def close_pairs(tracks: Tracks, window: Window, reaches: Floats, most: int) -> Ints | None:
    """Return the pairs whose swept boxes overlap in a window, or None if there are over `most`.

    Each agent's box holds all that is within its `reaches` of its track.
    """
    boxes = np.empty((len(window.agents), 6))
    _swept_boxes(tracks, window.agents, reaches, window.start, window.end, boxes)
    axis = int(np.ptp(boxes[:, :_HIGH], axis=0).argmax())
    order = boxes[:, axis].argsort()
    count = 4 * len(order)  # a first guess at the room that is needed
    while True:
        pairs = np.empty((count, 2), np.int64)
        count = _sweep_and_prune(boxes[order], axis, most, pairs)
        if count > most:
            return None
        if count <= len(pairs):
            return np.sort(window.agents[order[pairs[:count]]], axis=1)


@kernel(KernelGroup.SWEEPS)
def _swept_boxes(
    tracks: Tracks, agents: Ints1, reaches: Floats1, start: float, end: float, boxes: Floats2
) -> None:
    """Store for each agent the axis-aligned box that holds its track between two times, and its reach."""
    for box in range(len(agents)):
        agent = agents[box]
        first = max(start, tracks.times[tracks.firsts[agent]])
        last = min(end, tracks.times[tracks.firsts[agent + 1] - 1])
        first_row = row_before(tracks, agent, first)
        last_row = row_before(tracks, agent, last)
        point = position_at(tracks, agent, first_row, first)
        put_vector(boxes, box, _LOW, point)
        put_vector(boxes, box, _HIGH, point)
        _grow(boxes, box, position_at(tracks, agent, last_row, last))
        for row in range(first_row + 1, last_row + 1):
            _grow(boxes, box, vector_at(tracks.positions, row, 0))
        for axis in range(3):
            boxes[box, _LOW + axis] -= reaches[agent]
            boxes[box, _HIGH + axis] += reaches[agent]


@inlined
def _grow(boxes: Floats, box: int, point: Vector) -> None:
    """Grow one of the boxes to hold a point."""
    for axis in range(3):
        boxes[box, _LOW + axis] = min(boxes[box, _LOW + axis], point[axis])
        boxes[box, _HIGH + axis] = max(boxes[box, _HIGH + axis], point[axis])


@kernel(KernelGroup.SWEEPS)
def _sweep_and_prune(boxes: Floats2, axis: int, most: int, pairs: Ints2) -> int:
    """Count the overlaps among boxes that are sorted along an axis, and store as many as fit."""
    count = 0
    for i in range(len(boxes)):
        for j in range(i + 1, len(boxes)):
            if boxes[j, _LOW + axis] > boxes[i, _HIGH + axis]:
                break
            overlaps = True
            for side in range(3):
                overlaps &= boxes[j, _LOW + side] <= boxes[i, _HIGH + side]
                overlaps &= boxes[i, _LOW + side] <= boxes[j, _HIGH + side]
            if overlaps:
                if count < len(pairs):
                    pairs[count, 0] = i
                    pairs[count, 1] = j
                count += 1
        if count > most:
            break
    return count
