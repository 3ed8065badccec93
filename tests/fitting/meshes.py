"""Meshes to fit, and slow, plain ways to check a fit."""

import numpy as np
import trimesh


def standing(*parts):
    """One mesh of these parts, on the ground and centred."""
    mesh = trimesh.util.concatenate(parts)
    low, high = mesh.bounds
    return np.array(mesh.vertices) - [(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2], np.array(
        mesh.faces
    )


def block(size, centre=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(centre)


def wheel(x, y, z):
    return trimesh.creation.cylinder(0.35, segment=[(x - 0.12, y, z), (x + 0.12, y, z)], sections=16)


def car(*extras):
    """4.4 m long, of a few large triangles: its vertices say little about its surface."""
    wheels = [wheel(x, 0.35, z) for x in (-0.8, 0.8) for z in (-1.3, 1.4)]
    body, cabin = block((1.7, 0.6, 4.4), (0, 0.6, 0)), block((1.4, 0.55, 2.1), (0, 1.17, -0.4))
    return standing(body, cabin, *wheels, *extras)


def triangle(*corners):
    return np.array(corners, float), np.array([[0, 1, 2]])


def points_on(vertices, faces, per_triangle=400):
    """The corners, and random points on the edges and inside of every triangle."""
    weights = np.random.default_rng(0).dirichlet([1, 1, 1], per_triangle)
    weights[::4][np.arange(per_triangle // 4), np.arange(per_triangle // 4) % 3] = 0
    weights = np.vstack([np.eye(3), weights / weights.sum(axis=1, keepdims=True)])
    return (weights @ vertices[faces]).reshape(-1, 3)


def outside(capsules, points):
    """How far each point is from the capsules; negative inside."""
    distances = []
    for row in capsules:
        offsets, axis = points - row[:3], row[3:6] - row[:3]
        along = np.clip(offsets @ axis / max(axis @ axis, 1e-300), 0, 1)
        distances.append(np.linalg.norm(offsets - along[:, None] * axis, axis=1) - row[6])
    return np.min(distances, axis=0)


def asymmetry(capsules, plane=0.0):
    """How far the capsules are from being their own mirror image about x = plane."""
    images = capsules * [-1, 1, 1, -1, 1, 1, 1] + [2 * plane, 0, 0, 2 * plane, 0, 0, 0]
    images = np.vstack([images, images[:, [3, 4, 5, 0, 1, 2, 6]]])
    return np.abs(capsules[:, None] - images).max(axis=2).min(axis=1).max()
