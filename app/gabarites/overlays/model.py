"""The overlays of one model seen alone: its pieces, its principal axes and its pivot. Also the ruler."""

from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, Capsule, core_of
from gabarites.geometry.surfaces import surface_of
from gabarites.kernels.types import Floats
from gabarites.late_imports import imported
from gabarites.loading.model import piece_colour
from gabarites.overlays.picture import AT_ORIGIN
from gabarites.overlays.sketch import AXIS_COLOURS, COLLIDING, PINK, WHITE, YELLOW, Colour, Label, Sketch
from gabarites.overlays.volumes import volume_of

_MOST_NUMBERED = 24  # pieces; more numbers would hide the model
_END_ON = 0.9  # the cosine from which a line points too nearly at the viewer to be labelled
_SHARP = np.radians(20)
_GROUND_REACH = 100  # lengths of the model


def sketch_pieces(
    sketch: Sketch, gabarites: Gabarites, selected: Collection[int] = (), filled: bool = True
) -> None:
    """Draw a model's pieces over it, each in its colour. Selected ones show through all else."""
    count = len(gabarites.pieces)
    fill = 0.2 if count == 1 or selected else 0.4  # one piece reads by its outline
    by_colour: dict[Colour, tuple[int, ...]] = {}
    for row in range(count):
        if row in selected:
            volume = volume_of(gabarites, row)
            sketch.add_volume(volume, AT_ORIGIN, piece_colour(row), 0.5 * filled, outline=3, pull=np.inf)
        else:
            by_colour[piece_colour(row)] = (*by_colour.get(piece_colour(row), ()), row)
    for colour, rows in by_colour.items():
        outline = 1 if selected else 2
        sketch.add_volume(volume_of(gabarites, rows), AT_ORIGIN, colour, fill * filled, outline)


def sketch_edges(sketch: Sketch, gabarites: Gabarites) -> None:
    """Draw each piece's edges in its colour, so that one which lies within another is seen too."""
    if 1 < len(gabarites.pieces) <= _MOST_NUMBERED:
        for row, piece in enumerate(gabarites.pieces):
            if isinstance(piece, Capsule):
                sketch.add_capsules(np.hstack(piece)[None], piece_colour(row), fill=0, outline=1)
            else:
                starts, ends = _sharp_edges(gabarites, row)
                sketch.add_lines(starts, ends, piece_colour(row), 1.2, 0.85)


@lru_cache(_MOST_NUMBERED)
def _sharp_edges(gabarites: Gabarites, row: int) -> Floats:
    """Return the (2, N, 3) starts and ends of the edges at which a solid's surface bends plainly."""
    surface = surface_of(gabarites.pieces[row])
    solid = imported("trimesh").Trimesh(surface.vertices, surface.faces)
    edges = solid.face_adjacency_edges[solid.face_adjacency_angles > _SHARP]
    return np.array(solid.vertices[edges.T])


def sketch_numbers(sketch: Sketch, gabarites: Gabarites, but: Collection[int] = ()) -> None:
    """Write each piece's number on it, in its colour, unless there is only one or there are very many."""
    if 1 < len(gabarites.pieces) <= _MOST_NUMBERED:
        for row, piece in enumerate(gabarites.pieces):
            if row not in but:
                corners, _ = core_of(piece)
                sketch.labels.append(Label(corners.mean(axis=0), str(row), piece_colour(row), gives_way=True))


def sketch_principal_axes(sketch: Sketch, box: Box, width: float, is_labelled: bool) -> None:
    """Draw the three axes of a model's oriented box from side to side, and perhaps write their lengths."""
    halves = box.axes * box.size[:, None] / 2
    sketch.add_strokes(box.center - halves, box.center + halves, AXIS_COLOURS, width)
    sketch.add_dots(box.center + halves, AXIS_COLOURS, 3 * width)
    if is_labelled:
        for word, half, size, colour in zip(("width", "height", "length"), halves, box.size, AXIS_COLOURS):
            lift = -0.9 if word == "width" else 0.9  # which keeps it off the other two
            sketch.labels.append(Label(box.center + half, f"{word} {size:.2f} m", colour, lift))


def sketch_segments(sketch: Sketch, capsules: Iterable[Capsule]) -> None:
    """Draw the segment of each capsule."""
    for a, b, _ in capsules:
        sketch.add_span(np.array([a, b]), WHITE, 3)
        sketch.add_dots([a, b], WHITE, 8)


def sketch_capsule_figures(sketch: Sketch, capsule: Capsule, view_axes: Floats) -> None:
    """Draw a capsule's radius out to its outline in a view, and write that and the segment's length."""
    a, b, radius = capsule
    right, up, backward = view_axes
    length = np.linalg.norm(b - a)
    start, end = sorted((a, b), key=lambda each: (each @ backward).round(3))
    outward = (up - right) / np.sqrt(2)
    if abs((b - a) @ backward) < _END_ON * length:
        outward = np.cross(b - a, backward)
        outward *= np.copysign(1 / np.linalg.norm(outward), outward @ up)
        sketch.labels.append(Label(0.2 * start + 0.8 * end, f"segment {length:.2f} m", WHITE, lift=-1))
    rim = start + radius * outward
    sketch.add_span(np.array([start, rim]), YELLOW, 2)
    sketch.add_dots(rim, YELLOW, 6)
    sketch.labels.append(Label(rim, f"radius {radius:.2f} m", YELLOW, lift=0.9))


def sketch_snag(sketch: Sketch, edge: Floats | None) -> None:
    """Mark the edge on which a collider catches, if it has one."""
    if edge is not None:
        sketch.add_span(edge, COLLIDING, 5)
        sketch.labels.append(Label(edge[edge[:, 1].argmax()], "snags", COLLIDING, lift=1.2))


def sketch_pivot(sketch: Sketch, pivot: Floats, is_labelled: bool) -> None:
    """Mark the origin of the model's file."""
    sketch.add_dots(pivot, PINK, 9)
    sketch.add_dots(pivot, WHITE, 2)
    if is_labelled:
        sketch.labels.append(Label(pivot, "file's pivot", PINK, lift=-1))


def sketch_ground(sketch: Sketch, box: Box, right: Floats) -> None:
    """Draw the ground, edge on, across a level view."""
    reach = right * _GROUND_REACH * box.size.max()
    sketch.add_lines(-reach, reach, WHITE, 1.2, 0.55)


def sketch_ruler(sketch: Sketch, points: Floats) -> None:
    """Draw the ruler's first point, or both points and the distance between them."""
    sketch.add_dots(points, PINK, 8)
    if len(points) > 1:
        sketch.add_span(points, PINK, 2)
        length = np.linalg.norm(points[1] - points[0])
        sketch.labels.append(Label(points.mean(axis=0), f"{length:.3f} m", PINK, lift=0.9))
