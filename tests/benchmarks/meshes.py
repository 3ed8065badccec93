"""Exact queries beside FCL and Coal, poses beside Shapely, rays beside Embree, sweeps, and large meshes."""

import tracemalloc
from pathlib import Path

import coal
import fcl
import numpy as np
import shapely
from embreex import mesh_construction, rtcore_scene
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import oracles
import stage
from benchmarks.timing import interleaved, milliseconds, on_threads, print_table, seconds
from gabarites import Gabarites, ModelLoader, Scene

PUBLIC = Path(__file__).resolve().parents[3] / "shared/cars"
CARS = "kenney-car-kit/sedan.obj", "gazebo/prius_hybrid/meshes/Hybrid.obj", "chrono-audi/audi_chassis.obj"


def coal_mesh(triangles):
    tree = coal.BVHModelOBBRSS()
    tree.beginModel(len(triangles), 3 * len(triangles))
    tree.addVertices(triangles.reshape(-1, 3))
    tree.addTriangles(np.arange(3 * len(triangles)).reshape(-1, 3))
    tree.endModel()
    return tree


def coal_poses(positions, rotations):
    return list(map(coal.Transform3s, Rotation.from_quat(rotations).as_matrix(), positions))


def car_row(path):
    """The peers are given the near pairs and their placed objects for nothing."""
    model = ModelLoader(length=4.5).load_model_standard(path)
    triangles, poses, trials = stage.triangles_of(model), stage.on_plane(1000), stage.on_plane(300, 23, 1)
    crowd, alone = stage.scene_of(model, poses), Scene()
    alone.add(model)
    near = cKDTree(poses[0]).query_pairs(2 * np.linalg.norm(triangles[..., ::2], axis=-1).max())
    fcl_tree, coal_tree, origin = oracles.fcl_mesh(triangles), coal_mesh(triangles), coal.Transform3s()
    bodies, others = (
        [oracles.fcl_placed(fcl_tree, *pose) for pose in zip(*each)] for each in (poses, trials)
    )
    frames, other_frames, centre = coal_poses(*poses), coal_poses(*trials), oracles.fcl_placed(fcl_tree)
    touching, apart = coal.CollisionRequest(), coal.DistanceRequest()
    touch = {
        "ours": lambda: len(crowd.check_collisions(exact=True)),
        "fcl": lambda: sum(fcl.collide(bodies[i], bodies[j]) for i, j in near),
        "coal": lambda: sum(
            coal.collide(coal_tree, frames[i], coal_tree, frames[j], touching, coal.CollisionResult())
            for i, j in near
        ),
    }
    distance = {
        "ours": lambda: alone.clearance(model, *trials, exact=True).distance,
        "fcl": lambda: [oracles.fcl_gap(centre, other) for other in others],
        "coal": lambda: [
            max(coal.distance(coal_tree, origin, coal_tree, frame, apart, coal.DistanceResult()), 0)
            for frame in other_frames
        ],
    }
    row = [model.name, f"{len(triangles):,}"]
    for jobs in (touch, distance):
        for peer in ("fcl", "coal"):
            np.testing.assert_allclose(jobs["ours"](), jobs[peer](), atol=1e-6, rtol=0)
        times = interleaved(jobs)
        row += [
            milliseconds(times["ours"]),
            *(milliseconds(times[peer], times["ours"]) for peer in ("fcl", "coal")),
        ]
    return row


def polygon_row(count):
    random, scene, plan = np.random.default_rng(0), Scene(), np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])
    positions, rotations = stage.on_plane(10_000, 700 / count)
    angles = (np.arange(7) + random.random((count, 7))) * 2 * np.pi / 7
    outlines = np.stack([np.cos(angles), np.sin(angles)], axis=-1) * random.uniform(1, 2.5, (count, 7, 1))
    outlines += positions[random.integers(10_000, size=count), None, ::2]
    for outline in outlines:
        scene.add(Gabarites.from_polygon(outline, 1.5), static=True)
    car, obstacles = (
        Gabarites.from_box((1.9, 1.5, 4.7), center=(0, 0.75, 0)),
        shapely.STRtree(shapely.polygons(outlines)),
    )
    corners = plan * (0.95, 2.35) @ Rotation.from_quat(rotations).as_matrix()[:, ::2, ::2].transpose(0, 2, 1)
    jobs = {
        "ours": lambda: scene.clearance(car, positions, rotations).distance,
        "shapely": lambda: obstacles.query_nearest(
            shapely.polygons(corners + positions[:, None, ::2]), return_distance=True, all_matches=False
        )[1],
    }
    np.testing.assert_allclose(jobs["ours"](), jobs["shapely"](), atol=1e-6, rtol=0)
    times = interleaved(jobs)
    return count, milliseconds(times["ours"]), milliseconds(times["shapely"], times["ours"])


