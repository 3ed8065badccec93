"""Slow, plain answers that share no code and no method with the kernels."""

from itertools import product

import fcl
import numpy as np
from scipy.optimize import lsq_linear
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from gabarites import Box, Capsule, Gabarites, Hull, Scene

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def capsule_rows(shape):
    """A row of a, b and radius for each of a shape's capsules."""
    return np.reshape([np.hstack(capsule) for capsule in shape.capsules], (-1, 7))


def least_along(start, end, distance_of):
    """Of a convex function along each segment, by ternary search."""
    low, high = np.zeros((len(start), 1)), np.ones((len(start), 1))
    for _ in range(80):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        rises = (distance_of(start + left * (end - start)) < distance_of(start + right * (end - start)))[
            :, None
        ]
        low, high = np.where(rises, low, left), np.where(rises, right, high)
    return distance_of(start + low * (end - start))


def to_segment(points, a, b):
    run = b - a
    share = ((points - a) * run).sum(-1) / np.maximum((run * run).sum(-1), 1e-300)
    return np.linalg.norm(points - a - share.clip(0, 1)[..., None] * run, axis=-1)


def to_box(points, box):
    outside = np.abs((points - box.center) @ box.axes.T) - box.size / 2
    return np.linalg.norm(outside.clip(min=0), axis=-1)


def to_shape(points, shape):
    """Zero or less inside."""
    if not len(capsule_rows(shape)):
        return to_box(points, shape.box)
    return np.min([to_segment(points, a, b) - radius for a, b, radius in shape.capsules], axis=0)


def segment_distances(a0, a1, b0, b1):
    return least_along(a1 * 0, a1 - a0, lambda points: to_segment(points, b0 - a0, b1 - a0))


def capsule_clearances(first, second):
    """Of rows of a, b and radius."""
    distances = segment_distances(first[:, :3], first[:, 3:6], second[:, :3], second[:, 3:6])
    return distances - first[:, 6] - second[:, 6]


def world_capsules(scene):
    """All capsules, and the subject that owns each."""
    rows, owners = [], []
    for index, subject in enumerate(scene.subjects):
        own = capsule_rows(subject.gabarites_on_load)
        ends = Rotation.from_quat(subject.rotation).apply(own[:, :6].reshape(-1, 3).copy()) + subject.position
        rows.append(np.column_stack([ends.reshape(-1, 6), own[:, 6]]))
        owners += [index] * len(own)
    return np.concatenate(rows), np.array(owners)


def brute_force(scene, margin=0.0):
    """The depth of each pair of capsule sets within the margin, by trying them all."""
    capsules, owners = world_capsules(scene)
    middles = (capsules[:, :3] + capsules[:, 3:6]) / 2
    reach = np.linalg.norm(capsules[:, :3] - middles, axis=1) + capsules[:, 6]
    a, b = np.nonzero(owners[:, None] < owners)
    near = np.linalg.norm(middles[a] - middles[b], axis=1) <= reach[a] + reach[b] + margin + 1e-3
    a, b, depths = a[near], b[near], {}
    for i, j, gap in zip(
        owners[a].tolist(), owners[b].tolist(), capsule_clearances(capsules[a], capsules[b])
    ):
        if gap <= margin:
            depths[i, j] = max(depths.get((i, j), -np.inf), -gap)
    return dict(sorted(depths.items()))


def corners(box):
    return box.center + (CORNERS * box.size) @ box.axes


def penetration(first, second):
    """Of the hulls of two sets of points: how deep zero lies in their difference. Negative if apart."""
    return -ConvexHull((first[:, None] - second).reshape(-1, 3)).equations[:, 3].max()


def overhang(scene):
    """How far the furthest capsule reaches beyond the table."""
    capsules, _ = world_capsules(scene)
    reach = np.abs(capsules[:, :6].reshape(-1, 2, 3)[..., ::2]) + capsules[:, 6, None, None]
    return (reach - np.divide(scene.table, 2)).max()


