"""Draws a page to hand to someone else: one that explains a pair, a swept path, or an audit."""

import math
import textwrap

import numpy as np
from PIL import Image, ImageDraw

from gabarites.errors import GabaritesError, plain
from gabarites.formats.material import colour_of
from gabarites.geometry.pieces import corners_of
from gabarites.loading.model import Scenery, fit_in_words, piece_colour
from gabarites.overlays.lettering import font_of, levels
from gabarites.overlays.model import sketch_numbers, sketch_pieces, sketch_snag
from gabarites.overlays.pair import PAIR_COLOURS, sketch_pair
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.overlays.section import draw_section, plan_of, section_of
from gabarites.overlays.sketch import INK, PINK, Colour, Label, Sketch
from gabarites.overlays.subjects import sketch_subjects
from gabarites.render.camera import VIEWS, Camera, Rect
from gabarites.render.framing import FRONT_QUARTER, corners_round, extreme_points, frame_gap
from gabarites.render.offscreen import still_of
from gabarites.render.renderer import Renderer
from gabarites.scene.audit import Audit, scene_of, snag_sentence
from gabarites.scene.scene import Scene
from gabarites.scene.verdicts import Explanation, distance_text, explain
from gabarites.workbench.pictures import plain_picture
from gabarites.workbench.places.cutting import cut_to_show
from gabarites.workbench.places.swept_path import SweptPath

SIZE = 1600, 1000
MARGIN = 32
PAPER = 0.97, 0.97, 0.96
DIM = 0.38, 0.4, 0.44
_ABOVE = Rect(32, 186, 560, 340)
_SECTION = Rect(32, 572, 560, 340)
_CLOSE_UP = Rect(616, 186, 952, 726)
_PLAN = Rect(32, 148, 1536, 792)

# The two views, in pixels of the page.
_LEFT = Rect(32, 160, 756, 680)
_RIGHT = Rect(812, 160, 756, 680)
_CAPTION_LETTERS = 62  # to a line
_CAPTION_LINES = 3
_LINE = 32  # pixels
# The sizes of the lettering, and the baselines of the lines above the views.
_TITLE_SIZE = 40
_VERDICT_SIZE = 28
_TEXT_SIZE = 24
_TITLE_Y = 70
_VERDICT_Y = 110
_SNAG_Y = 144
_LEGEND_Y = 974  # the baseline of the legend, below the longest caption
_LEGEND_GAP = 16
_MOST_IN_LEGEND = 4
_NAME_LETTERS = 14
_QUARTER_YAWS = 55, 125, 235, 305  # a view of each corner of a vehicle


def page_of(renderer: Renderer, pair: Explanation, cut: float, when: str = "") -> Image.Image:
    """Return a page with the verdict on a pair, three views of it, and its figures. `when` ends its title."""
    if pair.closest.clearance == math.inf:
        raise GabaritesError(f"there is nothing to picture: {pair.sentence}")
    scene = pair.first.scene
    subjects = pair.first, pair.second
    cut = cut_to_show(subjects, cut)

    picture = plain_picture(scene, cut)
    sketch_subjects(picture.sketch, scene, None, ["pieces"], is_faded=True)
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


def swept_page(renderer: Renderer, scene: Scene, path: SweptPath, cut: float) -> Image.Image:
    """Return a page with a plan of a rig's swept path, and its figures."""
    assert path.area
    rig = [subject for subject in path.rig if subject.alive]
    picture = plain_picture(scene, cut_to_show(rig, cut) if rig else cut)
    path.area.sketch_footprints(picture.sketch)
    path.sketch(picture.sketch)
    points = path.area.outline[:, 0]
    width, _, depth = np.ptp(points, axis=0)
    top = Camera(*VIEWS["top"], rect=_PLAN)
    top.yaw += 90 if depth > width else 0
    top.frame(np.vstack([points, path.nearest.point]) if path.nearest else points, 1.25)

    page = Image.new("RGB", SIZE, levels(PAPER))
    page.paste(still_of(renderer, picture, top), (int(_PLAN.x), int(_PLAN.y)))
    canvas = ImageDraw.Draw(page)
    write(canvas, MARGIN, _TITLE_Y, f"Swept path of {path.rig[0].name}", _TITLE_SIZE, INK)
    figures = "        ".join(f"{title}  {figure}" for title, figure in path.figures)
    to_what = f", to {path.nearest.name}" if path.nearest else ""
    write(canvas, MARGIN, _VERDICT_Y, figures + to_what, _VERDICT_SIZE, INK)
    _draw_scale(canvas, top.distance * top.pixel_slope)
    return page


