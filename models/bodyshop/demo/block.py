"""A cube, which is stretched to stand in for an agent of a run that is no car."""

from bodyshop.materials import PAINT
from bodyshop.mesh import Model
from bodyshop.solids import box


def block() -> Model:
    return Model({"block": box((-0.5, 0.5), (0, 1), (-0.5, 0.5), PAINT)}, paint=(0.4, 0.48, 0.61))
