"""Which contacts began and ended in a step."""

import numpy as np

from gabarites.collision.narrow_phase.contact import clearance
from gabarites.collision.narrow_phase.shapes import bodies_touch
from gabarites.collision.tables import Bodies, Shapes, are_solid, may_collide
from gabarites.kernels.registry import KernelGroup, kernel
from gabarites.kernels.types import Floats1, Ints1, Ints2

# Solid subjects stay in contact up to this clearance in metres, or each push apart would end it.
_RESTING = 5e-3


@kernel(KernelGroup.STEP, allocates=True)
def track_contacts(
    shapes: Shapes, bodies: Bodies, held: Ints2, touched: Ints2, order: Ints1
) -> tuple[Ints2, Ints2, Ints1, Floats1]:
    """Merges the sorted pairs in contact before the step with those that touched, as sorted by `order`.

    Gives the pairs in contact now and those that ended; and for each row of `touched`, whether it
    began a contact (1), continued one (0) or repeats an earlier row (-1), and its depth now.
    """
    most = len(held) + len(touched)
    lasting, ended = np.empty((most, 2), np.int64), np.empty((most, 2), np.int64)
    news, depths = np.empty(len(touched), np.int64), np.zeros(len(touched))
    old = new = kept = over = 0
    while old < len(held) or new < len(order):
        i, j = (held[old, 0], held[old, 1]) if old < len(held) else (len(bodies.shape), 0)
        was_held = True
        if new < len(order):
            a, b = touched[order[new], 0], touched[order[new], 1]
            if a < i or (a == i and b < j):
                i, j, was_held = a, b, False
        old += was_held
        gap, state = clearance(bodies_touch(shapes, bodies, i, j)), 0 if was_held else 1
        while new < len(order) and touched[order[new], 0] == i and touched[order[new], 1] == j:
            news[order[new]], depths[order[new]] = state, max(-gap, 0.0)
            new, state = new + 1, -1
        if gap <= (_RESTING if are_solid(bodies, i, j) else 0.0) and may_collide(shapes, bodies, i, j):
            lasting[kept, 0], lasting[kept, 1] = i, j
            kept += 1
        else:
            ended[over, 0], ended[over, 1] = i, j
            over += 1
    return lasting[:kept], ended[:over], news, depths
