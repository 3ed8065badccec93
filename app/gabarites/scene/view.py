"""A scene as those who draw it need it: all subjects at once, and read only."""

from typing import NamedTuple

import numpy as np

from gabarites.collision.tables import (
    CORE,
    FIRST_PIECE,
    MASK,
    PIECE_COUNT,
    RADIUS,
    RUN,
    SEGMENT,
    START,
    has_walls,
)
from gabarites.errors import GabaritesError
from gabarites.geometry.pieces import corners_of
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.loading.model import Model, is_scenery
from gabarites.scene.forms import Form, ShapeSource, gabarites_of
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.subject import SceneSubj

_MOST_NAMES = 20


class Group(NamedTuple):
    """The subjects of one shape. `paints` are sRGB, and negative for none."""

    source: ShapeSource
    rows: Ints
    positions: Floats
    rotations: Floats
    paints: Floats


def sources_of(scene: Scene) -> list[ShapeSource]:
    return state_of(scene).store.sources


def groups_of(scene: Scene) -> list[Group]:
    store = state_of(scene).store
    each = np.split(store["shape"].argsort(kind="stable"), np.bincount(store["shape"]).cumsum()[:-1])
    return [
        Group(source, rows, *(store[name][rows] for name in ("positions", "rotations", "paints")))
        for source, rows in zip(store.sources, each)
    ]


def source_at(scene: Scene, row: int) -> ShapeSource:
    return state_of(scene).store.source_of(row)


def can_collide(scene: Scene) -> Mask:
    """A subject with an empty mask is decoration."""
    return state_of(scene).store["traits"][:, MASK] != 0


def world_capsules(scene: Scene) -> tuple[Floats, Ints, Ints]:
    """Rows of a, b and radius; the subject of each; and how many pieces that subject has."""
    store = state_of(scene).store
    tables = store.shapes_in(Form.DRAWN)
    first, counts = tables.rows[:, [FIRST_PIECE, PIECE_COUNT]].astype(np.int64)[store["shape"]].T
    counts = counts * can_collide(scene)
    owners = np.arange(len(scene)).repeat(counts)
    local = tables.pieces[(first - counts.cumsum() + counts)[owners] + np.arange(len(owners))]
    owners, local = owners[local[:, CORE] == SEGMENT], local[local[:, CORE] == SEGMENT]
    start, run = rotated(store["rotations"][owners], [local[:, START : START + 3], local[:, RUN : RUN + 3]])
    start += store["positions"][owners]
    return np.column_stack([start, start + run, local[:, RADIUS]]), owners, counts[owners]


def box_corners(scene: Scene) -> Floats:
    """Of each subject's oriented box, (N, 8, 3)."""
    store = state_of(scene).store
    local = np.array([corners_of(gabarites_of(source).box) for source in store.sources]).reshape(-1, 8, 3)
    return store["positions"][:, None] + rotated(store["rotations"][:, None], local[store["shape"]])


def aligned_boxes(corners: Floats) -> Floats:
    """Rows of low and high corners."""
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def balls_around(corners: Floats) -> tuple[Floats, Floats]:
    """Centres and radii."""
    return corners.mean(axis=1), np.linalg.norm(corners[:, 7] - corners[:, 0], axis=1) / 2


def any_solids(scene: Scene) -> bool:
    return any(len(shape.array) < len(shape.pieces) for shape in map(gabarites_of, sources_of(scene)))


def any_static(scene: Scene) -> bool:
    return has_walls(state_of(scene).store.bodies)


def models_of(scene: Scene) -> list[Model]:
    """Not its scenery."""
    return [source for source in sources_of(scene) if isinstance(source, Model) and not is_scenery(source)]


def scenery_of(scene: Scene) -> list[Model]:
    return [source for source in sources_of(scene) if isinstance(source, Model) and is_scenery(source)]


def scenery_mask(scene: Scene) -> Mask:
    store = state_of(scene).store
    return np.array(list(map(is_scenery, store.sources)), bool)[store["shape"]]


def warnings_of(scene: Scene) -> list[str]:
    sources = sources_of(scene)
    return list(dict.fromkeys(text for source in sources for text in getattr(source, "warnings", ())))


def subject_named(scene: Scene, name: str, where: object = "the scene") -> SceneSubj:
    names = [subject.name for subject in scene.subjects]
    if name not in names:
        listed = ", ".join(names[:_MOST_NAMES]) + ", ..." * (len(names) > _MOST_NAMES)
        raise GabaritesError(f"{where} has no subject named {name!r}; it has {listed or 'none'}")
    return scene.subjects[names.index(name)]
