"""Random guesses at a layout with more capsules, for the descent to improve."""

import numpy as np

from gabarites.fitting.mirrored_sets import Kind, Layout, Part, capsules_in
from gabarites.kernels.types import Floats

# The chances of starting from nothing, of dropping a part, and of splitting a part rather than adding one.
_AFRESH, _DROP, _SPLIT = 0.15, 0.3, 0.65


def propose(
    random: np.random.Generator, parents: list[Layout], count: int, size: Floats, symmetric: bool
) -> Layout:
    """`count` capsules in a box of this size: grown from one of the smaller `parents`, or from nothing."""
    parts = [] if random.random() < _AFRESH else list(parents[random.integers(len(parents))].parts())
    if parts and random.random() < _DROP:
        parts.pop(random.integers(len(parts)))
    while (room := count - sum(capsules_in(part.kind) for part in parts)) > 0:
        divisible = [index for index, part in enumerate(parts) if capsules_in(part.kind) <= room]
        if divisible and random.random() < _SPLIT:
            parts += _split(random, parts.pop(divisible[random.integers(len(divisible))]))
        else:
            kinds = [Kind.MIDDLE, Kind.ACROSS] + [Kind.PAIR] * 3 * (room > 1) if symmetric else [Kind.FREE]
            parts.append(_new(random, kinds[random.integers(len(kinds))], size))
    return Layout.of(parts)


def _split(random: np.random.Generator, part: Part) -> list[Part]:
    """Into a mirrored pair, two thinner capsules side by side, or two shorter ones end to end."""
    kind, capsule = part
    a, b, radius = capsule[:3], capsule[3:6], capsule[6]
    way = random.random()
    if kind in (Kind.MIDDLE, Kind.ACROSS) and way < 0.5:
        aside = np.array([0.3 * radius, 0, 0])
        if kind is Kind.ACROSS:  # into a short capsule at each of its ends
            a = a if a[0] > 0 else b
            b = a + random.normal(size=3) * 0.3 * radius
        return [Part(Kind.PAIR, np.array([*(a + aside), *(b + aside), 0.8 * radius]))]
    if kind is not Kind.ACROSS and way > 0.85:
        middle = (a + b) / 2
        return [Part(kind, np.array([*end, *middle, radius])) for end in (a, b)]
    aside = np.cross(b - a + 1e-9, random.normal(size=3))
    aside *= 0.3 * radius / (np.linalg.norm(aside) + 1e-30)
    return [Part(kind, np.array([*(a + move), *(b + move), 0.8 * radius])) for move in (aside, -aside)]


def _new(random: np.random.Generator, kind: Kind, size: Floats) -> Part:
    """Along an edge of the box, more or less: that is where vehicles meet."""
    radius = np.sort(size)[:2].mean() * random.uniform(0.1, 0.35)
    inner = np.maximum(size / 2 - radius, 0)
    a = inner * random.choice([-1, 1], 3) * (1 - random.random(3) ** 3)
    axis = 0 if kind is Kind.ACROSS else random.choice([0, 1, 2, 2, 2] if kind is Kind.FREE else [1, 2, 2, 2])
    b = a.copy()
    b[axis] = -a[axis] * (1 if kind is Kind.ACROSS else 1 - random.random() ** 2)
    return Part(kind, np.array([*a, *b, radius]))
