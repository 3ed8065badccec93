"""Reads SUMO's floating car data, with the sizes from its vehicle types."""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count, check_readable
from gabarites.kernels.types import Floats, Ints
from gabarites.runs import limits
from gabarites.runs.readers.xml_files import children_of, number_in, side_in
from gabarites.runs.recording import Agent, Progress, Recording, Size
from gabarites.runs.sizes import CLASS_SIZES
from gabarites.runs.tracks import Tracks, plan_poses

# The types that SUMO defines itself, with their classes.
_BUILT_IN_TYPES = {
    "DEFAULT_VEHTYPE": "passenger",
    "DEFAULT_TAXITYPE": "passenger",
    "DEFAULT_PEDTYPE": "pedestrian",
    "DEFAULT_BIKETYPE": "bicycle",
    "DEFAULT_RAILTYPE": "rail",
}
_MISSED_STEP = 1.5  # of an agent's shortest step: after a longer one it has been away
# SUMO teleports a vehicle that is stuck. No driven step is longer than these allow.
_FASTEST = 120  # metres a second
_LANE_CHANGE = 10  # metres
_CLOCK_UNITS = (1, 60, 3600, 86400)  # the seconds in a second, a minute, an hour and a day


def read_sumo(path: Path, types_paths: Sequence[Path], progress: Progress) -> Recording:
    """Read floating car data. It logs the front bumper, and degrees clockwise from north."""
    types = {name: agent for each in types_paths for name, agent in _read_types(each).items()}
    numbers: dict[tuple[str, str], int] = {}
    agents: list[Agent] = []
    samples = array("d")
    lanes: dict[tuple[str, str], str] = {}
    count = 0
    last_time = -np.inf
    for step in children_of(path, progress):
        if step.tag != "timestep":
            continue
        time = _seconds(step.get("time"), f"{path}: the time of a step")
        if time <= last_time:
            raise GabaritesError(f"{path}: the step at {time:g} s follows that at {last_time:g} s")
        last_time = time
        for element in _on_the_road(step):
            key = element.tag, element.get("id", "")
            if key not in numbers:
                numbers[key] = len(agents)
                agents.append(_agent(element, types))
            try:
                pose = [number_in(element.get(name), name) for name in ("x", "y", "angle")]
            except GabaritesError as error:
                tag, name = key
                raise GabaritesError(f"{path}: {tag} {name!r} at {time:g} s: {error}") from error
            lane, before = element.get("lane", ""), lanes.get(key, "")
            lanes[key] = lane
            has_changed = lane != before and lane.rpartition("_")[0] == before.rpartition("_")[0]
            extras = float(element.get("z", 0)), float(element.get("speed", "nan")), has_changed
            samples.extend((numbers[key], time, *pose, *extras))
            count += 1
        check_count(path, count, limits.SAMPLES, "poses")
        check_count(path, len(agents), limits.AGENTS, "agents")
    if not agents:
        raise GabaritesError(f"{path}: it has no vehicle or person in any step")

    for (tag, name), number in numbers.items():
        if tag == "person" and ("vehicle", name) in numbers:  # SUMO numbers the two apart
            agents[number] = agents[number]._replace(id=f"person {name}")
    rows = np.frombuffer(samples).reshape(count, -1)
    owners, times, x, y, angles, z, speeds, lane_changes = rows[rows[:, 0].argsort(kind="stable")].T
    del rows, samples
    firsts = _firsts_of_stays(owners, times, x, y)
    tracks = Tracks(np.append(firsts, count), times.copy(), *plan_poses(x, y, np.radians(90 - angles)))
    tracks.positions[:, 1] = z
    return Recording(
        [agents[int(owner)] for owner in owners[firsts]],
        tracks,
        warnings=[],
        speeds=speeds.copy(),
        lane_changes=lane_changes.astype(bool),
        has_heights=bool(z.any()),
        reference="front",
        size_advice="give --types with the file that holds their vType",
    )


def _seconds(text: str | None, what: str) -> float:
    """Return a time that is written in seconds or, with --human-readable-time, as [D:]HH:MM:SS."""
    parts = text.split(":")[::-1] if text else [None]
    return sum(unit * number_in(part, what, limits.LARGEST_TIME) for unit, part in zip(_CLOCK_UNITS, parts))


def _on_the_road(step: Element) -> Iterator[Element]:
    """Yield a step's vehicles, and those of its persons who do not ride in one."""
    vehicles = step.findall("vehicle")
    yield from vehicles
    persons = step.findall("person")
    if persons:
        seats = {(vehicle.get("x"), vehicle.get("y")) for vehicle in vehicles}
        for person in persons:
            if not person.get("vehicle") and (person.get("x"), person.get("y")) not in seats:
                yield person


def _agent(element: Element, types: dict[str, Agent]) -> Agent:
    """Return the agent for a vehicle or person. Its size is unknown if its type is."""
    type_name = element.get("type", "DEFAULT_PEDTYPE" if element.tag == "person" else "")
    base_name = type_name.partition("@")[0]  # a type that was changed for one vehicle is called type@id
    usual_class = _BUILT_IN_TYPES.get(base_name, "")
    if base_name in types:
        return types[base_name]._replace(id=element.get("id", ""))
    if usual_class:
        return Agent(element.get("id", ""), base_name, CLASS_SIZES[usual_class], vehicle_class=usual_class)
    return Agent(
        element.get("id", ""), base_name, vehicle_class="pedestrian" if element.tag == "person" else ""
    )


def _read_types(path: Path) -> dict[str, Agent]:
    """Return an agent with no id for each `vType` of a file of routes or additionals."""
    check_readable(path, limits.FILE_BYTES)
    types = {}
    for child in children_of(path):
        for element in child.iter("vType"):
            name = element.get("id", "")
            vehicle_class = element.get("vClass", _BUILT_IN_TYPES.get(name, "passenger"))
            usual = CLASS_SIZES.get(vehicle_class, CLASS_SIZES["passenger"])
            sides = [
                side_in(element.get(side, str(default)), f"{path}: the {side} of vType {name!r}")
                for side, default in usual._asdict().items()
            ]
            types[name] = Agent("", name, Size(*sides), vehicle_class=vehicle_class)
    if not types:
        raise GabaritesError(f"{path}: it has no vType; give --types the routes or additionals that do")
    return types


def _firsts_of_stays(owners: Floats, times: Floats, x: Floats, y: Floats) -> Ints:
    """Return the rows at which an agent appears: at first, after an absence, or by teleporting."""
    is_new = np.diff(owners, prepend=-1) != 0
    steps = np.where(is_new, np.inf, np.diff(times, prepend=0))
    steps[steps == 0] = np.inf  # an id that stands twice in one step
    shortest = np.minimum.reduceat(steps, np.flatnonzero(is_new))[owners.astype(np.int64)]
    moves = np.hypot(np.diff(x, prepend=0), np.diff(y, prepend=0))
    has_jumped = moves > _FASTEST * steps + _LANE_CHANGE
    return np.flatnonzero(np.isinf(steps) | (steps > _MISSED_STEP * shortest) | has_jumped)
