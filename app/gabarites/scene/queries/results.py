"""The types of a scene's answers, apart from `Contacts`.

Rows of pairs count subjects in the order of `scene.subjects`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gabarites.kernels.types import Floats, Ints
from gabarites.scene.subject import SceneSubj


@dataclass(frozen=True, eq=False)
class Closest:
    """The closest approach of two subjects, or their deepest contact."""

    clearance: float  # metres; negative in a collision
    axis_distance: float
    radii: tuple[float, float]  # of the two closest pieces; 0 for a box or a hull
    axis_points: Floats  # (2, 3)
    points: Floats  # (2, 3) on the surfaces
    normal: Floats  # unit, from the first to the second
    pieces: Ints  # (2,) which of each subject's `pieces`; -1 for a mesh
    links: tuple[int, int] = (0, 0)  # which of each subject's `model.links`


@dataclass(frozen=True, eq=False)
class RayHit:
    """The place where a ray first meets a subject."""

    subject: SceneSubj
    distance: float  # metres; 0 if the ray starts inside
    point: Floats
    normal: Floats
    link: int = 0  # which of the subject's `model.links`


@dataclass(frozen=True, eq=False)
class Found:
    """The nearest subject to each of many poses, or along each of many rays."""

    distance: Floats  # (N,) metres; 0 in a collision, and infinite with nothing in range
    subject: Ints  # (N,) its row, or -1
    # For poses, the points and normals cost as much again as the distances, so they are found on first use.
    _find_surfaces: Callable[[], tuple[Floats, Floats]] = field(repr=False)

    @property
    def point(self) -> Floats:
        """The (N, 3) points that were found on the subjects' surfaces; NaN with nothing in range."""
        return self._surfaces[0]

    @property
    def normal(self) -> Floats:
        """The (N, 3) unit normals at those points, out of the subjects; NaN with nothing in range."""
        return self._surfaces[1]

    @cached_property
    def _surfaces(self) -> tuple[Floats, Floats]:
        return self._find_surfaces()

    def __getstate__(self) -> dict[str, Any]:
        return {"distance": self.distance, "subject": self.subject, "_surfaces": self._surfaces}


@dataclass(frozen=True)
class Swept:
    """The least gap between a scene's subjects and a shape that moves along a path."""

    distance: float  # metres; 0 in a collision, and infinite with no obstacle
    at: float  # where, as a fractional row of the path; in a collision, the first touch; NaN with no obstacle
    subject: int  # the obstacle's row, or -1


@dataclass(frozen=True, eq=False)
class Stood:
    """A model's poses with its wheels on the floor. Every row is NaN where there is no floor to stand on."""

    positions: Floats  # (N, 3)
    rotations: Floats  # (N, 4)
    ground_clearance: Floats  # (N,) metres from the body's mesh to the floor; at most 0 for a scrape


@dataclass(frozen=True, eq=False)
class Resolution:
    """How `resolve` ended."""

    converged: bool  # nothing collides, and everyone is on the table
    iterations: int
    max_depth: float  # metres of overlap left


@dataclass(eq=False, slots=True)
class StepEvents:
    """The contacts that began in a step, earliest first, and those that ended."""

    began: Ints  # (K, 2), i < j
    time: Floats  # (K,) seconds into the step
    point: Floats  # (K, 3)
    normal: Floats  # (K, 3) unit, from i to j
    hit_speed: Floats  # (K,) m/s along the normal
    ended: Ints  # (M, 2)
    subjects: tuple[SceneSubj, ...]  # what the rows count: the subjects before any reaction ran
    _links: Ints | None = field(default=None, repr=False)

    @property
    def links(self) -> Ints:
        """Which of each subject's `model.links` began each contact, (K, 2)."""
        return np.zeros_like(self.began) if self._links is None else self._links
