"""How long fits take once compiled and with no cache, beside trimesh's convex hull and oriented box."""

import resource
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import trimesh

from benchmarks.timing import seconds
from gabarites.assets import MODELS
from gabarites.fitting.error import ErrorGauge
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search.ladder import ladder
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.kernels.types import Floats
from gabarites.loading.model_loader import ModelLoader

SHARED_CARS = Path(__file__).resolve().parents[3] / "shared" / "cars"
MILLION = 1_000_000

Mesh = tuple[Floats, np.ndarray]


def _fit(enclose: bool, count: int, shapes: str = "capsule") -> Callable[[Mesh], object]:
    return lambda mesh: list(
        islice(ladder(unit_mesh(*mesh), Recipe("enclose" if enclose else "snug", shapes)), count)
    )


JOBS: dict[str, Callable[[Mesh], object]] = {
    "snug 8": _fit(False, 8),
    "mixed 8": _fit(False, 8, "mixed"),
    "hull 6": _fit(False, 6, "hull"),
    "enclose 1": _fit(True, 1),
    "enclose 8": _fit(True, 8),
    "gauge": lambda mesh: ErrorGauge(*mesh),
    "trimesh": lambda mesh: trimesh.bounds.oriented_bounds(trimesh.Trimesh(*mesh, process=False).convex_hull),
}


def _load(files: list[Path]) -> list[Mesh]:
    loader = ModelLoader(fit="classic")
    return [loader.load_model_standard(file).fitted_triangles for file in files]


def _subdivided(mesh: Mesh) -> Mesh:
    """Into a million triangles."""
    vertices, faces = mesh
    while len(faces) < MILLION:
        cut = np.arange(min(len(faces), (MILLION - len(faces) + 2) // 3))
        vertices, faces = trimesh.remesh.subdivide(vertices, faces, cut)
    return vertices, faces


def groups() -> Iterator[tuple[str, list[Mesh]]]:
    meshes = _load(sorted(MODELS.glob("*.obj")))
    yield "built-in cars", meshes
    if SHARED_CARS.is_dir():
        meshes = _load(
            sorted(file for kind in ("obj", "glb", "stl") for file in SHARED_CARS.rglob(f"*.{kind}"))
        )
        yield "shared vehicles", meshes
    yield "the largest, subdivided", [_subdivided(max(meshes, key=lambda mesh: len(mesh[1])))]


def run() -> None:
    box = trimesh.creation.box((2, 1, 4))
    for job in JOBS.values():
        job((box.vertices, box.faces))  # compiles
    print("Fitting: seconds, median / slowest.")
    print(f"{'meshes':28}{'most triangles':>15}" + "".join(f"{name:>15}" for name in JOBS))
    for name, meshes in groups():
        times = [[seconds(partial(job, mesh)) for mesh in meshes] for job in JOBS.values()]
        cells = "".join(f"{f'{np.median(column):.2f} / {max(column):.2f}':>15}" for column in times)
        print(
            f"{f'{name} ({len(meshes)})':28}{max(len(faces) for _, faces in meshes):15,}{cells}", flush=True
        )
    print(f"Peak memory of the whole run: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
