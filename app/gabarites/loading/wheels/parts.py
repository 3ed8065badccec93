"""Splits a standing mesh into its wheels, which move, and its body."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.topology import distinct_rows
from gabarites.kernels.types import Floats, Indices, Ints, Mask
from gabarites.loading.wheels.finding import find_tyres, with_steering
from gabarites.loading.wheels.round_islands import Disc, Islands
from gabarites.vehicle.wheels import Wheel, axles_of

BODY = -1  # the owner of a triangle that turns with no wheel

# These are shares of a wheel's radius.
_REACH = 1.12  # how far from the axle its islands may reach, as the blocks of a tread do
_PROUD = 0.6  # how far its hub and nuts may stand out from its sides
_BULGE = 0.15  # and how far the side of a tyre that is fused to the body may
_CONCENTRIC = 0.1
_TREAD = 0.85
_FLATTEST = 0.92  # the least that the bottom of a tyre lies below its hub, which is so for an octagon

_NEVER_SPINS = re.compile(r"(?i)call?iper|knuckle|fender|mudguard|suspension")


@dataclass(frozen=True, eq=False)
class WheelParts:
    """A model's wheels, and which triangles of its file's mesh are theirs.

    Attributes:
        wheels: From the front to the rear, and from left to right.
        axes: Each wheel's axle as the mesh has it. It is +X unless the wheel was saved steered or cambered.
        owners: For each triangle, the row of the wheel that it turns with, or `BODY`. A wheel that is fused
            to the body, or that was added by hand where the mesh has none, owns no triangles.
        chassis: Marks the fitted triangles that are in no wheel, whether loose or fused.
        is_corrected: Whether the wheels were given, rather than found.
    """

    wheels: tuple[Wheel, ...]
    axes: Floats
    owners: Indices
    chassis: Mask
    is_corrected: bool = False


class _Contents(NamedTuple):
    """The triangles in a wheel's cylinder, those of them that turn with it, and its true size."""

    inside: Ints
    turning: Ints
    radius: float


def wheel_parts(
    mesh: Mesh, points: Floats, fitted: Mask, drawn: Mask, corrected: Sequence[Wheel] | None = None
) -> WheelParts:
    """Find the wheels among a mesh's fitted triangles, or take the `corrected` ones, and split it by them.

    `points` are the mesh's vertices in the standing frame. What is only `drawn` turns with its wheel too.
    """
    rows = np.flatnonzero(drawn)
    islands = _islands(mesh, points, rows)
    tyres = find_tyres(islands if fitted[rows].all() else _islands(mesh, points, np.flatnonzero(fitted)))
    island_parts = np.empty(len(islands.lows), np.int32)
    island_parts[islands.numbers] = mesh.face_parts[rows]
    hints = _hints(islands, tyres, island_parts, mesh.part_names)
    contents = [_contents(tyre, islands, hints) for tyre in tyres]
    chassis = fitted.copy()
    is_visible = mesh.is_visible[rows]
    is_seen = [is_visible[own.inside].any() for own in contents]
    if any(is_seen):  # beside wheels that can be seen, one that cannot is a rig's helper
        for own in compress(contents, np.logical_not(is_seen)):
            chassis[rows[own.inside]] = False
        tyres = list(compress(tyres, is_seen))
        contents = list(compress(contents, is_seen))
    if corrected is None:
        found = [Wheel(tyre.center, own.radius, tyre.width, False) for tyre, own in zip(tyres, contents)]
        wheels = with_steering(found, float(islands.highs[:, 2].max() - islands.lows[:, 2].min()))
    else:
        wheels = tuple(wheel for axle in axles_of(corrected) for wheel in axle)

    owners = np.full(len(fitted), BODY, np.int32)
    axes = np.tile([1.0, 0, 0], (len(wheels), 1))
    for owner, wheel in enumerate(wheels):
        # A corrected wheel keeps the triangles of the found one there, and takes any more that it holds.
        row = _tyre_at(wheel, tyres)
        held = []
        if row is not None:
            axes[owner] = tyres[row].axis
            held.append(contents[row])
        if corrected is not None:
            held.append(
                _contents(Disc(wheel.center, axes[owner], wheel.radius, wheel.width, None), islands, hints)
            )
        for own in held:
            owners[rows[own.turning]] = owner
            chassis[rows[own.inside]] = False
    return WheelParts(wheels, axes, owners, chassis if chassis.any() else fitted, corrected is not None)


