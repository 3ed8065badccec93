"""A four-wheeled tank wagon, 6 m over its couplers."""

from bodyshop.demo.railway import FOOTPLATE, WHEEL_FACE, rail_wheel, underframe
from bodyshop.materials import BLACK, GREY, METAL, PAINT
from bodyshop.mesh import Mesh, Model, paired, sided
from bodyshop.solids import Y, Z, box, lathe, prism

_TANK = (0, 2.17, 0)
_AXLE = 1.55


def tank_wagon() -> Model:
    dished_end = [(2.1, 0.92), (2.27, 0.85), (2.4, 0.6), (2.47, 0.25), (2.48, 0)]
    barrel = lathe(Z, _TANK, [(-z, radius) for z, radius in dished_end[::-1]] + dished_end, PAINT, 20)
    strap = lathe(Z, _TANK, [(1.3, 0.935), (1.42, 0.935)], BLACK, 20)
    dome = lathe(Y, (0, 0, 0), [(2.95, 0.38), (3.28, 0.38), (3.35, 0.3)], PAINT)
    lid = lathe(Y, (0, 0, 0), [(3.35, 0.26), (3.41, 0.24)], METAL)
    saddle = box((0, 0.72), (FOOTPLATE, 1.62), (1.2, 1.52), BLACK)
    axle_box = prism(
        [(_AXLE - 0.13, 0.33), (_AXLE + 0.13, 0.33), (_AXLE + 0.13, 0.62), (_AXLE - 0.13, 0.62)],
        (WHEEL_FACE, WHEEL_FACE + 0.16),
        GREY,
    )
    spring = prism(
        [(_AXLE - 0.1, 0.62), (_AXLE + 0.1, 0.62), (_AXLE + 0.5, 0.92), (_AXLE - 0.5, 0.92)],
        (WHEEL_FACE + 0.03, WHEEL_FACE + 0.11),
        GREY,
    )
    solebar = box((WHEEL_FACE + 0.01, 1), (0.92, FOOTPLATE - 0.1), (-2.48, 2.48), BLACK)
    parts = {
        "frame": paired(underframe(6, 1.15) + solebar + paired(saddle + axle_box + spring, Z)),
        "tank": barrel + paired(strap, Z) + dome + lid,
        "ladders": paired(_ladder()),
    }
    wheels = {"wheel_front": rail_wheel(_AXLE, 0.46, GREY), "wheel_rear": rail_wheel(-_AXLE, 0.46, GREY)}
    return Model(parts | sided(wheels), paint=(0.85, 0.68, 0.2))


def _ladder() -> Mesh:
    """Up the tank's left side to a platform by the dome."""
    mesh = paired(box((0.97, 1.02), (FOOTPLATE, 2.95), (0.2, 0.24), METAL), Z)
    for y in (1.55, 1.9, 2.25, 2.6):
        mesh += box((0.98, 1.01), (y, y + 0.04), (-0.2, 0.2), METAL)
    return mesh + box((0.4, 1.04), (2.95, 3), (-0.5, 0.5), GREY)