def ball(radius):
    return Gabarites.from_capsules([((0, 0, 0), (0, 0, 0), radius)])


def random_capsules(random, count):
    return Gabarites.from_capsules(
        [(*random.uniform(-1.5, 1.5, (2, 3)), random.uniform(0.05, 0.6)) for _ in range(count)]
    )


def random_box(random):
    return Gabarites.from_box(random.uniform(0.2, 4, 3), center=random.uniform(-0.5, 0.5, 3))


def tossed(random, shapes, spread):
    scene = Scene()
    for shape in shapes:
        scene.add(shape, random.uniform(-spread, spread, 3), rotation=random.normal(size=4))
    return scene


def corners_and_radius(piece):
    if isinstance(piece, Capsule):
        return np.array([piece.a, piece.b]), piece.radius
    return (corners(piece) if isinstance(piece, Box) else piece.vertices), 0.0


def signed_distance(first, second):
    """Of the hulls of two sets of points: by least squares where they are apart, else by `penetration`."""
    difference = np.unique((first[:, None] - second).reshape(-1, 3).round(12), axis=0)
    weights = lsq_linear(
        np.vstack([difference.T, np.ones(len(difference))]), [0, 0, 0, 1], (0, np.inf), "bvls", 1e-14
    ).x
    distance = np.linalg.norm(weights @ difference / weights.sum())
    if distance > 1e-9 or np.linalg.matrix_rank(difference - difference[0], 1e-9) < 3:
        return distance
    return -penetration(first, second)


def piece_clearance(first, second):
    (a, a_radius), (b, b_radius) = corners_and_radius(first), corners_and_radius(second)
    return signed_distance(a, b) - a_radius - b_radius


def random_piece(random, kind, on_grid=False):
    """On a grid, faces lie flat on faces, and many pieces are flat, straight or a mere point."""
    if on_grid:
        points, size, axes = (
            random.integers(-1, 2, (random.integers(2, 9), 3)) / 1.0,
            random.integers(0, 4, 3),
            np.eye(3),
        )
    else:
        points, size = random.uniform(-1, 1, (random.integers(4, 33), 3)), random.uniform(0.1, 2.5, 3)
        axes = Rotation.random(random_state=random).as_matrix()
    if kind is Capsule:
        return Capsule(points[0], points[1], random.choice([0, 0.25, 0.5]))
    return Box(points[0] / 2, axes, size) if kind is Box else Hull(points)


def random_pieces(random, count):
    return Gabarites.from_pieces(
        [random_piece(random, random.choice([Capsule, Box, Hull])) for _ in range(count)]
    )


def fcl_mesh(triangles):
    tree = fcl.BVHModel()
    tree.beginModel(3 * len(triangles), len(triangles))
    tree.addSubModel(triangles.reshape(-1, 3), np.arange(3 * len(triangles)).reshape(-1, 3))
    tree.endModel()
    return tree


def fcl_placed(tree, position=(0, 0, 0), rotation=(0, 0, 0, 1)):
    return fcl.CollisionObject(
        tree, fcl.Transform(Rotation.from_quat(rotation).as_matrix(), np.array(position, float))
    )


def fcl_gap(first, second):
    return 0.0 if fcl.collide(first, second) else fcl.distance(first, second)


def ray_to_triangles(origin, direction, triangles):
    """By solving for the point of each."""
    a, b, c = triangles.swapaxes(0, 1)
    systems = np.stack([b - a, c - a, np.broadcast_to(-direction, a.shape)], axis=2)
    usable = np.abs(np.linalg.det(systems)) > 1e-14
    s, t, distance = np.linalg.solve(systems[usable], (origin - a)[usable, :, None])[..., 0].T
    return distance[(s >= 0) & (t >= 0) & (s + t <= 1) & (distance >= 0)].min(initial=np.inf)
