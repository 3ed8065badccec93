"""Splits a file into the vehicles that stand apart in it, and says how `--only` loads each."""

import glob
import os
import shlex
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.geometry.mesh.sampling import face_normals_and_areas
from gabarites.geometry.mesh.topology import component_bounds, connected_components, distinct_rows
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.selection import listed, parts_matching
from gabarites.loading.warnings import LoadWarning, Topic

NO_OBJECT = -1
# An island that spans this share of the whole along every axis leaves no room for another object.
_ONE_BODY = 0.7
_CELL = 0.025  # of the largest island's size: islands that share a cell of this size touch
_SAMPLES = 40_000  # points by area, and as many by triangle
_MOST_CLUSTERS = 2000  # more than this is no pack, but a cloud
_WITHIN = 0.3  # of a cluster's least side: a smaller one whose centre is this near its box is a part of it
_SMALLEST = 0.15  # of the largest object's size, as a motorbike is of a bus's

_SEPARATORS = " _-./:"
_SHORTEST_NAME = 3  # characters that part names must share to count as their vehicle's name


def separate_objects(vertices: Floats, faces: Indices, islands: Indices) -> Indices:
    """Return the number of each triangle's object, in the order of the file, or `NO_OBJECT` for a small one.

    `islands` numbers each triangle's island.
    """
    islands = distinct_rows(islands[:, None])[0]
    lows, highs = component_bounds(vertices, faces, islands)
    sizes = highs - lows
    if (sizes >= _ONE_BODY * (highs.max(axis=0) - lows.min(axis=0))).all(axis=1).any():
        return np.zeros(len(faces), np.int32)
    clusters = _touching(vertices, faces, islands, _CELL * np.linalg.norm(sizes, axis=1).max())
    if clusters.max() >= _MOST_CLUSTERS:
        return np.zeros(len(faces), np.int32)
    hosts = _hosts(*component_bounds(vertices, faces, clusters))[clusters]
    objects = np.full(len(faces), NO_OBJECT, np.int32)
    is_hosted = hosts != NO_OBJECT
    objects[is_hosted] = distinct_rows(hosts[is_hosted, None])[0]
    return objects


def _touching(vertices: Floats, faces: Indices, islands: Indices, cell: float) -> Indices:
    """Return each triangle's cluster: the islands that are linked through the cells of two grids."""
    firsts = distinct_rows(islands[:, None])[1]
    ends = np.cumsum(face_normals_and_areas(vertices, faces)[1])
    by_area = np.searchsorted(ends, np.arange(_SAMPLES) / _SAMPLES * ends[-1])
    by_triangle = np.arange(0, len(faces), 1 + len(faces) // _SAMPLES)
    rows = np.concatenate([firsts, by_area, by_triangle]).astype(np.int64)
    weights = np.random.default_rng(0).dirichlet(np.ones(3), len(rows))
    points = np.einsum("nc,nca->na", weights, vertices[faces[rows]]) / cell
    links = [islands[rows]]
    # The second grid is offset by half a cell, so that no wall between cells parts two near points.
    for offset in (0, 0.5):
        links.append(distinct_rows(np.floor(points + offset) + 0.0)[0] + links[-1].max() + 1)
    clusters = connected_components(np.column_stack(links).astype(np.int32))
    return clusters[: len(firsts)][islands]


def _hosts(lows: Floats, highs: Floats) -> Indices:
    """Return for each cluster the largest one that it lies in, which may be itself, or `NO_OBJECT`."""
    sizes = np.linalg.norm(highs - lows, axis=1)
    centres = (lows + highs) / 2
    hosts = np.full(len(sizes), NO_OBJECT, np.int32)
    for row in np.argsort(-sizes):
        if hosts[row] == NO_OBJECT and sizes[row] >= _SMALLEST * sizes.max():
            margin = _WITHIN * (highs[row] - lows[row]).min()
            is_within = ((centres >= lows[row] - margin) & (centres <= highs[row] + margin)).all(axis=1)
            hosts[is_within & (hosts == NO_OBJECT)] = row
    return hosts


class Vehicle(NamedTuple):
    """One vehicle of a pack: a name to show, the pattern by which `only` loads it, and its triangles."""

    name: str
    only: str
    triangles: int


def vehicles_of(mesh: Mesh, pack: Indices | None) -> tuple[Vehicle, ...]:
    """Describe the vehicles that `pack` numbers the mesh's triangles by. With None there are none."""
    if pack is None:
        return ()
    totals = np.bincount(mesh.face_parts, minlength=len(mesh.part_names))
    vehicles = []
    for row in range(pack.max() + 1):
        counts = np.bincount(mesh.face_parts[pack == row], minlength=len(totals))
        whole_parts = (counts == totals) & (counts > 0)
        names = [mesh.part_names[part] for part in np.flatnonzero(counts)]
        shared = os.path.commonprefix(names)  # noqa: RUF071 (these are not paths)
        pattern = shared if len(names) == 1 else f"{glob.escape(shared)}*"
        matched, _ = parts_matching(mesh, "", [pattern])
        name = shared.strip(_SEPARATORS)
        if len(name) < _SHORTEST_NAME or not (matched == whole_parts).all() or (counts[~matched] > 0).any():
            pattern = f"vehicle#{row + 1}"
            largest = int(np.argmax(counts * whole_parts))
            name = mesh.part_names[largest] if whole_parts.any() else f"vehicle {row + 1}"
        vehicles.append(Vehicle(name, pattern, int(counts.sum())))
    return tuple(vehicles)


def pack_warning(vehicles: tuple[Vehicle, ...]) -> LoadWarning:
    """Return the warning for a pack that is loaded whole."""
    names = listed([each.name for each in vehicles])
    fact = f"it holds {len(vehicles)} vehicles, {names}, which are taken as one"
    return LoadWarning(fact, f"load one alone, as with --only {shlex.quote(vehicles[0].only)}", Topic.PACK)
