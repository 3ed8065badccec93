"""Draws why a pair collides, or does not."""

import numpy as np

from gabarites.overlays.sketch import CLEAR, COLLIDING, ORANGE, PINK, SKY, WHITE, YELLOW, Label, Sketch
from gabarites.scene.verdicts import Explanation, distance_text

VERDICT_COLOURS = {"true hit": (1.0, 0.45, 0.3), "phantom hit": ORANGE, "missed hit": PINK, "clear": CLEAR}


def sketch_pair(sketch: Sketch, pair: Explanation) -> None:
    closest = pair.closest
    middle, names = closest.axis_points.mean(axis=0), []
    for subject, on_axis, radius in zip((pair.first, pair.second), closest.axis_points, closest.radii):
        world = subject.gabarites_world
        sketch.add_strokes(
            world.array[:, :3], world.array[:, 3:6], WHITE, 2.5 if len(world.array) == 1 else 1.2
        )
        if len(world.array):
            names.append(f"{radius:.2f}")
        else:
            sketch.labels.append(Label(on_axis, "clamped point", YELLOW, -1.5))
    sketch.add_strokes(*closest.axis_points, YELLOW, 2.5)
    sketch.add_strokes(*closest.points, COLLIDING if pair.collides else CLEAR, 5)
    sketch.add_dots(closest.axis_points, YELLOW, 9)
    if pair.meshes.points is not None:
        sketch.add_strokes(*pair.meshes.points, SKY, 2.5)
        sketch.add_dots(pair.meshes.points, SKY, 7)
        text = f"meshes {distance_text(pair.meshes.distance)} apart"
        sketch.labels.append(Label(pair.meshes.points.mean(axis=0), text, SKY, -2))
    if pair.collides:
        start = pair.second.gabarites_world.box.center
        sketch.add_arrows(start, pair.push, ORANGE, 3)
        sketch.labels.append(
            Label(start + pair.push, f"push {distance_text(float(np.linalg.norm(pair.push)))}", ORANGE, -1.2)
        )
    radii = f" - radi{'i' if len(names) > 1 else 'us'} {' - '.join(names)}" if names else ""
    text = f"distance {closest.axis_distance:.2f}{radii} = clearance {closest.clearance:.2f} m"
    sketch.labels += [
        Label(middle, text, YELLOW, 3),
        Label(middle, pair.verdict, VERDICT_COLOURS[pair.verdict], 4.1),
    ]
