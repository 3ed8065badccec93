"""A cheerful city car: a wheel at each corner, round eyes and a floating white roof."""

from bodyshop.car import Arch, Car
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, framed, handle, pillar, seat, shut_line
from bodyshop.materials import BLACK, GLASS, HEAD_LAMP, METAL, PAINT, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import chamfered, front, oval, rear, rectangle, side
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.wheels import Wheel


def hatchback() -> Model:
    body = Shell(
        levels=[
            Level(0, 1.87, 0.83, -1.86, material=BLACK),
            Level(0.12, 1.92, 0.85, -1.92, crease=True),
            Level(0.45, 1.93, 0.865, -1.93),
            Level(0.76, 1.87, 0.855, -1.88),
            Level(0.93, 1.77, 0.82, -1.85),
            Level(1, 1.62, 0.765, -1.82),
        ],
        bottom=flat(curve((1.9, 0.19), (1, 0.16), (-1, 0.16), (-1.9, 0.24))),
        top=crowned(
            curve((1.65, 0.86), (0.8, 0.94), (-1.8, 1)), curve((1.65, 0.88), (0.9, 0.99), (-1.8, 1.02)), 0.77
        ),
        taper=curve((1.93, 0.95), (1.1, 1), (-1.1, 1), (-1.93, 0.95)),
        front=End(0.3, 0.15),
        rear=End(0.24, 0.08),
        side_panels=5,
        ridge=curve((1.4, 0), (1.1, 0.02), (0.6, 0.02), (0, 0)),
    )
    cabin = Shell(
        levels=[
            Level(0, 0.98, 0.765, -1.81, material=BLACK),
            Level(0.82, 0.5, 0.66, -1.57, crease=True, material=WHITE),
            Level(0.93, 0.41, 0.635, -1.63, material=WHITE),
            Level(1, 0.24, 0.54, -1.55, material=WHITE),
        ],
        bottom=body.footing,
        top=crowned(
            curve((0.25, 1.44), (-0.5, 1.46), (-1.6, 1.43)),
            curve((0.25, 1.46), (-0.5, 1.49), (-1.6, 1.45)),
            0.54,
        ),
        taper=body.taper,
        front=End(0.14, 0.2),
        rear=End(0.22, 0.08),
        side_panels=3,
    )
    windows = side([(0.62, 0.97), (0.22, 1.33), (-0.98, 1.33), (-1.1, 1.03)])
    return Car(
        paint=(0.8, 0.16, 0.12),
        body=body,
        body_inlays=[
            shut_line((0.72, 0.25), (0.68, 0.93)),
            shut_line((-0.45, 0.25), (-0.56, 0.96)),
            handle(-0.38, 0.83),
            Inlay(BLACK, front([(0, 0.64), (0.56, 0.65), (0.56, 0.74), (0, 0.73)], 1.6)),
            Inlay(METAL, front(rectangle((0, 0.46), (0.68, 0.7)), 1.6)),
            *framed(HEAD_LAMP, front(oval((0.58, 0.69), (0.115, 0.095), 12), 1.4)),
            Inlay(BLACK, front([(0, 0.31), (0.44, 0.32), (0.6, 0.47), (0, 0.45)], 1.6)),
            Inlay(WHITE, front(rectangle((0, 0.24), (0.39, 0.5)), 1.6)),
            *framed(TAIL_LAMP, rear(chamfered(rectangle((0.46, 0.76), (0.73, 0.88)), 0.04), -1.5)),
            Inlay(BLACK, rear([(0, 0.2), (0.66, 0.2), (0.52, 0.56), (0, 0.56)], -1.6)),
            Inlay(WHITE, rear(rectangle((0, 0.24), (0.4, 0.51)), -1.6)),
        ],
        cabin=cabin,
        cabin_inlays=[
            Inlay(GLASS, front([(0, 0.9), (0.7, 0.9), (0.57, 1.34), (0, 1.35)], 0.2)),
            Inlay(GLASS, rear([(0, 1.06), (0.58, 1.06), (0.5, 1.33), (0, 1.34)], -1.4)),
            Inlay(PAINT, side([(-1.2, 0.9), (-1.03, 1.35), (-1.36, 1.35), (-1.62, 0.9)])),
            Inlay(GLASS, windows),
            pillar(windows, -0.5, -0.7),
        ],
        cabin_floor=0.7,
        wheel=Wheel(0.305, 0.21, rim=0.215, spokes=5, spoke_fill=(1, 0.5), hub=0.4),
        axles=(1.23, -1.27),
        wheel_face=0.865,
        arch=Arch(gap=0.035, flare=0.022, material=BLACK),
        mirror=door_mirror((0.71, 0.99, 0.5), (0.15, 0.12), WHITE),
        interior=seat((0.1, 0.58), -0.4, (0.7, 1.26)) + seat((0.04, 0.56), -1.2, (0.7, 1.22)),
    ).model()
