"""Reads the obstacles of a CommonRoad scenario, in the XML of versions 2018b and 2020a."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from gabarites.errors import GabaritesError
from gabarites.formats.limits import check_count
from gabarites.formats.xml import children_of, root_of
from gabarites.geometry.gabarites import Gabarites
from gabarites.geometry.pieces import Box, Capsule, Piece
from gabarites.geometry.transforms import rotation_matrix, yaw_rotations
from gabarites.kernels.types import Floats
from gabarites.runs import limits
from gabarites.runs.limits import number_in, side_in
from gabarites.runs.readers.conventions import Log
from gabarites.runs.recording import Agent, Progress, Size, some_of, usual_size
from gabarites.wording import errors_about

_OBSTACLES = ("obstacle", "dynamicObstacle", "staticObstacle", "environmentObstacle", "phantomObstacle")
_HIGHEST_BULGE = 0.5  # metres: a circle is an upright capsule, which must be full width where others meet it


def read_commonroad(path: Path, progress: Progress) -> Log:
    """Read a scenario. Its static obstacles stay for the whole run, and its planning problems are ignored."""
    step = side_in(root_of(path).get("timeStepSize"), f"{path}: timeStepSize")
    agents: dict[str, Agent] = {}
    states = []
    road_edges = []
    uncertain = []
    left_out = []
    count = 0
    for element in children_of(path, progress):
        name = element.get("id", "")
        with errors_about(f"{path}: {element.tag} {name!r:.40}"):
            if element.tag == "lanelet":
                road_edges += _bounds_of(element)
            elif element.tag in _OBSTACLES and element.find("occupancySet") is not None:
                left_out.append(name)
            elif element.tag in _OBSTACLES:
                if name in agents:
                    raise GabaritesError("another obstacle has the same id")
                if element.tag == "environmentObstacle":
                    # It has no state, and its shape lies on the map itself.
                    origin = _middle(
                        element.findall("shape/*/center") + element.findall("shape/polygon/point")
                    )
                    states.append(np.array([(np.nan, *origin, 0)]))
                else:
                    origin = 0.0, 0.0
                    states.append(_states(element))
                agents[name] = _agent(element, origin)
                count += len(states[-1])
                if _is_uncertain(element):
                    uncertain.append(name)
        check_count(path, count, limits.SAMPLES, "poses")
        check_count(path, len(agents), limits.AGENTS, "agents")
    if not agents:
        raise GabaritesError(f"{path}: it has no obstacle with a known position")

    warnings = []
    if left_out:
        warnings.append(f"obstacles with only a predicted occupancy are left out: {some_of(left_out)}")
    if uncertain:
        warnings.append(f"uncertain states are taken at their middle: {some_of(uncertain)}")
    states = _with_static_ends(list(agents.values()), states)
    steps, x, y, headings = np.concatenate(states).T
    return Log(
        list(agents.values()),
        np.cumsum([0, *map(len, states)]),
        steps * step,
        x,
        y,
        headings=headings,
        heading_title="orientation",
        warnings=warnings,
        road_edges=tuple(road_edges),
    )


def _with_static_ends(agents: list[Agent], states: list[Floats]) -> list[Floats]:
    """Return the agents' states, with one at each end of the run for a static agent."""
    steps = [step for each in states for step in each[[0, -1], 0] if not np.isnan(step)] or [0]
    ends = np.unique([min(steps), max(steps)])
    return [
        np.array([(end, *rows[0, 1:]) for end in ends]) if agent.is_static else rows
        for agent, rows in zip(agents, states)
    ]


def _states(obstacle: Element) -> Floats:
    """Return rows of the time in steps, x, y and the heading, in order of time."""
    states = obstacle.findall("initialState") + obstacle.findall("trajectory/state")
    if not states:
        raise GabaritesError("it has no initialState")
    rows = np.array(
        [(_value(each, "time"), *_position(each), _value(each, "orientation")) for each in states]
    )
    rows = np.unique(rows, axis=0)
    repeated = rows[1:, 0][np.diff(rows[:, 0]) == 0]
    if len(repeated):
        raise GabaritesError(f"it has two poses at time step {repeated[0]:g}")
    return rows


