"""Draws the page of `gabarites audit --picture`: the worst phantom hit, and where the mesh sticks out."""

import math
import textwrap

import numpy as np
from PIL import Image, ImageDraw

from gabarites.geometry.pieces import corners_of
from gabarites.loading.model import fit_in_words
from gabarites.overlays.lettering import levels
from gabarites.overlays.model import LEGEND_TITLE, legend_of, sketch_pieces
from gabarites.overlays.pair import sketch_pair
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.overlays.sketch import INK, PINK, Label
from gabarites.overlays.subjects import sketch_subjects
from gabarites.render.camera import Camera, Rect
from gabarites.render.framing import FRONT_QUARTER, extreme_points, frame_gap
from gabarites.render.offscreen import still_of
from gabarites.render.page import DIM, MARGIN, PAPER, SIZE, write
from gabarites.render.renderer import Renderer
from gabarites.scene.analysis.audit import Audit, scene_of
from gabarites.scene.analysis.verdicts import distance_text, explain
from gabarites.workbench.pictures import plain_picture

# The two views, in pixels of the page.
_LEFT = Rect(32, 160, 756, 680)
_RIGHT = Rect(812, 160, 756, 680)
_CAPTION_LETTERS = 62  # to a line
_CAPTION_LINES = 3
_LINE = 32  # pixels
# The sizes of the lettering, and the baselines of the two lines above the views.
_TITLE_SIZE = 40
_VERDICT_SIZE = 28
_TEXT_SIZE = 24
_TITLE_Y = 70
_VERDICT_Y = 120
_LEGEND_Y = 974  # the baseline of the legend, below the longest caption
_LEGEND_GAP = 16
_QUARTER_YAWS = 55, 125, 235, 305  # a view of each corner of a vehicle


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
    end = write(canvas, _RIGHT.x, _LEGEND_Y, LEGEND_TITLE, _TEXT_SIZE, DIM)
    for text, colour in legend_of(audit.model.gabarites):
        end = write(canvas, end + _LEGEND_GAP, _LEGEND_Y, text, _TEXT_SIZE, colour)
    return page


def _worst_gap(renderer: Renderer, audit: Audit) -> Image.Image:
    """Draw the two cars at the worst phantom hit, or the model alone if it has none."""
    if audit.worst is None:
        return _stick_out(renderer, audit, _LEFT)
    scene = scene_of(audit.model, audit.worst.stop)
    pair = explain(*scene.subjects)
    picture = plain_picture(scene, math.inf)
    sketch_subjects(picture.sketch, scene, None, ["capsules"], is_faded=True)
    sketch_pair(picture.sketch, pair)
    camera = Camera(rect=_LEFT)
    frame_gap(camera, pair, math.inf, nearness=1.2)
    return still_of(renderer, picture, camera)


def _stick_out(renderer: Renderer, audit: Audit, rect: Rect) -> Image.Image:
    """Draw the model in its pieces, each painted by its error, from the side on which it sticks out most."""
    gabarites = audit.model.gabarites
    faults = audit.faults
    picture = Picture([lone_batch(audit.model)])
    sketch_pieces(picture.sketch, gabarites, proud=faults.proud)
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
