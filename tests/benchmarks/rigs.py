"""A step of driven rigs, beside one of twice as many driven cars, in CPU time."""

import time
from statistics import median

import numpy as np

import lorries
import stage
from benchmarks.driving import DT, yard
from benchmarks.timing import milliseconds, on_threads, print_table
from gabarites import Scene

COVER = 0.02  # of the floor, by as many small cars: the lorries cover about 5%


def traffic(kind: str, bodies: int, has_hills: bool) -> Scene:
    """Vehicles that go at 5 to 15 m/s and steer gently, a second after they set off."""
    random = np.random.default_rng(0)
    scene = Scene(ground=True)
    positions, _ = stage.on_plane(bodies, COVER)
    leaders = []
    for position in positions[:: 1 if kind == "cars" else 2]:
        yaw = random.uniform(0, 360)
        if kind == "hitched":
            leaders.append(lorries.coupled(scene, position, yaw)[0])
        else:
            leaders.append(scene.add(lorries.model("tractor" if kind == "cars" else "lorry"), position, yaw))
    scene.resolve()
    if has_hills:
        scene.add(yard(stage.side_for(bodies, COVER) + 40, 0.05), static=True)
        for leader in leaders:
            stood = scene.stand(lorries.model("tractor"), leader.position, leader.yaw)
            leader.position, leader.rotation = stood.positions[0], stood.rotations[0]
    for leader in leaders:
        leader.drive(random.uniform(5, 15), random.uniform(-8, 8))
    for _ in range(60):
        scene.step(DT)
    return scene


def cpu_seconds(scene: Scene) -> float:
    start = time.thread_time()
    scene.step(DT)
    return time.thread_time() - start


def run(count: int = 500) -> None:
    rows = []
    with on_threads(1):
        for has_hills in False, True:
            scenes = [traffic(kind, 2 * count, has_hills) for kind in ("cars", "hitched", "jointed")]
            cars, *rigs = map(median, zip(*([cpu_seconds(scene) for scene in scenes] for _ in range(200))))
            times = [milliseconds(each, cars) for each in rigs]
            rows.append(["hills" if has_hills else "level", milliseconds(cars), *times])
    heads = "floor", f"{2 * count:,} cars", f"{count} hitched rigs", f"{count} jointed lorries"
    print_table("A step of driven vehicles, in ms of CPU time", heads, rows)
