"""Makes random guesses at a layout of more capsules and boxes, for the descent to improve."""

from typing import NamedTuple

import numpy as np

from gabarites.fitting.piece_table import distances_outside, table_of
from gabarites.fitting.search.hull_cells import points_in
from gabarites.fitting.search.layouts import Layout, Member, Symmetry, count_of, pieces_in, pieces_of
from gabarites.geometry.pieces import Box, Capsule, as_box, as_capsule, box_on, corners_of
from gabarites.kernels.types import Floats


class _Chances(NamedTuple):
    """The chance of each way to change a parent layout."""

    start_afresh: float
    drop: float
    split: float  # a member, rather than add a new one


_CHANCES = _Chances(start_afresh=0.1, drop=0.25, split=0.6)
_MIXED_CHANCES = _Chances(start_afresh=0.05, drop=0.28, split=0.5)
_CHANCE_TO_AIM = 0.6  # a new member at some of the mesh that is left bare
_CHANCE_TO_TILT = 0.25  # a box that comes of a split
_CHANCE_TO_CHANGE_KIND = 0.08  # of each member, where capsules and boxes mix
_CHANCE_AT_A_WHEEL = 0.3  # that a new member starts at the ground
_AIMING_POINTS = 800  # are enough to show where the mesh is bare
_FEW_POINTS = 1500  # are enough to guess a box from
POINT_SPACING = 1 / 80


