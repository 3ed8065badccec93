"""Simple vehicles as {part: (vertices, polygons)}, Y up and facing +Z, and a plain OBJ writer."""

import numpy as np

from gabarites.loading.wheels.parts import BODY


def prism(outline, left, right, narrowing=0.0):
    """A side outline of (z, y) points, drawn out along X and leaning in by `narrowing` a metre of height."""
    count = len(outline)
    vertices = [(x * (1 - narrowing * y), y, z) for x in (left, right) for z, y in outline]
    walls = [[i, i + count, (i + 1) % count + count, (i + 1) % count] for i in range(count)]
    ends = [list(range(count)), list(range(2 * count - 1, count - 1, -1))]
    return np.array(vertices, float).round(6), walls + ends


def box(low, high):
    (left, bottom, back), (right, top, front) = low, high
    return prism([(back, bottom), (front, bottom), (front, top), (back, top)], left, right)


def wheel(x, z, radius, width=0.25):
    angles = np.arange(16) * np.pi / 8
    rim = np.column_stack([z + radius * np.sin(angles), radius - radius * np.cos(angles)])
    return prism(rim, x - width / 2, x + width / 2)


def wheels(half_track, *axles):
    places = [(side * half_track, z, radius) for z, radius in axles for side in (-1, 1)]
    return {f"wheel{number}": wheel(*place) for number, place in enumerate(places)}


_SALOON = [
    (-2.2, 0.2),
    (2.2, 0.2),
    (2.2, 0.65),
    (1.1, 0.85),
    (0.3, 1.4),
    (-1.1, 1.4),
    (-1.5, 1),
    (-2.2, 0.95),
]
_BUS = [(-5, 0.3), (5, 0.3), (5, 2.4), (4.6, 4.3), (-5, 4.3)]
_CAB = [(2, 0.6), (4, 0.6), (4, 1.8), (3.6, 2.7), (2, 2.7)]
_FRAME = [(-0.9, 0.75), (-0.2, 0.3), (0.3, 0.3), (0.75, 0.8), (0.45, 1.15), (-0.1, 0.8)]

CAR = {"body": prism(_SALOON, -0.9, 0.9, 0.12), **wheels(0.8, (1.4, 0.33), (-1.3, 0.33))}
VEHICLES = {
    "car": CAR,
    "wheelless": {"body": CAR["body"]},
    "double_decker": {"body": prism(_BUS, -1.25, 1.25), **wheels(1.1, (3.4, 0.5), (-2.6, 0.5))},
    "lorry": {
        "cab": prism(_CAB, -1.1, 1.1),
        "load": box((-1.25, 1.1, -4), (1.25, 3.6, 1.9)),
        "chassis": box((-0.5, 0.6, -3.9), (0.5, 1.1, 2)),
        **wheels(1.05, (3, 0.5), (-1.5, 0.5), (-2.6, 0.5)),
    },
    "tractor": {
        "engine": box((-0.4, 0.6, -0.8), (0.4, 1.4, 1.8)),
        "cab": box((-0.6, 1.0, -1.2), (0.6, 2.6, 0.1)),
        "pipe": box((0.3, 1.4, 0.9), (0.4, 2.5, 1.0)),
        **wheels(0.9, (1.3, 0.45), (-0.7, 0.85)),
    },
    "motorcycle": {
        "frame": prism(_FRAME, -0.15, 0.15),
        "bars": box((-0.38, 1.1, 0.4), (0.38, 1.14, 0.44)),
        "wheel0": wheel(0, 0.75, 0.32, 0.1),
        "wheel1": wheel(0, -0.7, 0.32, 0.14),
    },
    "tank": {
        "hull": prism([(-2.6, 0), (2.4, 0), (3.3, 0.9), (2.4, 1.4), (-3.2, 1.4), (-3.2, 0.7)], -1.7, 1.7),
        "turret": box((-1, 1.4, -1.4), (1, 2.3, 1.1)),
        "gun": box((-0.08, 1.8, 1.1), (0.08, 1.96, 5.5)),
    },
}


def write_obj(path, parts, move=lambda vertices: vertices):
    lines, before = [], 1
    for name, (vertices, polygons) in parts.items():
        lines += [f"o {name}", *("v {!r} {!r} {!r}".format(*row) for row in move(vertices).tolist())]
        lines += ["f " + " ".join(str(before + corner) for corner in polygon) for polygon in polygons]
        before += len(vertices)
    path.write_text("\n".join(lines) + "\n")
    return path


def body_and_wheels(mesh):
    """The draw jobs of a loaded mesh's body, and those of each of its wheels."""
    body, *own = (mesh.only(mesh.parts.owners == owner).jobs for owner in (BODY, *range(len(mesh.wheels))))
    return body, tuple(own)
