"""Gives a model the collider that its own file brings, or that `--collider` names."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError, plain
from gabarites.formats.mesh import IgnoredShape
from gabarites.formats.reading import SourceFile, read_model
from gabarites.geometry.pieces import Piece, core_of
from gabarites.loading.colliders.placing import placed_on
from gabarites.loading.colliders.shapes import brings_collider, pieces_in
from gabarites.loading.options import LoadOptions
from gabarites.loading.parts.names import listed
from gabarites.loading.stance.standing import Standing

_BELONGS_WITHIN = 0.1  # of a vehicle's size: how far outside its box the centre of one of its pieces may lie


class OwnCollider(NamedTuple):
    """A collider that was made elsewhere: its pieces in the standing frame, and the name of each."""

    pieces: tuple[Piece, ...]
    names: tuple[str, ...]
    warnings: tuple[str, ...]
    files: tuple[Path, ...]  # those that were read for it, besides the model's
    unread: tuple[str, ...] = ()  # why a file that `--collider` names may have given only a part of it
    ignored: tuple[IgnoredShape, ...] = ()


def has_own_collider(source: SourceFile, options: LoadOptions) -> bool:
    """Return whether `--fit own` would find a collider."""
    return options.collider is not None or brings_collider(source)


def own_collider(source: SourceFile, options: LoadOptions, standing: Standing) -> OwnCollider:
    """Read a model's own collider. `source` is its whole file, even if `--only` chose a part of it."""
    other = read_model(options.collider) if options.collider else None
    holder = other or source
    found = pieces_in(holder, or_whole_mesh=other is not None and not other.is_description)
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
        pieces, doubts = placed_on(source, standing, other, in_file)
    else:
        pieces = standing.stance.pieces_to_standing(in_file)
    rows = [row for row, piece in enumerate(pieces) if not options.only or _belongs(piece, standing)]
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
    )


def _belongs(piece: Piece, standing: Standing) -> bool:
    """Return whether a piece lies on the standing mesh, rather than on another vehicle of its file."""
    assert standing.center is not None
    offset = core_of(piece)[0].mean(axis=0) - standing.center
    return bool((np.abs(offset) <= standing.size * (0.5 + _BELONGS_WITHIN)).all())
