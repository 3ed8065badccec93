"""A model with other options or other pieces, made without reading its file again."""

from collections.abc import Iterable
from dataclasses import replace

from gabarites.geometry.pieces import Piece
from gabarites.loading.model import Model, making_of, settings_of
from gabarites.loading.model_loader import model_from
from gabarites.loading.options import LoadOptions
from gabarites.loading.settings import Settings


def keeps_edits(model: Model, options: LoadOptions) -> bool:
    """Edited pieces follow a change of stance; any other change drops them."""
    return options.filled().fits_like(making_of(model).options)


def revised(model: Model, options: LoadOptions, keep_edits: bool = True) -> Model:
    """With exactly these options."""
    making, options = making_of(model), options.filled()
    if options == making.options and (keep_edits or not making.is_edited):
        return model
    pieces = settings_of(model).pieces if keep_edits and keeps_edits(model, options) else ()
    return model_from(making.source, Settings(options, pieces), model)


def with_pieces(model: Model, pieces: Iterable[Piece]) -> Model:
    """With these, in the standing frame, as its edited pieces."""
    making = replace(making_of(model), is_edited=True)
    return replace(model, gabarites=making.standing.gabarites_of(pieces), _making=making)
