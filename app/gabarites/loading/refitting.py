"""Makes a model with other options or other pieces, without reading its file again."""

from collections.abc import Iterable
from dataclasses import replace

from gabarites.geometry.pieces import Piece
from gabarites.loading.model import Model, settings_of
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
    pieces = settings_of(model).pieces if keep_edits and keeps_edits(model, options) else ()
    return model_from(info.source, Settings(options, pieces), model)


def with_pieces(model: Model, pieces: Iterable[Piece]) -> Model:
    """Return the model with these pieces, which are in the standing frame, as its edited pieces."""
    info = replace(model._info, is_edited=True)
    return replace(model, gabarites=info.standing.gabarites_of(pieces), _info=info)
