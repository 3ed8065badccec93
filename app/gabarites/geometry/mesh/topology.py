"""Finds which vertices of a mesh are the same, and which triangles hang together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats, Floats2, Indices, Indices1, Indices2

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # that of xorshift64*, which mixes the bits well


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """Return a number for each row, shared by rows with the same bits, and the first row with each number."""
    words = np.ascontiguousarray(rows).view(np.int32)
    slots = np.full(1 << (2 * len(words)).bit_length(), -1, np.int32)
    numbers = np.empty(len(words), np.int32)
    firsts = np.empty(len(words), np.int32)
    count = _number_rows(words, slots, numbers, firsts)
    return numbers, firsts[:count]


@kernel(KernelGroup.LOAD)
def _number_rows(words: Indices2, slots: Indices1, numbers: Indices1, firsts: Indices1) -> int:
    """Fill `numbers` and `firsts` for `distinct_rows`, and return how many rows are distinct.

    `slots` is a hash table with linear probing: np.unique would sort, which takes ten times as long.
    """
    mask = len(slots) - 1
    count = 0
    for row in range(len(words)):
        mixed = 0
        for column in range(words.shape[1]):
            mixed = (mixed ^ words[row, column]) * _HASH_MULTIPLIER
            mixed ^= mixed >> 32
        slot = mixed & mask
        while slots[slot] >= 0:
            other = firsts[slots[slot]]
            same = True
            for column in range(words.shape[1]):
                same &= words[row, column] == words[other, column]
            if same:
                break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = count
            firsts[count] = row
            count += 1
        numbers[row] = slots[slot]
    return count


def connected_components(faces: Indices) -> Indices:
    """Return for each triangle the number of its component: those joined to it through shared vertices."""
    roots = np.arange(faces.max() + 1, dtype=np.int32)
    _union_find(faces, roots)
    components, _ = distinct_rows(roots[faces[:, :1]])
    return components


@kernel(KernelGroup.LOAD)
def _union_find(faces: Indices2, roots: Indices1) -> None:
    """Give all the vertices of a component the same root, by union-find with path halving.

    A parent's number is never above its child's, so one last pass flattens the trees.
    """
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


def component_bounds(points: Floats, faces: Indices, components: NDArray[Any]) -> tuple[Floats, Floats]:
    """Return the low and high corners of each component's box, given each triangle's component."""
    lows = np.full((int(components.max()) + 1, 3), np.inf)
    highs = -lows
    _widen_bounds(points, faces, components.astype(np.int32), lows, highs)
    return lows, highs


@kernel(KernelGroup.LOAD)
def _widen_bounds(
    points: Floats2, faces: Indices2, components: Indices1, lows: Floats2, highs: Floats2
) -> None:
    """Widen each component's box until it holds its triangles."""
    for face in range(len(faces)):
        for corner in range(3):
            for axis in range(3):
                value = points[faces[face, corner], axis]
                if value < lows[components[face], axis]:
                    lows[components[face], axis] = value
                if value > highs[components[face], axis]:
                    highs[components[face], axis] = value


def keep_used(faces: NDArray[np.int32], count: int) -> tuple[NDArray[np.bool_], NDArray[np.int32]]:
    """Return which of `count` vertices the faces use, and the faces renumbered for those alone."""
    used = np.zeros(count, bool)
    used[faces] = True
    return used, faces if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[faces]
