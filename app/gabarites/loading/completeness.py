"""Refuses a result that would rest on a model of which a part could not be read."""

from collections.abc import Iterable

from gabarites.errors import GabaritesError, plain
from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.loading.options import LoadOptions

_MOST_NAMED = 3


def unread_causes(model: Loaded, needs_mesh: bool = False) -> list[str]:
    """Return why the model's collider may be incomplete and, if its mesh is needed too, why that may be."""
    if not isinstance(model, Model):  # scenery collides by its mesh, and a stand-in never does
        return [part.cause for part in model.source.unread if part.is_drawn and isinstance(model, Scenery)]
    if not (model.source.unread or (model.own and model.own.unread)):
        return []
    is_own = model.own is not None
    is_fitted = not (is_own or model.is_edited)
    # A description none of whose collision shapes could be read falls back on the default fit.
    is_default = is_fitted and model.options.fits_like(LoadOptions().filled())
    fell_back = is_default and model.source.is_description and not model.source.collision_shapes
    wants_shapes = fell_back or (is_own and not model.options.collider)
    causes = [
        part.cause
        for part in model.source.unread
        if (part.collides and wants_shapes) or (part.is_drawn and (is_fitted or needs_mesh))
    ]
    if model.own:
        causes += model.own.unread
    return list(dict.fromkeys(causes))


def require_whole(shapes: Iterable[object], needs_mesh: bool = False) -> None:
    """Raise if any of these is a model whose collider, or whose mesh if that is needed, is incomplete."""
    for shape in shapes:
        if isinstance(shape, Loaded) and (causes := unread_causes(shape, needs_mesh)):
            more = f"; and {len(causes) - _MOST_NAMED} more" if len(causes) > _MOST_NAMED else ""
            listed = "; ".join(causes[:_MOST_NAMED])
            raise GabaritesError(plain(f"{shape.path}: no result, as part of it is missing: {listed}{more}"))
