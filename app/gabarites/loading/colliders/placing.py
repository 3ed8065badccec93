"""Works out how a collider from another file lies on the model's mesh."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gabarites.formats.mesh import Convention, Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.mesh.sampling import thinned
from gabarites.geometry.pieces import Piece, moved
from gabarites.kernels.types import Floats
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.standing import Standing, stand_up

_SAME_MESH_WITHIN = 1e-4  # of its size
_UNIFORM_WITHIN = 1e-3  # of a scale
_MOST_TRIANGLES = 2000  # that are compared to tell whether a visual is the model
_LEAST_OVERLAP = 0.15  # of the boxes round the collider and the mesh, over their union
_CLEARLY_BETTER = 0.1  # of overlap, by which a placement must beat the plainest one


class _Placement(NamedTuple):
    """Moves a point p of the collider's file to `scale * p @ turn + shift` in the model's."""

    turn: Floats
    shift: Floats
    scale: float
    doubt: str = ""


def placed_on(
    model: SourceFile, standing: Standing, other: SourceFile, pieces: Sequence[Piece]
) -> tuple[tuple[Piece, ...], list[str]]:
    """Return the pieces of the `other` file in the model's standing frame, and any warnings."""

    def under(placement: _Placement) -> tuple[Piece, ...]:
        in_file = (moved(piece, placement.turn, placement.shift, placement.scale) for piece in pieces)
        return standing.stance.pieces_to_standing(in_file)

    exact = _placement_as_a_visual(model.mesh, other.mesh) if other.is_description else None
    if exact:
        return under(exact), []
    plainest, *others = _placements(model, standing, other)
    best = plainest
    most = _overlap(under(plainest), standing)
    for placement in others:
        overlap = _overlap(under(placement), standing)
        if overlap > most + _CLEARLY_BETTER:
            best = placement
            most = overlap
    warnings = [best.doubt] if best.doubt else []
    if most < _LEAST_OVERLAP:
        warnings.append(
            f"the collider of {other.path.name} hardly overlaps the mesh; "
            "save both with the same origin, axes and unit"
        )
    return under(best), warnings


def _placements(model: SourceFile, standing: Standing, other: SourceFile) -> Iterator[_Placement]:
    """Yield the ways in which the two files could be meant to go together, the plainest first."""
    no_shift = np.zeros(3)
    stance = standing.stance
    if not other.is_description:
        yield _Placement(np.eye(3), no_shift, 1.0)
        # Readers apply the up axis and the unit that a file declares, and the other file may declare none.
        turn = other.convention.declared_turn.T @ model.convention.declared_turn
        yield _Placement(turn, no_shift, _unit(model.convention) / _unit(other.convention))
        return
    per_metre = 1 / stance.metres_per_unit
    yield _Placement(np.eye(3), no_shift, per_metre)
    yield _Placement(model.convention.declared_turn, no_shift, per_metre)
    own = stand_up(other, LoadOptions().filled()).stance
    turn = own.axes.T @ stance.axes
    yield _Placement(
        turn,
        stance.origin - per_metre * own.origin @ turn,
        per_metre,
        f"it is no visual of {other.path.name}, so the two were stood on the same spot to place the collider",
    )


def _unit(convention: Convention) -> float:
    return convention.declared_unit or 1.0


def _placement_as_a_visual(model: Mesh, description: Mesh) -> _Placement | None:
    """Return where a description's frame lies in the model's, if one of its visuals is that very mesh."""
    wanted = thinned(model.vertices[model.faces], _MOST_TRIANGLES).reshape(-1, 3)
    # A visual with parts of its own has them named "visual/part", and "" stands for the whole.
    names = description.part_names
    visuals = {
        name[:end] for name in names for end in range(len(name) + 1) if name[end : end + 1] in ("/", "")
    }
    counts = np.bincount(description.face_parts, minlength=len(names))
    for visual in ("", *sorted(visuals)):
        parts = np.array([not visual or name == visual or name.startswith(f"{visual}/") for name in names])
        if counts[parts].sum() != len(model.faces):
            continue
        faces = description.faces[parts[description.face_parts]]
        found = _similarity(thinned(description.vertices[faces], _MOST_TRIANGLES).reshape(-1, 3), wanted)
        if found:
            return found
    return None


def _similarity(points: Floats, targets: Floats) -> _Placement | None:
    """Return the turn, shift and scale that take each point to its target, or None if none do."""
    start = points.mean(axis=0)
    end = targets.mean(axis=0)
    matrix = np.linalg.lstsq(points - start, targets - end, rcond=None)[0]
    left, scales, right = np.linalg.svd(matrix)
    miss = np.abs((points - start) @ matrix + end - targets).max()
    if (
        miss > _SAME_MESH_WITHIN * np.ptp(targets, axis=0).max()
        or np.ptp(scales) > _UNIFORM_WITHIN * scales[0]
    ):
        return None
    return _Placement(left @ right, end - start @ matrix, float(scales.mean()))


def _overlap(pieces: Sequence[Piece], standing: Standing) -> float:
    """Return the intersection over the union of the boxes round the pieces and round the mesh."""
    assert standing.center is not None
    centres, radii = balls_of(pieces)
    lows = np.array([(centres - radii[:, None]).min(axis=0), standing.center - standing.size / 2])
    highs = np.array([(centres + radii[:, None]).max(axis=0), standing.center + standing.size / 2])
    shared = (highs.min(axis=0) - lows.max(axis=0)).clip(0).prod()
    return float(shared / (((highs - lows).prod(axis=1).sum() - shared) or 1))
