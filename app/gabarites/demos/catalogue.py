"""The demos by name."""

from collections.abc import Callable, Sequence

import numpy as np

from gabarites import Model
from gabarites.demos.demo import Demo
from gabarites.demos.dock import Dock
from gabarites.demos.lessons import Clamp, Compare
from gabarites.demos.parking import Parking
from gabarites.demos.railway import Railway
from gabarites.demos.tank import Tank
from gabarites.demos.traffic import Traffic

# Each is given the models to use, a paint for each car that is wanted, and a random generator.
DEMOS: dict[str, Callable[[Sequence[Model], np.ndarray, np.random.Generator], Demo]] = {
    "traffic": Traffic,
    "tank": Tank,
    "railway": Railway,
    "parking": Parking,
    "dock": Dock,
    "compare": Compare,
    "clamp": Clamp,
}
