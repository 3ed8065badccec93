"""Gives each agent of a run its shape: its logged box, the user's model, or both."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.model import Loaded, Model, upright_box
from gabarites.loading.model_loader import ModelLoader
from gabarites.runs.patterns import matching
from gabarites.runs.recording import Agent, Recording, Size, some_of, usual_size
from gabarites.scene.forms import ShapeSource, gabarites_of, link_shapes
from gabarites.scene.scene import Scene
from gabarites.scene.storage.rigging import Hitch, chassis_of
from gabarites.scene.subject import SceneSubj

# The built-in vehicles, with the length and width that each stands for.
_VEHICLES = {"hatchback": (3.8, 1.7), "sedan": (4.6, 1.8), "van": (5.8, 2.2), "bus": (10.0, 2.5)}
# Words in a type that name one of them, whatever its size.
_VEHICLE_WORDS = {
    **{name: name for name in (*_VEHICLES, "pickup", "sports")},
    **{"coach": "bus", "tram": "bus", "truck": "van", "lorry": "van", "delivery": "van"},
}
_BLOCK = "demo/block"
_LORRIES = ("truck", "trailer")  # SUMO's classes whose carriages are drawn as a van and blocks
_ANY_ANGLE = 180.0  # degrees: a carriage goes wherever its path does
_NARROWEST_CAR = 1.2  # metres: anything narrower, such as a person or a bicycle, is drawn as its box
_SHORTEST_CAR = 2.0  # metres
_SAME_LENGTH_WITHIN = 0.1  # as a share: a model that differs more from its logged box gets a warning


@dataclass(frozen=True, eq=False)
class AgentShape:
    """The shape of some agents, or of their first carriage. Those that are alike share one."""

    collider: ShapeSource  # the user's model or the logged shape
    size: Size
    vehicle: str | None = None  # the built-in model that is drawn in place of a bare collider
    carriages: tuple[tuple["AgentShape", Hitch], ...] = ()  # each of the others hangs from the one before
    tails: tuple[float, ...] = ()  # if it lies along its own path: how far behind the nose each carriage ends

    @cached_property
    def trails(self) -> bool:
        """Whether it is a model with a link that trails."""
        return _trails(self.collider)

    @cached_property
    def bodies(self) -> tuple[ShapeSource, ...]:
        """The rigid shapes that it moves as, with the one whose pose is logged first."""
        if self.trails:
            return link_shapes(self.collider)
        return self.collider, *(carriage.collider for carriage, _ in self.carriages)

    def add_to(self, scene: Scene, name: str, **traits: Any) -> list[SceneSubj]:
        """Add its subject to a scene, with one more for each carriage, and return them."""
        subjects = [scene.add(self.drawn, name=name, **traits)]
        for number, (carriage, hitch) in enumerate(self.carriages, 2):
            subjects.append(scene.add(carriage.drawn, name=f"{name} carriage {number}", **traits))
            subjects[-1].hitch(subjects[-2], *hitch)
        return subjects

    @property
    def has_mesh(self) -> bool:
        """Whether it is a user's model, against whose mesh a hit can be judged."""
        return isinstance(self.collider, Model)

    def among_scenery(self, is_towed: bool = False) -> "AgentShape":
        """Return the shape with a model as its collider. A bare shape would collide with the floor."""
        if isinstance(self.collider, Loaded):
            return self
        stand_in = _built_in(self.vehicle or _BLOCK).standing_in_for(self.collider)
        carriages = tuple((each.among_scenery(is_towed=True), hitch) for each, hitch in self.carriages)
        return AgentShape(replace(stand_in, is_towed=is_towed), self.size, None, carriages, self.tails)

    @cached_property
    def drawn(self) -> ShapeSource:
        """The shape that it has in a scene, which collides as `collider` does."""
        return (
            _built_in(self.vehicle).standing_in_for(gabarites_of(self.collider))
            if self.vehicle
            else self.collider
        )


@cache
def _built_in(vehicle: str) -> Model:
    return ModelLoader(fit="classic").load_model_standard(f"builtin:{vehicle}.obj")


