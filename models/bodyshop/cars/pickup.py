"""A double-cab pickup: a tall, square nose, flared arches and an open bed."""

from bodyshop.car import Arch, Car, Hollow
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, framed, handle, pillar, seat, shut_line
from bodyshop.materials import BLACK, GLASS, GREY, HEAD_LAMP, METAL, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import front, rear, rectangle, side, top
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.solids import box
from bodyshop.wheels import Wheel


def pickup() -> Model:
    body = Shell(
        levels=[
            Level(0, 2.6, 0.9, -2.66, material=GREY),
            Level(0.12, 2.7, 0.94, -2.7, material=GREY),
            Level(0.3, 2.7, 0.95, -2.7, crease=True, material=GREY),
            Level(0.34, 2.65, 0.95, -2.63, crease=True),
            Level(0.84, 2.65, 0.955, -2.63, crease=True),
            Level(0.96, 2.61, 0.925, -2.62),
            Level(1, 2.5, 0.875, -2.6),
        ],
        bottom=flat(curve((2.6, 0.38), (1.4, 0.34), (-1.2, 0.34), (-2.7, 0.46))),
        top=crowned(
            curve((2.5, 1.14), (1.3, 1.22), (-1, 1.28), (-2.6, 1.28)),
            curve((2.5, 1.17), (1.3, 1.27), (-1, 1.28), (-2.6, 1.28)),
            0.88,
        ),
        taper=curve((2.7, 0.96), (1.7, 1), (-1.7, 1), (-2.7, 0.98)),
        front=End(0.22, 0.12),
        rear=End(0.1, 0.02),
        side_panels=5,
        ridge=curve((2.3, 0), (1.9, 0.05), (1, 0.04), (0, 0)),
    )
    cabin = Shell(
        levels=[
            Level(0, 1.36, 0.875, -0.95),
            Level(0.86, 0.68, 0.745, -0.85),
            Level(0.96, 0.55, 0.7, -0.82),
            Level(1, 0.4, 0.62, -0.74),
        ],
        bottom=body.footing,
        top=crowned(curve((0.4, 1.81), (-0.7, 1.83)), curve((0.4, 1.84), (-0.7, 1.86)), 0.62),
        taper=body.taper,
        front=End(0.13, 0.18),
        rear=End(0.13, 0.02),
        side_panels=2,
    )
    windows = side([(1.02, 1.25), (0.44, 1.7), (-0.62, 1.72), (-0.72, 1.38), (-0.6, 1.3)], 0.6)
    running_board = box((0.88, 1.01), (0.33, 0.38), (-0.95, 1.12), METAL)
    return Car(
        paint=(0.16, 0.42, 0.33),
        body=body,
        body_inlays=[
            shut_line((1.08, 0.46), (1.08, 1.21)),
            shut_line((0.06, 0.46), (0.04, 1.24)),
            shut_line((-0.97, 0.46), (-0.97, 1.27)),
            handle(0.2, 1.04),
            handle(-0.7, 1.06),
            Inlay(METAL, front([(0, 0.68), (0.46, 0.68), (0.56, 0.85), (0.56, 1.04), (0, 1.04)], 2.3)),
            Inlay(BLACK, front([(0, 0.72), (0.44, 0.72), (0.515, 0.86), (0, 0.86)], 2.3)),
            Inlay(BLACK, front(rectangle((0, 0.515), (0.9, 1)), 2.3)),
            *framed(HEAD_LAMP, front([(0.6, 0.87), (0.84, 0.87), (0.9, 1), (0.6, 1.01)], 2.3)),
            Inlay(WHITE, front(rectangle((0, 0.24), (0.49, 0.6)), 2.3)),
            Inlay(TAIL_LAMP, rear(rectangle((0.76, 1), (0.82, 1.19)), -2.48)),
            Inlay(BLACK, rear(rectangle((0, 0.16), (1.05, 1.12)), -2.5)),
            Inlay(WHITE, rear(rectangle((0, 0.24), (0.57, 0.68)), -2.5)),
        ],
        cabin=cabin,
        cabin_inlays=[
            Inlay(GLASS, front([(0, 1.15), (0.81, 1.15), (0.65, 1.71), (0, 1.735)], 0.4)),
            Inlay(GLASS, rear([(0, 1.38), (0.66, 1.38), (0.6, 1.72), (0, 1.73)], -0.7)),
            Inlay(GLASS, windows),
            pillar(windows, 0.1, -0.05, 0.12),
        ],
        cabin_floor=0.95,
        wheel=Wheel(0.405, 0.28, rim=0.245, spokes=6, spoke_fill=(1, 0.4), hub=0.42),
        axles=(1.75, -1.58),
        wheel_face=0.975,
        arch=Arch(gap=0.07, lip=0.075, flare=0.045, material=GREY),
        hollows=[Hollow(top(rectangle((0, 0.8), (-2.53, -1.04)), 1.1), 0.89, GREY)],
        mirror=door_mirror((0.82, 1.29, 0.86), (0.19, 0.17), BLACK),
        interior=seat((0.12, 0.66), 0.05, (0.95, 1.6)) + seat((0.04, 0.66), -0.72, (0.95, 1.58)),
        extras=running_board,
    ).model()
