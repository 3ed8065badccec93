"""A walled yard in front of a warehouse, which has three docks for lorries."""

from bodyshop.demo.car_park import CONCRETE, TARMAC, WARNING
from bodyshop.materials import BLACK, WHITE, Material
from bodyshop.mesh import Mesh, Model, paired
from bodyshop.solids import box

_CLADDING = Material("cladding", (0.42, 0.52, 0.6))
_DOOR = Material("door", (0.8, 0.82, 0.84))

# In metres.
_LEFT, _RIGHT = -16.0, 33.0
_END = 24.0
_FACE = -20.0  # of the warehouse
_BAY = 4.5
_BAY_END = -5.0
_SILL = 1.25


def loading_dock() -> Model:
    """Return the yard. The middle dock is at x = 0, and the faces of its buffers at z = -19.8."""
    lines: Mesh = []
    for x in (_BAY / 2, 1.5 * _BAY):
        lines += box((x - 0.07, x + 0.07), (0, 0.01), (_FACE, _BAY_END), WHITE)
    docks: Mesh = []
    for x in (-_BAY, 0, _BAY):
        docks += box((x - 1.4, x + 1.4), (_SILL, 4.3), (_FACE, _FACE + 0.04), _DOOR)
        docks += box((x - 1.6, x + 1.6), (4.3, 4.6), (_FACE, _FACE + 0.1), WARNING)
        for side in (-1.05, 1.05):
            docks += box((x + side - 0.15, x + side + 0.15), (0.9, 1.5), (_FACE, _FACE + 0.2), BLACK)
    warehouse = box((_LEFT, _RIGHT), (0, _SILL), (-_END, _FACE), CONCRETE)
    warehouse += box((_LEFT, _RIGHT), (_SILL, 5.5), (-_END, _FACE), _CLADDING)
    walls = box((_LEFT, _RIGHT), (0, 1.6), (_END - 0.3, _END), CONCRETE)
    for x in (_LEFT, _RIGHT - 0.3):
        walls += box((x, x + 0.3), (0, 1.6), (_FACE, _END - 0.3), CONCRETE)
    floor = box((_LEFT, _RIGHT), (-0.2, 0), (-_END, _END), TARMAC)
    return Model({"floor": floor + paired(lines), "warehouse": warehouse, "docks": docks, "walls": walls})
