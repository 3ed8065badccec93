"""The overlays that cover every subject of a scene."""

from collections.abc import Collection, Hashable

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import CORNERS
from gabarites.kernels.types import Floats
from gabarites.loading.model import Scenery
from gabarites.overlays.sketch import (
    BLUE,
    CLEAR,
    COLLIDING,
    END,
    ORANGE,
    PINK,
    SKY,
    WHITE,
    YELLOW,
    Label,
    Sketch,
)
from gabarites.overlays.volumes import shared_form, volume_of
from gabarites.scene.contacts import Contacts
from gabarites.scene.forms import ShapeSource, gabarites_of
from gabarites.scene.scene import Scene
from gabarites.scene.verdicts import BOXES, CENTRES, Score
from gabarites.scene.view import (
    aligned_boxes,
    balls_around,
    box_corners,
    can_collide,
    groups_of,
    rigid_shapes_of,
    scenery_mask,
    world_capsules,
)

OVERLAYS = {
    "pieces": "Pieces",
    "axes": "Axes",
    "boxes": "Oriented boxes",
    "aabbs": "World boxes",
    "contacts": "Contacts",
    "error": "Fit error",
    "alone": "Pieces alone",
}
_TRACED_FILL = 0.42  # a traced capsule is this much fainter than a volume, since it has no shading
_CLEAR_FILL = 0.34  # an opacity
_COLLIDING_FILL = 0.42
_FADED = 0.25  # of that
_FAINT_OUTLINE = 0.45  # pixels
_CLEAR_OUTLINE = 2.0
_COLLIDING_OUTLINE = 3.0
_MANY_SUBJECTS = 150  # from this many on, round pieces are drawn coarsely
_FINE_RINGS, _COARSE_RINGS = 16, 4
_NORMAL_LENGTH = 1.2  # metres

_MOST_LABELS = 6  # of one kind; more would hide the cars


def checked_overlays(names: Collection[str]) -> set[str]:
    """Return these names as a set, or raise if one is not an overlay. "capsules" means the pieces."""
    if isinstance(names, str) or not isinstance(names, Collection):
        raise GabaritesError(f"overlays must be a list of names, not {names!r:.60}")
    overlays = ["pieces" if name == "capsules" else name for name in names]
    for name in overlays:
        if not isinstance(name, str) or name not in OVERLAYS:
            raise GabaritesError(f"unknown overlay {name!r}: choose from {', '.join(OVERLAYS)}, or none")
    return set(overlays)


def _principal_axes(scene: Scene) -> Floats:
    """Return the (N, 2, 3) ends of each lone capsule's segment, and of the longest axis of each other car."""
    capsules, _, piece_counts = world_capsules(scene)
    axes = [capsules[piece_counts == 1][:, : END.stop].reshape(-1, 2, 3)]
    if all(map(is_lone_capsule, rigid_shapes_of(scene))):
        return axes[0]
    is_car = np.zeros(len(scene), bool)
    for group in groups_of(scene, _as_volume):
        is_car[group.rows] = not (
            isinstance(group.source, Gabarites | Scenery) or is_lone_capsule(group.source)
        )
    corners = box_corners(scene)[is_car]
    edges = corners[:, [1, 2, 4]] - corners[:, :1]
    longest = edges[np.arange(len(edges)), np.linalg.norm(edges, axis=2).argmax(axis=1)]
    axes.append(corners.mean(axis=1, keepdims=True) + longest[:, None] * [[-0.5], [0.5]])
    return np.vstack(axes)


def _aligned_corners(corners: Floats) -> Floats:
    """Return the corners of the world-aligned boxes (AABBs) round boxes with these (N, 8, 3) corners."""
    boxes = aligned_boxes(corners)[:, None]
    return np.where(CORNERS < 0, boxes[..., :3], boxes[..., 3:])


def _sketch_colliders(sketch: Sketch, scene: Scene, colours: Floats, fills: Floats, outlines: Floats) -> None:
    """Draw each subject's collider with its own colour, fill and width of outline.

    A lone capsule is ray-traced, and any other set of pieces is drawn as a volume.
    """
    is_shown = can_collide(scene)
    capsules, owners, piece_counts = world_capsules(scene)
    is_traced = is_shown[owners] & (piece_counts == 1)
    capsules = capsules[is_traced]
    owners = owners[is_traced]
    widths = outlines[owners].clip(_FAINT_OUTLINE)
    sketch.add_capsules(capsules, colours[owners], fills[owners] * _TRACED_FILL, widths)
    if all(map(is_lone_capsule, rigid_shapes_of(scene))):
        return
    rings = _FINE_RINGS if len(scene) < _MANY_SUBJECTS else _COARSE_RINGS
    for group in groups_of(scene, _as_volume):
        if isinstance(group.source, Scenery) or is_lone_capsule(group.source):
            continue
        shown = is_shown[group.rows]
        if isinstance(group.source, Gabarites):
            # Bare solids are drawn as they are, so they are outlined only in a collision.
            shown &= outlines[group.rows] > _CLEAR_OUTLINE
        if shown.any():
            rows = group.rows[shown]
            volume = volume_of(shared_form(gabarites_of(group.source))[0], None, rings)
            poses = np.hstack([group.positions, group.rotations])[shown]
            sketch.add_volume(
                volume, poses, colours[rows], fills[rows], outlines[rows], scales=group.scales[shown]
            )


