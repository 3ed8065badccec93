"""Corrections of a model's wheels, which keep them mirrored about x = 0 if asked to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from gabarites.kernels.types import Floats
from gabarites.loading.chassis import stored_wheels
from gabarites.loading.model import Model
from gabarites.vehicle.wheels import Wheel, axles_of
from gabarites.workbench.actions.refitting import revise
from gabarites.workbench.bench import Workbench

HUB, TREAD, SIDE = range(3)  # the handles of a wheel, which move it, size it and widen it
_SMALLEST = 0.01  # metres
_MIRROR = np.array([-1.0, 1, 1])
# A wheel for a body that has none, as shares of its length: a car's.
_USUAL_RADIUS = 0.072
_USUAL_WIDTH = 0.05
_USUAL_PLACE = 0.3  # ahead of or behind the middle
_USUAL_HUB = 0.035  # above the sills
_USUAL_SIDE = 0.46  # of its width: from the middle to the outer side of a tyre


def handles_of(wheel: Wheel) -> Floats:
    """Return the points by which a wheel is dragged: its hub, the top of its tread, and its outer side."""
    return wheel.center + np.array(
        [(0, 0, 0), (0, wheel.radius, 0), (_outward(wheel) * wheel.width / 2, 0, 0)]
    )


def dragged(wheel: Wheel, handle: int, shift: Floats) -> Wheel:
    """Return the wheel with one of its `handles_of` moved by this shift."""
    if handle == HUB:
        return wheel._replace(center=wheel.center + shift)
    if handle == TREAD:
        return wheel._replace(radius=wheel.radius + float(shift[1]))
    return wheel._replace(width=wheel.width + 2 * _outward(wheel) * float(shift[0]))


def _outward(wheel: Wheel) -> int:
    return -1 if wheel.center[0] < 0 else 1


def _mirrored(wheel: Wheel) -> Wheel:
    return wheel._replace(center=wheel.center * _MIRROR)


def twin_of(wheels: Sequence[Wheel], index: int) -> int | None:
    """Return the index of the wheel opposite this one, or None if it has none."""
    image = _mirrored(wheels[index])
    misses = [np.linalg.norm(wheel.center - image.center) for wheel in wheels]
    nearest = int(np.argmin(misses))
    return nearest if nearest != index and misses[nearest] < image.radius else None


def with_wheel(wheels: Sequence[Wheel], index: int, wheel: Wheel, is_mirrored: bool) -> list[Wheel]:
    """Return the wheels with one replaced, and if `is_mirrored` its twin too."""
    edited = list(wheels)
    edited[index] = wheel._replace(radius=max(wheel.radius, _SMALLEST), width=max(wheel.width, _SMALLEST))
    twin = twin_of(wheels, index) if is_mirrored else None
    if twin is not None:
        # The twin moves by the mirror image of the shift, since the mirror plane may be a little off x = 0.
        center = wheels[twin].center + (wheel.center - wheels[index].center) * _MIRROR
        edited[twin] = edited[index]._replace(center=center)
    return edited


def without(wheels: Sequence[Wheel], index: int, is_mirrored: bool) -> list[Wheel]:
    """Return the wheels without one, and without its twin if `is_mirrored`."""
    gone = {index, twin_of(wheels, index) if is_mirrored else None}
    return [wheel for row, wheel in enumerate(wheels) if row not in gone]


def with_new(wheels: Sequence[Wheel], size: Floats, is_mirrored: bool) -> list[Wheel]:
    """Return the wheels and a new one for a model of this size, which is last. Its twin goes before it.

    The first is at the front and the second at the rear. Any more go in the widest gap between axles.
    """
    width, _, length = size.tolist()
    axles = axles_of(wheels)
    if not axles:
        tyre = _USUAL_WIDTH * length
        center = np.array(
            [max(_USUAL_SIDE * width - tyre / 2, 0), _USUAL_HUB * length, _USUAL_PLACE * length]
        )
        new = Wheel(center, _USUAL_RADIUS * length, tyre, steers=True)
    else:
        places = np.array([axle[0].center[2] for axle in axles])
        if len(axles) == 1:
            z = -_USUAL_PLACE * length if places[0] > 0 else _USUAL_PLACE * length
        else:
            widest = np.diff(places).argmin()
            z = places[widest : widest + 2].mean()
        like = axles[-1][0]
        new = like._replace(center=np.array([*like.center[:2], z]), steers=bool(z > places[0]))
    has_twin = is_mirrored and abs(new.center[0]) > new.width / 2
    return [*wheels, _mirrored(new), new] if has_twin else [*wheels, new]


def correct(bench: Workbench, model: Model, wheels: Sequence[Wheel] | None) -> None:
    """Give a model these wheels, or with None those that are found, as an edit that can be undone."""
    stored = None if wheels is None else stored_wheels(wheels, model.stance)
    revise(bench, [model], partial(replace, wheels=stored))
