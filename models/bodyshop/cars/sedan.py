"""A mid-size saloon: a long bonnet, a rising shoulder line and a wide, bright grille."""

from bodyshop.car import Car
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, framed, handle, pillar, seat, shut_line
from bodyshop.materials import BLACK, GLASS, HEAD_LAMP, METAL, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import front, rear, rectangle, side, top
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.wheels import Wheel


def sedan() -> Model:
    body = Shell(
        levels=[
            Level(0, 2.28, 0.85, -2.24, material=BLACK),
            Level(0.08, 2.33, 0.885, -2.3, crease=True),
            Level(0.48, 2.35, 0.895, -2.35),
            Level(0.82, 2.32, 0.905, -2.31, crease=True),
            Level(0.95, 2.27, 0.86, -2.3),
            Level(1, 2.17, 0.8, -2.25),
        ],
        bottom=flat(curve((2.3, 0.21), (1.2, 0.17), (-1.2, 0.17), (-2.3, 0.29))),
        top=crowned(
            curve((2.2, 0.75), (1.5, 0.88), (0.7, 0.94), (-1.5, 1.01), (-2.25, 1)),
            curve((2.2, 0.78), (1.8, 0.89), (1, 0.99), (-1.7, 1.06), (-2.25, 1.04)),
            0.8,
        ),
        taper=curve((2.35, 0.93), (1.3, 1), (-1.1, 1), (-2.35, 0.92)),
        front=End(0.3, 0.2),
        rear=End(0.25, 0.12),
        side_panels=6,
        ridge=curve((1.9, 0), (1.6, 0.035), (1, 0.035), (0, 0)),
    )
    cabin = Shell(
        levels=[
            Level(0, 1.17, 0.8, -1.88),
            Level(0.5, 0.76, 0.725, -1.51),
            Level(0.9, 0.37, 0.635, -1.14),
            Level(1, 0.2, 0.55, -0.98),
        ],
        bottom=body.footing,
        top=crowned(
            curve((0.2, 1.37), (-0.35, 1.41), (-1, 1.375)),
            curve((0.2, 1.41), (-0.35, 1.45), (-1, 1.41)),
            0.55,
        ),
        taper=body.taper,
        front=End(0.14, 0.22),
        rear=End(0.2, 0.16),
        side_panels=3,
    )
    windows = side([(0.8, 0.965), (0.1, 1.315), (-0.3, 1.352), (-0.82, 1.325), (-1.3, 1.12), (-1.22, 1.025)])
    return Car(
        paint=(0.13, 0.32, 0.66),
        body=body,
        body_inlays=[
            shut_line((0.9, 0.24), (0.86, 0.93)),
            shut_line((-0.17, 0.24), (-0.24, 0.96)),
            shut_line((-0.98, 0.58), (-1.2, 0.99)),
            handle(-0.05, 0.77),
            handle(-0.92, 0.8),
            Inlay(BLACK, front([(0, 0.5), (0.33, 0.5), (0.42, 0.62), (0.39, 0.7), (0, 0.71)], 2)),
            Inlay(METAL, front(rectangle((0, 0.37), (0.64, 0.657)), 2)),
            Inlay(METAL, front(rectangle((0, 0.34), (0.565, 0.582)), 2)),
            *framed(HEAD_LAMP, front([(0.49, 0.625), (0.76, 0.62), (0.84, 0.725), (0.46, 0.69)], 1.8)),
            Inlay(BLACK, front([(0, 0.28), (0.72, 0.28), (0.74, 0.42), (0, 0.38)], 2)),
            Inlay(WHITE, front(rectangle((0, 0.24), (0.35, 0.455)), 2)),
            *framed(TAIL_LAMP, rear([(0.42, 0.79), (0.9, 0.8), (0.9, 0.85), (0.34, 0.87)], -1.95)),
            Inlay(WHITE, rear(rectangle((0, 0.24), (0.64, 0.75)), -2)),
            Inlay(BLACK, rear([(0, 0.3), (0.7, 0.3), (0.6, 0.44), (0, 0.44)], -2)),
        ],
        cabin=cabin,
        cabin_inlays=[
            Inlay(GLASS, front([(0, 0.9), (0.73, 0.9), (0.52, 1.335), (0, 1.36)], 0.1)),
            Inlay(GLASS, rear([(0, 1.09), (0.6, 1.07), (0.47, 1.345), (0, 1.365)], -0.9)),
            Inlay(GLASS, top(rectangle((0, 0.38), (-0.42, 0.02)), 1.3)),
            Inlay(GLASS, windows),
            pillar(windows, -0.1, -0.55),
        ],
        cabin_floor=0.74,
        wheel=Wheel(0.335, 0.23, rim=0.24, spokes=7, spoke_fill=(1, 0.22)),
        axles=(1.47, -1.35),
        wheel_face=0.895,
        mirror=door_mirror((0.74, 0.99, 0.6)),
        interior=seat((0.12, 0.6), -0.25, (0.74, 1.24)) + seat((0.05, 0.6), -1.05, (0.74, 1.22)),
    ).model()
