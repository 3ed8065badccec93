"""Gives each agent of a run its shape: its logged box, the user's model, or both."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from gabarites.geometry.gabarites import Gabarites
from gabarites.loading.model import Loaded, Model, upright_box
from gabarites.loading.model_loader import ModelLoader
from gabarites.runs.patterns import matching
from gabarites.runs.recording import Agent, Recording, Size, some_of, usual_size
from gabarites.scene.forms import ShapeSource, gabarites_of

# The built-in vehicles, with the length and width that each stands for.
_VEHICLES = {"hatchback": (3.8, 1.7), "sedan": (4.6, 1.8), "van": (5.8, 2.2), "bus": (10.0, 2.5)}
# Words in a type that name one of them, whatever its size.
_VEHICLE_WORDS = {
    **{name: name for name in (*_VEHICLES, "pickup", "sports")},
    **{"coach": "bus", "tram": "bus", "truck": "van", "lorry": "van", "delivery": "van"},
}
_BLOCK = "demo/block"
_NARROWEST_CAR = 1.2  # metres: anything narrower, such as a person or a bicycle, is drawn as its box
_SHORTEST_CAR = 2.0  # metres
_SAME_LENGTH_WITHIN = 0.1  # as a share: a model that differs more from its logged box gets a warning


@dataclass(frozen=True, eq=False)
class AgentShape:
    """The shape of some agents. Those that are alike share one."""

    collider: ShapeSource  # the user's model or the logged shape
    size: Size
    vehicle: str | None = None  # the built-in model that is drawn in place of a bare collider

    @property
    def has_mesh(self) -> bool:
        """Whether it is a user's model, against whose mesh a hit can be judged."""
        return isinstance(self.collider, Model)

    def among_scenery(self) -> "AgentShape":
        """Return the shape with a model as its collider. A bare shape would collide with the floor."""
        if isinstance(self.collider, Loaded):
            return self
        return AgentShape(_built_in(self.vehicle or _BLOCK).standing_in_for(self.collider), self.size)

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
    for agent, model in zip(recording.agents, chosen):
        is_logged = not math.isnan(agent.size.length + agent.size.width)
        size = _completed_size(agent, model)
        vehicle = None if model or agent.outline else _vehicle_for(agent, size)
        key = model, size, agent.outline, is_logged, vehicle
        if key not in shared:
            logged = agent.outline or _box(size)
            collider = model or logged
            if isinstance(model, Model) and is_logged and not own_colliders:
                collider = model.with_pieces(logged.pieces)
            shared[key] = AgentShape(collider, size, vehicle)
        agent_shapes.append(shared[key])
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
    return agent_shapes, warnings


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
