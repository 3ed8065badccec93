from itertools import islice

import numpy as np
import pytest

from fitting.meshes import car
from gabarites.collision import threads
from gabarites.fitting.recipe import Recipe
from gabarites.fitting.search import ladder as search
from gabarites.fitting.unit_mesh import unit_mesh
from gabarites.geometry.gabarites import balls_of

CAR = car()


@pytest.mark.parametrize("shapes", ["mixed", "hull"])
def test_the_threads_do_not_change_a_fit(monkeypatch, shapes):
    fits = []
    for count in (1, 3):
        monkeypatch.setattr(threads, "most_threads", count)
        fits.append(list(islice(search.ladder(unit_mesh(*CAR), Recipe("snug", shapes)), 8))[-1])
    np.testing.assert_array_equal(*(balls_of(fit)[0] for fit in fits))
