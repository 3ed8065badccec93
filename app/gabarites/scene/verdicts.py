"""Explains why two subjects collide or do not, and whether their meshes agree."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.loading.model import Model, StandIn
from gabarites.motion.solver.pushes import separating_move
from gabarites.motion.tolerances import SKIN
from gabarites.scene.queries.results import Closest
from gabarites.scene.rigs import as_one
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.subject import SceneSubj
from gabarites.scene.view import aligned_boxes, balls_around, box_corners, leaders_of, scenery_mask

_UPRIGHT = 0.8  # a normal with more Y than this is called a gap "in height", as under a ceiling
_SAME_GROUND = 0.3  # metres between the bottoms of two subjects that stand on one ground
_STOPPED_WITHIN = 0.01  # metres: colliders this near have been stopped by each other
_NOTICEABLE_GAP = 0.05  # metres between the meshes, from which such a stop looks like one in thin air

CENTRES = "Centre distance"
BOXES = "World-aligned boxes"
AXES = "Axis distance"
TESTS = (CENTRES, BOXES, AXES)

Pair = tuple[int, int]


def distance_text(metres: float) -> str:
    """Return a distance in metres or centimetres, with as many digits as are worth reading."""
    if abs(metres) >= 1:
        return f"{metres:.2f} m"
    return f"{100 * metres:.0f} cm" if abs(metres) >= 0.1 else f"{100 * metres:.1f} cm"


def verdict_of(colliders_touch: bool, meshes_touch: bool) -> str:
    """Return "true hit", "phantom hit", "missed hit" or "clear"."""
    if colliders_touch:
        return "true hit" if meshes_touch else "phantom hit"
    return "missed hit" if meshes_touch else "clear"


@dataclass(frozen=True, eq=False)
class Explanation:
    """How two subjects meet, by their colliders and by their meshes."""

    first: SceneSubj
    second: SceneSubj
    closest: Closest
    push: Floats  # the move of the second that would clear the first
    meshes: Closest  # the exact answer

    @property
    def collides(self) -> bool:
        """Whether the colliders touch."""
        return self.closest.clearance <= 0

    @property
    def has_meshes(self) -> bool:
        """Whether there is a mesh to judge by. A stand-in has none, so it needs a model to meet."""
        models = self.first.model, self.second.model
        has_stand_in = any(isinstance(model, StandIn) for model in models)
        return not has_stand_in or any(isinstance(model, Model) for model in models)

    @property
    def verdict(self) -> str:
        """Whether the meshes bear the colliders out, in a word or two."""
        if not self.has_meshes:
            return "hit" if self.collides else "clear"
        return verdict_of(self.collides, meshes_touch=not self.meshes.clearance)

    @property
    def stops_early(self) -> bool:
        """Whether the colliders have come to rest against each other while the meshes are well apart."""
        is_stopped = 0 < self.closest.clearance <= _STOPPED_WITHIN
        return self.has_meshes and is_stopped and _NOTICEABLE_GAP <= self.meshes.clearance < math.inf

    @property
    def heading(self) -> str:
        """What matters most about the pair, in a few words."""
        if self.stops_early:
            return f"Stops {distance_text(self.meshes.clearance)} early"
        return self.verdict.capitalize()

    @property
    def piece_names(self) -> list[str]:
        """The names of the two pieces that decide it, where their files gave them any."""
        rows = zip((self.first.model, self.second.model), self.closest.pieces.tolist())
        # A slice, since a mesh has the piece -1, and a refit may just have come in.
        return [name for model, row in rows if model for name in model.given_names[row : row + 1] if name]

    @property
    def link_names(self) -> list[str]:
        """The names of the links that decide it, for those of the two subjects that have joints."""
        rows = zip((self.first.model, self.second.model), self.closest.links)
        jointed = [(model, link) for model, link in rows if isinstance(model, Model) and model.joints]
        return [each.name for model, link in jointed for each in model.links[link : link + 1]]

    @property
    def sentence(self) -> str:
        """The verdict with its distances, and the links that it is about."""
        names = self.link_names
        if not names:
            return self._finding
        nearest = "link is" if len(names) == 1 else "links are"
        return f"{self._finding} The nearest {nearest} {' and '.join(names)}."

    @property
    def _finding(self) -> str:
        if self.meshes.clearance == math.inf:
            return "All of the scenery is floor, which does not count."
        gap = distance_text(self.meshes.clearance)
        clearance = distance_text(abs(self.closest.clearance))
        upright = " in height" if abs(self.closest.normal[1]) > _UPRIGHT else ""
        finding = f"overlap by {clearance}" if self.collides else f"are {clearance} apart"
        if self.first.model is self.second.model is None:
            return f"The shapes {finding}{upright}."
        if not self.has_meshes:
            return f"The logged shapes {finding}{upright}. The vehicles are only stand-ins for them."
        if self.stops_early:
            names = self.piece_names
            meeting = " meets ".join(names) if len(names) == 2 else "The colliders meet"
            return f"{meeting} while the meshes are still {gap} apart{upright}."
        return {
            "true hit": f"The colliders overlap by {clearance}{upright}, and the meshes touch too.",
            "phantom hit": f"The colliders overlap by {clearance}{upright}, yet the meshes are {gap} apart.",
            "missed hit": f"The meshes touch, yet the colliders are {clearance} apart{upright}.",
            "clear": f"The colliders are {clearance} apart{upright}, and the meshes {gap}.",
        }[self.verdict]

    @property
    def arithmetic(self) -> str:
        """The sum that gives the clearance. It is empty between boxes and hulls, which have no radius."""
        if not any(self.closest.radii):
            return ""
        less = "".join(f" - radius {radius:.2f}" for radius in self.closest.radii if radius)
        return f"distance {self.closest.axis_distance:.2f}{less} = clearance {self.closest.clearance:.2f} m"

    @property
    def figures(self) -> list[tuple[str, str]]:
        """The measurements as rows of a label and a value."""
        of_capsules = []
        if any(self.closest.radii):
            of_capsules = [
                ("Axis distance", f"{self.closest.axis_distance:.3f} m"),
                ("Radii", "{:.3f} + {:.3f} m".format(*self.closest.radii)),
            ]
        named = [("Link", name) for name in self.link_names] + [("Piece", name) for name in self.piece_names]
        of_meshes = [("Mesh distance", f"{self.meshes.clearance:.3f} m")] if self.has_meshes else []
        return [
            *named,
            *of_capsules,
            ("Clearance", f"{self.closest.clearance:.3f} m"),
            *of_meshes,
            ("Push to clear", f"{np.linalg.norm(self.push):.3f} m"),
        ]


def explain(first: SceneSubj, second: SceneSubj) -> Explanation:
    """Return the explanation of a pair as it stands now."""
    return Explanation(first, second, *findings(first.scene, first.index, second.index))


def findings(scene: Scene, i: int, j: int) -> tuple[Closest, Floats, Closest]:
    """Return an explanation's `closest`, `push` and `meshes`. A twin can find them on another thread."""
    state = state_of(scene)
    closest = scene.closest(i, j)
    shapes, bodies = state.store.moving_shapes, state.store.bodies
    first, second = leaders_of(scene)[[i, j]].tolist()
    if state.store.has_joints:
        shapes, bodies, _, _ = as_one(state, state.store.moving_form, shapes)
    push = (
        np.zeros(3)
        if first == second
        else np.array(separating_move(shapes, bodies, first, second, state.bounds))
    )
    is_upright_overlap = (
        closest.clearance < 0 and abs(closest.normal[1]) > _UPRIGHT and not any(closest.radii)
    )
    if is_upright_overlap and push.any() and not push[1] and _share_the_ground(scene, i, j):
        closest = _along_the_ground(closest, push)
    return closest, push, scene.closest(i, j, exact=True)


