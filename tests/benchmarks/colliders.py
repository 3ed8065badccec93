"""How truly each kind of collider touches, beside one convex hull and V-HACD."""

from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import numpy as np
import trimesh

from benchmarks.fitting import groups
from benchmarks.timing import print_table
from gabarites import Gabarites, Hull
from gabarites.fitting.approaches import OBSTACLES
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.fit import fit_gabarites

FITS = [
    ("enclose", 1, "capsule"),
    ("enclose", 8, "capsule"),
    *(("snug", 8, shapes) for shapes in ("capsule", "mixed", "hull")),
    ("snug", 6, "hull"),
]
FIGURES = "mean", *OBSTACLES, "stick_out"


def _errors(mesh):
    gauge, parts = ErrorGauge(*mesh), trimesh.Trimesh(*mesh).convex_decomposition(maxConvexHulls=8)
    vhacd = Gabarites.from_pieces(Hull(part.vertices) for part in parts)
    errors = [
        gauge.box,
        gauge.hull,
        *map(gauge.measure, [vhacd, *(fit_gabarites(*mesh, *fit) for fit in FITS)]),
    ]
    return (
        100
        * np.array([[getattr(error, name) for name in FIGURES] for error in errors])
        / np.ptp(mesh[0], axis=0).max()
    )


def run() -> None:
    *_, (name, meshes) = (group for group in islice(groups(), 2) if len(group[1]) > 1)
    with ProcessPoolExecutor() as pool:
        means = np.mean(list(pool.map(_errors, meshes)), axis=0)
    names = [
        "oriented box",
        "one hull",
        "V-HACD 8",
        *(f"{fit} {count} {shapes}" for fit, count, shapes in FITS),
    ]
    rows = [[title, *(f"{figure:.2f}" for figure in row)] for title, row in zip(names, means)]
    print_table(
        f"Mean error of {len(meshes)} {name}, in percent of a length",
        ("collider", "cars", *FIGURES[1:]),
        rows,
    )
