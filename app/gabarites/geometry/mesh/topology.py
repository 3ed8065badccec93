"""Which vertices are the same, and which triangles hang together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Indices1, Indices2


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """A number for each row, shared by rows with the same bits, and the first row with each number."""
    words = np.ascontiguousarray(rows).view(np.int32)
    slots = np.full(1 << (2 * len(words)).bit_length(), -1, np.int32)
    numbers, firsts = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    return numbers, firsts[: _number_rows(words, slots, numbers, firsts)]


@kernel(KernelGroup.LOAD)
def _number_rows(words: Indices2, slots: Indices1, numbers: Indices1, firsts: Indices1) -> int:
    """A hash table with linear probing: np.unique would sort, which takes ten times as long."""
    count, mask = 0, len(slots) - 1
    for row in range(len(words)):
        mixed = 0
        for column in range(words.shape[1]):
            mixed = (mixed ^ words[row, column]) * 0x2545F4914F6CDD1D
            mixed ^= mixed >> 32
        slot = mixed & mask
        while slots[slot] >= 0:
            other, same = firsts[slots[slot]], True
            for column in range(words.shape[1]):
                same &= words[row, column] == words[other, column]
            if same:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        numbers[row] = slots[slot]
    return count


def connected_components(faces: Indices) -> Indices:
    """For each triangle, the number of the piece that it is joined to through shared vertices."""
    roots = np.arange(faces.max() + 1, dtype=np.int32)
    _join(faces, roots)
    return distinct_rows(roots[faces[:, :1]])[0]


@kernel(KernelGroup.LOAD)
def _join(faces: Indices2, roots: Indices1) -> None:
    """Union-find with path halving. A parent is never above its child, so one last pass flattens it."""
    for face in range(len(faces)):
        for corner in range(1, 3):
            a, b = faces[face, 0], faces[face, corner]
            while a != b:
                if a < b:
                    a, b = b, a
                if roots[a] == a:
                    roots[a] = b
                roots[a] = roots[roots[a]]
                a = roots[a]
    for vertex in range(len(roots)):
        roots[vertex] = roots[roots[vertex]]


def component_bounds(points: Floats, faces: Indices, pieces: NDArray[Any]) -> tuple[Floats, Floats]:
    """The lowest and the highest corner of each piece's box, given a piece number for each triangle."""
    lows = np.full((int(pieces.max()) + 1, 3), np.inf)
    highs = -lows
    _widen(points, faces, pieces.astype(np.int32), lows, highs)
    return lows, highs


@kernel(KernelGroup.LOAD)
def _widen(points: Floats2, faces: Indices2, pieces: Indices1, lows: Floats2, highs: Floats2) -> None:
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                value = points[faces[face, corner], axis]
                if value < lows[pieces[face], axis]:
                    lows[pieces[face], axis] = value
                if value > highs[pieces[face], axis]:
                    highs[pieces[face], axis] = value


def keep_used(faces: NDArray[np.int32], count: int) -> tuple[NDArray[np.bool_], NDArray[np.int32]]:
    """Which of `count` vertices the faces use, and the faces renumbered for those alone."""
    used = np.zeros(count, bool)
    used[faces] = True
    return used, faces if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[faces]
