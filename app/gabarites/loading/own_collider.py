"""Gives a model the collider that its own file brings, or that `--collider` names."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.formats.mesh import CollisionShape, IgnoredShape, Mesh
from gabarites.formats.reading import SourceFile, read_model
from gabarites.geometry.arrays import rows_by_label
from gabarites.geometry.gabarites import balls_of
from gabarites.geometry.mesh.sampling import thinned
from gabarites.geometry.mesh.topology import connected_components, distinct_rows
from gabarites.geometry.pieces import Hull, Piece, core_of, moved
from gabarites.kernels.types import Floats, Indices
from gabarites.loading.options import LoadOptions
from gabarites.loading.primitives import concavity, hull_of, piece_of
from gabarites.loading.selection import collider_parts, listed
from gabarites.loading.stance.standing import Standing, stand_up

MOST_NAMED_PIECES = 256  # two colliders are tested piece against piece
_CONCAVE = 0.02  # of a shape's size: a shallower dent is only a coarse mesh's
# Godot draws a mesh with this suffix, and makes a collider of it too.
_DRAWN_AND_COLLIDED = re.compile(r"(?i)[-_$](conv)?col[\d\s._]*(/|$)")
_NAMED_ROUND = re.compile(r"(?i)(^|/)U(SP|CP)_")
_ONE_HULL = re.compile(r"(?i)[-_$]convcol")  # Godot wraps all of such a node in one hull
_NAMED_HULL = re.compile(r"(?i)(^|/)UCX_")

_SAME_MESH_WITHIN = 1e-4  # of its size
_UNIFORM_WITHIN = 1e-3  # of a scale
_MOST_TRIANGLES = 2000  # that are compared to tell whether a visual is the model
_LEAST_OVERLAP = 0.15  # of the boxes round the collider and the mesh, over their union
_CLEARLY_BETTER = 0.1  # of overlap, by which a placement must beat the plainest one


class OwnCollider(NamedTuple):
    """A collider that was made elsewhere: its pieces in the standing frame, and the name of each."""

    pieces: tuple[Piece, ...]
    names: tuple[str, ...]
    warnings: tuple[str, ...]
    files: tuple[Path, ...]  # those that were read for it, besides the model's
    unread: tuple[str, ...] = ()  # why a file that `--collider` names may have given only a part of it
    ignored: tuple[IgnoredShape, ...] = ()
    links: tuple[int, ...] = ()  # of each piece, as the model's own description numbers them


def has_own_collider(source: SourceFile, options: LoadOptions) -> bool:
    """Return whether `--fit own` would find a collider."""
    return options.collider is not None or brings_collider(source)


def own_collider(source: SourceFile, options: LoadOptions, standing: Standing) -> OwnCollider:
    """Read a model's own collider. `source` is its whole file, even if `--only` chose a part of it."""
    other = read_model(options.collider) if options.collider else None
    holder = other or source
    found = _pieces_in(holder, or_whole_mesh=other is not None and not other.is_description)
    if not found and (causes := [part.cause for part in holder.unread if part.collides]):
        raise GabaritesError(f"{holder.path}: none of its collision shapes can be read: {causes[0]}")
    if not found:
        raise GabaritesError(
            f"{holder.path}: it has no collision shapes, and no part named as one, such as UCX_body_01; "
            "--collider takes them from another file"
        )
    in_file = [each.piece for each in found]
    doubts: list[str] = []
    if other:
        pieces, doubts = _placed_on(source, standing, other, in_file)
    else:
        pieces = standing.stance.pieces_to_standing(in_file)
    centres = (core_of(piece)[0].mean(axis=0) for piece in pieces)
    rows = [row for row, centre in enumerate(centres) if not options.only or standing.holds(centre)]
    if not rows:
        raise GabaritesError(
            f"{holder.path}: none of its collision shapes lies on the parts that --only chose"
        )
    concave = [found[row].name for row in rows if found[row].was_concave]
    if concave:
        doubts.append(f"its collider is concave in {listed(concave)}, and is taken as the convex hull there")
    warnings = [plain(f"{source.path.name}: {text}") for text in doubts]
    return OwnCollider(
        tuple(pieces[row] for row in rows),
        tuple(plain(found[row].name) for row in rows),
        (*(other.warnings if other else ()), *warnings),
        other.files if other else (),
        tuple(part.cause for part in other.unread if part.collides) if other else (),
        holder.ignored_shapes,
        () if other else tuple(found[row].link for row in rows),
    )


