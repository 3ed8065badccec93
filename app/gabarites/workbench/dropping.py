"""Drops cars at random on a table that has room for them all."""

from collections.abc import Sequence

import numpy as np

from gabarites.geometry.transforms import yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.loading.model import Model
from gabarites.scene.edits import paint_from
from gabarites.scene.io.library import is_built_in
from gabarites.scene.scene import Scene
from gabarites.scene.subject import SceneSubj
from gabarites.wording import UniqueNames

_PAINTS = "c8232c 1f5fbf f2b705 f4f4f0 e8701a 2c3540 6fb7e0 6b3fa0 1d7a55 b9bec6 8c1c3c a9c93a"
_COVER = 0.36  # the share of the table that the cars' capsules cover: enough for a few to overlap
_TABLE_SHAPE = 1.1  # its width over its depth
_LEAST_DEPTH = 1.3  # lengths of the longest car
_EDGE_MARGIN = 0.25  # of the mean length, besides a car's own


def paints_for(count: int, random: np.random.Generator) -> Floats:
    """Return this many sRGB paints in a random order, of which none comes again until all are used."""
    palette = np.array([list(bytes.fromhex(paint)) for paint in _PAINTS.split()]) / 255
    rounds = np.tile(np.arange(len(palette)), (count // len(palette) + 1, 1))
    return palette.round(3)[random.permuted(rounds, axis=1).ravel()[:count]]


def drop(models: Sequence[Model], count: int, random: np.random.Generator) -> Scene:
    """Return a scene of this many cars, taken from the models in turn, at random poses on a table."""
    which = np.arange(count) % len(models)
    capsules = [model.gabarites.axis for model in models]
    widths = np.array([2 * capsule.radius for capsule in capsules])[which]
    lengths = np.array([np.linalg.norm(capsule.b - capsule.a) for capsule in capsules])[which] + widths
    depth = np.ceil(max(np.sqrt(widths @ lengths / _COVER / _TABLE_SHAPE), _LEAST_DEPTH * lengths.max()))
    scene = Scene(table=(np.ceil(depth * _TABLE_SHAPE), depth))
    # Kept back from the edges, so that a few cars land on each other and none hangs over.
    table_size = np.array([depth * _TABLE_SHAPE, 0, depth])
    room = np.maximum(table_size - lengths[:, None] - _EDGE_MARGIN * lengths.mean(), 0)
    positions = random.uniform(-0.5, 0.5, (count, 3)) * room + 0.0  # never -0.0
    rotations = yaw_rotations(random.uniform(0, 360, count))
    paints = paints_for(count, random)
    for index, model in enumerate(models):
        rows = which == index
        first = len(scene)
        for subject in scene.add_many(model, positions[rows], rotations[rows]):
            subject.name = model.name
        unpainted = 0 if is_built_in(model) else 1  # the first of someone's own cars keeps its own paint
        paint_from(scene, first + unpainted, paints[rows][unpainted:])
    number_namesakes(scene.subjects)
    return scene


def number_namesakes(subjects: Sequence[SceneSubj]) -> None:
    """Number the subjects that share a name, as in sedan, sedan-2, sedan-3. The first keeps its name."""
    names = UniqueNames(subject.name for subject in subjects)
    seen = set()
    for subject in subjects:
        if subject.name in seen:
            subject.name = names.like(subject.name)
        seen.add(subject.name)
