"""The overlays of one model seen alone: its pieces and their handles. Also the ruler."""

from collections.abc import Sequence

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.kernels.types import Floats
from gabarites.overlays.picture import AT_ORIGIN
from gabarites.overlays.sketch import CLEAR, COLLIDING, ORANGE, PINK, WHITE, YELLOW, Colour, Label, Sketch
from gabarites.overlays.volumes import volume_of

PROUD_COLOURS = CLEAR, ORANGE, COLLIDING
LEGEND_TITLE = "Too big by"
_PROUD_STEPS = 0.022, 0.045  # of a model's length: 10 and 20 cm on a car


def sketch_pieces(
    sketch: Sketch,
    gabarites: Gabarites,
    chosen: int | None = None,
    filled: bool = True,
    proud: Floats | None = None,
) -> None:
    """Draw a model's pieces over it, with the chosen one in yellow.

    If `proud` says how far each stands from the mesh, they are painted by that.
    """
    is_single = len(gabarites.pieces) == 1
    if chosen is None or not is_single:
        fill = 0.24 if is_single else 0.46  # one piece reads by its outline
        colours = [CLEAR] * len(gabarites.pieces) if proud is None else error_colours(gabarites, proud)
        for colour in dict.fromkeys(colours):
            rows = tuple(row for row, its_colour in enumerate(colours) if its_colour == colour)
            sketch.add_volume(volume_of(gabarites, rows), AT_ORIGIN, colour, fill if filled else 0, outline=2)
    if chosen is not None:
        piece = volume_of(gabarites, chosen)
        sketch.add_volume(piece, AT_ORIGIN, YELLOW, 0.3 if filled else 0, outline=2, in_front=True)


def error_colours(gabarites: Gabarites, proud: Floats) -> list[Colour]:
    """Return a colour for each piece, by how many metres it stands proud of the mesh."""
    grades = np.searchsorted(error_steps(gabarites), proud)
    return [PROUD_COLOURS[grade] for grade in grades]


def error_steps(gabarites: Gabarites) -> Floats:
    """Return the metres at which a piece's colour changes: whole centimetres, in step with the model."""
    return np.maximum(np.round(np.multiply(_PROUD_STEPS, gabarites.box.size.max()), 2), 0.01)


def legend_of(gabarites: Gabarites) -> list[tuple[str, Colour]]:
    """Return the words for each colour that a piece may be painted, which follow `LEGEND_TITLE`."""
    low, high = (f"{100 * metres:.0f}" for metres in error_steps(gabarites))
    return list(zip((f"0-{low} cm", f"{low}-{high} cm", "more"), PROUD_COLOURS))


def sketch_handles(sketch: Sketch, handles: Sequence[Floats], chosen: int) -> None:
    """Draw the handles of the pieces.

    Each piece's first handle moves it whole. Only the chosen piece shows its other handles.
    """
    sketch.add_dots([points[0] for points in handles], WHITE, 6)
    middle = handles[chosen][0]
    others = handles[chosen][1:]
    sketch.add_lines(others, np.broadcast_to(middle, others.shape), ORANGE, 1.2, 0.6)
    sketch.add_dots(others, ORANGE, 10)
    sketch.add_dots(middle, YELLOW, 11)


def sketch_ruler(sketch: Sketch, points: Floats) -> None:
    """Draw the ruler's first point, or both points and the distance between them."""
    sketch.add_dots(points, PINK, 8)
    if len(points) > 1:
        sketch.add_span(points, PINK, 2)
        length = np.linalg.norm(points[1] - points[0])
        sketch.labels.append(Label(points.mean(axis=0), f"{length:.3f} m", PINK, lift=0.9))
