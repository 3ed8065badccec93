"""Reads SUMO's floating car data, as XML, CSV or Parquet, with the sizes from its vehicle types."""

from array import array
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count, check_readable
from gabarites.formats.xml import tags_of
from gabarites.kernels.types import Floats, Ints, Mask
from gabarites.runs import limits
from gabarites.runs.limits import number_in, side_in
from gabarites.runs.readers.conventions import Log
from gabarites.runs.readers.headings import COMPASS
from gabarites.runs.readers.table_cells import Cells, Words
from gabarites.runs.readers.table_header import sumo_columns
from gabarites.runs.recording import CLASS_SIZES, Agent, Progress, Size

Types = dict[str, Agent]  # an agent with no id for each vType

# The types that SUMO defines itself, with their classes.
_BUILT_IN_TYPES = {
    "DEFAULT_VEHTYPE": "passenger",
    "DEFAULT_TAXITYPE": "passenger",
    "DEFAULT_PEDTYPE": "pedestrian",
    "DEFAULT_BIKETYPE": "bicycle",
    "DEFAULT_RAILTYPE": "rail",
    "DEFAULT_CONTAINERTYPE": "container",
}
_OLDER_CLASSES = {
    "cityrail": "rail_urban",
    "lightrail": "tram",
    "public_emergency": "emergency",
    "public_transport": "bus",
    "rail_slow": "rail",
    "transport": "truck",
}
_MOST_CARRIAGES = 500
_POSE = ("x", "y", "angle")
_EXTRAS = ("z", "slope", "speed")
_MISSED_STEP = 1.5  # of an agent's shortest step: after a longer one it has been away
_CLOCK_UNITS = (1, 60, 3600, 86400)  # the seconds in a second, a minute, an hour and a day


class _Train(NamedTuple):
    """The lengths by which SUMO draws a vehicle in carriages. One of 0 or less is not set."""

    carriage: float = -1.0
    locomotive: float = -1.0
    gap: float = 1.0


_TRAIN_KEYS = {"carriageLength": "carriage", "locomotiveLength": "locomotive", "carriageGap": "gap"}
# SUMO's defaults, by `guiShape` and class, or else by `guiShape` alone.
_TRAINS = {
    ("bus/flexible", ""): _Train(8.25, gap=0.0),
    ("rail", ""): _Train(24.5, 16.4),
    ("rail", "rail_electric"): _Train(24.5, 19.1),
    ("rail", "rail_fast"): _Train(24.775, 25.835),
    ("rail/railcar", ""): _Train(16.85),
    ("rail/railcar", "tram"): _Train(5.71, 5.71),
    ("rail/railcar", "rail_urban"): _Train(18.4, 18.4),
    ("rail/cargo", ""): _Train(13.86),
    ("truck/semitrailer", ""): _Train(13.5, 2.5, 0.5),
    ("truck/trailer", ""): _Train(6.75, 9.25, 0.5),
}
_CLASS_SHAPES = {
    "trailer": "truck/trailer",
    **dict.fromkeys(("tram", "rail_urban", "subway"), "rail/railcar"),
    **dict.fromkeys(("rail", "rail_electric", "rail_fast"), "rail"),
}


def read_types(paths: Sequence[Path]) -> Types:
    """Return SUMO's own types, and those in some files of routes or additionals."""
    types: Types = {}
    drawings: dict[str, _Train] = {}  # by type
    waiting = [(Path(), {"id": name, "vClass": kind}) for name, kind in _BUILT_IN_TYPES.items()]
    waiting += [each for path in paths for each in _vehicle_types(path)]
    if paths and len(waiting) == len(_BUILT_IN_TYPES):
        raise GabaritesError(f"{paths[0]}: it has no vType; give --types the routes or additionals that do")
    while waiting:  # the files may come in any order, so a type may wait for the one that it refers to
        later = []
        for path, attributes in waiting:
            name, parent = attributes["id"], attributes.get("refId")
            if parent is None or parent in types:
                agent = _type_from(path, attributes, types)
                drawings[name] = _drawing_of(path, attributes, agent, drawings.get(parent or ""))
                types[name] = agent._replace(carriages=_carriages(path, agent, drawings[name]))
            else:
                later.append((path, attributes))
        if len(later) == len(waiting):
            path, attributes = later[0]
            raise GabaritesError(
                f"{path}: vType {attributes.get('id')!r:.40} has the refId {attributes['refId']!r:.40};"
                " give --types the file that holds that too"
            )
        waiting = later
    return types


