"""A model with other options or other capsules, made without reading its file again."""

from dataclasses import replace

from numpy.typing import ArrayLike

from gabarites.geometry.checks import finite
from gabarites.loading.draw_jobs import build_draw_jobs
from gabarites.loading.model import Making, Model, making_of
from gabarites.loading.model_loader import ModelLoader
from gabarites.loading.options import LoadOptions
from gabarites.loading.standing import stand_up


def revised(model: Model, options: LoadOptions, keep_edits: bool = True) -> Model:
    """With exactly these options. Edited capsules follow a change of stance; any other change drops them."""
    options, before = options.filled(), making_of(model).options
    if options == before and (keep_edits or not making_of(model).is_edited):
        return model
    standing, draw_jobs = making_of(model).standing, model.draw_jobs
    if replace(options, fit=before.fit, capsules=before.capsules) != before:
        standing = stand_up(making_of(model).source, options, standing)
        draw_jobs = build_draw_jobs(making_of(model).source.mesh, standing)
    edited = keep_edits and making_of(model).is_edited and options.fits_like(before)
    if edited:
        in_file = making_of(model).stance.capsules_to_file(model.gabarites.array)
        gabarites = standing.gabarites_of(standing.stance.capsules_to_standing(in_file))
    else:
        loader = ModelLoader(fit=options.fit, capsules=options.capsules)
        gabarites = loader.build_gabarites_from_draw_jobs(draw_jobs)
    return replace(
        model,
        draw_jobs=draw_jobs,
        gabarites=gabarites,
        warnings=making_of(model).source.warnings + standing.warnings,
        _making=Making(making_of(model).source, options, standing, edited),
    )


def with_capsules(model: Model, capsules: ArrayLike) -> Model:
    """With these rows (ax, ay, az, bx, by, bz, radius), in the standing frame, as its edited capsules."""
    gabarites = making_of(model).standing.gabarites_of(finite("capsules", capsules, None, 7))
    return replace(model, gabarites=gabarites, _making=replace(making_of(model), is_edited=True))
