"""Random guesses at a layout with more pieces, for the descent to improve."""

import numpy as np

from gabarites.fitting.piece_table import distances_outside, table_of
from gabarites.fitting.search.cells import hull_part, points_in
from gabarites.fitting.search.mirrored_sets import Kind, Layout, Part, count_of, pieces_in, pieces_of
from gabarites.geometry.pieces import Box, Capsule, Hull, as_box, as_capsule, box_on, corners_of
from gabarites.kernels.types import Floats

# The chances of starting from nothing, of dropping a part, and of splitting a part rather than adding one.
_ODDS, _MIXED_ODDS = (0.1, 0.25, 0.6), (0.05, 0.28, 0.5)
_AIMED, _SAMPLES = 0.6, 800  # of a new part, at the mesh; and the points that show where
_FEW_POINTS = 1500  # are enough to guess a box from
_TILT = 0.25  # of a box that comes of a split
_CHANGE_KIND = 0.08  # of each part, where capsules and boxes mix
POINT_SPACING = 1 / 80


class Proposer:
    """`points` lie on the mesh; if it is symmetric, all on the side of +X."""

    def __init__(
        self, random: np.random.Generator, shapes: str, points: Floats, size: Floats, symmetric: bool
    ) -> None:
        self._random, self._shapes, self._points = random, shapes, points
        self._size, self._symmetric = size, symmetric
        self._few_points = np.random.default_rng(0).permutation(points)[:_FEW_POINTS]

    def propose(self, parents: list[Layout], count: int) -> Layout:
        """Grown from one of the smaller `parents`, or from nothing."""
        random = self._random
        parts = list(parents[random.integers(len(parents))])
        if self._shapes == "hull":
            return self._cut_up(parts, count)
        afresh, drop, split = _MIXED_ODDS if self._shapes == "mixed" else _ODDS
        if random.random() < afresh:
            parts = []
        while parts and (random.random() < drop or count_of(parts) >= count):
            parts.pop(random.integers(len(parts)))
        while (room := count - count_of(parts)) > 0:
            divisible = [index for index, part in enumerate(parts) if pieces_in(part.kind) <= room]
            if divisible and random.random() < split:
                parts += self._split(parts.pop(divisible[random.integers(len(divisible))]))
            else:
                kinds = (
                    [Kind.MIDDLE, Kind.ACROSS] + [Kind.PAIR] * 2 * (room > 1)
                    if self._symmetric
                    else [Kind.FREE]
                )
                kind = kinds[random.integers(len(kinds))]
                is_aimed = parts and self._shapes != "capsule" and random.random() < _AIMED
                parts.append(self._where_bare(kind, parts) if is_aimed else self._new(kind))
        mixes = self._shapes == "mixed"
        return tuple(other_kind(part) if mixes and random.random() < _CHANGE_KIND else part for part in parts)

    def _cut_up(self, parts: list[Part], count: int) -> Layout:
        """Hulls are only ever cut, so that their cells always fill the whole of space."""
        while (room := count - count_of(parts)) > 0:
            divisible = [index for index, part in enumerate(parts) if pieces_in(part.kind) <= room]
            if not divisible:
                break
            kind, piece, cell = whole = parts.pop(divisible[self._random.integers(len(divisible))])
            assert isinstance(piece, Hull)
            cells = self._halves(kind, cell, piece.vertices, room)
            halves = [hull_part(*each, inside) for each in cells if len(inside := self._inside(each[1]))]
            if len(halves) < len(cells):
                return (*parts, whole)
            parts += halves
        return tuple(parts)

    def _halves(self, kind: Kind, cell: Floats, corners: Floats, room: int) -> list[tuple[Kind, Floats]]:
        random, (lower, upper) = self._random, np.array([cell, cell])
        axis = random.choice(3, p=(0.2, 0.4, 0.4))
        low, high = corners[:, axis].min(), corners[:, axis].max()
        place = low + (high - low) * random.uniform(0.08, 0.92)
        if axis == 0 and kind in (Kind.MIDDLE, Kind.ACROSS):
            has_middle = room > 1 and random.random() < 0.7
            upper[0, 0] = lower[1, 0] = high * random.uniform(0.4, 0.92) * has_middle
            lower[0, 0] = -lower[1, 0]
            return [(Kind.PAIR, upper), (kind, lower)][: 1 + has_middle]
        lower[1, axis] = upper[0, axis] = place
        return [(kind, lower), (kind, upper)]

    def _inside(self, cell: Floats) -> Floats:
        return points_in(cell, self._points, POINT_SPACING)

    def _split(self, part: Part) -> list[Part]:
        kind, piece, _ = part
        if isinstance(piece, Capsule):
            return self._split_capsule(kind, piece)
        assert isinstance(piece, Box)
        corners = corners_of(piece)
        cells = self._halves(kind, np.array([corners.min(axis=0), corners.max(axis=0)]), corners, 1)
        return [Part(each, self._box_in(each, cell)) for each, cell in cells]

    def _box_in(self, kind: Kind, cell: Floats) -> Box:
        points = points_in(cell, self._few_points, 3 * POINT_SPACING)
        low, high = np.quantile(points, (0.02, 0.98), axis=0) if len(points) else cell
        low[0] = -high[0] if kind is Kind.MIDDLE else low[0]
        box = Box((low + high) / 2, np.eye(3), np.abs(high - low))
        if self._random.random() > _TILT or not len(points):
            return box
        # Pitched, as along a windscreen: to whichever of a few angles holds the points most tightly.
        angles = self._random.uniform(-np.pi / 4, np.pi / 4, 6)
        turns = [np.array([[1, 0, 0], [0, c, s], [0, -s, c]]) for c, s in zip(np.cos(angles), np.sin(angles))]
        tilted = min(
            (box_on(turn, points, np.zeros(len(points))) for turn in turns),
            key=lambda each: each.size[1:].prod(),
        )
        return Box(
            np.r_[box.center[0], tilted.center[1:]], tilted.axes, np.r_[box.size[0], 0.9 * tilted.size[1:]]
        )

    def _split_capsule(self, kind: Kind, capsule: Capsule) -> list[Part]:
        """Into a mirrored pair, two thinner capsules side by side, or two shorter ones end to end."""
        random, (a, b, radius) = self._random, capsule
        way = random.random()
        if kind in (Kind.MIDDLE, Kind.ACROSS) and way < 0.5:
            aside = np.array([0.3 * radius, 0, 0])
            if kind is Kind.ACROSS:  # into a short capsule at each of its ends
                a = a if a[0] > 0 else b
                b = a + random.normal(size=3) * 0.3 * radius
            return [Part(Kind.PAIR, Capsule(a + aside, b + aside, 0.8 * radius))]
        if kind is not Kind.ACROSS and way > 0.85:
            return [Part(kind, Capsule(end, (a + b) / 2, radius)) for end in (a, b)]
        aside = np.cross(b - a + 1e-9, random.normal(size=3))
        aside *= 0.3 * radius / (np.linalg.norm(aside) + 1e-30)
        return [_capsule_part(kind, a + move, b + move, 0.8 * radius) for move in (aside, -aside)]

    def _where_bare(self, kind: Kind, parts: list[Part]) -> Part:
        """Round some of the mesh that the other parts leave out."""
        random, points = self._random, self._points[self._random.integers(len(self._points), size=_SAMPLES)]
        outside = distances_outside(table_of(pieces_of(parts)), points).clip(1e-6)
        seed = random.choice(_SAMPLES, p=outside**2 / (outside**2).sum())
        reach = self._size * random.uniform(0.15, 1, 3)
        bare = points[(outside >= outside[seed] / 3) & (np.abs(points - points[seed]) <= reach).all(axis=1)]
        low, high = bare.min(axis=0), bare.max(axis=0)
        low[0] = low[0] if kind in (Kind.PAIR, Kind.FREE) else -high[0]
        box = Box((low + high) / 2, np.eye(3), np.maximum(high - low, 0.2 * self._size.min()))
        part = Part(Kind.MIDDLE if kind is Kind.ACROSS else kind, box)
        return other_kind(part) if self._shapes == "mixed" and random.random() < 0.5 else part

    def _new(self, kind: Kind) -> Part:
        """Along an edge of the box, more or less: that is where vehicles meet."""
        random, size = self._random, self._size
        radius = np.sort(size)[:2].mean() * random.uniform(0.1, 0.35)
        inner = np.maximum(size / 2 - radius, 0)
        a = inner * random.choice([-1, 1], 3) * (1 - random.random(3) ** 3)
        if random.random() < 0.3:  # or at a wheel
            low = self._points[self._points[:, 1] < self._points[:, 1].min() + POINT_SPACING]
            a = low[random.integers(len(low))].clip(-inner, inner)
        a[0] = abs(a[0]) if self._symmetric else a[0]
        axis = (
            0
            if kind is Kind.ACROSS
            else random.choice([0, 1, 2, 2, 2] if kind is Kind.FREE else [1, 2, 2, 2])
        )
        b = a.copy()
        b[axis] = -a[axis] * (1 if kind is Kind.ACROSS else 1 - random.random() ** 2)
        part = _capsule_part(kind, a, b, radius)
        is_box = self._shapes == "box" or (self._shapes == "mixed" and random.random() < 0.5)
        return other_kind(part) if is_box else part


def other_kind(part: Part) -> Part:
    """A box for a capsule, and a capsule for a box."""
    kind, piece, _ = part
    if isinstance(piece, Capsule):
        return Part(Kind.MIDDLE if kind is Kind.ACROSS else kind, as_box(piece))
    a, b, radius = as_capsule(piece)
    return _capsule_part(
        Kind.ACROSS if kind is Kind.MIDDLE and abs(a[0] - b[0]) > 1e-9 else kind, a, b, radius
    )


def _capsule_part(kind: Kind, a: Floats, b: Floats, radius: float) -> Part:
    """Moved the least that makes it of its kind."""
    if kind is Kind.MIDDLE:
        a, b = a * (0, 1, 1), b * (0, 1, 1)
    if kind is Kind.ACROSS:
        a = (a + b * (-1, 1, 1)) / 2
        b = a * (-1, 1, 1)
    return Part(kind, Capsule(a, b, radius))