def _vehicle_types(path: Path) -> Iterator[tuple[Path, dict[str, str]]]:
    """Yield the attributes of each `vType` of a file. Its `param`s on carriages are added later."""
    check_readable(path, limits.FILE_BYTES)
    latest: dict[str, str] = {}
    for tag, attributes in tags_of(path):
        if tag == "vType" and "id" in attributes:
            latest = {key: value for key, value in attributes.items() if key not in _TRAIN_KEYS}
            yield path, latest
        elif tag == "param" and attributes.get("key") in _TRAIN_KEYS:
            latest[attributes["key"]] = attributes.get("value", "")
        elif tag != "param" and not tag.startswith("carFollowing"):  # any other is no child of a vType
            latest = {}


def _type_from(path: Path, attributes: dict[str, str], types: Types) -> Agent:
    """Return a type. A side that it leaves out is that of its `refId`, or else of its class."""
    name = attributes["id"]
    parent = types.get(attributes.get("refId", ""))
    vehicle_class = attributes.get("vClass", parent.vehicle_class if parent else "passenger")
    vehicle_class = _OLDER_CLASSES.get(vehicle_class, vehicle_class)
    usual = parent.size if parent else CLASS_SIZES.get(vehicle_class, CLASS_SIZES["passenger"])
    sides = [
        side_in(attributes.get(side, str(default)), f"{path}: the {side} of vType {name!r}")
        for side, default in usual._asdict().items()
    ]
    return Agent("", name, Size(*sides), vehicle_class=vehicle_class)


def _drawing_of(path: Path, attributes: dict[str, str], agent: Agent, inherited: _Train | None) -> _Train:
    """Return the lengths of a type's carriages: its own, and else its shape's or those of its `refId`."""
    given = {
        field: number_in(attributes[key], f"{path}: the {key} of vType {agent.type!r}", limits.LARGEST_SIZE)
        for key, field in _TRAIN_KEYS.items()
        if key in attributes
    }
    shape = attributes.get("guiShape", None if inherited else _CLASS_SHAPES.get(agent.vehicle_class))
    usual = None
    if shape and "carriage" not in given:
        usual = _TRAINS.get((shape, agent.vehicle_class), _TRAINS.get((shape, "")))
    return (usual or inherited or _Train())._replace(**given)


def _carriages(path: Path, agent: Agent, train: _Train) -> tuple[tuple[float, float], ...]:
    """Return how far behind a type's nose each carriage begins and ends, as SUMO shares out its length."""
    if train.carriage <= 0:
        return ()
    length = agent.size.length
    first = train.locomotive if train.locomotive > 0 else train.carriage
    gap = max(train.gap, 0.0)
    count = 1 + int((length - first) / (train.carriage + gap) + 0.5)
    if count <= 1:
        return ((0.0, length),)
    pitch = (length - first) / (count - 1)
    if first == train.carriage:
        pitch = length / count
        first = pitch - gap
    if count > _MOST_CARRIAGES or pitch <= gap:
        raise GabaritesError(
            f"{path}: vType {agent.type!r:.40} would have {count:,} carriages of {pitch - gap:.2g} m;"
            " check its carriageLength and carriageGap"
        )
    return (0.0, first), *((first + k * pitch + gap, first + (k + 1) * pitch) for k in range(count - 1))


