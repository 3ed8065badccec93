"""Draws why a pair collides, or does not."""

import numpy as np

from gabarites.geometry.pieces import corners_of
from gabarites.overlays.sketch import CLEAR, COLLIDING, ORANGE, PINK, SKY, WHITE, YELLOW, Label, Sketch
from gabarites.scene.verdicts import Explanation, distance_text

VERDICT_COLOURS = {"true hit": (1.0, 0.45, 0.3), "phantom hit": ORANGE, "missed hit": PINK, "clear": CLEAR}


def sketch_pair(sketch: Sketch, pair: Explanation) -> None:
    closest, radii = pair.closest, []
    shapes = pair.first.gabarites_world, pair.second.gabarites_world
    for shape, on_axis, radius in zip(shapes, closest.axis_points, closest.radii):
        sketch.add_strokes(
            shape.array[:, :3], shape.array[:, 3:6], WHITE, 2.5 if len(shape.pieces) == 1 else 1
        )
        if radius:
            radii.append(f"{radius:.2f}")
        else:
            sketch.labels.append(Label(on_axis, "clamped point", YELLOW, 1.1))
    sketch.add_span(closest.axis_points, YELLOW, 2.5)
    sketch.add_span(closest.points, COLLIDING if pair.collides else CLEAR, 5)
    sketch.add_dots(closest.axis_points, YELLOW, 9)

    # The words stand clear of both subjects, and take their colours from the lines that they name.
    middle, corners = closest.axis_points.mean(axis=0), np.vstack([corners_of(shape.box) for shape in shapes])
    less = f" - radi{'i' if len(radii) > 1 else 'us'} {' - '.join(radii)}" if radii else ""
    words = [
        (f"distance {closest.axis_distance:.2f}{less} = clearance {closest.clearance:.2f} m", YELLOW, 1.2)
    ]
    words.append((pair.verdict, VERDICT_COLOURS[pair.verdict], 2.3))
    if pair.meshes.clearance:
        sketch.add_span(pair.meshes.points, SKY, 2.5)
        sketch.add_dots(pair.meshes.points, SKY, 7)
        words.append((f"meshes {distance_text(pair.meshes.clearance)} apart", SKY, -0.8))
    if pair.collides:
        sketch.add_arrows(shapes[1].box.center, pair.push, ORANGE, 3)
        words.append((f"a push of {distance_text(float(np.linalg.norm(pair.push)))} clears it", ORANGE, -0.8))
    sketch.labels += [Label(middle, text, colour, lift, corners) for text, colour, lift in words]
