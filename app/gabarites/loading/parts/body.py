"""Tells a vehicle's body from what was exported with it: a ground plane, a backdrop, stray parts."""

import re
import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from gabarites.geometry.mesh.sampling import face_normals_and_areas, sample_surface, spread_axes
from gabarites.geometry.mesh.topology import component_bounds
from gabarites.kernels.types import Floats, Indices, Mask

_GAP = 0.3  # of the body's length: anything farther from it is a stray
_MOST_NAMED = 5
_HELPER = re.compile(r"(?i)^U(CX|BX|SP|CP)_|-(conv)?colonly|(?<![a-z])colli(sion|der)s?(?![a-z])")


def is_helper(name: str) -> bool:
    """Whether a part is named as engines name their collision shapes."""
    return bool(_HELPER.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name)))


def find_body(
    vertices: Floats, faces: Indices, pieces: Indices, parts: Indices, names: Sequence[str]
) -> tuple[Mask, Mask, list[str]]:
    """Marks the triangles of the body and of any ground or backdrop, and warns of those far from both."""
    areas = face_normals_and_areas(vertices, faces)[1]
    body, ground = np.ones(len(faces), bool), np.zeros(len(faces), bool)
    warnings: list[str] = []
    for _ in range(4):  # each find may uncover another
        if (found := _ground(vertices, faces, areas, body, (parts, pieces))) is not None:
            ground |= found
        elif (found := _far_pieces(vertices, faces, areas, body, pieces)) is not None:
            warnings += _warnings(
                "lies far from the rest", np.unique(parts[found]), parts[body & ~found], names
            )
        else:
            break
        body &= ~found
    return body, ground, list(dict.fromkeys(warnings))


def _warnings(problem: str, found: Indices, in_body: Indices, names: Sequence[str]) -> Iterator[str]:
    for part in found[:_MOST_NAMED]:
        name = names[part]
        if part in in_body:
            yield f"some of the part {name!r} {problem}; --exclude needs it as a part of its own"
        else:
            yield f"the part {name!r} {problem}; leave it out with --exclude {shlex.quote(name)}"
    if len(found) > _MOST_NAMED:
        yield f"each of {len(found) - _MOST_NAMED} more parts {problem}; --exclude takes patterns with *"


def _ground(
    vertices: Floats, faces: Indices, areas: Floats, body: Mask, groupings: Sequence[Indices]
) -> Mask | None:
    """The largest part or piece, if it is a sheet that reaches out all round the rest, or dwarfs it."""
    for groups in groupings:
        shares = np.bincount(groups, areas * body)
        suspect = body & (groups == shares.argmax())
        rest = body & ~suspect
        if not rest.any() or shares.max() < 0.1 * shares.sum():
            continue
        axes = spread_axes(sample_surface(vertices, faces[suspect], 1000).points)
        (low, rest_low), (high, rest_high) = component_bounds(vertices @ axes.T, faces[body], rest[body])
        size, rest_size = high - low, rest_high - rest_low
        sheet = size[0] < 0.04 * size[1] and size[0] < 0.3 * rest_size[0]
        clear = min(rest_high[0] - high[0], low[0] - rest_low[0]) < 0.15 * rest_size[0]
        wider = (size[1:] > 1.05 * rest_size[1:]).all() and size[1:].prod() > 1.4 * rest_size[1:].prod()
        dwarfs = size.max() > 4 * rest_size.max() and rest.sum() > 4 * suspect.sum()
        # A roof or a deck can be such a sheet too, but then the rest has little area of its own.
        substantial = areas[rest].sum() > 0.8 * rest_size[1:].prod()
        if (sheet and clear and wider and substantial) or (dwarfs and substantial):
            return suspect
    return None


def _far_pieces(vertices: Floats, faces: Indices, areas: Floats, body: Mask, pieces: Indices) -> Mask | None:
    """Those cut off from the main cluster by a wide gap along one of the principal directions."""
    numbers = (np.cumsum(np.bincount(pieces[body]) > 0) - 1)[pieces[body]]
    if not numbers.any():
        return None
    # Area alone would favour a large plain box over a small detailed car.
    weights = np.bincount(numbers, areas[body] / (areas[body].sum() or 1) + 1 / len(numbers))
    lows, highs = component_bounds(vertices, faces[body], numbers)
    by_area = spread_axes(sample_surface(vertices, faces[body], 2000).points)
    for axes in (by_area, spread_axes((lows + highs) / 2)):
        lows, highs = component_bounds(vertices @ axes.T, faces[body], numbers)
        near = np.arange(len(weights)) == weights.argmax()
        near = _cluster(near, lows, highs)
        if weights[near].sum() < 1:  # the heaviest piece was itself a stray
            near = _cluster(np.arange(len(weights)) == (weights * ~near).argmax(), lows, highs)
        if not near.all() and weights[near].sum() >= 1:
            found = body.copy()
            found[body] = ~near[numbers]
            return found
    return None


def _cluster(near: Mask, lows: Floats, highs: Floats) -> Mask:
    """Grows `near` by every piece within the gap of its box, until there is none."""
    while True:
        low, high = lows[near].min(axis=0), highs[near].max(axis=0)
        gaps = np.maximum(np.maximum(lows - high, low - highs), 0)
        grown = np.linalg.norm(gaps, axis=1) <= _GAP * (high - low).max()
        if grown.sum() == near.sum():
            return near
        near = grown
