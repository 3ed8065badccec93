"""Finds the collision shapes in a file, and makes a named piece of each."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.mesh import CollisionShape, Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.mesh.topology import connected_components, distinct_rows
from gabarites.geometry.pieces import Hull, Piece
from gabarites.kernels.types import Floats, Indices, Ints
from gabarites.loading.colliders.primitives import concavity, hull_of, piece_of
from gabarites.loading.selection import collider_parts

MOST_NAMED_PIECES = 256  # two colliders are tested piece against piece
_CONCAVE = 0.02  # of a shape's size: a shallower dent is only a coarse mesh's
# Godot draws a mesh with this suffix, and makes a collider of it too.
_DRAWN_AND_COLLIDED = re.compile(r"(?i)[-_$](conv)?col[\d\s._]*(/|$)")
_NAMED_ROUND = re.compile(r"(?i)(^|/)U(SP|CP)_")
_ONE_HULL = re.compile(r"(?i)[-_$]convcol")  # Godot wraps all of such a node in one hull
_NAMED_HULL = re.compile(r"(?i)(^|/)UCX_")


class NamedPiece(NamedTuple):
    """A piece of a file's own collider, in that file's coordinates."""

    name: str
    piece: Piece
    was_concave: bool = False  # so its hull fills a hollow


def brings_collider(source: SourceFile) -> bool:
    """Return whether a file has collision shapes of its own."""
    return bool(source.collision_shapes or _collided_parts(source))


def pieces_in(source: SourceFile, or_whole_mesh: bool = False) -> list[NamedPiece]:
    """Return the pieces of a file's collider. With `or_whole_mesh`, a file with none is all collider."""
    mesh = source.mesh
    parts = _collided_parts(source)
    if or_whole_mesh and not parts:
        parts = list(range(len(mesh.part_names)))
    _check_count(source, len(source.collision_shapes or parts))
    if source.collision_shapes:
        pieces = [piece for shape in source.collision_shapes for piece in _pieces_of_shape(shape)]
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


def _pieces_of_part(mesh: Mesh, part: int, stem: str) -> Iterator[NamedPiece]:
    """Yield a piece for each loose piece of a part, as Unreal does, or one for all if they are too many."""
    name = mesh.part_names[part]
    faces = mesh.welded_faces[mesh.face_parts == part]
    if not len(faces):
        return
    if _ONE_HULL.search(name):
        yield NamedPiece(name, piece_of(mesh.vertices[np.unique(faces)], is_named_hull=True))
        return
    groups = _loose_pieces(faces)
    if len(groups) > MOST_NAMED_PIECES:
        groups = [faces]
    yield from _numbered(stem if name == "default" else name, mesh.vertices, groups)


def _pieces_of_shape(shape: CollisionShape) -> list[NamedPiece]:
    """Return a shape's piece. A mesh of loose pieces that are all convex gives one for each."""
    if not isinstance(shape.piece, Hull):
        return [NamedPiece(shape.name, shape.piece)]
    points = shape.piece.vertices
    if shape.faces is None or not len(shape.faces):
        return [NamedPiece(shape.name, hull_of(points))]
    numbers, firsts = distinct_rows(points + 0.0)
    faces = firsts[numbers][shape.faces]
    groups = _loose_pieces(faces)
    is_decomposed = len(groups) <= MOST_NAMED_PIECES and all(
        _is_closed(group) and concavity(points, group) < _CONCAVE for group in groups
    )
    return list(_numbered(shape.name, points, groups if is_decomposed else [faces]))


def _numbered(name: str, points: Floats, groups: list[Indices]) -> Iterator[NamedPiece]:
    """Yield the piece of each group of triangles. If there are several, their names get numbers."""
    for number, faces in enumerate(groups, 1):
        corners = points[np.unique(faces)]
        piece = piece_of(corners, bool(_NAMED_ROUND.search(name)), bool(_NAMED_HULL.search(name)))
        was_concave = concavity(points, faces) > _CONCAVE
        yield NamedPiece(f"{name} {number}" if len(groups) > 1 else name, piece, was_concave)


def _loose_pieces(faces: Indices) -> list[Indices]:
    """Split triangles into their connected components."""
    numbers = connected_components(faces)
    order: Ints = np.argsort(numbers, kind="stable")
    return np.split(faces[order], np.flatnonzero(np.diff(numbers[order])) + 1)


def _is_closed(faces: Indices) -> bool:
    """Return whether every edge belongs to more than one triangle."""
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    return bool(np.bincount(distinct_rows(edges)[0]).min() > 1)
