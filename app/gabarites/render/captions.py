"""Lays out a picture's labels, captions and legend, for the window and for saved images alike."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from gabarites.errors import plain
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.picture import Picture
from gabarites.overlays.sketch import ERROR_COLOURS, INK, WHITE, Label
from gabarites.render.camera import Camera, Rect

_PLATE_HEIGHT = 1.3  # lines of text
_PLATE_COLOUR = (*INK, 0.82)
_LEADER_LIFT = 2  # lines: a label that is further than this from its point is tied to it by a leader line
_LEGEND_STEPS = 48


class Pen(NamedTuple):
    """The means to write text and fill rectangles on some surface. Colours are RGBA from 0 to 1."""

    line_height: float
    width_of: Callable[[str], float]
    write: Callable[[float, float, str, tuple[float, ...]], None]
    fill: Callable[[Rect, tuple[float, ...]], None]


def draw_captions(pen: Pen, picture: Picture, camera: Camera) -> None:
    """Draw all the text of a picture: its labels, the captions at the top left, and the error legend."""
    view = camera.rect
    line = pen.line_height * _PLATE_HEIGHT
    _draw_labels(pen, picture.sketch.labels, camera)
    for row, caption in enumerate(picture.captions):
        _draw_plate(pen, view.x + line / 2, view.y + line * (0.5 + 1.05 * row), caption, WHITE)
    if picture.error_range is not None and picture.has_legend:
        _draw_legend(pen, view, picture.error_range)


def _draw_labels(pen: Pen, labels: list[Label], camera: Camera) -> None:
    """Draw each label near its point, within the view and clear of the labels before it."""
    view = camera.rect
    line = pen.line_height * _PLATE_HEIGHT
    points = camera.to_screen([label.point for label in labels])
    with_leaders = [row for row, label in enumerate(labels) if abs(label.lift) > _LEADER_LIFT]
    with_leaders.sort(key=lambda row: points[row, 1])
    placed: list[Rect] = []
    for row, (label, (x, y)) in enumerate(zip(labels, points)):
        if not view.holds(x, y):
            continue
        lift = label.lift
        if len(with_leaders) > 1 and row in with_leaders:
            # The highest goes up and the others down, so that none covers another's point.
            lift = abs(lift) if row == with_leaders[0] else -abs(lift)
        width = pen.width_of(plain(label.text)) + line / 2
        left = min(max(x - width / 2, view.x), view.x + view.width - width)
        top = min(max(y - line * (lift + 0.5), view.y), view.y + view.height - line)
        plate = Rect(left, top, width, line)
        if label.gives_way:
            beside = (plate._replace(x=left + side * width) for side in (0, 1, -1))
            free = [each for each in beside if not any(map(each.overlaps, placed))]
            if not free:
                continue
            plate = free[0]
        nudge = -line / 3 if lift > 0 else line / 3
        while any(plate.overlaps(other) for other in placed):
            plate = plate._replace(y=plate.y + nudge)
        placed.append(plate)
        if row in with_leaders:
            upper, lower = sorted((y, plate.y + line / 2))
            pen.fill(Rect(x - 0.5, upper, 1, lower - upper), (*INK, 0.9))
        _draw_plate(pen, plate.x, plate.y, label.text, label.colour)


def _draw_plate(pen: Pen, x: float, y: float, text: str, colour: tuple[float, ...]) -> None:
    """Write one line on a dark plate, whose top left is given."""
    line = pen.line_height * _PLATE_HEIGHT
    pen.fill(Rect(x, y, pen.width_of(plain(text)) + line / 2, line), _PLATE_COLOUR)
    pen.write(x + line / 4, y + pen.line_height * 0.15, plain(text), (*colour, 1))


def _draw_legend(pen: Pen, view: Rect, metres: float) -> None:
    """Draw the scale of the error colours at the bottom left of the view."""
    unit = pen.line_height
    bar = Rect(view.x + 1.2 * unit, view.y + view.height - 3.2 * unit, 16 * unit, 0.7 * unit)
    pen.fill(Rect(bar.x - unit / 2, bar.y - 1.6 * unit, bar.width + unit, 4 * unit), _PLATE_COLOUR)
    for step in range(_LEGEND_STEPS):
        share = step / (_LEGEND_STEPS - 1)
        colour = [float(np.interp(share, (0, 0.5, 1), channel)) for channel in zip(*ERROR_COLOURS)]
        left = bar.x + bar.width * step / _LEGEND_STEPS
        pen.fill(bar._replace(x=left, width=bar.width / _LEGEND_STEPS + 1), (*colour, 1))
    above, below = bar.y - 1.3 * unit, bar.y + unit
    limit = f"{100 * metres:.0f} cm"
    texts = (
        (0, above, "inside the pieces"),
        (1, above, "sticks out"),
        (0, below, f"-{limit}"),
        (0.5, below, "0"),
        (1, below, f"+{limit}"),
    )
    for share, y, text in texts:
        pen.write(bar.x + share * (bar.width - pen.width_of(text)), y, text, (*WHITE, 1))


def write_captions(image: Image.Image, picture: Picture, camera: Camera) -> None:
    """Write a picture's text onto an image of it, in letters that grow with the image."""
    line_height = max(14, image.height // 44)
    canvas = ImageDraw.Draw(image, "RGBA")
    font = font_of(round(line_height * 0.92))

    def write(x: float, y: float, text: str, colour: tuple[float, ...]) -> None:
        canvas.text((x, y - 1), text, levels(colour), font)

    def fill(rect: Rect, colour: tuple[float, ...]) -> None:
        right = rect.x + max(rect.width - 1, 0)
        canvas.rectangle((rect.x, rect.y, right, rect.y + rect.height), levels(colour))

    draw_captions(Pen(line_height, font.getlength, write, fill), picture, camera)
