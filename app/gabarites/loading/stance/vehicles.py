"""Names the vehicles of a pack, and says how `--only` loads each."""

import glob
import os
import shlex
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Mesh
from gabarites.kernels.types import Indices
from gabarites.loading.parts.names import listed, parts_matching
from gabarites.loading.warnings import LoadWarning, Topic

_SEPARATORS = " _-./:"
_SHORTEST_NAME = 3  # characters that part names must share to count as their vehicle's name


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