def read_sumo_xml(path: Path, types: Types, progress: Progress) -> Log:
    """Read floating car data from XML."""
    samples = array("d")
    codes = array("q")
    ids: dict[str, int] = {}
    type_names: dict[str, int] = {}
    lanes: dict[str, int] = {}
    time = -np.inf
    count = 0
    for tag, attributes in tags_of(path, progress):
        get = attributes.get
        if tag == "timestep":
            last_time, time = time, _seconds(get("time"), f"{path}: the time of a step")
            if time <= last_time:
                raise GabaritesError(f"{path}: the step at {time:g} s follows that at {last_time:g} s")
        elif time > -np.inf and (tag == "vehicle" or (tag == "person" and not get("vehicle"))):
            try:
                samples.append(time)
                samples.extend([number_in(get(name), name) for name in _POSE])
                samples.extend(
                    [number_in(get(name), name) if name in attributes else np.nan for name in _EXTRAS]
                )
            except GabaritesError as error:
                raise GabaritesError(f"{path}: {tag} {get('id')!r:.40} at {time:g} s: {error}") from error
            codes.append(ids.setdefault(get("id", ""), len(ids)))
            codes.append(type_names.setdefault(get("type", ""), len(type_names)))
            codes.append(lanes.setdefault(get("lane", ""), len(lanes)))
            codes.append(tag == "person")
            count += 1
            check_count(path, count, limits.SAMPLES, "poses")
            check_count(path, len(ids), limits.AGENTS, "agents")
    names = ("time", *_POSE, *_EXTRAS)
    numbers = dict(zip(names, np.frombuffer(samples).reshape(count, len(names)).T))
    *columns, is_person = np.frombuffer(codes, np.int64).reshape(count, 4).T
    words = [Words(list(each), column) for each, column in zip((ids, type_names, lanes), columns)]
    return _log(
        path, numbers, dict(zip(("id", "type", "lane"), words)), is_person > 0, np.ones(count, bool), types
    )


def _seconds(text: str | None, what: str) -> float:
    """Return a time that is written in seconds or, with --human-readable-time, as [D:]HH:MM:SS."""
    parts = text.split(":")[::-1] if text else [None]
    return sum(unit * number_in(part, what, limits.LARGEST_TIME) for unit, part in zip(_CLOCK_UNITS, parts))


def read_sumo_table(cells: Cells, types: Types) -> Log:
    """Read floating car data from a table, in which vehicles, persons and containers share their columns."""
    columns = sumo_columns(cells.titles)
    missing = [name for name in ("time", "id", *_POSE) if name not in columns]
    if missing:
        raise GabaritesError(f"{cells.where}: SUMO's floating car data needs the attribute {missing[0]}")
    numbers, words = cells.read(
        {name: columns[name] for name in ("time", *_POSE, *_EXTRAS) if name in columns},
        {name: columns[name] for name in ("id", "type", "lane", "edge", "vehicle") if name in columns},
    )
    count = len(numbers["time"])
    for name in ("type", "lane", "edge", "vehicle"):
        words.setdefault(name, Words([""], np.zeros(count, np.int64)))
    has = {name: np.array(list(map(bool, each.names)), bool)[each.codes] for name, each in words.items()}
    for name, values in numbers.items():
        cells.check(
            values, columns[name][0], limits.LARGEST_TIME if name == "time" else limits.LARGEST_COORDINATE
        )
        is_missing = np.isnan(values) & has["id"]  # a step with nobody in it is a row with no id
        if name not in _EXTRAS and is_missing.any():
            raise cells.error(is_missing.argmax(), f"{name} has no value")

    known = [types.get(name.partition("@")[0]) for name in words["type"].names]
    classes = np.array([each.vehicle_class if each else "" for each in known], str)
    is_off_lane = has["edge"] & ~has["lane"]
    # A mesoscopic run has no lanes, so there only the type tells a person.
    has_only_persons = not any("vehicle_" in title for title in cells.titles) and "person_id" in cells.titles
    is_person = (classes == "pedestrian")[words["type"].codes] & ~has["lane"]
    is_person |= is_off_lane & (has["lane"].any() or has_only_persons)
    is_container = is_off_lane & (classes == "container")[words["type"].codes]
    return _log(cells.name, numbers, words, is_person, has["id"] & ~has["vehicle"] & ~is_container, types)