def _as_volume(source: ShapeSource) -> tuple[Hashable, Floats]:
    """Return a key that shapes share if one volume draws their colliders alike, and its scale and shift."""
    gabarites, stretch = shared_form(gabarites_of(source))
    return (gabarites, isinstance(source, Gabarites), isinstance(source, Scenery)), stretch


def is_lone_capsule(source: ShapeSource) -> bool:
    """Return whether a shape collides as one capsule."""
    gabarites = gabarites_of(source)
    return len(gabarites.pieces) == len(gabarites.capsules) == 1


def sketch_subjects(
    sketch: Sketch, scene: Scene, contacts: Contacts | None, shown: Collection[str], is_faded: bool = False
) -> None:
    """Draw the overlays that are named in `shown`. Faded colliders leave the eye to a pair's own marks."""
    colliding = np.zeros(len(scene), bool)
    if contacts:
        colliding[contacts.pairs] = True
    colours = np.where(colliding[:, None], COLLIDING, WHITE if contacts is None or is_faded else CLEAR)
    if "boxes" in shown or "aabbs" in shown:
        corners = box_corners(scene)
    if "pieces" in shown and "alone" not in shown:
        fills = np.where(colliding, _COLLIDING_FILL, _CLEAR_FILL)
        outlines = np.where(colliding, _COLLIDING_OUTLINE, _CLEAR_OUTLINE)
        if "error" in shown:  # a fill would tint the error's colours
            fills[:] = 0
        if is_faded:
            fills *= _FADED
            outlines[:] = 0
        _sketch_colliders(sketch, scene, colours, fills, outlines)
    if "boxes" in shown:
        sketch.add_boxes(corners[can_collide(scene)], BLUE, 1.6)
    if "aabbs" in shown:
        sketch.add_boxes(_aligned_corners(corners[can_collide(scene)]), PINK, 1.6)
    if "axes" in shown:
        ends = _principal_axes(scene)
        if is_faded:
            sketch.add_lines(ends[:, 0], ends[:, 1], WHITE, 1.2, 0.5)
        else:
            sketch.add_strokes(ends[:, 0], ends[:, 1], WHITE, 1.6)
            sketch.add_dots(ends, WHITE, 4)
    if "contacts" in shown and contacts:
        sketch.add_arrows(contacts.point, contacts.normal * _NORMAL_LENGTH, YELLOW, 2)
        sketch.add_dots(contacts.point, YELLOW, 8)


def sketch_test(sketch: Sketch, scene: Scene, test: str, score: Score) -> None:
    """Draw each subject as one test sees it, and link the pairs that it finds or misses."""
    corners = box_corners(scene)
    colours = np.tile(SKY, (len(scene), 1))
    centres, radii = balls_around(corners)
    kinds = (
        (score.true_hits, COLLIDING, "true hit"),
        (score.false_alarms, ORANGE, "false alarm"),
        (score.misses, PINK, "miss"),
    )
    links = []
    for found, colour, name in kinds:
        pairs = np.array(sorted(found), np.int64).reshape(-1, 2)
        colours[pairs] = colour
        links.append((centres[pairs], colour))
        if len(pairs) <= _MOST_LABELS:
            sketch.labels += [Label(centres[pair].mean(axis=0), name, colour, 1.2) for pair in pairs]
    shown = can_collide(scene) & ~scenery_mask(scene)
    if test == CENTRES:
        sketch.add_capsules(
            np.column_stack([centres, centres, radii])[shown], colours[shown], fill=0.1, outline=2
        )
    elif test == BOXES:
        sketch.add_boxes(_aligned_corners(corners[shown]), colours[shown], 2)
    else:
        _sketch_colliders(sketch, scene, colours, np.full(len(scene), 0.3), np.full(len(scene), 2.0))
    for ends, colour in links:
        sketch.add_strokes(ends[:, 0], ends[:, 1], colour, 4)
        sketch.add_dots(ends, colour, 9)
