"""`gabarites fit --sheet`: every model in its pieces, labelled with its error, worst first."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from gabarites.files import Permit, check_writable
from gabarites.fitting.error import ContactError
from gabarites.loading.model import Model, fit_in_words
from gabarites.overlays.model import sketch_pieces
from gabarites.overlays.picture import Picture, lone_batch
from gabarites.render.camera import Camera, Rect
from gabarites.render.framing import FRONT_QUARTER, extreme_points
from gabarites.render.image_files import image_format, save_images, unless_a_picture
from gabarites.render.offscreen import Offscreen, still_of

_TILE_WIDTH = 480
_TILE_HEIGHT = 360
_GUTTER = 2  # pixels between tiles
_CAPTION_BAND = 56  # pixels at the top of a tile
_WIDEST = 8192  # tiles shrink to keep a sheet of very many models within this
_LONGEST_NAME = 64
_GUTTER_COLOUR = 18, 20, 26


class _Tile(NamedTuple):
    """One model's picture, and the mean error that it is sorted by."""

    error_cm: float
    image: Image.Image


class Sheet:
    """A contact sheet. It keeps a picture of each model, and not the model, so memory stays small.

    A wrong suffix or a lack of OpenGL fails as it is made, before any model is fitted.
    """

    def __init__(self, path: Path, models: Sequence[Path], permit: Permit) -> None:
        image_format(path)
        check_writable(path, permit.sparing(models), unless_a_picture)
        self._path = path
        self._permit = permit
        self._inputs = set(models)
        shrink = min(1, _WIDEST / (_TILE_WIDTH * _columns(len(models))))
        self._tile_size = int(_TILE_WIDTH * shrink), int(_TILE_HEIGHT * shrink)
        self._tiles: list[_Tile] = []
        self._offscreen = Offscreen()

    def add(self, name: str, model: Model, *errors: ContactError) -> None:
        """Draw a model in its pieces as one tile, with the errors of those, of its box and of its hull."""
        self._inputs.update(model.files)
        own, box, hull = (100 * error.mean for error in errors)
        captions = [
            name if len(name) <= _LONGEST_NAME else "..." + name[-_LONGEST_NAME:],
            f"{fit_in_words(model)}: mean error {own:.1f} cm (box {box:.1f}, hull {hull:.1f})",
        ]
        picture = Picture([lone_batch(model)], captions=captions)
        sketch_pieces(picture.sketch, model.gabarites)
        tile = still_of(self._offscreen, picture, _camera_on(model))
        self._tiles.append(_Tile(own, tile.resize(self._tile_size, Image.Resampling.LANCZOS)))

    def save(self) -> None:
        """Lay the tiles out in a grid, worst first, and write the picture."""
        width, height = (side + _GUTTER for side in self._tile_size)
        columns = _columns(len(self._tiles))
        rows = math.ceil(len(self._tiles) / columns)
        sheet = Image.new("RGB", (columns * width - _GUTTER, rows * height - _GUTTER), _GUTTER_COLOUR)
        for place, tile in enumerate(sorted(self._tiles, key=lambda each: -each.error_cm)):
            row, column = divmod(place, columns)
            sheet.paste(tile.image, (column * width, row * height))
        save_images(self._path, [sheet], self._permit.sparing(self._inputs))

    def close(self) -> None:
        self._offscreen.close()


def _columns(tiles: int) -> int:
    return math.ceil(math.sqrt(tiles))


def _camera_on(model: Model) -> Camera:
    """Return a camera at the front quarter, which sees the mesh and its pieces below the captions."""
    camera = Camera(*FRONT_QUARTER, rect=Rect(0, _CAPTION_BAND, _TILE_WIDTH, _TILE_HEIGHT - _CAPTION_BAND))
    rims = extreme_points(model.gabarites.pieces, camera.axes)
    camera.frame(np.vstack([rims, *(job.vertices for job in model.draw_jobs)]), margin=1.1)
    # The same view in the whole tile, which leaves the band free above the model.
    pixel = camera.distance * camera.pixel_slope
    camera.rect = Rect(0, 0, _TILE_WIDTH, _TILE_HEIGHT)
    camera.distance = pixel / camera.pixel_slope
    camera.target = camera.target + camera.axes[1] * pixel * _CAPTION_BAND / 2
    return camera