def _islands(mesh: Mesh, points: Floats, rows: Ints) -> Islands:
    """Split triangles into islands. A wheel that touches the body is one if it is a part of its own."""
    numbers, _ = distinct_rows(np.column_stack([mesh.islands[rows], mesh.face_parts[rows]]))
    return Islands.of(points, mesh.welded_faces[rows], numbers)


def _tyre_at(wheel: Wheel, tyres: list[Disc]) -> int | None:
    """Return the row of the nearest tyre whose hub lies within a wheel's radius of its own, if any."""
    misses = [np.linalg.norm(tyre.center - wheel.center) for tyre in tyres]
    return int(np.argmin(misses)) if misses and min(misses) < wheel.radius else None


class _Hints(NamedTuple):
    """What the file's parts say of each island."""

    is_wheel: Mask  # all of its part lies in wheels
    never_spins: Mask


def _hints(islands: Islands, tyres: list[Disc], parts: Indices, names: Sequence[str]) -> _Hints:
    """Work out what the file's parts say of each island. `parts` has each island's part."""
    in_wheel = np.zeros(len(parts), bool)
    for tyre in tyres:
        in_wheel |= _boxed_in(tyre, islands)
    never_spins = [part for part in np.unique(parts[in_wheel]) if _NEVER_SPINS.search(names[part])]
    is_wheel = ~np.isin(parts, parts[~in_wheel])
    return _Hints(is_wheel, np.isin(parts, never_spins))


def _half_box(tyre: Disc) -> Floats:
    """Return half the size of the box that holds all that may belong to a wheel."""
    along = np.abs(tyre.axis) * (tyre.width / 2 + _PROUD * tyre.radius)
    return np.asarray(along + np.sqrt((1 - tyre.axis**2).clip(0)) * _REACH * tyre.radius)


def _boxed_in(tyre: Disc, islands: Islands) -> Mask:
    """Mark the islands that lie wholly in the box round a wheel."""
    half = _half_box(tyre)
    return np.asarray(
        ((islands.lows > tyre.center - half) & (islands.highs < tyre.center + half)).all(axis=1)
    )


def _contents(tyre: Disc, islands: Islands, hints: _Hints) -> _Contents:
    """Gather the islands that make up a wheel. If its tread is none of them, it is fused."""
    chosen = np.flatnonzero(_boxed_in(tyre, islands))
    rows, places = islands.faces_of(chosen)
    corners = islands.points[islands.faces[rows]]
    reaches = np.zeros(len(chosen))
    np.maximum.at(reaches, places, _off_axis(tyre, corners).max(axis=1, initial=0))
    is_inside = reaches < _REACH * tyre.radius
    is_tread = is_inside & (reaches > _TREAD * tyre.radius)

    # A brake caliper lies in the wheel too, but it is off the axle and has no like round it, as a nut has.
    middles = (islands.lows[chosen] + islands.highs[chosen]) / 2
    is_concentric = _off_axis(tyre, middles) < _CONCENTRIC * tyre.radius
    is_repeated = _is_repeated(np.bincount(places, minlength=len(chosen)), middles, tyre)
    is_own = (is_repeated | hints.is_wheel[chosen]) & ~hints.never_spins[chosen]
    turns = is_inside & (is_concentric | is_own)
    lowest = corners[(turns & is_tread)[places], :, 1].min(initial=np.inf)
    drop = float(tyre.center[1] - lowest)
    if drop < _TREAD * tyre.radius:
        return _fused_contents(tyre, islands, rows[is_inside[places]])
    # The inner one of twin tyres may be welded to its axle, and so reach out of the wheel.
    twin = _end_of_wheelset(tyre, islands, _islands_through(tyre, islands))
    inside = np.union1d(rows[is_inside[places]], twin)
    return _Contents(inside, np.union1d(rows[turns[places]], twin), max(drop, _FLATTEST * tyre.radius))


