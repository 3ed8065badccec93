"""Changes to many subjects at once that the viewer needs, and the public API does not offer."""

from gabarites.kernels.types import Floats
from gabarites.scene.forms import Source
from gabarites.scene.scene import Scene, state_of


def swap_source(scene: Scene, old: Source, new: Source) -> None:
    state_of(scene).store.swap_source(old, new)


def paint_from(scene: Scene, first: int, paints: Floats) -> None:
    """The subjects from this row to the last."""
    state_of(scene).store["paints"][first:] = paints
