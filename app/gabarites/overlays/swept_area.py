"""The ground that rigid bodies sweep as they move: its outline and its greatest width.

A footprint is the convex hull of a body's mesh in plan. The outline is made of the paths of its corners, and
of each part of an edge that stands out beyond that edge in both the footprint before and the one after. Of
these, what any footprint covers is left out.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Mask
from gabarites.motion.rigs.welding import ranges
from gabarites.overlays.sketch import SKY, WHITE, Label, Sketch
from gabarites.scene.forms import mesh_of
from gabarites.scene.view import PosedLink

STRIDE = 0.125  # metres between footprints
_DIRECTIONS = 32  # in which the corners of a footprint are looked for
_COVERED = 0.005  # metres inside a footprint
_ROUNDING = 1e-7  # metres
_STOREY = 2.0  # metres: a footprint covers nothing that is further above or below it
_LIFT = np.array([0, 0.03, 0])  # metres, so that the floor and its markings hide no line
_STRIDES_A_DRAWN_FOOTPRINT = 24
_PLAN = np.array([0, 2])
# The search for the widest place climbs from the best of many seeds.
_STRIDES_A_SEED = 6
_SEED_SHARES = 0.2, 0.45, 0.7  # of the way from a footprint's middle to each corner
_MOST_SEARCHES = 16
_SEARCH_STEPS = 0.4, 0.2, 0.1, 0.04, 0.015, 0.005  # metres
_NEIGHBOURS = np.array([(x, 0, z) for x in (0, -1, 1) for z in (0, -1, 1)])


class Widest(NamedTuple):
    """The largest circle that fits in a swept area."""

    centre: Floats
    touch: Floats  # a point at which it meets the outline

    @property
    def width(self) -> float:
        """Its diameter."""
        return 2 * float(np.linalg.norm((self.touch - self.centre)[_PLAN]))


class _Trace:
    """The footprints of one body."""

    def __init__(self, link: PosedLink) -> None:
        vertices = mesh_of(link.source).triangles[0] * (1, 0, 1)
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        extremes = vertices[(vertices[:, _PLAN] @ [np.cos(angles), np.sin(angles)]).argmax(axis=0)]
        self.corners = extremes[(extremes != np.roll(extremes, 1, axis=0)).any(axis=1)]
        self.footprints = np.empty((0, len(self.corners), 3))

    def footprint_at(self, link: PosedLink) -> Floats:
        """Return the corners of the body's footprint at a pose."""
        return link.position + rotated(link.rotation, self.corners)

    def near(self, points: Floats) -> Floats:
        """Return the footprints whose middles are within the body's length of the box round some points."""
        middles = self.footprints.mean(axis=1)
        length = np.linalg.norm(np.ptp(self.corners, axis=0))
        nearest = middles.clip(points.min(axis=0), points.max(axis=0))
        return self.footprints[np.linalg.norm(middles - nearest, axis=1) < length]


def _inward_normals(footprints: Floats) -> Floats:
    """Return the unit normal in plan of the edge that starts at each corner."""
    x, _, z = np.moveaxis(np.roll(footprints, -1, axis=-2) - footprints, -1, 0)
    return np.stack([-z, x], axis=-1) / np.maximum(np.hypot(x, z), 1e-12)[..., None]


def _are_covered(points: Floats, footprints: Floats) -> Mask:
    """Return which of (N, 3) points are well inside any of (M, K, 3) footprints."""
    normals = _inward_normals(footprints)
    offsets = (normals * footprints[..., _PLAN]).sum(axis=-1, keepdims=True)
    is_inside = (normals @ points[:, _PLAN].T - offsets > _COVERED).all(axis=1)
    heights = footprints[..., 1]
    is_inside &= points[:, 1] > heights.min(axis=1, keepdims=True) - _STOREY
    is_inside &= points[:, 1] < heights.max(axis=1, keepdims=True) + _STOREY
    return np.asarray(is_inside.any(axis=0))


def _outermost_parts(footprint: Floats, neighbours: Floats) -> Floats:
    """Return the parts of a footprint's edges that are not inside the same edges of any of its neighbours.

    They come as (N, 2, 3) segments, each no longer than a stride.
    """
    ends = np.stack([footprint, np.roll(footprint, -1, axis=0)])
    depths = ((ends[:, None] - neighbours)[..., _PLAN] * _inward_normals(neighbours)).sum(axis=-1)
    first, last = depths - _ROUNDING
    crossings = np.divide(first, first - last, out=np.ones_like(first), where=first != last)
    starts = np.where(first > 0, np.where(last > 0, 1, crossings), 0).max(axis=0, initial=0)
    stops = np.where(last > 0, crossings, 1).min(axis=0, initial=1)
    # An edge that only moves along itself is traced by its corners.
    slides = (np.abs(depths) < _ROUNDING).all(axis=(0, 1)) & (len(neighbours) > 1)
    runs = ends[1] - ends[0]
    lengths = np.where(slides, 0, (stops - starts).clip(0) * np.linalg.norm(runs, axis=1))
    counts = np.ceil(lengths / STRIDE).astype(np.int64)
    numbers, edges = ranges(np.zeros_like(counts), counts)
    shares = (
        starts[edges, None] + (numbers[:, None] + (0, 1)) * ((stops - starts)[edges] / counts[edges])[:, None]
    )
    return footprint[edges, None] + shares[..., None] * runs[edges, None]


