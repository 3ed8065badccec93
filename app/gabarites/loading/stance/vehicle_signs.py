"""Signs that a vehicle is the right way up, and that it faces forward. Each is about 1 when it is plain."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats, Indices

_SLICES = 32
_FRONT = re.compile(
    r"(?<![a-z])(front|head.?l|bonnet|hood|grill|windscreen|windshield|steering|f[lr](?![a-z]))"
)
_BACK = re.compile(r"(?<![a-z])(rear(?!.?view)|back|tail|trunk|exhaust|spoiler|[rb][lr](?![a-z]))")


class Pose(NamedTuple):
    """A vehicle stood one way, centred on its box, Y up and Z along. `wheels` has x, y, z and radius."""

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
    longest = (highs.max(axis=0) - lows.min(axis=0)).max()
    even = (diameters.min(axis=1) > 1.7 * radii) & (radii > 0.02 * longest) & (radii < 0.4 * longest)
    chosen = even[pieces]
    owners, corners = pieces[chosen].repeat(3), faces[chosen].ravel()
    reach = np.zeros(len(radii))
    np.maximum.at(reach, owners, np.hypot(*(vertices[corners] - centres[owners])[:, plane].T))
    return np.column_stack([centres, radii])[even & (reach < 1.13 * radii)]


def grounded_wheels(pose: Pose) -> Floats:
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
    wheels = grounded_wheels(pose)
    flank = np.abs(x) > 0.8 * np.quantile(np.abs(x), 0.97)
    arches = _hollows(_highest(slices[flank], -y[flank])) - _hollows(_highest(slices[flank], y[flank]))
    wheelbase = np.ptp(wheels[:, 2]) / pose.size[2] if len(wheels) else 0.0
    return [
        5 * min(wheelbase / 0.3, 1),
        20 * float(np.clip(arches, -0.05, 0.05)),
        2 * (_feet(bottom) - _feet(top)),
        5 * float(np.clip(bottom.mean() - top.mean(), -0.2, 0.2)),  # the roof is shorter than the floor
        5 * float(np.clip(widths[:3].mean() - widths[-3:].mean(), -0.15, 0.15)),  # and narrower
        -8 * float(np.clip(y.mean(), -0.12, 0.12)),  # most of the works are low down
    ]


def _hollows(profile: Floats) -> float:
    """The mean depth of the dips in a profile, such as wheel arches. Empty slices are passed over."""
    profile = profile[profile > -0.5]
    rim = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    return float((rim - profile).sum()) / _SLICES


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
    top, bottom = _highest(slices[middle], y[middle]), _highest(slices, -y)
    widths = _highest(slices, np.abs(x)).clip(0)
    normals = pose.normals * np.sign(pose.normals[:, 1:2])
    skyline = middle & (y > top[slices] - 0.12) & (y > 0)
    raked = normals[skyline & (np.abs(normals[:, 2]) > 0.3) & (normals[:, 1] > 0.15), 2]
    wheels = grounded_wheels(pose)
    rear, front = wheels[np.argsort(wheels[:, 2])[[0, -1]]] if len(wheels) else np.array([[0, 0, 0, 1]] * 2)
    gun = (widths < 0.12) & (bottom < 0) & (bottom > -0.5)
    # On a lorry the wheels are small beside its length, and a low stretch is its deck, not a bonnet.
    is_lorry = len(wheels) > 0 and wheels[:, 3].max() < 0.057 * pose.size[2] and pose.size[1] > pose.size[0]
    is_low, sides = top < 0, _highest(slices, y)
    return [
        3 * is_lorry * (is_low[: _SLICES // 2].mean() - is_low[_SLICES // 2 :].mean()),
        1.5 * _lone_front_axle(wheels),
        3.5
        * (pose.size[1] > 0.45 * pose.size[2])
        * (_forks(sides[::-1], bottom[::-1]) - _forks(sides, bottom)),
        raked.sum() / (np.abs(raked).sum() + 0.01 * skyline.sum() + 1),  # a windscreen is the larger slope
        np.tanh(6 * (top[1:5].mean() - top[-5:-1].mean())),  # a bonnet is lower than a boot
        0.5 * np.tanh(10 * (widths[:3].mean() - widths[-3:].mean())),  # the nose is narrower
        (not is_lorry) * np.tanh(8 * np.log(rear[3] / front[3])),  # larger wheels go at the back
        0.5 * np.tanh(15 * (rear[2] + front[2]) / pose.size[2]),  # the front overhang is the shorter
        1.5 * _wing_mirrors(_highest(slices[y > -0.05], np.abs(x[y > -0.05]))),
        2.5 * (float(gun[-3:].all()) - float(gun[:3].all())),  # a thin tube, high up and far out
    ]


def _lone_front_axle(wheels: Floats) -> float:
    """Axles are bunched at the back, under the load."""
    gaps = np.diff(np.sort(wheels[:, 2]))
    gaps = gaps[gaps > wheels[:, 3].max(initial=0)]
    return float(np.tanh(2 * np.log(gaps[-1] / gaps[0]))) if len(gaps) > 1 else 0.0


def _forks(top: Floats, bottom: Floats) -> float:
    """Whether the profile starts with a long flat blade, and then at once rises to a mast."""
    blade = int(np.argmax(top + bottom > 0.1))
    return float(blade >= 3 and top[blade : blade + 5].max() > 0.35)


def _wing_mirrors(widths: Floats) -> float:
    """Where the upper body is wider for a short stretch only: 1 in the front half, -1 in the back half."""
    padded = np.pad(widths, 2, "edge")
    proud = np.where(widths > widths.max() - 0.01, widths - np.maximum(padded[:-4], padded[4:]), 0)
    place = (proud.argmax() + 0.5) / _SLICES - 0.5
    return float(np.clip(proud.max() / 0.03, 0, 1) * np.tanh(15 * place))


def named_front(names: Sequence[str], centres: Floats) -> Floats:
    """From the centres of the parts named as at the back to those named as at the front; or zero."""
    words = [re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in names]
    signs = np.array([bool(_FRONT.search(word)) - bool(_BACK.search(word)) for word in words])
    if signs.max() < 1 or signs.min() > -1:
        # With only one end named, it is set against the middle, and counts for less.
        return signs @ (centres - centres.mean(axis=0)) / max(np.abs(signs).sum(), 1) / 2
    return centres[signs > 0].mean(axis=0) - centres[signs < 0].mean(axis=0)


def is_single_track(pose: Pose) -> bool:
    """Whether it meets the ground along one line, and is taller than it is wide: a motorbike or a bicycle."""
    x, y, _ = (pose.points / pose.size).T
    width, height, length = pose.size
    return bool(
        np.median(np.append(np.abs(x[y < -0.44]), 0)) < 0.13 and height > max(1.1 * width, 0.35 * length)
    )


def is_vehicle(pose: Pose, symmetry: Floats) -> bool:
    """`symmetry` is across its width, height and length.

    A body with no wheels must show more of the signs.
    """
    (width, height, _), (_, y, z) = pose.size / pose.size[2], (pose.points / pose.size).T
    wheels, arches = up_cues(pose)[:2]
    if not (0.07 < width < 1.1 and 0.07 < height < 1.25):
        return False
    if wheels > 2.5 and (symmetry[1] < 0.9 or len(pose.wheels) > 2):
        return True
    side_filled = len(np.unique(16 * _slice_of(z, 16) + _slice_of(y, 16))) / 256
    is_body = symmetry[0] > 0.5 and symmetry[1] < 0.9 and side_filled > 0.4
    is_shaped = (arches > 0.3 and width < 0.95) or (symmetry[2] < 0.9 and width < 0.62 and height < 0.62)
    return bool(is_body and (is_shaped or (is_single_track(pose) and symmetry[2] < 0.7)))
