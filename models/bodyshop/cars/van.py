"""A panel van: a stubby bonnet, a tall load space, a sliding door and twin rear doors."""

from bodyshop.car import Arch, Car
from bodyshop.cutting import Inlay
from bodyshop.fittings import door_mirror, framed, handle, pillar, seat, shut_line
from bodyshop.materials import BLACK, GLASS, GREY, HEAD_LAMP, METAL, TAIL_LAMP, WHITE
from bodyshop.mesh import Model
from bodyshop.regions import chamfered, front, rear, rectangle, side
from bodyshop.shell import End, Level, Shell, crowned, curve, flat
from bodyshop.solids import box
from bodyshop.wheels import Wheel


def van() -> Model:
    body = Shell(
        levels=[
            Level(0, 2.52, 0.95, -2.58, material=GREY),
            Level(0.26, 2.6, 0.985, -2.6, crease=True),
            Level(0.32, 2.59, 0.985, -2.54),
            Level(0.78, 2.53, 0.99, -2.54),
            Level(0.94, 2.45, 0.975, -2.535),
            Level(1, 2.33, 0.945, -2.53),
        ],
        bottom=flat(curve((2.6, 0.24), (-1.6, 0.23), (-2.6, 0.32))),
        top=crowned(
            curve((2.3, 1), (1.5, 1.2), (0.5, 1.26), (-2.5, 1.28)),
            curve((2.3, 1.05), (1.7, 1.25), (0.5, 1.28), (-2.5, 1.28)),
            0.94,
        ),
        taper=curve((2.6, 0.93), (1.4, 1), (-2.6, 1)),
        front=End(0.3, 0.2),
        rear=End(0.13, 0.02),
        side_panels=5,
    )
    cabin = Shell(
        levels=[
            Level(0, 1.85, 0.945, -2.53),
            Level(0.68, 1.09, 0.875, -2.48),
            Level(0.92, 0.72, 0.825, -2.45),
            Level(1, 0.4, 0.71, -2.37),
        ],
        bottom=body.footing,
        top=crowned(curve((0.4, 2.14), (-0.8, 2.19)), curve((0.4, 2.18), (-0.8, 2.24)), 0.7),
        taper=body.taper,
        front=End(0.16, 0.22),
        rear=End(0.13, 0.02),
        side_panels=3,
    )
    windows = side([(1.5, 1.21), (0.8, 1.81), (0.28, 1.83), (0.24, 1.35)], 0.7)
    door_lines = [shut_line((0.14, 0.5), (0.14, 1.96)), shut_line((-1.05, 0.5), (-1.05, 1.96))]
    rear_door_line = Inlay(BLACK, rear(rectangle((0, 0.007), (0.62, 2.05)), -2.3))
    bulkhead = box((0, 0.83), (0.85, 1.88), (0.1, 0.14), BLACK)
    roof_bars = [
        face
        for z in (-0.3, -1.15, -2)
        for face in box((0, 0.74), (2.27, 2.3), (z - 0.03, z + 0.03), METAL)
        + box((0.66, 0.71), (2.16, 2.27), (z - 0.05, z + 0.05), BLACK)
    ]
    return Car(
        paint=(0.85, 0.42, 0.12),
        body=body,
        body_inlays=[
            *door_lines,
            rear_door_line,
            shut_line((1.2, 0.5), (1.3, 1.2)),
            handle(0.3, 1.12, BLACK),
            handle(-0.02, 1.12, BLACK),
            Inlay(BLACK, side(rectangle((-2.3, -1.05), (1.1, 1.135)))),
            Inlay(BLACK, front([(0, 0.56), (0.4, 0.56), (0.53, 0.78), (0.46, 0.91), (0, 0.92)], 2.2)),
            Inlay(METAL, front(rectangle((0, 0.46), (0.79, 0.815)), 2.2)),
            Inlay(METAL, front(rectangle((0, 0.42), (0.68, 0.705)), 2.2)),
            *framed(HEAD_LAMP, front([(0.6, 0.8), (0.83, 0.82), (0.9, 0.99), (0.54, 0.91)], 2)),
            Inlay(WHITE, front(rectangle((0, 0.24), (0.32, 0.43)), 2.2)),
            Inlay(TAIL_LAMP, rear(rectangle((0.83, 1.1), (0.72, 1.22)), -2.42)),
            Inlay(WHITE, rear(rectangle((0, 0.24), (0.41, 0.52)), -2.42)),
        ],
        cabin=cabin,
        cabin_inlays=[
            *door_lines,
            rear_door_line,
            Inlay(GLASS, front([(0, 1.1), (0.86, 1.1), (0.76, 1.85), (0, 1.89)], 0.8)),
            Inlay(GLASS, rear(chamfered([(0.07, 1.42), (0.72, 1.42), (0.68, 1.9), (0.07, 1.9)], 0.05), -2.3)),
            Inlay(GLASS, windows),
            pillar(windows, 1.15, 1.05, 0.04),
        ],
        cabin_floor=0.85,
        wheel=Wheel(0.35, 0.23, rim=0.225, spokes=8, spoke_fill=(1, 0.6), hub=0.62),
        axles=(1.68, -1.55),
        wheel_face=0.98,
        arch=Arch(lip=0.06, material=GREY),
        mirror=door_mirror((0.89, 1.29, 1.27), (0.15, 0.25), BLACK),
        interior=seat((0.14, 0.72), 0.3, (0.85, 1.68)) + bulkhead,
        extras=roof_bars,
    ).model()
