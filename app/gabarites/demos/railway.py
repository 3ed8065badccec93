"""A toy railway: subjects with rules of their own, by subclassing SceneSubj.

Vehicles are dropped on an oval. Those that overlap slide apart along the rail, those whose couplers meet
join, and the locomotive backs round to collect them all before it draws them away.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import cast

import numpy as np

from gabarites import Model, Scene, SceneSubj
from gabarites.demos.demo import Controls, Demo, prop

_WAGONS = 6
_LOCOMOTIVE = 0  # its number among the vehicles
_SLIDE_SPEED = 3.0  # m/s
_SPEED = 8.0  # m/s
_ACCELERATION = 5.0  # m/s²
_COUPLER_REACH = 0.35  # metres
_COUPLED_GAP = 0.04  # metres
_RAIL_TOP = 0.2  # metres
_WHEELBASE_SHARE = 0.55  # of a vehicle's length
_PAUSE = 0.7  # seconds before anything moves, in which the overlaps can be seen

# The oval. A place on it is a distance along the rail.
STRAIGHT = 22.0  # metres
RADIUS = 11.0
_HALF_LAP = STRAIGHT + np.pi * RADIUS
LAP = 2 * _HALF_LAP


@dataclass
class _State:
    """What winding time back must restore, besides the scene."""

    places: np.ndarray
    trains: list[list[int]]  # the numbers of the vehicles of each, from the front
    time: float = 0.0
    speed: float = 0.0
    slides: dict[int, float] = field(default_factory=dict)  # by the number of a train's front vehicle


def _clamped(limit: float, change: float) -> float:
    return min(max(change, -limit), limit)


class Railway(Demo):
    """The demo in which wagons couple into a train."""

    hint = "Wagons slide apart, couple, and leave as one train. Drag one along the rail to uncouple it"
    lets_viewer_drive = False

    def __init__(self, cars: Sequence[Model], paints: np.ndarray, random: np.random.Generator) -> None:
        longest = max(car.gabarites.box.size[2] for car in cars)
        super().__init__(Scene(table=(STRAIGHT + 2 * RADIUS + 10, 2 * RADIUS + 10 + 2 * longest)))
        self._lay_track()
        self._park(cars, paints, longest)
        models = [prop("locomotive", "classic")] + [prop("tank_wagon", "classic")] * _WAGONS
        self.lengths = np.array([model.gabarites.box.size[2] for model in models])
        self.vehicles = []
        for number, model in enumerate(models):
            paint = paints[number % len(paints)] if number else None
            vehicle = cast(Vehicle, self.scene.add(model, kind=Vehicle, paint=paint, name=model.name))
            vehicle.railway = self
            vehicle.number = number
            vehicle.reaction = "sensor"
            self.vehicles.append(vehicle)
        places = random.uniform(0, LAP) + random.uniform(0, 0.55 * LAP, len(models))
        self.state = _State(places, [[number] for number in range(len(models))])
        self._put_on_rails()

    def _lay_track(self) -> None:
        places = np.linspace(0, LAP, int(LAP * 1.07), endpoint=False)
        for piece in self.scene.add_many(prop("track"), *poses_at(places, 1), static=True):
            piece.name = "track"
            piece.mask = 0  # it is only decoration

    def _park(self, cars: Sequence[Model], paints: np.ndarray, longest: float) -> None:
        """Park the cars in a row along each straight."""
        spacing = 2.2 * max(car.gabarites.axis.radius for car in cars)
        spaces = np.arange(-STRAIGHT / 2 - 4, STRAIGHT / 2 + 4, spacing)
        places = [(x, 0, side * (RADIUS + 3.5 + longest / 2)) for side in (-1, 1) for x in spaces]
        for number, (place, paint) in enumerate(zip(places, paints)):
            model = cars[number % len(cars)]
            yaw = 180 if place[2] > 0 else 0  # facing the track
            self.scene.add(model, place, yaw, static=True, paint=paint, name=model.name)

    def train_of(self, number: int) -> list[int]:
        """Return the numbers of the vehicles in the same train as this one, from the front."""
        return next((train for train in self.state.trains if number in train), [number])

    def slide_away(self, number: int, other: int) -> None:
        """Make one vehicle's whole train slide away from the middle of the other's."""
        ours, theirs = self.train_of(number), self.train_of(other)
        if ours != theirs:
            ahead = lead(self._middle(ours), self._middle(theirs)) or ours[0] - theirs[0]
            self.state.slides[ours[0]] = self.state.slides.get(ours[0], 0) + np.sign(ahead)

    def _middle(self, train: list[int]) -> float:
        """Return the place of the middle of a train."""
        return self.state.places[train[0]] + (self.lengths[train[0]] - self.lengths[train].sum()) / 2

    def step(self, dt: float, controls: Controls) -> None:
        state = self.state
        state.time += dt
        self._uncouple_disturbed(controls)
        if state.time > _PAUSE:
            self._drive(dt)
            self._couple()
        self._put_on_rails()
        state.slides = {}
        self.scene.step(dt)

    def _uncouple_disturbed(self, controls: Controls) -> None:
        """Split a train at any vehicle that has been removed, or is being dragged."""
        for vehicle in self.vehicles:
            is_dragged = controls.dragging and controls.selected is vehicle
            train = self.train_of(vehicle.number)
            if (is_dragged or not vehicle.alive) and train in self.state.trains:
                at = train.index(vehicle.number)
                self.state.trains.remove(train)
                alone = [vehicle.number] if vehicle.alive else []
                self.state.trains += [part for part in (train[:at], alone, train[at + 1 :]) if part]
            if is_dragged:
                self.state.places[vehicle.number] = _nearest_place(vehicle.position)

    def _drive(self, dt: float) -> None:
        """Move the trains. The locomotive waits for slides, backs while there are wagons to fetch, and
        leaves.
        """
        state = self.state
        if state.slides:
            wanted = 0.0
        elif len(state.trains) == 1:
            wanted = _SPEED
        else:
            wanted = -_SPEED
        state.speed += _clamped(_ACCELERATION * dt, wanted - state.speed)
        for train in state.trains:
            speed = np.sign(state.slides.get(train[0], 0)) * _SLIDE_SPEED
            if train[0] == _LOCOMOTIVE:
                speed += state.speed
            state.places[train] += speed * dt
            for front, back in pairwise(train):
                state.places[back] += _clamped(_SLIDE_SPEED * dt, self._gap(front, back) - _COUPLED_GAP)

    def _gap(self, front: int, back: int) -> float:
        """Return the metres of rail between two vehicles."""
        between_middles = lead(self.state.places[front], self.state.places[back])
        return between_middles - (self.lengths[front] + self.lengths[back]) / 2

    def _couple(self) -> None:
        """Join the first two trains whose couplers meet."""
        for ahead, behind in permutations(self.state.trains, 2):
            # Nothing joins the locomotive's front: it is to pull.
            if behind[0] != _LOCOMOTIVE and abs(self._gap(ahead[-1], behind[0])) < _COUPLER_REACH:
                self.state.trains.remove(behind)
                ahead += behind
                return

    def _put_on_rails(self) -> None:
        alive = [vehicle.number for vehicle in self.vehicles if vehicle.alive]
        rows = [self.vehicles[number].index for number in alive]
        positions = self.scene.positions
        rotations = self.scene.rotations
        wheelbases = _WHEELBASE_SHARE * self.lengths[alive]
        positions[rows], rotations[rows] = poses_at(self.state.places[alive], wheelbases)
        positions[rows, 1] = _RAIL_TOP
        self.scene.set_poses(positions, rotations)


class Vehicle(SceneSubj):
    """A locomotive or a wagon. It ignores those that it is coupled to, and slides away from the rest."""

    railway: Railway
    number: int

    def ignore_collision(self, other: SceneSubj) -> bool:
        if not isinstance(other, Vehicle):
            return False
        train = self.railway.train_of(self.number)
        return other.number in train and abs(train.index(other.number) - train.index(self.number)) == 1

    def process_collision(
        self, depth: float, other: SceneSubj, point: np.ndarray, normal: np.ndarray, hit_speed: float
    ) -> None:
        if isinstance(other, Vehicle):
            self.railway.slide_away(self.number, other.number)


def point_at(place: np.ndarray) -> np.ndarray:
    """Return the point of the rail at each place."""
    half_laps, along = np.divmod(place, _HALF_LAP)
    angle = np.maximum(along - STRAIGHT, 0) / RADIUS
    x = np.minimum(along, STRAIGHT) - STRAIGHT / 2 + RADIUS * np.sin(angle)
    z = RADIUS * np.cos(angle)
    # The second half of a lap is the first, turned about the middle.
    return np.stack([x, np.zeros_like(x), z], axis=-1) * (-1.0) ** half_laps[..., None]


def poses_at(places: np.ndarray, wheelbases: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions and rotations of vehicles whose two axles are both on the rail."""
    back, front = point_at(places + np.outer((-0.5, 0.5), wheelbases))
    x, _, z = (front - back).T
    half_yaws = np.arctan2(x, z) / 2
    rotations = np.zeros((len(places), 4))
    rotations[:, 1], rotations[:, 3] = np.sin(half_yaws), np.cos(half_yaws)
    return (back + front) / 2, rotations


def _nearest_place(point: np.ndarray) -> float:
    """Return the place on the rail that is nearest to a point."""
    places = np.linspace(0, LAP, 2000)
    return float(places[np.linalg.norm(point_at(places) - point, axis=1).argmin()])


def lead(place: float, over: float) -> float:
    """Return how far one place is ahead of another, the short way round."""
    return (place - over + LAP / 2) % LAP - LAP / 2
