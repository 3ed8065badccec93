"""A short run at a crossroads, with a near miss, a phantom hit and a true hit, in that order.

Traffic keeps to the right. Each logged box is that of the built-in vehicle which the agent's type names.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_SECONDS = 12
_RATE = 10  # samples a second
_LANE = 1.75  # from the middle of a road to the middle of a lane
_BEND = 8.75  # the radius of the left turn

Pose = tuple[float, float, float]  # x, y and the heading in degrees


class _Agent(NamedTuple):
    id: str
    type: str
    size: tuple[float, float, float]  # length, width and height
    pose_at: Callable[[float], Pose]
    comes: float = 0
    goes: float = _SECONDS


def _speeder(time: float) -> Pose:
    """Swerve round the parked van, with a hand's breadth to spare."""
    x = -42 + 10 * time
    from_van = (x + 17) / 14
    swerve = 0.55 * math.exp(-(from_van**2))
    return x, swerve - _LANE, math.degrees(math.atan(-swerve * 2 * from_van / 14))


def _cutter(time: float) -> Pose:
    """Turn left so tightly as to clip the box of the waiting car, whose own corner is rounded."""
    centre = _BEND - _LANE
    along = 6 * (time - 4.6)
    angle = min(max(along / _BEND, 0), math.pi / 2)
    x = centre - _BEND * math.cos(angle) + max(along - _BEND * math.pi / 2, 0)
    y = centre - _BEND * math.sin(angle) - min(along, 0)
    return x, y, math.degrees(angle) - 90


def _waiter(time: float) -> Pose:
    """Roll up to the junction, wait, pull out, and be shoved aside."""
    x = 4.5 + max(4 - time, 0) ** 2 - min(max(time - 7.6, 0), 1.9) ** 2
    return x, _LANE + _shove(time), 180


def _jumper(time: float) -> Pose:
    """Cross without stopping, into the side of the car that pulls out."""
    return _LANE, -1.65 + 8 * min(time - 9.5, 0) + _shove(time), 90


def _shove(time: float) -> float:
    return float(np.interp(time, (9.5, 9.6, 9.7, 9.9), (0, 0.4, 0.6, 0.7)))


def _bus(time: float) -> Pose:
    return -_LANE, 13 + 0.6 * max(11 - time, 0) ** 2, -90


_AGENTS = (
    _Agent("parked", "van", (5.2, 2.22, 2.3), lambda _: (-17, -3.55, 0)),
    _Agent("speeder", "sports", (4.46, 1.98, 1.2), _speeder, goes=8),
    _Agent("waiter", "sedan", (4.7, 1.96, 1.45), _waiter),
    _Agent("cutter", "hatchback", (3.86, 1.86, 1.49), _cutter, goes=11),
    _Agent("jumper", "pickup", (5.4, 2.16, 1.86), _jumper, comes=5),
    _Agent("bus", "bus", (8, 2.7, 3.02), _bus, comes=4.5),
)


def replay_table() -> str:
    """Return the run as the text of a CSV file."""
    lines = ["time,id,type,x,y,heading_deg,length,width,height"]
    for sample in range(_SECONDS * _RATE + 1):
        time = sample / _RATE
        for agent in _AGENTS:
            if agent.comes <= time <= agent.goes:
                numbers = (f"{round(number, 3) + 0.0:g}" for number in (*agent.pose_at(time), *agent.size))
                lines.append(",".join([f"{time:g}", agent.id, agent.type, *numbers]))
    return "\n".join([*lines, ""])
