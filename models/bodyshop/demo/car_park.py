"""Two car parks with the same row of eight bays: under a roof, and under a deck that a ramp leads up to."""

from bodyshop.materials import WHITE, Material
from bodyshop.mesh import Mesh, Model, paired
from bodyshop.solids import box, prism

TARMAC = Material("tarmac", (0.36, 0.37, 0.39))
CONCRETE = Material("concrete", (0.72, 0.71, 0.68))
_RIBBED = Material("ramp", (0.52, 0.53, 0.54))
WARNING = Material("warning", (0.93, 0.72, 0.1))

# In metres.
_BAY = 2.7
_SIDE = 11.2
_END = 7.2
_ROOF = 2.7
_WALL = 0.2  # the thickness of walls and slabs
_PARAPET = 0.9
_DECK = _ROOF + _WALL
_DECK_FRONT = -2.5
_DECK_BACK = -17.0
_FORECOURT = -_DECK_BACK  # a model is written centred, and the bays must stay where they are
_RAMP_SIDE = 16.4
_RAMP_FOOT = 3.0
_RAMP_TOP = -9.5  # a grade of 23%, which a low car cannot take


def car_park() -> Model:
    """Return the bays under a roof, with pillars between them and an aisle in front."""
    walls = box((-_SIDE, _SIDE), (0, _ROOF), (-_END, -7), CONCRETE)
    walls += paired(box((_SIDE - _WALL, _SIDE), (0, _PARAPET), (-7, 7), CONCRETE))
    return Model(
        {
            "floor": box((-_SIDE, _SIDE), (-_WALL, 0), (-_END, _END), TARMAC) + _bay_lines(0, -7, -1.9),
            "walls": walls + box((-_SIDE, _SIDE), (0, 0.14), (7, _END), CONCRETE),
            "pillars": _pillars(),
            "roof": box((-_SIDE, _SIDE), (_ROOF, _DECK), (-_END, _DECK_FRONT), CONCRETE),
        }
    )


def two_storey_car_park() -> Model:
    """Return the bays under a deck with more bays, and a ramp at their side."""
    floor = box((-_SIDE, _RAMP_SIDE), (-_WALL, 0), (_DECK_BACK, _FORECOURT), TARMAC)
    deck = box((-_SIDE, _SIDE), (_ROOF, _DECK), (_DECK_BACK, _DECK_FRONT), TARMAC)
    landing = box((_SIDE, _RAMP_SIDE), (_ROOF, _DECK), (_DECK_BACK, _RAMP_TOP), TARMAC)
    slab = [(_RAMP_FOOT, -_WALL), (_RAMP_FOOT, 0), (_RAMP_TOP, _DECK), (_RAMP_TOP, _ROOF)]
    ramp = prism(slab, (_SIDE, _RAMP_SIDE), _RIBBED) + landing
    ramp = [face for face in ramp if (face.points[:, 2] != _RAMP_TOP).any()]  # the two slabs are one

    low = 0, _PARAPET
    full = 0, _DECK + _PARAPET
    left = -_SIDE - _WALL, -_SIDE
    right = _RAMP_SIDE, _RAMP_SIDE + _WALL
    across = -_SIDE - _WALL, _RAMP_SIDE + _WALL
    walls = box((-_SIDE, _SIDE - _WALL), (0, _ROOF), (-_END, -7), CONCRETE)
    walls += box(across, full, (_DECK_BACK - _WALL, _DECK_BACK), CONCRETE)
    walls += box(across, low, (_FORECOURT, _FORECOURT + _WALL), CONCRETE)
    walls += box(left, full, (_DECK_BACK, _DECK_FRONT), CONCRETE)
    walls += box(left, low, (_DECK_FRONT, _FORECOURT), CONCRETE)
    walls += box(right, full, (_DECK_BACK, _RAMP_TOP), CONCRETE)
    walls += box(right, low, (_RAMP_FOOT, _FORECOURT), CONCRETE)
    beside_the_ramp = [(_RAMP_FOOT, 0), (_RAMP_FOOT, _PARAPET), (_RAMP_TOP, _DECK + _PARAPET), (_RAMP_TOP, 0)]
    walls += prism(beside_the_ramp, right, CONCRETE)
    walls += prism(beside_the_ramp, (_SIDE - _WALL, _SIDE), CONCRETE)
    parapet = _DECK, _DECK + _PARAPET
    walls += box((-_SIDE, _SIDE - _WALL), parapet, (_DECK_FRONT - _WALL, _DECK_FRONT), CONCRETE)
    walls += box((_SIDE - _WALL - _WALL, _SIDE - _WALL), parapet, (_RAMP_TOP, _DECK_FRONT - _WALL), CONCRETE)
    return Model(
        {
            "floor": floor + _bay_lines(0, -7, -1.9),
            "ramp": ramp,
            "deck": deck + _bay_lines(_DECK, -7.8, _DECK_FRONT - _WALL),
            "walls": walls,
            "pillars": _pillars(),
        }
    )


def _bay_lines(height: float, back: float, front: float) -> Mesh:
    lines: Mesh = []
    for bay in range(-4, 5):
        x = bay * _BAY
        lines += box((x - 0.05, x + 0.05), (height, height + 0.01), (back, front), WHITE)
    return lines


def _pillars() -> Mesh:
    pillars: Mesh = []
    for bay in range(-4, 5, 2):
        x = bay * _BAY
        pillars += box((x - 0.15, x + 0.15), (0, _PARAPET), (-4.3, -3.9), WARNING)
        pillars += box((x - 0.15, x + 0.15), (_PARAPET, _ROOF), (-4.3, -3.9), CONCRETE)
    return pillars
