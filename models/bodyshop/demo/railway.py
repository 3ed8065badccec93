"""Standard-gauge track, and the running gear that fits it."""

from bodyshop.materials import BLACK, GREY, METAL, RED, WOOD, Material
from bodyshop.mesh import Mesh, Model, moved, paired, polygon, smoothed
from bodyshop.solids import X, Z, band, box, circle, lathe
from bodyshop.wheels import spokes

RAIL_INSIDE = 1.435 / 2
WHEEL_FACE = RAIL_INSIDE + 0.12
FOOTPLATE = 1.2  # y of the top of the frame
_COUPLER_HEIGHT = 1.0
_SIDES = 16


def track() -> Model:
    """One straight metre."""
    head = box((RAIL_INSIDE, RAIL_INSIDE + 0.07), (0.13, 0.2), (-0.5, 0.5), METAL)
    foot = box((RAIL_INSIDE - 0.035, RAIL_INSIDE + 0.105), (0.09, 0.13), (-0.5, 0.5), GREY)
    sleeper = box((-1.2, 1.2), (0, 0.09), (0.14, 0.36), WOOD)
    return Model({"rails": paired(head + foot), "sleepers": paired(sleeper, Z)})


def rail_wheel(z: float, radius: float, material: Material) -> Mesh:
    """A left wheel with half of its axle. It has no flange, so that its lowest point rests on the rail."""
    back, rim = RAIL_INSIDE - WHEEL_FACE, radius - 0.06
    tyre = smoothed(band([(back, radius), (0, radius), (0, rim), (-0.03, rim)], METAL, _SIDES))
    discs = polygon(circle(X, -0.03, rim, _SIDES), BLACK) + polygon(
        circle(X, back, radius, _SIDES)[::-1], BLACK
    )
    star = moved(spokes(10, (radius * 0.3, rim + 0.01), (1, 0.35), material), (-0.012, 0, 0))
    axle = smoothed(band([(-WHEEL_FACE, 0.08), (back, 0.08)], BLACK, 6), 70)
    return moved(tyre + discs + star + axle, (WHEEL_FACE, radius, z))


def underframe(length: float, half_width: float) -> Mesh:
    """The left half of a frame with buffer beams, buffers and couplers, `length` long over the couplers."""
    tip = length / 2
    beam = tip - 0.42
    buffer = [(beam, 0.08), (tip - 0.12, 0.07), (tip - 0.12, 0.18), (tip - 0.07, 0.17)]
    end = [
        *box((0, half_width), (0.78, FOOTPLATE), (beam - 0.1, beam), RED),
        *lathe(Z, (0.85, _COUPLER_HEIGHT, 0), buffer, GREY, 10),
        *box((0, 0.05), (_COUPLER_HEIGHT - 0.05, _COUPLER_HEIGHT + 0.05), (beam, tip - 0.16), BLACK),
        *box((0, 0.11), (_COUPLER_HEIGHT - 0.09, _COUPLER_HEIGHT + 0.09), (tip - 0.16, tip), BLACK),
    ]
    span = (0.1 - beam, beam - 0.1)
    plate = box((0, half_width), (FOOTPLATE - 0.1, FOOTPLATE), span, GREY)
    return paired(end, Z) + plate + box((0, 0.62), (0.62, FOOTPLATE - 0.1), span, BLACK)