def pebble(triangles):
    """The size of a car, with bumps. Every count of triangles gives the same shape."""
    side = round(np.sqrt(triangles / 2))
    around, up, _ = stage.sheet((0, 0, 0), (2 * np.pi, 0, 0), (0, np.pi, 0), (side, side)).reshape(-1, 3).T
    ball = np.column_stack([np.sin(up) * np.cos(around), np.cos(up), np.sin(up) * np.sin(around)])
    return ball * (0.9, 0.7, 2.2) * (1 + 0.08 * np.sin(5 * ball).prod(axis=1, keepdims=True))


def large_rows():
    """As scenery, which loads with no fit."""
    trials, jobs, rows = stage.on_plane(300, 23, 1), {}, []
    origins = Rotation.random(10_000, random_state=0).apply((6, 0, 0))
    for count in (100_000, 1_000_000):
        place, scene = stage.scenery(pebble(count)), Scene()
        tracemalloc.start()
        building = seconds(lambda place=place: place.mesh.bvh)
        kept = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        scene.add(place, static=True)
        triangles = stage.triangles_of(place)
        rows.append([f"{len(triangles):,}", f"{building:.2f}", f"{kept / len(triangles):.0f}"])
        rows[-1].append(f"{seconds(lambda triangles=triangles: oracles.fcl_mesh(triangles)):.2f}")
        jobs[count, "touch"] = lambda scene=scene, place=place: scene.clearance(place, *trials, 0.0)
        jobs[count, "distance"] = lambda scene=scene, place=place: scene.clearance(place, *trials)
        jobs[count, "rays"] = lambda scene=scene: scene.cast_rays(origins, -origins)
    for job in jobs.values():
        job()
    times = interleaved(jobs)
    for query in ("touch", "distance", "rays"):
        rows[0].append(milliseconds(times[100_000, query]))
        rows[1].append(milliseconds(times[1_000_000, query], times[100_000, query]))
    return rows


def ray_row(path):
    """Embree works in single precision, and gives only the distance."""
    model = ModelLoader(length=4.5).load_model_standard(path)
    triangles = stage.triangles_of(model)
    scene = Scene()
    scene.add(model)
    peer = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(peer, triangles.astype("f4"))
    random = np.random.default_rng(0)
    low, high = triangles.min((0, 1)), triangles.max((0, 1))
    origins = random.uniform(low - 1, high + 1, (100_000, 3))
    directions = random.uniform(low, high, origins.shape) - origins
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    singles = origins.astype("f4"), directions.astype("f4")
    jobs = {
        "ours": lambda: scene.cast_rays(origins, directions, exact=True).distance,
        "Embree": lambda: peer.run(*singles, query="DISTANCE"),
    }
    answers = [np.minimum(job(), 1e3) for job in jobs.values()]
    assert np.isclose(*answers, atol=1e-3).mean() > 0.999
    times = interleaved(jobs)
    ours = times["ours"]
    return [model.name, f"{len(triangles):,}", milliseconds(ours), milliseconds(times["Embree"], ours)]


def single_query_rows():
    car = stage.car()
    scene = stage.scene_of(car, stage.on_plane(10_000))
    path = np.linspace((-200, 3, -200), (200, 3, 200), 1000)

    def move_and_cast():
        scene.subjects[0].yaw += 1
        scene.cast_ray((0, 1, 0), (1, 0, 0))

    jobs = {
        "check_collisions": scene.check_collisions,
        "One clearance": lambda: scene.clearance(car, (0, 0, 0)),
        "One ray": lambda: scene.cast_rays((0, 1, 0), (1, 0, 0)),
        "One ray after a move": move_and_cast,
        "Clearance at 1,000 poses": lambda: scene.clearance(car, path),
        "A sweep through them": lambda: scene.sweep(car, path),
    }
    for job in jobs.values():
        job()
    times = interleaved(jobs)
    return [[name, milliseconds(time, times["check_collisions"])] for name, time in times.items()]


def run():
    paths = ["builtin:sedan.obj", *(PUBLIC / name for name in CARS if (PUBLIC / name).exists())]
    with on_threads(1):
        heads = "Car", "Triangles", "Touch, ms", "FCL", "Coal", "Distance, ms", "FCL", "Coal"
        print_table("1,000 cars touch; 300 poses are measured", heads, list(map(car_row, paths)))
        print_table("10,000 poses", ("Polygons", "Ours, ms", "Shapely"), list(map(polygon_row, (10, 100))))
        print_table("100,000 rays", ("Car", "Triangles", "Ours, ms", "Embree"), list(map(ray_row, paths)))
        print_table("Among 10,000 cars", ("Query", "ms"), single_query_rows())
        heads = "Triangles", "Tree, s", "Bytes each", "FCL's tree, s", "Touch, ms", "Distance, ms", "Rays, ms"
        print_table("Large meshes", heads, large_rows())
