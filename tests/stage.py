"""The scenes that tests and benchmarks share."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from gabarites import Capsule, Gabarites, ModelLoader, Scene

AXIS, RADIUS = 2.7, 0.9
FOOTPRINT = AXIS * 2 * RADIUS + np.pi * RADIUS**2


def car(capsules=1, scale=1.0):
    """4.5 m long and 1.8 m wide. Eight capsules make two sills, a spine, two bumpers and a cabin."""
    if capsules == 1:
        rows = [((0, RADIUS, -AXIS / 2), (0, RADIUS, AXIS / 2), RADIUS)]
    else:
        rows = [((x, 0.45, -1.6), (x, 0.45, 1.6), 0.45) for x in (-0.45, 0.45)]
        rows += [((x, 1.0, -0.9), (x, 1.0, 0.5), 0.42) for x in (-0.35, 0.35)]
        rows += [((-0.5, 0.5, z), (0.5, 0.5, z), 0.35) for z in (-1.9, 1.9)]
        rows += [((0, 0.6, -1.7), (0, 0.6, 1.7), 0.45), ((-0.3, 1.0, -1.1), (0.3, 1.0, -1.1), 0.35)]
    return Gabarites.from_capsules(
        [(np.multiply(a, scale), np.multiply(b, scale), r * scale) for a, b, r in rows]
    )


def side_for(count, cover):
    return float(np.sqrt(count * FOOTPRINT / cover))


def headings(angles):
    return Rotation.from_rotvec(np.outer(angles, [0, 1, 0])).as_quat()


def on_plane(count, cover=0.3, seed=0):
    random = np.random.default_rng(seed)
    positions = random.uniform(-0.5, 0.5, (count, 3)) * side_for(count, cover) * [1, 0, 1]
    return positions, headings(random.uniform(0, 2 * np.pi, count))


def in_space(count, seed=0):
    """As many contacts a car as on the plane, near enough."""
    random = np.random.default_rng(seed)
    positions = random.uniform(-0.5, 0.5, (count, 3)) * (count * 75) ** (1 / 3)
    return positions, Rotation.random(count, random_state=seed).as_quat()


def scene_of(shape, poses, table=None):
    scene = Scene(table)
    scene.add_many(shape, *poses)
    return scene


def crowd(count, cover, capsules=1, seed=0):
    side = side_for(count, cover)
    return scene_of(car(capsules), on_plane(count, cover, seed), (side, side))


def hard_scenes(count):
    positions, rotations = on_plane(count)
    bicycles = scene_of(car(scale=0.3), (positions[1:] * 0.3, rotations[1:]))
    bicycles.add(car(scale=3))
    obstacle = scene_of(car(), (positions[1:], rotations[1:]))
    obstacle.add(Gabarites.from_box((2000, 10, 2000)), (1000 + 0.4 * side_for(count, 0.3), 0, 0), static=True)
    outlier = scene_of(car(), (positions[1:], rotations[1:]))
    outlier.add(car(), (1e6, 0, 1e6))
    queue = np.outer(np.arange(count) * 4.4, [np.sqrt(0.5), 0, np.sqrt(0.5)])
    return {
        "a bus among bicycles": bicycles,
        "one huge obstacle": obstacle,
        "one car 1,000 km away": outlier,
        "a long thin queue": scene_of(car(), (queue, headings(np.full(count, np.pi / 4)))),
        "all on one spot": scene_of(car(), (positions * 0, rotations)),
    }


def capsules_of(rows):
    return [Capsule(row[:3], row[3:6], row[6]) for row in np.array(rows, float)]


def soup(triangles):
    corners = np.reshape(triangles, (-1, 3))
    return trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3), process=False)


def scenery(triangles):
    return ModelLoader().load_scenery(soup(triangles))


def model_of(mesh, **fit):
    return ModelLoader(up="y", forward="z", units="m", **fit).load_model_standard(mesh)


def triangles_of(model):
    return np.concatenate([job.vertices[job.faces] for job in model.draw_jobs])


def sheet(start, across, up, tiles=(1, 1)):
    """A parallelogram of triangles."""
    u, v = np.divide(across, tiles[0]), np.divide(up, tiles[1])
    corners = np.add(start, np.array(list(np.ndindex(*tiles))) @ [u, v])
    return (corners[:, None] + [0 * u, u, u + v, 0 * u, u + v, v]).reshape(-1, 3, 3)