def agent_shapes_of(
    recording: Recording, models: Mapping[str, ShapeSource], own_colliders: bool
) -> tuple[list[AgentShape], list[str]]:
    """Return each agent's shape, and warnings about what was assumed.

    The keys of `models` are patterns of ids or types. A model collides by its agent's logged box, unless
    `own_colliders` is set. Bare gabarites have no mesh to judge by, so they always take the box's place.
    """
    chosen = _chosen_models(recording.agents, models)
    shared: dict[object, AgentShape] = {}
    agent_shapes = []
    assumed = []
    misfits = []
    stiff = []
    for agent, model in zip(recording.agents, chosen):
        is_logged = not math.isnan(agent.size.length + agent.size.width)
        size = _completed_size(agent, model)
        vehicle = None if model or agent.outline else _vehicle_for(agent, size)
        key = model, size, agent.outline, is_logged, vehicle, agent.carriages
        if key not in shared and model is None and len(agent.carriages) > 1:
            shared[key] = _in_carriages(agent)
        elif key not in shared:
            logged = agent.outline or _box(size)
            collider = model or logged
            if isinstance(model, Model) and is_logged and not own_colliders:
                collider = _in_boxes(model, size) if _trails(model) else model.with_pieces(logged.pieces)
            tails = (size.length,) if agent.carriages and not _trails(collider) else ()
            shared[key] = AgentShape(collider, size, vehicle, tails=tails)
        agent_shapes.append(shared[key])
        if len(agent.carriages) > 1 and len(shared[key].bodies) == 1:
            stiff.append(agent.id)
        if model is None and not (is_logged and (recording.is_planar or agent.size.height > 0)):
            assumed.append((agent.id, size))
        elif (
            isinstance(model, Model)
            and abs(model.gabarites.box.size[2] / size.length - 1) > _SAME_LENGTH_WITHIN
        ):
            misfits.append((agent.id, size, model))

    warnings = []
    if assumed:
        name, size = assumed[0]
        warnings.append(
            f"the size of {some_of(name for name, _ in assumed)} is assumed ({name!r:.40} is"
            f" {size.length:g} x {size.width:g} x {size.height:g} m); {recording.size_advice}"
        )
    if misfits:
        name, size, model = misfits[0]
        warnings.append(
            f"{model.name} is {model.gabarites.box.size[2]:.2f} m long, but {name!r:.40} was logged as"
            f" {size.length:.2f} m; --length scales a model"
        )
    if stiff:
        warnings.append(
            f"{some_of(stiff)} would bend in SUMO, but a model with no trailer is rigid, and cuts the corners"
        )
    return agent_shapes, warnings


def _trails(shape: ShapeSource) -> bool:
    return isinstance(shape, Model) and bool(shape.joints) and any(chassis_of(shape).trails)


def _in_carriages(agent: Agent) -> AgentShape:
    """Return the shape of an agent that bends: a box for each carriage, with hitches midway between them."""
    is_lorry = agent.vehicle_class in _LORRIES
    shapes: dict[Size, AgentShape] = {}
    carriages = []
    for (front, back), (next_front, next_back) in pairwise(agent.carriages):
        size = agent.size._replace(length=round(next_back - next_front, 9))
        shapes.setdefault(size, AgentShape(_box(size), size, _BLOCK if is_lorry else "bus"))
        at = np.array([0, 0, (front - next_front) / 2])
        kingpin = np.array([0, 0, (next_back - back) / 2])
        carriages.append((shapes[size], Hitch(at, kingpin, _ANY_ANGLE)))
    tails = tuple(back for _, back in agent.carriages)
    size = agent.size._replace(length=tails[0])
    return AgentShape(_box(size), size, "van" if is_lorry else "bus", tuple(carriages), tails)


def _in_boxes(model: Model, size: Size) -> Model:
    """Return a model that collides as a logged box which bends: each link gets its own length of it."""
    ends = (link.model.mesh.bounds[:, 2] for link in model.links)
    boxes = [
        Gabarites.from_box((size.width, size.height, np.ptp(z)), center=(0, size.height / 2, z.mean()))
        for z in ends
    ]
    boxed = model.with_pieces([box.pieces[0] for box in boxes])
    return replace(boxed, piece_links=tuple(range(len(boxes))))


def _chosen_models(agents: Sequence[Agent], models: Mapping[str, ShapeSource]) -> list[ShapeSource | None]:
    """Return each agent's model: that of the first pattern which matches its id or its type."""
    chosen: list[ShapeSource | None] = [None] * len(agents)
    for pattern, model in reversed(list(models.items())):
        for row in np.flatnonzero(matching(agents, pattern, "the model's pattern")):
            chosen[row] = model
    return chosen


def _completed_size(agent: Agent, model: ShapeSource | None) -> Size:
    """Return an agent's size, with any side that was not logged taken from its model or its type."""
    usual = usual_size(agent.vehicle_class or agent.type)
    if model:
        width, height, length = (
            model.gabarites.box if isinstance(model, Loaded) else upright_box(model)
        ).size.tolist()
        usual = Size(length, width, height)
    return Size(*(default if math.isnan(side) else side for side, default in zip(agent.size, usual)))


def _box(size: Size) -> Gabarites:
    """Return a box that stands on the origin, and faces +Z."""
    return Gabarites.from_box((size.width, size.height, size.length), center=(0, size.height / 2, 0))


def _vehicle_for(agent: Agent, size: Size) -> str:
    """Return the built-in vehicle that is most like an agent, or a block if it is too small to be one."""
    if size.width < _NARROWEST_CAR or size.length < _SHORTEST_CAR:
        return _BLOCK
    kind = f"{agent.vehicle_class} {agent.type}".lower()
    named = next((vehicle for word, vehicle in _VEHICLE_WORDS.items() if word in kind), None)

    def unlikeness(name: str) -> float:
        length, width = _VEHICLES[name]
        return abs(math.log(length / size.length)) + abs(math.log(width / size.width))

    return named or min(_VEHICLES, key=unlikeness)
