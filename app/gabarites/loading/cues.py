"""Signs that a vehicle is the right way up, and that it faces forward. Each is about 1 when it is plain."""

from typing import NamedTuple

import numpy as np

from gabarites.geometry.vectors import Floats
from gabarites.loading.topology import Indices

_SLICES = 32


class Pose(NamedTuple):
    """A vehicle stood one way, centred on its box: X across, Y up, Z along. `wheels` has x, y, z and radius."""

    points: Floats
    normals: Floats
    size: Floats
    wheels: Floats


def wheels_of(
    vertices: Floats, faces: Indices, pieces: Indices, bounds: tuple[Floats, Floats], axle: int
) -> Floats:
    """The centre and radius of each sizeable piece that is round when seen along the axis `axle`."""
    lows, highs = bounds
    plane = [axis for axis in range(3) if axis != axle]
    centres, diameters = (lows + highs) / 2, (highs - lows)[:, plane]
    radii = diameters.max(axis=1) / 2
    even = (diameters.min(axis=1) > 1.7 * radii) & (
        radii > 0.02 * (highs.max(axis=0) - lows.min(axis=0)).max()
    )
    chosen = even[pieces]
    owners, corners = pieces[chosen].repeat(3), faces[chosen].ravel()
    reach = np.zeros(len(radii))
    np.maximum.at(reach, owners, np.hypot(*(vertices[corners] - centres[owners])[:, plane].T))
    return np.column_stack([centres, radii])[even & (reach < 1.13 * radii)]


def _grounded(pose: Pose) -> Floats:
    return pose.wheels[pose.wheels[:, 1] - pose.wheels[:, 3] < -0.45 * pose.size[1]]


def _slice_of(values: Floats, count: int = _SLICES) -> Indices:
    return ((values + 0.5) * count).astype(np.int32).clip(0, count - 1)


def _highest(slices: Indices, values: Floats, count: int = _SLICES) -> Floats:
    """In each slice; -0.5 for an empty one."""
    tops = np.full(count, -0.5)
    np.maximum.at(tops, slices, values)
    return tops


def up_cues(pose: Pose) -> list[float]:
    x, y, z = (pose.points / pose.size).T
    slices = _slice_of(z)
    top, bottom = _highest(slices, y), _highest(slices, -y)
    widths = _highest(_slice_of(y, 8), np.abs(x), 8).clip(0)
    wheels = _grounded(pose)
    wheelbase = np.ptp(wheels[:, 2]) / pose.size[2] if len(wheels) else 0.0
    return [
        3 * min(wheelbase / 0.3, 1),
        2 * (_feet(bottom) - _feet(top)),
        5 * float(np.clip(bottom.mean() - top.mean(), -0.2, 0.2)),  # the roof is shorter than the floor
        5 * float(np.clip(widths[:3].mean() - widths[-3:].mean(), -0.15, 0.15)),  # and narrower
        -8 * float(np.clip(y.mean(), -0.12, 0.12)),  # most of the works are low down
    ]


def _feet(profile: Floats) -> float:
    """How far the profile reaches its edge at places far apart, with clearance between them."""
    touching = np.flatnonzero(profile > 0.475)
    if len(touching) < 2:
        return 0.0
    between = profile[touching[0] : touching[-1] + 1]
    return float(min(len(between) / _SLICES / 0.5, 1) * (between < 0.465).mean())


def forward_cues(pose: Pose) -> list[float]:
    """Positive if it faces +Z, negative if -Z."""
    x, y, z = (pose.points / pose.size).T
    slices = _slice_of(z)
    middle = np.abs(x) < 0.3
    top = _highest(slices[middle], y[middle])
    normals = pose.normals * np.sign(pose.normals[:, 1:2])
    outermost = middle & (y > top[slices] - 0.12) & (y > 0)
    raked = outermost & (np.abs(normals[:, 2]) > 0.3) & (normals[:, 1] > 0.15) & (np.abs(normals[:, 0]) < 0.5)
    widths = _highest(slices, np.abs(x)).clip(0)
    wheels = _grounded(pose)
    ends = wheels[np.argsort(wheels[:, 2])[[0, -1]]] if len(wheels) else np.ones((2, 4))
    upper = y > -0.05
    mirrors = upper & (np.abs(x) > np.quantile(np.abs(x[upper]), 0.985)) if upper.any() else upper
    stick_out = np.abs(x[mirrors]).max() - np.abs(x[mirrors]).min() if mirrors.any() else 0.0
    return [
        float(normals[raked, 2].sum() / (np.abs(normals[raked, 2]).sum() + 0.01 * outermost.sum() + 1)),
        float(np.tanh(6 * (top[1:5].mean() - top[-5:-1].mean()))),
        float(np.tanh(10 * (widths[:3].mean() - widths[-3:].mean()))),
        float(np.tanh(8 * np.log(ends[0, 3] / ends[1, 3]))),
        float(np.tanh(10 * z[mirrors].mean()) * min(stick_out / 0.03, 1)) if mirrors.any() else 0.0,
        float(np.tanh(15 * ends[:, 2].mean() / pose.size[2])) if len(wheels) else 0.0,
    ]