class _NamedPiece(NamedTuple):
    """A piece of a file's own collider, in that file's coordinates."""

    name: str
    piece: Piece
    was_concave: bool = False  # so its hull fills a hollow
    link: int = 0


def brings_collider(source: SourceFile) -> bool:
    """Return whether a file has collision shapes of its own."""
    return bool(source.collision_shapes or _collided_parts(source))


def _pieces_in(source: SourceFile, or_whole_mesh: bool = False) -> list[_NamedPiece]:
    """Return the pieces of a file's collider. With `or_whole_mesh`, a file with none is all collider."""
    mesh = source.mesh
    parts = _collided_parts(source)
    if or_whole_mesh and not parts:
        parts = list(range(len(mesh.part_names)))
    _check_count(source, len(source.collision_shapes or parts))
    if source.collision_shapes:
        pieces = [
            piece._replace(link=shape.link)
            for shape in source.collision_shapes
            for piece in _pieces_of_shape(shape)
        ]
    else:
        pieces = [piece for part in parts for piece in _pieces_of_part(mesh, part, source.path.stem)]
    _check_count(source, len(pieces))
    return pieces


def _check_count(source: SourceFile, count: int) -> None:
    if count > MOST_NAMED_PIECES:
        raise GabaritesError(
            f"{source.path}: its collider has {count:,} pieces, and the limit is {MOST_NAMED_PIECES}"
        )


def _collided_parts(source: SourceFile) -> list[int]:
    """Return the rows of the parts that an engine would make a collider of."""
    marked = collider_parts(source)
    names = source.mesh.part_names
    return [row for row, name in enumerate(names) if marked[row] or _DRAWN_AND_COLLIDED.search(name)]


def _pieces_of_part(mesh: Mesh, part: int, stem: str) -> Iterator[_NamedPiece]:
    """Yield a piece for each island of a part, as Unreal does, or one for all if they are too many."""
    name = mesh.part_names[part]
    faces = mesh.welded_faces[mesh.face_parts == part]
    if not len(faces):
        return
    if _ONE_HULL.search(name):
        yield _NamedPiece(name, piece_of(mesh.vertices[np.unique(faces)], is_named_hull=True))
        return
    groups = _islands(faces)
    if len(groups) > MOST_NAMED_PIECES:
        groups = [faces]
    yield from _numbered(stem if name == "default" else name, mesh.vertices, groups)


def _pieces_of_shape(shape: CollisionShape) -> list[_NamedPiece]:
    """Return a shape's piece. A mesh of islands that are all convex gives one for each."""
    if not isinstance(shape.piece, Hull):
        return [_NamedPiece(shape.name, shape.piece)]
    points = shape.piece.vertices
    if shape.faces is None or not len(shape.faces):
        return [_NamedPiece(shape.name, hull_of(points))]
    numbers, firsts = distinct_rows(points + 0.0)
    faces = firsts[numbers][shape.faces]
    groups = _islands(faces)
    is_decomposed = len(groups) <= MOST_NAMED_PIECES and all(
        _is_closed(group) and concavity(points, group) < _CONCAVE for group in groups
    )
    return list(_numbered(shape.name, points, groups if is_decomposed else [faces]))


def _numbered(name: str, points: Floats, groups: list[Indices]) -> Iterator[_NamedPiece]:
    """Yield the piece of each group of triangles. If there are several, their names get numbers."""
    for number, faces in enumerate(groups, 1):
        corners = points[np.unique(faces)]
        piece = piece_of(corners, bool(_NAMED_ROUND.search(name)), bool(_NAMED_HULL.search(name)))
        was_concave = concavity(points, faces) > _CONCAVE
        yield _NamedPiece(f"{name} {number}" if len(groups) > 1 else name, piece, was_concave)


def _islands(faces: Indices) -> list[Indices]:
    """Split triangles into their connected components."""
    return [faces[rows] for rows in rows_by_label(connected_components(faces))]


def _is_closed(faces: Indices) -> bool:
    """Return whether every edge belongs to more than one triangle."""
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    return bool(np.bincount(distinct_rows(edges)[0]).min() > 1)


class _Placement(NamedTuple):
    """Moves a point p of the collider's file to `scale * p @ turn + shift` in the model's."""

    turn: Floats
    shift: Floats
    scale: float
    doubt: str = ""


def _placed_on(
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
        scale = (model.convention.declared_unit or 1.0) / (other.convention.declared_unit or 1.0)
        yield _Placement(turn, no_shift, scale)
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
