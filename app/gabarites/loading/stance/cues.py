"""Cues that a vehicle is the right way up, and that it faces forward.

Each cue is a function of a pose. Most work on the side profile, with the vehicle's box scaled to run from
-0.5 to 0.5 on each axis. The weights and thresholds were tuned together on public vehicles: a cue that is
plain scores about 1, and the surest score 5.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats, Indices

ON_RUNNING_GEAR = 2.5  # a pose whose `wheels_or_tracks` is over this stands on them
_SLICES = 32  # along the length
_EMPTY = -0.5  # the height of a slice that holds nothing
_FRONT = re.compile(
    r"(?<![a-z])(front|head.?l|bonnet|hood|grill|windscreen|windshield|steering|f[lr](?![a-z]))"
)
_BACK = re.compile(r"(?<![a-z])(rear(?!.?view)|back|tail|trunk|exhaust|spoiler|[rb][lr](?![a-z]))")

# The columns of a row of wheels.
_ALONG, _RADIUS = 0, 1
_LORRY_WHEEL = 0.057  # a lorry's wheels have a smaller radius than this, over its length


# Tracks. Places are in the scaled box, and "soles" are the level faces at its bottom.
_TRACK_SLICES = 16
_SOLE_BELOW = -0.47
_LEVEL = 0.7  # the least that a sole's normal points up or down
_CENTRE_LINE = 0.1  # its half width
_MOST_SLICES_ACROSS = 4  # in which soles may cross the centre line
_LEAST_SOLE = 0.015  # of the whole surface
_LEAST_SHARE_OF_SOLE = 0.35  # for each track
_SHORTEST_TRACK = 0.25
_STUBBIEST_TRACK = 2.5  # its length over its width
_NARROWEST_TRACK = 0.08
_INNERMOST_EDGE = 0.28  # of a track's outer side
_UNBROKEN = 0.9  # the share of a track's slices that have some sole

# What counts as a vehicle. Widths and heights are over its length, and symmetries run from 0 to 1.
_THINNEST = 0.07
_WIDEST = 1.1
_WIDEST_ON_TRACKS = 1.4  # a bulldozer's blade may be wider than it is long
_TALLEST = 1.25
_LONG_AND_LOW = 0.62
_WIDEST_WITH_ARCHES = 0.95
_PLAIN_ARCHES = 0.3  # of the cue
_ROUGHLY_SYMMETRIC = 0.5
_NEARLY_SYMMETRIC = 0.9  # a crate or a barrel is so from top to bottom, and from end to end
_MOST_SYMMETRIC_BIKE = 0.7  # from end to end
_LEAST_SIDE_FILLED = 0.4  # of the cells of a grid over its side view
_SIDE_CELLS = 16  # each way

# A motorbike. Its height is over a share of its width, and over a share of its length.
_NEAR_GROUND = -0.44
_WIDEST_SINGLE_TRACK = 0.13  # from the centre line
_BIKE_HEIGHT_TO_WIDTH = 1.1
_BIKE_HEIGHT_TO_LENGTH = 0.35
_SMALLEST_BIKE_WHEEL = 0.075  # its radius over the length
_LONGEST_FOOTPRINT = 0.75  # the share of its length that is near the ground


class PosedSamples(NamedTuple):
    """Samples of a vehicle's surface, stood one way: centred on its box, with Y up and Z along it.

    `wheels` has a row of z and radius for each round island that it would stand on.
    """

    points: Floats
    normals: Floats
    size: Floats
    wheels: Floats


class UpCues(NamedTuple):
    """The evidence that a pose is the right way up. Their sum is its score."""

    wheels_or_tracks: float
    wheel_arches: float
    ground_clearance: float
    shorter_roof: float
    narrower_roof: float
    low_centre: float


class ForwardCues(NamedTuple):
    """The evidence that a pose faces +Z, which is negative if it faces -Z. Their sum is its score."""

    cab_before_deck: float
    lone_front_axle: float
    forks: float
    windscreen: float
    low_bonnet: float
    narrow_nose: float
    larger_rear_wheels: float
    short_front_overhang: float
    wing_mirrors: float
    gun: float
    blade: float


def _slice_of(values: Floats, count: int = _SLICES) -> Indices:
    """Return which of `count` equal slices of -0.5 to 0.5 each value lies in."""
    return ((values + 0.5) * count).astype(np.int32).clip(0, count - 1)


def _highest(slices: Indices, values: Floats, count: int = _SLICES) -> Floats:
    """Return the highest value in each slice, which makes a profile."""
    tops = np.full(count, _EMPTY)
    np.maximum.at(tops, slices, values)
    return tops


def up_cues(pose: PosedSamples) -> UpCues:
    """Weigh the evidence that the pose is the right way up."""
    x, y, z = (pose.points / pose.size).T
    slices = _slice_of(z)
    top = _highest(slices, y)
    bottom = _highest(slices, -y)
    widths = _highest(_slice_of(y, 8), np.abs(x), 8).clip(0)
    wheels = pose.wheels
    flank = np.abs(x) > 0.8 * np.quantile(np.abs(x), 0.97)
    arches = _hollows(_highest(slices[flank], -y[flank])) - _hollows(_highest(slices[flank], y[flank]))
    wheelbase = np.ptp(wheels[:, _ALONG]) / pose.size[2] if len(wheels) else 0.0
    return UpCues(
        wheels_or_tracks=max(5 * min(wheelbase / 0.3, 1), 4 * float(stands_on_tracks(pose))),
        wheel_arches=20 * float(np.clip(arches, -0.05, 0.05)),
        ground_clearance=2 * (_feet(bottom) - _feet(top)),
        shorter_roof=5 * float(np.clip(bottom.mean() - top.mean(), -0.2, 0.2)),
        narrower_roof=5 * float(np.clip(widths[:3].mean() - widths[-3:].mean(), -0.15, 0.15)),
        low_centre=-8 * float(np.clip(y.mean(), -0.12, 0.12)),
    )


def stands_on_tracks(pose: PosedSamples) -> bool:
    """Return whether the pose meets the ground in two long strips, one at each side, and not between them."""
    x, y, z = (pose.points / pose.size).T
    is_sole = (y < _SOLE_BELOW) & (np.abs(pose.normals[:, 1]) > _LEVEL)
    slices = _slice_of(z, _TRACK_SLICES)
    # A lowered blade or bucket lies right across.
    right_across = np.unique(slices[is_sole & (np.abs(x) < _CENTRE_LINE)])
    is_sole &= ~np.isin(slices, right_across)
    if is_sole.mean() < _LEAST_SOLE or len(right_across) > _MOST_SLICES_ACROSS:
        return False
    width, _, length = pose.size
    for side in (-1, 1):
        strip = is_sole & (side * x > _CENTRE_LINE)
        if strip.sum() < _LEAST_SHARE_OF_SOLE * is_sole.sum():
            return False
        inner, outer = np.quantile(side * x[strip], [0.1, 0.9])
        start, end = np.quantile(z[strip], [0.05, 0.95])
        span = end - start
        is_long = span > _SHORTEST_TRACK and span * length > _STUBBIEST_TRACK * (outer - inner) * width
        is_unbroken = len(np.unique(slices[strip])) > _UNBROKEN * _TRACK_SLICES * span
        if not (is_long and is_unbroken and outer - inner > _NARROWEST_TRACK and outer > _INNERMOST_EDGE):
            return False
    return True


def _hollows(profile: Floats) -> float:
    """Return the mean depth of the dips in a profile, such as wheel arches. Empty slices are passed over."""
    profile = profile[profile > _EMPTY]
    rim = np.minimum(np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1])
    return float((rim - profile).sum()) / _SLICES


def _feet(profile: Floats) -> float:
    """Score, from 0 to 1, a profile that reaches its edge at places far apart, with clearance between."""
    touching = np.flatnonzero(profile > 0.475)
    if len(touching) < 2:
        return 0.0
    between = profile[touching[0] : touching[-1] + 1]
    spread = min(len(between) / (_SLICES / 2), 1)
    return float(spread * (between < 0.465).mean())


def forward_cues(pose: PosedSamples) -> ForwardCues:
    """Weigh the evidence that the pose faces +Z."""
    x, y, z = (pose.points / pose.size).T
    width, height, length = pose.size
    slices = _slice_of(z)
    middle = np.abs(x) < 0.3
    top = _highest(slices[middle], y[middle])
    bottom = _highest(slices, -y)
    widths = _highest(slices, np.abs(x)).clip(0)
    upper = y > -0.05

    # Of the raked faces along the skyline, the windscreen is the largest.
    normals = pose.normals * np.sign(pose.normals[:, 1:2])
    skyline = middle & (y > top[slices] - 0.12) & (y > 0)
    raked = normals[skyline & (np.abs(normals[:, 2]) > 0.3) & (normals[:, 1] > 0.15), 2]

    wheels = pose.wheels
    cab_before_deck = 0.0
    larger_rear_wheels = 0.0
    short_front_overhang = 0.0
    if len(wheels):
        rear, front = wheels[np.argsort(wheels[:, _ALONG])[[0, -1]]]
        short_front_overhang = 0.5 * np.tanh(15 * (rear[_ALONG] + front[_ALONG]) / length)
        if wheels[:, _RADIUS].max() < _LORRY_WHEEL * length and height > width:
            is_low = top < 0  # on a lorry a low stretch is its deck, not a bonnet
            cab_before_deck = 3 * (is_low[: _SLICES // 2].mean() - is_low[_SLICES // 2 :].mean())
        else:
            larger_rear_wheels = np.tanh(8 * np.log(rear[_RADIUS] / front[_RADIUS]))

    outline = _highest(slices, y)
    # A shell may lack its boot lid or its bonnet, and then only the flanks show how high that end is.
    deck = top if len(wheels) else outline
    blade = 0.0
    if stands_on_tracks(pose):  # a bulldozer's blade is wider than its tracks
        is_wider = widths > np.median(widths) + 0.03
        blade = float(is_wider[-5:].any()) - float(is_wider[:5].any())

    forks = 0.0
    if height > 0.45 * length:
        forks = 3.5 * (_forks(outline[::-1], bottom[::-1]) - _forks(outline, bottom))
    is_high_tube = (widths < 0.12) & (bottom < 0) & (bottom > _EMPTY)
    return ForwardCues(
        cab_before_deck=cab_before_deck,
        lone_front_axle=1.5 * _lone_front_axle(wheels),
        forks=forks,
        windscreen=raked.sum() / (np.abs(raked).sum() + 0.01 * skyline.sum() + 1),
        low_bonnet=np.tanh(6 * (deck[1:5].mean() - deck[-5:-1].mean())),
        narrow_nose=0.5 * np.tanh(10 * (widths[:3].mean() - widths[-3:].mean())),
        larger_rear_wheels=larger_rear_wheels,
        short_front_overhang=short_front_overhang,
        wing_mirrors=1.5 * _wing_mirrors(_highest(slices[upper], np.abs(x[upper]))),
        gun=2.5 * (float(is_high_tube[-3:].all()) - float(is_high_tube[:3].all())),
        blade=2.5 * blade,
    )


def _lone_front_axle(wheels: Floats) -> float:
    """Score, from -1 to 1, axles that are bunched towards -Z, as they are at the back under a load."""
    gaps = np.diff(np.sort(wheels[:, _ALONG]))
    gaps = gaps[gaps > wheels[:, _RADIUS].max(initial=0)]
    return float(np.tanh(2 * np.log(gaps[-1] / gaps[0]))) if len(gaps) > 1 else 0.0


def _forks(top: Floats, bottom: Floats) -> float:
    """Return 1 if the profile starts with a long flat blade and then at once rises to a mast, else 0."""
    blade = int(np.argmax(top + bottom > 0.1))
    return float(blade >= 3 and top[blade : blade + 5].max() > 0.35)


def _wing_mirrors(widths: Floats) -> float:
    """Score a short stretch where the upper body is wider: 1 in the front half, -1 in the back half."""
    padded = np.pad(widths, 2, "edge")
    proud = np.where(widths > widths.max() - 0.01, widths - np.maximum(padded[:-4], padded[4:]), 0)
    place = (proud.argmax() + 0.5) / _SLICES - 0.5
    return float(np.clip(proud.max() / 0.03, 0, 1) * np.tanh(15 * place))


def named_front(names: Sequence[str], centres: Floats) -> Floats:
    """Return the vector from the parts named as at the back to those named as at the front, or zero."""
    words = [re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in names]
    signs = np.array([bool(_FRONT.search(word)) - bool(_BACK.search(word)) for word in words])
    if signs.max() < 1 or signs.min() > -1:
        # With only one end named, it is set against the middle, and counts for less.
        return signs @ (centres - centres.mean(axis=0)) / max(np.abs(signs).sum(), 1) / 2
    return centres[signs > 0].mean(axis=0) - centres[signs < 0].mean(axis=0)


def _is_single_track(pose: PosedSamples) -> bool:
    """Return whether the pose meets the ground along one line and is taller than wide, as a motorbike is."""
    x, y, _ = (pose.points / pose.size).T
    width, height, length = pose.size
    near_ground = y < _NEAR_GROUND
    half_track = np.median(np.append(np.abs(x[near_ground]), 0))
    is_tall = height > max(_BIKE_HEIGHT_TO_WIDTH * width, _BIKE_HEIGHT_TO_LENGTH * length)
    return bool(half_track < _WIDEST_SINGLE_TRACK and is_tall)


def is_motorbike(pose: PosedSamples) -> bool:
    """Return whether the pose is on one track as a motorbike is, and not as a tank or a railcar may be."""
    _, y, z = (pose.points / pose.size).T
    footprint = len(np.unique(_slice_of(z[y < _NEAR_GROUND]))) / _SLICES
    has_small_wheels = 0 < pose.wheels[:, _RADIUS].max(initial=0) < _SMALLEST_BIKE_WHEEL * pose.size[2]
    return _is_single_track(pose) and footprint < _LONGEST_FOOTPRINT and not has_small_wheels


def is_vehicle(pose: PosedSamples, symmetry: Floats) -> bool:
    """Return whether the pose looks like a vehicle. A body with no wheels must show more of the signs.

    `symmetry` is the mirror symmetry, from 0 to 1, across its width, its height and its length.
    """
    width, height, _ = pose.size / pose.size[2]
    widest = _WIDEST_ON_TRACKS if stands_on_tracks(pose) else _WIDEST
    if not (_THINNEST < width < widest and _THINNEST < height < _TALLEST):
        return False
    left_right, top_bottom, front_back = symmetry
    cues = up_cues(pose)
    if cues.wheels_or_tracks > ON_RUNNING_GEAR and (top_bottom < _NEARLY_SYMMETRIC or len(pose.wheels) > 2):
        return True
    _, y, z = (pose.points / pose.size).T
    cells = _SIDE_CELLS * _slice_of(z, _SIDE_CELLS) + _slice_of(y, _SIDE_CELLS)
    is_filled = len(np.unique(cells)) / _SIDE_CELLS**2 > _LEAST_SIDE_FILLED
    is_body = left_right > _ROUGHLY_SYMMETRIC and top_bottom < _NEARLY_SYMMETRIC and is_filled
    has_arches = cues.wheel_arches > _PLAIN_ARCHES and width < _WIDEST_WITH_ARCHES
    is_long_and_low = front_back < _NEARLY_SYMMETRIC and width < _LONG_AND_LOW and height < _LONG_AND_LOW
    is_bike = _is_single_track(pose) and front_back < _MOST_SYMMETRIC_BIKE
    return bool(is_body and (has_arches or is_long_and_low or is_bike))
