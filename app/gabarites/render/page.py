"""Draws one page that explains a pair, to hand to someone who does not have the scene."""

import math

import numpy as np
from PIL import Image, ImageDraw

from gabarites.errors import GabaritesError, plain
from gabarites.formats.material import colour_of
from gabarites.loading.model import Scenery
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.pair import PAIR_COLOURS, sketch_pair
from gabarites.overlays.section import draw_section, plan_of, section_of
from gabarites.overlays.sketch import INK, Colour, Label, Sketch
from gabarites.overlays.subjects import sketch_subjects
from gabarites.render.camera import VIEWS, Camera, Rect
from gabarites.render.framing import corners_round, frame_gap
from gabarites.render.offscreen import still_of
from gabarites.render.renderer import Renderer
from gabarites.scene.analysis.verdicts import Explanation
from gabarites.workbench.pictures import plain_picture
from gabarites.workbench.places.cutting import cut_to_show

SIZE = 1600, 1000
MARGIN = 32
PAPER = 0.97, 0.97, 0.96
DIM = 0.38, 0.4, 0.44
_ABOVE = Rect(32, 186, 560, 340)
_SECTION = Rect(32, 572, 560, 340)
_CLOSE_UP = Rect(616, 186, 952, 726)


def page_of(renderer: Renderer, pair: Explanation, cut: float, when: str = "") -> Image.Image:
    """Return a page with the verdict on a pair, three views of it, and its figures. `when` ends its title."""
    if pair.closest.clearance == math.inf:
        raise GabaritesError(f"there is nothing to picture: {pair.sentence}")
    scene = pair.first.scene
    subjects = pair.first, pair.second
    cut = cut_to_show(subjects, cut)

    picture = plain_picture(scene, cut)
    sketch_subjects(picture.sketch, scene, None, ["capsules"], is_faded=True)
    sketch_pair(picture.sketch, pair)
    near = Camera(rect=_CLOSE_UP)
    frame_gap(near, pair, cut, nearness=1.1)
    close_up = still_of(renderer, picture, near)

    _mark_for_plan(picture.sketch, pair)
    top = Camera(*VIEWS["top"], rect=_ABOVE)
    top.frame(np.vstack([corners_round(subjects), pair.closest.points]), 1.35)
    plan = still_of(renderer, picture, top)

    section = section_of(scene, (pair.first.index, pair.second.index), pair.closest)
    cross_section = draw_section(section, (int(_SECTION.width), int(_SECTION.height)))

    page = Image.new("RGB", SIZE, levels(PAPER))
    canvas = ImageDraw.Draw(page)
    for title, rect, image in (
        ("From above", _ABOVE, plan),
        ("Cross-section through the contact: meshes as lines, colliders filled", _SECTION, cross_section),
        ("Close up, with the two pieces that decide it", _CLOSE_UP, close_up),
    ):
        page.paste(image, (int(rect.x), int(rect.y)))
        write(canvas, rect.x, rect.y - 9, title, 17, DIM)
    _write_verdict(canvas, pair, when)
    return page


def _mark_for_plan(sketch: Sketch, pair: Explanation) -> None:
    """Replace the labels with the subjects' names, and trace walls, which have no thickness from above."""
    sketch.labels = []
    for subject, colour in zip((pair.first, pair.second), PAIR_COLOURS):
        if isinstance(subject.model, Scenery):
            walls = plan_of(subject.scene, subject.index, pair.meshes.points[:, 1].mean())
            sketch.add_strokes(walls[:, 0], walls[:, 1], colour, 2)
        else:
            sketch.labels.append(Label(subject.gabarites_world.box.center, subject.name, colour))


def _write_verdict(canvas: ImageDraw.ImageDraw, pair: Explanation, when: str) -> None:
    """Write the heading and the verdict's sentence at the top of the page, and the figures at its foot."""
    first_colour, second_colour = (colour_of(np.multiply(colour, 0.75)) for colour in PAIR_COLOURS)
    x: float = MARGIN
    for text, colour in (
        (f"{pair.heading}: ", INK),
        (pair.first.name, first_colour),
        (" and ", INK),
        (pair.second.name, second_colour),
        (when, DIM),
    ):
        x = write(canvas, x, 70, text, 40, colour)
    write(canvas, MARGIN, 120, pair.sentence, 28, INK)
    figures = "        ".join(f"{title}  {figure}" for title, figure in pair.figures)
    write(canvas, MARGIN, 962, figures, 20, DIM)


def write(canvas: ImageDraw.ImageDraw, x: float, y: float, text: str, pixels: int, colour: Colour) -> float:
    """Write text on a baseline, and return the x at which it ends."""
    font = font_of(pixels)
    canvas.text((x, y), plain(text), levels(colour), font, "ls")
    return x + font.getlength(plain(text))
