"""Takes a model from its file up to its fit: stands it up, splits it into draw jobs and links, and warns."""

from dataclasses import replace

from gabarites.formats.reading import SourceFile
from gabarites.loading.chassis import wheels_of
from gabarites.loading.draw_jobs import DrawnMesh, build_draw_jobs
from gabarites.loading.joint_proposals import trailer_warning
from gabarites.loading.links.building import joint_warnings, linkage_of
from gabarites.loading.links.linkage import Linkage
from gabarites.loading.model import Model
from gabarites.loading.only import chosen_by
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.pins import Pins
from gabarites.loading.settings import Settings
from gabarites.loading.stance.standing import PinnedStance, Standing, stand_up
from gabarites.loading.warnings import ABOUT_UNUSED_SHAPES, LoadWarning, about
from gabarites.loading.wheels.parts import WheelParts

_FLOATING = 1e-3  # metres


def stand_and_split(
    source: SourceFile, options: LoadOptions, pins: Pins | None = None, earlier: Model | None = None
) -> tuple[SourceFile, Standing, DrawnMesh, Linkage | None]:
    """Return the chosen parts of a file, how they stand, their unposed draw jobs, and their links."""
    chosen, standing, mesh = _stood_up(source, options, pins, earlier)
    is_same = earlier and (options.links, options.joint) == (earlier.options.links, earlier.options.joint)
    if earlier and is_same and earlier.linkage and earlier.linkage.drawn is mesh:
        return chosen, standing, mesh, earlier.linkage
    linkage = linkage_of(chosen, standing.stance, mesh, options)
    is_pinned = pins and pins.stance_under(options, chosen.mesh.digest).origin is not None
    if linkage and linkage.is_posed and not is_pinned:
        # If limits lift whatever it stood on, it comes down to the ground. Posing it never moves its root.
        height = min(job.vertices[:, 1].min() for job in replace(linkage, asked={}).whole.jobs)
        if height > _FLOATING:
            stance = standing.stance
            lowered = PinnedStance(stance.axes, stance.metres_per_unit, stance.to_file((0, height, 0)))
            standing = stand_up(chosen, options, standing, lowered)
            mesh = build_draw_jobs(chosen.mesh, standing, wheels_of(chosen.mesh, standing, options.wheels))
            linkage = linkage_of(chosen, standing.stance, mesh, options)
    return chosen, standing, mesh, linkage


def _stood_up(
    source: SourceFile, options: LoadOptions, pins: Pins | None, earlier: Model | None
) -> tuple[SourceFile, Standing, DrawnMesh]:
    """Return the chosen parts of a file, how they stand, and their draw jobs."""
    if earlier and (earlier.source is not source or earlier.options.only != options.only):
        earlier = None
    if earlier and options.stands_like(earlier.options):
        mesh = earlier.linkage.drawn if earlier.linkage else earlier.mesh
        if (options.wheels, options.chassis) != (earlier.options.wheels, earlier.options.chassis):
            mesh = replace(mesh, parts=wheels_of(earlier.file_mesh, earlier.standing, options.wheels))
        return (
            earlier.chosen,
            earlier.standing.around(mesh.bounds) if earlier.linkage else earlier.standing,
            mesh,
        )
    chosen = earlier.chosen if earlier else chosen_by(source, options)
    pinned = pins.stance_under(options, chosen.mesh.digest) if pins else None
    standing = stand_up(chosen, options, earlier.standing if earlier else None, pinned)
    parts = wheels_of(chosen.mesh, standing, options.wheels)
    return chosen, standing, build_draw_jobs(chosen.mesh, standing, parts)


def warnings_before_fitting(
    chosen: SourceFile,
    settings: Settings,
    standing: Standing,
    parts: WheelParts | None,
    linkage: Linkage | None,
) -> list[LoadWarning]:
    """Return the warnings about a model's file, stance, settings, joints and wheels."""
    options = settings.options
    sentences: list[str | LoadWarning | None] = [*joint_warnings(linkage, options)]
    if parts and options.links is None and not chosen.is_description:
        sentences.append(trailer_warning(chosen.mesh, standing, parts))
    if options.chassis and not (parts and parts.wheels):
        sentences.append("it has no wheels, so its chassis is the whole of it")
    warnings = [
        *map(LoadWarning, chosen.warnings),
        *standing.warnings,
        *map(LoadWarning, settings.warnings),
        *about(chosen.path.name, sentences),
    ]
    return [each for each in warnings if options.fit != OWN or each.topic not in ABOUT_UNUSED_SHAPES]
