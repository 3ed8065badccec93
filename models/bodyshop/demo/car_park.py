"""A row of eight bays under a roof, with pillars between them and an aisle in front."""

from bodyshop.materials import WHITE, Material
from bodyshop.mesh import Mesh, Model, paired
from bodyshop.solids import box

_TARMAC = Material("tarmac", (0.36, 0.37, 0.39))
_CONCRETE = Material("concrete", (0.72, 0.71, 0.68))
_WARNING = Material("warning", (0.93, 0.72, 0.1))
_BAY, _SIDE, _END, _ROOF = 2.7, 11.2, 7.2, 2.7


def car_park() -> Model:
    lines: Mesh = []
    pillars: Mesh = []
    for bay in range(-4, 5):
        x = bay * _BAY
        lines += box((x - 0.05, x + 0.05), (0, 0.01), (-7, -1.9), WHITE)
        if bay % 2 == 0:
            pillars += box((x - 0.15, x + 0.15), (0, 0.9), (-4.3, -3.9), _WARNING)
            pillars += box((x - 0.15, x + 0.15), (0.9, _ROOF), (-4.3, -3.9), _CONCRETE)
    walls = box((-_SIDE, _SIDE), (0, _ROOF), (-_END, -7), _CONCRETE)
    walls += paired(box((_SIDE - 0.2, _SIDE), (0, 0.9), (-7, 7), _CONCRETE))
    return Model(
        {
            "floor": box((-_SIDE, _SIDE), (-0.2, 0), (-_END, _END), _TARMAC) + lines,
            "walls": walls + box((-_SIDE, _SIDE), (0, 0.14), (7, _END), _CONCRETE),
            "pillars": pillars,
            "roof": box((-_SIDE, _SIDE), (_ROOF, _ROOF + 0.2), (-_END, -2.5), _CONCRETE),
        }
    )
