"""Approaches: a mesh stands at the origin, and its copy comes in along X until the two touch."""

from typing import NamedTuple

import numpy as np

from gabarites.fitting.depth_maps import DepthMaps
from gabarites.geometry.transforms import rotated, yaw_rotations
from gabarites.kernels.types import Floats, Floats1, Floats2, Floats3, Ints, Ints2

_HEADINGS, _TUMBLES, _PIXELS = 48, 160, 145
_OFF_CENTRE, _CENTRED = 12_000, 6000
# Typical offsets in Y and Z as shares of the vehicle's girth: on the ground, and turned freely.
_SPREAD = (0.05, 0.08), (0.1, 0.1)


class Approaches(NamedTuple):
    turns: Floats3  # (K, 3, 3): the attitudes in use
    attitudes: Ints2  # (N, 2): which of them the mesh and its copy take
    offsets: Floats2  # (N, 2): the Y and Z at which the copy comes in
    touches: Floats1  # (N,): its X when the meshes touch; 0 if they do not


def plan_approaches(
    random: np.random.Generator, headings: int, tumbles: int, count: int
) -> tuple[Floats, Ints]:
    """Attitudes and pairs of them: the even pairs on the ground, the odd ones turned freely."""
    level = yaw_rotations((np.arange(headings) + random.random(headings)) * 360 / headings)
    rotations = np.vstack([level, _tumbles(random, tumbles)])
    turns = np.ascontiguousarray(rotated(rotations[:, None], np.eye(3)).transpose(0, 2, 1))
    attitudes = random.integers(headings, size=(count, 2))
    attitudes[1::2] = headings + random.integers(tumbles, size=(count // 2, 2))
    return turns, attitudes


def _tumbles(random: np.random.Generator, count: int) -> Floats:
    """Quaternions that turn evenly spread directions of the mesh to X, with a random roll about it."""
    x = 1 - (2 * np.arange(count) + 1) / count
    around = np.arange(count) * np.pi * (3 - np.sqrt(5)) + random.uniform(0, 2 * np.pi)
    roll = random.uniform(0, 2 * np.pi, count)
    near, far = np.sqrt((1 + x) / 2), np.sqrt((1 - x) / 2)
    return np.column_stack(
        [near * np.sin(roll), far * np.cos(around + roll), far * np.sin(around + roll), near * np.cos(roll)]
    )


def training_approaches(vertices: Floats, faces: Ints) -> tuple[Approaches, Approaches]:
    """Some that come in off centre, as a vehicle of another shape would; and some head for the centre."""
    random = np.random.default_rng(1)
    turns, attitudes = plan_approaches(random, _HEADINGS, _TUMBLES, _OFF_CENTRE + _CENTRED)
    maps = DepthMaps.draw(vertices, faces, turns, _PIXELS)
    girth = np.sort(np.ptp(vertices, axis=0))[:2].mean()
    aims = random.normal(size=(len(attitudes) // 2, 2, 2)) * _SPREAD * girth
    shifts = np.rint(aims.reshape(-1, 2) / maps.pixel).astype(np.int64)
    shifts[_OFF_CENTRE:] = 0
    offsets, touches = shifts.astype(np.float64) * maps.pixel, maps.first_touches(attitudes, shifts)
    off_centre, centred = (
        Approaches(turns, attitudes[rows], offsets[rows], touches[rows])
        for rows in (slice(_OFF_CENTRE), slice(_OFF_CENTRE, None))
    )
    return off_centre, centred
