"""Why two subjects collide or do not, and whether their meshes agree."""

import math
from dataclasses import dataclass

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.motion.solver.pushes import separating_move
from gabarites.scene.queries.results import Closest
from gabarites.scene.scene import Scene, state_of
from gabarites.scene.subject import SceneSubj

_UPRIGHT = 0.8  # the Y of a normal, as to a ceiling


def distance_text(metres: float) -> str:
    if abs(metres) >= 1:
        return f"{metres:.2f} m"
    return f"{100 * metres:.0f} cm" if abs(metres) >= 0.1 else f"{100 * metres:.1f} cm"


@dataclass(frozen=True, eq=False)
class Explanation:
    first: SceneSubj
    second: SceneSubj
    closest: Closest
    push: Floats  # the move of the second that would clear the first
    meshes: Closest  # the exact answer

    @property
    def collides(self) -> bool:
        return self.closest.clearance <= 0

    @property
    def verdict(self) -> str:
        if self.collides:
            return "phantom hit" if self.meshes.clearance else "true hit"
        return "clear" if self.meshes.clearance else "missed hit"

    @property
    def sentence(self) -> str:
        if self.meshes.clearance == math.inf:
            return "All of the scenery is ground, which does not count."
        gap, clearance = distance_text(self.meshes.clearance), distance_text(abs(self.closest.clearance))
        upright = " in height" * bool(abs(self.closest.normal[1]) > _UPRIGHT)
        return {
            "true hit": f"The colliders overlap by {clearance}{upright}, and the meshes touch too.",
            "phantom hit": f"The colliders overlap by {clearance}{upright}, yet the meshes are {gap} apart.",
            "missed hit": f"The meshes touch, yet the colliders are {clearance} apart{upright}.",
            "clear": f"The colliders are {clearance} apart{upright}, and the meshes {gap}.",
        }[self.verdict]

    @property
    def arithmetic(self) -> str:
        """Empty between boxes and hulls, which have no radius to take off."""
        if not any(self.closest.radii):
            return ""
        less = "".join(f" - radius {radius:.2f}" for radius in self.closest.radii if radius)
        return f"distance {self.closest.axis_distance:.2f}{less} = clearance {self.closest.clearance:.2f} m"

    @property
    def figures(self) -> list[tuple[str, str]]:
        of_capsules = [
            ("Axis distance", f"{self.closest.axis_distance:.3f} m"),
            ("Radii", "{:.3f} + {:.3f} m".format(*self.closest.radii)),
        ]
        return [
            *of_capsules * any(self.closest.radii),
            ("Clearance", f"{self.closest.clearance:.3f} m"),
            ("Mesh distance", f"{self.meshes.clearance:.3f} m"),
            ("Push to clear", f"{np.linalg.norm(self.push):.3f} m"),
        ]


def explain(first: SceneSubj, second: SceneSubj) -> Explanation:
    return Explanation(first, second, *findings(first.scene, first.index, second.index))


def findings(scene: Scene, i: int, j: int) -> tuple[Closest, Floats, Closest]:
    """The rest of an explanation, which a twin of the scene can work out on another thread."""
    state, closest = state_of(scene), scene.closest(i, j)
    push = separating_move(state.store.moving_shapes, state.store.bodies, i, j, state.edges)
    return closest, np.array(push), scene.closest(i, j, exact=True)
