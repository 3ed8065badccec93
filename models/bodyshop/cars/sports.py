"""A mid-engined coupe: a low nose between raised wings, wide hips, side intakes and a rear wing."""

from bodyshop.car import Arch, Car
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, seat, shut_line
from bodyshop.materials import BLACK, GLASS, HEAD_LAMP, METAL, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import front, oval, rear, rectangle, side, top
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.solids import prism
from bodyshop.wheels import Wheel


def sports() -> Model:
    body = Shell(
        levels=[
            Level(0, 2.24, 0.94, -2.08, material=BLACK),
            Level(0.07, 2.2, 0.93, -2.14, crease=True),
            Level(0.55, 2.25, 0.965, -2.2),
            Level(0.83, 2.23, 0.97, -2.18, crease=True),
            Level(0.96, 2.16, 0.91, -2.21),
            Level(1, 2.06, 0.81, -2.17),
        ],
        bottom=flat(curve((2.2, 0.13), (-1.3, 0.12), (-2.2, 0.26))),
        top=crowned(
            curve((2.1, 0.54), (1.75, 0.72), (1.25, 0.83), (0.3, 0.8), (-1.25, 0.94), (-2.2, 0.88)),
            curve((2.1, 0.52), (1.6, 0.68), (1, 0.79), (-0.6, 0.9), (-1.5, 0.94), (-2.2, 0.89)),
            0.8,
        ),
        taper=curve((2.25, 0.9), (1.3, 0.985), (0.1, 0.945), (-1.3, 1.01), (-2.2, 0.93)),
        front=End(0.3, 0.28),
        rear=End(0.22, 0.12),
        side_panels=8,
        ridge=curve((1.7, 0), (1.5, -0.015), (1.1, 0)),
    )
    cabin = Shell(
        levels=[
            Level(0, 1.15, 0.8, -1.85),
            Level(0.5, 0.7, 0.71, -1.37),
            Level(0.88, 0.3, 0.61, -0.93),
            Level(1, 0.12, 0.52, -0.74),
        ],
        bottom=body.footing,
        top=crowned(
            curve((0.12, 1.135), (-0.3, 1.16), (-0.74, 1.14)),
            curve((0.12, 1.175), (-0.3, 1.205), (-0.74, 1.175)),
            0.5,
        ),
        taper=curve((1, 0.98), (0, 0.95), (-0.7, 0.92), (-1.85, 0.66)),
        front=End(0.12, 0.24),
        rear=End(0.1, 0.08),
        side_panels=3,
    )
    wing = prism([(-1.88, 1.05), (-1.95, 1.075), (-2.2, 1.095), (-2.05, 1.045)], (0, 0.8), BLACK)
    wing_post = prism([(-1.85, 0.88), (-1.98, 1.055), (-2.08, 1.055), (-2.02, 0.88)], (0.52, 0.55), BLACK)
    return Car(
        paint=(0.98, 0.66, 0.08),
        body=body,
        body_inlays=[
            shut_line((0.78, 0.18), (0.72, 0.79)),
            Inlay(BLACK, side([(-0.3, 0.66), (-0.82, 0.74), (-0.72, 0.36), (-0.58, 0.3)])),
            Inlay(BLACK, front([(0, 0.18), (0.42, 0.18), (0.32, 0.37), (0, 0.37)], 1.8)),
            Inlay(BLACK, front([(0.5, 0.2), (0.8, 0.2), (0.81, 0.44), (0.42, 0.38)], 1.7)),
            Inlay(WHITE, front(rectangle((0, 0.22), (0.24, 0.33)), 1.8)),
            Inlay(BLACK, top([(0.47, 2.03), (0.68, 1.94), (0.81, 1.56), (0.6, 1.76)], 0.5)),
            Inlay(HEAD_LAMP, top([(0.52, 1.99), (0.665, 1.92), (0.76, 1.65), (0.62, 1.78)], 0.5)),
            Inlay(BLACK, top([(0.08, 1.66), (0.28, 1.63), (0.38, 1.4), (0.08, 1.54)], 0.5)),
            Inlay(BLACK, rear([(0, 0.62), (0.74, 0.62), (0.83, 0.8), (0, 0.8)], -1.9)),
            Inlay(TAIL_LAMP, rear([(0.2, 0.73), (0.72, 0.68), (0.78, 0.77), (0.2, 0.77)], -1.9)),
            Inlay(BLACK, rear([(0, 0.2), (0.74, 0.2), (0.58, 0.48), (0, 0.48)], -1.9)),
            Inlay(METAL, rear(oval((0.45, 0.39), (0.065, 0.045), 6), -1.9)),
            Inlay(WHITE, rear(rectangle((0, 0.22), (0.5, 0.6)), -1.9)),
        ],
        cabin=cabin,
        cabin_inlays=[
            Inlay(GLASS, front([(0, 0.7), (0.75, 0.7), (0.47, 1.11), (0, 1.135)], 0)),
            Inlay(GLASS, top([(0, -0.9), (0.38, -0.86), (0.32, -1.6), (0, -1.66)], 0.8)),
            Inlay(GLASS, side([(0.72, 0.83), (0.05, 1.085), (-0.5, 1.1), (-1, 0.98), (-0.3, 0.87)], 0.5)),
        ],
        cabin_floor=0.6,
        wheel=Wheel(0.34, 0.27, rim=0.27, spokes=5, spoke_fill=(1, 0.16), hub=0.26),
        axles=(1.27, -1.33),
        wheel_face=0.955,
        arch=Arch(gap=0.028, lip=0.04, flare=0.012),
        mirror=door_mirror((0.73, 0.85, 0.5), (0.18, 0.09), BLACK),
        interior=seat((0.08, 0.52), -0.45, (0.6, 1.08)),
        extras=wing + wing_post,
    ).model()
