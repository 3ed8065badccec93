"""Works out what a model stands on and turns about, from its wheels or else from its footprint."""

import numpy as np

from gabarites.collision.table_building import RunningGear
from gabarites.loading.model import Model

_AXLES_APART = 0.6  # of its length: the usual wheelbase, for a model that has no two axles to measure


def running_gear_of(model: Model) -> RunningGear:
    """Return a model's running gear. A body with no wheels stands on six points of its footprint."""
    width, _, length = model._info.size
    usual_wheelbase = _AXLES_APART * length
    if not model.wheels:
        points = [(x * width, 0, z * length, 0) for z in (0.5, 0, -0.5) for x in (0.5, -0.5)]
        return RunningGear(np.array(points), -usual_wheelbase / 2, usual_wheelbase)

    wheels = np.array([(*wheel.center, wheel.radius) for wheel in model.wheels])
    along = wheels[:, 2]
    steers = np.array([wheel.steers for wheel in model.wheels])
    if steers.all() or not steers.any():  # as on a trailer or a railway wagon
        steers = along > along.mean() + wheels[:, 3].max()
    rear_axle = along[~steers].mean()
    wheelbase = along[steers].mean() - rear_axle if steers.any() else 0.0
    return RunningGear(wheels, rear_axle, wheelbase if wheelbase > 0 else usual_wheelbase)
