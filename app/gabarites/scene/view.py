"""Read-only views of all of a scene's subjects at once, for those who draw or report on it."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from gabarites.collision.tables import (
    BOX_CENTRE,
    BOX_HALF,
    BOX_TURN,
    CORE,
    FIRST_PIECE,
    MASK,
    PIECE_COUNT,
    RADIUS,
    RUN,
    SEGMENT,
    START,
    WHEELBASE,
)
from gabarites.errors import GabaritesError
from gabarites.geometry.arrays import rows_by_label
from gabarites.geometry.pieces import CORNERS
from gabarites.geometry.transforms import rotated
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.loading.model import Loaded, Model, Scenery
from gabarites.loading.warnings import LoadWarning
from gabarites.motion.rigs.welding import ranges
from gabarites.scene.forms import Form, ShapeSource
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.subject import SceneSubj

_MOST_NAMES = 20  # that an error message lists
UNSTRETCHED = np.array([(1.0, 1, 1), (0, 0, 0)])  # a scale and a shift


class Group(NamedTuple):
    """Subjects or links that are drawn alike, with the shape of one.

    `rows` are the subjects'. `paints` are sRGB, and negative for none.
    """

    source: ShapeSource
    rows: Ints
    positions: Floats
    rotations: Floats
    paints: Floats
    scales: Floats


def sources_of(scene: Scene) -> list[ShapeSource]:
    """Return the scene's distinct shapes."""
    return state_of(scene).store.sources


def _as_itself(source: ShapeSource) -> tuple[Hashable, Floats]:
    """Return what `groups_of` needs to give a shape a group of its own."""
    return source, UNSTRETCHED


def groups_of(
    scene: Scene, drawn_as: Callable[[ShapeSource], tuple[Hashable, Floats]] = _as_itself
) -> list[Group]:
    """Return the subjects in groups, for instanced drawing. One that has joints comes link by link.

    `drawn_as` gives a shape the key of its group, and the scale and shift of what that group draws.
    """
    store = state_of(scene).store
    if not store.count:
        return []
    shape, positions, rotations, _, _ = store.bodies
    keys, stretches = zip(*map(drawn_as, store.body_shapes))
    examples = dict(zip(keys, store.body_shapes))
    numbers = {key: number for number, key in enumerate(examples)}
    group = np.array([numbers[key] for key in keys])[shape]
    scales, shifts = np.array(stretches)[shape].transpose(1, 0, 2)
    if shifts.any():
        positions = positions + rotated(rotations, shifts)
    members = rows_by_label(group, len(examples))
    return [
        Group(source, owners, positions[rows], rotations[rows], store["paints"][owners], scales[rows])
        for source, rows, owners in zip(examples.values(), members, map(store.subjects_of, members))
    ]


class PosedLink(NamedTuple):
    """A rigid shape, and its pose in the world."""

    source: ShapeSource
    position: Floats
    rotation: Floats


def links_at(scene: Scene, row: int) -> list[PosedLink]:
    """Return each link of the subject in a row, where it is. A rigid subject is its own only link."""
    store = state_of(scene).store
    shape, positions, rotations, _, _ = store.bodies
    return [
        PosedLink(store.body_shapes[shape[i]], positions[i].copy(), rotations[i].copy())
        for i in store.bodies_of(row)
    ]


def rigid_shapes_of(scene: Scene) -> list[ShapeSource]:
    """Return the scene's distinct rigid shapes, with a jointed model's links in its place."""
    return state_of(scene).store.body_shapes


def pose_bytes(scene: Scene, row: int | None = None) -> bytes:
    """Return a value that changes with the hitches, and with the poses of all bodies or of a row's rig."""
    store = state_of(scene).store
    _, positions, rotations, _, _ = store.bodies
    if row is not None:
        own = store.bodies_in_rig_of(row)
        positions, rotations = positions[own], rotations[own]
    return positions.tobytes() + rotations.tobytes() + store.joints.keys.tobytes()


def leaders_of(scene: Scene) -> Ints:
    """Return the row of the subject that leads each subject's rig, which is its own if it is not hitched."""
    store = state_of(scene).store
    return store.rigging.leaders[: store.count] if store.rigging else np.arange(store.count)


def rig_of(subject: SceneSubj) -> list[SceneSubj]:
    """Return the subjects that are hitched together with this one, itself among them and the leader first."""
    leaders = leaders_of(subject.scene)
    leader = leaders[subject.index]
    rows = sorted(np.flatnonzero(leaders == leader).tolist(), key=lambda row: row != leader)
    return [subject.scene.subjects[row] for row in rows]


def has_trailer(subject: SceneSubj) -> bool:
    """Return whether any link or hitched subject of a subject's rig trails."""
    rigging = state_of(subject.scene).store.rigging
    return rigging is not None and rigging.has_trailer(subject.index)


