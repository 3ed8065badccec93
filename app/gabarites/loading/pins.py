"""What loading guessed and searched for, pinned so that a saved scene opens with the very same models."""

from collections.abc import Sequence
from typing import NamedTuple

from gabarites.formats.mesh import Mesh
from gabarites.formats.reading import SourceFile
from gabarites.geometry.pieces import Piece
from gabarites.kernels.types import Floats
from gabarites.loading.options import METRES_IN, LoadOptions
from gabarites.loading.resaving import Landmarks, Move, move_to
from gabarites.loading.settings import Settings
from gabarites.loading.stance.standing import PinnedStance, Stance

# The options that say which thing in the file is meant, and how it is turned.
_AXES_OPTIONS = ("only", "up", "forward", "align")
_BELIEVABLE = (0.05, 30.0)  # metres: the longest side of what people put in a scene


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
    landmarks: Landmarks | None = None  # of the whole file's mesh; files before version 4 have none
    is_scale_outdated: bool = False  # the file has been resized since, to no known unit
    links: tuple[str, ...] = ()  # the link of each piece, which lies where the file draws that link

    def move_to(self, mesh: Mesh, edited: Sequence[Piece] = ()) -> Move:
        """Work out how the file's mesh has moved since. `edited` are any pieces that the scene gives it."""
        if mesh.digest == self.digest or (self.options.only and self.landmarks is None):
            return Move()
        searched = Stance(self.axes, self.origin, self.metres_per_unit, "").pieces_to_file(self.pieces)
        return move_to(mesh, self.landmarks, searched or edited)

    def moved(self, move: Move) -> "Pins":
        """Return the pins under which the moved mesh stands as it did.

        It keeps its size through a change of unit, unless that change mends an absurd size.
        """
        scale = self.metres_per_unit
        if move.converts_units and not self._is_mended_by(move.scale):
            scale /= move.scale
        # A scale that is no unit was chosen for the size that it gave, so any resizing outdates it.
        is_refitted = move.scale != 1 and not move.converts_units and scale not in METRES_IN.values()
        return self._replace(
            options=move.of_options(self.options, self.options),
            axes=self.axes @ move.turn,
            metres_per_unit=scale,
            is_scale_outdated=self.is_scale_outdated or move.is_resized or is_refitted,
        )

    def _is_mended_by(self, factor: float) -> bool:
        """Return whether the model's size was absurd, and is believable once it is multiplied by this."""
        if self.landmarks is None:
            return False
        shortest, longest = _BELIEVABLE
        length = self.metres_per_unit * self.landmarks.size.max()
        return bool(not shortest < length < longest and shortest < factor * length < longest)

    def stance_under(self, options: LoadOptions, digest: str) -> PinnedStance:
        """Return as much of the stance as still holds for these options and this mesh."""
        is_changed = digest != self.digest
        stands_alike = not is_changed and options.stands_like(self.options)
        holds_scale = self.holds_scale(options) and not (is_changed and self.is_scale_outdated)
        return PinnedStance(
            axes=self.axes if self.holds_axes(options) else None,
            metres_per_unit=self.metres_per_unit if holds_scale else None,
            origin=self.origin if stands_alike else None,
            is_mesh_changed=is_changed,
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
    """Return the pins that were recorded under the options most like these, as a scene may hold several."""

    def likeness(pins: Pins) -> tuple[bool, ...]:
        stands_alike = options.stands_like(pins.options)
        return options == pins.options, stands_alike, pins.holds_axes(options), pins.holds_scale(options)

    return max(candidates, key=likeness, default=None)


def followed(
    source: SourceFile, settings: Settings, pins: Sequence[Pins], has_own_pieces: bool
) -> tuple[Settings, Sequence[Pins]]:
    """Return a scene's settings and pins for a model, moved as its mesh has been since the scene was saved.

    Edited pieces are moved only if they are the scene's own, since a sidecar sees to those that it holds.
    """
    nearest = best_pins(pins, settings.options)
    if nearest is None:
        return settings, pins
    move = nearest.move_to(source.mesh, settings.pieces if has_own_pieces else ())
    moved = move.of_settings(settings, nearest.options)
    if not has_own_pieces:
        moved = moved._replace(pieces=settings.pieces)
    if move.moves:
        moved = moved._replace(warnings=(*moved.warnings, move.warning(source.path.name, "the scene")))
    return moved, [each.moved(move) for each in pins]
