"""Refits a model with the fewest pieces that meet a tolerance."""

from dataclasses import replace

from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.fit import MOST_PIECES, Fitter, fewest_pieces
from gabarites.geometry.pieces import Piece
from gabarites.loading.model import Model
from gabarites.loading.options import OWN, recommended
from gabarites.loading.warnings import about


def within_tolerance(model: Model, centimetres: float, gauge: ErrorGauge | None = None) -> tuple[Model, bool]:
    """Return the model with the fewest pieces that have this mean error, and whether any did.

    They are of the kind that it has, or of the recommended kind if its fit has a fixed number of pieces.
    Each link is fitted and measured by itself.
    """
    options = recommended(model.options) if model.options.fit in (OWN, "classic") else model.options
    fit = str(options.fit)
    pieces: list[Piece] = []
    links: list[int] = []
    count = 1
    met = True
    for row, link in enumerate(model.links):
        mesh = model.linkage.unposed[row] if model.linkage else model.mesh
        if mesh and mesh.fitted_jobs:
            vertices, faces = link.model.fitted_triangles
            fitter = Fitter(vertices, faces, options.recipe)
            own_gauge = gauge if gauge and not model.linkage else ErrorGauge(vertices, faces)
            gabarites, own_count, is_met = fewest_pieces(fitter, centimetres / 100, own_gauge)
            pieces += gabarites.pieces
            links += [row] * len(gabarites.pieces)
            count = max(count, own_count)
            met &= is_met
    warnings = []
    if model.is_edited:
        warnings.append("its edited pieces are set aside, as --tolerance fits anew")
    if not met:
        hint = "" if fit == "snug" else "; try --fit snug"
        warnings.append(
            f"no {fit} fit of up to {MOST_PIECES} pieces has a mean error within "
            f"{centimetres:g} cm; this is the truest{hint}"
        )
    refitted = replace(
        model,
        gabarites=model.standing.gabarites_of(pieces),  # a chassis keeps the whole box
        load_warnings=model.load_warnings + about(model.path.name, warnings),
        options=replace(options, pieces=count),
        is_edited=False,
        names=(),
        locks=frozenset(),
        own=None,
        piece_links=tuple(links) if model.linkage else (),
    )
    return refitted, met
