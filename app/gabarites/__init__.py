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
    from gabarites.loading.model import Model, Scenery
    from gabarites.loading.model_loader import ModelLoader
    from gabarites.runs.run import Run
    from gabarites.scene.scene import Scene
    from gabarites.scene.subject import SceneSubj
    from gabarites.the_app import TheApp

__version__ = "0.3.0"

__all__ = [
    "Box",
    "Capsule",
    "Gabarites",
    "GabaritesError",
    "Hull",
    "Model",
    "ModelLoader",
    "Run",
    "Scene",
    "SceneSubj",
    "Scenery",
    "TheApp",
    "circle_hits_rectangle",
    "segment_distance",
]

# Imported on first use, so that `gabarites --help` does not wait for numba.
_HOMES = {
    "Box": "geometry.pieces",
    "Capsule": "geometry.pieces",
    "Hull": "geometry.pieces",
    "Gabarites": "geometry.gabarites",
    "GabaritesError": "errors",
    "Model": "loading.model",
    "ModelLoader": "loading.model_loader",
    "Scenery": "loading.model",
    "Run": "runs.run",
    "Scene": "scene.scene",
    "SceneSubj": "scene.subject",
    "TheApp": "the_app",
    "circle_hits_rectangle": "geometry.distances",
    "segment_distance": "geometry.distances",
}


def __getattr__(name: str) -> Any:
    """Import a public name from the module that defines it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'gabarites' has no attribute {name!r}")
    return getattr(import_module(f"gabarites.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