def _is_uncertain(obstacle: Element) -> bool:
    """Return whether any pose is given as a range or an area."""
    ranges = ".//time/intervalStart", ".//orientation/intervalStart"
    has_area = any(each.find("point") is None for each in obstacle.iter("position"))
    return has_area or any(obstacle.find(each) is not None for each in ranges)


def _value(state: Element, name: str) -> float:
    """Return a state's exact value of this name, or the middle of its interval."""
    if state.find(f"{name}/intervalStart") is None:
        return number_in(state.findtext(f"{name}/exact"), f"a state's {name}")
    ends = [number_in(state.findtext(f"{name}/{end}"), end) for end in ("intervalStart", "intervalEnd")]
    return sum(ends) / 2


def _position(state: Element) -> tuple[float, float]:
    """Return a state's position, or the middle of the area that it lies in."""
    exact = state.find("position/point")
    if exact is not None:
        return _point(exact)
    marks = state.findall("position/*/center") + state.findall("position/polygon/point")
    if not marks:
        raise GabaritesError("a state has no position")
    return _middle(marks)


def _middle(points: list[Element]) -> tuple[float, float]:
    """Return the mean of some points, or the origin if there are none."""
    x, y = np.mean(list(map(_point, points)) or [(0, 0)], axis=0)
    return x, y


def _point(point: Element) -> tuple[float, float]:
    return number_in(point.findtext("x"), "a point's x"), number_in(point.findtext("y"), "a point's y")


def _bounds_of(lanelet: Element) -> list[Floats]:
    """Return a lanelet's left and right edges, as lines of points on our axes."""
    sides = [list(map(_point, lanelet.findall(f"{side}/point"))) for side in ("leftBound", "rightBound")]
    return [np.array([(x, 0.0, -y) for x, y in points]) for points in sides if len(points) > 1]


def _agent(obstacle: Element, origin: tuple[float, float]) -> Agent:
    """Return an obstacle's agent, with an outline unless its shape is one rectangle round its position."""
    type_name = obstacle.findtext("type", "").strip()
    is_static = (
        obstacle.tag in ("staticObstacle", "environmentObstacle")
        or obstacle.findtext("role", "").strip() == "static"
    )
    agent = Agent(obstacle.get("id", ""), type_name, is_static=is_static)
    shapes = obstacle.findall("shape/*")
    if not shapes:
        raise GabaritesError("it has no shape")
    pieces = [piece for shape in shapes for piece in _pieces(shape, origin, usual_size(type_name).height)]
    first, *others = pieces
    if isinstance(first, Box) and not others and _is_centred_and_unturned(first):
        width, _, length = first.size.tolist()
        return agent._replace(size=Size(length, width))
    outline = Gabarites.from_pieces(pieces)
    width, height, length = outline.box.size.tolist()
    return agent._replace(size=Size(length, width, height), outline=outline)


def _is_centred_and_unturned(box: Box) -> bool:
    return not box.center[[0, 2]].any() and box.axes[0, 0] == 1


def _pieces(shape: Element, origin: tuple[float, float], height: float) -> tuple[Piece, ...]:
    """Return a flat shape as upright solids in the agent's frame, whose Z is the file's x and X its y."""
    centre = shape.find("center")
    ahead, left = np.subtract((0.0, 0.0) if centre is None else _point(centre), origin)
    if shape.tag == "rectangle":
        length, width = (side_in(shape.findtext(side), f"its {side}") for side in ("length", "width"))
        ahead -= number_in(shape.findtext("originXShift", "0"), "originXShift")
        turn = np.degrees(number_in(shape.findtext("orientation", "0"), "its shape's orientation"))
        axes = rotation_matrix(yaw_rotations(turn)).T
        return (Box(np.array([left, height / 2, ahead]), axes, np.array([width, height, length])),)
    if shape.tag == "circle":
        radius = side_in(shape.findtext("radius"), "its radius")
        low = min(radius, _HIGHEST_BULGE)
        high = max(height - radius, low)
        return (Capsule(np.array([left, low, ahead]), np.array([left, high, ahead]), radius),)
    if shape.tag == "polygon":
        outline = [np.subtract(_point(point), origin)[::-1] for point in shape.findall("point")]
        return Gabarites.from_polygon(outline, height).pieces
    raise GabaritesError(f"its shape is a {shape.tag:.40}; only rectangles, circles and polygons are read")
