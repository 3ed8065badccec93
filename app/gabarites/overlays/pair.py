"""Draws why a pair collides, or does not: only the two pieces that decide it are lit."""

import math

import numpy as np

from gabarites.geometry.gabarites import placed
from gabarites.geometry.pieces import Capsule
from gabarites.kernels.types import Floats
from gabarites.overlays.sketch import (
    CLEAR,
    COLLIDING,
    ORANGE,
    PINK,
    SKY,
    WHITE,
    YELLOW,
    Colour,
    Label,
    Sketch,
)
from gabarites.overlays.volumes import volume_of
from gabarites.scene.forms import gabarites_of, piece_rows_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.verdicts import Explanation, distance_text
from gabarites.scene.view import links_at, source_at

_HIT = (1.0, 0.45, 0.3)
VERDICT_COLOURS = {"hit": _HIT, "true hit": _HIT, "phantom hit": ORANGE, "missed hit": PINK, "clear": CLEAR}
_PULL_IN_FRONT = 0.9  # metres, so that the two pieces show through the other volumes
PAIR_COLOURS = SKY, ORANGE


def heading_colour(pair: Explanation) -> Colour:
    """Return the colour of a pair's heading. An early stop has that of the phantom hit which it avoids."""
    return VERDICT_COLOURS["phantom hit" if pair.stops_early else pair.verdict]


def sketch_pair(sketch: Sketch, pair: Explanation, shows_pieces: bool = True) -> None:
    """Draw the gap between a pair's meshes, and with `shows_pieces` that between its colliders."""
    closest = pair.closest
    meshes = pair.meshes
    if closest.clearance == math.inf:
        return
    if shows_pieces:
        # Only the core of a ball or a capsule is clamped to the other piece.
        has_capsule = any(each.gabarites_on_load.capsules for each in (pair.first, pair.second))
        for subject, link, index, colour, on_core in zip(
            (pair.first, pair.second), closest.links, closest.pieces, PAIR_COLOURS, closest.axis_points
        ):
            _highlight_piece(sketch, subject, link, index, colour, on_core if has_capsule else None)
        sketch.add_span(closest.axis_points, YELLOW, 1.2)
        sketch.add_dots(closest.axis_points, YELLOW, 5)
        sketch.add_span(closest.points, COLLIDING if pair.collides or pair.stops_early else CLEAR, 5)
        amount = distance_text(abs(closest.clearance))
        words = f"colliders overlap by {amount}" if pair.collides else f"colliders {amount} apart"
        colour = heading_colour(pair)
        if pair.stops_early:
            words = "colliders stop here"
        sketch.labels.append(Label(closest.points.mean(axis=0), words, colour, lift=2.2))
    if pair.has_meshes and (pair.first.model or pair.second.model):
        sketch.add_span(meshes.points, WHITE, 2.5)
        sketch.add_dots(meshes.points, WHITE, 6)
        words = f"meshes {distance_text(meshes.clearance)} apart" if meshes.clearance else "meshes touch"
        sketch.labels.append(Label(meshes.points.mean(axis=0), words, WHITE, lift=-2.2))
    if shows_pieces and pair.collides and pair.push.any():
        sketch.add_arrows(pair.second.gabarites_world.box.center, pair.push, ORANGE, 2)


def _highlight_piece(
    sketch: Sketch, subject: SceneSubj, link: int, index: int, colour: Colour, clamped: Floats | None
) -> None:
    """Draw one piece of a subject. `clamped` is the point of its core that is nearest to the other's."""
    source, position, rotation = links_at(subject.scene, subject.index)[link]
    rows = piece_rows_of(source_at(subject.scene, subject.index))[link]
    if index not in rows:  # scenery has none, and a refit may just have come in
        return
    index = rows.index(index)
    shape = gabarites_of(source)
    piece = placed(shape, position, rotation).pieces[index]
    pose = np.concatenate([position, rotation])
    if isinstance(piece, Capsule):
        sketch.add_strokes(piece.a, piece.b, WHITE, 1.2)
    elif clamped is not None and subject.model is None and len(shape.pieces) == 1:
        sketch.labels.append(Label(clamped, "clamped point", YELLOW, lift=-1.1))
    if isinstance(piece, Capsule) and len(shape.pieces) == 1:  # two of these show through each other
        sketch.add_capsules(np.hstack(piece)[None], colour, fill=0.17, outline=2.5)
    else:
        sketch.add_volume(
            volume_of(shape, int(index)), pose, colour, fill=0.5, outline=2, pull=_PULL_IN_FRONT
        )
