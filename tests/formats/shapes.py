"""Measures the collision shapes and the mesh that a reader gives."""

import numpy as np

from gabarites.geometry.pieces import core_of

DIRECTIONS = np.random.default_rng(0).normal(size=(40, 3))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def reach(points, radius=0):
    """Return how far points, grown by a radius, reach in each of many directions: their support function."""
    return (points @ DIRECTIONS.T).max(axis=0) + radius


def reaches(source):
    return {shape.name: reach(*core_of(shape.piece)) for shape in source.collision_shapes}


def bounds(points, radius=0):
    return (np.array([points.min(axis=0) - radius, points.max(axis=0) + radius]).round(4) + 0.0).tolist()


def shape_bounds(source):
    return {shape.name: bounds(*core_of(shape.piece)) for shape in source.collision_shapes}


def part_bounds(source):
    mesh = source.mesh
    return {
        name: bounds(mesh.vertices[mesh.faces[mesh.face_parts == number].ravel()])
        for number, name in enumerate(mesh.part_names)
    }


def kinds(source):
    return {shape.name: type(shape.piece).__name__ for shape in source.collision_shapes}


def spaced(values):
    return " ".join(map(repr, np.ravel(values).tolist()))


def write(folder, files):
    """Write files by their paths, and return the first."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder / next(iter(files))


TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