class SweptArea:
    """The ground that some bodies have swept. It is given their poses about a `STRIDE` apart."""

    def __init__(self, links: Sequence[PosedLink]) -> None:
        traces = enumerate(map(_Trace, links))
        self._traces = {row: trace for row, trace in traces if len(trace.corners) > 2}
        self._segments = np.empty((0, 2, 3))
        self._centres = np.empty((0, 3))  # of the widest place that has been found, if any
        self._searched = 0  # footprints
        self.extend(links)

    def extend(self, links: Sequence[PosedLink]) -> None:
        """Add the bodies' next poses."""
        fresh = [np.empty((0, 2, 3))]
        for row, trace in self._traces.items():
            footprint = trace.footprint_at(links[row])
            trace.footprints = np.concatenate([trace.footprints, footprint[None]])
            if len(trace.footprints) > 1:
                before = trace.footprints[-2]
                fresh.append(np.stack([before, footprint], axis=1))
                fresh.append(_outermost_parts(before, trace.footprints[-3:][::-2]))
            self._segments = self._segments[~_are_covered(self._segments.mean(axis=1), footprint[None])]
        self._segments = np.concatenate([self._segments, self._uncovered(np.concatenate(fresh))])
        for name in "outline", "widest":
            vars(self).pop(name, None)

    def _uncovered(self, segments: Floats) -> Floats:
        for trace in self._traces.values():
            if len(segments):
                middles = segments.mean(axis=1)
                segments = segments[~_are_covered(middles, trace.near(middles))]
        return segments

    @cached_property
    def outline(self) -> Floats:
        """The (N, 2, 3) segments that bound the area, in no order."""
        ends = [
            _outermost_parts(trace.footprints[-1], trace.footprints[-2:-1]) for trace in self._traces.values()
        ]
        return np.concatenate([self._segments, *map(self._uncovered, ends)])

    @cached_property
    def widest(self) -> Widest:
        """The largest circle that fits in the area."""
        points = self.outline.mean(axis=1)
        search = KDTree(points[:, _PLAN], balanced_tree=False)
        # It can have grown only near the footprints that are new since it was last looked for.
        fresh = np.vstack(
            [trace.footprints[self._searched :].reshape(-1, 3) for trace in self._traces.values()]
        )
        seeds = np.vstack([self._centres, *(_seeds_in(trace.near(fresh)) for trace in self._traces.values())])
        radii = search.query(seeds[:, _PLAN])[0]
        best = radii.argsort()[-_MOST_SEARCHES:]
        centres, radii = seeds[best], radii[best]
        for step in _SEARCH_STEPS:
            reaches = np.minimum(step, radii / 2)  # so that each stays inside
            trials = centres[:, None] + reaches[:, None, None] * _NEIGHBOURS
            found = search.query(trials[..., _PLAN])[0]
            centres, radii = trials[np.arange(len(trials)), found.argmax(axis=1)], found.max(axis=1)
        centre = centres[radii.argmax()]
        self._centres = centre[None]
        self._searched = min(len(trace.footprints) for trace in self._traces.values())
        return Widest(centre, points[search.query(centre[_PLAN])[1]])

    def sketch(self, sketch: Sketch) -> None:
        """Draw the outline on the ground, and the width at the widest place."""
        sketch.add_ground_lines(self.outline[:, 0] + _LIFT, self.outline[:, 1] + _LIFT, SKY, 2.5, 1)
        centre, touch = self.widest
        sketch.add_ground_lines(touch + _LIFT, 2 * centre - touch + _LIFT, WHITE, 1.5, 1)
        sketch.labels.append(Label(centre, f"{self.widest.width:.2f} m wide"))

    def sketch_footprints(self, sketch: Sketch) -> None:
        """Draw some of the footprints, faintly."""
        for trace in self._traces.values():
            corners = trace.footprints[::_STRIDES_A_DRAWN_FOOTPRINT] + _LIFT
            sketch.add_ground_lines(corners, np.roll(corners, 1, axis=1), SKY, 1.2, 0.45)


def _seeds_in(footprints: Floats) -> Floats:
    """Return points that are spread over the inside of some footprints."""
    some = footprints[::-_STRIDES_A_SEED]
    middles = some.mean(axis=1, keepdims=True)
    spread = [middles + share * (some - middles) for share in _SEED_SHARES]
    return np.concatenate([middles, *spread], axis=1).reshape(-1, 3)
