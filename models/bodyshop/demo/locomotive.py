"""A six-coupled tank engine, 7 m over its couplers."""

import numpy as np

from bodyshop.cutting import Inlay, inlaid
from bodyshop.demo.railway import FOOTPLATE, WHEEL_FACE, rail_wheel, underframe
from bodyshop.materials import BLACK, BRASS, GLASS, GREY, HEAD_LAMP, METAL, PAINT, RED
from bodyshop.mesh import Mesh, Model, paired, sided
from bodyshop.regions import chamfered, front, oval, rear, rectangle, side
from bodyshop.solids import Y, Z, box, lathe, loft, prism

_BOILER = (0, 2.02, 0)
_AXLES = {"front": 1.3, "middle": -0.1, "rear": -1.5}


def locomotive() -> Model:
    wheels = {f"wheel_{name}": rail_wheel(z, 0.54, RED) for name, z in _AXLES.items()}
    parts = {
        "frame": paired(underframe(7, 1.2) + _motion()),
        "boiler": _boiler(),
        "cab": paired(_cab()),
        "tanks": paired(_tanks()),
    }
    return Model(parts | sided(wheels), paint=(0.1, 0.42, 0.24))


def _boiler() -> Mesh:
    smokebox = [(1.85, 0.7), (2.65, 0.7), (2.65, 0.56), (2.75, 0.36), (2.79, 0.08)]
    chimney = [(2.6, 0.3), (2.78, 0.2), (3.3, 0.21)]
    dome = [(2.55, 0.38), (2.75, 0.3), (3, 0.29), (3.13, 0.2), (3.18, 0.06)]
    mesh = [
        *lathe(Z, _BOILER, [(-1.1, 0.66), (1.85, 0.66)], PAINT, 16),
        *lathe(Z, _BOILER, smokebox, BLACK, 16),
        *lathe(Z, _BOILER, [(2.78, 0.07), (2.86, 0.05)], BRASS, 6),
        *box((-0.45, 0.45), (FOOTPLATE, 1.55), (1.9, 2.6), BLACK),
        *lathe(Y, (0, 0, 2.25), chimney, BLACK),
        *lathe(Y, (0, 0, 2.25), [(3.3, 0.21), (3.4, 0.3), (3.48, 0.24)], BRASS),
        *lathe(Y, (0, 0, 2.25), [(3.48, 0.19), (3.5, 0.19)], BLACK),
        *lathe(Y, (0, 0, 0.65), dome, BRASS),
        *lathe(Y, (0, 0, -0.55), [(2.6, 0.17), (2.85, 0.08), (3.05, 0.12)], BRASS, 8),
    ]
    for z in (-0.1, 1.25, 1.78):
        mesh += lathe(Z, _BOILER, [(z, 0.675), (z + 0.07, 0.675)], BRASS, 16)
    lamp = (0.75, FOOTPLATE + 0.12, 0)
    housing = lathe(Z, lamp, [(2.75, 0.12), (2.98, 0.13)], BRASS, 8)
    return mesh + paired(housing + lathe(Z, lamp, [(2.98, 0.1), (3.01, 0.07)], HEAD_LAMP, 8))


def _cab() -> Mesh:
    eaves = np.linspace(0, 1, 5)
    arch = np.column_stack([eaves * 1.1, 3.38 - 0.3 * eaves**2])
    section = [*arch, (1.1, FOOTPLATE), (0, FOOTPLATE)]
    walls = loft([[(x, y, z) for x, y in section] for z in (-2.4, -1)], PAINT)
    window = rectangle((-2.15, -1.25), (2.25, 2.9))
    windows = [
        Inlay(BRASS, front(oval((0.68, 2.8), (0.23, 0.23)), -1.1)),
        Inlay(GLASS, front(oval((0.68, 2.8), (0.18, 0.18)), -1.1)),
        Inlay(GLASS, rear(oval((0.6, 2.8), (0.2, 0.2)), -2.3)),
        Inlay(GLASS, side(chamfered(window, 0.1), 1)),
        Inlay(BRASS, side(oval((-1.7, 1.78), (0.26, 0.14)), 1)),
    ]
    # Behind the glass stands a dark block, which is all the interior that shows.
    inside = box((0, 1.06), (2, 3.05), (-2.36, -1.04), BLACK)
    roof = [
        [(x * 1.08, y + up, z) for up, z in ((-0.02, -2.55), (0.06, -2.55), (0.06, -0.85), (-0.02, -0.85))]
        for x, y in arch
    ]
    return inlaid(walls, windows) + inside + loft(roof, GREY)


def _tanks() -> Mesh:
    water = prism(
        [(-1, FOOTPLATE), (1.45, FOOTPLATE), (1.45, 1.9), (1.36, 2.1), (1.15, 2.2), (-1, 2.2)],
        (0.55, 1.1),
        PAINT,
    )
    lining = Inlay(BRASS, side(rectangle((-0.85, 1.25), (1.92, 1.96)), 1))
    filler = lathe(Y, (0.88, 0, 0.8), [(2.2, 0.14), (2.29, 0.14)], BLACK, 8)
    bunker = prism([(-2.4, FOOTPLATE), (-2.4, 2.25), (-3.05, 2.25), (-2.95, FOOTPLATE)], (0, 1.1), PAINT)
    coal = loft(
        [
            [(x, 2.25, -2.42), (x, y, -2.42), (x, y, -2.75), (x, 2.25, -2.98)]
            for x, y in ((0, 2.52), (0.5, 2.47), (1.02, 2.3))
        ],
        BLACK,
        0.1,
    )
    return inlaid(water, [lining]) + filler + bunker + coal


def _motion() -> Mesh:
    """A cylinder, the rods that it drives, and the cab's step."""
    x = WHEEL_FACE + 0.02
    coupling_rod = box((x, x + 0.04), (0.3, 0.39), (_AXLES["rear"] - 0.1, _AXLES["front"] + 0.1), METAL)
    main_rod = prism([(-0.2, 0.29), (2.05, 0.71), (2.05, 0.79), (-0.2, 0.4)], (x + 0.05, x + 0.09), METAL)
    cylinder = lathe(Z, (0.87, 0.8, 0), [(2, 0.3), (2.75, 0.3)], PAINT, 10)
    step = box((0.9, 1.18), (0.5, 0.55), (-2.6, -2.2), GREY) + box(
        (0.9, 0.94), (0.55, 1.1), (-2.55, -2.25), BLACK
    )
    return coupling_rod + main_rod + cylinder + step
