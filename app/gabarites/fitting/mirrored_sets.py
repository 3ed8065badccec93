"""Sets of capsules that keep a symmetry about the plane x = 0."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gabarites.kernels.types import Floats, Ints

MIRROR = np.array([-1.0, 1, 1, -1, 1, 1, 1])
OTHER_END = np.array([3, 4, 5, 0, 1, 2, 6])


class Kind(Enum):
    FREE = auto()  # anywhere: for a mesh with no symmetry
    PAIR = auto()  # anywhere, and its mirror image follows it
    MIDDLE = auto()  # in the mirror plane
    ACROSS = auto()  # each end is the mirror image of the other


class Part(NamedTuple):
    kind: Kind
    capsule: Floats


class Layout(NamedTuple):
    kinds: tuple[Kind, ...]
    capsules: Floats  # a row for each kind, and two for a pair
    axis: int | None = None  # a lone capsule keeps along this

    @classmethod
    def of(cls, parts: Iterable[Part]) -> "Layout":
        """Moves each capsule the least that makes it of its kind."""
        kinds: list[Kind] = []
        rows: list[Floats] = []
        for kind, capsule in parts:
            kinds.append(kind)
            rows += [capsule, capsule * MIRROR] if kind is Kind.PAIR else [capsule]
        capsules, (twins, signs) = np.array(rows), _ties(tuple(kinds), None)
        return cls(tuple(kinds), (capsules + signs * capsules.flat[twins]) / 2)

    def parts(self) -> Iterator[Part]:
        row = 0
        for kind in self.kinds:
            yield Part(kind, self.capsules[row])
            row += capsules_in(kind)

    def mirror_images(self) -> Ints:
        """For each capsule, the other of its pair, or else itself."""
        return self.ties()[0][:, 6] // 7

    def ties(self) -> tuple[Ints, Floats]:
        """Each number in `capsules` must equal its sign times the number at its twin's flat index."""
        return _ties(self.kinds, self.axis)


def capsules_in(kind: Kind) -> int:
    return 2 if kind is Kind.PAIR else 1


@lru_cache(maxsize=256)
def _ties(kinds: tuple[Kind, ...], axis: int | None) -> tuple[Ints, Floats]:
    twins: list[Ints] = []
    signs: list[Floats] = []
    for kind in kinds:
        start, own = 7 * len(twins), np.arange(7)
        if kind is Kind.PAIR:
            twins += [start + 7 + own, start + own]
        elif kind is Kind.ACROSS:
            twins.append(start + OTHER_END)
        else:
            # Ends that lie along an axis agree in the other two; in the mirror plane, X is 0 already.
            agree = [axis not in (None, other) and (other > 0 or kind is Kind.FREE) for other in range(3)]
            twins.append(start + np.where([*agree, *agree, False], OTHER_END, own))
        signs += [np.ones(7) if kind is Kind.FREE else MIRROR] * capsules_in(kind)
    return np.array(twins, np.int64), np.array(signs)
