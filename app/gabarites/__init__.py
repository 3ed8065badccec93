"""Fit capsules to car models, collide them exactly, and see why they touch.

The names in `__all__` are the public API. Every submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gabarites.errors import GabaritesError
    from gabarites.geometry.distances import circle_hits_rectangle, segment_distance
    from gabarites.geometry.gabarites import Gabarites
    from gabarites.geometry.pieces import Box, Capsule, Hull
    from gabarites.loading.draw_jobs import DrawJob
    from gabarites.loading.model import Model, Scenery
    from gabarites.loading.model_loader import ModelLoader
    from gabarites.runs.encounters import Encounter
    from gabarites.runs.run import Run
    from gabarites.scene.contacts import Contacts
    from gabarites.scene.queries.results import Closest, Found, RayHit, Resolution, StepEvents, Stood, Swept
    from gabarites.scene.scene import Scene
    from gabarites.scene.subject import SceneSubj
    from gabarites.the_app import TheApp
    from gabarites.vehicle.wheels import Wheel

__version__ = "0.4.0"

__all__ = [
    "Box",
    "Capsule",
    "Closest",
    "Contacts",
    "DrawJob",
    "Encounter",
    "Found",
    "Gabarites",
    "GabaritesError",
    "Hull",
    "Model",
    "ModelLoader",
    "RayHit",
    "Resolution",
    "Run",
    "Scene",
    "SceneSubj",
    "Scenery",
    "StepEvents",
    "Stood",
    "Swept",
    "TheApp",
    "Wheel",
    "circle_hits_rectangle",
    "segment_distance",
]

# Imported on first use, so that `gabarites --help` does not wait for numba.
_MODULES = {
    "errors": "GabaritesError",
    "geometry.distances": "circle_hits_rectangle segment_distance",
    "geometry.gabarites": "Gabarites",
    "geometry.pieces": "Box Capsule Hull",
    "loading.draw_jobs": "DrawJob",
    "loading.model": "Model Scenery",
    "loading.model_loader": "ModelLoader",
    "runs.encounters": "Encounter",
    "runs.run": "Run",
    "scene.contacts": "Contacts",
    "scene.queries.results": "Closest Found RayHit Resolution StepEvents Stood Swept",
    "scene.scene": "Scene",
    "scene.subject": "SceneSubj",
    "the_app": "TheApp",
    "vehicle.wheels": "Wheel",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    """Import a public name from the module that defines it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gabarites' has no attribute {name!r}")
    return getattr(import_module(f"gabarites.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