class Proposer:
    """Proposes layouts for a mesh, given points on its surface: all on the side of +X, if it is symmetric."""

    def __init__(
        self, random: np.random.Generator, shapes: str, points: Floats, size: Floats, symmetric: bool
    ) -> None:
        self._random = random
        self._shapes = shapes
        self._points = points
        self._size = size
        self._symmetric = symmetric
        self._few_points = np.random.default_rng(0).permutation(points)[:_FEW_POINTS]

    def propose(self, parents: list[Layout], count: int) -> Layout:
        """Return a layout of `count` pieces, grown from one of the smaller `parents` or from nothing."""
        random = self._random
        members = list(parents[random.integers(len(parents))])
        chances = _MIXED_CHANCES if self._shapes == "mixed" else _CHANCES
        if random.random() < chances.start_afresh:
            members = []
        while members and (random.random() < chances.drop or count_of(members) >= count):
            members.pop(random.integers(len(members)))
        while count_of(members) < count:
            room = count - count_of(members)
            divisible = [index for index, member in enumerate(members) if pieces_in(member.symmetry) <= room]
            if divisible and random.random() < chances.split:
                members += self._split(members.pop(divisible[random.integers(len(divisible))]))
            else:
                symmetry = self._random_symmetry(room)
                is_aimed = members and self._shapes != "capsule" and random.random() < _CHANCE_TO_AIM
                members.append(self._where_bare(symmetry, members) if is_aimed else self._new(symmetry))
        if self._shapes == "mixed":
            members = [
                other_kind(each) if random.random() < _CHANCE_TO_CHANGE_KIND else each for each in members
            ]
        return tuple(members)

    def _random_symmetry(self, room: int) -> Symmetry:
        """Choose the symmetry of a new member, in a layout that has room for this many more pieces."""
        choices = [Symmetry.FREE]
        if self._symmetric:
            choices = [Symmetry.MIDDLE, Symmetry.ACROSS]
            if room > 1:
                choices += [Symmetry.PAIR, Symmetry.PAIR]
        return choices[self._random.integers(len(choices))]

    def _halves(self, symmetry: Symmetry, corners: Floats) -> list[tuple[Symmetry, Floats]]:
        """Cut the bounds of these corners by a random plane, and return each half with its symmetry."""
        random = self._random
        lower, upper = np.array([[corners.min(axis=0), corners.max(axis=0)]] * 2)
        axis = random.choice(3, p=(0.2, 0.4, 0.4))
        if axis == 0 and symmetry is Symmetry.MIDDLE:
            upper[0, 0] = 0.0
            return [(Symmetry.PAIR, upper)]
        lower[1, axis] = upper[0, axis] = lower[0, axis] + np.ptp(corners[:, axis]) * random.uniform(
            0.08, 0.92
        )
        return [(symmetry, lower), (symmetry, upper)]

    def _split(self, member: Member) -> list[Member]:
        """Return the members that a capsule or a box splits into."""
        symmetry, piece, _ = member
        if isinstance(piece, Capsule):
            return self._split_capsule(symmetry, piece)
        assert isinstance(piece, Box)
        cells = self._halves(symmetry, corners_of(piece))
        return [Member(each, self._box_in(each, cell)) for each, cell in cells]

    def _box_in(self, symmetry: Symmetry, cell: Floats) -> Box:
        """Return a box around most of the mesh that lies in a cell."""
        points = points_in(cell, self._few_points, 3 * POINT_SPACING)
        low, high = np.quantile(points, (0.02, 0.98), axis=0) if len(points) else cell
        if symmetry is Symmetry.MIDDLE:
            low[0] = -high[0]
        box = Box((low + high) / 2, np.eye(3), np.abs(high - low))
        if self._random.random() > _CHANCE_TO_TILT or not len(points):
            return box
        # Pitched, as along a windscreen: to whichever of a few angles holds the points most tightly.
        angles = self._random.uniform(-np.pi / 4, np.pi / 4, 6)
        turns = [np.array([[1, 0, 0], [0, c, s], [0, -s, c]]) for c, s in zip(np.cos(angles), np.sin(angles))]
        tilted = min(
            (box_on(turn, points, np.zeros(len(points))) for turn in turns),
            key=lambda each: each.size[1:].prod(),
        )
        center = np.r_[box.center[0], tilted.center[1:]]
        size = np.r_[box.size[0], 0.9 * tilted.size[1:]]
        return Box(center, tilted.axes, size)

    def _split_capsule(self, symmetry: Symmetry, capsule: Capsule) -> list[Member]:
        """Split a capsule into a mirrored pair, two thinner ones side by side, or two shorter end to end."""
        random = self._random
        a, b, radius = capsule
        way = random.random()
        if symmetry in (Symmetry.MIDDLE, Symmetry.ACROSS) and way < 0.5:
            aside = np.array([0.3 * radius, 0, 0])
            if symmetry is Symmetry.ACROSS:  # into a short capsule at each of its ends
                a = a if a[0] > 0 else b
                b = a + random.normal(size=3) * 0.3 * radius
            return [Member(Symmetry.PAIR, Capsule(a + aside, b + aside, 0.8 * radius))]
        if symmetry is not Symmetry.ACROSS and way > 0.85:
            return [Member(symmetry, Capsule(end, (a + b) / 2, radius)) for end in (a, b)]
        aside = np.cross(b - a + 1e-9, random.normal(size=3))
        aside *= 0.3 * radius / (np.linalg.norm(aside) + 1e-30)
        return [_capsule_member(symmetry, a + move, b + move, 0.8 * radius) for move in (aside, -aside)]

    def _where_bare(self, symmetry: Symmetry, members: list[Member]) -> Member:
        """Return a new member around some of the mesh that the other members leave out."""
        random = self._random
        points = self._points[random.integers(len(self._points), size=_AIMING_POINTS)]
        outside = distances_outside(table_of(pieces_of(members)), points).clip(1e-6)
        seed = random.choice(_AIMING_POINTS, p=outside**2 / (outside**2).sum())
        reach = self._size * random.uniform(0.15, 1, 3)
        bare = points[(outside >= outside[seed] / 3) & (np.abs(points - points[seed]) <= reach).all(axis=1)]
        low, high = bare.min(axis=0), bare.max(axis=0)
        if symmetry not in (Symmetry.PAIR, Symmetry.FREE):
            low[0] = -high[0]
        box = Box((low + high) / 2, np.eye(3), np.maximum(high - low, 0.2 * self._size.min()))
        member = Member(Symmetry.MIDDLE if symmetry is Symmetry.ACROSS else symmetry, box)
        return other_kind(member) if self._shapes == "mixed" and random.random() < 0.5 else member

    def _new(self, symmetry: Symmetry) -> Member:
        """Return a new member that lies near an edge of the mesh's box, since that is where vehicles meet."""
        random = self._random
        size = self._size
        radius = np.sort(size)[:2].mean() * random.uniform(0.1, 0.35)
        inner = np.maximum(size / 2 - radius, 0)
        a = inner * random.choice([-1, 1], 3) * (1 - random.random(3) ** 3)
        if random.random() < _CHANCE_AT_A_WHEEL:
            low = self._points[self._points[:, 1] < self._points[:, 1].min() + POINT_SPACING]
            a = low[random.integers(len(low))].clip(-inner, inner)
        if self._symmetric:
            a[0] = abs(a[0])
        b = a.copy()
        if symmetry is Symmetry.ACROSS:
            b[0] = -a[0]
        else:  # most often along the vehicle
            axis = random.choice([0, 1, 2, 2, 2] if symmetry is Symmetry.FREE else [1, 2, 2, 2])
            b[axis] = -a[axis] * (1 - random.random() ** 2)
        member = _capsule_member(symmetry, a, b, radius)
        is_box = self._shapes == "box" or (self._shapes == "mixed" and random.random() < 0.5)
        return other_kind(member) if is_box else member


def other_kind(member: Member) -> Member:
    """Return a box in place of a capsule, or a capsule in place of a box."""
    symmetry, piece, _ = member
    if isinstance(piece, Capsule):
        # A box that is turned about one axis alone is easy to read and to edit.
        a, b, radius = piece
        half = (b - a) / 2
        half[np.abs(half).argmin()] = 0
        box = as_box(Capsule((a + b) / 2 - half, (a + b) / 2 + half, radius))
        return Member(Symmetry.MIDDLE if symmetry is Symmetry.ACROSS else symmetry, box)
    a, b, radius = as_capsule(piece)
    if symmetry is Symmetry.MIDDLE and abs(a[0] - b[0]) > 1e-9:
        symmetry = Symmetry.ACROSS
    return _capsule_member(symmetry, a, b, radius)


def _capsule_member(symmetry: Symmetry, a: Floats, b: Floats, radius: float) -> Member:
    """Return a capsule with this symmetry, with its ends moved as little as that needs."""
    if symmetry is Symmetry.MIDDLE:
        a, b = a * (0, 1, 1), b * (0, 1, 1)
    if symmetry is Symmetry.ACROSS:
        a = (a + b * (-1, 1, 1)) / 2
        b = a * (-1, 1, 1)
    return Member(symmetry, Capsule(a, b, radius))