def _log(
    path: Path,
    numbers: dict[str, Floats],
    words: dict[str, Words],
    is_person: Mask,
    is_kept: Mask,
    types: Types,
) -> Log:
    """Sort the kept rows into stays. SUMO logs the front bumper, and degrees clockwise from north."""
    rows = np.flatnonzero(is_kept & ~_is_riding(numbers, is_person, is_kept & ~is_person))
    if not len(rows):
        raise GabaritesError(f"{path}: it has no vehicle or person in any step")
    owners = 2 * words["id"].codes[rows] + is_person[rows]  # SUMO numbers vehicles and persons apart
    order = np.lexsort((numbers["time"][rows], owners))
    rows, owners = rows[order], owners[order]
    times = numbers["time"][rows]
    firsts = _firsts_of_stays(owners, times)

    agents = []
    present = set(owners[firsts].tolist())
    for owner, row in zip(owners[firsts].tolist(), rows[firsts]):
        name = words["id"].names[owner // 2]
        if is_person[row] and owner - 1 in present:
            name = f"person {name}"
        agents.append(_agent(name, words["type"].names[words["type"].codes[row]], is_person[row], types))

    lanes = words["lane"].codes[rows]
    edges = np.unique([lane.rpartition("_")[0] for lane in words["lane"].names], return_inverse=True)[1]
    changes = np.flatnonzero((np.diff(lanes) != 0) & (np.diff(edges[lanes]) == 0)) + 1
    z, slopes, speeds = (
        numbers[name][rows] if name in numbers else np.full(len(rows), np.nan) for name in _EXTRAS
    )
    return Log(
        agents,
        np.append(firsts, len(rows)),
        times,
        numbers["x"][rows],
        numbers["y"][rows],
        z=np.nan_to_num(z),
        headings=numbers["angle"][rows],
        heading_title="angle",
        convention=COMPASS,
        slopes=np.radians(np.nan_to_num(slopes)) if np.nan_to_num(z).any() else None,
        speeds=speeds,
        lane_changes=np.setdiff1d(changes, firsts),
        reference="front",
        size_advice="give --types with the file that holds their vType",
    )


def _is_riding(numbers: dict[str, Floats], is_person: Mask, is_vehicle: Mask) -> Mask:
    """Return whether each row is that of a person who is just where a vehicle is, and so rides in it."""
    is_riding = np.zeros(len(is_person), bool)
    if is_person.any():
        places = np.column_stack([numbers[name] for name in ("time", "x", "y")]).view("V24").ravel()
        is_near = is_vehicle & np.isin(numbers["x"], numbers["x"][is_person])
        is_riding[is_person] = np.isin(places[is_person], places[is_near])
    return is_riding


def _agent(name: str, type_name: str, is_person: bool, types: Types) -> Agent:
    """Return the agent for a vehicle or person. Its size is unknown if its type is."""
    type_name = type_name or ("DEFAULT_PEDTYPE" if is_person else "")
    base_name = type_name.partition("@")[0]  # a type that was changed for one vehicle is called type@id
    unknown = Agent("", base_name, vehicle_class="pedestrian" if is_person else "")
    return types.get(base_name, unknown)._replace(id=name)


def _firsts_of_stays(owners: Ints, times: Floats) -> Ints:
    """Return the rows at which an agent appears: at first, or after an absence."""
    is_new = np.diff(owners, prepend=-1) != 0
    steps = np.where(is_new, np.inf, np.diff(times, prepend=0))
    steps[steps == 0] = np.inf  # an id that stands twice in one step
    shortest = np.minimum.reduceat(steps, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    return np.flatnonzero(np.isinf(steps) | (steps > _MISSED_STEP * shortest))
