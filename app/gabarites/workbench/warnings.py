"""Words a model's warnings for the window, and applies their fixes."""

from dataclasses import replace

from gabarites.errors import plain
from gabarites.loading.model import Model
from gabarites.loading.options import OWN, LoadOptions
from gabarites.loading.warnings import ABOUT_UNUSED_SHAPES, Fix, LoadWarning, Topic

_BRINGS_A_COLLIDER = LoadWarning(
    "it brings a collider of its own", topic=Topic.COLLIDER, fix=Fix("Use its own collider", "fit", OWN)
)


def warnings_to_show(model: Model) -> list[LoadWarning]:
    """Return the warnings that the window shows beside a model."""
    warnings = list(model.load_warnings)
    if model.has_own_collider:
        warnings = [each for each in warnings if each.topic not in ABOUT_UNUSED_SHAPES]
        if (model.options.fit, model.options.pieces, model.is_edited) == ("enclose", 1, False):
            warnings.insert(0, _BRINGS_A_COLLIDER)
    # The size and the axes of a whole pack are those of no vehicle, so they are not worth asking about.
    return [each for each in warnings if each.topic is Topic.PACK] or warnings


def sentence_of(warning: LoadWarning, model: Model) -> str:
    """Return a warning's fact as a sentence, without the name of the model that it stands beside."""
    fact = plain(warning.fact).removeprefix(plain(f"{model.path.name}: "))
    return f"{fact[:1].upper()}{fact[1:].rstrip('.')}."


def fixed(fix: Fix, options: LoadOptions) -> LoadOptions:
    """Return the options with a fix applied."""
    if fix.option in ("keep", "exclude"):
        patterns = (*(getattr(options, fix.option) or ()), fix.value)
        return replace(options, **{fix.option: patterns})  # type: ignore[arg-type]
    return LoadOptions(**{fix.option: fix.value}).over(options)
