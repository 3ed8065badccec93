"""An 8 m midibus: a band of deep windows, a white roof with an air conditioner, and a lit route sign."""

from bodyshop.car import Arch, Car
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, pillar
from bodyshop.materials import AMBER_LAMP, BLACK, GLASS, GREY, HEAD_LAMP, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import front, rear, rectangle, side
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.solids import box, loft, prism
from bodyshop.wheels import Wheel


def bus() -> Model:
    body = Shell(
        levels=[
            Level(0, 3.95, 1.15, -3.96, material=GREY),
            Level(0.16, 4, 1.175, -4, crease=True),
            Level(0.6, 4, 1.18, -3.99),
            Level(1, 3.96, 1.175, -3.98),
        ],
        bottom=flat(curve((4, 0.3), (-2.4, 0.28), (-4, 0.4))),
        top=flat(curve((3.7, 1.15), (2.3, 1.36), (-4, 1.36))),
        taper=curve((4, 0.97), (3, 1), (-4, 1)),
        front=End(0.28, 0.16),
        rear=End(0.2, 0.05),
        side_panels=4,
    )
    cabin = Shell(
        levels=[
            Level(0, 3.96, 1.172, -3.975, material=BLACK),
            Level(0.74, 3.76, 1.13, -3.93, crease=True),
            Level(0.9, 3.66, 1.11, -3.9, material=WHITE),
            Level(0.97, 3.55, 1.04, -3.84, material=WHITE),
            Level(1, 3.35, 0.9, -3.7, material=WHITE),
        ],
        bottom=body.footing,
        top=crowned(curve((3.4, 2.8), (2.3, 2.8)), curve((3.4, 2.84), (2.3, 2.86)), 0.9),
        taper=body.taper,
        front=End(0.28, 0.16),
        rear=End(0.2, 0.05),
        side_panels=4,
    )
    windows = side([(3.5, 1.42), (3.34, 2.32), (-3.55, 2.32), (-3.55, 1.42)], 0.8)
    doorway = Inlay(BLACK, side(rectangle((0.75, 1.85), (0.38, 1.4))))
    door_leaves = [Inlay(GREY, side(rectangle((z, z + 0.43), (0.55, 1.28)))) for z in (0.83, 1.34)]
    seats = [
        face
        for z in (2.75, 0.3, -0.55, -1.4, -2.25, -3.1)
        for face in prism([(z + 0.2, 1.1), (z, 1.8), (z - 0.08, 1.8), (z, 1.1)], (0.25, 1.05), GREY)
    ]
    air_conditioner = loft(
        [
            [(0, y, fore), (x - 0.15, y, fore), (x, y, fore - 0.2), (x, y, aft), (0, y, aft)]
            for x, y, fore, aft in ((0.75, 2.8, 0.9, -1.2), (0.68, 3, 0.6, -1.12))
        ],
        WHITE,
    )
    roof_vents = box((0.14, 0.54), (3, 3.02), (-0.9, 0.2), GREY) + box(
        (0, 0.35), (2.82, 2.9), (-2.9, -2.2), GREY
    )
    return Car(
        paint=(0.1, 0.55, 0.62),
        body=body,
        body_inlays=[
            doorway,
            *door_leaves,
            Inlay(BLACK, front([(0, 0.68), (1.02, 0.68), (1.1, 0.96), (0, 0.9)], 3.5)),
            Inlay(HEAD_LAMP, front([(0.62, 0.72), (0.99, 0.72), (1.05, 0.91), (0.7, 0.88)], 3.5)),
            Inlay(WHITE, front(rectangle((0, 0.26), (0.48, 0.6)), 3.5)),
            Inlay(TAIL_LAMP, rear(rectangle((0.88, 1.08), (0.72, 1.08)), -3.7)),
            Inlay(AMBER_LAMP, rear(rectangle((0.88, 1.08), (1.1, 1.24)), -3.7)),
            Inlay(BLACK, rear(rectangle((0, 0.66), (0.86, 1.22)), -3.7)),
            Inlay(WHITE, rear(rectangle((0, 0.26), (0.62, 0.74)), -3.7)),
        ],
        cabin=cabin,
        cabin_inlays=[
            Inlay(GLASS, front([(0, 1.22), (1.07, 1.22), (1.03, 2.32), (0, 2.32)], 3.3)),
            Inlay(BLACK, front(rectangle((0, 0.85), (2.36, 2.61)), 3.3)),
            Inlay(AMBER_LAMP, front(rectangle((0, 0.62), (2.43, 2.54)), 3.3)),
            Inlay(GLASS, rear(rectangle((0, 0.9), (1.6, 2.3)), -3.7)),
            Inlay(GLASS, windows),
            *(pillar(windows, z, z) for z in (1.85, 1.3, 0.75, -0.7, -2.15)),
        ],
        cabin_floor=1.1,
        wheel=Wheel(0.44, 0.28, rim=0.27, spokes=8, spoke_fill=(1, 0.62), hub=0.62),
        axles=(2.6, -2.05),
        wheel_face=1.165,
        arch=Arch(gap=0.06, lip=0.06, material=GREY),
        mirror=door_mirror((1.11, 1.85, 3.48), (0.17, 0.38), BLACK),
        interior=seats,
        extras=air_conditioner + roof_vents,
    ).model()