def _draw_scale(canvas: ImageDraw.ImageDraw, metres_a_pixel: float) -> None:
    """Draw a bar of a round length at the foot of the page."""
    metres = 10 ** math.floor(math.log10(metres_a_pixel * _PLAN.width / 2))
    end = MARGIN + metres / metres_a_pixel
    canvas.rectangle((MARGIN, _LEGEND_Y - 10, end, _LEGEND_Y - 4), levels(INK))
    write(canvas, end + _LEGEND_GAP, _LEGEND_Y, f"{metres:g} m", _TEXT_SIZE, INK)


def audit_page(renderer: Renderer, audit: Audit) -> Image.Image:
    """Return a page with the audit's verdict, and a view and a sentence for each of its two findings."""
    page = Image.new("RGB", SIZE, levels(PAPER))
    canvas = ImageDraw.Draw(page)
    end = write(canvas, MARGIN, _TITLE_Y, audit.model.path.name, _TITLE_SIZE, INK)
    write(canvas, end + MARGIN, _TITLE_Y, fit_in_words(audit.model), _TEXT_SIZE, DIM)
    write(canvas, MARGIN, _VERDICT_Y, audit.verdict, _VERDICT_SIZE, INK)
    for rect, image, sentence in (
        (_LEFT, _worst_gap(renderer, audit), audit.gap_sentence),
        (_RIGHT, _stick_out(renderer, audit, _RIGHT), audit.stick_out_sentence),
    ):
        page.paste(image, (int(rect.x), int(rect.y)))
        for row, line in enumerate(textwrap.wrap(sentence, _CAPTION_LETTERS, max_lines=_CAPTION_LINES)):
            write(canvas, rect.x, rect.y + rect.height + _LINE * (row + 1.2), line, _TEXT_SIZE, INK)
    write(canvas, MARGIN, _SNAG_Y, snag_sentence(audit.model, audit.snag), _TEXT_SIZE, INK)
    _write_legend(canvas, audit)
    return page


def _write_legend(canvas: ImageDraw.ImageDraw, audit: Audit) -> None:
    """List the pieces that stand furthest from the mesh, each by its colour, its number and its name."""
    proud = audit.faults.proud
    end = write(canvas, MARGIN, _LEGEND_Y, "Too big by", _TEXT_SIZE, DIM)
    for row in np.argsort(-proud, kind="stable")[: min(np.count_nonzero(proud), _MOST_IN_LEGEND)].tolist():
        left = end + 2 * _LEGEND_GAP
        swatch = left, _LEGEND_Y - _TEXT_SIZE, left + 2 * _TEXT_SIZE, _LEGEND_Y + _TEXT_SIZE / 4
        canvas.rounded_rectangle(swatch, 4, levels(piece_colour(row)))
        canvas.text((left + _TEXT_SIZE, _LEGEND_Y), str(row), levels(INK), font_of(_TEXT_SIZE), "ms")
        name = audit.model.given_names[row][:_NAME_LETTERS]
        text = f"{name}  {distance_text(proud[row])}"
        end = write(canvas, swatch[2] + _LEGEND_GAP / 2, _LEGEND_Y, text.strip(), _TEXT_SIZE, INK)


def _worst_gap(renderer: Renderer, audit: Audit) -> Image.Image:
    """Draw the two cars at the worst phantom hit, or the model alone if it has none."""
    if audit.worst is None:
        return _stick_out(renderer, audit, _LEFT)
    scene = scene_of(audit.model, audit.worst.stop)
    pair = explain(*scene.subjects)
    picture = plain_picture(scene, math.inf)
    sketch_subjects(picture.sketch, scene, None, ["pieces"], is_faded=True)
    sketch_pair(picture.sketch, pair)
    camera = Camera(rect=_LEFT)
    frame_gap(camera, pair, math.inf, nearness=1.2)
    return still_of(renderer, picture, camera)


def _stick_out(renderer: Renderer, audit: Audit, rect: Rect) -> Image.Image:
    """Draw the model in its numbered pieces, from the side on which it sticks out most."""
    gabarites = audit.model.gabarites
    faults = audit.faults
    picture = Picture([lone_batch(audit.model)])
    sketch_pieces(picture.sketch, gabarites)
    sketch_numbers(picture.sketch, gabarites)
    sketch_snag(picture.sketch, audit.snag.edge)
    camera = Camera(*FRONT_QUARTER, rect=rect)
    if audit.sticks_out:
        point = faults.stick_out_point
        picture.sketch.add_dots(point, PINK, 14)
        picture.sketch.labels.append(Label(point, f"sticks out {distance_text(faults.stick_out)}", PINK, 1.4))
        corner = np.where(point < gabarites.box.center, -1, 1) * (1, 0, 1)
        quarters = (Camera(yaw, camera.pitch, rect=rect) for yaw in _QUARTER_YAWS)
        camera = max(quarters, key=lambda each: each.backward @ corner)
    rims = extreme_points(gabarites.pieces, camera.axes)
    camera.frame(np.vstack([rims, corners_of(gabarites.box)]), margin=1.1)
    return still_of(renderer, picture, camera)
