"""Makes a model with other options or other pieces, without reading its file again."""

from collections.abc import Sequence
from dataclasses import replace

from gabarites.geometry.pieces import Piece
from gabarites.loading.meshes.moving_parts import wheels_of
from gabarites.loading.model import Model, given_names, settings_of
from gabarites.loading.model_loader import model_from
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import Settings


def keeps_edits(model: Model, options: LoadOptions) -> bool:
    """Return whether edited pieces outlast a change to these options: only a change of stance spares them."""
    return options.filled().fits_like(model._info.options)


def revised(model: Model, options: LoadOptions, keep_edits: bool = True) -> Model:
    """Return the model as it loads with exactly these options, whatever is saved beside its file."""
    info = model._info
    options = options.filled()
    if options == info.options and (keep_edits or not info.is_edited):
        return model
    is_same_fit = replace(options, wheels=info.options.wheels) == info.options and not options.chassis
    if is_same_fit and keep_edits:  # only the wheels were corrected, so the pieces stay
        mesh = replace(info.mesh, parts=wheels_of(info.file_mesh, info.standing, options.wheels))
        return replace(model, _info=replace(info, options=options, mesh=mesh))
    is_kept = keep_edits and keeps_edits(model, options)
    settings = settings_of(model)._replace(options=options) if is_kept else Settings(options)
    return model_from(info.source, settings, model)


def with_pieces(model: Model, pieces: Sequence[Piece], names: Sequence[str] | None = None) -> Model:
    """Return the model with these pieces, which are in the standing frame, as its edited pieces.

    Unless `names` are given, each piece keeps the name that it had.
    """
    if names is None:
        names = _inherited_names(model, pieces)
    info = replace(model._info, is_edited=True, names=tuple(names) if any(names) else ())
    return replace(model, gabarites=info.standing.gabarites_of(pieces), _info=info)


def _inherited_names(model: Model, pieces: Sequence[Piece]) -> Sequence[str]:
    """Return the pieces' names: by their rows if their count is as it was, and else by which they are."""
    names = given_names(model)
    if len(pieces) == len(names):
        return names
    by_identity = {id(piece): name for piece, name in zip(model.gabarites.pieces, names)}
    return [by_identity.get(id(piece), "") for piece in pieces]