def source_at(scene: Scene, row: int) -> ShapeSource:
    """Return the shape of the subject in a row."""
    return state_of(scene).store.source_of(row)


def wheelbases(scene: Scene) -> Floats:
    """Return how far ahead of the line about which it turns each subject steers, or 0 if it cannot."""
    store = state_of(scene).store
    return store.shapes_in(Form.DRAWN).rows[store["shape"], WHEELBASE]


def can_collide(scene: Scene) -> Mask:
    """Return which subjects can collide at all. One with an empty mask is decoration."""
    return state_of(scene).store["traits"][:, MASK] != 0


def world_capsules(scene: Scene) -> tuple[Floats, Ints, Ints]:
    """Return every capsule in the world as a row of a, b and radius; its subject; and its link's pieces."""
    store = state_of(scene).store
    tables = store.shapes_in(Form.DRAWN)
    shape, positions, rotations, traits, _ = store.bodies
    first, counts = tables.rows[:, [FIRST_PIECE, PIECE_COUNT]].astype(np.int64)[shape].T
    counts = np.where(traits[:, MASK], counts, 0)
    pieces, owners = ranges(first, counts)
    local = tables.pieces[pieces]
    is_capsule = local[:, CORE] == SEGMENT
    owners = owners[is_capsule]
    local = local[is_capsule]
    start, run = rotated(rotations[owners], [local[:, START : START + 3], local[:, RUN : RUN + 3]])
    start += positions[owners]
    return np.column_stack([start, start + run, local[:, RADIUS]]), store.subjects_of(owners), counts[owners]


def box_corners(scene: Scene) -> Floats:
    """Return the corners of each subject's oriented box in the world, (N, 8, 3). It holds all its links."""
    store = state_of(scene).store
    rows = store.shapes_in(Form.DRAWN).rows[:, None]
    about_centre = np.sign(CORNERS) * rows[..., BOX_HALF : BOX_HALF + 3]
    local = rows[..., BOX_CENTRE : BOX_CENTRE + 3] + rotated(rows[..., BOX_TURN : BOX_TURN + 4], about_centre)
    shape, positions, rotations, _, _ = store.bodies
    corners = positions[:, None] + rotated(rotations[:, None], local[shape])
    if len(corners) == store.count:
        return corners
    # A jointed subject's box is on the axes of its root.
    owners = store.subjects_of(np.arange(len(corners)))
    own = rotated(rotations[owners, None] * (-1, -1, -1, 1), corners - positions[owners, None])
    low, high = own[: store.count].min(axis=1), own[: store.count].max(axis=1)
    np.minimum.at(low, owners, own.min(axis=1))
    np.maximum.at(high, owners, own.max(axis=1))
    jointed = np.unique(owners[store.count :])
    local = np.where(CORNERS < 0, low[jointed, None], high[jointed, None])
    corners[jointed] = positions[jointed, None] + rotated(rotations[jointed, None], local)
    return corners[: store.count]


def aligned_boxes(corners: Floats) -> Floats:
    """Return the AABB round each set of corners, as a row of its low and its high corner."""
    return np.hstack([corners.min(axis=1), corners.max(axis=1)])


def balls_around(corners: Floats) -> tuple[Floats, Floats]:
    """Return the centres and radii of the balls round the boxes with these corners."""
    diagonals = corners[:, -1] - corners[:, 0]
    return corners.mean(axis=1), np.linalg.norm(diagonals, axis=1) / 2


def models_of(scene: Scene) -> list[Model]:
    """Return the scene's distinct models, without its scenery and stand-ins."""
    return [source for source in sources_of(scene) if isinstance(source, Model)]


def scenery_of(scene: Scene) -> list[Scenery]:
    """Return the scene's distinct places."""
    return [source for source in sources_of(scene) if isinstance(source, Scenery)]


def scenery_mask(scene: Scene) -> Mask:
    """Return which subjects are scenery."""
    store = state_of(scene).store
    return np.array([isinstance(source, Scenery) for source in store.sources], bool)[store["shape"]]


def warnings_of(scene: Scene) -> list[LoadWarning]:
    """Return the warnings of the scene's models and scenery, each once."""
    loaded = (source for source in sources_of(scene) if isinstance(source, Loaded))
    return list(dict.fromkeys(warning for source in loaded for warning in source.load_warnings))


def subject_named(scene: Scene, name: str, where: object = "the scene") -> SceneSubj:
    """Return the subject with this name, or raise an error that lists the names in `where`."""
    names = [subject.name for subject in scene.subjects]
    if name not in names:
        listed = ", ".join(names[:_MOST_NAMES])
        if len(names) > _MOST_NAMES:
            listed += ", ..."
        raise GabaritesError(f"{where} has no subject named {name!r}; it has {listed or 'none'}")
    return scene.subjects[names.index(name)]
