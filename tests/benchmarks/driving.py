"""A step of driven cars on sloping scenery, beside the same cars undriven on a level floor."""

import itertools
from functools import partial
from statistics import median

import numpy as np

import stage
from benchmarks.timing import milliseconds, on_threads, print_table, seconds
from gabarites import Model, ModelLoader, Scene
from gabarites.geometry.transforms import rotated

DT = 1 / 60
COVER = 0.1
TILE = 4  # metres


def yard(side: float, hilliness: float) -> Model:
    """A walled square, whose floor rolls in hills of up to this slope."""
    half, tiles = side / 2 + 5, round(side / TILE)
    floor = stage.sheet((-half, 0, -half), (2 * half, 0, 0), (0, 0, 2 * half), (tiles, tiles))
    floor[..., 1] = hilliness * 10 * np.sin(floor[..., 0] / 10) * np.cos(floor[..., 2] / 10)
    corners = half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    walls = [
        stage.sheet((x, -3, z), (u - x, 0, v - z), (0, 8, 0), (tiles, 1))
        for (x, z), (u, v) in itertools.pairwise(corners)
    ]
    return stage.scenery(np.vstack([floor, *walls]))


def traffic(model: Model, count: int, is_driven: bool) -> Scene:
    """Cars that go at 5 to 15 m/s and steer gently, a second after they set off."""
    random = np.random.default_rng(0)
    scene = Scene(ground=True)
    cars = scene.add_many(model, *stage.on_plane(count, COVER))
    scene.resolve()
    speeds, steerings = random.uniform(5, 15, count), random.uniform(-8, 8, count)
    spins = speeds * np.tan(np.radians(steerings)) / stage.AXIS
    scene.set_velocities(rotated(scene.rotations, (0, 0, 1)) * speeds[:, None], np.outer(spins, (0, 1, 0)))
    scene.add(yard(stage.side_for(count, COVER), 0.1 if is_driven else 0), static=True)
    if is_driven:
        for car, speed, steering in zip(cars, speeds, steerings):
            car.drive(speed, steering)
    for _ in range(60):
        scene.step(DT)
    return scene


def run(count: int = 1_000) -> None:
    rows = []
    with on_threads(1):
        for name, fit in {"1 capsule": {}, "1 box": {"shapes": "box"}}.items():
            model = ModelLoader(**fit).load_model_standard("builtin:sedan.obj")
            steps = [partial(traffic(model, count, is_driven).step, DT) for is_driven in (False, True)]
            level, sloping = map(median, zip(*([seconds(step) for step in steps] for _ in range(100))))
            rows.append([name, milliseconds(level), milliseconds(sloping, level)])
    print_table(f"A step of {count:,} cars, in ms", ("fit", "undriven, level", "driven, sloping"), rows)
