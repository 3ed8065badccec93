"""One page that explains a pair, to hand to someone who does not have the scene."""

import math

import numpy as np
from PIL import Image, ImageDraw

from gabarites.errors import GabaritesError, plain
from gabarites.formats.material import colour_of
from gabarites.loading.model import is_scenery
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.pair import PAIR_COLOURS, sketch_pair
from gabarites.overlays.section import draw_section, plan_of, section_of
from gabarites.overlays.sketch import INK, Colour, Label
from gabarites.overlays.subjects import sketch_subjects
from gabarites.render.camera import VIEWS, Camera, Rect
from gabarites.render.framing import corners_round, frame_gap
from gabarites.render.offscreen import still_of
from gabarites.render.renderer import Renderer
from gabarites.scene.verdicts import Explanation
from gabarites.workbench.floors import cut_over_cars
from gabarites.workbench.pictures import plain_picture

_SIZE, _MARGIN, _PAPER, _DIM = (1600, 1000), 32, (0.97, 0.97, 0.96), (0.38, 0.4, 0.44)
_VIEWS = {
    "From above": Rect(32, 186, 560, 340),
    "Cross-section through the contact: meshes as lines, colliders filled": Rect(32, 572, 560, 340),
    "Close up, with the two pieces that decide it": Rect(616, 186, 952, 726),
}


def page_of(renderer: Renderer, pair: Explanation, cut: float) -> Image.Image:
    if pair.closest.clearance == math.inf:
        raise GabaritesError(f"there is nothing to picture: {pair.sentence}")
    scene, subjects, (above, section, close) = pair.first.scene, (pair.first, pair.second), _VIEWS.values()
    cut = min(cut, cut_over_cars(scene, subjects))
    picture = plain_picture(scene, cut)
    sketch_subjects(picture.sketch, scene, None, ["capsules"], is_faded=True)
    sketch_pair(picture.sketch, pair)
    near, top = Camera(rect=close), Camera(*VIEWS["top"], rect=above)
    frame_gap(near, pair, cut, nearness=1.1)
    top.frame(np.vstack([corners_round(subjects), pair.closest.points]), 1.35)
    close_up = still_of(renderer, picture, near)
    picture.sketch.labels = [
        Label(each.gabarites_world.box.center, each.name, colour)
        for each, colour in zip(subjects, PAIR_COLOURS)
        if not is_scenery(each.model)
    ]
    for each, colour in zip(subjects, PAIR_COLOURS):
        if is_scenery(each.model):  # whose walls have no thickness from above
            walls = plan_of(scene, each.index, pair.meshes.points[:, 1].mean())
            picture.sketch.add_strokes(walls[:, 0], walls[:, 1], colour, 2)
    cross_section = draw_section(
        section_of(scene, (pair.first.index, pair.second.index), pair.closest),
        (int(section.width), int(section.height)),
    )
    page = Image.new("RGB", _SIZE, levels(_PAPER))
    canvas = ImageDraw.Draw(page)

    def write(x: float, y: float, text: str, pixels: int, colour: Colour) -> float:
        canvas.text((x, y), plain(text), levels(colour), font_of(pixels), "ls")
        return x + font_of(pixels).getlength(plain(text))

    for (title, rect), image in zip(
        _VIEWS.items(), (still_of(renderer, picture, top), cross_section, close_up)
    ):
        page.paste(image, (int(rect.x), int(rect.y)))
        write(rect.x, rect.y - 9, title, 17, _DIM)
    x = write(_MARGIN, 70, f"{pair.verdict.capitalize()}: ", 40, INK)
    for subject, colour, after in zip(subjects, PAIR_COLOURS, (" and ", "")):
        x = write(write(x, 70, subject.name, 40, colour_of(np.multiply(colour, 0.75))), 70, after, 40, INK)
    write(_MARGIN, 120, pair.sentence, 28, INK)
    write(_MARGIN, 962, "        ".join(f"{title}  {figure}" for title, figure in pair.figures), 20, _DIM)
    return page