def _share_the_ground(scene: Scene, i: int, j: int) -> bool:
    """Return whether two subjects stand side by side, rather than one over the other."""
    first, second = box_corners(scene)[[i, j], :, 1].min(axis=1)
    return abs(first - second) < _SAME_GROUND and not scenery_mask(scene)[[i, j]].any()


def _along_the_ground(closest: Closest, push: Floats) -> Closest:
    """Return an overlap as it is measured along a level push.

    The shortest way out of a deep overlap is upward, but that tells only how tall the two are.
    """
    distance = float(np.linalg.norm(push))
    normal = push / distance
    depth = max(distance - SKIN, -closest.clearance)
    points = closest.points.mean(axis=0) + np.outer((0.5, -0.5), depth * normal)
    return replace(
        closest, clearance=-depth, axis_distance=-depth, axis_points=points, points=points, normal=normal
    )


@dataclass(frozen=True)
class Score:
    """The pairs that one test gets right, those that it invents, and those that it misses."""

    true_hits: frozenset[Pair]
    false_alarms: frozenset[Pair]
    misses: frozenset[Pair]


def compare_tests(scene: Scene) -> dict[str, Score]:
    """Return each test's score, over the pairs that their layers let collide."""
    corners = box_corners(scene)
    centres, radii = balls_around(corners)
    boxes = aligned_boxes(corners)
    lows, highs = boxes[:, :3], boxes[:, 3:]
    # No two balls can touch while their gabarites are further apart than this. Scenery's is left out.
    near = scene.check_collisions(margin=2 * radii[~scenery_mask(scene)].max(initial=0))
    i, j = near.pairs.T
    claims = {
        CENTRES: np.linalg.norm(centres[i] - centres[j], axis=1) <= radii[i] + radii[j],
        BOXES: ((lows[i] <= highs[j]) & (lows[j] <= highs[i])).all(axis=1),
        AXES: near.depth >= 0,
    }
    truth = frozenset((i, j) for i, j in scene.check_collisions(exact=True).pairs.tolist())
    hits = {test: frozenset((i, j) for i, j in near.pairs[rows].tolist()) for test, rows in claims.items()}
    return {test: Score(found & truth, found - truth, truth - found) for test, found in hits.items()}