def _islands_through(tyre: Disc, islands: Islands) -> Ints:
    """Return the islands of a wheel's own outline that reach into it, and out of it along its axle."""
    half = _half_box(tyre)
    lows, highs = islands.lows - tyre.center, islands.highs - tyre.center
    has_outline = (np.abs(np.hstack([lows[:, 1:], highs[:, 1:]])) > _TREAD * tyre.radius).all(axis=1)
    is_within = ((lows > -half) & (highs < half))[:, 1:].all(axis=1)
    meets = (lows[:, 0] < tyre.width / 2) & (highs[:, 0] > -tyre.width / 2)
    return np.flatnonzero(has_outline & is_within & meets & ~_boxed_in(tyre, islands))


def _fused_contents(tyre: Disc, islands: Islands, loose: Ints) -> _Contents:
    """Add to its `loose` triangles those of a wheel that is joined to the body or to its opposite."""
    is_in_circle = _off_axis(tyre, islands.points) < _REACH * tyre.radius
    is_in_width = np.abs((islands.points - tyre.center) @ tyre.axis) < tyre.width / 2 + _BULGE * tyre.radius
    rows = np.flatnonzero(is_in_circle[islands.faces[:, 0]])
    faces = islands.faces[rows]
    rows = rows[is_in_circle[faces].all(axis=1) & is_in_width[faces].any(axis=1)]
    drop = float(tyre.center[1] - islands.points[islands.faces[rows], 1].min(initial=np.inf))
    inside = np.union1d(rows, loose)
    turning = _end_of_wheelset(tyre, islands, np.unique(islands.numbers[inside]))
    return _Contents(inside, turning, float(np.clip(drop, _FLATTEST * tyre.radius, tyre.radius)))


def _end_of_wheelset(tyre: Disc, islands: Islands, numbers: Ints | Indices) -> Ints:
    """Return the triangles of these islands that make a tyre on a thin axle, or else none.

    The axle stays with the body. Being round, it looks the same whether it turns or not.
    """
    rows, places = islands.faces_of(numbers)
    corners = islands.points[islands.faces[rows]]
    off_axis = _off_axis(tyre, corners)
    reaches = np.zeros(len(numbers))
    np.maximum.at(reaches, places, off_axis.max(axis=1, initial=0))
    is_coaxial = (reaches < _REACH * tyre.radius)[places]
    rows = rows[is_coaxial]
    off_axis = off_axis[is_coaxial]
    along = np.abs((corners[is_coaxial] - tyre.center) @ tyre.axis)
    is_near = along < tyre.width / 2 + _PROUD * tyre.radius
    is_own = is_near.all(axis=1)
    joins = is_near.any(axis=1) & ~is_own
    has_tread = off_axis[is_own].max(initial=0) > _TREAD * tyre.radius
    is_thin = off_axis[joins].max(initial=0) < _TREAD * tyre.radius
    return rows[is_own & has_tread & is_thin]


def _off_axis(tyre: Disc, points: Floats) -> Floats:
    """Return the distance of each point from a wheel's axle."""
    offsets = points - tyre.center
    squares = np.einsum("...k,...k", offsets, offsets) - (offsets @ tyre.axis) ** 2
    return np.asarray(np.sqrt(squares.clip(0)))


def _is_repeated(triangles: Ints, middles: Floats, tyre: Disc) -> Mask:
    """Mark the islands that, with the others of as many triangles, are balanced about the axle."""
    _, kinds, counts = np.unique(triangles, return_inverse=True, return_counts=True)
    sums = np.zeros((len(counts), 3))
    np.add.at(sums, kinds, middles)
    is_balanced = _off_axis(tyre, sums / counts[:, None]) < 2 * _CONCENTRIC * tyre.radius
    return np.asarray(((counts > 1) & is_balanced)[kinds])
