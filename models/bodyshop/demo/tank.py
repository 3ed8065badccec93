"""A light tank, 6.5 m long with its gun, and the shell that it fires."""

import numpy as np

from bodyshop.materials import BLACK, BRASS, GREY, HEAD_LAMP, METAL, PAINT
from bodyshop.mesh import Mesh, Model, moved, paired, sheet, sided, smoothed
from bodyshop.regions import hull, oval
from bodyshop.solids import X, Y, Z, band, box, lathe, loft, prism

_GUN = (0, 1.7, 0)
_TRACK = (0.92, 1.4)  # x
_TRACK_THICKNESS = 0.08
_LINKS = 28
# (z, y, radius) of the sprocket, the road wheels and the idler.
_WHEELS = [(1.45, 0.66, 0.24), *((0.82 - 0.74 * i, 0.42, 0.34) for i in range(5)), (-2.8, 0.66, 0.24)]


def tank() -> Model:
    wheels = [face for z, y, radius in _WHEELS for face in moved(_road_wheel(radius), (_TRACK[1], y, z))]
    parts = {"hull": paired(_hull()), "turret": _turret(), "gun": _gun()}
    return Model(parts | sided({"track": _track(), "wheels": wheels}), paint=(0.39, 0.44, 0.26))


def shell() -> Model:
    case = lathe(Z, (0, 0.05, 0), [(-0.25, 0.05), (0.03, 0.05)], BRASS, 8)
    nose = lathe(Z, (0, 0.05, 0), [(0.03, 0.05), (0.16, 0.035), (0.25, 0)], METAL, 8)
    return Model({"shell": case + nose})


def _hull() -> Mesh:
    tub = prism([(1.2, 0.35), (1.85, 0.85), (1.8, 1.02), (-3.15, 1.02), (-2.85, 0.35)], (0, 0.9), PAINT)
    deck = loft(
        [
            [(0, y, fore), (x - 0.35, y, fore), (x, y, fore - 0.45), (x, y, aft), (0, y, aft)]
            for x, y, fore, aft in ((1.32, 1.02, 1.8, -3.15), (1.1, 1.38, 0.85, -2.95))
        ],
        PAINT,
        10,
    )
    guard = [(1.92, 0.82), (1.7, 1.02), (-3.05, 1.02), (-3.25, 0.85)]
    mudguard = loft(
        [[(0.9, y, z), (1.45, y, z), (1.45, y + 0.05, z), (0.9, y + 0.05, z)] for z, y in guard], PAINT, 10
    )
    mesh = tub + deck + mudguard
    for z in np.linspace(-2.8, -2.2, 4):
        mesh += box((0.12, 0.85), (1.38, 1.41), (z, z + 0.13), BLACK)
    lamp = (0.75, 1.24, 0)
    return [
        *mesh,
        *lathe(Z, lamp, [(1.2, 0.09), (1.55, 0.09)], GREY, 8),
        *lathe(Z, lamp, [(1.55, 0.075), (1.57, 0.05)], HEAD_LAMP, 8),
        *box((0, 0.28), (1.3, 1.43), (0.55, 0.95), PAINT),
        *box((0, 0.2), (1.35, 1.4), (0.95, 0.97), BLACK),
        *box((1.12, 1.42), (1.07, 1.3), (-2.7, -1.7), GREY),
        *lathe(Z, (0.55, 1.12, 0), [(-3.22, 0.08), (-3, 0.08)], BLACK, 6),
    ]


def _turret() -> Mesh:
    half = np.array([(0.35, 1.05), (0.85, 0.55), (0.98, -0.2), (0.8, -0.95), (0.55, -1.3)])
    plan = np.vstack([half, half[::-1] * (-1, 1)])
    tiers = ((1.38, 0.82), (1.58, 1), (2, 0.8), (2.06, 0.68))
    return [
        *loft([[(x * scale, y, z * scale - 0.6) for x, z in plan] for y, scale in tiers], PAINT, 10),
        *lathe(Y, (0, 0, -0.85), [(2.06, 0.33), (2.14, 0.33)], BLACK),
        *lathe(Y, (0, 0, -0.85), [(2.14, 0.36), (2.21, 0.34), (2.26, 0.18)], PAINT),
        *box((-0.5, 0.5), (1.6, 1.92), (-2.1, -1.65), GREY),
    ]


def _gun() -> Mesh:
    mantlet = lathe(X, (0, _GUN[1], 0.34), [(-0.32, 0.22), (0.32, 0.22)], PAINT, 10)
    barrel = [(0.45, 0.15), (0.95, 0.12), (0.97, 0.09), (2.9, 0.07)]
    muzzle = [(2.9, 0.11), (3.25, 0.11), (3.25, 0.06), (3, 0.06)]
    return mantlet + lathe(Z, _GUN, barrel, PAINT, 10) + lathe(Z, _GUN, muzzle, BLACK, 10)


def _road_wheel(radius: float) -> Mesh:
    tyre = band([(-0.5, radius), (-0.04, radius), (-0.04, radius - 0.05)], BLACK, 12)
    dish = band([(-0.04, radius - 0.05), (-0.11, radius * 0.4), (-0.02, 0)], PAINT, 12)
    return smoothed(tyre + dish, 35)


def _track() -> Mesh:
    """A belt drawn tight round the wheels, with links that stand out by turns."""
    path = hull(np.vstack([oval((z, y), (radius, radius), 24) for z, y, radius in _WHEELS]))
    path = np.vstack([path, path[:1]]) @ np.array([1, 1j])
    run = np.r_[0, np.cumsum(abs(np.diff(path)))]
    inner = np.interp(np.linspace(0, run[-1], 2 * _LINKS, endpoint=False), run, path)
    outwards = -1j * (np.roll(inner, -1) - np.roll(inner, 1))
    outer = inner + outwards / abs(outwards) * np.resize([_TRACK_THICKNESS, _TRACK_THICKNESS / 2], 2 * _LINKS)
    corners = [(_TRACK[0], outer), (_TRACK[1], outer), (_TRACK[1], inner), (_TRACK[0], inner)]
    rows = [[(x, point.imag, point.real) for point in (*loop, loop[0])] for x, loop in corners]
    return sheet([rows[0], *rows[::-1]], GREY)
