"""A step of moving cars, beside a bare check for collisions in the same scene."""

from collections.abc import Sequence
from functools import partial
from statistics import median

import numpy as np

import stage
from benchmarks.timing import milliseconds, on_threads, print_table, seconds
from gabarites import Scene
from gabarites.geometry.transforms import rotated

DT = 1 / 60


def traffic(count: int, capsules: int, reaction: str, turning: bool) -> Scene:
    """At 30% cover, each car driving ahead at 5 to 15 m/s, two seconds after they set off."""
    scene, random = stage.crowd(count, 0.3, capsules), np.random.default_rng(0)
    scene.resolve()
    for subject in scene.subjects:
        subject.reaction, subject.restitution = reaction, 1.0
    velocities = rotated(scene.rotations, (0, 0, 1)) * random.uniform(5, 15, (count, 1))
    scene.set_velocities(velocities, random.uniform(-0.5, 0.5, (count, 1)) * (0, turning, 0))
    for _ in range(120):
        scene.step(DT)
    return scene


def run(counts: Sequence[int] = (1_000, 10_000)) -> None:
    rows = []
    with on_threads(1):
        for count in counts:
            for capsules, reaction, turning in (
                (1, "bounce", False),
                (1, "bounce", True),
                (1, "push", False),
                (8, "bounce", False),
            ):
                scene = traffic(count, capsules, reaction, turning)
                turns = [
                    (seconds(partial(scene.step, DT)), seconds(scene.check_collisions)) for _ in range(100)
                ]
                step, check = map(median, zip(*turns))
                motion = f"{reaction}, turning" if turning else reaction
                rows.append([motion, capsules, count, milliseconds(check), milliseconds(step, check)])
    print_table("A step of moving cars, in ms", ("reaction", "capsules", "cars", "check", "step"), rows)
