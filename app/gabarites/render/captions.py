"""Lays out a picture's labels, captions and legend, for any pen that can write and fill."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gabarites.errors import plain
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.picture import Picture
from gabarites.overlays.sketch import ERROR_COLOURS, INK, WHITE
from gabarites.render.camera import Camera, Rect

_LEGEND_STEPS = 48
_LED = 2  # lines: a label that is further from its point is tied to it by a leader


class Pen(NamedTuple):
    line_height: float
    width_of: Callable[[str], float]
    write: Callable[[float, float, str, tuple[float, ...]], None]
    fill: Callable[[Rect, tuple[float, ...]], None]


def draw_captions(pen: Pen, picture: Picture, camera: Camera) -> None:
    line, view, placed = pen.line_height * 1.3, camera.rect, list[Rect]()
    labels = picture.sketch.labels
    points = camera.to_screen([label.point for label in labels])
    # Of the labels on leaders, the highest goes up and the others down, so that none covers another's point.
    led = sorted((y, row) for row, (_, y) in enumerate(points) if abs(labels[row].lift) > _LED)
    for row, (label, (x, y)) in enumerate(zip(labels, points)):
        if len(led) > 1 and abs(label.lift) > _LED:
            label = label._replace(lift=abs(label.lift) * (1 if row == led[0][1] else -1))
        if view.holds(x, y):
            width = pen.width_of(plain(label.text)) + line / 2
            left = min(max(x - width / 2, view.x), view.x + view.width - width)
            top = min(max(y - line * (label.lift + 0.5), view.y), view.y + view.height - line)
            plate = Rect(left, top, width, line)
            while any(_overlap(plate, other) for other in placed):
                plate = plate._replace(y=plate.y + (-1 if label.lift > 0 else 1) * line / 3)
            placed.append(plate)
            if abs(label.lift) > _LED:
                ends = sorted((y, plate.y + line / 2))
                pen.fill(Rect(x - 0.5, ends[0], 1, ends[1] - ends[0]), (*INK, 0.9))
            _plate(pen, plate.x, plate.y, label.text, label.colour)
    for row, caption in enumerate(picture.captions):
        _plate(pen, view.x + line / 2, view.y + line * (0.5 + 1.05 * row), caption, WHITE)
    if picture.error_range is not None and picture.has_legend:
        _legend(pen, view, picture.error_range)


def _overlap(a: Rect, b: Rect) -> bool:
    return a.x < b.x + b.width and b.x < a.x + a.width and abs(a.y - b.y) < a.height


def _plate(pen: Pen, x: float, y: float, text: str, colour: tuple[float, ...]) -> None:
    line = pen.line_height * 1.3
    pen.fill(Rect(x, y, pen.width_of(plain(text)) + line / 2, line), (*INK, 0.82))
    pen.write(x + line / 4, y + pen.line_height * 0.15, plain(text), (*colour, 1))


def _legend(pen: Pen, view: Rect, metres: float) -> None:
    unit = pen.line_height
    bar = Rect(view.x + 1.2 * unit, view.y + view.height - 3.2 * unit, 16 * unit, 0.7 * unit)
    pen.fill(Rect(bar.x - unit / 2, bar.y - 1.6 * unit, bar.width + unit, 4 * unit), (*INK, 0.82))
    for step in range(_LEGEND_STEPS):
        share = step / (_LEGEND_STEPS - 1)
        colour = [float(np.interp(share, (0, 0.5, 1), channel)) for channel in zip(*ERROR_COLOURS)]
        pen.fill(
            bar._replace(x=bar.x + bar.width * step / _LEGEND_STEPS, width=bar.width / _LEGEND_STEPS + 1),
            (*colour, 1),
        )
    above, below, reach = bar.y - 1.3 * unit, bar.y + unit, f"{100 * metres:.0f} cm"
    texts = (
        (0, above, "inside the pieces"),
        (1, above, "sticks out"),
        (0, below, f"-{reach}"),
        (0.5, below, "0"),
        (1, below, f"+{reach}"),
    )
    for across, y, text in texts:
        pen.write(bar.x + across * (bar.width - pen.width_of(text)), y, text, (*WHITE, 1))


def write_captions(image: Image.Image, picture: Picture, camera: Camera) -> None:
    height = max(14, image.height // 44)
    canvas, font = ImageDraw.Draw(image, "RGBA"), font_of(round(height * 0.92))

    pen = Pen(
        height,
        font.getlength,
        lambda x, y, text, colour: canvas.text((x, y - 1), text, levels(colour), font),
        lambda r, colour: canvas.rectangle(
            (r.x, r.y, r.x + max(r.width - 1, 0), r.y + r.height), levels(colour)
        ),
    )
    draw_captions(pen, picture, camera)
