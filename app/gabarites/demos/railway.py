"""A toy railway, whose vehicles couple by hitches.

Vehicles are dropped on an oval. Those that overlap slide apart along the rail, those whose couplers meet
join, and the locomotive backs round to collect them all before it draws them away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from gabarites import Model, Scene
from gabarites.demos.demo import Controls, Demo, prop

_WAGONS = 6
_LOCOMOTIVE = 0  # its number among the vehicles
_SLIDE_SPEED = 3.0  # m/s
_SPEED = 8.0  # m/s
_ACCELERATION = 5.0  # m/s²
_COUPLER_REACH = 0.15  # metres
_COUPLER_HEIGHT = 1.0  # metres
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
    time: float = 0.0
    speed: float = 0.0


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
            vehicle = self.scene.add(model, paint=paint, name=model.name)
            vehicle.reaction = "sensor"
            self.vehicles.append(vehicle)
        places = random.uniform(0, LAP) + random.uniform(0, 0.55 * LAP, len(models))
        self.state = _State(places)
        self._put_on_rails(self.trains())

    def _lay_track(self) -> None:
        places = np.linspace(0, LAP, int(LAP * 1.07), endpoint=False)
        middles, headings = _chords_at(places, 1)
        for piece in self.scene.add_many(prop("track"), middles, _facing(headings), static=True):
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

    def trains(self) -> list[list[int]]:
        """Return the numbers of the vehicles of each train, from the front."""
        ahead = {number: vehicle.tractor for number, vehicle in enumerate(self.vehicles) if vehicle.alive}
        behind = {tractor: number for number, tractor in ahead.items()}
        trains = [[number] for number, tractor in ahead.items() if tractor not in self.vehicles]
        for train in trains:
            while self.vehicles[train[-1]] in behind:
                train.append(behind[self.vehicles[train[-1]]])
        return trains

    def step(self, dt: float, controls: Controls) -> None:
        self.state.time += dt
        is_dragging = controls.dragging and controls.selected in self.vehicles
        if is_dragging and controls.selected:
            self._take_by_hand(self.vehicles.index(controls.selected))
        trains = self.trains()
        if self.state.time > _PAUSE:
            self._drive(trains, dt)
        self._put_on_rails(trains)
        if self.state.time > _PAUSE and not is_dragging:
            self._couple(trains)
        self.scene.step(dt)

    def _take_by_hand(self, number: int) -> None:
        """Uncouple a vehicle at both ends, and put it at the place that it has been dragged to."""
        taken = self.vehicles[number]
        self.state.places[number] = nearest_places(taken.position)
        for vehicle in self.vehicles:
            if vehicle.alive and taken in (vehicle, vehicle.tractor):
                vehicle.hitch(None)

    def _drive(self, trains: list[list[int]], dt: float) -> None:
        """Move the trains. The locomotive waits for slides, backs to fetch the wagons, and then leaves."""
        state = self.state
        slides = self._slides(trains)
        wanted = 0.0 if slides.any() else _SPEED if len(trains) == 1 else -_SPEED
        state.speed += np.clip(wanted - state.speed, -_ACCELERATION * dt, _ACCELERATION * dt)
        for train, slide in zip(trains, slides):
            speed = slide * _SLIDE_SPEED + (state.speed if train[0] == _LOCOMOTIVE else 0)
            state.places[train] += speed * dt

    def _slides(self, trains: list[list[int]]) -> np.ndarray:
        """Return the way, 1, 0 or -1, that each train must slide to leave those that it overlaps."""
        train_at = {self.vehicles[each].index: row for row, train in enumerate(trains) for each in train}
        votes = np.zeros(len(trains))
        for pair in self.scene.check_collisions().pairs.tolist():
            first, second = map(train_at.get, pair)
            if first is not None and second is not None and first != second:
                way = np.sign(lead(self._middle(trains[first]), self._middle(trains[second]))) or 1
                votes[[first, second]] += way, -way
        return np.sign(votes)

    def _middle(self, train: list[int]) -> float:
        """Return the place of the middle of a train."""
        return self.state.places[train[0]] + (self.lengths[train[0]] - self.lengths[train].sum()) / 2

    def _couple(self, trains: list[list[int]]) -> None:
        """Hitch the first two trains whose couplers meet."""
        for ahead, behind in permutations(trains, 2):
            front, back = ahead[-1], behind[0]
            between_middles = lead(self.state.places[front], self.state.places[back])
            gap = between_middles - (self.lengths[front] + self.lengths[back]) / 2
            if back != _LOCOMOTIVE and abs(gap) < _COUPLER_REACH:  # the locomotive is to pull
                tail, nose = (self.lengths[[front, back]] + _COUPLED_GAP) / 2
                at, kingpin = (0, _COUPLER_HEIGHT, -tail), (0, _COUPLER_HEIGHT, nose)
                self.vehicles[back].hitch(self.vehicles[front], at, kingpin)
                return

    def _put_on_rails(self, trains: list[list[int]]) -> None:
        """Put the front vehicle of each train at its place, and turn those behind it along the rail."""
        places = self.state.places
        middles, headings = _chords_at(places, _WHEELBASE_SHARE * self.lengths)
        halves = headings * (self.lengths[:, None] + _COUPLED_GAP) / 2
        noses, tails = middles + halves, middles - halves
        fronts, backs = np.array([pair for train in trains for pair in pairwise(train)], int).reshape(-1, 2).T
        # Where a bend begins, two couplers overhang the rail by different amounts, and meet halfway.
        noses[backs] = tails[fronts] = (noses[backs] + tails[fronts]) / 2
        alive = [number for train in trains for number in train]
        rows = np.array([vehicle.index if vehicle.alive else -1 for vehicle in self.vehicles])
        positions, rotations = self.scene.positions, self.scene.rotations
        positions[rows[alive]] = (noses + tails)[alive] / 2 + (0, _RAIL_TOP, 0)
        rotations[rows[alive]] = _facing((noses - tails)[alive])
        self.scene.set_poses(positions, rotations)
        places[backs] = nearest_places(self.scene.positions[rows[backs]])  # where their hitches hold them


def point_at(place: np.ndarray) -> np.ndarray:
    """Return the point of the rail at each place."""
    half_laps, along = np.divmod(place, _HALF_LAP)
    angle = np.maximum(along - STRAIGHT, 0) / RADIUS
    x = np.minimum(along, STRAIGHT) - STRAIGHT / 2 + RADIUS * np.sin(angle)
    z = RADIUS * np.cos(angle)
    # The second half of a lap is the first, turned about the middle.
    return np.stack([x, np.zeros_like(x), z], axis=-1) * (-1.0) ** half_laps[..., None]


def _chords_at(places: np.ndarray, wheelbases: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """Return the middles and unit headings of vehicles whose two axles are both on the rail."""
    back, front = point_at(places + np.outer((-0.5, 0.5), wheelbases))
    return (back + front) / 2, (front - back) / np.linalg.norm(front - back, axis=1, keepdims=True)


def _facing(headings: np.ndarray) -> np.ndarray:
    """Return the quaternions that face along level headings."""
    half_yaws = np.arctan2(headings[:, 0], headings[:, 2]) / 2
    rotations = np.zeros((len(headings), 4))
    rotations[:, 1], rotations[:, 3] = np.sin(half_yaws), np.cos(half_yaws)
    return rotations


def nearest_places(points: np.ndarray) -> np.ndarray:
    """Return the place on the rail that is nearest to each point."""
    x, _, z = points.T
    is_second_half = np.where(np.abs(x) > STRAIGHT / 2, x < 0, z < 0)
    x, z = np.where(is_second_half, -1, 1) * np.array([x, z])
    round_the_bend = RADIUS * np.arctan2(np.maximum(x - STRAIGHT / 2, 0), np.where(x > STRAIGHT / 2, z, 1))
    return is_second_half * _HALF_LAP + np.minimum(x + STRAIGHT / 2, STRAIGHT) + round_the_bend


def lead(place: float, over: float) -> float:
    """Return how far one place is ahead of another, the short way round."""
    return (place - over + LAP / 2) % LAP - LAP / 2
