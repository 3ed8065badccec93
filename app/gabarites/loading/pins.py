"""What loading guessed and searched for, pinned so that a saved scene opens with the very same models."""

from collections.abc import Sequence
from typing import NamedTuple

from gabarites.geometry.pieces import Piece
from gabarites.kernels.types import Floats
from gabarites.loading.options import LoadOptions
from gabarites.loading.stance.standing import PinnedStance

# The options that say which thing in the file is meant, and how it is turned.
_AXES_OPTIONS = ("only", "up", "forward", "align")


class Pins(NamedTuple):
    """The stance and the pieces that a model had when its scene was saved.

    A pin stands in for a guess or a search, and never for what a person says. So each holds only while
    the options that bear on it are those that it was made under.
    """

    options: LoadOptions
    digest: str  # of the mesh
    axes: Floats
    metres_per_unit: float
    origin: Floats
    pieces: tuple[Piece, ...]  # in the standing frame; none unless a search found them

    def stance_under(self, options: LoadOptions, digest: str) -> PinnedStance:
        """Return as much of the stance as still holds for these options and this mesh."""
        stands_alike = digest == self.digest and options.stands_like(self.options)
        return PinnedStance(
            axes=self.axes if self.holds_axes(options) else None,
            metres_per_unit=self.metres_per_unit if self.holds_scale(options) else None,
            origin=self.origin if stands_alike else None,
        )

    def pieces_under(self, options: LoadOptions, digest: str) -> tuple[Piece, ...]:
        """Return the pieces if the same search of the same mesh is asked for, and otherwise none."""
        return self.pieces if (options, digest) == (self.options, self.digest) else ()

    def holds_axes(self, options: LoadOptions) -> bool:
        """Return whether the options say the same about the axes as they did."""
        before = self.options.given()
        now = options.given()
        return all(before.get(name) == now.get(name) for name in _AXES_OPTIONS)

    def holds_scale(self, options: LoadOptions) -> bool:
        """Return whether the scale was a guess, and is still left to be guessed for the same thing."""
        is_given = any(each.units or each.length for each in (options, self.options))
        return not is_given and options.given().get("only") == self.options.given().get("only")


def best_pins(candidates: Sequence[Pins], options: LoadOptions) -> Pins | None:
    """Return the pins of which most holds, where a scene has one file under several sets of options."""

    def worth(pins: Pins) -> tuple[bool, ...]:
        stands_alike = options.stands_like(pins.options)
        return options == pins.options, stands_alike, pins.holds_axes(options), pins.holds_scale(options)

    return max(candidates, key=worth, default=None)
